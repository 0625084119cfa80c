# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The verbs rows, which run perftest. The tcp column runs iperf3, and the floor column runs
# floor/weir_floor.c.

IPERF_PORT=18516

# Headers that a netdev's MTU must hold beside the path MTU.
ROCE_HEADERS=96

is_rdma()
{
	[[ $COLUMN != tcp && $COLUMN != floor ]]
}

# tcp_stream SEGMENT-SIZE: in Gb/s. TCP has no READ or WRITE, so a turn's rows share the result.
tcp_stream()
{
	local command=(timeout "$PATIENCE" iperf3 -p "$IPERF_PORT") pid rc=0

	if [ ! -s "$TMP/tcp-$1" ]; then
		on_b "${command[@]}" -s -1 -B "$IP4_B" >"$TMP/server" 2>&1 &
		pid=$!
		wait_for 60 tcp_listens "$IPERF_PORT" &&
			on_a "${command[@]}" -c "$IP4_B" -B "$IP4_A" -l "$MESSAGE_BYTES" -M "$1" -t "$DURATION" -J \
				>"$TMP/client" 2>&1 || rc=$?
		finish_pair "$pid" "$rc"
		jq -e '.end.sum_received.bits_per_second / 1e9' "$TMP/client" >"$TMP/tcp-$1"
	fi
	cat "$TMP/tcp-$1"
}

# floor PATH-MTU: in Gb/s.
floor()
{
	local parameters=/sys/module/weir_floor/parameters mbps

	echo "$1" >"$parameters/mtu"
	echo "$MESSAGE_BYTES" >"$parameters/size"
	echo $((MESSAGES / 4)) >"$parameters/messages"
	read -r mbps <"$parameters/mbps"
	calculate "$mbps / 1000"
}

# time_perftest TOOL OPTION...: runs perftest up to three times. If it is disturbed while it
# calibrates its clock, it prints a rate of 0 or a time of inf, and still succeeds.
time_perftest()
{
	local try

	for try in 1 2 3; do
		run_perftest "$@"
		[[ $(perftest_result 5) != *[1-9]* ]] || return 0
	done
	fail "$1 could not calibrate its clock in $try tries"
}

# bandwidth read|send|write PATH-MTU [PERFTEST-OPTION]
bandwidth()
{
	local options=(-s "$MESSAGE_BYTES" -m "$2" -n $((MESSAGES / ($2 > 1024 ? 1 : 2))) --noPeak
		       "${@:3}") rate

	# Skip the row if the netdev's MTU is too small: perftest would just lower the path MTU.
	[ "$MTU" -ge $(($2 + ROCE_HEADERS)) ] || return 0
	[ $# = 2 ] || is_rdma || return 0
	[ "$1" = write ] || options+=(-e)
	case $COLUMN in
	tcp) rate=$(tcp_stream "$2") ;;
	floor) rate=$(floor "$2") ;;
	*)
		time_perftest "ib_$1_bw" "${options[@]}"
		# perftest's Gb/s has too few digits, but its message rate has six.
		rate=$(perftest_result 5)
		rate=$(calculate "$rate * $MESSAGE_BYTES * 8 / 1000")
		;;
	esac
	echo "$rate (Gb/s)"
}

# stacked_bandwidth KIND
stacked_bandwidth()
{
	topo_stacked "$1"
	bandwidth send 1024
}

message_rate()
{
	local millions

	is_rdma || return 0
	time_perftest ib_send_bw -e -s 64 -n $((10 * MESSAGES)) --noPeak
	millions=$(perftest_result 5)
	echo "$(calculate "$millions * 1000") (thousands a second)"
}

latency()
{
	is_rdma || return 0
	time_perftest ib_read_lat -e -s 64 -n "$MESSAGES"
	perftest_result 5 | sed 's/$/ median (us)/'
	perftest_result 8 | sed 's/$/ 99th percentile (us)/'
}
