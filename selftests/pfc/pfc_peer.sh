#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests PFC between two machines, over virtio. They run in real time, so the link is made slow.
# lab: peer stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/peer.sh
. "$SELFTESTS/lib/peer.sh"

# shellcheck disable=SC2034
IP4_A=198.18.1.1 IP4_B=198.18.1.2
PEER_VARIABLES=(TMP DEFERRED PATH STREAM TOS_LOSSLESS WEIR_PEER_NETDEV)

# add_cable_port ADDRESS: the port's delay is long because an emulated CPU can stall,
# which has the effect of delay.
add_cable_port()
{
	ip link set "$WEIR_PEER_NETDEV" up
	ip link add link "$WEIR_PEER_NETDEV" name to-peer up type swdcb
	ip address add "$1/24" dev to-peer
	weirctl qos set dev to-peer dscp 26:3 pfc 3
	dcb buffer set dev to-peer buffer-size 3:32768
	weirctl port set dev to-peer rate 4mbit rx-rate 1mbit delay 500ms prio 3 watchdog off
}

cable_stat()
{
	ethtool -S to-peer | awk -v name="^($1):$" '$1 ~ name { sum += $2 } END { print sum }'
}

cable_stat_is()
{
	test "$(cable_stat "$1")" "$2" "$3"
}

# overload ADDRESS: sends too fast, until the port has been paused and resumed a few times.
overload()
{
	"$STREAM" udp "$1" 9 "$TOS_LOSSLESS" 3 >/dev/null 2>&1 &
	wait_for 60 cable_stat_is rx_prio3_pause_transition -ge 5 || true
	kill $!
	wait_for 60 cable_stat_is tx_prio3_queued_bytes = 0
	cable_stat_is rx_prio3_pause_transition -ge 5
}

# is_lossless SENDER RECEIVER ADDRESS
is_lossless()
{
	local sent

	"$1" ping -q -c 1 -w 30 "$3"
	"$1" overload "$3"
	sent=$("$1" cable_stat tx_prio3_packets)
	note "$sent packets, $("$2" cable_stat tx_prio3_pause) pause frames"
	wait_for 60 "$2" cable_stat_is rx_prio3_packets = "$sent"
	"$2" cable_stat_is 'rx_prio3_(overrun|buf_discard)' = 0
	"$1" cable_stat_is 'tx_prio3_.*_discard' = 0
}

begin_port_test ping
[ -n "${WEIR_PEER:-}" ] || skip_all "needs a second machine with swdcb, as the lab gives"
wait_for 300 peer_answers || bail "the peer does not answer"
defer ip link del to-peer
defer on_peer ip link del to-peer
add_cable_port "$IP4_A"
on_peer add_cable_port "$IP4_B"

ktap_set_plan 2
check "the other machine pauses this one, and nothing is lost" is_lossless on_a on_b "$IP4_B"
check "and the other way round" is_lossless on_b on_a "$IP4_A"
ktap_finished
