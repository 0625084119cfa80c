#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stock tools on a port: ethtool's pause settings, statistics and tunable, and dcb apptrust.
# lab: oldstable counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

# a fills the buffer of b, which takes next to nothing.
stall_b()
{
	set_port b a rx-rate 1kbit
	start_udp a 198.18.1.2 "$TOS_LOSSLESS" 100
	wait_for 10 stat_is b a tx_prio3_pause -gt 0
}

build()
{
	add_nodes a b
	cable a b 1 rate 100mbit
	at a ping -q -c 1 198.18.1.2 >/dev/null
}

shows_pauses()
{
	local shown

	build
	stall_b
	at b ip link set to-a down
	# The JSON of ethtool 6.1 shows every flag as true.
	expect "whole-link PAUSE" "$(at b ethtool -a to-a | tail -n +2 | xargs)" = \
		"Autonegotiate: off RX: off TX: off"
	shown=$(at b ethtool -I --json --show-pause to-a)
	expect "frames sent" "$(jq '.[0].statistics.tx_pause_frames' <<<"$shown")" = \
		"$(port_stat b a tx_pause_ctrl_phy)"
	expect "frames received" \
		"$(at a ethtool -I --json -a to-b | jq '.[0].statistics.rx_pause_frames')" -ge 2
	not at a ethtool -A to-b rx on
}

stall_timeout()
{
	at b ethtool --get-tunable to-a pfc-prevention-tout | grep -o '[0-9]*$'
}

tunable_times_a_stall()
{
	build
	expect "the default" "$(stall_timeout)" = 65535
	at b ethtool --set-tunable to-a pfc-prevention-tout 0
	stall_b
	sleep 2
	expect_stat b a prio3_stalls_detected = 0

	at b ethtool --set-tunable to-a pfc-prevention-tout 5000
	expect "the timeout" "$(stall_timeout)" = 5000
	sleep 1
	expect_stat b a prio3_stalls_detected = 0
	wait_for 4 stat_is b a prio3_stalls_detected = 1
}

# expect_priority PRIORITY: of a datagram with DSCP 26 to port 9.
expect_priority()
{
	local before

	before=$(port_stat a b "tx_prio$1_packets")
	start_udp a 198.18.1.2 "$TOS_LOSSLESS" 10
	wait_for 5 stat_is a b "tx_prio$1_packets" -gt $((before + 10))
	stop_process $! 2>/dev/null
}

trust_orders_the_selectors()
{
	! kernel_is_before 6.3 || skip "Linux has had APP trust since 6.3"
	[[ $(dcb help 2>&1) = *apptrust* ]] || skip "this dcb has no apptrust"
	build
	expect "the default" "$(at a dcb -j apptrust show dev to-b | jq -r '.order | join(" ")')" = \
		"dscp stream-port dgram-port port ethtype pcp"
	at a dcb app add dev to-b dgram-port-prio 9:5 default-prio 1
	expect_priority 3
	at a dcb apptrust set dev to-b order dgram-port dscp
	expect_priority 5
	at a dcb apptrust set dev to-b order pcp
	expect_priority 1
}

begin_port_test ping
ktap_set_plan 3
check "ethtool shows the pause settings and statistics" shows_pauses
check "pfc-prevention-tout sets how long a port may pause with nothing moving" tunable_times_a_stall
check "dcb apptrust says which selectors count, and in which order" trust_orders_the_selectors
ktap_finished
