#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the default congestion control at 100 and 400 Gb/s, with round trips of microseconds.
# lab: host

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

# A switch that is set up for DCQCN marks nothing until its queue is 32 us long.
DEEP_BUFFERS=(SHARED-BUFFER=32m KMIN=32us KMAX=128us PMAX=20% MTU=1024)

# The first four flows are alone. Then single bytes go while long flows fill the sender's
# link, and while they fill the receiver's.
small_messages_wait_little()
{
	fabric "${DEEP_BUFFERS[@]}" <<-EOF
	leaf-spine leaves 2 spines 1 hosts-per-leaf 3 uplink 400gbit
	flow h1 h2 bytes 100000
	flow h1 h4 bytes 100000 start 100us
	flow h1 h2 bytes 100000 start 200us op read
	flow h1 h4 bytes 100000 start 300us op read
	flow h1 h2 bytes 1 start 700us every 20us duration 300us
	flow h1 h{4..6} bytes 3m start 500us
	flow h3 h2 bytes 1 start 1700us every 20us duration 300us
	flow h{4..6} h2 bytes 3m start 1500us
	EOF
	expect_lossless 1
	expect_each completions slowdown 'NR > 4 || x <= 1.2'
	# A few wait for the traffic generator, while it connects the QPs of later flows.
	paste <(column completions bytes) <(column completions slowdown) | awk '
		$1 == 1 { all++; quick += $2 <= 3 }
		END { print quick, "of", all, "took under three round trips"; exit quick < 0.8 * 30 }'
}

two_way_traffic()
{
	fabric TIME=600us <<-EOF
	switch sw
	host h{1..4} sw
	permutation all
	EOF
	expect_each flows goodput_mbps 'x >= 90000'
}

# lossy_incast OPERATION QPS-EACH TIME [OPTION...]: only the second half of the time counts.
lossy_incast()
{
	fabric PFC=off BUFFER=1m "OP=$1" "QPS=$2" "TIME=$3" "${@:4}" <<-EOF
	switch sw
	host r sw
	host h{1..32} sw
	incast h{1..32} to r
	EOF
	note "$(figure runs 1 - goodput_mbps) Mb/s, Jain's index $(figure runs 1 - jain)"
	expect_figure runs 1 - failed_qps == 0
	expect_figure runs 1 - goodput_mbps '>=' 92000
	expect_figure runs 1 - jain '>=' 0.95
}

# incast_at MBPS TIME
incast_at()
{
	scenario incast "RATE=${1}mbit" "TIME=$2" BUFFER=2m OP="write read" >/dev/null
	note "$(column runs goodput_mbps | xargs) Mb/s, Jain's index $(column runs jain | xargs)"
	expect_lossless 1 2
	expect_each runs goodput_mbps "x >= $1 * 0.9"
	expect_each runs jain 'x >= 0.95'
}

# random_arrivals LOAD MOST-FOR-SMALL MOST-FOR-LARGE: bounds the 99th percentile of the small
# flows' slowdown, and the mean of the large ones'.
random_arrivals()
{
	scenario leaf-spine "${DEEP_BUFFERS[@]}" "LOAD=$1" DURATION=3ms >/dev/null
	note "99th percentiles: $(column slowdowns slowdown_p99 | xargs)"
	note "means: $(column slowdowns slowdown_mean | xargs)"
	expect_lossless 1
	expect_each slowdowns slowdown_p99 "NR != 1 || x <= $2"
	expect_each slowdowns slowdown_mean "NR != 3 || x <= $3"
}

begin_host_test
[[ $KERNEL = uml* && ${CLOCK:-virtual} = virtual ]] || skip_all "needs virtual time"
ktap_set_plan 7
check "small messages wait for no window, and little for large ones" small_messages_wait_little
check "ACKs wait little behind the data that goes their way" two_way_traffic
check "128 WRITE QPs share a small buffer without PFC" slow lossy_incast write 4 60ms
check "so do 32 READ QPs" slow lossy_incast read 1 60ms
check "an incast is full and fair at 400 Gb/s" slow incast_at 400000 4ms
check "and at 1 Gb/s" slow incast_at 1000 1s
check "random arrivals at half load are slowed little" slow random_arrivals 50% 6.1 3.9
ktap_finished
