#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reproduces the results of the DCQCN paper, at its 40 Gb/s.
# lab: host long

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

# These are the settings of unfairness.topo.
PAPER=(RATE=40gbit PROFILE=paper KMIN=5000 KMAX=200000 PMAX=4% XOFF=250000 XON=242000
       WATCHDOG=off TIME=60ms)

# shares RUN FLOW...
shares()
{
	local flow

	for flow in "${@:2}"; do
		goodput "$1" "$flow"
	done | xargs
}

pfc_is_unfair()
{
	local flow

	scenario unfairness DCQCN="off on"
	note "PFC alone: $(shares 1 {solo,h1,h2,h3}\>r) Mb/s"
	expect_lossless 1
	expect_goodput 1 'solo>r' '>=' 18000
	for flow in h{1,2,3}\>r; do
		expect_goodput 1 "$flow" '<=' 7200
	done
}

# A flow gets a CNP about twice in a millisecond, so shares wander, and need a longer run.
dcqcn_is_fair()
{
	scenario unfairness DCQCN=on TIME=200ms WARMUP=30ms
	note "DCQCN: $(shares 1 {solo,h1,h2,h3}\>r) Mb/s, Jain index $(figure runs 1 - jain)"
	expect_lossless 1
	expect_figure runs 1 - jain '>=' 0.98
	expect_figure runs 1 - goodput_mbps '>=' 37200
}

# pauses_are_cut RUN-WITHOUT RUN-WITH
pauses_are_cut()
{
	local without with

	without=$(figure runs "$1" - pause_frames)
	with=$(figure runs "$2" - pause_frames)
	note "$without pause frames with PFC alone, $with with DCQCN"
	expect "pause frames with PFC alone" "$without" -ge $((100 * (with ? with : 1)))
}

# The victim's fair share is half of a link, or more.
victim_suffers()
{
	scenario victim FLOWS="0 2" DCQCN="off on"
	note "PFC alone: $(goodput 1 'v>w') Mb/s, and $(goodput 3 'v>w') with two more senders"
	expect_lossless 1 3
	expect_goodput 1 'v>w' '<=' 12000
	expect_goodput 3 'v>w' '<=' 6000
}

victim_is_spared()
{
	note "DCQCN: $(goodput 2 'v>w') Mb/s, and $(goodput 4 'v>w') with two more senders"
	expect_lossless 2 4
	expect_goodput 2 'v>w' '>=' 17600
	expect_goodput 4 'v>w' '>=' 17600
}

# incast_fills_link SENDERS: with PFC alone, the queue would grow to XOFF for each sender.
incast_fills_link()
{
	local name figures=()

	scenario incast "FLOWS=$1" "${PAPER[@]}"
	for name in sent_mbps queue_{median,p95,max}_kb; do
		figures+=("$name $(figure ports 1 'sw>r' "$name")")
	done
	note "$1:1: ${figures[*]} jain $(figure runs 1 - jain)"
	expect_lossless 1
	expect_figure ports 1 'sw>r' sent_mbps '>=' 38000
	expect_figure ports 1 'sw>r' queue_max_kb '<=' 250
}

begin_host_test
[[ $KERNEL = uml* ]] || skip_all "needs virtual time"
ktap_set_plan 10
check "4:1, PFC alone gives half to the sender with a port of its own" pfc_is_unfair
check "4:1, DCQCN cuts pause frames a hundredfold" pauses_are_cut 1 2
check "4:1, DCQCN is fair" dcqcn_is_fair
check "a victim flow suffers under PFC alone" victim_suffers
check "it keeps its share with DCQCN" victim_is_spared
check "there too DCQCN cuts pause frames a hundredfold" pauses_are_cut 3 4
for senders in 2 4 8 16; do
	check "$senders:1 incast fills the link with a bounded queue" incast_fills_link "$senders"
done
ktap_finished
