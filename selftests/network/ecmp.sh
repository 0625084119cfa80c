#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs 64 QPs over four equal-cost paths that are hashed on the 5-tuple.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

NS_FAR=weir-far-$$
PATHS=(1 2 3 4)

# The router sends B's traffic on a detour through a second router. The paths' delays
# differ, so a QP that changed paths would reorder its own packets.
add_paths()
{
	local n hops=()

	add_netns "$NS_FAR"
	ip netns exec "$NS_FAR" sysctl -qw net.ipv4.ip_forward=1
	for n in 0 "${PATHS[@]}"; do
		add_veth "$NS_R" "path$n" "$NS_FAR" "path$n"
		configure "$NS_R" "path$n" "198.18.$n.1" "2001:db8:$n::1"
		configure "$NS_FAR" "path$n" "198.18.$n.2" "2001:db8:$n::2"
	done
	for n in "${PATHS[@]}"; do
		add_netem "path$n" delay "${n}ms" rate 50mbit
		hops+=(nexthop via "198.18.$n.2")
	done
	on_r sysctl -qw net.ipv4.fib_multipath_hash_policy=1 net.ipv4.conf.path0.accept_local=1
	ip -n "$NS_R" route add "$IP4_B" table 100 "${hops[@]}"
	ip -n "$NS_R" rule add iif "$IF_RA" lookup 100
	ip -n "$NS_FAR" route add default via 198.18.0.1
}

spreads_in_order()
{
	local n packets=()

	add_paths
	# This first run resolves the neighbours, so that no packet of the second waits for one.
	run_flows 0 20ms "$A_TO_B,mtu=1024,size=1k,depth=1,qps=64"
	run_flows 0 200ms "$A_TO_B,mtu=1024,size=4k,depth=2,qps=64"
	for n in "${PATHS[@]}"; do
		packets+=("$(netdev_counter "$NS_R" "path$n" tx_packets)")
		expect "packets on path $n" "${packets[-1]}" -ge 500
	done
	note "packets on each path: ${packets[*]}"
	expect "kb/s of the slowest QP" "$KBPS" -gt 0
	expect "packets out of sequence" "$(counter "$DEV_B" out_of_sequence)" = 0
}

begin_flow_test jq
ktap_set_plan 1
check "every path is used, and no QP is reordered" spreads_in_order
ktap_finished
