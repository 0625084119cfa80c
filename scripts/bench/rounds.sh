# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Taking turns, and writing the samples down for report.py.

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

# scope COMMAND...: in a subshell under `set -e`, which undoes at its end what it
# deferred. Bash would ignore `set -e` in a condition, so the status goes in STATUS.
scope()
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

# measure_row ROW: one that fails must not cost the others their figures.
measure_row()
{
	local name title command value what

	IFS='|' read -r name title command <<<"$1"
	read -ra command <<<"$command"
	scope "${command[@]}" >"$TMP/figures"
	[ "$STATUS" = 0 ] || echo failed >"$TMP/figures"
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

# alternate PREPARE 'COLUMN...' ROW...: in each round, each column has a turn at
# all rows, so that a drift in the machine's speed touches all alike.
alternate()
{
	local round COLUMN

	for ((round = 1; round <= ROUNDS; round++)); do
		echo "$PART: round $round of $ROUNDS, after $SECONDS s of this clock"
		for COLUMN in $2; do
			scope take_turn "$1" "${@:3}"
			[ "$STATUS" = 0 ] || fail "cannot set $COLUMN up"
		done
	done
}

# among_transports COLUMN...: those that TRANSPORTS asks for.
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
