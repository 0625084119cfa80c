# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs rping and perftest from A, the client, to B.

# The seconds to allow a program, which can be this slow when emulated under KASAN.
PATIENCE=120

rdma_cm_listens()
{
	[[ $(on_b rdma resource show cm_id) = *LISTEN* ]]
}

tcp_listens()
{
	[ -n "$(on_b ss -Hltn "sport = $1")" ]
}

# finish_pair SERVER-PID CLIENT-STATUS
finish_pair()
{
	local server=0

	[ "$2" = 0 ] || pkill -P "$1" || true
	wait "$1" || server=$?
	[ "$server$2" != 00 ] || return 0
	tail -n 15 "$TMP/server" "$TMP/client" >&2
	echo "exit status: server $server, client $2" >&2
	return 1
}

# run_rping SOURCE DESTINATION COUNT SIZE: both ends compare the data.
run_rping()
{
	local options=(-a "$2" -C "$3" -S "$4" -V) pid rc=0

	on_b timeout "$PATIENCE" rping -s "${options[@]}" >"$TMP/server" 2>&1 &
	pid=$!
	wait_for 60 rdma_cm_listens &&
		on_a timeout "$PATIENCE" rping -c -v -I "$1" "${options[@]}" \
			>"$TMP/pings" 2>"$TMP/client" || rc=$?
	finish_pair "$pid" "$rc" || return

	# rping exits with 0 after some failures, so count what it echoed.
	expect "pings echoed" "$(grep -c '^ping data' "$TMP/pings")" = "$3"
	not grep mismatch "$TMP/server" "$TMP/client"
}

# run_perftest TOOL OPTION...: over IPv4, or IPv6 if FAMILY is 6. The client's
# report is left in $TMP/client.
run_perftest()
{
	local gid_a=GID${FAMILY:-4}_A gid_b=GID${FAMILY:-4}_B pid rc=0
	local command=(timeout "$PATIENCE" "$@" -F)

	[[ $1 != *_bw ]] || command+=(--report_gbits)
	on_b "${command[@]}" -d "$DEV_B" -x "${!gid_b}" >"$TMP/server" 2>&1 &
	pid=$!
	wait_for 60 tcp_listens 18515 &&
		on_a "${command[@]}" -d "$DEV_A" -x "${!gid_a}" "$IP4_B" \
			>"$TMP/client" 2>&1 || rc=$?
	finish_pair "$pid" "$rc"
}

# perftest_result COLUMN: prints a column of the client's report. Column 2 is the
# iterations. For bandwidth, 4 is Gb/s and 5 is millions of messages a second; for
# latency, 5 is the median in microseconds.
perftest_result()
{
	awk -v column="$1" '
		header && $1 ~ /^[0-9]+$/ { print $column; found = 1; exit }
		/#bytes/ { header = 1 }
		END { exit !found }' "$TMP/client"
}

# start_flow TOOL OPTION...: runs perftest over IPv4 until the check ends. Sets
# FLOW_PIDS to the server and the client.
start_flow()
{
	local command=("$@" -F -n 5000000) before

	before=$(netdev_bytes)
	ip netns exec "$NS_B" "${command[@]}" -d "$DEV_B" -x "$GID4_B" >"$TMP/server" 2>&1 &
	FLOW_PIDS=($!)
	defer stop_process $!
	wait_for 60 tcp_listens 18515 || return
	ip netns exec "$NS_A" "${command[@]}" -d "$DEV_A" -x "$GID4_A" "$IP4_B" >"$TMP/client" 2>&1 &
	FLOW_PIDS+=($!)
	defer stop_process $!
	wait_for 60 netdev_bytes_exceed $((before + 1000000))
}

netdev_bytes()
{
	on_a cat "/sys/class/net/$IF_A/statistics/"{rx,tx}_bytes | {
		read -r rx && read -r tx && echo $((rx + tx))
	}
}

netdev_bytes_exceed()
{
	[ "$(netdev_bytes)" -gt "$1" ]
}

# A zombie counts as exited: it has closed its files, and so holds no QP.
has_exited()
{
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } = Z* ]]
}

stop_process()
{
	kill -KILL "$1" 2>/dev/null || true
	wait_for 30 has_exited "$1"
}

# megabits GIGABITS: converts perftest's Gb/s to a whole number of Mb/s.
megabits()
{
	awk -v rate="$1" 'BEGIN { printf "%.0f\n", rate * 1000 }'
}
