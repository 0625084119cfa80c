#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests RDMA links on the kinds of netdev that people stack on their ports.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
IP4_B=192.0.2.2 IP6_B=2001:db8:a::2
PINGS=5 PING_SIZE=20000

# need MODULE: skips the check if the kernel lacks the module for a type of `ip link`.
need()
{
	modprobe -q "$1" || skip "this kernel has no $1"
}

# add_cable NETDEV NETDEV: adds a veth pair between A and B, up and without addresses.
add_cable()
{
	add_veth "$NS_A" "$1" "$NS_B" "$2"
	ip -n "$NS_A" link set "$1" up
	ip -n "$NS_B" link set "$2" up
}

add_addresses()
{
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
}

# add_links_on NETDEV NETDEV: adds the RDMA links on these netdevs, while the addresses
# stay on IF_A and IF_B.
add_links_on()
{
	IF_A=$1 IF_B=$2 add_links
}

# pings_cross NETDEV [FAMILY...]: A's data leaves through NETDEV.
pings_cross()
{
	local netdev=$1 family source destination before

	shift
	[ $# != 0 ] || set -- 4 6
	for family; do
		source=IP${family}_A destination=IP${family}_B
		before=$(netdev_counter "$NS_A" "$netdev" tx_bytes)
		run_rping "${!source}" "${!destination}" "$PINGS" "$PING_SIZE"
		expect "IPv$family bytes through $netdev" \
			"$(netdev_counter "$NS_A" "$netdev" tx_bytes)" -ge \
			$((before + PINGS * PING_SIZE))
	done
}

on_dummy()
{
	need dummy
	add_netns "$NS_A"
	ip -n "$NS_A" link add "$IF_A" type dummy
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	wait_gid "$NS_A" "$DEV_A" "$IP4_A"
	wait_gid "$NS_A" "$DEV_A" "$IP6_A"

	NS_B=$NS_A
	run_rping "$IP4_A" "$IP4_A" "$PINGS" "$PING_SIZE"
	run_rping "$IP6_A" "$IP6_A" "$PINGS" "$PING_SIZE"
}

# The core's RDMA CM refuses loopback addresses, so this check uses plain verbs.
on_lo()
{
	add_netns "$NS_A"
	add_link "$NS_A" "$DEV_A" lo
	GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" 127.0.0.1)
	GID6_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" ::1)

	VERBS_OPS=50 DEV_B=$DEV_A GID4_B=$GID4_A verbs 4 mixed both_ways
	VERBS_OPS=50 DEV_B=$DEV_A GID6_B=$GID6_A verbs 6 mixed both_ways
}

# add_bridge NAMESPACE NETDEV PORT...
add_bridge()
{
	local port

	need bridge
	ip -n "$1" link add "$2" type bridge
	for port in "${@:3}"; do
		ip -n "$1" link set "$port" master "$2"
	done
}

on_bridge()
{
	add_hosts
	add_cable port "$IF_B"
	add_bridge "$NS_A" "$IF_A" port
	add_addresses
	add_links
	pings_cross port
}

# A's link is on the macvlan itself; B's is on the parent, and inherits its GIDs.
on_macvlan()
{
	need macvlan
	add_hosts
	add_cable port port
	ip -n "$NS_A" link add "$IF_A" link port type macvlan mode bridge
	ip -n "$NS_B" link add "$IF_B" link port type macvlan mode bridge
	add_addresses
	add_links_on "$IF_A" port
	pings_cross "$IF_A"
}

logged()
{
	dmesg | grep -cF "$1" || true
}

# on_vlan NETDEV: A adds its link on NETDEV, the VLAN or its parent. B always names the parent.
on_vlan()
{
	local before

	need 8021q
	[ "$1" = port ] || weir_only "links on VLANs"
	add_hosts
	add_cable port port
	ip -n "$NS_A" link add "$IF_A" link port type vlan id 100
	ip -n "$NS_B" link add "$IF_B" link port type vlan id 100
	add_addresses

	before=$(logged "is a VLAN")
	add_links_on "$1" port
	on_a rdma link show "$DEV_A/1" | grep -w "netdev port"
	[ "$1" = port ] || expect "lines that say so" "$(logged "is a VLAN")" -gt "$before"
	pings_cross "$IF_A"
}

active_slave()
{
	on_a cat "/sys/class/net/$IF_A/bonding/active_slave"
}

has_sent()
{
	[ "$(netdev_counter "$NS_A" "$1" tx_bytes)" -gt "$2" ]
}

# fail_over FROM TO: takes the cable FROM down, and expects the flow to carry on through TO.
fail_over()
{
	local before pid

	expect "active slave" "$(active_slave)" = "$1"
	before=$(netdev_counter "$NS_A" "$2" tx_bytes)
	ip -n "$NS_B" link set "$1" down
	# This is more than retransmissions alone could send, with all that was
	# outstanding repeated at each retry.
	wait_for 30 has_sent "$2" $((before + 4000000))
	for pid in "${FLOW_PIDS[@]}"; do
		not has_exited "$pid"
	done
	ip -n "$NS_B" link set "$1" up
}

on_bond()
{
	local port

	modprobe -q bonding max_bonds=0 || skip "this kernel has no bonding"
	add_hosts
	ip -n "$NS_A" link add "$IF_A" type bond mode active-backup miimon 50
	for port in port0 port1; do
		add_veth "$NS_A" "$port" "$NS_B" "$port"
		ip -n "$NS_B" link set "$port" up
		ip -n "$NS_A" link set "$port" master "$IF_A"
	done
	add_bridge "$NS_B" "$IF_B" port0 port1
	add_addresses
	add_links

	pace_hosts 100mbit
	start_flow ib_send_bw -e -u 17 -t 4
	fail_over port0 port1
	fail_over port1 port0
	stop_process "${FLOW_PIDS[0]}"
	stop_process "${FLOW_PIDS[1]}"
	pings_cross port0
}

# add_vrf NAMESPACE NETDEV: the main table is left with no route to the peer.
add_vrf()
{
	ip -n "$1" -batch - <<-EOF
	link add blue up type vrf table 10
	link set $2 master blue
	EOF
}

in_vrf()
{
	need vrf
	add_hosts
	add_veth "$NS_A" "$IF_A" "$NS_B" "$IF_B"
	add_vrf "$NS_A" "$IF_A"
	add_vrf "$NS_B" "$IF_B"
	add_addresses
	add_links
	not on_a ip route get "$IP4_B"
	pings_cross "$IF_A"
}

# A service that adds a link may have a firewall of its own, as systemd-udevd has.
added_from_closed_cgroup()
{
	local root=$TMP/cgroup

	mount_cgroups "$root"
	make_directory "$root/weir-closed"
	"$SELFTESTS/programs/cgroup/deny_egress.py" "$root/weir-closed" ||
		skip "cannot attach a BPF program"

	add_hosts
	add_cable port "$IF_B"
	add_bridge "$NS_A" "$IF_A" port
	add_addresses
	(
		echo "$BASHPID" >"$root/weir-closed/cgroup.procs"
		not on_a ping -c 1 -W 1 "$IP4_B"
		add_links
	)
	pings_cross port
}

on_tun()
{
	local before

	weir_only "such message"
	need tun
	add_netns "$NS_A"
	on_a ip tuntap add "$IF_A" mode tun
	before=$(logged "not an Ethernet device")
	not add_link "$NS_A" "$DEV_A" "$IF_A"
	not rdma link show "$DEV_A/1"
	expect "lines that say why" "$(logged "not an Ethernet device")" -gt "$before"
}

begin_test rping ib_send_bw ping ss
driver_has_namespaces || skip_all "this kernel's rxe has no namespaces"
ktap_set_plan 10
check "RDMA CM within a dummy device" on_dummy
check "verbs within lo" on_lo
check "a bridge" on_bridge
check "a macvlan, named or through its parent" on_macvlan
check "a VLAN through its parent's GIDs" on_vlan port
check "naming a VLAN binds its parent, and the log says so" on_vlan "$IF_A"
check "a bond that fails over and back under traffic" on_bond
check "a VRF" in_vrf
check "the firewall of the cgroup that added a link does not apply" added_from_closed_cgroup
check "a tun device is refused, and the log says why" on_tun
ktap_finished
