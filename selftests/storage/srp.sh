#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the kernel's SRP initiator and LIO, and compares both copies of the data.
# lab: stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/disk.sh
. "$SELFTESTS/lib/disk.sh"
# shellcheck source=selftests/lib/scsi.sh
. "$SELFTESTS/lib/scsi.sh"
# shellcheck source=selftests/lib/loads.sh
. "$SELFTESTS/lib/loads.sh"

PORT=5555

export_srp()
{
	local gid group

	# Only a port named by its GUID matches ACLs by IP address, and the address
	# that ib_srpt looks up is its own.
	gid=$(<"/sys/class/infiniband/$DEV_B/ports/1/gids/0")
	group=$LIO/srpt/${gid:20}/${gid:20}
	[ -d "$LIO/srpt" ] || make_directory "$LIO/srpt"
	echo "$PORT" >"$LIO/srpt/discovery_auth/rdma_cm_port"
	defer stop_listening
	make_directory "${group%/*}"
	make_directory "$group"
	add_lun "$group" "$1"
	make_directory "$group/acls/$IP4_B"
	make_directory "$group/acls/$IP4_B/lun_0"
	make_symlink "$group/lun/lun_0" "$group/acls/$IP4_B/lun_0/disk"
	echo 1 >"$group/enable"
}

stop_listening()
{
	echo 0 >"$LIO/srpt/discovery_auth/rdma_cm_port"
}

login_srp()
{
	local guid

	# The target identifies itself by the GUID of the first device that it saw.
	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	guid=${guid#0x}
	echo -n "id_ext=$guid,ioc_guid=$guid,src=$IP4_A,dest=$IP4_B:$PORT" \
		>"/sys/class/infiniband_srp/srp-$DEV_A-1/add_target"
	defer logout_srp
	DISK=$(wait_for 30 find_scsi_disk)
}

logout_srp()
{
	local host

	for host in /sys/class/scsi_host/*; do
		if grep -qsxF "$DEV_A" "$host/local_ib_device"; then
			echo 1 >"/sys/class/srp_remote_ports/port-${host##*/host}:1/delete"
		fi
	done
	wait_for 20 has_no_connection
}

has_no_connection()
{
	[[ $(rdma resource show qp link "$DEV_A/1" 2>&1) != *"type RC"* ]]
}

verified()
{
	export_srp 4
	login_srp
	stores "$DISK" "$BACKING" 4
}

# SRP does not give up the commands of a QP that fails, so none may be left in flight.
removed_under_writes()
{
	local start took

	weir_only "removal under a consumer"
	impair "$IF_RA" delay 5ms
	export_srp 1
	login_srp
	start_load srp disk "$DISK" "$BACKING"
	expect_progress

	start=${EPOCHREALTIME/./}
	rdma link del "$DEV_A"
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	note "$took ms"
	! time_is_counted || expect milliseconds "$took" -le 1000
	stop_loads
}

begin_test "$SELFTESTS/programs/load/disk"
# While loaded, these modules keep QPs and an SRQ on every device, which other tests
# would count.
[ -d /sys/module/ib_srpt ] || defer modprobe -r ib_srpt ib_srp
load_lio ib_srpt ib_srp || skip_all "needs the ib_srp, ib_srpt and target_core_file modules"
topo_routed_init_net
ktap_set_plan 2
check "written, read back and seen on the wire" verified
check "a link is deleted under writes" removed_under_writes
ktap_finished
