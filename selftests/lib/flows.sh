# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Many flows at once, through stock qdiscs on a router.

FLOWS=$SELFTESTS/programs/flows/flows

# begin_flow_test TOOL...: A - router - B, in single packets.
begin_flow_test()
{
	begin_test ethtool "$FLOWS" "$@"
	topo_routed
	segment_on_hosts || bail "cannot turn segmentation offload off"
	# shellcheck disable=SC2034
	A_TO_B=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B
}

# narrow PORT MBIT KILOBYTES red|tail: RED marks from an eighth to half of the buffer.
narrow()
{
	local port=$1 rate=${2}mbit limit=$(($3 << 10)) size=$((${MTU:-1500} * 2 / 3))

	on_r tc qdisc add dev "$port" root handle 1: tbf rate "$rate" burst 16k limit "$limit"
	defer on_r tc qdisc del dev "$port" root
	[ "$4" = tail ] ||
		on_r tc qdisc add dev "$port" parent 1:1 handle 2: red ecn limit "$limit" \
			min $((limit / 8)) max $((limit / 2)) avpkt "$size" burst $((limit / 4 / size)) \
			probability 0.1 bandwidth "$rate"
}

# lengthen PORT NETEM-OPTION...
lengthen()
{
	on_r tc qdisc add dev "$1" root netem limit 100000 "${@:2}"
	defer on_r tc qdisc del dev "$1" root
}

# run_flows WARM-UP TIME GROUP...: sets MBPS, the slowest flow's KBPS, and JAIN in 1/1000.
run_flows()
{
	local rc=0

	"$FLOWS" -w "$1" -t "$2" "${@:3}" >"$TMP/flows" || rc=$?
	[ "$rc" = 0 ] || fail "$(grep -v 'status success' "$TMP/flows")"
	# shellcheck disable=SC2034
	read -r MBPS KBPS JAIN < <(awk '$1 == "total" {
		printf "%d %d %d\n", $5, $7 * 1000, $11 * 1000 }' "$TMP/flows")
}

# flow_mbps NAME: in the last run.
flow_mbps()
{
	awk -v name="$1" '$2 == name { printf "%d\n", $6 }' "$TMP/flows"
}

# dropped PORT: in 1/1000 of the packets that came to its qdisc, rounded up.
dropped()
{
	tc -n "$NS_R" -j -s qdisc show dev "$1" |
		jq -e 'first | 1000 * .drops / (.drops + .packets) | ceil'
}
