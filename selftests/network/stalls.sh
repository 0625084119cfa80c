#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With the usual timeout of 14 and retry count of 7, a slow peer fails no QP, and a dead
# peer soon does.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# stall BEGIN END: runs the command BEGIN to stall the flows, and the command END 1.5 s later.
stall()
{
	local timeouts both=$A_TO_B,mtu=1024,size=4k,depth=2,qps=2

	limit_rate "$IF_RB" 10 64 tail
	on_r tc qdisc add dev "$IF_RA" root plug limit 10000000
	defer on_r tc qdisc del dev "$IF_RA" root
	on_r tc qdisc change dev "$IF_RA" root plug release_indefinite
	timeouts=$(counter "$DEV_A" local_ack_timeout_err)

	# Half of the QPs send their first packet into the stall.
	run_flows 2.8s 4s -x "(sleep 0.1; $1; sleep 1.5; $2) &" \
		"$both,op="{send,read}",start="{0,500ms}
	expect "timeouts" "$(counter "$DEV_A" local_ack_timeout_err)" -ge $((timeouts + 4 * 4))
	expect "kb/s of the slowest flow afterwards" "$KBPS" -gt 0
}

# The answers are delayed and not lost, as those of a paused VM are.
peer_stalls()
{
	local plug="tc -n $NS_R qdisc change dev $IF_RA root plug"

	stall "$plug block" "$plug release_indefinite"
}

path_stalls()
{
	stall "ip -n $NS_R rule add blackhole pref 1" "ip -n $NS_R rule del pref 1"
}

# start_many_qps OPERATION
start_many_qps()
{
	limit_rate "$IF_RB" 100 128 tail
	run_flows 0 10s "$A_TO_B,op=$1,mtu=1024,size=16k,depth=1,messages=1,qps=1000"
	note "$MBPS of 100 Mb/s, $(drop_permille "$IF_RB")/1000 dropped"
	expect "QPs that moved 16 KiB" "$(grep -c '^flow .* bytes 16384 ' "$TMP/flows")" = 1000
}

# gives_up TIMEOUT TIME COMMAND: the command cuts B off, and the QPs must then fail within TIME.
gives_up()
{
	local one=$A_TO_B,mtu=1024,size=4k,depth=1,timeout=$1

	not "$FLOWS" -t "$2" -x "$3" "$one,op=send" "$one,op=read" >"$TMP/flows"
	expect "QPs out of retries" "$(grep -c 'status transport retry' "$TMP/flows")" = 2
}

# peer_is_dead TIMEOUT TIME
peer_is_dead()
{
	defer ip -n "$NS_R" rule del pref 1
	gives_up "$1" "$2" "ip -n $NS_R rule add blackhole pref 1"
}

# Packets that wait for ARP have not left this host, but their timeouts must still use
# up retries.
neighbour_is_dead()
{
	defer ip -n "$NS_R" link set "$IF_RA" arp on
	gives_up 14 3.3s "ip -n $NS_R link set $IF_RA arp off; ip -n $NS_A neigh flush dev $IF_A"
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE retries for ever"; exit 4; }
begin_flow_test awk jq
ktap_set_plan 7
check "QPs outlast a peer that stalls for 1.5 s" peer_stalls
check "and a path that loses all for 1.5 s" path_stalls
check "1,000 new QPs SEND through a small buffer" start_many_qps send
check "and READ" start_many_qps read
check "a dead peer is reported within 3.3 s" peer_is_dead 14 3.3s
check "and with RDMA CM's timeout, within 4.4 s" peer_is_dead 17 4.4s
check "and when ARP gets no answer" neighbour_is_dead
ktap_finished
