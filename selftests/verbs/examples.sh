#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs rdma-core's example programs: the pingpongs, ucmatose, udaddy and mckey.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"

COUNT=20
GROUP=233.252.0.1

over_ipv6()
{
	FAMILY=6 "$@"
}

# cm_example TOOL CONNECTIONS SIZE: these tools count completions, and do not check the data.
cm_example()
{
	local command=("$1" -c "$2" -C "$COUNT" -S "$3") bytes=$(($2 * COUNT * $3))

	crosses "$bytes" "$bytes" run_pair rdma_cm_listens \
		"${command[@]}" -b "$IP4_B" -- "${command[@]}" -b "$IP4_A" -s "$IP4_B"
	says server "^data transfers complete"
	says client "^data transfers complete"
}

receiver_joined()
{
	grep -q "^mckey: joined" "$TMP/server"
}

multicast()
{
	local command=(stdbuf -oL mckey -m "$GROUP" -C "$COUNT" -S 512)

	: >"$TMP/server"
	crosses 0 $((COUNT * 512)) run_pair receiver_joined \
		"${command[@]}" -b "$IP4_B" -- "${command[@]}" -b "$IP4_A" -s
	says server "^data transfers complete"
}

begin_test ibv_{rc,uc,ud,srq}_pingpong ucmatose udaddy mckey ss
topo_direct
ktap_set_plan 7
check "ibv_rc_pingpong" pingpong rc 16384 "$COUNT"
check "ibv_uc_pingpong" pingpong uc 16384 "$COUNT"
check "ibv_ud_pingpong, over IPv6" over_ipv6 pingpong ud 1024 "$COUNT"
check "ibv_srq_pingpong" pingpong srq 16384 64
check "ucmatose, 8 connections" cm_example ucmatose 8 1000
check "udaddy" cm_example udaddy 2 512
check "mckey" multicast
ktap_finished
