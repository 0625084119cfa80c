# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Boots User-Mode Linux: the guest's kernel is a process in the guest's root.
#
# The guest has no network device. Its first console is the kernel's log, and its second
# the job's terminal.

# Virtual time begins at the same moment in every run: 2026-01-01, in nanoseconds.
VIRTUAL_EPOCH=1767225600000000000

is_uml()
{
	[[ ${KERNEL:-} = uml* ]]
}

# Pins this shell to a free CPU of the host, which it keeps until it ends. Each system
# call in UML passes control from one host process to another, and that takes half as
# long if they share a CPU.
take_host_cpu()
{
	local range cpu lock

	for range in $(taskset -pc $$ | sed 's/.*: //; s/,/ /g'); do
		for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
			exec {lock}>"$CACHE/cpu$cpu.lock"
			if flock -n "$lock"; then
				taskset -pc "$cpu" "$BASHPID" >/dev/null
				return
			fi
			exec {lock}>&-
		done
	done
}

# boot_uml DIRECTORY CLOCK LIMIT: the kernel's random numbers depend on its command line,
# so nothing there may name this run.
boot_uml()
(
	local input=null options=(root=/dev/root rootfstype=hostfs ro
				  init=/weir/scripts/lab/guest/uml-root seccomp=on
				  stderr=1 console=tty0 loglevel=5 oops=panic norandmaps
				  printk.devkmsg=on "lab_seed=$((10#${SEED:-1}))")

	case $2 in
	virtual) options+=(time-travel=inf-cpu "time-travel-start=$VIRTUAL_EPOCH") ;;
	parallel) options+=(ncpus=2) ;;
	esac
	# The checkers' time at boot and at the end grows with the memory.
	if [ -n "$MEMORY" ]; then
		options+=("mem=${MEMORY}M")
	else
		[ "$KERNEL" = uml ] && options+=(mem=2G) || options+=(mem=1G)
	fi
	# Poisoning all of memory at boot takes seconds, which only a long run can spare.
	[[ $KERNEL = uml || -z ${WEIR_LONG:-} ]] || options+=(page_poison=1)
	[ -z "${INTERACTIVE:-}" ] || input=fd:0
	[ "$2" = parallel ] || take_host_cpu

	# The guest's memory is a file in TMPDIR. UML gets a PID namespace, because it leaves
	# our session, and signals PIDs that it has lost and that others may have by then. With
	# two CPUs it sometimes hangs after it has powered off.
	# shellcheck disable=SC2016,SC2086
	SHARE=$1 in_root sh -ec '
		mount -t tmpfs -o size=16G tmpfs /tmp
		ulimit -c 0
		if [ "$0" = parallel ]; then
			while sleep 1 && kill -0 $$; do
				! grep -q "reboot: Power down" /mnt/console.log || kill -KILL $$
			done >/dev/null 2>&1 &
		fi
		exec env TMPDIR=/tmp HOME=/tmp "$@" 2>/mnt/console.log' "$2" \
		unshare --pid --fork --kill-child timeout --foreground -k 5 "$3" \
		"/boot/uml-$RELEASE" "${options[@]}" \
		con=null con0=null,fd:2 "con1=$input,fd:1" ${BOOT_OPTIONS:-}
)
