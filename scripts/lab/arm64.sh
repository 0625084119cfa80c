# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Makes a root of Debian 13 for arm64. The root is only unpacked, since the host cannot
# run its programs, and the main root's cross compiler builds for it.

ARM64_ROOT=$CACHE/arm64

ARM64_PACKAGES=(base-files bash busybox-static coreutils dash diffutils ethtool findutils
		grep ibverbs-providers ibverbs-utils iproute2 iputils-ping jq kmod libc-bin
		libc6-dev libibverbs-dev libmnl-dev librdmacm-dev linux-headers-arm64
		linux-image-arm64 mawk mount perftest procps rdmacm-utils sed tiny-initramfs
		util-linux)

# Kbuild's helper programs run on the host, so the headers link to the main root's.
# shellcheck disable=SC2016
need_arm64_root()
{
	local kbuild

	need_host_tools qemu-system-aarch64:qemu-system-arm
	kbuild=$(in_root readlink -f "/lib/modules/$(kernel_release stable)/build/scripts")
	need_root arm64 "$SUITE" --variant=extract --architectures=arm64 \
		--include="${ARM64_PACKAGES[*]}" \
		--extract-hook='mkdir -p "$1/weir" "$1'"$KSRC"'" && ln -s mawk "$1/usr/bin/awk"' \
		--extract-hook="cp -aT '$MAIN_ROOT$KSRC' \"\$1$KSRC\"" \
		--extract-hook='for headers in "$1"/usr/src/linux-headers-*; do
			ln -sfn '"$kbuild"' "$headers/scripts"; done'
	RELEASE=$(kernel_release arm64)
	[ -e "$ROOT/lib/modules/$RELEASE/modules.dep" ] || in_toolchain depmod "$RELEASE"
}

# in_cross_root COMMAND...: runs the command in the main root, with arm64's kernel,
# headers and libraries mounted in.
in_cross_root()
{
	ROOT=$MAIN_ROOT SHARE=$ARM64_ROOT in_root \
		env CC='aarch64-linux-gnu-gcc --sysroot=/mnt' PKG_CONFIG_SYSROOT_DIR=/mnt \
		PKG_CONFIG_LIBDIR=/mnt/usr/lib/aarch64-linux-gnu/pkgconfig sh -ec '
		mount --bind /mnt/usr/src /usr/src
		mount --bind /mnt/usr/lib/modules /usr/lib/modules
		exec "$@"' sh "$@"
}

cmd_test_arm64()
{
	KERNEL=arm64
	T=${T:-$(selftests_for arm64)}
	cmd_test
}
