#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The verbs of kernel consumers: their requests, DMA keys, fast registration and drain.
# lab: backports debug

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"

outstay_removal()
{
	local start

	weir_only "deadline for consumers"
	hold_device
	start=${EPOCHREALTIME/./}
	rdma link del "$DEV_A"
	wait "$HOLDER"
	! time_is_counted || expect "milliseconds" $(((${EPOCHREALTIME/./} - start) / 1000)) -le 5000
}

begin_test
[ -f "$SELFTESTS/kmod/$CONSUMER.ko" ] || skip_all "kmod/$CONSUMER.ko is not built"
topo_direct
load_consumer || bail "cannot load $CONSUMER"

mapfile -t cases <"$CASES"
ktap_set_plan "${#cases[@]}"
for name in "${cases[@]}"; do
	[ "$name" = outstay_removal ] || check "$name" expect_case "$name"
done
check outstay_removal outstay_removal
ktap_finished
