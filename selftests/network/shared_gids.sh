#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RDMA links on a netdev and on the netdevs above it hold the same GIDs, and all of
# those links must work.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
IP4_B=192.0.2.2 IP6_B=2001:db8:a::2
IP4_R=192.0.2.3 IP6_R=2001:db8:a::3
LOWER=weir_lower

need()
{
	modprobe -q "$@" || skip "this kernel has no $1"
}

# pings [FAMILY]: RDMA CM chooses the devices.
pings()
{
	local source=IP${1:-4}_A destination=IP${1:-4}_B

	run_rping "${!source}" "${!destination}" 2 5000
}

# exchange DEVICE DEVICE: runs verbs between the addresses of A and B, on these devices.
exchange()
{
	local DEV_A=$1 DEV_B=$2 GID4_A GID4_B

	GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A")
	GID4_B=$(wait_for 20 gid_index "$NS_B" "$DEV_B" "$IP4_B")
	VERBS_OPS=10 verbs 4 mixed both_ways
}

# add_upper NAMESPACE NETDEV IPV4 IPV6 KIND MODE: stacks a netdev on the port of the host, R.
add_upper()
{
	on_r ip link add "$2" link port netns "$1" type "$5" mode "$6"
	configure "${@:1:4}"
}

# add_containers KIND MODE: adds the host's own RDMA link, and then the containers A and B.
add_containers()
{
	need "$1"
	add_hosts
	add_netns "$NS_R"
	on_r ip link add port up type dummy
	add_link "$NS_R" "$LOWER" port
	add_upper "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" "$@"
	add_upper "$NS_B" "$IF_B" "$IP4_B" "$IP6_B" "$@"
}

containers()
{
	add_containers "$@"
	add_links
	pings
	exchange "$DEV_A" "$DEV_B"
	exchange "$LOWER" "$DEV_B"

	# A host reaches its containers only through a netdev of the same kind as theirs.
	add_upper "$NS_R" own "$IP4_R" "$IP6_R" "$@"
	wait_gid "$NS_R" "$LOWER" "$IP6_R"
	NS_A=$NS_R IP6_A=$IP6_R pings 6
	NS_B=$NS_R IP4_B=$IP4_R exchange "$DEV_A" "$LOWER"
}

received()
{
	counter "$1" rx_read_requests
}

other_order()
{
	add_containers macvlan bridge
	on_r rdma link del "$LOWER"
	add_links
	add_link "$NS_R" "$LOWER" port
	pings
	expect "READs at A's own device" "$(received "$DEV_A")" -gt 0
	exchange "$LOWER" "$LOWER"

	on_b rdma link del "$DEV_B"
	pings
}

# one_namespace OPTION...: B adds a link on a port, and then another on the port's
# master. The options give the master's type.
one_namespace()
{
	add_hosts
	add_veth "$NS_A" "$IF_A" "$NS_B" port
	add_link "$NS_B" "$LOWER" port
	on_b ip link add "$IF_B" type "$@"
	on_b ip link set port master "$IF_B"
	on_b ip link set port up
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
	add_links
	exchange "$DEV_A" "$LOWER"
	exchange "$DEV_A" "$DEV_B"
	pings
}

on_bridge()
{
	need bridge
	one_namespace bridge
}

on_bond()
{
	need bonding max_bonds=0
	one_namespace bond mode active-backup
}

# The core refuses this while another namespace exists, and those of earlier checks take
# a while to go.
set_mode()
{
	wait_for 20 rdma system set netns "$1"
}

# hand_over NAMESPACE DEVICE NETDEV: adds a link, and moves its device to NAMESPACE if
# the core created it in the initial one.
hand_over()
{
	add_link "$@"
	ip netns exec "$1" rdma link show "$2/1" || rdma dev set "$2" netns "$1"
}

# The host's device is the oldest and holds the containers' GIDs too, but in exclusive
# mode they must not use it.
exclusive()
{
	set_mode exclusive || skip "other namespaces exist, so the mode cannot change"
	defer set_mode shared
	add_containers macvlan bridge
	hand_over "$NS_A" "$DEV_A" "$IF_A"
	hand_over "$NS_B" "$DEV_B" "$IF_B"
	pings
}

# A sends by the RDMA device of the netdev below its macvlan, and the router's MTU is too small.
too_big()
{
	need macvlan
	MTU=4200 topo_routed
	ip -n "$NS_R" -batch - <<-EOF
	route add $IP4_A dev $IF_RA mtu lock 1400
	route add $IP4_B dev $IF_RB mtu lock 1400
	EOF
	on_a ip -6 route del default
	on_a ip address flush dev "$IF_A"
	on_a ip link add upper link "$IF_A" type macvlan
	configure "$NS_A" upper "$IP4_A" "$IP6_A" "$IP4_RA" "$IP6_RA"
	add_link "$NS_A" weir_upper upper
	GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A")

	IF_A=upper FAMILY=4 verbs 4 too_big
	expect "errors that were believed" "$(counter "$DEV_A" rx_icmp_too_big)" -gt 0
}

begin_test rping
[ "$TYPE" = weir ] || skip_all "$TYPE has no links on containers' netdevs"
modprobe -q dummy || skip_all "this kernel has no dummy"
ktap_set_plan 7
check "exclusive: containers with links, on a host's netdev with one" exclusive
check "macvlans: containers reach each other and their host" containers macvlan bridge
check "ipvlans: containers reach each other and their host" containers ipvlan l2
check "the host's link comes last, and takes over from one that goes" other_order
check "a bridge and its port" on_bridge
check "a bond and its port" on_bond
check "an ICMP error finds the device that sent the packet" too_big
ktap_finished
