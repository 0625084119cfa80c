#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs NVMe-oF with many queues that share the target's receive queues.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"

CONTROLLERS=8

reload_target()
{
	rmmod nvmet_rdma && modprobe nvmet_rdma "$@"
}

# resources KIND [FILTER...]: prints how many of these the target's device has.
resources()
{
	rdma -j resource show "$@" | jq "map(select(.ifname == \"$DEV_B\")) | length"
}

# A controller gets no more queues of a kind than there are CPUs, so connect several
# controllers, as paths to one disk.
connect_many()
{
	local i request=transport=rdma,traddr=$IP4_B,trsvcid=4420,host_traddr=$IP4_A,nqn=$NQN

	request+=,duplicate_connect,nr_io_queues=2,nr_write_queues=2,queue_size=16
	request+=,ctrl_loss_tmo=0,keep_alive_tmo=60
	defer nvme disconnect -n "$NQN"
	for ((i = 0; i < CONTROLLERS; i++)); do
		# Debian 12's nvme-cli ignores --duplicate-connect.
		echo "$request" >/dev/nvme-fabrics
	done
	DISK=$(wait_for 30 find_disk)
	echo round-robin >"/sys/block/${DISK##*/}/device/iopolicy"
}

busy_paths()
{
	awk '$5 > 0 { n++ } END { print n + 0 }' "/sys/block/${DISK%n*}"c*n*/stat
}

shared()
{
	local bytes=$((8 << 20))

	[ "$(cat /sys/module/nvme_core/parameters/multipath)" = Y ] || skip "needs NVMe multipath"
	export_disk 8
	connect_many
	# Without SRQs in the device, the target would quietly do without.
	expect "SRQs on the target" "$(resources srq)" -gt 0
	expect "QPs on the target" "$(resources qp type RC)" -ge $((3 * CONTROLLERS))
	note "$(resources qp type RC) QPs on $(resources srq) SRQs"

	crosses "$bytes" "$bytes" write_and_verify 8
	expect "bytes verified" "$(fio_result read.io_bytes)" -ge "$bytes"
	expect "controllers that wrote" "$(DISK=${DISK##*/} busy_paths)" = "$CONTROLLERS"
	dd if="$DISK" bs=1M iflag=direct status=none | cmp - "$BACKING"

	nvme disconnect -n "$NQN"
	wait_for 30 no_qps_left
}

no_qps_left()
{
	[ "$(resources qp type RC)" = 0 ]
}

begin_test nvme fio jq losetup
load_nvme || skip_all "needs the nvme-rdma, nvmet-rdma and loop modules"
reload_target use_srq=1 || skip_all "needs an nvmet-rdma module that nothing else uses"
defer reload_target
topo_routed_init_net
ktap_set_plan 1
check "$CONTROLLERS controllers on SRQs, verified and seen on the wire" shared
ktap_finished
