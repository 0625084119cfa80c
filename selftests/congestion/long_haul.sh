#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One QP at 100 Gb/s over a round trip of 10 ms, with and without loss.
# lab: host long

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

# keeps LOSS PERCENT
keeps()
{
	scenario long-haul "LOSS=$1" OP="write read" >/dev/null
	note "WRITE and READ: $(column runs goodput_mbps | xargs) Mb/s"
	expect_each runs failed_qps 'x == 0'
	expect_each runs goodput_mbps "x >= $2 * 1000"
}

begin_host_test
[[ $KERNEL = uml* && ${CLOCK:-virtual} = virtual ]] || skip_all "needs virtual time"
ktap_set_plan 3
check "WRITE and READ get 90 % of the line" keeps 0% 90
check "and 60 % at 0.01 % loss" keeps 0.01% 60
check "and 40 % at 0.1 % loss" keeps 0.1% 40
ktap_finished
