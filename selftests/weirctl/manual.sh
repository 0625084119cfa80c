#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the manual's examples as they are written, on one host.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/scsi.sh
. "$SELFTESTS/lib/scsi.sh"
# shellcheck source=selftests/lib/manual.sh
. "$SELFTESTS/lib/manual.sh"

add_eth0()
{
	ip link add eth0 up type veth peer name eth1
	defer ip link del eth0
	ip link set eth1 up
}

has_gid_for()
{
	ibv_devinfo -v -d weir0 | grep -F "::ffff:$1," >/dev/null
}

add_weir0()
{
	add_eth0
	ip address add 192.0.2.2/24 dev eth0
	rdma link add weir0 type weir netdev eth0
	wait_for 20 has_gid_for 192.0.2.2
}

# reaches DISK FILE: checks that data written to DISK arrives in the target's FILE.
reaches()
{
	head -c 64K /dev/urandom >"$TMP/data"
	dd if="$TMP/data" of="$1" bs=64K oflag=direct status=none
	cmp -n 64K "$TMP/data" "$2"
	expect "READs by the target" "$(counter weir0 rx_read_requests)" -gt 0
}

lio_disk()
{
	SCSI_MODEL=FILEIO find_scsi_disk
}

nvme_over_fabrics()
{
	add_weir0
	example storage NVMe-oF
	example storage NVMe-oF 2
	reaches "$(NQN=nqn.2014-08.org.example:disk wait_for 30 find_disk)" /var/tmp/nvme.img
	example storage NVMe-oF 3
}

iser()
{
	local disk

	add_weir0
	modprobe sd_mod
	start_iscsid
	example storage iSER
	example storage iSER 2
	disk=$(wait_for 30 lio_disk)
	reaches "$disk" /var/tmp/iser.img
	delete_scsi_disk "$disk"
	example storage iSER 3
}

first_screen()
{
	add_eth0
	ip address add 192.0.2.2/24 dev eth0
	# shellcheck disable=SC2317
	sudo() { "$@"; }
	export -f sudo
	example ../README weir 3 | grep '^No findings'
}

addressing()
{
	add_eth0
	example networks "Addressing and routing"
	not rdma link show weir0/1
	example networks "Routes and ECMP"
	expect policy "$(sysctl -n net.ipv4.fib_multipath_hash_policy)" = 1
}

tuning()
{
	add_weir0
	example congestion Tuning | grep np_cnp_sent
	example congestion Tuning 2
	expect profile "$(weirctl -j cc show dev weir0 | jq -r '.[0].profile')" = auto
}

marking_bottleneck()
{
	add_eth0
	example congestion "DCQCN and its tuning"
	tc qdisc show dev eth1 | grep '^qdisc red .* ecn'
}

monitoring()
{
	add_weir0
	example monitoring Monitoring | grep np_cnp_sent
	example monitoring "Traffic and congestion" >"$TMP/samples"
	expect samples "$(jq -s length "$TMP/samples")" = 4
}

open_mpi()
{
	command -v mpirun >/dev/null || skip "needs Open MPI"
	add_weir0
	export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
	(cd "$SELFTESTS/.." && example mpi "Open MPI" 2) >"$TMP/ranks"
	expect "ranks with the right sums" "$(grep -c 'the sums are right' "$TMP/ranks")" = 2
}

lossless()
{
	add_eth0
	load_swdcb
	example pfc "A host"
	expect "the priorities with PFC" "$(weirctl -j qos show dev dcb0 | jq -c '.[0].pfc')" = '[3]'
	example distance "The boundary"
	expect boundary "$(weirctl -j port show dev dcb0 | jq '.[0].boundary')" = true
}

begin_test nvme iscsid jq
# The examples leave their targets behind, and take common names.
[ -n "${CLOCK:-}" ] || skip_all "needs a guest of the lab"
{ load_nvme && load_lio iscsi_target_mod; } || skip_all "needs the NVMe-oF and LIO modules"
mount -t tmpfs none /var/tmp || bail "cannot mount /var/tmp"
defer umount -l /var/tmp
ktap_set_plan 9
check "the README" first_screen
check "addressing and routing" addressing
check "a marking bottleneck" marking_bottleneck
check "tuning DCQCN" tuning
check "monitoring" monitoring
check "Open MPI" open_mpi
check "a lossless host, and a boundary" lossless
check "NVMe-oF" nvme_over_fabrics
check "iSER" iser
ktap_finished
