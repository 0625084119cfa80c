# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An NVMe-oF disk that B exports and A uses. Needs topo_routed_init_net.

NQN=nqn.2014-08.org.example:weir-test
NVMET=/sys/kernel/config/nvmet

load_nvme()
{
	modprobe -a configfs loop nvmet-rdma nvme-rdma &&
		{ mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config; }
}

make_directory()
{
	mkdir "$1" && defer rmdir "$1"
}

# This avoids a lockdep report about nvmet. If a command overtakes the CM's last
# message, nvmet takes its configuration lock inside that connection's handler_mutex.
# Closing a port takes the listener's handler_mutex, which is of the same class, in the
# opposite order. A listener that has lost its device is closed without that lock.
replace_link_b()
{
	on_b rdma link del "$DEV_B" || return 0
	on_b rdma link add "$DEV_B" type "$TYPE" netdev "$IF_B"
	wait_gid "$NS_B" "$DEV_B" "$IP4_B"
}

# export_disk MIB: sets BACKING to the file behind it. Call under `set -e`.
export_disk()
{
	local loop

	BACKING=$(mktemp -p "$TMP")
	truncate -s "$1M" "$BACKING"
	loop=$(losetup -f --show "$BACKING")
	defer losetup -d "$loop"
	export_device "$loop"
}

# export_device DEVICE [TRANSPORT [HOST-NQN]]: exports it to that host, or else to any.
export_device()
{
	local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/4791

	make_directory "$subsystem"
	if [ -n "${3:-}" ]; then
		make_directory "$NVMET/hosts/$3"
		ln -s "$NVMET/hosts/$3" "$subsystem/allowed_hosts/$3"
		defer rm "$subsystem/allowed_hosts/$3"
	else
		echo 1 >"$subsystem/attr_allow_any_host"
	fi
	make_directory "$subsystem/namespaces/1"
	echo "$1" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"

	make_directory "$port"
	echo "${2:-rdma}" >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "$IP4_B" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems/$NQN"
	defer rm "$port/subsystems/$NQN"
	[ ! -e /proc/lockdep ] || defer replace_link_b
}

# Finds the disk by its NQN, since the machine may have NVMe disks of its own.
find_disk()
{
	local block

	for block in /sys/block/nvme*; do
		if grep -qsxF "$NQN" "$block/device/subsysnqn" &&
			(: <"/dev/${block##*/}") 2>/dev/null; then
			echo "/dev/${block##*/}"
			return
		fi
	done
	return 1
}

# connect_disk [TRANSPORT [NVME-OPTION...]]: sets DISK.
# shellcheck disable=SC2120
connect_disk()
{
	nvme connect -t "${1:-rdma}" -a "$IP4_B" -s 4420 -w "$IP4_A" -n "$NQN" \
		--queue-size=32 --ctrl-loss-tmo=0 --keep-alive-tmo=60 "${@:2}" >/dev/null || return
	defer nvme disconnect -n "$NQN"
	DISK=$(wait_for 30 find_disk)
}

# write_and_verify MIB: fio's report is left in $TMP/fio.json.
write_and_verify()
{
	timeout $((2 * PATIENCE)) fio --name=verify --filename="$DISK" --size="$1M" \
		--direct=1 --ioengine=libaio --iodepth=16 --rw=randwrite --bsrange=4k-256k \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --clocksource=clock_gettime \
		--eta=never --output-format=json --output="$TMP/fio.json"
}

# fio_result PATH: prints a member of fio's report, such as read.io_bytes.
fio_result()
{
	jq -e ".jobs[0].$1" "$TMP/fio.json"
}
