#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs Open MPI over UCX and IPv4, with neither TCP nor shared memory to fall back on.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"

ALLREDUCE=$SELFTESTS/programs/mpi/allreduce
ELEMENTS=262144

# This counts only RoCE's bytes, since mpirun talks to B's rank over the same wire.
received()
{
	ip netns exec "$1" rdma statistic show link "$2/1" | grep -oP '\brx_bytes \K\d+'
}

# The first rank runs on A, and the second on B.
write_launcher()
{
	cat >"$TMP/rank" <<-EOF
	ns=$NS_A dev=$DEV_A
	[ \$OMPI_COMM_WORLD_RANK = 0 ] || ns=$NS_B dev=$DEV_B
	UCX_NET_DEVICES=\$dev:1 exec ip netns exec \$ns "\$@"
	EOF
}

# Unless told, Open MPI uses UCX only on some vendors' devices.
sums_are_right()
{
	write_launcher
	export UCX_TLS=rc_verbs,ud_verbs,self PMIX_MCA_ptl_base_remote_connections=1
	on_a timeout "$PATIENCE" mpirun --allow-run-as-root --oversubscribe --bind-to none \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self \
		-n 2 sh "$TMP/rank" "$ALLREDUCE" 1 1000 "$ELEMENTS" \
		>"$TMP/client" 2>&1 || fail "$(head -n 40 "$TMP/client")"
	says client "rank 0 of 2: the sums are right"
	says client "rank 1 of 2: the sums are right"
	expect "bytes that A received" "$(received "$NS_A" "$DEV_A")" -ge $((4 * ELEMENTS))
	expect "bytes that B received" "$(received "$NS_B" "$DEV_B")" -ge $((4 * ELEMENTS))
}

begin_test mpirun "$ALLREDUCE"
[ "$TYPE" = weir ] || skip_all "$TYPE does not tell UCX a datagram's type"
topo_direct
ktap_set_plan 1
check "an all-reduce of two ranks" crosses $((4 * ELEMENTS)) $((4 * ELEMENTS)) sums_are_right
ktap_finished
