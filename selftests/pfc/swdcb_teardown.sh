#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Removes ports, namespaces and modules from a switch that is paused and full. A fault
# shows as a splat in the kernel's log.
# lab: long-stable arm64

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

# s - sw - m. Host m pauses the switch without end, so the switch fills and pauses s.
fill_switch()
{
	add_nodes sw
	add_host s sw 1 rate 10mbit prio 3 watchdog off
	add_bare_host m sw 2 rate 10mbit prio 3 watchdog off
	at sw dcb buffer set dev to-s buffer-size 3:32768
	at s ping -q -c 1 -w 30 198.18.2.1
	start_storm m sw 200000
	start_udp s 198.18.2.1 "$TOS_LOSSLESS" 2
	FLOW=$!
	wait_until_full
}

is_full()
{
	stat_is s sw rx_prio3_pause -gt 0 && stat_is s sw tx_prio3_queued_bytes -gt 20000 &&
		stat_is sw s rx_prio3_held_bytes -gt 16384
}

wait_until_full()
{
	wait_for 60 is_full
}

expect_sender_freed()
{
	wait_for 30 stat_is s sw tx_prio3_queued_bytes -lt 20000
}

# When the egress port goes its packets are freed, so the ingress port stops pausing its
# neighbour.
egress_port_goes()
{
	fill_switch
	at sw ip link set to-m down
	wait_for 30 stat_is sw s rx_prio3_held_bytes = 0
	at sw ip link set to-m up
	wait_until_full

	stop_process "$STORM"
	at sw ip link del wire-m
	not at sw ip link show to-m
	wait_for 30 stat_is sw s rx_prio3_held_bytes = 0
	expect_sender_freed
}

# The ingress port's packets stay in the egress port, and are freed long after the
# ingress port has gone.
ingress_port_goes()
{
	fill_switch
	at sw ip link del to-s
	expect_sender_freed
	expect_stat sw m tx_prio3_queued_bytes -gt 0
	stop_process "$STORM"
	send_frames m sw 0 "$(pause_frame 0)"
	wait_for 30 stat_is sw m tx_prio3_queued_bytes = 0
}

has_no_port()
{
	! at "$1" ip link show "to-$2" >/dev/null 2>&1
}

namespace_goes()
{
	fill_switch
	set_port sw s rx-rate 1kbit
	stop_process "$FLOW"
	ip netns del "weir-sw-$$"
	wait_for 60 has_no_port s sw
}

# weir's packets outlive their QPs, their device and their module.
modules_go()
{
	add_nodes a b
	cable a b 1 rate 10mbit prio 3 watchdog off
	add_rdma a b
	add_rdma b a
	start_roce a 198.18.1.1 b 198.18.1.2 "$TOS_LOSSLESS" -q 4 -u 18
	has_sent a b 3
	start_storm b a 200000
	wait_for 60 stat_is a b rx_prio3_pause -gt 0
	wait_for 30 stat_is a b tx_prio3_queued_bytes -gt 4000

	defer load_driver
	defer load_swdcb
	rdma link del weir_a
	pkill -KILL -x ib_send_bw
	wait_for 60 rmmod rdma_weir
	expect_stat a b tx_prio3_queued_bytes -gt 0
	rmmod swdcb
	has_no_port a b
}

begin_port_test ib_send_bw ping ss
ktap_set_plan 4
check "the port that holds the packets goes down, then its lower device goes" egress_port_goes
check "the port that they came in by goes" ingress_port_goes
check "the switch's namespace goes" namespace_goes
check "both modules go, under paused QPs" modules_go
ktap_finished
