#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A router with a smaller MTU than the hosts': a prompt, named error and no stall.
# lab: long-backports long-debug

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/verbs/run.sh
. "$SELFTESTS/verbs/run.sh"

# narrow_path FAMILY MTU: by routes, since a veth would drop in silence what is
# too big to come in.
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

begin_test
MTU=4200 topo_routed
ktap_set_plan 2
check "IPv4: fragmentation needed" narrow_path 4 1400
check "IPv6: packet too big" narrow_path 6 1300
ktap_finished
