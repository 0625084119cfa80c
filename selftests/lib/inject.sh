# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Uses the kernel's fault injection to fail the modules' allocations, and their copies
# to and from user space.

SLAB=/sys/kernel/debug/failslab
PAGES=/sys/kernel/debug/fail_page_alloc
COPIES=/sys/kernel/debug/fail_usercopy
FAULT_BUDGET=1000000000
# The errors that a failed allocation may cause. The kernel gives the last when it
# cannot make a socket.
EXCUSES='allocate memory|No buffer space|open files in system'
# Depths of stack to search: NEAR finds a module's own allocations, and FAR also those
# of the kernel functions that it calls.
# shellcheck disable=SC2034
NEAR=6 FAR=32

can_inject_faults()
{
	[ -e "$SLAB/require-start" ] && [ -e "$PAGES" ] && [ -e "$COPIES" ]
}

# set_faults DIRECTORY NAME=VALUE...
set_faults()
{
	local setting

	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$1/${setting%=*}"
	done
}

set_all_faults()
{
	set_faults "$SLAB" "$@"
	set_faults "$PAGES" "$@"
	set_faults "$COPIES" "$@"
}

# confine_faults DEPTH FROM TO: confines faults to calls that have an address between FROM
# and TO among their DEPTH innermost frames. Only a task that asks for faults gets any.
confine_faults()
{
	local from=$2 to=$3

	printf -v from '%#x' "$from"
	printf -v to '%#x' "$to"
	set_all_faults task-filter=Y verbose=0 "require-start=$from" "require-end=$to" \
		"stacktrace-depth=$1" probability=100 "times=$FAULT_BUDGET"
	set_faults "$SLAB" ignore-gfp-wait=N
	set_faults "$PAGES" ignore-gfp-wait=N ignore-gfp-highmem=N min-order=0
}

# confine_to_module DEPTH MODULE|any: "any" includes modules that are yet to be loaded.
confine_to_module()
{
	local first last

	if [ "$2" = any ]; then
		# The modules' area is above the kernel, and starts at a multiple of 512 MiB.
		read -r first </sys/module/rdma_weir/sections/.text
		confine_faults "$1" $((first >> 29 << 29)) -1
		return
	fi
	read -r first last < <(grep " [tT] .*\[$2\]" /proc/kallsyms | sort | sed -n '1p; $p' |
			       cut -d ' ' -f 1 | xargs)
	# A guard page follows the module, so the range covers the start of its last
	# function and no other module.
	confine_faults "$1" $((0x$first)) $((0x$last + 4096))
}

stop_faults()
{
	set_all_faults probability=0
}

# aim_faults MODULE SECTION OFFSET [LAST-OFFSET]: confines faults to the calls that
# return to that offset, or to that range of offsets.
aim_faults()
{
	local base

	read -r base <"/sys/module/$1/sections/$2"
	confine_faults "$FAR" $((base + 0x$3)) $((base + 0x${4:-$3} + 1))
}

# spare_function FUNCTION: injects no fault in that function of the kernel, nor in what
# it calls.
spare_function()
{
	local from to

	{ read -r from _ && read -r to _; } < <(grep -m1 -A1 " $1\$" /proc/kallsyms) || return 0
	set_all_faults "reject-start=0x$from" "reject-end=0x$to"
	defer set_all_faults reject-start=0 reject-end=0
}

# fail_atomic DIRECTORY PERCENT [TIMES]: fails allocations that cannot sleep, in any context.
fail_atomic()
{
	set_faults "$1" ignore-gfp-wait=Y "probability=$2" "times=${3:-$FAULT_BUDGET}" task-filter=N
}

# count_faults [DIRECTORY...]: sets FAULTS to the number injected since confine_faults.
count_faults()
{
	local kind left

	[ $# != 0 ] || set -- "$SLAB" "$PAGES" "$COPIES"
	FAULTS=0
	for kind; do
		read -r left <"$kind/times"
		FAULTS=$((FAULTS + FAULT_BUDGET - left))
	done
}

# failing COMMAND...: runs the command with all of its allocations failing or, within
# sweep_allocations, only the NTH. The command may succeed, or fail for lack of memory;
# any other error fails the check.
failing()
{
	local before rc=0

	count_faults
	before=$FAULTS
	(
		if [ -n "${NTH:-}" ]; then
			echo "$NTH" >/proc/self/fail-nth
		else
			echo 1 >/proc/self/make-it-fail
		fi
		[ "$(type -t "$1")" != file ] || exec "$@"
		"$@"
	) >"$TMP/failing" 2>&1 || rc=$?
	count_faults
	REACHED=$((FAULTS > before))

	[ "$rc" != 0 ] || return 0
	[[ $REACHED = 1 && $(<"$TMP/failing") =~ $EXCUSES ]] ||
		fail "$*${NTH:+, at allocation $NTH}: $(<"$TMP/failing")"
	REFUSALS=$((${REFUSALS:-0} + 1))
	return 1
}

# sweep_allocations DEPTH MODULE STRIDE ATTEMPT...: repeats the attempt with one
# allocation failing, each time STRIDE allocations later, until the attempt ends before
# that allocation. The seed picks the first.
sweep_allocations()
{
	local stride=$3 NTH REACHED=1 REFUSALS=0 count=-1

	confine_to_module "$1" "$2"
	for ((NTH = 1 + 10#${WEIR_SEED:-1} % stride; REACHED; NTH += stride)); do
		"${@:4}"
		count=$((count + 1))
	done
	note "${*:4:2}: $count failures, $REFUSALS refusals"
	expect "failures" "$count" -gt 0
}

# with_reports_of_no_memory COMMAND...: the kernel reports a failed allocation with a
# stack trace, which the lab would take for a splat. So only errors go to the console
# meanwhile, and this function searches the log for warnings itself.
with_reports_of_no_memory()
{
	local level mark="weir-$BASHPID: reports of no memory are expected"

	read -r level _ </proc/sys/kernel/printk
	defer sysctl -qw "kernel.printk=$level"
	echo 4 >/proc/sys/kernel/printk
	echo "$mark" >/dev/kmsg
	"$@"
	expect "warnings" "$(dmesg | sed -n "/$mark/,\${/WARNING:\|INFO:/p}")" = ""
}
