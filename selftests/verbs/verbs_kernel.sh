#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the verbs of kernel consumers: their requests, DMA keys, fast registration and drain.
# lab: stable oldstable backports arm64

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"

begin_test
need_consumer skip_all
topo_direct
load_consumer || bail "cannot load $CONSUMER"

# That one waits for hold_device's caller.
mapfile -t cases < <(grep -vx outstay_removal "$CASES")
ktap_set_plan "${#cases[@]}"
for name in "${cases[@]}"; do
	check "$name" expect_case "$name"
done
ktap_finished
