#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The advertised limits can be reached, and not passed. The slow cases need
# WEIR_LONG=1, and most of 2 GB:
#	make test-long T=verbs_limits
# lab: long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

# long CASE
long()
{
	local start=$SECONDS

	VERBS_DEADLINE=600 slow verbs 4 limits "$1"
	note "$((SECONDS - start)) s"
}

needs_many_maps()
{
	! kernel_is_uml || skip "the host limits the maps of User-Mode Linux and of its programs"
}

# Under UML, each scattered page of a buffer is a map of the host's.
longest()
{
	needs_many_maps
	long "longest_$1"
}

# The provider maps two rings for each QP, and a process may have 65,530 maps.
many_qps()
{
	needs_many_maps
	defer sysctl -w "vm.max_map_count=$(sysctl -n vm.max_map_count)"
	sysctl -qw vm.max_map_count=1048576
	long many_qps
}

begin_test
MTU=4200 topo_direct
ktap_set_plan 7
check "queues of each greatest size, and an errno past it" verbs 4 limits 'size_*'
check "a million completions in one CQ" verbs 4 limits many_completions
check "64K QPs" many_qps
check "a million MRs" long many_mrs
check "a SEND of 2 GiB" longest send
check "a WRITE of 2 GiB" longest write
check "a READ of 2 GiB" longest read
ktap_finished
