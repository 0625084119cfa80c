# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The rows that measure scaling: with CPUs, QPs, memory and competing traffic.

# flows_between FILE 'PREFIX...' SETTINGS OPTION...: one group of flows from A to B.
flows_between()
{
	local prefix

	read -ra prefix <<<"$2"
	"${prefix[@]}" "$FLOWS" "${@:4}" "from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B,$3" >"$1" ||
		fail "$(tail -n 1 "$1")"
}

# total_gbps FILE...
total_gbps()
{
	awk '$1 == "total" { sum += $5 } END { print sum / 1000 }' "$@"
}

# two_cpus OPERATION: each process holds both ends of its connection, and is pinned to a CPU.
two_cpus()
{
	local time=(-w 500ms -t $((2 * DURATION)).5s) one two

	flows_between "$TMP/cpu0" 'taskset -c 0' "op=$1" "${time[@]}"
	one=$(total_gbps "$TMP/cpu0")

	# The two processes wait for each other at the FIFO, so that they start together.
	mkfifo "$TMP/start"
	defer rm "$TMP/start"
	flows_between "$TMP/cpu1" 'taskset -c 1' "op=$1" "${time[@]}" \
		-x "timeout $PATIENCE cat $TMP/start" &
	flows_between "$TMP/cpu0" 'taskset -c 0' "op=$1" "${time[@]}" \
		-x "timeout $PATIENCE tee $TMP/start </dev/null"
	wait $!
	two=$(total_gbps "$TMP"/cpu[01])

	echo "$one one QP on one CPU (Gb/s)"
	echo "$two two QPs on two CPUs (Gb/s)"
	echo "$(calculate "$two / $one") two over one"
}

# many_qps OPERATION: times a fixed amount of work to its end. A fixed interval would
# miss the thousand messages that are still in flight when the interval ends.
many_qps()
{
	local one many

	flows_between "$TMP/flows" '' "op=$1,messages=1000" -t 4s
	one=$(total_gbps "$TMP/flows")
	flows_between "$TMP/flows" '' "op=$1,qps=10000,busy=1000,depth=4,messages=6" -t 4s
	many=$(total_gbps "$TMP/flows")

	echo "$one one QP (Gb/s)"
	echo "$many 1,000 busy QPs of 10,000 (Gb/s)"
	echo "$(calculate "100 * $many / $one") those over one QP (%)"
}

# hold_qps COUNT: prints the kernel's memory use, from memory.awk, with COUNT connections open.
hold_qps()
{
	# The previous run's memory is freed only after an RCU grace period.
	sleep 2
	flows_between "$TMP/flows" '' "qps=$1,busy=1,messages=1" \
		-x "awk -f $SELFTESTS/lib/memory.awk /proc/meminfo /proc/zoneinfo >$TMP/memory"
	cat "$TMP/memory"
}

# qp_cost COUNT: a connection has a QP at each end. The process, its CQs and its
# MRs cancel out against a run with one connection.
qp_cost()
{
	local qps=$((2 * ($1 - 1))) few many

	few=$(hold_qps 1)
	many=$(hold_qps "$1")
	awk -v count="$1" '$1 == "total" { print $NF / 1e3, "set-up of both ends (ms)"
		print $NF / count / 2, "set-up of each (us)" }' "$TMP/flows"
	echo "$(calculate "(${many% *} - ${few% *}) / $qps") rings of each (bytes)"
	echo "$(calculate "(${many#* } - ${few#* }) / $qps") other kernel memory of each (bytes)"
}

# registration MIB
registration()
{
	"$BENCH/mr/register" "$DEV_A" "$@" | sed 's/$/ (ms)/'
}

# latency_beside [OPERATION]: measures latency beside a flood of 64 KiB messages of
# OPERATION. The flood has a QP and processes of its own.
latency_beside()
{
	if [ $# != 0 ]; then
		mkdir -p "$TMP/bulk"
		TMP=$TMP/bulk start_flow "ib_$1_bw" -e -s 65536 --noPeak
	fi
	latency
	perftest_result 6 | sed 's/$/ mean (us)/'
	perftest_result 4 | sed 's/$/ maximum (us)/'
	[ $# = 0 ] || ! has_exited "${FLOW_PIDS[1]}" || fail "the flood ended: $(<"$TMP/bulk/client")"
}
