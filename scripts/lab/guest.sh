# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs one job in a guest, and judges its kernel's log. The guest's /out is a directory
# that it shares with the host.

SPLAT='WARNING:|BUG:|BUG at|Oops|Kernel panic|Call Trace:|KASAN:|UBSAN:'
SPLAT+='|INFO: (task|rcu|trying)|rcu: INFO|unreferenced object'
SPLAT+='|suspected memory leak|waiting for .* to become free'

# exact_clock: prints the clock whose figures do not depend on what else the host is doing.
exact_clock()
{
	if is_uml; then
		echo virtual
	else
		echo counted
	fi
}

# check_clock: refuses a clock that the kernel lacks. Call it once a target has chosen
# its kernel.
check_clock()
{
	if is_uml; then
		[[ ${CLOCK:-} != @(counted|lockstep) ]] || die "CLOCK=$CLOCK needs one of QEMU's kernels"
	else
		[ "${CLOCK:-}" != virtual ] || die "CLOCK=virtual needs KERNEL=uml or uml-debug"
	fi
}

# guest_is_sound DIRECTORY: succeeds if the guest reached its end with a clean log.
guest_is_sound()
{
	local log=$1/console.log line

	line=$(grep -anE -m 1 "$SPLAT" "$log" | cut -d : -f 1) || true
	if [ -n "$line" ]; then
		sed -n "$((line > 5 ? line - 5 : 1)),+120p" "$log" | tr -d '\r' >&2
		say "the guest's kernel complained; its log is $log"
		return 1
	fi
	if [ ! -s "$1/status" ]; then
		tail -n 20 "$log" | tr -d '\r' >&2
		say "the guest did not finish; its log is $log"
		return 1
	fi
}

# run_guest NAME CLOCK LIMIT COMMAND: leaves its files in $RUNS/NAME.
run_guest()
{
	local name=$1 clock=$2 limit=${LIMIT:-$3} out=$RUNS/$1 rc=0
	local boot=boot_qemu terminal=/dev/ttyS1 began=$SECONDS

	check_clock
	! is_uml || boot=boot_uml terminal=/dev/tty1
	rm -rf "$out"
	mkdir -p "$out"
	[ -z "$INPUT" ] || cp -r "$INPUT/." "$out"
	printf '%s\n' "$4" >"$out/job"
	printf '%s=%q\n' TYPE "$TYPE" CLOCK "$clock" KSFT_DIR "$KSFT_DIR" TERMINAL "$terminal" \
		KERNEL "${KERNEL:-stable}" WEIR_SEED "${SEED:-1}" \
		INTERACTIVE "${INTERACTIVE:-}" >"$out/env"

	say "booting Linux $RELEASE, $clock clock"
	if [ -n "${INTERACTIVE:-}" ]; then
		"$boot" "$out" "$clock" "$limit" || rc=$?
	else
		"$boot" "$out" "$clock" "$limit" </dev/null | cat || rc=$?
	fi
	[ "$clock" != virtual ] || say "$name took $((SECONDS - began)) s of real time"
	[ "$rc" != 124 ] || say "the guest ran out of its $limit seconds"
	if [ -n "${LOGS:-}" ]; then
		mkdir -p "$LOGS"
		cp "$out/console.log" "$LOGS/${KERNEL:-stable}-${name//\//-}.log"
	fi

	guest_is_sound "$out" || return
	return "$(cat "$out/status")"
}
