#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the RDMA core's two namespace modes, and what is deleted with a namespace.
# lab: stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"

IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
IP4_B=192.0.2.2 IP6_B=2001:db8:a::2
NS_INIT=weir-init-$$

# sees NAMESPACE DEVICE
sees()
{
	ip netns exec "$1" rdma link show "$2/1" >/dev/null 2>&1
}

# The core refuses this while another namespace exists, and those of earlier checks take
# a while to go.
set_mode()
{
	wait_for 20 rdma system set netns "$1"
}

enter_mode()
{
	local mode

	read -r _ mode _ < <(rdma system show)
	if [ "$mode" != "$1" ]; then
		set_mode "$1" || skip "other namespaces exist, so the mode cannot change"
		defer set_mode "$mode"
	fi
	name_init_netns "$NS_INIT"
}

# hand_over NAMESPACE DEVICE NETDEV: adds a link, and moves its device to NAMESPACE if
# the core created it in the initial one.
hand_over()
{
	add_link "$@"
	sees "$1" "$2" || rdma dev set "$2" netns "$1"
}

add_network()
{
	add_hosts
	add_veth "$NS_A" "$IF_A" "$NS_B" "$IF_B"
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
	hand_over "$NS_A" "$DEV_A" "$IF_A"
	hand_over "$NS_B" "$DEV_B" "$IF_B"
	wait_gid "$NS_A" "$DEV_A" "$IP6_A"
	wait_gid "$NS_B" "$DEV_B" "$IP6_B"
}

exclusive()
{
	enter_mode exclusive
	add_network
	sees "$NS_A" "$DEV_A"
	not sees "$NS_B" "$DEV_A"
	not sees "$NS_INIT" "$DEV_A"
	run_rping "$IP4_A" "$IP4_B" 5 20000

	on_a rdma dev set "$DEV_A" netns "$NS_INIT"
	sees "$NS_INIT" "$DEV_A"
	not sees "$NS_A" "$DEV_A"
	rdma dev set "$DEV_A" netns "$NS_A"
	wait_gid "$NS_A" "$DEV_A" "$IP6_A"
	run_rping "$IP6_A" "$IP6_B" 5 20000
}

# To the core's clients a move is a removal, after which QPs have two seconds.
move_is_no_removal()
{
	need_consumer skip
	enter_mode exclusive
	add_network
	on_a rdma dev set "$DEV_A" netns "$NS_INIT"
	rdma dev set "$DEV_A" netns "$NS_A"
	GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A")
	GID4_B=$(gid_index "$NS_B" "$DEV_B" "$IP4_B")
	load_consumer
	hold_device
	sleep 2.5
	is_connected "$NS_A" "$DEV_A"
	on_a rdma link del "$DEV_A"
	wait "$HOLDER"
}

sockets()
{
	ip netns exec "$1" ss -Hlun 'sport = 4791' | wc -l
}

has_no_sockets()
{
	[ "$(sockets "$1")" = 0 ]
}

last_link()
{
	enter_mode shared
	add_network
	expect "sockets" "$(sockets "$NS_A")" -gt 0
	on_a rdma link del "$DEV_A"
	wait_for 20 has_no_sockets "$NS_A"
	expect "the other namespace's sockets" "$(sockets "$NS_B")" -gt 0
}

append()
{
	echo "$2" >>"$1"
}

# A deleted namespace cannot be inspected, so use kprobes to watch its sockets close.
trace_closes()
{
	local root=/sys/kernel/tracing function

	mountpoint -q "$root" || mount -t tracefs none "$root" || true
	[ -e "$root/kprobe_events" ] || skip "this kernel has no kprobe events"
	for function in udp_destroy_sock udpv6_destroy_sock; do
		# The local port, skc_num, is 14 bytes into a socket.
		append "$root/kprobe_events" "p:weir/$function $function port=+14(\$arg1):u16"
		defer append "$root/kprobe_events" "-:weir/$function"
	done
	TRACE=$root/instances/weir
	make_directory "$TRACE"
	echo 1 >"$TRACE/events/weir/enable"
	defer append "$TRACE/events/weir/enable" 0
}

has_closed()
{
	[ "$(grep -c 'port=4791$' "$TRACE/trace")" -ge "$1" ]
}

# delete_with_sockets NAMESPACE
delete_with_sockets()
{
	local count

	count=$(sockets "$1")
	expect "sockets" "$count" -gt 0
	trace_closes
	not has_closed 1
	ip netns del "$1"
	wait_for 20 has_closed "$count"
}

# deleted MODE: the link is on a dummy device, so that no other namespace's sockets close.
deleted()
{
	modprobe -q dummy || skip "this kernel has no dummy"
	enter_mode "$1"
	add_netns "$NS_A"
	ip -n "$NS_A" link add "$IF_A" type dummy
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	hand_over "$NS_A" "$DEV_A" "$IF_A"

	delete_with_sockets "$NS_A"
	# The core hands the devices of a dying namespace to the initial one.
	wait_for 20 not sees "$NS_INIT" "$DEV_A"
}

# A is a container with a macvlan on its host's port, and uses the host's RDMA link.
container()
{
	modprobe -q macvlan || skip "this kernel has no macvlan"
	enter_mode shared
	add_hosts
	add_netns "$NS_R"
	add_veth "$NS_R" port "$NS_B" "$IF_B"
	on_r ip link set port up
	add_link "$NS_R" "$DEV_A" port
	add_link "$NS_B" "$DEV_B" "$IF_B"
	on_r ip link add "$IF_A" link port netns "$NS_A" type macvlan mode bridge
	configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A"
	configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B"
	wait_gid "$NS_A" "$DEV_A" "$IP4_A"
	wait_gid "$NS_B" "$DEV_B" "$IP4_B"
	run_rping "$IP4_A" "$IP4_B" 5 20000

	delete_with_sockets "$NS_A"
	sees "$NS_R" "$DEV_A"
	expect "the host's sockets" "$(sockets "$NS_R")" -gt 0
}

begin_test rping ss
[ "$TYPE" = weir ] || skip_all "$TYPE cannot move between namespaces"
ktap_set_plan 6
check "shared: a container borrows its host's link, and takes only its own sockets" container
check "shared: a namespace's sockets close with its last link" last_link
check "shared: a deleted namespace takes its link and sockets" deleted shared
check "exclusive: a device works where it is moved, and is seen only there" exclusive
check "exclusive: kernel QPs last on a device that has moved" move_is_no_removal
check "exclusive: a deleted namespace takes its link and sockets" deleted exclusive
ktap_finished
