#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Checks that a port's settings take effect: rates, classes, buffers and marks.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

X=198.18.1.1
ECT=2

# Node n has a port of 100 Mb/s to the bare host x. DSCP N is priority N,
# and class N.
network()
{
	add_nodes n
	add_bare_host x n 1 rate 100mbit "$@"
	at n weirctl qos set dev to-x dscp 1:1,2:2,3:3,4:4 pfc off
	at n dcb ets set dev to-x prio-tc 1:1 2:2 3:3 4:4
}

# offer MBPS PRIORITY...
offer()
{
	local prio

	for prio in "${@:2}"; do
		start_udp n "$X" $((prio << 2)) "$1"
	done
}

# expect_rates PRIORITY:MBPS...
expect_rates()
{
	local pair

	sleep 0.05
	port_rates n x 0.3
	for pair; do
		expect_near "Mb/s at priority ${pair%:*}" "${TX[${pair%:*}]}" "${pair#*:}"
	done
}

strict_and_ets()
{
	network
	offer 120 1 2
	expect_rates 2:100 1:0
	at n dcb ets set dev to-x tc-tsa 1:ets 2:ets tc-bw 1:70 2:30
	expect_rates 1:70 2:30
	offer 50 4
	expect_rates 4:50 1:35 2:15
	at n dcb ets set dev to-x prio-tc 2:1
	expect_rates 4:50 1:25 2:25
}

maxrate()
{
	network
	offer 120 1 2
	at n dcb maxrate set dev to-x tc-maxrate 2:30mbit
	expect_rates 2:30 1:70

	# If the module has the other unit than dcb, a limit is wrong by a factor of 125.
	if [ "$(<"$MAXRATE_KBPS")" = N ]; then
		set_maxrate_kbps 1
		at n dcb maxrate set dev to-x tc-maxrate 2:320kbit
	else
		set_maxrate_kbps 0
		at n dcb maxrate set dev to-x tc-maxrate 2:5gbit
	fi
	expect_rates 2:40 1:60
}

receive_shares()
{
	local prio

	network rx-rate 50mbit
	at n dcb ets set dev to-x tc-tsa 1:ets 2:ets tc-bw 1:50 2:50 pg-bw 1:80 2:20
	for prio in 1 2; do
		start_udp x 198.18.1.2 $((prio << 2)) 60
	done
	sleep 0.2
	start_capture n to-x udp
	sleep 0.3
	stop_capture
	expect_near "priority 1 against 2, per cent" \
		$((100 * $(count_captured 'ip[1] = 4') / $(count_captured 'ip[1] = 8'))) 400
	expect_stat n x rx_prio2_buf_discard -gt 0
}

# Strict priority 4 takes the whole link, so the others fill their buffers.
buffers()
{
	network
	at n dcb buffer set dev to-x prio-buffer 2:1 buffer-size 0:20000 1:50000
	at n ping -q -c 1 "$X"
	at n ip neigh change "$X" dev to-x nud permanent
	offer 120 4
	offer 10 0 1 2
	sleep 0.2
	expect_stat n x tx_prio0_queued_bytes = $((20000 / 1442 * 1442))
	expect_stat n x 'tx_prio[12]_queued_bytes' = $((50000 / 1442 * 1442))
	expect_stat n x tx_prio0_buf_discard -gt 0
}

# marked_share SETTING...: prints the percentage of packets at priority 1 that leave with CE.
marked_share()
{
	set_port n x prio 1 "$@"
	start_capture x wire-n udp
	sleep 0.3
	stop_capture
	echo $((100 * $(count_captured 'ip[1] & 3 = 3') / $(count_captured)))
}

# The sender overflows a buffer of 40,000 bytes, so 36 to 38 kB are queued behind each packet.
marking()
{
	local share

	network
	at n dcb buffer set dev to-x buffer-size 1:40000
	start_udp n "$X" $((1 << 2 | ECT)) 150
	wait_for 5 stat_is n x tx_prio1_buf_discard -gt 0
	expect "above Kmax" "$(marked_share ecn on)" = 100
	expect "below Kmin" "$(marked_share kmin 39000 kmax 40000)" = 0
	share=$(marked_share kmin 35000 kmax 40000 pmax 50%)
	expect "half way to a Pmax of 50 %" "$share" -ge 20
	expect "half way to a Pmax of 50 %" "$share" -le 30
	expect "switched off" "$(marked_share kmin auto kmax auto ecn off)" = 0
	expect_stat n x tx_prio1_marked -gt 0
}

others_are_not_marked()
{
	network
	offer 150 1
	expect "without ECT" "$(marked_share kmin 1k kmax 2k)" = 0
}

# ECN-capable frames with VLAN 101 inside VLAN 5 cross a bridge. The port must not take
# the inner tag for the IP header when it marks them.
inner_tags_survive()
{
	local tagged=02000000000202000000000188a80005810000650800

	network
	add_bare_host y n 2
	at n ip -batch - <<-EOF
	link add bridge up type bridge
	link set to-x master bridge
	link set to-y master bridge
	EOF
	set_port n x rate 1mbit prio 0 kmin 1 kmax 1
	start_capture x wire-n
	at y "$STREAM" frames wire-n 10 20 "${tagged}4502001c0000400040110000c6120201c6120101$(printf %056d 0)"
	sleep 0.1
	stop_capture
	captured -e -v >"$TMP/frames"
	expect "frames with their tag" "$(grep -c 'vlan 101,' "$TMP/frames")" = 20
	expect "frames marked" "$(grep -c 'tos 0x3,CE' "$TMP/frames")" -gt 10
}

roce_cap()
{
	network boundary on roce-rate 20mbit
	start_udp n "$X" 4 60 4791
	offer 60 1
	sleep 0.1
	start_capture x wire-n udp
	expect_rates 1:80
	stop_capture
	expect_near "other traffic against RoCE, per cent" \
		$((100 * $(count_captured port 9) / $(count_captured port 4791))) 300
}

begin_port_test tcpdump ping
ktap_set_plan 8
check "the port's rate, strict classes and ETS shares" strict_and_ets
check "a class's maxrate, in either unit" maxrate
check "a slow receiver follows the shares for receiving" receive_shares
check "buffers, shared or not" buffers
check "ECN marking follows Kmin, Kmax and Pmax" marking
check "packets that are not ECN-capable stay so" others_are_not_marked
check "a frame with two tags is marked in its IP header" inner_tags_survive
check "a cap on RoCE holds up nothing else of its priority" roce_cap
ktap_finished
