#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs UCX over verbs, with neither TCP nor shared memory to fall back on.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"

# With -q, both ends compare every payload. The server never exits.
io_demo_verifies()
{
	local command=(io_demo -p 1337 -q -d 65536:262144)

	export UCX_TLS=rc_verbs,ud_verbs UCX_SOCKADDR_TLS_PRIORITY=rdmacm
	UCX_NET_DEVICES=$DEV_B:1 ip netns exec "$NS_B" "${command[@]}" >"$TMP/server" 2>&1 &
	defer stop_process $!
	wait_for 60 rdma_cm_listens
	UCX_NET_DEVICES=$DEV_A:1 on_a timeout "$PATIENCE" "${command[@]}" "$IP4_B" \
		-o read,write -i 40 -c 1 >"$TMP/client" 2>&1 ||
		fail "$(tail -n 25 "$TMP/server" "$TMP/client")"
	says client "Client exit with status 'OK'"
	never_says corrupt
}

begin_test io_demo ping
topo_direct
# The core misses an ARP reply that comes at once, and UCX would then spin for ten seconds.
on_a ping -q -c 1 "$IP4_B" >/dev/null || bail "cannot reach B"
ktap_set_plan 1
check "io_demo reads and writes, comparing the data" crosses 262144 262144 io_demo_verifies
ktap_finished
