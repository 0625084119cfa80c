#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perftest's tools finish, and their bytes cross the router.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# runs ROUTER-PORT SIZE COUNT TOOL OPTION...: the data leaves by that port.
runs()
{
	local port=$1 size=$2 count=$3 before after options=()

	shift 3
	[[ $1 = ib_atomic_* ]] || options=(-s "$size")
	before=$(netdev_counter "$NS_R" "$port" tx_bytes)
	run_perftest "$@" "${options[@]}" -n "$count"
	after=$(netdev_counter "$NS_R" "$port" tx_bytes)
	expect iterations "$(perftest_result 2)" -ge "$count"
	expect "bytes forwarded" $((after - before)) -ge $((size * count))
}

over_ipv6()
{
	FAMILY=6 "$@"
}

begin_test ib_{send,write,read,atomic}_{bw,lat} ss
topo_routed
ktap_set_plan 12
check "send bandwidth" runs "$IF_RB" 65536 100 ib_send_bw
check "write bandwidth" runs "$IF_RB" 65536 100 ib_write_bw
check "read bandwidth" runs "$IF_RA" 65536 100 ib_read_bw
check "fetch-and-add bandwidth" runs "$IF_RA" 8 500 ib_atomic_bw -A FETCH_AND_ADD
check "compare-and-swap bandwidth" slow runs "$IF_RA" 8 500 ib_atomic_bw -A CMP_AND_SWAP
check "send latency, with events" runs "$IF_RB" 64 100 ib_send_lat -e
check "write latency" slow runs "$IF_RB" 64 100 ib_write_lat
check "read latency" runs "$IF_RA" 64 100 ib_read_lat
check "atomic latency" slow runs "$IF_RA" 8 100 ib_atomic_lat
check "UD send bandwidth" runs "$IF_RB" 1024 200 ib_send_bw -c UD
check "UD send latency over IPv6" over_ipv6 runs "$IF_RB" 64 100 ib_send_lat -c UD -e
check "write both ways on 4 QPs over IPv6" over_ipv6 runs "$IF_RA" 65536 25 ib_write_bw -b -q 4
ktap_finished
