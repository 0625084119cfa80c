#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs one QP over 500 Mb/s with loss or delay, and tests what happens to the packets
# that arrive after a lost one.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# cross_path OPERATION ONE-WAY-DELAY LOSS WARM-UP TIME: sets MBPS, and RESENT to the
# share of packets that were retransmitted, in 1/1000.
cross_path()
{
	local sent resent port

	# A netem that is only changed keeps the last flow's packets, and their delay.
	for port in "$IF_RA" "$IF_RB"; do
		tc -n "$NS_R" -batch - <<-EOF
		qdisc replace dev $port root pfifo
		qdisc replace dev $port root netem limit 100000 rate 500mbit delay $2 loss $3
		EOF
	done
	sent=$(counter "$DEV_A" tx_packets) resent=$(counter "$DEV_A" retransmitted_packets)
	run_flows "$4" "$5" "$A_TO_B,op=$1,mtu=1024,depth=64,reads=128"
	RESENT=$((1000 * ($(counter "$DEV_A" retransmitted_packets) - resent) /
		  ($(counter "$DEV_A" tx_packets) - sent)))
	note "$1, $2 and $3 lost each way: $MBPS Mb/s, $RESENT/1000 sent again"
}

# survives_loss OPERATION PERCENT-AT-1 PERCENT-AT-5 MOST-RESENT-AT-1
survives_loss()
{
	local free

	cross_path "$1" 100us 0% 20ms 70ms
	free=$MBPS
	expect "Mb/s with no loss" "$free" -ge 400
	cross_path "$1" 100us 1% 20ms 170ms
	expect "Mb/s at 1 %" "$MBPS" -ge $((free * $2 / 100))
	expect "sent again at 1 %, in 1/1000" "$RESENT" -le "$4"
	# At this loss the window wanders over tenths of a second, so the run is longer.
	cross_path "$1" 100us 5% 20ms 2020ms
	expect "Mb/s at 5 %" "$MBPS" -ge $((free * $3 / 100))
}

fills_long_path()
{
	cross_path "$1" 5ms 0% 150ms 250ms
	expect "Mb/s" "$MBPS" -ge 400
}

# goes_back DEVICE: with selective recovery off at that end, the requester must go back N.
goes_back()
{
	local timeouts

	weirctl cc set dev "$1" selective off
	defer weirctl cc set dev "$1" selective on
	timeouts=$(counter "$DEV_A" local_ack_timeout_err)
	cross_path send 100us 1% 20ms 120ms
	expect "sent again, in 1/1000" "$RESENT" -ge 100
	expect "Mb/s" "$MBPS" -ge 150
	expect "timeouts" "$(counter "$DEV_A" local_ack_timeout_err)" = "$timeouts"
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE has no selective recovery"; exit 4; }
begin_flow_test weirctl
ktap_set_plan 6
check "SEND keeps 80 % of its rate at 1 % loss, and 50 % at 5 %" survives_loss send 80 50 80
# The READs after one that lost a response are executed again, to keep their order.
check "READ keeps 70 % and 45 %" survives_loss read 70 45 180
check "SEND fills a path of 10 ms" fills_long_path send
check "so does READ" fills_long_path read
check "a requester goes back N for a peer with no out-of-order queue" goes_back "$DEV_B"
check "and when it is told to" goes_back "$DEV_A"
ktap_finished
