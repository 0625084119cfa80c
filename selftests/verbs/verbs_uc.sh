#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests unreliable connections, on a good network and with one packet lost.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# The router drops the packets that have one chosen PSN. The PSN is 36 bytes into an
# IPv4 packet.
with_loss()
{
	local psn=0x00abcdef filter="filter add dev $IF_RB parent 1:"

	segment_on_hosts
	on_r tc -batch - <<-EOF
	qdisc add dev $IF_RB root handle 1: prio
	qdisc add dev $IF_RB parent 1:3 handle 2: netem loss 100%
	$filter protocol ip pref 1 u32 match u32 $psn 0xffffff at 36 flowid 1:3
	$filter protocol all pref 2 u32 match u32 0 0 flowid 1:1
	EOF
	VERBS_LOST_PSN=$psn verbs 4 uc 'lost_*'
	expect "packets lost, one a case" "$(qdisc_counter "$NS_R" "$IF_RB" netem drops)" = 6
}

begin_test ethtool jq
topo_routed
ktap_set_plan 3
check "IPv4" verbs 4 uc '!(lost_*)'
check "IPv6" verbs 6 uc 'sizes_*'
check "a lost packet costs one message" with_loss
ktap_finished
