#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Checks what monitoring tools read in sysfs, and that Prometheus's node exporter can read it.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

DEVICE=/sys/class/infiniband/$DEV_A
METRICS_PORT=9100
SIZE=1000 COUNT=20

standard()
{
	cat "$DEVICE/ports/1/counters/$1"
}

standard_is()
{
	[ "$(standard "$1")" = "$2" ]
}

# traffic DEVICE: prints the packets and 32-bit words sent, and then those received.
traffic()
{
	paste -d ' ' "/sys/class/infiniband/$1/ports/1/counters/port_"{xmit,rcv}_{packets,data}
}

names()
{
	expect "parent" "$(<"$DEVICE/parent")" = "$IF_A"
	expect "parent in another namespace" "$(on_b cat "$DEVICE/parent")" = "$IF_A"
	expect "board_id" "$(<"$DEVICE/board_id")" = weir
	expect "hca_type" "$(<"$DEVICE/hca_type")" = weir
}

# A UC SEND gets no answer, and has 16 bytes of BTH and ICRC. A's QP is bound to a set
# of counters of its own, which has been freed by the time that the port's are read.
data()
{
	local words=$((COUNT * (SIZE + 16) / 4))

	rdma statistic qp set link "$DEV_A/1" auto type on
	run_perftest ib_send_bw -e -c UC -s "$SIZE" -n "$COUNT"

	expect "A's packets and words" "$(traffic "$DEV_A")" = "$COUNT $words 0 0"
	expect "B's packets and words" "$(traffic "$DEV_B")" = "0 0 $COUNT $words"
}

# MAD status 12 is "unsupported method or attribute".
from_network()
{
	local status data

	python3 -c "import scapy" 2>/dev/null || skip "needs python3-scapy"
	read -r status data < <(on_b python3 -B "$SELFTESTS/programs/packet/perf_mad.py" \
		"$IF_B" "$IP4_B" "$IP4_A" "$(<"/sys/class/net/$IF_A/address")")
	expect "the status" "$status" = 12
	expect "the data, without zeros" "${data//0/}" = ""
}

errors()
{
	expect "errors" "$(standard port_rcv_errors)" = 0
	on_b bash -c "echo short >/dev/udp/$IP4_A/4791"
	wait_for 10 standard_is port_rcv_errors 1

	expect "discards" "$(standard port_xmit_discards)" = 0
	tc qdisc add dev "$IF_A" root pfifo limit 0
	defer tc qdisc del dev "$IF_A" root
	# rping's connection request is dropped and it would wait for long, so it runs
	# in the background.
	rping -c -a "$IP4_B" >/dev/null 2>&1 &
	defer stop_process $!
	wait_for 30 not standard_is port_xmit_discards 0
}

link_downed()
{
	expect "times down" "$(standard link_downed)" = 0
	on_b ip link set "$IF_B" down
	wait_for 10 standard_is link_downed 1
}

scrape()
{
	(
		exec 4<>"/dev/tcp/127.0.0.1/$METRICS_PORT"
		printf 'GET /metrics HTTP/1.0\r\n\r\n' >&4
		grep '^node_' <&4
	) >"$TMP/metrics" 2>/dev/null
}

# metric DEVICE NAME
metric()
{
	awk -v key="node_infiniband_$2{device=\"$1\",port=\"1\"}" \
		'$1 == key { printf "%.0f\n", $2 }' "$TMP/metrics"
}

node_exporter()
{
	command -v prometheus-node-exporter >/dev/null || skip "needs prometheus-node-exporter"
	prometheus-node-exporter --web.listen-address="127.0.0.1:$METRICS_PORT" \
		--web.disable-exporter-metrics --collector.disable-defaults --collector.infiniband &
	defer stop_process $!
	wait_for "$PATIENCE" scrape

	grep -x 'node_scrape_collector_success{collector="infiniband"} 1' "$TMP/metrics"
	grep "^node_infiniband_info{board_id=\"weir\",device=\"$DEV_A\",.*hca_type=\"weir\"" \
		"$TMP/metrics"
	expect "bytes sent" "$(metric "$DEV_A" port_data_transmitted_bytes_total)" = \
		"$(counter "$DEV_A" tx_bytes)"
	expect "bytes received" "$(metric "$DEV_B" port_data_received_bytes_total)" = \
		"$(counter "$DEV_B" rx_bytes)"
}

begin_test ib_send_bw rping ss
[ "$TYPE" = weir ] || skip_all "$TYPE counts differently"
# The core shows counters only in the initial namespace.
{ name_init_netns "$NS_A" && add_netns "$NS_B" && join_hosts && add_links; } ||
	bail "cannot build the network"
ip link set lo up
ktap_set_plan 6
check "a device names its netdev and its kind" names
check "packets, and data in words, also of QPs with counters of their own" data
check "the node exporter reports the same bytes as the rdma tool" node_exporter
check "a peer cannot read the counters" from_network
check "malformed packets and discards" errors
check "the times that the link went down" link_downed
ktap_finished
