#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests switches made of swdcb ports: back-pressure, deadlock, storms and boundaries.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

# s - router - bridge - r, where only the last link is slow
spreads_hop_by_hop()
{
	add_nodes rt br r
	add_host s rt 1 rate 100mbit
	add_wire rt br
	add_wire br r
	add_port rt br 198.18.2.2 rate 100mbit
	add_port br rt - rate 100mbit
	add_port br r - rate 20mbit
	add_port r br 198.18.2.1 rate 20mbit
	at br ip -batch - <<-EOF
	link add bridge up type bridge
	link set to-rt master bridge
	link set to-r master bridge
	EOF
	at r ip route add default via 198.18.2.2
	wait_for 10 at s ping -q -c 1 -W 1 198.18.2.1

	start_udp s 198.18.2.1 "$TOS_LOSSLESS" 80
	wait_for 5 stat_is s rt rx_prio3_pause -gt 0
	stop_process $!
	wait_for 5 stat_is s rt tx_prio3_queued_bytes = 0
	wait_for 5 stat_is r br rx_prio3_packets = "$(port_stat s rt tx_prio3_packets)"
	expect_stat s rt "$DROP_COUNTERS" = 0
	expect_stat rt br rx_prio3_pause -gt 0
}

# Each host sends two hops round the ring, so each link waits for the next. The ring's ports
# have smaller buffers, so that the hosts' traffic crowds out the traffic in transit.
build_ring()
{
	local n next

	add_nodes s0 s1 s2
	for n in 0 1 2; do
		next=$(((n + 1) % 3))
		add_host "h$n" "s$n" "$n" rate 20mbit prio 3 watchdog off
		cable "s$n" "s$next" "1$n" rate 20mbit
		at "s$next" dcb buffer set dev "to-s$n" buffer-size 3:8192
		at "s$n" dcb buffer set dev "to-h$n" buffer-size 3:32768
		at "s$n" ip route add default via "198.18.1$n.2"
	done
	for n in 0 1 2; do
		at "h$n" ping -q -c 1 "198.18.$(((n + 2) % 3)).1"
	done
	start_capture h0 to-s0 udp and dst 198.18.0.1
	for n in 0 1 2; do
		start_udp "h$n" "198.18.$(((n + 2) % 3)).1" "$TOS_LOSSLESS" 20
	done
}

# ring_stat REGEX: sums a counter over the three ports that send round the ring.
ring_stat()
{
	echo $(($(port_stat s0 s1 "$1") + $(port_stat s1 s2 "$1") + $(port_stat s2 s0 "$1")))
}

ring_stands_still()
{
	local before

	before=$(ring_stat tx_prio3_packets)
	sleep 0.6
	[ "$(ring_stat tx_prio3_packets)" = "$before" ]
}

set_ring_watchdog()
{
	local n

	for n in 0 1 2; do
		set_port "s$n" "s$(((n + 1) % 3))" prio 3 watchdog "$1"
		set_port "s$n" "s$(((n + 2) % 3))" prio 3 watchdog "$1"
	done
}

# One stray pause of 50 ms fills every buffer of the ring at once.
disturb_ring()
{
	send_frames s1 s0 0 "$(pause_frame 1953)"
	sleep 0.1
}

ring_deadlocks()
{
	local n next gap drops

	build_ring
	# The ring may deadlock by itself, and the stray pause would then replace a longer one.
	sleep 0.5
	[ "$(ring_stat prio3_storms_detected)" != 0 ] || disturb_ring
	sleep 0.5
	stop_capture
	gap=$(longest_gap udp)
	note "with the watchdog on, a host waited at most $gap us"
	expect "storms detected" "$(ring_stat prio3_storms_detected)" -gt 0
	expect "longest wait, us" "$gap" -ge 150000
	expect "longest wait, us" "$gap" -le 400000
	not ring_stands_still

	set_ring_watchdog off
	drops=$(ring_stat "$DROP_COUNTERS")
	ring_stands_still || disturb_ring
	ring_stands_still
	for n in 0 1 2; do
		next=$(((n + 1) % 3))
		expect_stat "s$n" "s$next" tx_prio3_queued_bytes -gt 0
		expect_stat "s$next" "s$n" rx_prio3_held_bytes -gt 4096
	done
	expect "drops" "$(ring_stat "$DROP_COUNTERS")" = "$drops"

	set_ring_watchdog drop
	not ring_stands_still
}

# add_flows SWITCH: the switch's host s sends RoCE to the innocent host i, and UDP to
# the host m, which will raise the storm.
add_flows()
{
	add_host s "$1" 1 rate 100mbit prio 3 watchdog off
	add_host i "$1" 2 rate 50mbit prio 3 watchdog off
	add_rdma s "$1"
	add_rdma i "$1"
	weirctl cc set dev weir_s dcqcn off
	start_roce s 198.18.1.1 i 198.18.2.1 "$TOS_LOSSLESS"
	start_udp s 198.18.3.1 "$TOS_LOSSLESS" 10
	has_sent "$1" i 3
	port_rates "$1" i 0.3
	UNDISTURBED=${TX[3]}
	expect "Mb/s before the storm" "$UNDISTURBED" -ge 45
}

# expect_innocent_flow SWITCH
expect_innocent_flow()
{
	port_rates "$1" i 0.5
	note "the innocent flow has ${TX[3]} of $UNDISTURBED Mb/s"
	expect "Mb/s" "${TX[3]}" -ge $((UNDISTURBED * 9 / 10))
	expect "timeouts" "$(counter weir_s local_ack_timeout_err)" = 0
}

storm_is_contained()
{
	local MTU=4200

	add_nodes sw
	add_bare_host m sw 3 rate 100mbit prio 3 watchdog off
	add_flows sw
	start_storm m sw
	sleep 0.5
	port_rates sw i 1
	expect "Mb/s with the watchdog off" "${TX[3]}" = 0

	set_port sw m prio 3 watchdog drop
	sleep 0.1
	expect_innocent_flow sw

	# Repeat from the start of a storm, with every port's watchdog on.
	stop_process "$STORM"
	wait_for 5 stat_is sw m prio3_storms_restored = 1
	set_port sw s prio 3 watchdog drop
	set_port s sw prio 3 watchdog drop
	start_storm m sw
	sleep 0.25
	expect_innocent_flow sw
	expect_stat sw m prio3_storms_detected = 2
}

# m - far - near, with s and i attached to near. No watchdog is on.
boundary_confines()
{
	local MTU=4200

	add_nodes far near
	cable near far 4 rate 100mbit prio 3 watchdog off
	add_bare_host m far 3 rate 100mbit prio 3 watchdog off
	at near ip route add default via 198.18.4.2
	at far ip route add default via 198.18.4.1
	set_port far near boundary on
	add_flows near
	start_storm m far
	sleep 0.5
	expect_innocent_flow near
	expect_stat far m tx_prio3_buf_discard -gt 0
	expect_stat near far rx_pause_ctrl_phy = 0

	# Without "boundary" the storm crosses the link, until the port at the other end
	# gets the setting.
	set_port far near boundary off
	sleep 0.5
	port_rates near i 0.3
	expect "Mb/s with no boundary" "${TX[3]}" = 0
	set_port near far boundary on
	sleep 0.1
	expect_innocent_flow near
	expect_stat near far rx_pause_boundary -gt 0
}

begin_port_test ib_send_bw ping ss tcpdump
ktap_set_plan 4
check "back-pressure spreads through a bridge and a router" spreads_hop_by_hop
check "a ring deadlocks for good without the watchdog, and briefly with it" ring_deadlocks
check "a storm stalls innocent flows, and the watchdog frees them" storm_is_contained
check "a boundary port keeps a storm in its own data centre" boundary_confines
ktap_finished
