#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# GRO joins the packets that are addressed to an RDMA link, and not those that its host
# only forwards.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# A veth passes packets to GRO only if its peer has TSO off.
use_gro()
{
	add_link "$NS_R" weir_r "$IF_RA" &&
		wait_gid "$NS_R" weir_r "$IP4_RA" && wait_gid "$NS_R" weir_r "$IP6_RA" &&
		on_a ethtool -K "$IF_A" tso off && on_r ethtool -K "$IF_RA" gro on &&
		on_r ethtool -K "$IF_RB" tso off tx-udp-segmentation off &&
		on_b ethtool -K "$IF_B" gro on
}

# skbs_received NAMESPACE FAMILY
skbs_received()
{
	ip netns exec "$1" nstat -asz "Ip${2#4}InReceives" | awk '/InReceives/ { print $2 }'
}

# joins_only_at_b FAMILY: 256 packets go from A through the router to B.
joins_only_at_b()
{
	local from=GID$1_A to=GID$1_B at_r at_b

	at_r=$(skbs_received "$NS_R" "$1") at_b=$(skbs_received "$NS_B" "$1")
	run_flows 0 20s "from=$DEV_A/${!from},to=$DEV_B/${!to},mtu=1024,service=uc,messages=4,depth=1"
	grep "^total bytes $((4 << 16)) " "$TMP/flows"
	expect "skbs at the router" $(($(skbs_received "$NS_R" "$1") - at_r)) -ge 256
	expect "skbs at B" $(($(skbs_received "$NS_B" "$1") - at_b)) -le 128
}

begin_flow_test nstat
[ "$TYPE" = weir ] || skip_all "$TYPE sends no UDP checksums, which GRO needs"
use_gro >/dev/null || bail "cannot turn GRO on"
ktap_set_plan 2
check "IPv4" joins_only_at_b 4
check "IPv6" joins_only_at_b 6
ktap_finished
