#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests adding and deleting RDMA links, and that a link follows its netdev's addresses,
# state and MTU.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/mock_nic.sh
. "$SELFTESTS/lib/mock_nic.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

has_link()
{
	rdma link show "$DEV_A/1" >/dev/null 2>&1
}

# add_port [init]: adds an RDMA link on a veth, in a new namespace or in the initial one.
add_port()
{
	if [ "${1:-}" = init ]; then
		name_init_netns "$NS_A"
	else
		driver_has_namespaces || skip "this kernel's rxe has no namespaces"
		add_netns "$NS_A"
	fi
	add_veth "$NS_A" "$IF_A" "$NS_A" "$IF_B"
	on_a ip link set "$IF_A" up
	on_a ip link set "$IF_B" up
	add_link "$NS_A" "$DEV_A" "$IF_A"
}

port_is()
{
	[[ $(on_a rdma link show "$DEV_A/1") = *" state $1 "* ]]
}

add_and_delete()
{
	add_port "$@"
	for _ in 1 2; do
		on_a rdma link show "$DEV_A/1" | grep "netdev $IF_A"
		on_a ibv_devinfo -d "$DEV_A" | grep 'link_layer:.*Ethernet'
		on_a rdma link del "$DEV_A"
		not has_link
		on_a rdma link add "$DEV_A" type "$TYPE" netdev "$IF_A"
	done
}

name_taken()
{
	add_port init
	not rdma link add "$DEV_A" type "$TYPE" netdev "$IF_B"
	rdma link show "$DEV_A/1" | grep "netdev $IF_A"
	add_link "$NS_A" "$DEV_B" "$IF_B"
}

describes_itself()
{
	local file=/sys/class/infiniband/$DEV_A/node_desc

	add_port init
	echo -n "rack 4" >"$file"
	expect "the description" "$(<"$file")" = "rack 4"
}

# gid_follows ADDRESS PREFIX-LENGTH
gid_follows()
{
	local index attributes=/sys/class/infiniband/$DEV_A/ports/1/gid_attrs

	add_port
	not has_gid "$NS_A" "$DEV_A" "$1"
	on_a ip address add "$1/$2" dev "$IF_A"
	index=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$1")
	expect "GID type" "$(on_a cat "$attributes/types/$index")" = "RoCE v2"
	expect "GID netdev" "$(on_a cat "$attributes/ndevs/$index")" = "$IF_A"
	on_a ip address del "$1/$2" dev "$IF_A"
	wait_for 20 not has_gid "$NS_A" "$DEV_A" "$1"
}

logged()
{
	[[ $(dmesg) = *"$1"* ]]
}

# The table's last index works. An address that finds the table full gets no GID until
# the address is added again.
full_table()
{
	local i gids=/sys/class/infiniband/$DEV_A/ports/1/gids

	weir_only "such limit"
	add_netns "$NS_A"
	on_a sysctl -qw net.ipv6.conf.default.disable_ipv6=1
	add_veth "$NS_A" "$IF_A" "$NS_A" "$IF_B"
	on_a ip link set "$IF_A" up
	add_link "$NS_A" "$DEV_A" "$IF_A"
	on_a ibv_devinfo -v -d "$DEV_A" | grep -E 'gid_tbl_len:\s+256$'

	for ((i = 1; i <= 256; i++)); do
		echo "address add 198.18.$((i / 256)).$((i % 256))/32 dev $IF_A"
	done | on_a ip -batch -
	wait_for 20 logged "unable to add gid $(gid_of 198.18.1.0)"
	expect "the last GID" "$(<"$gids/255")" = "$(gid_of 198.18.0.255)"
	VERBS_OPS=10 NS_B=$NS_A DEV_B=$DEV_A GID4_A=255 GID4_B=255 verbs 4 mixed both_ways

	on_a ip -batch - <<-EOF
	address del 198.18.0.7/32 dev $IF_A
	address del 198.18.1.0/32 dev $IF_A
	address add 198.18.1.0/32 dev $IF_A
	EOF
	expect "the freed index" "$(wait_for 20 gid_index "$NS_A" "$DEV_A" 198.18.1.0)" = 7
}

# state_follows NETDEV: NETDEV is the port's own, or else its veth peer, without which
# the port has no carrier.
state_follows()
{
	add_port
	wait_for 10 port_is ACTIVE
	on_a ip link set "$1" down
	wait_for 10 port_is DOWN
	on_a ip link set "$1" up
	wait_for 10 port_is ACTIVE
}

active_mtu_is()
{
	[[ $(on_a ibv_devinfo -d "$DEV_A") =~ active_mtu:[[:space:]]+$1\  ]]
}

# mtu_follows NETDEV-MTU:ACTIVE-MTU...
mtu_follows()
{
	local pair

	add_port
	for pair; do
		on_a ip link set "$IF_A" mtu "${pair%:*}"
		wait_for 10 active_mtu_is "${pair#*:}"
	done
}

mtu_edge()
{
	weir_only "such margin: it leaves 80"
	mtu_follows 4191:2048 4192:4096 1119:512 1120:1024
}

unload_with_links()
{
	weir_only "unloading while links exist"
	add_port
	add_link "$NS_A" "$DEV_B" "$IF_B"
	defer load_driver
	rmmod rdma_weir
	not has_link
	expect "sockets on port 4791" "$(on_a ss -Hlun 'sport = 4791')" = ""
	load_driver
	on_a rdma link add "$DEV_A" type weir netdev "$IF_A"
}

refusals_logged()
{
	dmesg | grep -c 'cannot be loaded together' || true
}

# excludes LOADED REFUSED
excludes()
{
	local before

	weir_only "check that keeps the other driver out"
	modinfo rdma_rxe >/dev/null || skip "this kernel has no rdma_rxe"
	defer load_driver
	defer rmmod rdma_rxe
	rmmod rdma_weir
	load_module "$1"

	before=$(refusals_logged)
	not load_module "$2"
	[ ! -d "/sys/module/rdma_$2" ]
	expect "lines that say why" "$(refusals_logged)" -gt "$before"

	TYPE=$1 DEV_A=survivor add_port init
	rdma link del survivor
	rmmod "rdma_$1"
	load_module "$2"
}

# add_nic NETDEV roce|iwarp
add_nic()
{
	weir_only "such check"
	name_init_netns "$NS_A"
	add_veth "$NS_A" "$1" "$NS_A" "$IF_B"
	add_mock_nic "$NS_A" nic0 "$1" "$2"
}

native_roce()
{
	local nic=nic$$

	modprobe -qa 8021q macvlan || skip "this kernel has no 8021q or no macvlan"
	add_nic "$nic" roce
	exits 1 "Address already in use" rdma link add "$DEV_A" type weir netdev "$nic"
	logged "$nic has RoCE of its own, which keeps UDP port 4791: use nic0"
	ip link add "$nic.7" link "$nic" type vlan id 7
	not add_link "$NS_A" "$DEV_A" "$nic.7"

	add_link "$NS_A" "$DEV_B" "$IF_B"
	not logged "$nic, below"
	ip link add "$IF_A" link "$nic.7" type macvlan
	add_link "$NS_A" "$DEV_A" "$IF_A"
	logged "$nic, below $IF_A, has RoCE of its own"
}

iwarp()
{
	add_nic "iwarp$$" iwarp
	add_link "$NS_A" "$DEV_A" "iwarp$$"
	not logged "iwarp$$ has RoCE"
}

begin_test ibv_devinfo ss
ktap_set_plan 16
check "add and delete in the initial namespace" add_and_delete init
check "add and delete in another namespace" add_and_delete
check "a name in use is refused, and leaves the netdev free" name_taken
check "the node description can be set" describes_itself
check "GIDs follow IPv4 addresses" gid_follows 192.0.2.7 24
check "GIDs follow IPv6 addresses" gid_follows 2001:db8::7 64
check "a table has 256 GIDs, and all can be used" full_table
check "port state follows the netdev" state_follows "$IF_A"
check "port state follows the carrier" state_follows "$IF_B"
check "active MTU follows the netdev" mtu_follows 9000:4096 1500:1024 3000:2048 1000:512 400:256
check "active MTU leaves 96 bytes for headers" mtu_edge
check "a NIC with RoCE of its own is refused, and a netdev above it warned of" native_roce
check "an iWARP device is not in the way" iwarp
check "rmmod removes links" unload_with_links
check "rdma_rxe cannot join rdma_weir" excludes weir rxe
check "rdma_weir cannot join rdma_rxe" excludes rxe weir
ktap_finished
