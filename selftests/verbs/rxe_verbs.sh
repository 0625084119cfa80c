#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs stock rxe on another machine as client and as server: RC, UD, loss and marks.
# lab: peer stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/peer.sh
. "$SELFTESTS/lib/peer.sh"

EXCHANGE=$SELFTESTS/programs/peer/exchange

# operations FAMILY ROUNDS: the messages of a round average over 5000 bytes.
operations()
{
	local to=IP$1_B

	crosses $(($2 * 5000)) $(($2 * 4 * 5000)) run_pair rdma_cm_listens \
		"$EXCHANGE" server "${!to}" "$2" -- "$EXCHANGE" client "${!to}" "$2"
	says server "^$2 rounds verified"
	says client "^$2 rounds verified"
}

# pings FAMILY COUNT: SEND, READ and WRITE by RDMA CM, with the data compared.
pings()
{
	local from=IP$1_A to=IP$1_B size=30000

	crosses $(($2 * size)) $(($2 * size)) run_rping "${!from}" "${!to}" "$2" "$size"
}

# measures FAMILY TO-A TO-B TOOL OPTION...: expects TO-A and TO-B bytes to cross for
# each iteration.
measures()
{
	local count=200

	FAMILY=$1 crosses $((count * $2)) $((count * $3)) run_perftest "${@:4}" -n "$count"
	expect iterations "$(perftest_result 2)" -ge "$count"
}

datagrams()
{
	FAMILY=$1 pingpong ud 1024 20
}

# add_clsact ROUTER-PORT
add_clsact()
{
	on_r tc qdisc add dev "$1" clsact
	defer on_r tc qdisc del dev "$1" clsact
}

# filter_roce ROUTER-PORT U32-ARGUMENT...: acts on the IPv4 RoCE packets that leave the port.
filter_roce()
{
	on_r tc filter add dev "$1" egress protocol ip u32 match ip dport 4791 0xffff "${@:2}"
}

# rxe's packets are not ECN-capable, so a marking queue would drop them. The router
# rewrites their ECN field to CE instead.
marked()
{
	local sent

	weir_only "congestion control"
	add_clsact "$PORT_HERE"
	filter_roce "$PORT_HERE" action pedit ex munge ip dsfield set 3 retain 3 pipe action csum ip
	sent=$(counter "$DEV_HERE" np_cnp_sent)
	"$@"
	expect "CNPs sent to rxe" "$(counter "$DEV_HERE" np_cnp_sent)" -gt "$sent"
	expect "CNPs from rxe" "$(counter "$DEV_HERE" rp_cnp_handled)" = 0
}

# The first READ loses responses 3 and 6, and then the next response to come. rxe ignores a
# repeated READ that begins before the last one did, so weir must not have asked for 6 alone.
two_holes()
{
	local gaps

	weir_only "selective recovery"
	gaps=$(counter "$DEV_HERE" implied_nak_seq_err)
	add_clsact "$PORT_HERE"
	filter_roce "$PORT_HERE" action pass random determ drop 3
	run_perftest ib_read_bw -s 8192 -m 1024 -o 1 -n 5 -e
	expect "gaps" "$(counter "$DEV_HERE" implied_nak_seq_err)" -ge $((gaps + 2))
}

# drop_opcode ROUTER-PORT OPCODE [U32-MATCH...]
drop_opcode()
{
	filter_roce "$1" match u8 "$2" 0xff at 28 "${@:3}" action drop
}

has_duplicates()
{
	[ "$(counter "$DEV_HERE" duplicate_request)" -ge "$1" ]
}

# The fourth request of a round, a FETCH_ADD, is the last to arrive. Its answer is lost, and so
# is the ACK of the WRITE before it. rxe repeats both, and would complete the FETCH_ADD with no
# value if the new ACK had its PSN.
ack_before_an_atomic()
{
	local duplicates pid

	weir_only "such counters"
	duplicates=$(counter "$DEV_HERE" duplicate_request)
	add_clsact "$PORT_HERE"
	add_clsact "$PORT_PEER"
	drop_opcode "$PORT_HERE" 0x13 # CMP_SWAP
	drop_opcode "$PORT_HERE" 0x04 # SEND_ONLY
	drop_opcode "$PORT_PEER" 0x12 # ATOMIC_ACK
	drop_opcode "$PORT_PEER" 0x11 match u8 3 0xff at 43 # ACK with MSN 3

	run_pair rdma_cm_listens "$EXCHANGE" server "$IP4_B" 1 -- "$EXCHANGE" client "$IP4_B" 1 &
	pid=$!
	wait_for 60 has_duplicates $((duplicates + 2))
	on_r tc filter del dev "$PORT_HERE" egress
	on_r tc filter del dev "$PORT_PEER" egress
	wait "$pid"
}

nothing_garbled()
{
	weir_only "such counters"
	expect "packets received" "$(counter "$DEV_HERE" rx_packets)" -gt 0
	expect "ICRC errors" "$(counter "$DEV_HERE" rx_icrc_encapsulated)" = 0
}

# as_peer ROLE DESCRIPTION COMMAND...
as_peer()
{
	check "rxe as $1: $2" peer_as "$1" "${@:3}"
}

begin_test rping ib_{send,read}_bw ibv_ud_pingpong ethtool jq ss
topo_peer
[ -x "$EXCHANGE" ] || bail "$EXCHANGE is not built"
ktap_set_plan 29
for role in server client; do
	for family in 4 6; do
		as_peer "$role" "every RC operation over IPv$family" operations "$family" 12
		# Between them, the two roles cover both families.
		pace=()
		[[ $role$family = @(server4|client6) ]] || pace=(slow)
		as_peer "$role" "the same under 1 % loss" "${pace[@]}" lossy operations "$family" 60
		as_peer "$role" "rping over IPv$family" "${pace[@]}" pings "$family" 5
		as_peer "$role" "UD over IPv$family" "${pace[@]}" datagrams "$family"
	done
	as_peer "$role" "every packet from rxe marked CE" marked operations 4 12
	as_peer "$role" "a deep queue of SENDs" measures 6 0 8192 ib_send_bw -s 8192 -e
	as_peer "$role" "a deep queue of READs" measures 4 8192 0 ib_read_bw -s 8192 -e
	as_peer "$role" "SENDs, paged on demand" slow measures 4 0 8192 ib_send_bw -s 8192 -e --odp
	as_peer "$role" "READs, paged on demand" slow measures 6 8192 0 ib_read_bw -s 8192 -e --odp
done
as_peer server "a READ that loses two responses and a retransmission" two_holes
as_peer client "a WRITE repeated before an unanswered atomic" slow ack_before_an_atomic
check "every ICRC from rxe was right" nothing_garbled
ktap_finished
