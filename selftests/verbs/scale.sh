#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Measures what idle QPs cost, and how busy ones share a CPU.
# lab: qemu stable backports counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# memory_with CONNECTIONS: prints the bytes that the kernel holds with that many
# connections, without their rings.
memory_with()
{
	"$FLOWS" -x "awk -f $SELFTESTS/lib/memory.awk /proc/meminfo /proc/zoneinfo >$TMP/memory" \
		"$A_TO_B,qps=$1,busy=1,messages=1" >/dev/null
	cut -d ' ' -f 2 "$TMP/memory"
}

# With this many connections, what the kernel allocates only once is a small share.
idle_qps_are_small()
{
	local connections=2500 few many each

	weir_only "limit on a QP's size"
	few=$(memory_with 1)
	many=$(memory_with $((connections + 1)))
	each=$(((many - few) / (2 * connections)))
	note "$each bytes for each QP"
	expect "bytes for each QP" "$each" -le 5120
}

# start_flows SETTINGS: runs flows in a process of their own, until the check ends.
start_flows()
{
	"$FLOWS" -t 10s -x "echo >$TMP/began" "$A_TO_B,$1" >/dev/null &
	defer rm "$TMP/began"
	defer stop_process $!
	until [ -e "$TMP/began" ] || has_exited $!; do
		sleep 0.01
	done
}

timers()
{
	grep -cw task_timer /proc/timer_list || true
}

has_timers()
{
	[ "$(timers)" -gt 0 ]
}

# The QPs stay busy until a timer has been seen, and are idle once their program stops.
idle_qps_have_no_timer()
{
	weir_only "timers of that name"
	start_flows op=write,qps=8,size=4k,depth=1
	wait_for 5 has_timers
	kill -STOP $!
	sleep 0.5
	expect "timers" "$(timers)" = 0
	expect "QPs" "$(on_a rdma resource show qp link "$DEV_A/1" | grep -c 'RC.* RTS')" = 8
}

# small_beside OPERATION: runs one 64-byte READ at a time beside a flood of OPERATION.
# One READ each 200 us makes 2,560 kb/s.
small_beside()
{
	local before

	start_flows "op=$1,size=1m"
	before=$(netdev_bytes)
	# The result depends on where the flood is when the READs begin.
	for _ in 1 2 3 4; do
		run_flows 0 30ms "$A_TO_B,op=read,size=64,depth=1"
		note "$KBPS kb/s beside the flood"
		expect "kb/s of the small QP" "$KBPS" -ge 2560
	done
	expect "bytes of the flood" $(($(netdev_bytes) - before)) -ge 5000000
}

small_messages_share_batches()
{
	local before

	weir_only batches
	before=$(counter "$DEV_A" tx_batches)
	run_perftest ib_send_bw -e -s 64 -n 2000
	expect "batches for 2,000 messages" $(($(counter "$DEV_A" tx_batches) - before)) -le 500
}

# Each of these messages is a batch of its own.
batches_share_acks()
{
	local before

	weir_only batches
	before=$(counter "$DEV_B" tx_packets)
	run_perftest ib_send_bw -e -s 4100 -m 4096 -n 1000
	expect "ACKs for 1,000 messages" $(($(counter "$DEV_B" tx_packets) - before)) -le 500
}

# A READ takes about 25 us. One that waited for more posts would take over 170.
is_never_held_up()
{
	local depth

	weir_only "such a speed"
	for depth in 1 2 3 4 5 8; do
		run_flows 0 20ms "$A_TO_B,op=read,size=64,depth=$depth"
		expect "kb/s at a depth of $depth" "$KBPS" -ge 15000
	done
}

begin_test "$FLOWS" ib_send_bw
MTU=4200 topo_direct
A_TO_B=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B

ktap_set_plan 7
check "an idle QP holds at most 5 KiB beyond its rings" idle_qps_are_small
check "an idle QP runs no timer" idle_qps_have_no_timer
check "a small QP is served beside a flood of WRITEs" small_beside write
check "a small QP is served beside a flood of READs" small_beside read
check "a stream of small messages shares batches" small_messages_share_batches
check "a stream of batches shares ACKs" batches_share_acks
check "a program that waits for its answers is not held up" is_never_held_up
ktap_finished
