# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `make bench`: boots a guest for each part, and then has Python on the host write one report.

# shellcheck source=scripts/bench/plan.sh
. "$TREE/scripts/bench/plan.sh"

# bench_part PART: leaves $RUNS/bench-PART/samples.
bench_part()
{
	local clock=counted accelerator=TCG limit=$((ROUNDS * 1200)) job load rc=0

	case $1 in
	wall | cpus) clock=${CLOCK:-parallel} ;;
	guests) clock=wall ;;
	*) clock=${CLOCK:-counted} ;;
	esac
	[[ $(cpu_options "$clock") != *kvm* ]] || accelerator=KVM
	printf -v job '%q ' env "ACCELERATOR=$accelerator" "ROWS=${ROWS:-}" "ROUNDS=$ROUNDS" \
		"TRANSPORTS=$TRANSPORTS"

	if [ "$1" = guests ]; then
		run_with_peer "bench-$1" "$limit" "$job scripts/lab/guest/bench-pair" || rc=$?
	else
		run_guest "bench-$1" "$clock" "$limit" "$job scripts/bench/measure $1 /out/samples" ||
			rc=$?
	fi
	# Other work on the host spoils the wall clock's figures.
	if [[ $clock != counted && -s $RUNS/bench-$1/samples ]]; then
		read -r load _ </proc/loadavg
		printf 'about\tThe host has %d CPUs, and at the end had a load of %s.\n' \
			"$(nproc)" "$load" >>"$RUNS/bench-$1/samples"
	fi
	return "$rc"
}

check_bench_options()
{
	local part error

	for part; do
		is_among "$part" "$ALL_PARTS" || die "PARTS has '$part'; it may be all, or have: $ALL_PARTS"
		[[ $part != guests || $KERNEL = backports ]] || die "the part guests needs KERNEL=backports"
	done
	! is_uml || die "the benchmark needs one of QEMU's kernels"
	error=$(option_error "$@")
	[ -z "$error" ] || die "$error"
	[ "$TYPE" = weir ] || die "the benchmark takes TRANSPORTS=$TYPE, not TYPE"
	[ "$KERNEL" = backports ] || ! is_among rxe "$TRANSPORTS" ||
		die "this kernel's rxe has no namespaces: use KERNEL=backports, or TRANSPORTS='weir tcp'"
}

cmd_bench()
{
	local KERNEL=${KERNEL:-backports} parts part began samples=() rc=0

	[ "${PARTS:-}" != all ] || PARTS=$ALL_PARTS
	read -ra parts <<<"${PARTS:-counted wall}"
	check_bench_options "${parts[@]}"

	open_work_dir
	build_module
	build weirctl -C scripts/weirctl
	build "the flow generator" -C selftests/programs/flows
	build "the registration timer" -C scripts/bench/mr
	kbuild "the floor's module" /weir/scripts/bench/floor

	for part in "${parts[@]}"; do
		[ -n "$(chosen_rows "$part")" ] || continue
		began=$SECONDS
		rm -f "$RUNS/bench-$part/samples"
		bench_part "$part" || rc=1
		say "$part took $((SECONDS - began)) s"
		[ ! -f "$RUNS/bench-$part/samples" ] || samples+=("$RUNS/bench-$part/samples")
	done
	echo
	cat /dev/null "${samples[@]}" | ROOT=$MAIN_ROOT in_root python3 scripts/bench/report.py || rc=1
	[ "$rc" = 0 ] || die "some of the benchmark failed"
}
