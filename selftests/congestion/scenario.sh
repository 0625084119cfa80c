#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests `make scenario`, from its command line to the files that it leaves.
# lab: host long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

NOBODY=65534

# refuses MESSAGE NAME OPTION...
refuses()
{
	not scenario "${@:2}" 2>"$TMP/errors"
	grep -qF -- "$1" "$TMP/errors" || fail "it said: $(<"$TMP/errors")"
	not grep -q booting "$TMP/errors"
}

mistakes_boot_nothing()
{
	printf 'weir-scenario 1\nswitch sw\nhost a ws\n' >"$TMP/it's wrong"
	refuses "$TMP/it's wrong:3: " "$TMP/it's wrong"
	refuses "did you mean 'flows'" incast FLOW=2
	refuses "one of: cross-dc deadlock incast" inkast
}

incast_leaves_its_files()
{
	local out=$TMP/out/last

	chmod go+x "$TMP"
	install -d -o "$NOBODY" "$TMP/out"
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY scenario incast FLOWS=2 RATE=40mbit TIME=600ms \
		DCQCN=off XOFF=32k PCAP=h1:sw >"$TMP/table"

	expect_lossless 1
	expect_goodput 1 'h1>r' '>=' 17
	expect_goodput 1 'h2>r' '>=' 17
	expect_figure ports 1 'sw>r' sent_mbps '<=' 40.5
	expect_figure ports 1 'sw>r' queue_median_kb '>=' 40
	expect_figure ports 1 'h1>sw' pause_frames '>' 0
	grep -qE "h2>r +$(goodput 1 'h2>r') +success" "$TMP/table"
	expect "samples of a flow" "$(grep -c 'h1>r' "$out/flow-samples.csv")" -ge 100
	expect "the plot's type" "$(head -c 4 "$out/plot.png" | tail -c 3)" = PNG
	# Look for the destination address of pause frames, and then for the RoCE port.
	od -An -v -tx1 "$out/run1.pcap" | tr -d '\n' >"$TMP/octets"
	grep -q '01 80 c2 00 00 01' "$TMP/octets"
	grep -q 'c0 01 12 b7' "$TMP/octets"
	expect "files of others" "$(find "$out" ! -uid "$NOBODY")" = ''
}

# trace_with SEED: prints a digest of the flows' samples, and of every frame on one
# cable with its time.
trace_with()
{
	scenario incast FLOWS=2 RATE=40mbit TIME=200ms PCAP=h1:sw "SEED=$1" >/dev/null
	expect "bytes captured" "$(stat -c %s "$TMP/out/last/run1.pcap")" -gt 10000
	cat "$TMP"/out/last/{run1.pcap,flow-samples.csv} | sha256sum
}

seed_decides_the_run()
{
	local first

	[[ $KERNEL = uml* && ${CLOCK:-virtual} = virtual ]] || skip "needs virtual time"
	first=$(trace_with 7)
	expect "with the same seed" "$(trace_with 7)" = "$first"
	expect "with another" "$(trace_with 8)" != "$first"
}

ring_deadlocks()
{
	scenario deadlock
	expect_figure runs 1 - goodput_mbps == 0
	expect_figure runs 1 - drops == 0
	expect_figure runs 2 - goodput_mbps '>' 0
	expect_figure runs 2 - drops '>' 0
}

storm_spreads()
{
	scenario storm
	expect_goodput 1 's>good' == 0
	expect_goodput 2 's>good' '>=' 45
	expect_figure ports 2 'sw>mad' storms == 1
}

long_link_is_used()
{
	scenario cross-dc
	expect_figure runs 1 - failed_qps == 0
	expect_figure ports 1 'west>east' pause_frames == 0
	expect_figure ports 1 'west>east' sent_mbps '>=' 160
}

begin_host_test
ktap_set_plan 6
check "a mistake is named before a guest boots" mistakes_boot_nothing
check "an incast leaves the user a table, CSV, a capture and a plot" incast_leaves_its_files
check "in virtual time the seed decides every byte and its time" seed_decides_the_run
check "deadlock: the ring stands still unless the watchdog drops" slow ring_deadlocks
check "storm: the innocent flow stops unless the watchdog drops" slow storm_spreads
check "cross-dc: the long link is 80 % used" slow long_link_is_used
ktap_finished
