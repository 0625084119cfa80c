#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One QP shares a bottleneck with one TCP flow, and neither may starve the other.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"
# shellcheck source=selftests/lib/tcp.sh
. "$SELFTESTS/lib/tcp.sh"

# bottleneck tail|red|step MBPS RTT-US KILOBYTES: "step" marks all above an eighth of the buffer.
bottleneck()
{
	local least=$(($4 * 128))

	if [ "$1" = step ]; then
		limit_rate "$IF_RB" "$2" "$4" tail
		on_r tc qdisc add dev "$IF_RB" parent 1:1 red ecn limit "${4}k" min "$least" \
			max $((least + 1500)) avpkt 1500 burst $((least / 1500 + 3)) probability 1 \
			bandwidth "${2}mbit"
	else
		limit_rate "$IF_RB" "$2" "$4" "$1"
	fi
	add_netem "$IF_RA" delay "${3}us"
}

# shares ALGORITHM OPERATION FIRST QUEUE MBPS RTT-US KILOBYTES: FIRST is "tcp" or "weir", which
# has the link to itself for a while. Time is counted in round trips with a half-full buffer.
shares()
{
	local hundred=$((($6 + $7 * 4096 / $5) / 10)) before weir tcp

	use_tcp "$1"
	bottleneck "${@:4}"
	if [ "$3" = tcp ]; then
		start_tcp "$1"
		sleep_ms "$hundred"
	fi
	start_qps $((3 * hundred)) $((9 * hundred)) "op=$2"
	sleep_ms "$hundred"
	[ "$3" = tcp ] || start_tcp "$1"
	sleep_ms $((2 * hundred))

	before=$(tcp_bytes)
	sleep_ms $((6 * hundred))
	tcp=$((($(tcp_bytes) - before) * 8 / (6 * hundred)))
	wait "$QPS"
	weir=$(awk '$1 == "total" { printf "%d", $5 * 1000 }' "$TMP/flows")
	note "weir $weir kb/s, $1 $tcp kb/s"
	expect "weir's kb/s" "$weir" -ge $((tcp / 3))
	expect "TCP's kb/s" "$tcp" -ge $((weir / 3))
	expect "kb/s of both" $((weir + tcp)) -ge $(($5 * 850))
	[ "$4" = tail ] || expect "marks" "$(qdisc_counter "$NS_R" "$IF_RB" red marked)" -gt 0
}

# The two QPs hold the queue up for each other, so neither can find out alone.
queue_shortens_after_tcp()
{
	time_is_virtual || skip "needs virtual time"
	use_tcp cubic
	bottleneck tail 50 2000 128
	start_tcp cubic
	start_qps 0 60000 op=write,qps=2
	wait_for 20 qp_has "$DEV_A" rtt_us -gt 15000
	sleep 3
	# A QP that competes has a small window only while it drains.
	wait_for 1 qp_has "$DEV_A" window -gt 16
	stop_process "$TCP_CLIENT"
	wait_for 30 qp_has "$DEV_A" rtt_us -lt 5000
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE has no congestion control"; exit 4; }
begin_flow_test iperf3 jq ss
on_a ethtool -K "$IF_A" tso off gso off >/dev/null || bail "cannot turn TCP's offloads off"
ktap_set_plan 11
check "WRITE and cubic share a buffer that drops" shares cubic write weir tail 50 200 64
check "WRITE and DCTCP share RED" shares dctcp write weir red 40 200 64
check "READ and DCTCP share a step of marks" shares dctcp read tcp step 40 200 128
check "READ joins cubic on a long path" slow shares cubic read tcp tail 50 20000 128
check "WRITE joins cubic in a deep buffer" slow shares cubic write tcp tail 50 200 256
check "cubic joins WRITE there" slow shares cubic write weir tail 50 200 256
check "and at 1 Gb/s" slow shares cubic write weir tail 1000 200 256
check "WRITE joins DCTCP in a deep buffer" slow shares dctcp write tcp red 40 200 256
check "DCTCP joins WRITE on a long path" slow shares dctcp write weir red 40 10000 64
check "and at 1 Gb/s" slow shares dctcp write weir red 1000 100 512
check "the queue shortens again when TCP has left" slow queue_shortens_after_tcp
ktap_finished
