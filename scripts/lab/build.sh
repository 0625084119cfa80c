# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds the checkout for a guest's kernel, in a copy that is kept in the cache.

KSFT_DIR=$KSRC/tools/testing/selftests
MODULE_FLAGS=()

kernel_release()
{
	local releases

	releases=$(cd "$ROOT/boot" && printf '%s\n' vmlinuz-* | cut -d - -f 2- | sort -V)
	case $1 in
	stable | oldstable | arm64) grep -v -- '-debug$' <<<"$releases" | sed -n 1p ;;
	backports) grep -v -- '-debug$' <<<"$releases" | tail -n 1 ;;
	uml*) basename "$ROOT"/boot/uml-*-"$1" | cut -d - -f 2- ;;
	debug) grep -- '-debug$' <<<"$releases" ;;
	esac
}

# find_work_dir [SUFFIX]: sets ROOT, RELEASE, WORK and RUNS for this checkout and $KERNEL.
find_work_dir()
{
	local kernel=${KERNEL:-stable} base

	ROOT=$MAIN_ROOT
	case $kernel in
	oldstable) need_oldstable_root ;;
	arm64) need_arm64_root ;;
	debug) locked debug need_debug_kernel ;;
	uml*) locked "kernel-$kernel" need_uml_kernel "$kernel" ;;
	esac
	RELEASE=$(kernel_release "$kernel")

	base=$CACHE/work/$(digest <<<"$TREE" | cut -c 1-8)
	base+=${WEIR_LAB_ID:+-$WEIR_LAB_ID}-$kernel${1:+-$1}
	WORK=$base/tree
	RUNS=$base/runs
}

# open_work_dir [SUFFIX]: brings that copy up to date, and locks it until the next call.
open_work_dir()
{
	find_work_dir "$@"
	mkdir -p "$WORK" "$RUNS"
	exec 9>"${WORK%/*}/lock"
	take_lock 9 "${WORK%/*}"
	copy_tree "$WORK"
}

# copy_tree DIRECTORY
copy_tree()
{
	# Compare by content and copy no times, so that make rebuilds just what changed. Files
	# that git ignores stay in the copy, unless their folder has left the checkout ("p").
	rsync -rlp --checksum --delete --exclude=.git --filter=':-p .gitignore' \
		"$TREE/" "$1/"
}

# in_toolchain COMMAND...: runs the command in the root whose compiler builds for the guest.
in_toolchain()
{
	if [ "$ROOT" = "$ARM64_ROOT" ]; then
		in_cross_root "$@"
	else
		in_root "$@"
	fi
}

# cached_make ARGUMENT...: runs make with a ccache that all checkouts share. A cache hit
# still prints the compiler's warnings.
cached_make()
{
	in_toolchain env PATH=/usr/lib/ccache:/usr/sbin:/usr/bin CCACHE_DEPEND=1 \
		CCACHE_MAXSIZE=500M make -j"$(nproc)" "$@"
}

# build TITLE MAKE-ARGUMENT...: only the compiler's complaints are shown.
build()
{
	say "building $1"
	cached_make -s "${@:2}" >&2 || die "failed to build $1"
}

# kbuild TITLE DIRECTORY [MAKE-ARGUMENT...]
kbuild()
{
	local arch=()

	! is_uml || arch=(ARCH=um)
	build "$1 for Linux $RELEASE" -C "/lib/modules/$RELEASE/build" M="$2" "${arch[@]}" \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:3}" modules
}

# This builds with W=1, as `make check` does, so that the two share ccache's entries.
build_module()
{
	[ "$TYPE" = rxe ] || kbuild "the driver" /weir W=1 "${MODULE_FLAGS[@]}"
	! is_uml || build "the library for programs that poll" -C scripts/lab/guest/poll
}

build_fabric_tools()
{
	build weirctl -C scripts/weirctl
	build "the UDP and frame sender" -C selftests/programs/pfc
	build "the flow generator" -C selftests/programs/flows
}

build_selftests()
{
	build_fabric_tools
	build "the loads" -C selftests/programs/load
	build "the MPI program" -C selftests/programs/mpi
	build "the list of allocation sites" -C selftests/programs/alloc_sites
	build "the test programs" -C selftests/programs/verbs KSFT_DIR="$KSFT_DIR"
	build "the packet generator" -C selftests/programs/pktgen KSFT_DIR="$KSFT_DIR"
	build "the netlink tests" -C selftests/programs/netlink KSFT_DIR="$KSFT_DIR"
	kbuild "the test module" /weir/selftests/programs/kmod
}
