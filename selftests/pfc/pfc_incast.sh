#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs an 8:1 incast with DCQCN off, with PFC and without.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

SENDERS=(1 2 3 4 5 6 7 8)

incast_drops()
{
	local node

	for node in r "${SENDERS[@]/#/h}"; do
		port_stat sw "$node" "$DROP_COUNTERS"
		port_stat "$node" sw "$DROP_COUNTERS"
	done | awk '{ sum += $1 } END { print sum }'
}

# Eight hosts send to r through one switch, all at 100 Mb/s, for the length of all three
# checks. One QP's window might keep its host below XOFF, so each host has four QPs.
start_incast()
{
	local n MTU=4200

	add_nodes sw
	add_host r sw 0 rate 100mbit
	add_rdma r sw
	at sw dcb ets set dev to-r prio-tc 3:3 tc-tsa 0:ets 3:ets tc-bw 0:30 3:70
	for n in "${SENDERS[@]}"; do
		add_host "h$n" sw "$n" rate 100mbit
		add_rdma "h$n" sw
		weirctl cc set dev "weir_h$n" dcqcn off
	done
	for n in "${SENDERS[@]}"; do
		start_roce "h$n" "198.18.$n.1" r 198.18.0.1 "$TOS_LOSSLESS" -q 4
	done
	for n in "${SENDERS[@]}"; do
		has_sent "h$n" sw 3
	done
}

incast_is_lossless()
{
	local before n

	before=$(counter weir_r rx_bytes)
	port_rates sw r 1
	note "${TX[3]} of 100 Mb/s, $(port_stat sw h1 tx_prio3_pause) pause frames to one sender"
	expect "Mb/s" "${TX[3]}" -ge 90
	expect "bytes that reached the QPs" $(($(counter weir_r rx_bytes) - before)) -ge 11250000
	expect "drops" "$(incast_drops)" = 0
	expect "packets out of sequence" "$(counter weir_r out_of_sequence)" = 0
	expect "CNPs" "$(counter weir_r np_cnp_sent)" = 0
	for n in "${SENDERS[@]}"; do
		expect_stat "h$n" sw rx_prio3_pause -gt 0
	done
}

tcp_keeps_its_share()
{
	spawn r iperf3 -s -1 >"$TMP/server"
	wait_for 30 listens_at r 5201
	spawn h1 iperf3 -c 198.18.0.1 -t 60 >"$TMP/client"
	has_sent sw r 0
	port_rates sw r 1
	note "TCP ${TX[0]} Mb/s, RoCE ${TX[3]}"
	expect_near "TCP's Mb/s" "${TX[0]}" 30
	expect_near "RoCE's Mb/s" "${TX[3]}" 70
}

incast_drops_without_pfc()
{
	local node

	for node in r "${SENDERS[@]/#/h}"; do
		at sw dcb pfc set dev "to-$node" prio-pfc 3:off
	done
	sleep 0.5
	note "$(port_stat sw r tx_prio3_buf_discard) packets dropped in half a second"
	expect_stat sw r tx_prio3_buf_discard -gt 0
}

begin_port_test ib_send_bw iperf3 ss
ktap_set_plan 3
(set -e; start_incast)
# shellcheck disable=SC2181
[ $? = 0 ] || bail "cannot start the incast"
check "with PFC nothing is dropped, and the link is full" incast_is_lossless
check "TCP on priority 0 keeps its ETS share" tcp_keeps_its_share
check "without PFC the switch drops" incast_drops_without_pfc
ktap_finished
