#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sprayed QPs fill a leaf-spine, and outlive a link that silently drops everything.
# lab: host

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

# Without spraying, one of the sixteen paths is all but certain to use the dead link.
dead_from_the_start()
{
	fabric SPRAY=on OP="write read" BYTES=200k QPS=4 <<-EOF
	leaf-spine leaves 2 spines 4 hosts-per-leaf 2
	flow h1 h3 start 10us
	flow h2 h4 start 10us
	flow h3 h1 start 10us
	flow h4 h2 start 10us
	at 1us link leaf1 spine1 loss 100%
	EOF
	expect_each completions status 'x == "success"'
	expect_each runs retransmissions 'x > 0'
}

permutation_gets_the_line()
{
	scenario spray OP="write read" >/dev/null
	note "Mb/s: $(column runs goodput_mbps | xargs)"
	expect "runs with 90 % of 32 links" \
		"$(column runs goodput_mbps | awk '$1 >= 32 * 90000' | wc -l)" = 2
	expect_lossless 1 2 3 4
}

black_hole()
{
	scenario black-hole >/dev/null
	note "failed QPs without and with spraying: $(column runs failed_qps | xargs)"
	expect_figure runs 1 - failed_qps '>' 0
	expect_figure runs 2 - failed_qps == 0
}

begin_host_test
[[ $KERNEL = uml* && ${CLOCK:-virtual} = virtual ]] || skip_all "needs virtual time"
ktap_set_plan 3
check "QPs start although a link is dead" dead_from_the_start
check "a sprayed permutation gets 90 % of the line" slow permutation_gets_the_line
check "a link that dies fails only QPs that do not spray" slow black_hole
ktap_finished
