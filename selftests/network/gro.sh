#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# GRO joins the packets that are addressed to an RDMA link, and not those that its host
# only forwards. It joins them whether they have UDP checksums or not.
# lab: stable oldstable backports

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# A veth passes packets to GRO only if its peer has TSO off.
use_gro()
{
	add_link "$NS_R" weir_r "$IF_RA" &&
		wait_gid "$NS_R" weir_r "$IP4_RA" && wait_gid "$NS_R" weir_r "$IP6_RA" &&
		on_a ethtool -K "$IF_A" tso off && on_r ethtool -K "$IF_RA" gro on &&
		on_r ethtool -K "$IF_RB" tso off tx-udp-segmentation off &&
		on_b ethtool -K "$IF_B" gro on
}

# UC repeats nothing, and the kernel queues few packets for a neighbour that it does not know.
resolve_neighbours()
{
	local address

	for address in "$IP4_B" "$IP6_B"; do
		on_a ping -q -c 1 -w 10 "$address" || return
	done
}

# send_uc FAMILY: 192 packets go from A through the router to B. They fit in a veth's ring of
# 256, however late its NAPI runs.
send_uc()
{
	local from=GID$1_A to=GID$1_B

	run_flows 0 20s "from=$DEV_A/${!from},to=$DEV_B/${!to},mtu=1024,service=uc,messages=3,depth=1"
	grep "^total bytes $((3 << 16)) " "$TMP/flows"
}

# skbs_received NAMESPACE FAMILY
skbs_received()
{
	ip netns exec "$1" nstat -asz "Ip${2#4}InReceives" | awk '/InReceives/ { print $2 }'
}

# joins_only_at_b FAMILY
joins_only_at_b()
{
	local at_r at_b

	at_r=$(skbs_received "$NS_R" "$1") at_b=$(skbs_received "$NS_B" "$1")
	send_uc "$1"
	expect "skbs at the router" $(($(skbs_received "$NS_R" "$1") - at_r)) -ge 192
	expect "skbs at B" $(($(skbs_received "$NS_B" "$1") - at_b)) -le 48
}

send_no_checksums()
{
	echo 0 >"$UDP_CHECKSUM"
	defer eval "echo 1 >$UDP_CHECKSUM"
}

# The first such packet makes B change its sockets.
without_checksums()
{
	send_no_checksums
	run_flows 0 20s "from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B,mtu=1024,messages=1"
	"$@"
}

# Print the inodes of B's sockets on port 4791. ss needs socket diag, which not every kernel has.
sockets_of_b()
{
	on_b grep -h ':12B7 ' /proc/net/udp /proc/net/udp6 | awk '{ print $10 }' | sort | xargs
}

# Anyone can send a datagram, and the change slows the namespace's tunnels.
only_peers_change_sockets()
{
	local flow=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B,mtu=1024,size=1000,messages=1 old

	old=$(sockets_of_b)
	send_no_checksums
	run_flows 0 20s "$flow,service=ud"
	expect "B's sockets after a datagram" "$(sockets_of_b)" = "$old"
	run_flows 0 20s "$flow"
	wait_for 5 eval "[ \"\$(sockets_of_b)\" != '$old' ]"
}

all_arrived()
{
	[ "$(counter "$DEV_A" tx_packets)" = "$(counter "$DEV_B" rx_packets)" ]
}

# rping compares what it reads, and its READs and WRITEs end in a short packet.
# Retransmissions are no sign of a loss, since a guest that its host holds up sends probes.
keeps_data()
{
	local size

	for size in 1500 4096 65000; do
		run_rping "$IP4_A" "$IP4_B" 5 "$size"
	done
	expect "bad ICRCs" "$(counter "$DEV_B" rx_icrc_encapsulated)" = 0
	expect "malformed packets" "$(counter "$DEV_B" rx_malformed)" = 0
	wait_for 5 all_arrived
}

# B passes its batches through a veth with no offloads, so the kernel segments them and makes
# their checksums, and then verifies those.
survives_segmentation()
{
	on_b ip link add detour0 type veth peer name detour1 \
		address "$(on_b cat "/sys/class/net/$IF_B/address")"
	defer on_b ip link del detour0
	on_b ethtool -K detour0 tx off rx off >/dev/null
	on_b ethtool -K detour1 rx off >/dev/null
	on_b ip link set detour0 up
	on_b ip link set detour1 up
	wait_until_up "$NS_B" detour0
	on_b tc qdisc add dev "$IF_B" ingress
	defer on_b tc qdisc del dev "$IF_B" ingress
	on_b tc filter add dev "$IF_B" ingress protocol ip u32 match ip dport 4791 0xffff \
		action mirred egress redirect dev detour0
	send_uc 4
}

# With no router on the way, IPv6 packets still belong to their sender's socket in GRO.
joins_from_neighbour()
{
	local gid before

	gid=$(gid_index "$NS_R" weir_r "$IP6_RA")
	set -- "from=$DEV_A/$GID6_A,to=weir_r/$gid,mtu=1024,service=uc,size=15000,depth=1"
	run_flows 0 20s "$1,messages=1"
	before=$(skbs_received "$NS_R" 6)
	run_flows 0 20s "$1,messages=8"
	grep "^total bytes 120000 " "$TMP/flows"
	expect "skbs for 120 packets" $(($(skbs_received "$NS_R" 6) - before)) -le 30
}

UDP_CHECKSUM=/sys/module/rdma_weir/parameters/udp_checksum

begin_flow_test nstat rping
[ "$TYPE" = weir ] || skip_all "$TYPE asks for no GRO"
use_gro >/dev/null || bail "cannot turn GRO on"
resolve_neighbours >/dev/null || bail "cannot reach B"
ktap_set_plan 9
check "IPv4" joins_only_at_b 4
check "IPv6" joins_only_at_b 6
check "only a connection changes the sockets" only_peers_change_sockets
check "IPv4 with no checksums" without_checksums joins_only_at_b 4
check "IPv6 with no checksums" without_checksums joins_only_at_b 6
check "checksums again, on the sockets that take both" joins_only_at_b 4
check "messages of all sizes keep their data" without_checksums keeps_data
check "such a batch can be segmented again" without_checksums survives_segmentation
check "a neighbour's packets stay in order" without_checksums joins_from_neighbour
ktap_finished
