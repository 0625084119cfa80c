# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The testbed of the robustness tests: A - router - B, with every kind of device that a
# fault can hit. Call these under `set -e`.
#
# BONDED and PORTED each name a host X, a or b. BONDED has its RDMA link on a bond of
# wire-X0 and wire-X1. PORTED has its link on a swdcb port with PFC, over wire-X0. At
# the router the wires are named port-X0 and port-X1, and are in a bridge. The round
# trip is 20 ms, which keeps packets in flight and leaves the CPUs mostly idle.
#
# NVMe-oF and iSER know only the initial namespace, so both hosts are there, and a
# VRF around B keeps them off the loopback device.

TESTBED_MTU=4200
TESTBED_VRF=weir-vrf

declare -A ADDRESS=([a]=192.0.2.1 [b]=198.51.100.1)
declare -A OTHER=([a]=b [b]=a)
declare -A TABLE=([a]=main [b]=4791)
IP4_A=${ADDRESS[a]} IP4_B=${ADDRESS[b]}

# router COMMAND...: runs the command on the router. This is cheaper than on_r, which
# mounts sysfs.
router()
{
	nsenter "--net=/run/netns/$NS_R" "$@"
}

# route_of SIDE [LAST-BYTE]: prints the `ip -batch` line that routes to the other side.
# The router has the addresses .253 and .254.
route_of()
{
	echo "route replace ${ADDRESS[${OTHER[$1]}]} via ${ADDRESS[$1]%.*}.${2:-254}" \
		"dev weir-$1 table ${TABLE[$1]}"
}

# address_of SIDE: prints the `ip -batch` lines that give the side its address and its route.
address_of()
{
	echo "address replace ${ADDRESS[$1]}/24 dev weir-$1"
	route_of "$1"
}

wires()
{
	echo {"$PORTED"0,"$BONDED"{0,1}}
}

# Deletes whichever of the hosts' netdevs a removal has left.
remove_hosts()
{
	printf 'link del %s\n' weir-{a,b} wire-{a,b}{0,1} "$TESTBED_VRF" | ip -force -batch -
}

describe_hosts()
{
	local wire side

	echo "link add $TESTBED_VRF up type vrf table ${TABLE[b]}"
	for wire in $(wires); do
		echo "link add wire-$wire address 02:00:00:00:01:$wire mtu $TESTBED_MTU type veth" \
			"peer name port-$wire netns $NS_R mtu $TESTBED_MTU"
	done
	echo "link add weir-$BONDED mtu $TESTBED_MTU type bond mode active-backup miimon 100"
	echo "link set wire-${BONDED}0 master weir-$BONDED"
	echo "link set wire-${BONDED}1 master weir-$BONDED"
	echo "link set wire-${PORTED}0 up"
	echo "link add link wire-${PORTED}0 name weir-$PORTED type swdcb"
	echo "link set weir-b master $TESTBED_VRF"
	for side in a b; do
		echo "link set weir-$side up"
		address_of "$side"
	done
}

describe_router()
{
	local wire side

	for side in a b; do
		echo "link add to-$side up mtu $TESTBED_MTU address 02:00:00:00:00:0$side" \
			"type bridge"
		echo "address add ${ADDRESS[$side]%.*}.254/24 dev to-$side"
		echo "address add ${ADDRESS[$side]%.*}.253/24 dev to-$side"
		# This entry is static because the CM ignores namespaces in neighbour
		# events, and could take the router's for news that a peer has moved.
		echo "neighbour add ${ADDRESS[$side]} lladdr 02:00:00:00:01:${side}0 dev to-$side"
	done
	for wire in $(wires); do
		echo "link set port-$wire up master to-${wire%?}"
	done
}

add_testbed_links()
{
	wait_until_up "$NS_A" "$IF_A"
	wait_until_up "$NS_B" "$IF_B"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	add_link "$NS_B" "$DEV_B" "$IF_B"
	wait_gid "$NS_A" "$DEV_A" "$IP4_A"
	wait_gid "$NS_B" "$DEV_B" "$IP4_B"
}

# topo_testbed BONDED
topo_testbed()
{
	local side

	BONDED=$1 PORTED=${OTHER[$1]}
	load_driver
	load_swdcb
	ip netns add "$NS_R"
	defer ip netns del "$NS_R"
	defer remove_hosts
	describe_hosts | ip -batch -
	describe_router | router ip -batch -
	# While a host has no route, the RDMA core looks for its peer on the link. If that ARP
	# failed, the CM would report the peer unreachable, and iSER never recovers from that.
	router sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.proxy_arp=1 \
		net.ipv4.neigh.to-{a,b}.proxy_delay=0
	for side in a b; do
		echo 1 >"/proc/sys/net/ipv4/conf/weir-$side/accept_local"
		echo 0 >"/proc/sys/net/ipv4/conf/weir-$side/rp_filter"
		echo "qdisc add dev to-$side root netem delay 10ms"
	done | router tc -batch -
	weirctl qos set dev "weir-$PORTED" pfc 0
	weirctl port set dev "weir-$PORTED" prio 0 watchdog off
	add_testbed_links
}

# Call this once, before a test builds its first testbed.
prepare_for_testbeds()
{
	modprobe -a bonding bridge vrf &&
		name_init_netns "$NS_A" && name_init_netns "$NS_B" && local_table_after_vrfs -4 &&
		# LIO binds a TCP socket too, outside the VRF.
		set_sysctl net.ipv4.ip_nonlocal_bind 1
}
