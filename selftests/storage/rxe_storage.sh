#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs NVMe-oF and iSER with stock rxe on another machine, as initiator and as target.
# lab: peer stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/disk.sh
. "$SELFTESTS/lib/disk.sh"
# shellcheck source=selftests/lib/scsi.sh
. "$SELFTESTS/lib/scsi.sh"
# shellcheck source=selftests/lib/peer.sh
. "$SELFTESTS/lib/peer.sh"

MIB=2 WORKLOAD=round_trip
PEER_VARIABLES+=(MIB NQN NVMET LIO IQN SCSI_MODEL)

prepare()
{
	load_nvme && load_lio iscsi_target_mod ib_isert ib_iser && start_iscsid
}

# export_nvme ADDRESS MIB
export_nvme()
{
	local port=$NVMET/ports/4792

	export_disk "$2"
	[[ $1 = *:* ]] || return 0
	make_directory "$port"
	echo rdma >"$port/addr_trtype"
	echo ipv6 >"$port/addr_adrfam"
	echo "$1" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	make_symlink "$NVMET/subsystems/$NQN" "$port/subsystems/$NQN"
}

login_nvme()
{
	[[ $1 != *:* ]] || local IP4_A=$IP6_A IP4_B=$IP6_B
	connect_disk
}

# target PROTOCOL ADDRESS: prints the name of the file behind the disk.
target()
{
	"export_$1" "$2" "$MIB"
	echo "$BACKING"
}

# initiator PROTOCOL ADDRESS: logs in, and prints the name of the disk.
initiator()
{
	"login_$1" "$2" >&2
	echo "$DISK"
}

# transfer DISK: leaves the data's checksum in $TMP/sum.
transfer()
{
	crosses $((MIB << 20)) $((MIB << 20)) on_a "$WORKLOAD" "$1" "$MIB" >"$TMP/sum"
}

# verified PROTOCOL FAMILY [WRAPPER]: the wrapper runs the transfer, without the login.
verified()
{
	local address=IP$2_B file disk

	# The initiator logs out before the target goes, whichever the peer is.
	[ "$PEER_IS" = A ] || defer on_peer run_deferred
	file=$(on_b target "$1" "${!address}")
	[ "$PEER_IS" = B ] || defer on_peer run_deferred
	disk=$(on_a initiator "$1" "${!address}")

	"${@:3}" transfer "$disk"
	expect "checksum on the target" "$(on_b checksum "$file")" = "$(<"$TMP/sum")"
}

# When rxe retransmits a request, it repeats the fast registrations after it, finds their
# MRs in use and fails its own QP. So under loss rxe gets one request at a time, and its
# login, which has several at once, loses nothing.
lossy_serially()
{
	WORKLOAD=serial_round_trip
	lossy "$@"
}

begin_test nvme iscsid iscsiadm ethtool jq losetup
topo_peer
prepare || skip_all "needs the modules of NVMe-oF, iSER and their targets"
on_peer prepare || bail "the peer cannot serve NVMe-oF and iSER"
ktap_set_plan 8
# Between them, these checks run each address family with each role and each protocol,
# with and without loss.
check "NVMe-oF to rxe, IPv4" slow peer_as server verified nvme 4
check "NVMe-oF to rxe, IPv6, 1 % loss" peer_as server lossy verified nvme 6
check "NVMe-oF from rxe, IPv6" slow peer_as client verified nvme 6
check "NVMe-oF from rxe, IPv4, 1 % loss" peer_as client verified nvme 4 lossy_serially
check "iSER to rxe, IPv6" slow peer_as server verified iser 6
check "iSER to rxe, IPv4, 1 % loss" slow peer_as server lossy verified iser 4
check "iSER from rxe, IPv4" peer_as client verified iser 4
check "iSER from rxe, IPv6, 1 % loss" slow peer_as client verified iser 6 lossy_serially
ktap_finished
