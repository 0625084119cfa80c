# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds hosts A and B with their addresses on a stacked netdev, such as a VLAN or a
# bond. The cable below it is named "port" at both ends. Call these under `set -e`.

# shellcheck disable=SC2034
STACKED_KINDS=(vlan bond bridge macvlan vxlan)
USO_NIC=weir_uso_nic
USO_NIC_FILE=$SELFTESTS/programs/kmod/$USO_NIC.ko

add_veth_cable()
{
	# The larger MTU leaves room for VXLAN's headers.
	MTU=$((${MTU:-1500} + 50)) add_veth "$NS_A" port "$NS_B" port
}

# add_nic_cable [PARAMETER=VALUE...]: the cable's ends are the two mock NICs of
# programs/kmod/uso_nic.c.
add_nic_cable()
{
	[ -f "$USO_NIC_FILE" ] || skip "programs/kmod/$USO_NIC.ko is not built"
	insmod "$USO_NIC_FILE" "$@"
	defer rmmod "$USO_NIC"
	ip link set uso0 netns "$NS_A" name port
	ip link set uso1 netns "$NS_B" name port
}

# add_stacked_netdev KIND NAMESPACE NETDEV HOST PEER: HOST and PEER are 1 and 2, in
# either order, and number the ends of a VXLAN tunnel.
add_stacked_netdev()
{
	local add="link add $3 mtu ${MTU:-1500}"

	{
		case $1 in
		none) echo "link set port name $3 mtu ${MTU:-1500}" && return ;;
		vlan) echo "$add link port type vlan id 100" ;;
		macvlan) echo "$add link port type macvlan mode bridge" ;;
		bridge) echo "$add type bridge" ;;
		bond) echo "$add type bond mode active-backup" ;;
		vxlan)
			echo "address add 198.18.0.$4/24 dev port"
			echo "$add type vxlan id 100 remote 198.18.0.$5 dstport 4789 dev port"
			;;
		esac
		[[ $1 != @(bridge|bond) ]] || echo "link set port master $3"
		echo "link set port up"
	} | ip -n "$2" -batch -
}

# add_stacked_hosts KIND CABLE-FUNCTION...
add_stacked_hosts()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
	IP4_B=192.0.2.2 IP6_B=2001:db8:a::2

	case $1 in
	none) ;;
	vlan) modprobe -q 8021q ;;
	bond) modprobe -q bonding max_bonds=0 ;;
	*) modprobe -q "$1" ;;
	esac || skip "this kernel has no $1"

	add_hosts
	"${@:2}"
	add_stacked_netdev "$1" "$NS_A" "$IF_A" 1 2
	add_stacked_netdev "$1" "$NS_B" "$IF_B" 2 1
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
}

# topo_stacked KIND [CABLE-FUNCTION...]: KIND may be "none".
topo_stacked()
{
	[ $# != 1 ] || set -- "$1" add_veth_cable
	add_stacked_hosts "$@"
	add_links
}
