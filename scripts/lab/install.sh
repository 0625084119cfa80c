# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `make test-install`: installs weir on clean machines, as Documentation/install.md
# tells a user to.
#
# Compiling in an emulated guest is twenty times slower, so apt, make and DKMS
# run in a chroot of the machine, and it is booted only to use what they made.

INSTALL_TESTS=scripts/lab/guest/install

# need_builder_root SUITE: makes a root with the packages that Documentation/install.md
# asks for, and the checkers.
need_builder_root()
{
	# shellcheck disable=SC2016
	need_root "builder-$1" "$1" --variant=apt \
		--include='build-essential debhelper dh-dkms libmnl-dev pkgconf' \
		--include='bash-completion git lintian' --customize-hook='mkdir "$1/weir"'
}

# Makes the root of a user's machine. The packages that the tests install are downloaded
# with it, so that their versions still fit when the mirror has moved on.
need_clean_root()
{
	local backports="deb $MIRROR $SUITE-backports main"
	local fetch='apt-get install -y --download-only --no-install-recommends'

	# shellcheck disable=SC2016
	need_root clean "$SUITE" --variant=apt --skip=cleanup/apt/lists --skip=cleanup/apt/cache \
		--include='linux-image-amd64 linux-headers-amd64 tiny-initramfs systemd-sysv udev' \
		--include='busybox-static ccache git iproute2 kmod mount procps sudo xz-utils' \
		--customize-hook='mkdir "$1/weir"' \
		--customize-hook="echo '$backports' >\"\$1/etc/apt/sources.list.d/backports.list\"" \
		--customize-hook="chroot \"\$1\" sh -ec 'apt-get update
			$fetch build-essential dkms ibverbs-providers ibverbs-utils libmnl-dev \
				nvme-cli openssl pkgconf rdmacm-utils
			$fetch -t $SUITE-backports linux-image-amd64 linux-headers-amd64'"
}

# run_and_tally NAME COMMAND...: runs a script that prints KTAP, and counts its results.
run_and_tally()
{
	local rc=0 start=$SECONDS

	echo "# install: $1"
	"${@:2}" </dev/null 2>&1 | tee "$RUNS/$1.tap" || rc=$?
	echo "$rc" >"$RUNS/$1.rc"
	echo "# $1 took $((SECONDS - start)) s"
	tally "install/$1" "$RUNS/$1"
}

# make_kit DIRECTORY: fills the kit with the tests and the manual, but no source and
# nothing built.
make_kit()
{
	mkdir -p "$1/kselftest"
	cp "$MAIN_ROOT$KSFT_DIR/kselftest/ktap_helpers.sh" "$1/kselftest"
	(cd "$WORK" && cp -r --parents "$INSTALL_TESTS" selftests/lib Documentation/install.md "$1")
	# The initramfs starts this path.
	ln -s install/init "$1/scripts/lab/guest/init"
}

# test_build SUITE: makes the packages, and checks them, the man page and the
# completion. Leaves them and a git repository in the kit, $RUNS/kit-SUITE.
test_build()
{
	local ROOT kit=$RUNS/kit-$1

	need_builder_root "$1"
	rm -rf "$kit"
	make_kit "$kit"
	SHARE=$kit run_and_tally "build-$1" in_root "/mnt/$INSTALL_TESTS/build"
}

# new_machine: sets ROOT to a copy of the clean root, with the kit in it.
new_machine()
{
	local machine=${RUNS%/*}/machine

	need_clean_root
	say "copying $ROOT"
	rm -rf --one-file-system "$machine"
	cp -a --reflink=auto "$ROOT" "$machine"
	cp -r "$RUNS/kit-$SUITE" "$machine/srv/kit"
	cp /etc/resolv.conf "$machine/etc/"
	ROOT=$machine
}

# on_machine WAY STEP: runs the step in a chroot that shares the lab's ccache, and
# cannot load a module.
on_machine()
{
	local ccache=$MAIN_ROOT/root/.cache/ccache

	mkdir -p "$ccache"
	WORK='' SHARE=$ccache run_and_tally "$1-$2" in_root \
		${http_proxy:+"http_proxy=$http_proxy"} \
		setpriv --bounding-set -sys_module "/srv/kit/$INSTALL_TESTS/machine" "$@"
}

# boot_machine WAY KERNEL: boots the machine with one NIC, which leads nowhere.
# shellcheck disable=SC2034
boot_machine()
{
	local name=$1-boot-$2 WORK=$ROOT/srv/kit RELEASE
	local NETWORK=(-netdev 'user,id=lan,restrict=on'
		       -device 'virtio-net-pci,netdev=lan,romfile=,mac=02:00:00:00:00:01')

	RELEASE=$(kernel_release "$2")
	echo "# install: $name"
	KERNEL=$2 run_guest "$name" wall 1800 \
		"set -o pipefail; $INSTALL_TESTS/boot 2>&1 | tee /out/boot.tap; echo \$? >/out/boot.rc" ||
		echo "failed install: the guest $name was not sound" >>"$VERDICTS"
	tally "install/$name" "$RUNS/$name/boot"
}

# test_way packages|dkms|make
test_way()
{
	local ROOT

	new_machine
	on_machine "$1" install
	[ "$1" = dkms ] || boot_machine "$1" stable
	if [ "$1" != make ]; then
		on_machine "$1" kernel
		boot_machine "$1" backports
	fi
	on_machine "$1" remove
	rm -rf --one-file-system "$ROOT"
}

# Runs the part that is cheap enough for every change. Call it between begin_tally and
# end_tally.
test_packaging()
{
	KERNEL=stable open_work_dir install
	test_build "$SUITE"
}

cmd_test_install()
{
	local part parts=${T:-build packages dkms make}

	for part in $parts; do
		T=$part one_of T build packages dkms make
	done

	begin_tally
	test_packaging
	for part in $parts; do
		if [ "$part" = build ]; then
			test_build bookworm
		else
			test_way "$part"
		fi
	done
	end_tally
}
