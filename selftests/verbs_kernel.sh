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

is_connected()
{
	[[ $(rdma resource show qp link "$DEV_B/1") = *"type RC state RTS"* ]]
}

# The consumer's peer answers, and it lets go only when its QP fails.
outstay_removal()
{
	local start

	weir_only "deadline for consumers"
	run_case outstay_removal &
	wait_for 20 is_connected
	start=$SECONDS
	rdma link del "$DEV_A"
	wait $!
	! time_is_counted || expect "seconds" $((SECONDS - start)) -le 5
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
	[ "$name" = outstay_removal ] || check "$name" run_case "$name"
done
check outstay_removal outstay_removal
ktap_finished
