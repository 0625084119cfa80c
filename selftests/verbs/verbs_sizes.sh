#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SEND, WRITE and READ from 0 bytes to megabytes at each path MTU, data compared.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# What a real wire carries: batches are cut up before the receiver sees them.
segmented()
{
	segment_on_hosts
	verbs "$@"
}

begin_test ethtool
MTU=4200 topo_direct
ktap_set_plan 4
check "IPv4" verbs 4 sizes
check "IPv6" verbs 6 sizes
check "IPv4, segmented" segmented 4 sizes 'boundaries_*'
check "IPv6, segmented" segmented 6 sizes 'boundaries_*'
ktap_finished
