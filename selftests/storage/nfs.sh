#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the kernel's NFS client and server over RDMA, and compares both copies of the data.
# lab: stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/disk.sh
. "$SELFTESTS/lib/disk.sh"

# The server's state belongs to B's namespace, but needs mounts of its own too,
# so that the machine's exports and rpcbind are left alone.
on_server()
{
	nsenter -t "$SERVER" -m -n "$@"
}

server_is_apart()
{
	[ -e "$TMP/apart" ]
}

start_server()
{
	mkdir "$TMP/export" "$TMP/mount" &&
		mount -t tmpfs tmpfs "$TMP/export" && defer umount "$TMP/export" || return
	# shellcheck disable=SC2016
	ip netns exec "$NS_B" unshare -m sh -ec '
		mount -t tmpfs tmpfs /run
		mount -t tmpfs tmpfs /var/lib/nfs
		mount -t nfsd nfsd /proc/fs/nfsd
		mkdir /run/rpcbind /var/lib/nfs/v4recovery
		touch /var/lib/nfs/etab /var/lib/nfs/rmtab "$1"
		exec rpcbind -f' - "$TMP/apart" &
	SERVER=$!
	disown
	wait_for 30 server_is_apart && wait_for 30 tcp_listens 111 &&
		on_server exportfs -i -o rw,fsid=0,no_root_squash,insecure,no_subtree_check \
			"*:$TMP/export" &&
		on_server rpc.mountd &&
		on_server rpc.nfsd --rdma=20049 --grace-time 10 --lease-time 10 4 &&
		defer on_server rpc.nfsd 0
}

# mounted SOURCE OPTIONS
mounted()
{
	local name=file.$BASHPID

	# `ip netns exec` has a mount namespace of its own, where the mount would stay.
	timeout "$PATIENCE" nsenter --net="/run/netns/$NS_A" \
		mount -t nfs -o "port=20049,soft,$2" "$1" "$TMP/mount"
	defer umount "$TMP/mount"
	grep "$TMP/mount .*proto=rdma" /proc/mounts
	stores "$TMP/mount/$name" "$TMP/export/$name" 4
}

begin_test mount.nfs rpc.nfsd rpc.mountd rpcbind exportfs nsenter unshare ss
modprobe -a nfsd nfsv3 nfsv4 rpcrdma || skip_all "needs the nfsd, nfs and rpcrdma modules"
topo_routed
start_server >"$TMP/log" 2>&1 || bail "cannot start the NFS server: $(<"$TMP/log")"
ktap_set_plan 2
check "NFS 3 over IPv4" mounted "$IP4_B:$TMP/export" vers=3,proto=rdma,mountproto=tcp,nolock
check "NFS 4.2 over IPv6" mounted "[$IP6_B]:/" vers=4.2,proto=rdma6
ktap_finished
