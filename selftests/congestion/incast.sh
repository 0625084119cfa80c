#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Eight hosts send into a bottleneck of 200 Mb/s and 256 KB, with no PFC and the default
# settings.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# add_sender NUMBER
add_sender()
{
	local ns=weir-h$1-$$ net=198.18.$1

	add_netns "$ns" && add_veth "$ns" wire "$NS_R" "to-h$1" &&
		ip netns exec "$ns" ethtool -K wire tx-udp-segmentation off &&
		configure "$NS_R" "to-h$1" "$net.254" "2001:db8:$1::fe" &&
		configure "$ns" wire "$net.1" "2001:db8:$1::1" "$net.254" "2001:db8:$1::fe" &&
		add_link "$ns" "weir_h$1" wire &&
		PATHS+=("from=weir_h$1/$net.1,to=$DEV_B/$GID4_B")
}

# incast OPERATION red|tail LEAST-PERCENT MOST-DROPPED LEAST-JAIN: the last two
# arguments are in 1/1000.
incast()
{
	local drops

	limit_rate "$IF_RB" 200 256 "$2"
	run_flows 200ms 1.7s "${PATHS[@]/%/,op=$1,mtu=1024,size=16k}"
	drops=$(drop_permille "$IF_RB")
	note "$MBPS of 200 Mb/s, $drops/1000 dropped, Jain's index $JAIN/1000"
	expect "Mb/s" "$MBPS" -ge $((2 * $3))
	expect "dropped, in 1/1000" "$drops" -le "$4"
	expect "Jain's index, in 1/1000" "$JAIN" -ge "$5"
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE has no congestion control"; exit 4; }
begin_flow_test jq
PATHS=("$A_TO_B")
for n in 2 3 4 5 6 7 8; do
	add_sender "$n" || bail "cannot add a sender"
done
ktap_set_plan 4
check "SEND shares a marking bottleneck" incast send red 85 10 980
check "READ shares a marking bottleneck" incast read red 85 10 980
check "SEND backs off at one that only drops" incast send tail 80 50 600
check "READ backs off at one that only drops" incast read tail 80 50 600
ktap_finished
