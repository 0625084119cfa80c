# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# SCSI disks that LIO exports, by iSER or SRP. Call these under `set -e`.

LIO=/sys/kernel/config/target
IQN=iqn.2014-08.org.example:weir-test
SCSI_MODEL=weir-test

# load_lio MODULE...
load_lio()
{
	modprobe -a configfs target_core_file sd_mod "$@" &&
		{ mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config; }
}

make_symlink()
{
	ln -s "$1" "$2" && defer rm "$2"
}

# add_lun PORTAL-GROUP MIB: sets BACKING to the file behind it.
add_lun()
{
	local store=$LIO/core/fileio_4791/disk

	BACKING=$(mktemp -p "$TMP")
	truncate -s "$2M" "$BACKING"
	make_directory "${store%/*}"
	make_directory "$store"
	echo "fd_dev_name=$BACKING,fd_dev_size=$(($2 << 20))" >"$store/control"
	echo 1 >"$store/enable"
	echo "$SCSI_MODEL" >"$store/wwn/product_id"
	make_directory "$1/lun/lun_0"
	make_symlink "$store" "$1/lun/lun_0/disk"
}

# Finds the disk by its model, since the machine may have SCSI disks of its own. A new
# disk has its node a moment before it can be opened.
find_scsi_disk()
{
	local block

	for block in /sys/block/sd*; do
		if grep -qs "^$SCSI_MODEL" "$block/device/model" &&
			(: <"/dev/${block##*/}") 2>/dev/null; then
			echo "/dev/${block##*/}"
			return
		fi
	done
	return 1
}

delete_scsi_disk()
{
	echo 1 >"/sys/block/${1##*/}/device/delete"
}

# with_port ADDRESS PORT
with_port()
{
	if [[ $1 = *:* ]]; then
		echo "[$1]:$2"
	else
		echo "$1:$2"
	fi
}

# export_iser ADDRESS MIB
export_iser()
{
	local group=$LIO/iscsi/$IQN/tpgt_1 portal

	portal=$group/np/$(with_port "$1" 3260)
	[ -d "$LIO/iscsi" ] || make_directory "$LIO/iscsi"
	make_directory "${group%/*}"
	make_directory "$group"
	# If a portal group is removed while a session is closing, LIO frees memory that
	# the session still uses.
	defer wait_for 20 not pgrep -x 'iscsi_t[rt]x'
	add_lun "$group" "$2"
	make_directory "$portal"
	echo 1 >"$portal/iser"
	echo 0 >"$group/attrib/authentication"
	echo 1 >"$group/attrib/generate_node_acls"
	echo 0 >"$group/attrib/demo_mode_write_protect"
	echo 1 >"$group/enable"
	defer sh -c "echo 0 >$group/enable"
}

iscsid_listens()
{
	grep -q @ISCSIADM_ABSTRACT_NAMESPACE /proc/net/unix
}

start_iscsid()
{
	! iscsid_listens || return 0
	mkdir -p /run/lock
	echo "InitiatorName=$IQN-initiator" >"$TMP/initiator"
	iscsid -f -i "$TMP/initiator" >"$TMP/iscsid.log" 2>&1 &
	defer stop_process $!
	wait_for 30 iscsid_listens || { cat "$TMP/iscsid.log" >&2; return 1; }
}

# login_iser ADDRESS: sets DISK.
login_iser()
{
	local node=(iscsiadm -m node -T "$IQN" -p "$(with_port "$1" 3260)")

	start_iscsid
	"${node[@]}" -o new >&2
	defer "${node[@]}" -o delete
	"${node[@]}" -o update -n iface.transport_name -v iser
	# With open-iscsi's default of 0, LIO's timer can expire while a new login replaces
	# the session. That timer takes LIO's locks in an order that lockdep reports.
	"${node[@]}" -o update -n node.session.iscsi.DefaultTime2Retain -v 20
	timeout "$PATIENCE" "${node[@]}" --login >&2
	defer "${node[@]}" --logout
	iscsiadm -m session | grep "^iser: .* $IQN " >&2
	DISK=$(wait_for 30 find_scsi_disk)
	# If the logout has to delete the disk, Linux 6.12 may warn of a flush from its
	# workqueue.
	defer delete_scsi_disk "$DISK"
}
