#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the pitfalls that users of Soft-RoCE meet when they set up or change a network.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

has_link_local()
{
	[ -n "$(ip -n "$1" address show dev "$2" scope link -tentative)" ]
}

# bounce NAMESPACE NETDEV IPV6: takes the netdev down and up, and restores the IPv6
# address that this drops.
bounce()
{
	ip -n "$1" -batch - <<-EOF
	link set $2 down
	link set $2 up
	address add $3/64 dev $2 nodad
	EOF
}

on_slow_link()
{
	on_a tc qdisc add dev "$IF_A" root netem rate 100mbit
	defer on_a tc qdisc del dev "$IF_A" root
	verbs "$@"
}

cm_after_bounce()
{
	run_rping "$IP4_A" "$IP4_B" 2 1000
	bounce "$NS_A" "$IF_A" "$IP6_A"
	bounce "$NS_B" "$IF_B" "$IP6_B"
	wait_gid "$NS_A" "$DEV_A" "$IP6_A"
	wait_gid "$NS_B" "$DEV_B" "$IP6_B"
	run_rping "$IP4_A" "$IP4_B" 2 1000
	run_rping "$IP6_A" "$IP6_B" 2 1000
}

# Index 0 is made from the MAC address, whatever addresses the netdev has.
index_zero()
{
	GID6_A=0 GID6_B=0 verbs 6 addresses "$@"
}

with_link_local()
{
	wait_for 20 has_link_local "$NS_A" "$IF_A"
	wait_for 20 has_link_local "$NS_B" "$IF_B"
	index_zero 'works_@(rc|ud)'
}

# set_link_local NAMESPACE NETDEV DEVICE [ADDRESS]: replaces or removes the link-local
# address. Network managers often assign one that is not made from the MAC address.
set_link_local()
{
	ip -n "$1" -6 address flush dev "$2" scope link
	[ $# = 4 ] || return 0
	ip -n "$1" address add "$4/64" dev "$2" nodad
	wait_gid "$1" "$3" "$4"
}

# changed_at_a [ADDRESS]
changed_at_a()
{
	set_link_local "$NS_A" "$IF_A" "$DEV_A" "$@"
	index_zero 'works_or_advises_*'
}

changed_at_both()
{
	set_link_local "$NS_B" "$IF_B" "$DEV_B" fe80::b
	changed_at_a fe80::a2
}

within_one_device()
{
	DEV_B=$DEV_A changed_at_a fe80::a3
}

begin_test rping
MTU=4200 topo_direct
ktap_set_plan 9
check "MTUs that the link cannot carry, IPv4" verbs 4 mtu
check "MTUs that the link cannot carry, IPv6" verbs 6 mtu
check "numbers and keys are not reused soon, nor work completed twice" on_slow_link 4 reuse
check "RDMA CM works after the netdevs go down and up" cm_after_bounce
check "GID index 0 with its link-local address" with_link_local
check "GID index 0 with another one at one end" changed_at_a fe80::a1
check "GID index 0 with another one at both ends" changed_at_both
check "GID index 0 with another one, within one device" within_one_device
check "GID index 0 with no link-local address" changed_at_a
ktap_finished
