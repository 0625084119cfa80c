#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the verbs that the InfiniBand specification leaves optional.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# multicast FAMILY
multicast()
{
	local before

	before=$(netdev_counter "$NS_B" "$IF_B" rx_bytes)
	verbs "$1" multicast
	# The first case alone sends this much.
	expect "bytes that crossed the wire" \
		"$(netdev_counter "$NS_B" "$IF_B" rx_bytes)" -ge $((before + 16000))
}

begin_test
topo_direct
ktap_set_plan 6
check "multicast over IPv4" multicast 4
check "multicast over IPv6" multicast 6
check "shared receive queues" verbs 4 srq
check "memory windows" verbs 6 windows
check "resizing a CQ" verbs 4 cq_resize
check "atomic write and flush" verbs 6 placement
ktap_finished
