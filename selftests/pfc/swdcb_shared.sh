#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A switch whose ports share a buffer.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

SIZE=$((1 << 20)) RESERVE=8192

# h1, h2 and h3 send through sw to r, whose link is slow.
build()
{
	local node n=0

	add_nodes sw
	for node in r h1 h2 h3; do
		add_host "$node" sw $((n++)) rate 100mbit
		set_port sw "$node" shared-buffer "$SIZE" reserve "$RESERVE" prio all alpha 1
	done
	set_port sw r rate 10mbit
	at sw ip neighbour add 198.18.0.9 lladdr 02:00:00:00:00:09 dev to-r
}

# shown NEIGHBOUR JQ-PATH
shown()
{
	at sw weirctl -j port show dev "to-$1" | jq -e ".[0]$2"
}

# expect_level WHAT BYTES EXPECTED: a pause lets in a few more frames.
expect_level()
{
	note "$1: $2 bytes"
	expect "$1" "$2" -ge $(($3 * 95 / 100))
	expect "$1" "$2" -le $(($3 * 105 / 100))
}

# n queues at alpha 1 get 1 / (n + 1) each, less what each frees before its pause ends.
xoff_follows_what_is_free()
{
	build
	start_udp h1 198.18.0.9 "$TOS_LOSSLESS" 100
	wait_for 5 stat_is h1 sw rx_prio3_pause -gt 0
	expect_level "one sender's peak" "$(shown h1 .prios[3].held_peak_bytes)" \
		$((RESERVE + SIZE / 2))

	start_udp h2 198.18.0.9 "$TOS_LOSSLESS" 100
	start_udp h3 198.18.0.9 "$TOS_LOSSLESS" 100
	sleep 2
	at sw weirctl port clear dev to-h1
	sleep 1
	expect "its peak among three" "$(port_stat sw h1 rx_prio3_held_peak)" -le $((SIZE / 3))
	expect "its peak among three" "$(port_stat sw h1 rx_prio3_held_peak)" -ge $((SIZE / 4))
	expect "XOFF" "$(shown h1 .prios[3].xoff_bytes)" -le $((RESERVE + SIZE * 2 / 5))
	expect "the shared buffer's peak" "$(shown r .shared_peak_bytes)" -le $((SIZE * 4 / 5))
	expect "the shared buffer's peak" "$(shown r .shared_peak_bytes)" -ge $((SIZE * 2 / 3))
	expect_stat sw r tx_prio3_queued_peak -ge $((SIZE * 2 / 3))
	expect drops "$(node_stat sw "$DROP_COUNTERS")" = 0
}

lossy_queues_share_it()
{
	build
	set_port sw r prio 0 alpha 3
	start_udp h1 198.18.0.9 0 100
	wait_for 5 stat_is sw r tx_prio0_buf_discard -gt 0
	expect_level "the lossy queue" "$(port_stat sw r tx_prio0_queued_peak)" \
		$((RESERVE + SIZE * 3 / 4))

	start_udp h2 198.18.0.9 "$TOS_LOSSLESS" 100
	wait_for 5 stat_is h2 sw rx_prio3_pause -gt 0
	expect_stat sw h2 rx_prio3_held_peak -le $((SIZE / 4))
	sleep 1
	expect "lossless drops" "$(node_stat sw '.x_prio3_(.*discard|overrun)')" = 0
}

# x obeys no pause.
headroom_is_a_limit()
{
	build
	add_bare_host x sw 4 shared-buffer "$SIZE" reserve 0 headroom 100k prio 3 alpha 1/4
	start_udp x 198.18.0.9 "$TOS_LOSSLESS" 100
	wait_for 5 stat_is sw x rx_prio3_overrun -gt 0
	expect_level "the peak" "$(port_stat sw x rx_prio3_held_peak)" $((SIZE / 5 + 102400))
	expect "the shared buffer's peak" "$(shown x .shared_peak_bytes)" -le $((SIZE / 5 + 1500))
}

is_free()
{
	[ "$(shown h3 .shared_used_bytes)" = 0 ]
}

# However a packet or a port leaves, the buffer gets its bytes back.
nothing_is_left_behind()
{
	build
	set_port sw r rate 100kbit
	start_udp h1 198.18.0.9 "$TOS_LOSSLESS" 100
	start_udp h2 198.18.0.9 "$TOS_LOSSLESS" 100
	start_udp h3 198.18.0.9 0 100
	wait_for 5 stat_is h2 sw rx_prio3_pause -gt 0
	not is_free

	set_port sw h1 shared-buffer off
	at sw ip link set to-h2 netns "weir-r-$$"
	expect "the size that the port took along" \
		"$(at r weirctl -j port show dev to-h2 | jq '.[0].shared_buffer_bytes')" = "$SIZE"
	at sw ip link del to-r
	wait_for 5 is_free
	set_port sw h1 shared-buffer 2m
	expect "the size at another port" "$(shown h3 .shared_buffer_bytes)" = $((2 << 20))
}

begin_port_test awk
ktap_set_plan 4
check "XOFF is alpha times what is free" xoff_follows_what_is_free
check "lossy queues draw on it too, and cause no lossless drop" lossy_queues_share_it
check "each port's headroom is apart from it" headroom_is_a_limit
check "it is free again when ports leave or go" nothing_is_left_behind
ktap_finished
