#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests on-demand paging, explicit and implicit.
# lab: stable oldstable backports debug

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

operations()
{
	reserve_huge_pages 3
	verbs 4 odp
}

# paged FAMILY SUBJECT...: runs cases that were written for pinned buffers on paged ones.
paged()
{
	local subject

	for subject in "${@:2}"; do
		VERBS_ODP=1 verbs "$1" "$subject"
	done
}

devinfo()
{
	ibv_devinfo -v -d "$DEV_A" | sed -n '/general_odp_caps/,/xrc_odp_caps/p' | tee "$TMP/caps"
	grep -qw ODP_SUPPORT_IMPLICIT "$TMP/caps"
	expect "services that can SEND" "$(grep -cw SUPPORT_SEND "$TMP/caps")" = 3
	expect "services that can READ" "$(grep -cw SUPPORT_READ "$TMP/caps")" = 1
}

write_bandwidth()
{
	crosses 0 $((50 * 65536)) run_perftest ib_write_bw --odp -s 65536 -n 50
}

disk_reserve()
{
	modprobe -qa loop ext4 || skip "needs ext4"
	truncate -s 1M "$TMP/image"
	busybox mke2fs -F -m 50 "$TMP/image" >/dev/null
	mkdir "$TMP/disk"
	mount -t ext4 -o loop "$TMP/image" "$TMP/disk"
	defer umount "$TMP/disk"
	VERBS_DISK=$TMP/disk verbs 4 odp_limits disk_reserve
}

# under_hugetlb_limit COMMAND...: runs the command with a limit of two huge pages, which
# is set on the parent of its cgroup.
under_hugetlb_limit()
{
	local root=$TMP/cgroup

	mount_cgroups "$root"
	grep -qw hugetlb "$root/cgroup.controllers" || skip "needs the hugetlb controller"
	reserve_huge_pages 3

	export VERBS_CGROUP=$root/weir-$$
	mkdir -p "$VERBS_CGROUP/inner"
	defer rmdir "$VERBS_CGROUP/inner" "$VERBS_CGROUP"
	echo +hugetlb | tee {"$root","$VERBS_CGROUP"}/cgroup.subtree_control
	echo 4M >"$VERBS_CGROUP/hugetlb.2MB.max"
	echo "$BASHPID" >"$VERBS_CGROUP/inner/cgroup.procs"
	"$@"
}

endless_advice()
{
	! time_is_virtual || skip "the advice never sleeps, so virtual time would stop"
	RDMAV_ALLOW_DISASSOC_DESTROY=1 verbs 4 odp_limits endless_advice
}

begin_test busybox ibv_devinfo ibv_rc_pingpong ib_write_bw ss
[ "$TYPE" = weir ] || skip_all "$TYPE has no implicit MRs"
# This is more stuck faults than a workqueue runs at once.
[ -z "${WEIR_LONG:-}" ] || [ -e /proc/lockdep ] || export VERBS_STUCK=2100
topo_direct
ktap_set_plan 13
check "every service and operation, on missing pages" operations
check "faults that fail, and faults that take long" verbs 6 odp_faults
check "prefetching" verbs 4 odp_advice
check "scatter lists, atomic writes and flushes" paged 6 operations placement
check "ordering, errors and the unreliable services" slow paged 4 ordering errors states uc srq
check "ibv_devinfo" devinfo
check "ibv_rc_pingpong -o" pingpong rc 16384 20 -o
check "ibv_rc_pingpong -O" pingpong rc 16384 20 -o -O
check "ib_write_bw --odp" write_bandwidth
check "a user's faults leave root's share of a disk alone" disk_reserve
check "huge pages count against their cgroup's limit" \
	under_hugetlb_limit verbs 4 odp_limits 'hugetlb_*'
check "faults that fail or take long, under such a limit" \
	under_hugetlb_limit verbs 4 odp_faults
check "advice does not hold up deleting the link" endless_advice
ktap_finished
