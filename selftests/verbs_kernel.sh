#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The verbs of kernel consumers: their requests, DMA keys, fast registration and drain.
# lab: backports debug

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

MODULE=weir_consumer_test
RUN=/sys/module/$MODULE/parameters/run

run_case()
{
	echo "$1" >"$RUN" || fail "$(dmesg | grep "$MODULE: " | tail -n 1)"
}

begin_test
[ -f "$SELFTESTS/kmod/$MODULE.ko" ] || skip_all "kmod/$MODULE.ko is not built"
topo_direct
insmod "$SELFTESTS/kmod/$MODULE.ko" dev_a="$DEV_A" gid_a="$GID4_A" \
	dev_b="$DEV_B" gid_b="$GID4_B" || bail "cannot load $MODULE"
defer rmmod "$MODULE"

mapfile -t cases <"$RUN"
ktap_set_plan "${#cases[@]}"
for name in "${cases[@]}"; do
	check "$name" run_case "$name"
done
ktap_finished
