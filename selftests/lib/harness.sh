# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# KTAP, assertions, waiting and cleanup.

# begin_script: makes the scratch directory TMP, and has deferred commands run at exit.
begin_script()
{
	TMP=$(mktemp -d)
	DEFERRED=$TMP/deferred
	exec 3>&1
	trap 'run_deferred; rm -rf "$TMP"' EXIT
	trap 'exit 143' TERM INT
}

# begin_test [TOOL...]: skips the test unless it has root and these tools, and loads the driver.
# Prints the KTAP header, unless NO_HEADER is set because a program will print its own.
# shellcheck disable=SC2120
begin_test()
{
	local helpers=${KSFT_DIR:-$SELFTESTS/..}/kselftest/ktap_helpers.sh tool

	# shellcheck source=/dev/null
	. "$helpers" || {
		echo "1..0 # SKIP set KSFT_DIR to a kernel source's tools/testing/selftests"
		exit 4
	}
	[ -n "${NO_HEADER:-}" ] || ktap_print_header
	[ "$EUID" = 0 ] || skip_all "needs root"
	for tool in ip tc rdma "$@"; do
		command -v "$tool" >/dev/null || skip_all "needs $tool"
	done
	begin_script
	load_driver || bail "cannot load rdma_$TYPE"
}

skip_all()
{
	ktap_skip_all "$*"
	exit "$KSFT_SKIP"
}

bail()
{
	echo "Bail out! $*"
	exit 1
}

# defer COMMAND...: runs the command when the current check ends or, outside a check,
# when the script does. Deferred commands run in reverse order.
defer()
{
	echo "${@@Q}" >>"$DEFERRED"
}

run_deferred()
{
	local commands i

	set +e
	[ -f "$DEFERRED" ] || return 0
	mapfile -t commands <"$DEFERRED"
	: >"$DEFERRED"
	for ((i = ${#commands[@]} - 1; i >= 0; i--)); do
		eval "${commands[i]}" >/dev/null 2>&1
	done
	return 0
}

# check DESCRIPTION COMMAND...: reports one result. The command runs in a subshell under
# `set -e`, and its output is shown if it fails.
check()
{
	local description=$1 DEFERRED=$TMP/deferred.check rc

	shift
	: >"$TMP/skip"
	# The subshell must not be part of a condition or a list, where bash would
	# ignore `set -e`.
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: ${BASH_COMMAND:0:60}" >&2' ERR
		"$@"
	) >"$TMP/output" 2>&1
	rc=$?
	run_deferred

	if [ "$rc" != 0 ]; then
		tail -n 60 "$TMP/output" | sed 's/^/# /'
		ktap_test_fail "$description"
	elif [ -s "$TMP/skip" ]; then
		# ktap_test_skip has no place for the reason.
		ktap_test_skip "$description" >"$TMP/output"
		echo "$(<"$TMP/output") $(<"$TMP/skip")"
	else
		ktap_test_pass "$description"
	fi
}

# skip REASON, fail REASON: end the current check.
skip()
{
	echo "$*" >"$TMP/skip"
	exit 0
}

fail()
{
	echo "$*" >&2
	exit 1
}

# weir_only WHAT: skip the current check on rxe, which lacks WHAT.
weir_only()
{
	[ "$TYPE" = weir ] || skip "$TYPE has no $*"
}

# slow COMMAND...: skips the check unless WEIR_LONG is set, as it is by `make test-long`.
slow()
{
	[ -n "${WEIR_LONG:-}" ] || skip "slow: set WEIR_LONG=1"
	"$@"
}

# kernel_is_before VERSION: lets a check allow for what older kernels lack.
kernel_is_before()
{
	! printf '%s\n' "$1" "$(uname -r)" | sort -CV
}

# Succeeds under the clocks in which a deadline means the same on every host.
time_is_counted()
{
	[[ ${CLOCK:-} = @(counted|lockstep|virtual) ]]
}

# In virtual time computing takes no time, so a veth is infinitely fast.
time_is_virtual()
{
	[ "${CLOCK:-}" = virtual ]
}

kernel_is_uml()
{
	[ -e /proc/exitcode ]
}

# reserve_huge_pages COUNT: adds COUNT pages of 2 MiB to the pool, if the kernel has one.
reserve_huge_pages()
{
	local pool=/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages

	[ -e $pool ] || return 0
	defer sh -c "echo $(<$pool) >$pool"
	echo $(($(<$pool) + $1)) >"$pool"
}

# mount_cgroups DIRECTORY: mounts cgroup2 there until the check ends.
mount_cgroups()
{
	mkdir -p "$1"
	mount -t cgroup2 none "$1" || skip "needs cgroup2"
	defer umount "$1"
}

# note TEXT: prints a diagnostic that is shown even if the check passes.
note()
{
	echo "# $*" >&3
}

# expect WHAT VALUE OPERATOR VALUE: fails the check unless test(1) finds the comparison true.
expect()
{
	test "$2" "$3" "$4" || fail "$1: expected $3 '$4', got '$2'"
}

# exits STATUS TEXT COMMAND...: expects that exit status, no standard output, and one
# line of standard error that contains TEXT.
exits()
{
	local status=0 lines

	"${@:3}" >"$TMP/out" 2>"$TMP/err" || status=$?
	mapfile -t lines <"$TMP/err"
	[[ $status = "$1" && ${#lines[@]} = 1 && ${lines[0]} = *"$2"* && ! -s $TMP/out ]] ||
		fail "${*:3}: expected $1 and '$2', got $status and '${lines[*]}'"
}

# not COMMAND...: use this in place of "!", since `set -e` ignores a command negated with that.
not()
{
	! "$@"
}

# wait_for SECONDS COMMAND...: repeats the command until it succeeds, ten times a second
# at first and then once a second.
wait_for()
{
	local deadline=$((SECONDS + $1)) tries=0 pause=0.1

	shift
	until "$@"; do
		if [ "$SECONDS" -gt "$deadline" ]; then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		# This sleeps without starting a process: nothing is ever typed on a new
		# terminal.
		read -rt "$pause" </dev/ptmx || true
		((++tries < 50)) || pause=1
	done
}
