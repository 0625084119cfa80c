# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Runs weirctl doctor on the node HERE, whose peer is the node THERE, and checks its report.

# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

HERE=a THERE=b
AS=()		# a command that runs doctor with fewer rights
LISTEN=		# the address that a listener at THERE is to answer, if there is to be one

# begin_doctor_test TOOL...
begin_doctor_test()
{
	[ "$TYPE" = weir ] || { echo "1..0 # SKIP doctor is for weir"; exit 4; }
	begin_port_test "$@"
	ulimit -l unlimited
}

# start_server COMMAND...: starts the command at THERE, and returns once it has printed a line.
start_server()
{
	[ -p "$TMP/begun" ] || mkfifo "$TMP/begun"
	{
		spawn "$THERE" "$@" >&0 2>"$TMP/server.err"
		SERVER=$!
		read -r -t "$PATIENCE"
	} <>"$TMP/begun"
}

# ids_in JSON: sets IDS to the "id" members in the text. Starting jq for each report
# would double the tests' time.
ids_in()
{
	local rest=$1

	IDS=
	while [[ $rest = *'{"id":"'* ]]; do
		rest=${rest#*'{"id":"'}
		IDS+=${IDS:+ }${rest%%'"'*}
	done
}

# finds IDS [ARGUMENT...]: runs doctor, and expects exactly these findings and the exit
# status that goes with them. Sets REPORT.
finds()
{
	local status=0

	[ -z "$LISTEN" ] || start_server weirctl doctor listen "$LISTEN"
	at "$HERE" "${AS[@]}" weirctl -j doctor "${@:2}" >"$TMP/report" || status=$?
	read -r REPORT <"$TMP/report"
	echo "doctor ${*:2}: $REPORT"

	ids_in "${REPORT%'"unchecked":'*}"
	expect "the findings" "$IDS" = "$1"
	expect "the exit status" "$status" = $((${#1} ? 3 : 0))
	[ -z "$LISTEN" ] || wait "$SERVER"
}

says()
{
	[[ $REPORT = *"$1"* ]] || fail "the report lacks '$1'"
}

# left_out IDS: expects the last report to list exactly these as not checked.
left_out()
{
	ids_in "${REPORT#*'"unchecked":'}"
	expect "not checked" "$IDS" = "$1"
}

# mend here|peer [PLACEHOLDER VALUE]: runs the first command that the last report
# suggests, which must be meant for that end.
mend()
{
	local node=$HERE command

	[[ $REPORT =~ '"where":"'([a-z]+)'","command":"'([^\"]*) ]]
	expect "the place" "${BASH_REMATCH[1]}" = "$1"
	command=${BASH_REMATCH[2]//\\\\/\\}
	[ "$1" = here ] || node=$THERE
	[ $# = 1 ] || command=${command//"$2"/$3}
	at "$node" sh -c "$command"
}

# mends here|peer ID [ARGUMENT...]: expects only that finding, runs the suggested
# command, and then expects no finding.
mends()
{
	finds "${@:2}"
	mend "$1"
	finds '' "${@:3}"
}
