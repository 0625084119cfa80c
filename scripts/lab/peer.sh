# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Boots a second guest that runs stock rxe, with three cables to the first: one for
# commands, and two that the tests may address and impair as they like.

# The largest MTU that a test may set on the cable made of taps.
TAP_MTU=9000

# Only a tap gives virtio the offloads that a user's VM has. The taps' namespace has no
# name, so it is deleted when the last process closes the descriptor in TAPS.
make_taps()
{
	local name=weir-lab-$BASHPID end

	locked root need_host_tools ip:iproute2
	ip netns add "$name" || die "cannot make a network namespace for the guests' taps"
	exec {TAPS}<"/run/netns/$name"
	ip netns del "$name"

	{
		echo "link add switch type bridge mcast_snooping 0"
		echo "link set switch addrgenmode none"
		for end in 1 2; do
			echo "tuntap add tap$end mode tap vnet_hdr"
			echo "link set tap$end addrgenmode none"
			echo "link set tap$end mtu $TAP_MTU master switch up"
		done
		echo "link set switch up"
	} | nsenter "--net=/dev/fd/$TAPS" ip -batch - || die "cannot make taps for the guests"
}

# plug_in DIRECTORY END OTHER-END: sets QEMU's options for the network devices. Two
# cables are sockets, which unlike a bridge carry pause frames.
plug_in()
{
	local cable backend

	NETWORK=()
	for cable in 0 1 2; do
		backend=dgram,local.type=unix,local.path=$1/$2-$cable
		backend+=,remote.type=unix,remote.path=$1/$3-$cable
		[ "$cable" != 2 ] || backend=tap,ifname=tap$2,script=no,downscript=no
		NETWORK+=(-netdev "$backend,id=cable$cable"
			  -device "virtio-net-pci,netdev=cable$cable,romfile=,mac=02:00:00:00:0$2:0$cable")
	done
}

# The peer's kernel may not be this guest's, so its modules are built in a copy.
build_for_peer()
{
	build "the program for both guests" -C selftests/programs/peer
	copy_tree "$WORK/.peer"
	# Build at the path /weir, so that ccache shares the work with that kernel's own tests.
	WORK=$WORK/.peer ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) \
		kbuild "the peer's modules" /weir W=1
}

# run_with_peer NAME LIMIT COMMAND: as run_guest. The peer's files are left in
# $RUNS/NAME-rxe, and its log too must be clean.
run_with_peer()
{
	local out=$RUNS/$1-rxe sockets peer rc=0 NETWORK TAPS

	build_for_peer
	make_taps
	# A socket's path must be short, which the cache's may not be.
	sockets=$(mktemp -d /tmp/weir-cables.XXXXXX)
	rm -rf "$out"

	plug_in "$sockets" 2 1
	KERNEL=backports ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) TYPE=rxe INTERACTIVE='' \
		run_guest "$1-rxe" wall "$2" "scripts/lab/guest/join peer" &
	peer=$!
	plug_in "$sockets" 1 2
	run_guest "$1" wall "$2" "scripts/lab/guest/join main $3" || rc=$?

	touch "$out/stop"
	wait "$peer" || rc=$?
	rm -r "$sockets"
	exec {TAPS}<&-
	return "$rc"
}
