# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# `make coverage`: counts the modules' lines that the selftests run, with the kernel's gcov.

# Adds up the counts that the guests left, and puts the sum beside the objects, where
# gcov looks for it.
add_up_counts()
{
	local counts sum=.coverage/sum

	rm -rf "$WORK/.coverage"
	for counts in "$RUNS"/*/gcov.tar; do
		tar -C "$WORK" --one-top-level=.coverage/next -xf "$counts"
		if [ -d "$WORK/$sum" ]; then
			in_root gcov-tool merge -o "$sum" "$sum" .coverage/next
			rm -r "$WORK/.coverage/next"
		else
			mv "$WORK/.coverage/next" "$WORK/$sum"
		fi
	done
	cp -r "$WORK/$sum/drivers" "$WORK/"
}

report_coverage()
{
	local report=$TREE/results/coverage

	add_up_counts
	mkdir -p "$WORK/.coverage/html" "$report"
	in_root gcovr --root . --filter drivers/ \
		--merge-mode-functions separate --txt .coverage/html/lines.txt \
		--html-details .coverage/html/index.html drivers
	rsync -r --delete "$WORK/.coverage/html/" "$report/"
	chown -R --reference="$TREE" "$TREE/results"

	say "the lines that did not run are in ${report#"$TREE"/}"
	awk '$1 == "TOTAL" { printf "%d of %d lines ran: %.1f %%\n", $3, $2, 100 * $3 / $2 }' \
		"$report/lines.txt"
}

cmd_coverage()
{
	local name names tests=()

	KERNEL=uml-debug LIMIT=${LIMIT:-7200}
	MODULE_FLAGS=(GCOV_PROFILE=y KCFLAGS=-fprofile-update=atomic)
	# Other runs look for faults; without these checkers, this one takes half as long.
	BOOT_OPTIONS='kmemleak=off no_debug_objects page_poison=0 lockdep.prove_locking=0'
	names=$(chosen_tests) || exit
	for name in $names; do
		# The guests that "host" tests boot would not have the instrumented modules.
		[[ $name = unit* ]] || has_tag "$name" host || tests+=("$name")
	done

	begin_tally
	open_work_dir coverage
	rm -rf "${RUNS:?}"/*
	start_selftests "${tests[@]}"
	wait
	report_coverage
	end_tally
}
