# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A second guest that runs stock rxe, with two cables to the first: one for
# commands, and one that the tests may address and impair as they like.

# plug_in DIRECTORY END OTHER-END: sets QEMU's options for the network devices.
plug_in()
{
	local cable ends

	NETWORK=()
	for cable in 0 1; do
		ends=local.type=unix,local.path=$1/$2-$cable
		ends+=,remote.type=unix,remote.path=$1/$3-$cable
		NETWORK+=(-netdev "dgram,id=cable$cable,$ends"
			  -device "virtio-net-pci,netdev=cable$cable,romfile=,mac=02:00:00:00:0$2:0$cable")
	done
}

# The peer's kernel may not be this guest's, so its swdcb is built in a copy.
build_for_peer()
{
	build "the program for both guests" -C selftests/peer
	copy_tree "$WORK/.peer"
	ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) kbuild swdcb /weir/.peer/drivers/net/swdcb
}

# run_with_peer NAME LIMIT COMMAND: as run_guest. The peer's files are left in
# $RUNS/NAME-rxe, and its log too must be clean.
run_with_peer()
{
	local out=$RUNS/$1-rxe sockets peer rc=0 NETWORK

	build_for_peer
	# A socket's path must be short, which the cache's may not be.
	sockets=$(mktemp -d /tmp/weir-cables.XXXXXX)
	rm -rf "$out"

	plug_in "$sockets" 2 1
	ROOT=$MAIN_ROOT RELEASE=$(kernel_release backports) TYPE=rxe INTERACTIVE='' \
		run_guest "$1-rxe" wall "$2" "scripts/lab/guest/join peer" &
	peer=$!
	plug_in "$sockets" 1 2
	run_guest "$1" wall "$2" "scripts/lab/guest/join main $3" || rc=$?

	touch "$out/stop"
	wait "$peer" || rc=$?
	rm -r "$sockets"
	return "$rc"
}
