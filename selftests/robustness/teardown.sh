#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Removes links, netdevs, namespaces and the module from under programs that hold busy QPs.
# lab: long-stable stress parallel

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

link_is_gone()
{
	! rdma link show "$1/1" >/dev/null 2>&1
}

delete_link()
{
	on_a rdma link del "$DEV_A"
}

delete_netdev()
{
	on_a ip link del "$IF_A"
}

# The program in A holds its namespace, which therefore goes only once the program is killed.
delete_namespace()
{
	ip netns del "$NS_A"
	kill -KILL "${FLOW_PIDS[1]}"
}

unload()
{
	defer load_driver
	rmmod rdma_weir
}

# under_traffic ACTION TOOL
under_traffic()
{
	local pid start took

	weir_only "way to take a device from its programs"
	topo_routed
	# A slow port keeps packets queued and requests outstanding.
	impair "$IF_RA" rate 20mbit
	impair "$IF_RB" rate 20mbit
	start_flow "$2" -e -q 2 -u 20
	expect "RC QPs" "$(rdma resource show qp link "$DEV_A/1" | grep -c 'type RC')" = 2

	# Stopped programs cannot release the device by exiting at the first error, and
	# the requests that they have posted take seconds more to cross.
	kill -STOP "${FLOW_PIDS[@]}"
	start=${EPOCHREALTIME/./}
	"$1"
	wait_for "$PATIENCE" link_is_gone "$DEV_A"
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	note "$1: $took ms"
	# Without help from the driver, the removal would wait for the stopped programs for ever.
	! time_is_counted || expect "milliseconds" "$took" -le 5000

	for pid in "${FLOW_PIDS[@]}"; do
		stop_process "$pid"
	done
}

# Deleting A's namespace deletes both ends of the veth, and so B's link too.
orphaned_namespace()
{
	topo_direct
	ip netns del "$NS_A"
	wait_for "$PATIENCE" link_is_gone "$DEV_A"
	wait_for "$PATIENCE" link_is_gone "$DEV_B"
}

begin_test ib_send_bw ib_read_bw ss
driver_has_namespaces || skip_all "this kernel's rxe has no namespaces"
ktap_set_plan 5
check "delete the link" under_traffic delete_link ib_send_bw
check "delete the netdev" under_traffic delete_netdev ib_read_bw
check "delete the namespace" under_traffic delete_namespace ib_send_bw
check "unload the module" under_traffic unload ib_read_bw
check "delete an idle namespace" orphaned_namespace
ktap_finished
