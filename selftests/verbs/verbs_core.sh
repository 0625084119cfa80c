#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests what the InfiniBand specification demands of each verb, across a router.
# lab: long-stable arm64

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# datagrams FAMILY GATEWAY [PATTERN]: the route gets a hop limit that no layer has as
# its default.
datagrams()
{
	on_a ip route replace default via "$2" hoplimit 37
	VERBS_HOPS_LEFT=36 verbs "$1" ud "${@:3}"
}

begin_test
topo_routed
ktap_set_plan 8
check "immediates, atomics, inline data and scatter lists" verbs 4 operations
check "fences, signalling, READ limits and wrapping" verbs 6 ordering
check "RNR and timeouts" verbs 4 retry
check "QP states, draining and flushing" verbs 6 states
check "protection and length errors" verbs 4 errors
check "completion events and overflow" verbs 6 cq
check "UD over IPv4" datagrams 4 "$IP4_RA" '!(flow_label)'
check "UD over IPv6" datagrams 6 "$IP6_RA"
ktap_finished
