#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A router with a smaller MTU than the hosts' must cause a prompt error that names the
# cause, and no stall.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# narrow_path FAMILY MTU: sets the MTU on the router's routes, since a veth would
# silently drop a packet that is too big to come in.
narrow_path()
{
	local a=IP$1_A b=IP$1_B device

	weir_only "handler for ICMP errors"
	ip -n "$NS_R" -batch - <<-EOF
	route add ${!a} dev $IF_RA mtu lock $2
	route add ${!b} dev $IF_RB mtu lock $2
	EOF
	FAMILY=$1 verbs "$1" too_big

	dmesg >"$TMP/log"
	for device in "$DEV_A" "$DEV_B"; do
		grep -E "$device: QP [0-9]+: path MTU 4096 is too big: .* MTU of $2$" "$TMP/log"
	done
}

# Linux learns a path MTU from an ICMP error about a ping. weir has no reason to believe
# that error, and must ignore the MTU.
stray_error()
{
	local a=IP$1_A b=IP$1_B

	ip -n "$NS_R" route replace "${!b}" dev "$IF_RB" mtu lock 1300
	not on_a ping -c 1 -W 5 -M 'do' -s 2000 "${!b}"
	ip -n "$NS_R" route del "${!b}"
	on_a ip route get "${!b}" from "${!a}" oif "$IF_A" | grep -w 'mtu 1300'
	on_b ip "-$1" route flush cache
	run_rping "${!a}" "${!b}" 3 20000
}

# An MTU that was set on purpose still counts.
narrow_route()
{
	local b=IP$1_B gateway=IP$1_RA before

	weir_only "counter of such packets"
	before=$(counter "$DEV_A" tx_too_big)
	on_a ip route add "${!b}" via "${!gateway}" mtu 1400
	defer on_a ip route del "${!b}"
	FAMILY=$1 not run_perftest ib_send_bw -e -s 4096 -n 5
	expect tx_too_big "$(counter "$DEV_A" tx_too_big)" -gt "$before"
}

begin_test ib_send_bw ping rping ss
MTU=4200 topo_routed
ktap_set_plan 6
check "IPv4: an error about another protocol fails no QP" stray_error 4
check "IPv6: an error about another protocol fails no QP" stray_error 6
check "IPv4: the route's own MTU refuses a packet" narrow_route 4
check "IPv6: the route's own MTU refuses a packet" narrow_route 6
check "IPv4: fragmentation needed" narrow_path 4 1400
check "IPv6: packet too big" narrow_path 6 1300
ktap_finished
