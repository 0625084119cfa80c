# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The NVMe-oF rows, which run fio. The disk is a null_blk, so that all the work is the transport's.

NQN=nqn.2014-08.org.example:weir-bench
NULL_DISK=weir_bench

# add_null_disk NAME
add_null_disk()
{
	local config=/sys/kernel/config

	load_for_scope modprobe -a configfs nvmet-rdma nvmet-tcp
	load_for_scope modprobe null_blk nr_devices=0
	if ! mountpoint -q "$config"; then
		mount -t configfs none "$config"
		defer umount "$config"
	fi
	make_directory "$config/nullb/$1"
	echo 1 >"$config/nullb/$1/power"
	wait_for 20 test -b "/dev/$1"
}

prepare_storage()
{
	in_init_net
	load_for_scope modprobe -a nvme-rdma nvme-tcp
	at_b add_null_disk "$NULL_DISK"
}

use_disk()
{
	local transport=rdma id host

	[ "$COLUMN" != tcp ] || transport=tcp
	use_column
	# A read of null_blk returns stale memory, so only this host's NQN may connect.
	read -r id </proc/sys/kernel/random/uuid
	host=nqn.2014-08.org.nvmexpress:uuid:$id
	at_b export_device "/dev/$NULL_DISK" "$transport" "$host"
	connect_disk "$transport" --hostnqn="$host" --hostid="$id"
}

# disk_load PATTERN BLOCK-SIZE
disk_load()
{
	local way=${1#rand} before bytes iops bandwidth figures

	before=$(netdev_bytes)
	on_a timeout "$PATIENCE" fio --name=bench --filename="$DISK" --size=1G --direct=1 \
		--ioengine=libaio --iodepth=16 --rw="$1" --bs="$2" --norandommap --time_based \
		--runtime="${FIO_MS}ms" --clocksource=clock_gettime --eta=never \
		--output-format=json --output="$TMP/fio.json" >&2
	figures=$(fio_result "$way | [.io_bytes, .iops / 1e3, .bw_bytes * 8 / 1e9][]" | xargs)
	read -r bytes iops bandwidth <<<"$figures"
	# Traffic between two addresses of one host could have gone by loopback.
	expect "bytes on the wire" "$(netdev_bytes)" -ge $((before + bytes))
	if [ "$1" = "$way" ]; then
		echo "$bandwidth (Gb/s)"
	else
		echo "$iops (thousands a second)"
	fi
}
