# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs the rounds, and records the samples for report.py. A turn is one column's pass over
# all the rows, and a round gives each column one turn.

# record FIELD...
record()
{
	local IFS=$'\t'

	echo "$*" >>"$SAMPLES"
}

leave_scope()
{
	run_deferred
}

# run_scoped COMMAND...: runs COMMAND in a subshell under `set -e`, and then the cleanup that it
# deferred. Bash would ignore `set -e` in a condition, so the status goes in STATUS.
run_scoped()
{
	local options=$-

	set +e
	(
		DEFERRED+=+
		trap leave_scope EXIT
		trap 'exit 143' TERM INT HUP
		set -e
		"$@"
	)
	STATUS=$?
	[[ $options != *e* ]] || set -e
}

# measure_row ROW: a failure is recorded, so that the other rows still get their figures.
measure_row()
{
	local name title command value what began=$EPOCHREALTIME

	IFS='|' read -r name title command <<<"$1"
	read -ra command <<<"$command"
	run_scoped "${command[@]}" >"$TMP/figures"
	[ "$STATUS" = 0 ] || echo failed >"$TMP/figures"
	record span "$name" "$COLUMN" "$began" "$EPOCHREALTIME"
	while read -r value what; do
		record sample "$name" "$title" "$what" "$COLUMN" "$value"
		[ "$value" = failed ] || printf -v value %.5g "$value"
		echo "  $COLUMN $name: $value $what"
	done <"$TMP/figures"
}

# take_turn PREPARE ROW...
take_turn()
{
	local row

	"$1"
	for row in "${@:2}"; do
		measure_row "$row"
	done
}

# run_rounds PREPARE 'COLUMN...' ROW...: runs all the rounds. The columns take turns in
# each, so that a drift in the machine's speed affects them all equally.
run_rounds()
{
	local round COLUMN

	for ((round = 1; round <= ROUNDS; round++)); do
		echo "$PART: round $round of $ROUNDS, after $SECONDS s of this clock"
		for COLUMN in $2; do
			run_scoped take_turn "$1" "${@:3}"
			[ "$STATUS" = 0 ] || fail "cannot set $COLUMN up"
		done
	done
}

# among_transports COLUMN...: prints the columns that TRANSPORTS lists.
among_transports()
{
	local column

	for column; do
		! is_among "$column" "$TRANSPORTS" || echo "$column"
	done
}

# calculate EXPRESSION
calculate()
{
	awk "BEGIN { print $1 }"
}
