#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs rdma-core's own tests, as Debian's python3-pyverbs ships them.
# lab: long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

SUITE=${RDMA_CORE_TESTS:-/usr/share/doc/rdma-core/tests}

NO_HEADER=1 begin_test python3 gunzip
[ -f "$SUITE/run_tests.py" ] || skip_all "needs python3-pyverbs, with its tests in $SUITE"
topo_direct
reserve_huge_pages 8

cp -r "$SUITE" "$TMP/tests"
find "$TMP/tests" -name '*.gz' -exec gunzip {} +

# rdma-core 44's suite looks for the netdev below a parent device, which no software device has.
mkdir -p "$TMP/net/$DEV_A/$IF_A"
sed -i "s|/sys/class/infiniband/{}/device/net/|$TMP/net/{}/|" "$TMP/tests/base.py"

# The suite's RDMA CM tests join an IPv4 group, which needs a route.
on_a ip route add 224.0.0.0/4 dev "$IF_A"
on_a env PYTHONPATH="${KSFT_DIR:-$SELFTESTS/..}/kselftest:$TMP:$TMP/tests" \
	python3 -B "$SELFTESTS/programs/rdma_core/run.py" "$TMP/tests" \
	--dev "$DEV_A" --port 1 --gid "$GID4_A"
