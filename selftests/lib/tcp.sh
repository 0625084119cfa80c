# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One endless TCP flow from A to B.

TCP_PORT=5201

# use_tcp ALGORITHM: both ends must have it from the first SYN on, or DCTCP gets no ECN.
use_tcp()
{
	on_a ip route change default via "$IP4_RA" congctl "$1"
	on_b ip route change default via "$IP4_RB" congctl "$1"
}

tcp_is_listening()
{
	[ -n "$(on_b ss -Hltn sport = "$TCP_PORT")" ]
}

tcp_bytes()
{
	on_b ss -Htni sport = "$TCP_PORT" |
		awk -v RS='[ \n]' -F : '$1 == "bytes_received" { n += $2 } END { printf "%.0f\n", n }'
}

# start_tcp ALGORITHM: sets TCP_CLIENT to a PID.
start_tcp()
{
	ip netns exec "$NS_B" iperf3 -s -1 -p "$TCP_PORT" >/dev/null 2>&1 &
	defer stop_process $!
	wait_for 5 tcp_is_listening
	ip netns exec "$NS_A" iperf3 -c "$IP4_B" -p "$TCP_PORT" -t 3600 -C "$1" >/dev/null 2>&1 &
	# shellcheck disable=SC2034
	TCP_CLIENT=$!
	defer stop_process $!
}
