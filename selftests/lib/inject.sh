# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Making the modules' allocations, and their copies to and from programs, fail.

SLAB=/sys/kernel/debug/failslab
PAGES=/sys/kernel/debug/fail_page_alloc
COPIES=/sys/kernel/debug/fail_usercopy
FAULT_BUDGET=1000000000
# The last is what the kernel says if it cannot make a socket.
EXCUSES='allocate memory|No buffer space|open files in system'
# Stack frames: enough for a module's own allocations, or for those of what it calls too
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

# confine_faults DEPTH FROM TO: to calls with such an address among so many innermost
# frames. Nothing fails yet, but in a task that asks for it.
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

# confine_to_module DEPTH MODULE|any: "any" takes in those that are yet to be loaded.
confine_to_module()
{
	local first last

	if [ "$2" = any ]; then
		# Their area is above the kernel, and starts at a multiple of 512 MiB.
		read -r first </sys/module/rdma_weir/sections/.text
		confine_faults "$1" $((first >> 29 << 29)) -1
		return
	fi
	read -r first last < <(grep " [tT] .*\[$2\]" /proc/kallsyms | sort | sed -n '1p; $p' |
			       cut -d ' ' -f 1 | xargs)
	# A guard page follows, so this reaches into the last function and no other module.
	confine_faults "$1" $((0x$first)) $((0x$last + 4096))
}

stop_faults()
{
	set_all_faults probability=0
}

# aim_faults MODULE SECTION OFFSET [LAST-OFFSET]: confines them to the calls that return there.
aim_faults()
{
	local base

	read -r base <"/sys/module/$1/sections/$2"
	confine_faults "$FAR" $((base + 0x$3)) $((base + 0x${4:-$3} + 1))
}

# spare FUNCTION: nothing fails in that one of the kernel's, nor in what it calls.
spare()
{
	local from to

	{ read -r from _ && read -r to _; } < <(grep -m1 -A1 " $1\$" /proc/kallsyms) || return 0
	set_all_faults "reject-start=0x$from" "reject-end=0x$to"
	defer set_all_faults reject-start=0 reject-end=0
}

# fail_atomic DIRECTORY PERCENT [TIMES]: allocations that cannot wait, in any context.
fail_atomic()
{
	set_faults "$1" ignore-gfp-wait=Y "probability=$2" "times=${3:-$FAULT_BUDGET}" task-filter=N
}

# count_faults [DIRECTORY...]: sets FAULTS to how many there have been since confine_faults.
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

# failing COMMAND...: with all its allocations failing, or within a sweep the NTH. It may
# fail only for want of memory.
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

# sweep DEPTH MODULE STRIDE ATTEMPT...: with one allocation failing, and then a later one, until
# that is not reached. The seed picks the first.
sweep()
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

# with_reports_of_no_memory COMMAND...: the kernel's have a stack trace, which on the
# console would pass for a fault. Errors still go there, and warnings are sought here.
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
