#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs every RC operation at once, on a good network and on a bad one. Each result is
# checked, and each atomic must be executed exactly once.
# lab: long-stable stress parallel

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# Connects two QPs of one device, with one address.
loopback()
{
	DEV_B=$DEV_A GID4_B=$GID4_A GID6_B=$GID6_A verbs "$1" mixed both_ways
}

drops()
{
	on_r tc -s -j qdisc show dev "$1" root | jq '.[0].drops'
}

# impaired FAMILY on|off: turns batches on or off. netem takes a batch as one packet, so
# with "on" it loses and duplicates whole batches.
impaired()
{
	local port

	[ "$TYPE" != rxe ] || skip "under loss rxe hangs, or completes READs without their data"
	on_a ethtool -K "$IF_A" tx-udp-segmentation "$2"
	on_b ethtool -K "$IF_B" tx-udp-segmentation "$2"
	for port in "$IF_RA" "$IF_RB"; do
		# A packet that skips the delay is the reordered one.
		on_r tc qdisc add dev "$port" root netem limit 10000 \
			delay 1ms reorder 1% loss 1% duplicate 1%
		defer on_r tc qdisc del dev "$port" root
	done

	verbs "$1" mixed
	expect "packets lost towards A" "$(drops "$IF_RA")" -gt 0
	expect "packets lost towards B" "$(drops "$IF_RB")" -gt 0
}

begin_test ethtool jq
topo_routed
export VERBS_OPS=${VERBS_OPS:-400}
ktap_set_plan 7
check "IPv4 through a router" verbs 4 mixed
check "IPv6 through a router" verbs 6 mixed
check "IPv4 within one device" loopback 4
check "IPv6 within one device" loopback 6
check "IPv4 with packets lost, repeated and reordered" impaired 4 off
check "IPv6 with packets lost, repeated and reordered" impaired 6 off
check "IPv4 with batches lost, repeated and reordered" impaired 4 on
ktap_finished
