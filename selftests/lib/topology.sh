# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Builds small networks of namespaces. Each has hosts A and B, and sets these for A:
#
#	NS_A		its namespace; `on_a COMMAND` runs there
#	IF_A, DEV_A	its netdev, and the RDMA device on that
#	IP4_A, IP6_A	its addresses
#	GID4_A, GID6_A	their indices in the GID table
#
# and the same for B. A router is NS_R (`on_r`), with ports IF_RA and IF_RB. Set MTU beforehand
# to change that of every netdev. Everything is removed when the check or the script ends.

NS_A=weir-a-$$ NS_B=weir-b-$$ NS_R=weir-r-$$
IF_A=weir-a IF_B=weir-b IF_RA=to-a IF_RB=to-b
DEV_A=${TYPE}_a DEV_B=${TYPE}_b

on_a()
{
	ip netns exec "$NS_A" "$@"
}

on_b()
{
	ip netns exec "$NS_B" "$@"
}

on_r()
{
	ip netns exec "$NS_R" "$@"
}

del_netns()
{
	local pids

	mapfile -t pids < <(ip netns pids "$1")
	[ "${#pids[@]}" = 0 ] || kill -KILL "${pids[@]}"
	ip netns del "$1"
}

add_netns()
{
	ip netns add "$1" || return
	defer del_netns "$1"
	ip netns exec "$1" sysctl -qw net.ipv6.conf.default.accept_dad=0 &&
		ip -n "$1" link set lo up
}

# name_init_netns NAME: lets the initial namespace be used like any other.
name_init_netns()
{
	ip netns attach "$1" $$ && defer ip netns del "$1"
}

# add_veth NAMESPACE NETDEV NAMESPACE NETDEV [FIRST-INDEX]
add_veth()
{
	ip link add "$2" ${5:+index "$5"} netns "$1" mtu "${MTU:-1500}" type veth \
		peer name "$4" netns "$3" mtu "${MTU:-1500}" &&
		defer ip -n "$1" link del "$2"
}

# configure NAMESPACE NETDEV IPV4 IPV6 [IPV4-GATEWAY IPV6-GATEWAY]
configure()
{
	ip -n "$1" -batch - <<-EOF
	address add $3/24 dev $2
	address add $4/64 dev $2 nodad
	link set $2 up
	${5:+route add default via $5}
	${6:+route add default via $6}
	EOF
}

# is_up NAMESPACE NETDEV...
is_up()
{
	local links

	printf -v links 'link show dev %s\n' "${@:2}"
	links=$(ip -n "$1" -batch - <<<"$links") &&
		[[ $links != *" state "@(DOWN|LOWERLAYERDOWN|DORMANT|NOTPRESENT|TESTING)" "* ]]
}

# wait_until_up NAMESPACE NETDEV: a netdev drops packets until the kernel has processed
# its carrier event, which may take a second. A recent kernel does that as soon as it is
# asked for the netdev's state.
wait_until_up()
{
	wait_for 20 is_up "$@"
}

# add_link NAMESPACE DEVICE NETDEV
add_link()
{
	ip netns exec "$1" rdma link add "$2" type "$TYPE" netdev "$3" &&
		defer ip netns exec "$1" rdma link del "$2"
}

add_links()
{
	wait_until_up "$NS_A" "$IF_A" && wait_until_up "$NS_B" "$IF_B" &&
		add_link "$NS_A" "$DEV_A" "$IF_A" &&
		add_link "$NS_B" "$DEV_B" "$IF_B" &&
		GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A") &&
		GID6_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP6_A") &&
		GID4_B=$(wait_for 20 gid_index "$NS_B" "$DEV_B" "$IP4_B") &&
		GID6_B=$(wait_for 20 gid_index "$NS_B" "$DEV_B" "$IP6_B")
}

driver_has_namespaces()
{
	local release

	release=$(uname -r)
	[ "$TYPE" != rxe ] || [ "${release%%.*}" -ge 7 ]
}

add_hosts()
{
	driver_has_namespaces ||
		skip_all "this kernel's rxe works only in the initial namespace"
	add_netns "$NS_A" && add_netns "$NS_B"
}

# The router's netdevs get indexes that no host has. RDMA CM matches neighbours by index
# and address, whatever their namespace, and would take the router's for a changed one.
add_router()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1 IP4_RA=192.0.2.254 IP6_RA=2001:db8:a::fe
	IP4_B=198.51.100.1 IP6_B=2001:db8:b::1 IP4_RB=198.51.100.254 IP6_RB=2001:db8:b::fe

	add_netns "$NS_R" &&
		on_r sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 &&
		add_veth "$NS_R" "$IF_RA" "$NS_A" "$IF_A" 900001 &&
		add_veth "$NS_R" "$IF_RB" "$NS_B" "$IF_B" 900002 &&
		configure "$NS_R" "$IF_RA" "$IP4_RA" "$IP6_RA" &&
		configure "$NS_R" "$IF_RB" "$IP4_RB" "$IP6_RB"
}

wait_for_router()
{
	wait_until_up "$NS_R" "$IF_RA" && wait_until_up "$NS_R" "$IF_RB"
}

# rxe fails its first accept behind a router unless the neighbours are known, so ping
# them. weir must work without this.
introduce_neighbours()
{
	local address

	[ "$TYPE" = rxe ] || return 0
	for address; do
		on_a ping -q -c 1 -w 10 "$address" >/dev/null || return
	done
}

join_hosts()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
	IP4_B=192.0.2.2 IP6_B=2001:db8:a::2

	add_veth "$NS_A" "$IF_A" "$NS_B" "$IF_B" &&
		configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" &&
		configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
}

# A - B
topo_direct()
{
	{ add_hosts && join_hosts && add_links; } || bail "cannot build the direct network"
}

# A and B are one device in the initial namespace, with IPv4 only, and packets take
# the loopback.
topo_alone()
{
	NS_B=$NS_A IF_B=$IF_A DEV_B=$DEV_A IP4_A=192.0.2.1 IP4_B=192.0.2.1

	{
		name_init_netns "$NS_A" &&
			ip link add "$IF_A" up type dummy && defer ip link del "$IF_A" &&
			ip address add "$IP4_A/24" dev "$IF_A" && add_link "$NS_A" "$DEV_A" "$IF_A" &&
			GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A") && GID4_B=$GID4_A
	} || bail "cannot build the lone host"
}

# A - router - B
topo_routed()
{
	{
		add_hosts && add_router &&
			configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" "$IP4_RA" "$IP6_RA" &&
			configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B" "$IP4_RB" "$IP6_RB" &&
			wait_for_router && add_links && introduce_neighbours "$IP4_B" "$IP6_B"
	} || bail "cannot build the routed network"
}

# force_wire NETDEV SOURCE DESTINATION [GATEWAY]: sends packets between two local
# addresses through NETDEV rather than the loopback device.
force_wire()
{
	sysctl -qw "net.ipv4.conf.$1."{accept_local=1,rp_filter=0,arp_ignore=1} &&
		ip route add "$3" ${4:+via "$4"} dev "$1" &&
		ip rule add pref 10 iif lo from "$2" to "$3" lookup main &&
		defer ip rule del pref 10 from "$2"
}

demote_local_table()
{
	ip rule add pref 100 lookup local && defer ip rule del pref 100 &&
		ip rule del pref 0 && defer ip rule add pref 0 lookup local
}

# local_table_after_vrfs -4|-6: moves the local table's rule behind those of VRFs.
# Otherwise a VRF would take any local address for its own.
local_table_after_vrfs()
{
	ip "$1" rule add pref 32765 lookup local && defer ip "$1" rule del pref 32765 &&
		ip "$1" rule del pref 0 && defer ip "$1" rule add pref 0 lookup local
}

set_sysctl()
{
	defer sysctl -w "$1=$(sysctl -n "$1")"
	sysctl -qw "$1=$2"
}

# A - router - B with both hosts in the initial namespace, the only one that
# NVMe-oF knows. Rules ahead of the local table keep IPv4 between the two off
# the loopback device, provided that a client binds its own address.
topo_routed_init_net()
{
	{
		name_init_netns "$NS_A" && name_init_netns "$NS_B" && add_router &&
			configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" &&
			configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B" &&
			force_wire "$IF_A" "$IP4_A" "$IP4_B" "$IP4_RA" &&
			force_wire "$IF_B" "$IP4_B" "$IP4_A" "$IP4_RB" &&
			demote_local_table && wait_for_router && add_links &&
			introduce_neighbours "$IP4_RA" "$IP4_RB"
	} || bail "cannot build the routed network"
}

# pace_hosts RATE: limits both hosts to RATE, as their NICs would. In virtual time they
# are otherwise infinitely fast.
pace_hosts()
{
	local qdisc=(root tbf rate "$1" burst 64k limit 16m)

	tc -n "$NS_A" qdisc add dev "$IF_A" "${qdisc[@]}" &&
		tc -n "$NS_B" qdisc add dev "$IF_B" "${qdisc[@]}"
}

# Makes the hosts send single packets, as on a real wire. A veth would pass a batch whole.
segment_on_hosts()
{
	on_a ethtool -K "$IF_A" tx-udp-segmentation off &&
		on_b ethtool -K "$IF_B" tx-udp-segmentation off
}
