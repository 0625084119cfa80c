#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link goes in good time under kernel consumers that would wait for ever.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"
# shellcheck source=selftests/lib/loads.sh
. "$SELFTESTS/lib/loads.sh"

# goes_within SECONDS PID: a removal that hangs cannot be killed, but that process can.
goes_within()
{
	local start=${EPOCHREALTIME/./} took

	rdma link del "$DEV_A" &
	wait_for $(($1 + 25)) has_exited $! || kill "$2"
	wait $!
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	note "$took ms"
	! time_is_counted || expect "milliseconds" "$took" -le $(($1 * 1000))
}

outstays()
{
	need_consumer skip
	topo_alone
	load_consumer
	hold_device
	goes_within 1 "$HOLDER"
	wait "$HOLDER"
}

# under_writes LOSS: the load checks that the target's disk has every acknowledged write.
under_writes()
{
	load_nvme || skip "needs the nvme-rdma module"
	topo_routed_init_net
	impair "$IF_RA" delay 5ms
	start_nvme_load
	expect_progress
	change_impairment "$IF_RA" delay 5ms loss "$1"
	goes_within 1 "${LOAD_PID[nvme]}"
	stop_loads
}

has_sent()
{
	[ "$(counter "$DEV_A" tx_packets)" -ge "$1" ]
}

# Left to the CM, this removal would never end.
connects_to_nobody()
{
	local pid limit=5

	load_nvme || skip "needs the nvme-rdma module"
	topo_alone
	nvme connect -t rdma -a 192.0.2.9 -s 4420 -n "$NQN" &
	pid=$!
	wait_for 20 has_sent 1
	# It repeats every 4.6 s, which would leave the noise of another clock no room.
	time_is_virtual || sleep 1.5
	# It was 6.2 s.
	! kernel_is_before 6.2 || limit=7
	goes_within "$limit" "$pid"
	not wait "$pid"
}

# The listener's CM answers the second request with an MRA, which asks for 66 s.
connects_to_a_sleeper()
{
	local pid listener

	load_nvme || skip "needs the nvme-rdma module"
	topo_alone
	rping -s -a "$IP4_B" -p 4420 &
	listener=$!
	defer kill -KILL "$listener"
	wait_for 20 rdma_cm_listens
	kill -STOP "$listener"
	nvme connect -t rdma -a "$IP4_B" -s 4420 -n "$NQN" &
	pid=$!
	wait_for 30 has_sent 3
	goes_within 75 "$pid"
	not wait "$pid"
}

# The core sends the event too, but only at the end of a removal. NVMe delays that end.
tells_programs()
{
	local connect removal

	load_nvme || skip "needs the nvme-rdma module"
	topo_alone
	ibv_asyncwatch -d "$DEV_A" >"$TMP/events" &
	defer stop_process $!
	wait_for 20 grep -q "async event FD" "$TMP/events"
	nvme connect -t rdma -a 192.0.2.9 -s 4420 -n "$NQN" &
	connect=$!
	defer stop_process "$connect"
	wait_for 20 has_sent 1
	rdma link del "$DEV_A" &
	removal=$!
	wait_for 20 grep -q IBV_EVENT_DEVICE_FATAL "$TMP/events"
	! has_exited "$connect" || fail "the event came only after the kernel consumer had let go"
	wait "$removal"
}

begin_test nvme rping ibv_asyncwatch losetup "$SELFTESTS/programs/load/disk"
[ "$TYPE" = weir ] || skip_all "$TYPE waits for its consumers"
ktap_set_plan 6
check "one whose peer answers, and which does not let go" outstays
check "an NVMe host that is writing" under_writes 0%
check "an NVMe host that is writing, and whose target has gone silent" under_writes 100%
check "an NVMe host that is connecting to nobody" connects_to_nobody
check "one whose peer has asked it to wait" connects_to_a_sleeper
check "a program gets IBV_EVENT_DEVICE_FATAL at once" tells_programs
ktap_finished
