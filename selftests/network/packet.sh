#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scapy on B plays the peer of an RC QP on A, and sends what no driver would.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

NO_HEADER=1 begin_test python3 weirctl
for module in scapy pyverbs; do
	python3 -c "import $module" 2>/dev/null || skip_all "needs python3-$module"
done
topo_direct

on_b env PYTHONPATH="${KSFT_DIR:-$SELFTESTS/..}/kselftest" \
	python3 -B "$SELFTESTS/programs/packet/cases.py" \
	--type "$TYPE" --device "$DEV_A" --netns "$NS_A" --netdev "$IF_B" \
	--mac "$(on_a cat "/sys/class/net/$IF_A/address")" \
	--path "$GID4_A" "$IP4_A" "$IP4_B" 192.0.2.99 \
	--path "$GID6_A" "$IP6_A" "$IP6_B" 2001:db8:a::99
