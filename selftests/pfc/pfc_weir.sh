#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weir on a DCB port: its priorities, and what a pause does to its QPs.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

A=198.18.1.1 B=198.18.1.2

# a - b. Each direction's watchdog is off, so that a pause lasts.
network()
{
	add_nodes a b
	cable a b 1 rate 50mbit prio 3 watchdog off
	add_rdma a b
	add_rdma b a
}

pause_a()
{
	start_storm b a
	wait_for 5 stat_is a b tx_prio3_queued_bytes -gt 0
	sleep 0.05
}

resume_a()
{
	stop_process "$STORM"
	send_frames b a 0 "$(pause_frame 0)"
}

# expect_flow PRIORITY
expect_flow()
{
	sleep 0.05
	port_rates a b 0.2
	expect "Mb/s at priority $1" "${TX[$1]}" -ge 40
}

# expect_tags NETDEV PCP: expects that PCP on the RoCE data that node a sends on NETDEV.
expect_tags()
{
	local pcps

	start_capture a "$1" -Q out
	sleep 0.05
	stop_capture
	pcps=$(captured -e | grep '\.4791:' | grep -oP ', p \K\d' | sort -u)
	expect "PCPs on $1" "$pcps" = "$2"
}

# expect_cnp_tags PCP: expects that PCP on the CNPs, of 32 bytes each, that node b hands
# to its port.
expect_cnp_tags()
{
	local pcps

	start_capture b to-a -Q out
	sleep 0.05
	stop_capture
	pcps=$(captured -e | grep '\.4791: UDP, length 32' | grep -oP ', p \K\d' | sort -u)
	expect "PCPs of CNPs" "$pcps" = "$1"
}

# A packet reaches the port with the PCP that the VLAN's map gives for weir's skb->priority.
priority_and_pcp()
{
	local node

	network
	for node in a:b:1 b:a:2; do
		IFS=: read -r node neighbour host <<<"$node"
		at "$node" ip -batch - <<-EOF
		link add link to-$neighbour name vlan up type vlan id 5 egress-qos-map 3:1 4:2 5:7
		address add 198.18.5.$host/24 dev vlan
		EOF
	done
	weirctl cc set dev weir_a dcqcn off
	start_roce a 198.18.5.1 b 198.18.5.2 "$TOS_LOSSLESS"
	has_sent a b 3
	expect_tags to-b 1
	expect_tags wire-b 3

	at a dcb app replace dev to-b dscp-prio 26:4
	expect_flow 4
	expect_tags to-b 2
	expect_tags wire-b 4

	at a dcb app add dev to-b dscp-prio 26:3
	expect_flow 4
	expect_tags to-b 2

	at a dcb app del dev to-b dscp-prio 26:3 26:4
	at a dcb app add dev to-b dgram-port-prio 4791:5
	expect_flow 5
	expect_tags to-b 7
	expect_tags wire-b 5

	set_port a b prio 5 ecn on kmin 1 kmax 1
	weirctl cc set dev weir_a dcqcn on
	weirctl cc set dev weir_b np_cnp_prio 4
	expect_cnp_tags 6
	weirctl cc set dev weir_b np_cnp_prio_mode 1
	expect_cnp_tags 2
}

# The QPs' timeout is 67 ms, so several would be counted in this pause if it used up retries.
paused_qps_wait()
{
	local flow queued

	network
	weirctl cc set dev weir_a dcqcn off
	start_roce a "$A" b "$B" "$TOS_LOSSLESS" -q 16 -u 14
	flow=$SENDER
	has_sent a b 3
	pause_a
	before=$(counter weir_a local_ack_timeout_err)$(counter weir_a tx_packets)
	sleep 1
	queued=$(port_stat a b tx_prio3_queued_bytes)
	note "16 paused QPs hold $queued bytes"
	expect "bytes held" "$queued" -le 200000
	expect "timeouts and packets" \
		"$(counter weir_a local_ack_timeout_err)$(counter weir_a tx_packets)" = "$before"

	resume_a
	expect_flow 3
	not has_exited "$flow"
}

others_pass()
{
	local flow start

	network
	weirctl cc set dev weir_a dcqcn off
	start_roce a "$A" b "$B" "$TOS_LOSSLESS" -q 4
	flow=$SENDER
	has_sent a b 3
	pause_a
	expect_stat a b tx_prio3_queued_bytes -le 200000
	start_roce a "$A" b "$B" 0
	has_sent a b 0
	expect_flow 0
	stop_process "$SENDER"

	# A QP that moves to another priority must stop waiting for the paused one.
	at a dcb app replace dev to-b dscp-prio 26:4
	wait_for 5 stat_is a b tx_prio4_bytes -gt 0
	at a dcb app replace dev to-b dscp-prio 26:3
	sleep 0.1

	start=${EPOCHREALTIME/[.,]}
	kill -KILL "$flow"
	wait "$flow" || true
	expect "us to destroy the QPs" $((${EPOCHREALTIME/[.,]} - start)) -lt 100000
	not grep -q 'type RC' < <(rdma resource show qp link weir_a/1)
	expect_stat a b tx_prio3_queued_bytes -gt 0
}

# Node b marks all that it sends. Node a's data is paused, but a must still answer the marks.
cnps_pass_paused_data()
{
	local handled

	network
	set_port b a prio 3 kmin 1 kmax 1
	# A port marks only when packets queue, so b must not slow down below the port's rate.
	weirctl cc set dev weir_b rp_min_rate 100
	start_roce a "$A" b "$B" "$TOS_LOSSLESS"
	start_roce b "$B" a "$A" "$TOS_LOSSLESS" -c UC
	has_sent b a 3
	pause_a
	handled=$(counter weir_b rp_cnp_handled)
	before=$(port_stat a b tx_prio3_packets)
	sleep 0.05
	expect "CNPs handled" "$(counter weir_b rp_cnp_handled)" -gt "$handled"
	expect_stat a b tx_prio3_packets = "$before"
	expect_stat a b tx_prio6_packets -gt 0
}

# changes DEVICE COUNTER: succeeds if the counter changes within 50 ms.
changes()
{
	local before

	sleep 0.05
	before=$(counter "$@")
	sleep 0.05
	[ "$(counter "$@")" != "$before" ]
}

dcqcn_switches()
{
	network
	set_port a b prio 3 kmin 1 kmax 1
	start_roce a "$A" b "$B" "$TOS_LOSSLESS"
	has_sent a b 3
	wait_for 2 changes weir_a rp_cnp_handled

	weirctl cc set dev weir_b np 0-2,4-7
	not changes weir_b np_cnp_sent
	changes weir_b np_ecn_marked_roce_packets
	weirctl cc set dev weir_a rp 0-2,4-7
	not changes weir_b np_ecn_marked_roce_packets
	expect_flow 3
}

begin_port_test ib_send_bw ss tcpdump
ktap_set_plan 5
check "the APP table gives priority and PCP, live" priority_and_pcp
check "paused QPs hold little, and spend no retries" paused_qps_wait
check "they delay no other priority, and are destroyed at once" others_pass
check "CNPs pass paused data" cnps_pass_paused_data
check "DCQCN is switched by priority, at either end" dcqcn_switches
ktap_finished
