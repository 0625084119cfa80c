#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perftest's tools finish, and their bytes cross the router.
# lab: long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# runs ROUTER-PORT SIZE COUNT TOOL OPTION...: expects the tool's data to leave the
# router by that port.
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

spins_on_memory()
{
	! time_is_virtual || skip "it makes no call while it waits, so virtual time would stop"
	"$@"
}

# The tool polls its CQ and reads the CPU's time-stamp counter, so this tests how the
# lab handles both in virtual time. Headers take 5 % of the link.
measures_the_link()
{
	time_is_virtual || skip "needs virtual time"
	pace_hosts 100gbit
	run_perftest ib_write_bw -s 65536 -n 1000
	note "$(perftest_result 4) Gb/s"
	expect "Mb/s" "$(megabits "$(perftest_result 4)")" -ge 93000
	expect "Mb/s" "$(megabits "$(perftest_result 4)")" -le 95000
}

over_ipv6()
{
	FAMILY=6 "$@"
}

begin_test ib_{send,write,read,atomic}_{bw,lat} ss
topo_routed
ktap_set_plan 13
check "send bandwidth" runs "$IF_RB" 65536 100 ib_send_bw
check "write bandwidth" runs "$IF_RB" 65536 100 ib_write_bw
check "read bandwidth" runs "$IF_RA" 65536 100 ib_read_bw
check "fetch-and-add bandwidth" runs "$IF_RA" 8 500 ib_atomic_bw -A FETCH_AND_ADD
check "compare-and-swap bandwidth" runs "$IF_RA" 8 500 ib_atomic_bw -A CMP_AND_SWAP
check "send latency, with events" runs "$IF_RB" 64 100 ib_send_lat -e
check "write latency" spins_on_memory runs "$IF_RB" 64 100 ib_write_lat
check "read latency" runs "$IF_RA" 64 100 ib_read_lat
check "atomic latency" runs "$IF_RA" 8 100 ib_atomic_lat
check "UD send bandwidth" runs "$IF_RB" 1024 200 ib_send_bw -c UD
check "UD send latency over IPv6" over_ipv6 runs "$IF_RB" 64 100 ib_send_lat -c UD -e
check "write both ways on 4 QPs over IPv6" over_ipv6 runs "$IF_RA" 65536 25 ib_write_bw -b -q 4
check "in virtual time it measures a link of 100 Gb/s" measures_the_link
ktap_finished
