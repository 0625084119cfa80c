# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Choosing tests, running them, and counting the results.

# A guest uses one of the host's CPUs, but not all the time, and may take 2 GB.
JOBS=${JOBS:-$(($(nproc) < 4 ? $(nproc) + 1 : 4))}
TESTS_PER_GUEST=6

# has_tag TEST TAG: a test's header may hold a line such as "# lab: backports counted".
has_tag()
{
	grep -qE "^# lab:.* $2( |\$)" "$TREE/selftests/$1.sh"
}

all_selftests()
{
	local file

	for file in "$TREE"/selftests/*.sh; do
		[ ! -x "$file" ] || [[ $file = */lib.sh ]] || basename "$file" .sh
	done
}

# selftests_for KERNEL: those that it runs when none is named.
selftests_for()
{
	local name

	for name in $(all_selftests); do
		[ -n "${WEIR_LONG:-}" ] || ! has_tag "$name" long || continue
		if [ "$1" = stable ] || has_tag "$name" "$1" ||
		   { [ -n "${WEIR_LONG:-}" ] && has_tag "$name" "long-$1"; }; then
			echo "$name"
		fi
	done
}

# tally LABEL PREFIX: count PREFIX.tap and PREFIX.rc, which a crash may have lost.
tally()
{
	touch "$2.tap" "$2.rc"
	awk -v name="$1" -v rc="$(cat "$2.rc")" -f "$LAB/tally.awk" "$2.tap" >>"$VERDICTS"
}

# Guests that run side by side show each test's output in one piece.
whole_tests()
{
	local line text=''

	while IFS= read -r line; do
		text+=$line$'\n'
		if [[ $line = 'lab: '* || $line = '# '*' took '*' s' ]]; then
			printf %s "$text"
			text=''
		fi
	done
	printf %s "$text"
}

# run_on_host NAME TEST...: these boot guests of their own, from this lab's build.
run_on_host()
{
	local out=$RUNS/$1 name rc

	rm -rf "$out"
	mkdir -p "$out"
	for name in "${@:2}"; do
		echo "# selftests: $name"
		rc=0 SECONDS=0
		WEIR_TEST=$name WEIR_LONG=${WEIR_LONG:-} KERNEL=${KERNEL:-} KSFT_DIR=$ROOT$KSFT_DIR \
			"$TREE/selftests/$name.sh" 2>&1 | tee "$out/$name.tap" || rc=$?
		echo "$rc" >"$out/$name.rc"
		echo "# $name took $SECONDS s"
	done
}

# test_in_guest NAME KIND TEST...: KIND is a clock, "peer" or "host".
test_in_guest()
{
	local guest=test-$1 kind=$2 kernel=${KERNEL:-stable} name job

	shift 2
	job="env WEIR_LONG=${WEIR_LONG:-} WEIR_STRESS=${WEIR_STRESS:-}"
	job+=" scripts/lab/guest/selftests $*"
	if [ "$kind" = peer ]; then
		run_with_peer "$guest" 1800 "$job"
	elif [ "$kind" = host ]; then
		run_on_host "$guest" "$@"
	else
		run_guest "$guest" "$kind" 1800 "$job"
	fi || echo "failed $kernel: the guest $guest was not sound" >>"$VERDICTS"
	for name; do
		tally "$kernel/$name" "$RUNS/$guest/$name"
	done
}

# wait_for_guests COUNT: until no more than so many are running.
wait_for_guests()
{
	while [ "$(jobs -rp | wc -l)" -gt "$1" ]; do
		sleep 0.5
	done
}

# start_guest NAME KIND TEST...: in the background, once there is room.
start_guest()
{
	[ $# -gt 2 ] || return 0
	if [ "$JOBS" = 1 ]; then
		test_in_guest "$@"
		return
	fi
	wait_for_guests $((JOBS - 1))
	{
		(test_in_guest "$@") 2>&1 | whole_tests ||
			echo "failed ${KERNEL:-stable}: the lab broke down on test-$1" >>"$VERDICTS"
	} &
}

kind_of()
{
	local kind real

	# Two guests cannot share counted time, so CLOCK does not apply to them.
	for kind in peer host; do
		if has_tag "$1" "$kind"; then
			echo "$kind"
			return
		fi
	done
	for kind in counted lockstep parallel wall; do
		! has_tag "$1" "$kind" || break
	done
	# Such a guest has the host to itself, which one kernel can afford.
	[[ ${KERNEL:-}/$kind != @(oldstable|backports)/parallel ]] || kind=wall
	# Emulated, the debug kernel is too slow for any deadline in real time.
	[ "${KERNEL:-}" != debug ] || [ "$kind" = counted ] || has_kvm || kind=lockstep
	# But a long run can be patient: races need real concurrency, and lockstep is slow.
	for real in wall parallel; do
		[ -z "${WEIR_STRESS:-}" ] || ! has_tag "$1" "$real" || kind=$real
	done
	echo "${CLOCK:-$kind}"
}

# start_guests KIND TEST...: deals the tests out. A new guest costs about as much
# as a short test, and a long queue in one leaves the host's other CPUs idle.
start_guests()
{
	local kind=$1 names=("${@:2}") guests hand i j

	guests=$(((${#names[@]} + TESTS_PER_GUEST - 1) / TESTS_PER_GUEST))
	for ((i = 0; i < guests; i++)); do
		hand=()
		for ((j = i; j < ${#names[@]}; j += guests)); do
			hand+=("${names[j]}")
		done
		start_guest "$kind-$((i + 1))" "$kind" "${hand[@]}"
	done
}

# start_selftests TEST...: end_tally waits for them.
# shellcheck disable=SC2086
start_selftests()
{
	local name
	local -A tests=([wall]='' [parallel]='' [counted]='' [lockstep]='' [peer]='' [host]='')

	[ $# != 0 ] || return 0
	build_module
	build_selftests
	for name; do
		tests[$(kind_of "$name")]+=" $name"
	done

	start_guest peer peer ${tests[peer]}
	start_guests lockstep ${tests[lockstep]}
	start_guests counted ${tests[counted]}
	start_guests wall ${tests[wall]}
	start_guests host ${tests[host]}
	if [ -n "${tests[parallel]}" ]; then
		wait
		test_in_guest parallel parallel ${tests[parallel]}
	fi
}

begin_tally()
{
	VERDICTS=$(mktemp)
	trap 'rm -f "$VERDICTS"' EXIT
}

end_tally()
{
	wait
	echo
	grep -v ^passed "$VERDICTS" | sort -s -r -k 1,1 || true
	awk '{ n[$1]++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", n["passed"], n["failed"], n["skipped"]
		exit n["failed"] || !NR
	}' "$VERDICTS"
}

cmd_test()
{
	local name known units=() selftests=()

	known="unit $(all_selftests | xargs)"
	for name in ${T:-unit $(selftests_for stable)}; do
		name=${name%.sh}
		[[ " $known " = *" ${name%%/*} "* ]] || die "no test '$name'; there are: $known"
		case $name in
		unit | unit/*) units+=("$name") ;;
		*/*) die "no test '$name'; only unit has parts" ;;
		*) selftests+=("$name") ;;
		esac
	done

	# One test shows its output as it comes.
	[ "${#selftests[@]}" != 1 ] || JOBS=1

	begin_tally
	if [ "${#units[@]}" != 0 ]; then
		KERNEL=stable open_work_dir
		run_unit_tests "${units[@]}"
	fi
	if [ "${#selftests[@]}" != 0 ]; then
		open_work_dir
		start_selftests "${selftests[@]}"
	fi
	end_tally
}

cmd_test_all()
{
	local tests

	begin_tally
	# The debug kernel's guest takes longest, so it starts first.
	for KERNEL in debug oldstable backports stable; do
		open_work_dir
		[ "$KERNEL" != stable ] || run_unit_tests
		mapfile -t tests < <(selftests_for "$KERNEL")
		start_selftests "${tests[@]}"
	done
	end_tally
}

cmd_test_long()
{
	WEIR_LONG=1 LIMIT=${LIMIT:-7200}
	if [ -n "${T:-}" ]; then
		cmd_test
	else
		cmd_test_all
	fi
}

cmd_stress()
{
	local name

	WEIR_LONG=1 WEIR_STRESS=1 KERNEL=${KERNEL:-debug} LIMIT=${LIMIT:-14400}
	SEED=${SEED:-$RANDOM}
	say "SEED=$SEED"
	if [ -z "${T:-}" ]; then
		T=unit
		for name in $(all_selftests); do
			! has_tag "$name" stress || T+=" $name"
		done
	fi
	cmd_test
}
