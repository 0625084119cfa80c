#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests SEND, WRITE and READ from 0 bytes to megabytes at each path MTU, and compares the data.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# As on a real wire, batches are split into packets before the receiving host sees them.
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
