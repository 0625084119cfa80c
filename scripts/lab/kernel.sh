# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The debug kernel: Debian's source with KASAN, lockdep and kmemleak.

DEBUG_SRC=/usr/src/linux-debug

# The checkers themselves, and their stack traces. Checked too, they would make
# every test about 1.6 times as long.
UNCHECKED=(unwind_frame stacktrace dumpstack_64 extable lockdep stackdepot kmemleak
	   debugobjects spinlock_debug)

build_debug_kernel()
{
	local name options=()

	for name in "${UNCHECKED[@]}"; do
		options+=({KASAN,UBSAN}"_SANITIZE_$name.o=n")
	done
	rm -rf --one-file-system "$ROOT$DEBUG_SRC" "$ROOT"/lib/modules/*[0-9]-debug
	mkdir -p "$ROOT$DEBUG_SRC"
	cp "$LAB/debug.config" "$ROOT$DEBUG_SRC/weir.config"
	WORK='' in_root sh -ec "
		cd $DEBUG_SRC
		tar --strip-components=1 -xf /usr/src/linux-source-*.tar.xz
		make tinyconfig
		scripts/kconfig/merge_config.sh -m .config weir.config
		scripts/config --set-str LOCALVERSION -debug
		make olddefconfig
		make -j$(nproc) ${options[*]} bzImage modules
		make modules_install
		cp arch/x86/boot/bzImage /boot/vmlinuz-\$(make -s kernelrelease)"
}

need_debug_kernel()
{
	local key

	key=$(digest "$LAB/debug.config" "$LAB/kernel.sh" "$CACHE/root.stamp")
	! is_fresh "$ROOT$DEBUG_SRC/stamp" "$key" || return 0

	step "building the debug kernel (about 40 CPU-minutes, once)" \
		build_debug_kernel
	echo "$key" >"$ROOT$DEBUG_SRC/stamp"
}
