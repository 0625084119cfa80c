#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link goes within five seconds under kernel consumers that would wait for ever.
# lab: counted long-backports long-debug

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"

# goes_in_time PID: a removal that hangs cannot be killed, but that process can.
goes_in_time()
{
	local start=${EPOCHREALTIME/./} took

	rdma link del "$DEV_A" &
	wait_for 30 has_exited $! || kill "$1"
	wait $!
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	note "$took ms"
	! time_is_counted || expect "milliseconds" "$took" -le 5000
}

outstays()
{
	need_consumer skip
	topo_alone
	load_consumer
	hold_device
	goes_in_time "$HOLDER"
	wait "$HOLDER"
}

has_asked()
{
	[ "$(counter "$DEV_A" tx_packets)" -gt 0 ]
}

# Left to the CM, this removal would never end.
connects_to_nobody()
{
	local pid

	load_nvme || skip "needs the nvme-rdma module"
	topo_alone
	nvme connect -t rdma -a 192.0.2.9 -s 4420 -n "$NQN" &
	pid=$!
	wait_for 20 has_asked
	# It repeats every 4.6 s, which would leave this clock's noise no room.
	sleep 1.5
	goes_in_time "$pid"
	not wait "$pid"
}

begin_test nvme
[ "$TYPE" = weir ] || skip_all "$TYPE waits for its consumers"
ktap_set_plan 2
check "one whose peer answers, and which does not let go" outstays
check "an NVMe host that is connecting to nobody" connects_to_nobody
ktap_finished
