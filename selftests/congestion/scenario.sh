#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests `make scenario`, from its command line to the files that it leaves.
# lab: host long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

NOBODY=65534
EXAMPLE=$SELFTESTS/../samples/cc/weir_cc_example.c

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
	printf '2000 1 1999\n0\n' >"$TMP/huge"
	refuses "$TMP/huge:1: this makes 1999 hosts" replay "TOPOLOGY=$TMP/huge"
	refuses "the unit may mean bits or bytes" incast RATE=50Mbps
	refuses "did you mean 'flows'" incast FLOW=2
	refuses "one of: all-reduce black-hole" inkast
}

incast_leaves_its_files()
{
	local out=$LAST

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
	grep -q 'WARNING: doctor finds ecn-above-xoff at sw' "$TMP/table"
	grep -qx 'set xoff 32k' "$out/run1-settings.txt"
	grep -q 'weir_r: .* dcqcn off' "$out/run1-settings.txt"
	expect "files of others" "$(find "$out" ! -uid "$NOBODY")" = ''
}

# digest_of RUN: of that run's completions, and of every frame on one cable with its time
digest_of()
{
	expect "bytes captured" "$(stat -c %s "$LAST/run$1.pcap")" -gt 10000
	{ sed -n "s/^$1,//p" "$LAST/completions.csv"; cat "$LAST/run$1.pcap"; } | sha256sum
}

seed_decides_the_run()
{
	local options=(FLOWS=2 BYTES=1m PCAP=on) first second low high

	needs_virtual_time
	scenario incast "${options[@]}" SEED=7 REPEAT=2 >/dev/null
	first=$(digest_of 1) second=$(digest_of 2)
	expect "with another seed" "$second" != "$first"
	read -r low high < <(column runs time_us | sort -n | xargs)
	awk -F , -v low="$low" -v high="$high" '$2 == "time_us" {
		found = $3 == 2 && $5 == low && $6 == high && ($4 - (low + high) / 2) ^ 2 < 1e-6 }
		END { exit !found }' "$LAST/means.csv"

	scenario incast "${options[@]}" SEED=8 >/dev/null
	expect "alone, with the same seed" "$(digest_of 1)" = "$second"
	[ ! -e "$LAST/run2.pcap" ] || fail "the older run's capture is still there"
}

parameters_are_swept()
{
	needs_virtual_time
	scenario incast FLOWS=2 BYTES=4m PROFILE=paper "RP_MIN_RATE=1g 10 gbit 30000" \
		"KMIN=5% 10% 20k" >"$TMP/table"
	expect "runs" "$(column runs seed | wc -l)" = 9
	grep -qw 'rp_min_rate 10000' "$LAST/run2-settings.txt"
	expect_figure ports 4 'sw>r' kmin_kb == 26.2
	grep -q '^  kmin 20k, rp_min_rate 10gbit ' "$TMP/table"
	expect "the plot's type" "$(head -c 4 "$LAST/plot.png" | tail -c 3)" = PNG
}

# The file's name is one that neither make nor kbuild could take, and it was saved on Windows.
own_algorithm_runs_beside_ours()
{
	local mine="$TMP/in/it's:100%.c" run

	needs_virtual_time
	{ printf '\xef\xbb\xbf'; sed 's/"example"/"mine"/; s/$/\r/' "$EXAMPLE"; } >"$mine"
	scenario incast "PROFILE=auto $mine timely" TIME=3ms PARAM_CUT_PERCENT=25 \
		PARAM_T_HIGH_US=400 >"$TMP/table"
	expect "runs" "$(column runs seed | wc -l)" = 3
	grep -qw 'profile mine' "$LAST/run2-settings.txt"
	grep -qw 'param cut_percent 25' "$LAST/run2-settings.txt"
	grep -qw 'param t_high_us 400' "$LAST/run3-settings.txt"
	expect_figure runs 2 - goodput_mbps '>' 90000
	expect_figure runs 2 - jain '>' 0.95
	expect_figure runs 3 - goodput_mbps '>' 30000
	for run in 2 3; do
		expect_lossless "$run"
		# PFC alone would leave it at 120 us.
		expect_figure runs "$run" - rtt_median_us '<' 50
	done
}

compile_error_boots_nothing()
{
	sed 's/e->cuts++/e->cats++/' "$EXAMPLE" >"$TMP/in/a&b.c"
	refuses "$TMP/in/a&b.c:$(grep -n cats "$TMP/in/a&b.c" | cut -d : -f 1):" \
		incast "PROFILE=auto $TMP/in/a&b.c"
}

# guest_refuses MESSAGE SED-SCRIPT [OPTION...]: the script spoils the example.
guest_refuses()
{
	sed "$2" "$EXAMPLE" >"$TMP/in/x.c"
	not scenario incast FLOWS=1 "PROFILE=$TMP/in/x.c" "${@:3}" 2>"$TMP/errors"
	grep -qF -- "$1" "$TMP/errors" || fail "it said: $(<"$TMP/errors")"
	not grep -q "kernel complained" "$TMP/errors"
}

faulty_algorithms_are_explained()
{
	guest_refuses "x.c registers no algorithm" '/^module_weir_cc/d'
	guest_refuses "x.c: its algorithm's name is taken" 's/"example"/"timely"/'
	guest_refuses "its name is not valid" 's/"example"/"My own"/'
	guest_refuses "x.c has no parameter cut; it has cut_percent" '' PARAM_CUT=1
	guest_refuses "x.c it must be 1 to 90" '' PARAM_CUT_PERCENT=91
}

ring_deadlocks()
{
	needs_virtual_time
	scenario deadlock
	expect_figure runs 1 - goodput_mbps == 0
	expect_figure runs 1 - drops == 0
	expect_figure runs 2 - goodput_mbps '>' 0
	expect_figure runs 2 - drops '>' 0
}

storm_spreads()
{
	needs_virtual_time
	scenario storm
	expect_goodput 1 's>good' == 0
	expect_goodput 2 's>good' '>=' 18000
	expect_figure ports 2 'sw>mad' storms == 1
}

long_link_is_used()
{
	needs_virtual_time
	scenario cross-dc
	expect_figure runs 1 - failed_qps == 0
	expect_figure ports 1 'west>east' pause_frames == 0
	expect_figure ports 1 'west>east' load_percent '>=' 80
}

begin_host_test
ktap_set_plan 10
check "a mistake is named before a guest boots" mistakes_boot_nothing
check "an incast leaves the user a table, CSV, a capture and a plot" incast_leaves_its_files
check "the seed decides every byte and its time, alone or among repeats" seed_decides_the_run
check "a user's algorithm and TIMELY run beside auto" own_algorithm_runs_beside_ours
check "a compile error names the user's file, before a guest boots" compile_error_boots_nothing
check "a module or a parameter that will not do is explained" slow faulty_algorithms_are_explained
check "DCQCN's parameters and the thresholds can be swept" slow parameters_are_swept
check "deadlock: the ring stands still unless the watchdog drops" slow ring_deadlocks
check "storm: the innocent flow stops unless the watchdog drops" slow storm_spreads
check "cross-dc: the long link is 80 % used" slow long_link_is_used
ktap_finished
