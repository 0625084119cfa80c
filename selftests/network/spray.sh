#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which source ports a QP uses, as tshark reads them, with and without "spray on".

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

set_cc()
{
	weirctl cc set dev "$1" "$2" "$3"
	defer weirctl cc set dev "$1" spray off selective on
}

# capture COMMAND...: keeps the headers of what A sends meanwhile.
capture()
{
	local pid

	rm -f "$TMP/log"
	ip netns exec "$NS_R" tcpdump -i "$IF_RA" -Q in -Z root -s 96 -B 8192 --immediate-mode \
		-w "$TMP/pcap" udp 2>"$TMP/log" &
	pid=$!
	defer stop_process "$pid"
	wait_for 60 grep -qs 'listening on' "$TMP/log"
	"$@"
	kill "$pid"
	wait "$pid"
}

# distinct FIELD [FILTER]: counts its values among the packets that carry data.
distinct()
{
	tshark -n -r "$TMP/pcap" -Y "frame.len > 1000 ${2:+&& $2}" -T fields -e "$1" | sort -u | wc -l
}

# transfer OPERATION
transfer()
{
	run_flows 0 10s "$A_TO_B,op=$1,mtu=1024,messages=64"
}

one_port_by_default()
{
	local advice

	advice=$(counter "$DEV_A" tx_advice)
	capture transfer write
	expect "ports" "$(distinct udp.srcport)" = 1
	expect "advice" "$(counter "$DEV_A" tx_advice)" = "$advice"
}

many_ports()
{
	set_cc "$DEV_A" spray on
	capture transfer "$1"
	expect "ports" "$(distinct udp.srcport)" -ge 48
	expect "ports below 49152" "$(distinct udp.srcport 'udp.srcport < 49152')" = 0
	expect "ICRC errors" "$(counter "$DEV_B" rx_icrc_encapsulated)" = 0
}

many_labels()
{
	set_cc "$DEV_A" spray on
	A_TO_B=from=$DEV_A/$GID6_A,to=$DEV_B/$GID6_B capture transfer write
	expect "flow labels" "$(distinct ipv6.flow)" -ge 48
}

one_port_for_a_peer_that_holds_nothing()
{
	local advice

	set_cc "$DEV_A" spray on
	set_cc "$DEV_B" selective off
	advice=$(counter "$DEV_A" tx_advice)
	capture transfer write
	expect "ports" "$(distinct udp.srcport)" = 1
	expect "advice" $(($(counter "$DEV_A" tx_advice) - advice)) = 8
}

has_sent()
{
	[ "$(counter "$DEV_A" tx_packets)" -ge "$1" ]
}

send_more()
{
	wait_for 30 has_sent $(($(counter "$DEV_A" tx_packets) + $1))
}

falls_back_when_the_peer_stops_holding()
{
	set_cc "$DEV_A" spray on
	start_qps 0 60000 "op=$1"
	send_more 1000
	set_cc "$DEV_B" selective off
	send_more 3000
	capture send_more 500
	expect "ports" "$(distinct udp.srcport)" = 1
}

data_survives_reordering()
{
	set_cc "$DEV_A" spray on
	set_cc "$DEV_B" spray on
	impair "$IF_RB" delay 1ms 500us loss 1%
	run_rping "$IP4_A" "$IP4_B" 20 60000
	expect "requests out of order" "$(counter "$DEV_B" out_of_sequence)" -gt 0
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE cannot spray"; exit 4; }
begin_flow_test weirctl tcpdump tshark rping
on_r tc qdisc add dev "$IF_RA" root netem delay 100us || bail "cannot add a delay"
pace_hosts 100mbit || bail "cannot pace the hosts"
ktap_set_plan 8
check "a QP has one port by default, and a clean path gets no advice" one_port_by_default
check "WRITEs are sprayed" many_ports write
check "so are READ responses" many_ports read
check "IPv6 varies the flow label too" many_labels
check "a peer that holds nothing gets one port, and is soon left alone" \
	one_port_for_a_peer_that_holds_nothing
check "requests fall back when the peer stops holding" falls_back_when_the_peer_stops_holding write
check "so do responses" falls_back_when_the_peer_stops_holding read
check "rping's data survives spraying, jitter and loss" data_survives_reordering
ktap_finished
