#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the fabrics of `make scenario`: finite flows, ECMP, collectives, events and traces.
# lab: host

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

# The flows come one after another, except for the last 64.
flows_take_the_wires_time()
{
	fabric PROFILE=paper DCQCN=off <<-EOF
	switch leaf-1
	host gpu{01..02} leaf-1
	flow gpu01 gpu02 bytes 1
	flow gpu01 gpu02 bytes 1000000 start 100us
	flow gpu01 gpu02 bytes 1000000 start 300us op read
	flow gpu01 gpu02 bytes 1000000 start 500us op send size 300k
	flow gpu01 gpu02 bytes 1000000 start 1ms
	flow gpu01 gpu02 bytes 1000000 start 3ms
	flow gpu01 gpu02 bytes 1 start 4ms qps 64
	at 800us port leaf-1 gpu02 rate 10gbit
	at 2ms port leaf-1 gpu02 rate 100 gbit delay 101us
	at 3.8ms link leaf-1 gpu02 delay 1us
	EOF
	expect_lossless 1
	expect_each completions source 'x == "gpu01"'
	expect_each completions status 'x == "success"'
	# 245 packets have 82 bytes of headers each. One more packet, an ACK and 4 us follow.
	expect_each completions ideal_us 'NR < 2 || NR > 6 || x == 85.955'
	expect_each completions time_us 'NR != 1 || (x > 4 && x < 7)'
	expect_each completions time_us 'NR < 2 || NR > 4 || (x > 85.9 && x < 93)'
	expect_each completions time_us 'NR != 5 || (x > 820 && x < 830)'
	expect_each completions time_us 'NR != 6 || (x > 185.9 && x < 300)'
	# Under the checkers, connecting them takes a few microseconds.
	expect_each completions start_us 'NR < 7 || (x >= 4000 && x < 4020)'
	expect_each completions time_us 'NR < 7 || x < 8'
	# Five megabytes in 4 ms
	expect_each runs goodput_mbps 'x > 9950 && x < 10000'
	expect_figure ports 1 'gpu01>leaf-1' load_percent '>' 10
	expect_figure ports 1 'gpu01>leaf-1' load_percent '<' 10.3
}

# With one hash at every tier, half of the cores would get nothing.
ecmp_uses_every_core()
{
	fabric <<-EOF
	fat-tree k 4 pods 2 leaves 1 hosts-per-leaf 1
	flow h1 h2 bytes 16k qps 64
	EOF
	expect_lossless 1
	for port in 'core'{1,2}'>spine3' 'core'{3,4}'>spine4'; do
		expect_figure ports 1 "$port" load_percent '>' 3
	done
}

all_reduce_survives_a_failure()
{
	fabric REROUTE=200us <<-EOF
	leaf-spine leaves 2 spines 2 hosts-per-leaf 2
	all-reduce h1 h3 h2 h4 bytes 4m qps 4
	all-to-all all bytes 1m start 20ms
	at 100us link leaf1 spine1 down
	at 19ms link leaf1 spine1 up
	EOF
	expect_each collectives status 'x == "success"'
	expect_figure collectives 1 all-reduce steps == 6
	expect_figure collectives 1 all-reduce time_us '<' 19000
	expect_figure runs 1 - completed == $((4 * 6 * 4 + 4 * 3))
	expect_figure runs 1 - retransmissions '>' 0
	expect "bytes before the failure" "$(sent_between 'leaf2>spine1' 0 0.0003)" -gt 0
	expect "bytes sent towards it later" "$(sent_between 'leaf2>spine1' 0.0005 0.019)" = 0
	expect "bytes once it is back" "$(sent_between 'leaf1>spine1' 0.019 1)" -gt 0
	# No part starts before the one that its host sent in the step before has ended.
	paste <(column completions start_us) <(column completions time_us) | head -n 24 |
		awk '{ end[NR] = $1 + $2 } NR > 4 && $1 < end[NR - 4] - 0.002 { exit 1 }'
}

failures_are_reported()
{
	fabric <<-EOF
	switch sw
	host h{1..3} sw
	all-reduce all bytes 3m timeout 8
	flow h1 h2 bytes 1m start 10s timeout 8
	at 10us link h3 sw down
	at 9s port sw h2 loss 5%
	EOF
	expect_each collectives status 'x == "unfinished"'
	expect_figure runs 1 - failed_qps == 2
	expect_each completions status 'NR < 4 || NR > 12 || x == "not started"'
	expect_each completions status 'NR != 13 || x == "success"'
	grep -q 'WARNING: 2 finite flows .* transport retry counter exceeded' "$TMP/table"
}

hpcc_files_replay()
{
	printf '%s\r\n' '5 1 3' 4 '0 4 100Gbps 0.001ms 0' '1 4 100Gbps 1000ns 0' \
		'4 2 25Gbps 1us 0.000000' 'First line: nodes' >"$TMP/in/a topology"
	printf '%s\n' 2 '0 1 3 100 2000 2.00001' '1 2 3 100 1000000 2.0005' \
		'2 0 3 100 5 2.1' >"$TMP/in/trace"
	scenario replay "TOPOLOGY=$TMP/in/a topology" "TRACE=$TMP/in/trace" >/dev/null
	expect "flows" "$(cut -d , -f 2-4 "$LAST/completions.csv" | xargs)" = \
		"source,destination,bytes 0,1,2000 1,2,1000000"
	expect_each completions start_us 'int(x / 10) == (NR == 1 ? 1 : 50)'
	expect_each completions time_us 'NR == 1 || x > 345'
	expect_figure ports 1 '4>2' kmin_kb == 100
}

# completes NAME FLOWS [OPTION...]
completes()
{
	scenario "$1" "${@:3}"
	expect_figure runs 1 - completed '>=' "$2"
	expect_figure runs 1 - incomplete == 0
	expect_figure runs 1 - failed_qps == 0
}

large_tree_carries_a_permutation()
{
	fabric <<-EOF
	fat-tree pods 5 leaves 4 spines 4 cores 16 hosts-per-leaf 16 uplink 400gbit
	permutation all bytes 256k
	EOF
	expect_lossless 1
	expect_figure runs 1 - completed == 320
	expect_each completions start_us 'x < 50'
}

begin_host_test
[[ $KERNEL = uml* ]] || skip_all "needs virtual time"
ktap_set_plan 10
check "finite flows take the wire's time, as its rate and delay change" flows_take_the_wires_time
check "ECMP uses every core of a fat tree" slow ecmp_uses_every_core
check "an all-reduce survives the failure of a spine's link" all_reduce_survives_a_failure
check "flows that fail, or never start, are reported" slow failures_are_reported
check "HPCC's files replay as they are" slow hpcc_files_replay
check "leaf-spine: Poisson arrivals complete" slow completes leaf-spine 600
check "fat-tree: the permutation completes" slow completes fat-tree 16
check "all-reduce: it completes" slow completes all-reduce 448
check "two-sites: the all-to-all completes" slow completes two-sites 56
check "a fat tree of 320 hosts carries a permutation" slow large_tree_carries_a_permutation
ktap_finished
