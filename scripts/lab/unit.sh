# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds and runs the unit tests and the fuzzers, which need no guest.

all_unit_tests()
{
	local file

	for file in "$WORK"/selftests/unit/*_test{,.py} "$WORK"/selftests/fuzz/*_fuzz; do
		echo "${file##*/}"
	done
}

# run_unit_test PROGRAM[:PROPERTY[:SEED]]
run_unit_test()
{
	local name=${1%%:*} out=$RUNS/unit rc=0 began=$SECONDS command settings

	settings=("WEIR_SEED=${SEED:-1}" "WEIR_LONG=${WEIR_LONG:-}" "WEIR_STRESS=${WEIR_STRESS:-}")
	[[ $1 != *:* ]] || settings+=("WEIR_ONLY=${1#*:}")
	[ -z "${WEIR_FRAMES:-}" ] || settings+=(WEIR_FRAMES=/weir/.frames)
	command=("selftests/unit/$name")
	[[ $name != *_fuzz ]] || command=(selftests/fuzz/run "selftests/fuzz/$name" /mnt)

	echo "# unit: $name"
	SHARE=$out in_root env "${settings[@]}" timeout "${LIMIT:-300}" "${command[@]}" 2>&1 |
		tee "$out/$1.tap" | grep -vE '^# +(RUN|OK) ' || rc=$?
	echo "$rc" >"$out/$1.rc"
	echo "# $name took $((SECONDS - began)) s"
	tally "unit/$1" "$out/$1"
	[[ $rc = 0 || $name != *_fuzz ]] || say "the input that fails is in $out"
}

# start_unit_tests [unit | unit/PROGRAM[:PROPERTY[:SEED]]]...: end_tally waits for them.
start_unit_tests()
{
	local known name names=()

	KERNEL=stable open_work_dir unit
	build "the unit tests" -C selftests/unit KSFT_DIR="$KSFT_DIR"
	build "the fuzzers" -C selftests/fuzz
	mkdir -p "$RUNS/unit"
	[ -z "${WEIR_FRAMES:-}" ] || cp "$WEIR_FRAMES" "$WORK/.frames"

	known=$(all_unit_tests | xargs)
	for name in "$@"; do
		if [ "$name" = unit ]; then
			mapfile -t -O "${#names[@]}" names < <(all_unit_tests)
			continue
		fi
		name=${name#unit/}
		[[ " $known " = *" ${name%%:*} "* ]] ||
			die "no unit test '${name%%:*}'; there are: $known"
		names+=("$name")
	done
	for name in "${names[@]}"; do
		start_job "unit/$name" run_unit_test "$name"
	done
}
