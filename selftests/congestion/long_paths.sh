#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One QP with the default settings keeps its rate through loss, reordering, a longer route and
# an outage. The slow checks measure cubic and BBR on the same paths.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"
# shellcheck source=selftests/lib/tcp.sh
. "$SELFTESTS/lib/tcp.sh"

# measure SENDER WARM-UP-MS TIME-MS [EVENT...]: sets KBPS to the goodput after the warm-up.
# SENDER is an operation of flows, with any other settings, or cubic or bbr. EVENT starts with
# the traffic.
measure()
{
	local before

	if [[ $1 = @(cubic|bbr) ]]; then
		start_tcp "$1"
		"${@:4}" &
		sleep_ms "$2"
		before=$(tcp_bytes)
		sleep_ms "$3"
		KBPS=$((($(tcp_bytes) - before) * 8 / $3))
	else
		start_qps "$2" $(($2 + $3)) "timeout=14,depth=128,op=$1"
		"${@:4}"
		wait "$QPS"
		KBPS=$(awk '$1 == "total" { printf "%d", $5 * 1000 }' "$TMP/flows")
	fi
	note "$1: $KBPS kb/s"
}

# set_path MBPS ROUND-TRIP-US LOSS: the loss is each way. Packets on their way are kept.
set_path()
{
	local port

	for port in "$IF_RA" "$IF_RB"; do
		tc -n "$NS_R" qdisc replace dev "$port" root netem limit 2000 rate "${1}mbit" \
			delay "$(($2 / 2))us" loss "$3"
	done
}

use_router()
{
	topo_routed
	segment_on_hosts
	on_a ethtool -K "$IF_A" tso off gso off
	# The core gives up connecting a QP if one ARP request is lost.
	on_a ping -q -c 1 -w 10 "$IP4_B"
	A_TO_B=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B
}

# lossy SENDER ROUND-TRIP-US LOSS LEAST-MBPS: the path has 100 Mb/s.
lossy()
{
	use_router
	set_path 100 "$2" "$3"
	measure "$1" $(($2 * 6 / 100)) $(($2 / 10))
	expect "kb/s" "$KBPS" -ge $(($4 * 1000))
}

lengthen_route()
{
	sleep_ms 1000
	set_path 50 30000 0.1%
}

# rerouted SENDER LEAST-MBPS: measures from 4 to 8 s after the change. One second would hold
# only six losses, and their chance would move the rate by 5 % either way.
rerouted()
{
	use_router
	set_path 50 200 0.1%
	measure "$1" 5000 4000 lengthen_route
	expect "kb/s" "$KBPS" -ge $(($2 * 1000))
}

cut_path()
{
	sleep_ms 2000
	set_path 40 50000 100%
	sleep_ms 1000
	set_path 40 50000 0%
}

# interrupted SENDER LEAST-MBPS: measures from 1.25 to 1.5 s after the outage.
interrupted()
{
	use_router
	set_path 40 50000 0%
	measure "$1" 4250 250 cut_path
	expect "kb/s" "$KBPS" -ge $(($2 * 1000))
}

# add_bond NAMESPACE NETDEV DELAY DELAY
add_bond()
{
	local link

	ip -n "$1" link add "$2" type bond mode balance-rr
	for link in 3 4; do
		ip -n "$1" link set "link$link" master "$2"
		tc -n "$1" qdisc add dev "link$link" root netem limit 2000 rate 50mbit delay "${!link}"
	done
}

# bonded SENDER DELAY DELAY LEAST-MBPS: packets take turns at two links of 50 Mb/s.
bonded()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1 IP4_B=192.0.2.2 IP6_B=2001:db8:a::2

	modprobe -q bonding max_bonds=0 || skip "this kernel has no bond"
	add_hosts
	add_veth "$NS_A" link3 "$NS_B" link3
	add_veth "$NS_A" link4 "$NS_B" link4
	add_bond "$NS_A" "$IF_A" "$2" "$3"
	add_bond "$NS_B" "$IF_B" "$2" "$3"
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
	add_links
	A_TO_B=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B
	measure "$1" 1000 1000
	expect "kb/s" "$KBPS" -ge $(($4 * 1000))
}

# TCP has no figure to meet here, so its checks only demand that data moves.
check_tcp()
{
	local name=$1

	check "$name: 0.1 % loss" slow lossy "$name" 50000 0.1% 1
	check "$name: 1 % loss" slow lossy "$name" 50000 1% 1
	check "$name: a longer route" slow rerouted "$name" 1
	check "$name: a long bond" slow bonded "$name" 5ms 5.5ms 1
	check "$name: a short bond" slow bonded "$name" 100us 200us 1
	check "$name: an outage" slow interrupted "$name" 1
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE has no selective recovery"; exit 4; }
begin_test ethtool iperf3 ss "$FLOWS"
ktap_set_plan 27
for op in send read; do
	check "$op gets 85 % of a path of 50 ms at 0.1 % loss" slow lossy "$op" 50000 0.1% 85
	check "and 70 % at 1 %" lossy "$op" 50000 1% 70
	check "$op has its rate back within 5 s of a longer route" rerouted "$op" 43
	check "$op gets 80 % of a bond of 5 and 5.5 ms" bonded "$op" 5ms 5.5ms 80
	check "and of 0.1 and 0.2 ms" bonded "$op" 100us 200us 80
	check "and of 2 and 6 ms" slow bonded "$op" 2ms 6ms 80
	check "$op has half its rate 1.5 s after an outage" interrupted "$op" 20
done
check "READs of four packets get 80 % at 1 % loss" lossy read,size=4k,depth=256 10000 1% 80
modprobe -q tcp_bbr
check_tcp cubic
check_tcp bbr
ktap_finished
