# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Building with clang. Debian's headers are set up for gcc alone, so the kernel's
# source is prepared anew, with Debian's configuration.

CLANG_SRC=/usr/src/linux-clang

prepare_for_clang()
{
	local headers=/lib/modules/$RELEASE/build

	rm -rf --one-file-system "$ROOT$CLANG_SRC"
	mkdir -p "$ROOT$CLANG_SRC"
	WORK='' in_root sh -ec "
		cd $CLANG_SRC
		tar --strip-components=1 -xf /usr/src/linux-source-*.tar.xz \
			--exclude='*/drivers/*.[ch]' --exclude='*/sound/*.[ch]'
		cp $headers/.config .
		scripts/config -d DEBUG_INFO_BTF -d MODULE_SIG
		make LLVM=1 -j$(nproc) olddefconfig modules_prepare
		cp $headers/Module.symvers ."
}

need_clang_headers()
{
	local key

	key=$(digest "$LAB/clang.sh" "$CACHE/root.stamp")
	! is_fresh "$ROOT$CLANG_SRC/stamp" "$key" || return 0

	step "preparing the kernel's source for clang (a few minutes, once)" prepare_for_clang
	echo "$key" >"$ROOT$CLANG_SRC/stamp"
}

cmd_check_clang()
{
	FAILED=()

	KERNEL=stable open_work_dir clang
	locked clang need_clang_headers
	lint "weirctl with clang" check_weirctl_build CC=clang
	lint "W=1 with clang" compiles_quietly "$CLANG_SRC" LLVM=1 CC=clang
	end_lint
}
