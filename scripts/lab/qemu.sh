# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Boots a guest under QEMU.
#
# The guest has no network device, except those that peer.sh puts in NETWORK. Its first
# serial port is the kernel's log, and its second the job's terminal.

NETWORK=()

# NEW_QEMU runs the root's QEMU in place, because the host's may be too old. Before 8.1, as in
# Debian 12, a CPU with a thread of its own can miss the other's patches to the kernel, and oops
# on an int3; in counted time one CPU can starve the other; and virtio cannot segment UDP.
LIBS=$MAIN_ROOT/usr/lib/x86_64-linux-gnu
NEW_QEMU=(env "QEMU_MODULE_DIR=$LIBS/qemu" "$LIBS/ld-linux-x86-64.so.2" --library-path "$LIBS"
	  "$MAIN_ROOT/usr/bin/qemu-system-x86_64"
	  -L "$MAIN_ROOT/usr/share/qemu" -L "$MAIN_ROOT/usr/share/seabios")

# make_initramfs DIRECTORY
make_initramfs()
{
	local dir=$1/initramfs module

	mkdir -p "$dir/modules"
	cp "$ROOT/usr/bin/busybox" "$dir/"
	cp "$LAB/guest/initramfs" "$dir/init"
	in_toolchain modprobe -S "$RELEASE" -a --show-depends \
		virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			in_toolchain xzcat -f "$module" </dev/null >"$dir/modules/${module##*/}.ko"
			echo "${module##*/}.ko"
		done >"$dir/modules/order"
	(cd "$dir" && find . | cpio --quiet -o -H newc) >"$1/initrd"
	rm -r "$dir"
}

# A guest that waits for the host's disk is idle, so counted time races on, and
# deadlines pass. This reads the programs into the host's memory first.
preload_root()
{
	local boot

	boot=$(</proc/sys/kernel/random/boot_id)
	! is_fresh "$ROOT.preloaded" "$boot" || return 0
	find "$ROOT"/usr/{bin,sbin,lib,libexec,share} -type f -print0 |
		xargs -0 -n 200 -P 8 cat >/dev/null
	echo "$boot" >"$ROOT.preloaded"
}

# Some sandboxes have a /dev/kvm that hangs. Their CPUs show neither vmx nor svm.
has_kvm()
{
	[ "$ROOT" != "$ARM64_ROOT" ] && grep -qwE 'vmx|svm' /proc/cpuinfo &&
		(: <>/dev/kvm) 2>/dev/null
}

# cpu_options CLOCK
cpu_options()
{
	# A fifth level of page tables would only slow the emulator. With ERMS or
	# FSRM, a copy of any length would cost an instruction for each byte.
	local cpu=max,-la57,-erms,-fsrm cpus=1

	[ "$ROOT" != "$ARM64_ROOT" ] || cpu=neoverse-n1
	if [[ $1 = @(counted|lockstep) ]]; then
		[ "$1" = counted ] || cpus=2
		# An instruction is a nanosecond.
		echo -accel tcg,thread=single -icount shift=0,sleep=off \
			-rtc clock=vm -cpu "$cpu" -smp "$cpus"
	elif has_kvm; then
		echo -accel kvm -cpu host -smp 2
	elif [ "$1" = parallel ]; then
		echo -accel tcg,thread=multi -cpu "$cpu" -smp 2
	else
		# With a thread each, one CPU spins whenever a busy host keeps
		# the other waiting, and the guest is several times slower.
		echo -accel tcg,thread=single -cpu "$cpu" -smp 2
	fi
}

# virtfs_option TAG DIRECTORY [OPTION]
virtfs_option()
{
	echo "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}"
}

# qemu DIRECTORY CLOCK LIMIT
qemu()
{
	local out=$1 cpu signal=on emulator=(qemu-system-x86_64) files=()
	local terminals=(-serial chardev:log -serial chardev:job)
	local cmdline='console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off'

	# The guest writes kmemleak's report to /dev/kmsg line by line, so that must
	# have no rate limit.
	cmdline+=' printk.devkmsg=on'
	# On a busy host these self-tests take long enough to look like a lockup.
	cmdline+=' initcall_blacklist=jent_mod_init cryptomgr.notests'
	# The emulator reuses what it has translated only at the same address.
	cmdline+=' norandmaps'
	# A busy host would make the guest give up its cheapest clock.
	cmdline+=' tsc=reliable'
	# A guest that waits for the host's files is idle, so counted time skips to its next
	# timer, again and again. A steady tick keeps each skip from being seconds long.
	[[ $2 != @(counted|lockstep) ]] || cmdline+=' nohz=off'
	# Under KASAN and emulation, ACPI's interrupt routing takes 90 s, and
	# the old terminals several more.
	[[ $RELEASE != *-debug ]] || cmdline+=' acpi=noirq pty.legacy_count=0 page_poison=1'
	[ -z "${INTERACTIVE:-}" ] || signal=off
	[ -z "$FILES" ] || files=(-virtfs "$(virtfs_option files "$FILES" readonly=on)")
	read -ra cpu < <(cpu_options "$2")
	# Use the root's QEMU only where it is needed, since it is slower.
	[[ ${cpu[*]} != *thread=multi* && $2 != lockstep ]] || emulator=("${NEW_QEMU[@]}")
	[ "${#NETWORK[@]}" = 0 ] || emulator=(nsenter "--net=/dev/fd/$TAPS" "${NEW_QEMU[@]}")
	if [ "$ROOT" = "$ARM64_ROOT" ]; then
		emulator=(qemu-system-aarch64 -machine virt)
		terminals=(-device 'pci-serial-2x,chardev1=log,chardev2=job')
	fi

	timeout --foreground -k 5 "$3" "${emulator[@]}" "${cpu[@]}" -m "${MEMORY:-2048}" \
		-nodefaults -display none -no-reboot "${NETWORK[@]}" \
		-kernel "$ROOT/boot/vmlinuz-$RELEASE" -initrd "$out/initrd" \
		-append "$cmdline no_timer_check ${BOOT_OPTIONS:-}" \
		-chardev "file,id=log,path=${out//,/,,}/console.log" \
		-chardev "stdio,id=job,signal=$signal" "${terminals[@]}" \
		-virtfs "$(virtfs_option root "$ROOT" readonly=on)" \
		-virtfs "$(virtfs_option weir "$WORK" readonly=on)" \
		-virtfs "$(virtfs_option out "$out")" "${files[@]}"
}

# boot_qemu DIRECTORY CLOCK LIMIT
boot_qemu()
{
	local rc=0

	make_initramfs "$1" </dev/null
	[[ $2 != @(counted|lockstep) ]] || locked preload preload_root
	qemu "$@" || rc=$?
	rm "$1/initrd"
	return "$rc"
}
