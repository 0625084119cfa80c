#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the user's own programs on the fabrics of `make scenario`.
# lab: host

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scenario.sh
. "$SELFTESTS/lib/scenario.sh"

programs_run_on_their_hosts()
{
	# shellcheck disable=SC2016
	echo 'echo "$(hostname) $ADDRESS $rate $1"' >"$TMP/in/who.sh"
	not fabric <<-'EOF'
	leaf-spine leaves 2 spines 1 hosts-per-leaf 1
	prepare h1 mkdir made; on h2 sh who.sh "'#{1..2}'" >made/who
	run h2 ibv_rc_pingpong -d $DEVICE -g 1 -e -s 65536 -n 10 &
	at 5 ms run h1 ibv_rc_pingpong -d $DEVICE -g 1 -e -s 65536 -n 10 h2
	run h{1..2} rm -f who.sh; [ $NODE = h1 ]
	EOF
	expect "statuses" "$(column programs status | paste -sd ,)" = \
		"success,success,success,exit status 1"
	expect "what h2 wrote" "$(<"$LAST/run1-files/made/who")" = "h2 198.18.0.5 100gbit #{1..2}"
	grep -q '1310720 bytes in' "$LAST/run1-program3.log"
	expect "bytes at RoCE's priority" "$(sent_between 'spine1>leaf2' 0 60)" -ge 655360
	expect "the user's directory" "$(cd "$TMP/in" && echo *)" = "fabric.topo who.sh"
}

failed_preparation_stops_the_run()
{
	not fabric 2>"$TMP/errors" <<-EOF
	leaf-spine leaves 1 spines 1 hosts-per-leaf 1
	prepare h1 ./missing
	run h1 true
	EOF
	grep -q './missing: No such file' "$TMP/errors"
}

# The terminal drops what is typed before the prompt.
type_at_prompt()
{
	wait_for 600 grep -q 'bash-.*#' "$TMP/terminal"
	echo "$1; exit"
	wait_for 600 grep -q 'of real time' "$TMP/terminal"
}

shell_reaches_the_hosts()
{
	: >"$TMP/terminal"
	type_at_prompt "on h1 ping -c 1 h16" |
		make -s -C "$SELFTESTS/.." scenario-shell NAME=fat-tree >>"$TMP/terminal" 2>&1
	grep -q 'bytes from h16 .* ttl=59' "$TMP/terminal" || fail "$(<"$TMP/terminal")"
}

mpi_sums_over_eight_hosts()
{
	local n

	scenario mpi
	expect "ranks" "$(grep -c 'of 8: the sums are right' "$LAST/run1-program2.log")" = 8
	expect_lossless 1
	for n in {1..8}; do
		expect "RoCE's bytes from h$n" "$(sent_between "h$n>leaf$(((n + 1) / 2))" 0 60)" \
			-ge $((4 << 20))
	done
}

# Prints the median and the longest of fio's latencies, in ns. The host may have no jq.
latencies()
{
	awk -F '[:,]' '/"clat_ns"/ { inside++ } inside == 1 && /"max"/ { most = $2 }
		inside == 1 && /"50.000000"/ { print $2 + 0, most + 0; exit }' \
		"$LAST/run1-files/fio.json"
}

fio_meets_the_incast()
{
	local median longest

	scenario nvme
	expect_lossless 1
	expect_figure runs 1 - completed == 4
	expect_figure ports 1 'storage>sw' sent_mbps '>' 1000
	read -r median longest < <(latencies)
	note "a read takes $median ns, and up to $longest"
	expect "the median read, in ns" "$median" -gt 4000
	expect "the slowest read, in ns" "$longest" -gt $((2 * median))
}

begin_host_test
[[ $KERNEL = uml* ]] || skip_all "needs virtual time"
ktap_set_plan 5
check "programs run on their hosts, with the user's files" programs_run_on_their_hosts
check "a preparation that fails stops the run" slow failed_preparation_stops_the_run
check "a shell reaches across the fabric" slow shell_reaches_the_hosts
check "mpi: eight ranks get the right sums over RoCE" slow mpi_sums_over_eight_hosts
check "nvme: fio's reads cross the fabric, and wait behind the incast" slow fio_meets_the_incast
ktap_finished
