# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A second guest that runs stock rxe, with two cables to the first: one for
# commands, and one that the tests may address and impair as they like.

# The most that a test may make the cable's MTU
CABLE_MTU=9000

# Taps, as a user's VMs have: QEMU's other backends give virtio no offloads. Their
# namespace has no name, so it goes with the last holder of the descriptor in CABLES.
lay_cables()
{
	local name=weir-lab-$BASHPID cable end

	locked root need_host_tools ip:iproute2
	ip netns add "$name" || die "cannot make a network namespace for the guests' cables"
	exec {CABLES}<"/run/netns/$name"
	ip netns del "$name"

	for cable in 0 1; do
		echo "link add cable$cable type bridge mcast_snooping 0"
		for end in 1 2; do
			echo "tuntap add tap$end$cable mode tap vnet_hdr"
			echo "link set tap$end$cable addrgenmode none"
			echo "link set tap$end$cable mtu $CABLE_MTU master cable$cable up"
		done
		echo "link set cable$cable addrgenmode none"
		echo "link set cable$cable up"
	done | nsenter "--net=/dev/fd/$CABLES" ip -batch - || die "cannot make taps for the guests"
}

# plug_in END: sets QEMU's options for the network devices.
plug_in()
{
	local cable

	NETWORK=()
	for cable in 0 1; do
		NETWORK+=(-netdev "tap,id=cable$cable,ifname=tap$1$cable,script=no,downscript=no"
			  -device "virtio-net-pci,netdev=cable$cable,romfile=,mac=02:00:00:00:0$1:0$cable")
	done
}

# The peer's kernel may not be this guest's, so its modules are built in a copy.
build_for_peer()
{
	build "the program for both guests" -C selftests/peer
	copy_tree "$WORK/.peer"
	# As /weir, so that ccache shares the work with that kernel's own tests.
	WORK=$WORK/.peer ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) \
		kbuild "the peer's modules" /weir W=1
}

# run_with_peer NAME LIMIT COMMAND: as run_guest. The peer's files are left in
# $RUNS/NAME-rxe, and its log too must be clean.
run_with_peer()
{
	local out=$RUNS/$1-rxe peer rc=0 NETWORK CABLES

	build_for_peer
	lay_cables
	rm -rf "$out"

	plug_in 2
	ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) TYPE=rxe INTERACTIVE='' \
		run_guest "$1-rxe" wall "$2" "scripts/lab/guest/join peer" &
	peer=$!
	plug_in 1
	run_guest "$1" wall "$2" "scripts/lab/guest/join main $3" || rc=$?

	touch "$out/stop"
	wait "$peer" || rc=$?
	exec {CABLES}<&-
	return "$rc"
}
