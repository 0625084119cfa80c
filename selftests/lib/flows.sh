# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs many flows at once with programs/flows, through stock qdiscs on a router.

FLOWS=$SELFTESTS/programs/flows/flows

# begin_flow_test TOOL...: builds A - router - B, with hosts that send single packets
# and no batches. Sets A_TO_B to the ends of a flow.
begin_flow_test()
{
	begin_test ethtool "$FLOWS" "$@"
	topo_routed
	segment_on_hosts || bail "cannot turn segmentation offload off"
	# shellcheck disable=SC2034
	A_TO_B=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B
}

# limit_rate PORT MBIT KILOBYTES red|tail: makes the router's port a bottleneck with that
# rate and buffer. RED marks between an eighth and half of the buffer; "tail" only drops.
limit_rate()
{
	local port=$1 rate=${2}mbit limit=$(($3 << 10)) size=$((${MTU:-1500} * 2 / 3))

	tc -n "$NS_R" qdisc add dev "$port" root handle 1: tbf rate "$rate" burst 16k limit "$limit"
	defer tc -n "$NS_R" qdisc del dev "$port" root
	[ "$4" = tail ] ||
		tc -n "$NS_R" qdisc add dev "$port" parent 1:1 handle 2: red ecn limit "$limit" \
			min $((limit / 8)) max $((limit / 2)) avpkt "$size" burst $((limit / 4 / size)) \
			probability 0.1 bandwidth "$rate"
}

# add_netem PORT NETEM-OPTION...: delays or loses what leaves the router's port.
add_netem()
{
	tc -n "$NS_R" qdisc add dev "$1" root netem limit 100000 "${@:2}"
	defer tc -n "$NS_R" qdisc del dev "$1" root
}

# run_flows WARM-UP TIME GROUP...: sets MBPS to the total goodput, KBPS to the slowest
# flow's, and JAIN to Jain's fairness index in 1/1000.
run_flows()
{
	local rc=0

	"$FLOWS" -w "$1" -t "$2" "${@:3}" >"$TMP/flows" || rc=$?
	[ "$rc" = 0 ] || fail "$(grep -v 'status success' "$TMP/flows" | tail -n 10)"
	# shellcheck disable=SC2034
	read -r MBPS KBPS JAIN < <(awk '$1 == "total" {
		printf "%d %d %d\n", $5, $7 * 1000, $11 * 1000 }' "$TMP/flows")
}

# start_qps WARM-UP-MS TIME-MS GROUP: returns as their clock starts, and sets QPS to a PID.
start_qps()
{
	rm -f "$TMP/started"
	mkfifo "$TMP/started"
	run_flows "${1}ms" "${2}ms" -x "echo >$TMP/started" \
		"$A_TO_B,mtu=1024,depth=256,reads=128,timeout=18,$3" &
	# shellcheck disable=SC2034
	QPS=$!
	defer stop_process $!
	read -r -t 60 <>"$TMP/started"
}

sleep_ms()
{
	sleep "${1}e-3"
}

# flow_mbps NAME: prints that flow's goodput in the last run.
flow_mbps()
{
	awk -v name="$1" '$2 == name { printf "%d\n", $6 }' "$TMP/flows"
}

# drop_permille PORT: prints the share of packets that its qdisc dropped, in 1/1000, rounded up.
drop_permille()
{
	tc -n "$NS_R" -j -s qdisc show dev "$1" |
		jq -e 'first | 1000 * .drops / (.drops + .packets) | ceil'
}
