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
	native) clock=wall accelerator='User-Mode Linux' ;;
	*) clock=${CLOCK:-counted} ;;
	esac
	is_uml || [[ $(cpu_options "$clock") != *kvm* ]] || accelerator=KVM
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
	! is_uml || [ "$*" = native ] || die "only the part native runs on User-Mode Linux"
	error=$(option_error "$@")
	[ -z "$error" ] || die "$error"
	[ "$TYPE" = weir ] || die "the benchmark takes TRANSPORTS=$TYPE, not TYPE"
	[[ $KERNEL = @(backports|uml) || $* = native ]] || ! is_among rxe "$TRANSPORTS" ||
		die "this kernel's rxe has no namespaces: use KERNEL=backports, or TRANSPORTS='weir tcp'"
}

build_benchmark()
{
	open_work_dir
	build_module
	build weirctl -C scripts/weirctl
	build "the flow generator" -C selftests/programs/flows
	build "the registration timer" -C scripts/bench/mr
	kbuild "the floor's module" /weir/scripts/bench/floor
}

# bench_native REPORT: runs that part under the host's perf, and adds the profile to REPORT.
bench_native()
{
	local out=$RUNS/bench-native perf rc=0

	locked root need_host_tools perf:linux-perf
	rm -f "$RUNS/perf.data"
	perf record -q -e cpu-clock -F 500 -k realtime -o "$RUNS/perf.data" -p $$ 9>&- &
	perf=$!
	# perf follows only the processes that start after it has begun to write.
	while [ ! -s "$RUNS/perf.data" ] && kill -0 "$perf" 2>/dev/null; do
		sleep 0.1
	done
	bench_part native || rc=$?
	kill "$perf" || say "this host does not let perf run, so there is no profile"
	wait "$perf" || true
	[[ -s $RUNS/perf.data && -s $out/samples ]] || return "$rc"

	perf script -i "$RUNS/perf.data" -F time,ip |
		SHARE=$out in_root python3 scripts/bench/hot_spots.py /mnt/samples >>"$1" || rc=$?
	return "$rc"
}

cmd_bench()
{
	local chosen=${KERNEL:-backports} KERNEL parts part began built='' results rc=0

	[ "${PARTS:-}" != all ] || PARTS=$ALL_PARTS
	read -ra parts <<<"${PARTS:-native counted}"
	KERNEL=$chosen check_bench_options "${parts[@]}"

	results=$(mktemp -d)
	# shellcheck disable=SC2064
	trap "rm -r '$results'" EXIT
	touch "$results"/{samples,profile}
	for part in "${parts[@]}"; do
		[ -n "$(chosen_rows "$part")" ] || continue
		[ "$part" = native ] && KERNEL=uml || KERNEL=$chosen
		[ "$KERNEL" = "$built" ] || build_benchmark
		built=$KERNEL began=$SECONDS
		rm -f "$RUNS/bench-$part/samples"
		if [ "$part" = native ]; then
			CLOCK='' bench_native "$results/profile"
		else
			bench_part "$part"
		fi || rc=1
		say "$part took $((SECONDS - began)) s"
		[ ! -f "$RUNS/bench-$part/samples" ] || cat "$RUNS/bench-$part/samples" >>"$results/samples"
	done
	echo
	ROOT=$MAIN_ROOT in_root python3 scripts/bench/report.py <"$results/samples" || rc=1
	cat "$results/profile"
	[ "$rc" = 0 ] || die "some of the benchmark failed"
}
