# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The pure code's tests, which run on the host.

run_unit_tests()
{
	local out=$RUNS/unit file name rc frames=()

	[ -f "$WORK/selftests/unit/Makefile" ] || return 0
	build "the unit tests" -C selftests/unit KSFT_DIR="$KSFT_DIR"
	if [ -n "${WEIR_FRAMES:-}" ]; then
		cp "$WEIR_FRAMES" "$WORK/.frames"
		frames=(WEIR_FRAMES=/weir/.frames)
	fi

	mkdir -p "$out"
	for file in "$WORK"/selftests/unit/*_test{,.py}; do
		name=${file##*/}
		rc=0
		echo "# unit: $name"
		in_root env "${frames[@]}" timeout 120 "selftests/unit/$name" 2>&1 |
			tee "$out/$name.tap" | grep -vE '^# +(RUN|OK) ' || rc=$?
		echo "$rc" >"$out/$name.rc"
		tally "unit/$name" "$out/$name"
	done
}
