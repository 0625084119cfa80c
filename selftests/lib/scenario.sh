# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers for the tests marked "host". Those run outside any guest and boot their own
# with `make scenario`, so they must load no module.

begin_host_test()
{
	if [ -z "${WEIR_TEST:-}" ]; then
		echo "1..0 # SKIP runs only under make test"
		exit 4
	fi
	# shellcheck source=/dev/null
	. "$KSFT_DIR/kselftest/ktap_helpers.sh"
	ktap_print_header
	begin_script
	unset MAKEFLAGS SUDO_UID SUDO_GID
	LAST=$TMP/out/last
	mkdir "$TMP/in"
}

needs_virtual_time()
{
	[[ $KERNEL = uml* && ${CLOCK:-virtual} = virtual ]] || skip "needs virtual time"
}

# scenario NAME OPTION...: runs a scenario. The functions below read the files of the last one.
scenario()
{
	make -s -C "$SELFTESTS/.." scenario "NAME=$1" "OUT=$LAST" "${@:2}"
}

# fabric [OPTION...]: runs the scenario on standard input, with links of 100 Gb/s and 1 us.
fabric()
{
	{
		printf '%s\n' 'weir-scenario 1' 'set rate 100gbit' 'set delay 1us'
		cat
	} >"$TMP/in/fabric.topo"
	scenario "$TMP/in/fabric.topo" "$@" >"$TMP/table"
}

# column TABLE NAME: prints a column of TABLE.csv.
column()
{
	sed 's/"[^"]*"//' "$LAST/$1.csv" | awk -F , -v name="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) wanted = i; next }
		{ print $wanted }
		END { exit !wanted }'
}

# expect_each TABLE NAME CONDITION: the condition is awk's, with x for the column's value and
# NR for its row.
expect_each()
{
	local wrong

	wrong=$(column "$1" "$2" | awk "{ x = \$0 } !($3) { print NR \": \" x } END { exit !NR }")
	[ -z "$wrong" ] || fail "$2 of $1.csv is not $3 in these rows: $(head -n 5 <<<"$wrong")"
}

# sent_between PORT SECONDS SECONDS: prints the bytes that the port sent in that time.
sent_between()
{
	awk -F , -v port="$1" -v from="$2" -v to="$3" '$3 == port {
		if ($2 <= from) before = $5; if ($2 <= to) after = $5 }
		END { print after - before }' "$LAST/port-samples.csv"
}

# figure TABLE RUN FLOW-OR-PORT COLUMN: prints one value of TABLE.csv. For runs.csv,
# FLOW-OR-PORT is "-".
figure()
{
	# A label that contains a comma is quoted. Drop it, so that awk splits the
	# fields rightly.
	sed 's/"[^"]*"//' "$LAST/$1.csv" | awk -F , -v run="$2" -v row="$3" -v name="$4" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		$1 == run && (row == "-" || $2 == row) && name in column { value = $column[name] }
		END { print value; exit value == "" }'
}

# goodput RUN FLOW
goodput()
{
	figure flows "$1" "$2" goodput_mbps
}

# expect_figure TABLE RUN ROW COLUMN OPERATOR VALUE, with an operator of awk.
expect_figure()
{
	local value

	value=$(figure "${@:1:4}")
	awk "BEGIN { exit !($value $5 $6) }" || fail "$4 of $3 in run $2: expected $5 $6, got $value"
}

# expect_goodput RUN FLOW OPERATOR MBPS
expect_goodput()
{
	expect_figure flows "$1" "$2" goodput_mbps "$3" "$4"
}

# expect_lossless RUN...: expects no drop and no failed QP, and that the links limited
# the rates rather than an emulated CPU.
expect_lossless()
{
	local run

	for run; do
		expect_figure runs "$run" - drops == 0
		expect_figure runs "$run" - failed_qps == 0
		expect_figure runs "$run" - cpu_percent '<' 85
	done
}
