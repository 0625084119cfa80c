#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Checks what is on the wire, as tshark and scapy read it.
#
# Both tools take long to start, so all captures are made first and read once, into a
# table with a row for each frame.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

CHECKSUM=/sys/module/rdma_weir/parameters/udp_checksum
CAPTURES=(ipv4 ipv6 mixed marked zero)

# Each pair is an awk variable for the conditions below, and the tshark field that fills it.
FIELDS=(
	capture frame.interface_id	size frame.len
	src4 ip.src			src6 ipv6.src
	df ip.flags.df			flow ipv6.flow
	dscp4 ip.dsfield.dscp		dscp6 ipv6.tclass.dscp
	ecn4 ip.dsfield.ecn		ecn6 ipv6.tclass.ecn
	ttl4 ip.ttl			ttl6 ipv6.hlim
	sport udp.srcport		dport udp.dstport
	udplen udp.length		csum udp.checksum
	csum_ok udp.checksum.status	malformed _ws.malformed
	opcode infiniband.bth.opcode	pad infiniband.bth.padcnt
	qp infiniband.bth.destqp	payload udp.payload
)

batches_reach_the_veth()
{
	local skbs bytes

	weir_only batches
	skbs=$(netdev_counter "$NS_A" "$IF_A" tx_packets)
	bytes=$(netdev_counter "$NS_A" "$IF_A" tx_bytes)
	FAMILY=$1 run_perftest ib_send_bw -e -s 65536 -n 20
	skbs=$(($(netdev_counter "$NS_A" "$IF_A" tx_packets) - skbs))
	bytes=$(($(netdev_counter "$NS_A" "$IF_A" tx_bytes) - bytes))
	expect "mean bytes in an skb, against twice the MTU" $((bytes / skbs)) -gt 3000
	expect tx_batches "$(counter "$DEV_A" tx_batches)" -gt 0
}

# Each message is five packets long, and the last packet is padded.
send_five()
{
	run_perftest ib_send_bw -e -s 4501 -n 5 "$@"
}

traffic_ipv4()
{
	send_five -q 3 --tclass=104
}

traffic_ipv6()
{
	FAMILY=6 send_five --tclass=104 --flow_label=$((0x12345))
}

traffic_mixed()
{
	run_rping "$IP4_A" "$IP4_B" 1 3001
	run_rping "$IP6_A" "$IP6_B" 1 3002
	run_perftest ib_atomic_bw -e -n 5
	run_perftest ib_send_bw -e -c UD -s 103 -n 5
}

traffic_marked()
{
	[ "$TYPE" = weir ] || return 0
	impair "$IF_RB" loss 100% ecn
	send_five
	FAMILY=6 send_five
	change_impairment "$IF_RB" loss 0%
}

traffic_zero()
{
	if [ "$TYPE" = weir ]; then
		defer sh -c "echo $(<$CHECKSUM) >$CHECKSUM"
		echo 0 >"$CHECKSUM"
	fi
	send_five
	FAMILY=6 send_five
}

# capture NAME: captures traffic_NAME. The filter takes all UDP, so that a wrong port
# would show.
capture()
{
	local pid

	ip netns exec "$NS_R" tcpdump -i "$IF_RA" -Z root -s 2000 -B 8192 --immediate-mode \
		-w "$TMP/$1.pcap" udp 2>"$TMP/$1.log" &
	pid=$!
	defer stop_process "$pid"
	wait_for 60 grep -qs 'listening on' "$TMP/$1.log"
	"traffic_$1"
	sleep 0.5
	kill "$pid"
	wait "$pid"
	grep '^0 packets dropped by kernel' "$TMP/$1.log"
}

capture_all()
{
	local name files=() fields=() i

	segment_on_hosts
	# The core fills the GRH's hop limit from the route.
	on_a sysctl -qw net.ipv4.ip_default_ttl=77 "net.ipv6.conf.$IF_A.hop_limit=77"
	# With the offload, veth would leave checksums unfinished.
	on_a ethtool -K "$IF_A" tx off
	on_b ethtool -K "$IF_B" tx off
	for name in "${CAPTURES[@]}"; do
		capture "$name"
		files+=("$TMP/$name.pcap")
	done

	mergecap -a -I none -w "$TMP/all.pcapng" "${files[@]}"
	for ((i = 1; i < ${#FIELDS[@]}; i += 2)); do
		fields+=(-e "${FIELDS[i]}")
	done
	"$SELFTESTS/programs/packet/icrc.py" "$TMP/all.pcapng" >"$TMP/icrc" &
	tshark -n -r "$TMP/all.pcapng" -o udp.check_checksum:TRUE \
		--disable-protocol rpcordma --disable-protocol smb_direct \
		-T fields -E occurrence=f "${fields[@]}" >"$TMP/decoded"
	wait $!
	expect "frames that scapy read" "$(wc -l <"$TMP/icrc")" = "$(wc -l <"$TMP/decoded")"
	paste "$TMP/decoded" "$TMP/icrc" >"$TMP/frames"
	note "$(wc -l <"$TMP/frames") frames"
}

# frames AWK-RULES
frames()
{
	local i names=''

	for ((i = 0; i < ${#FIELDS[@]}; i += 2)); do
		names+="${FIELDS[i]} = \$$((i / 2 + 1)); "
	done
	awk -F '\t' -v captures="${CAPTURES[*]}" -v a4="$IP4_A" -v a6="$IP6_A" "
		BEGIN { split(captures, name, \" \") }
		{
			$names
			capture = name[capture + 1]; icrc = \$NF
			v4 = src4 != \"\"; v6 = !v4; from_a = src4 == a4 || src6 == a6
			dscp = v4 ? dscp4 : dscp6; ecn = v4 ? ecn4 : ecn6; ttl = v4 ? ttl4 : ttl6
			cnp = opcode == 129
			\$0 = substr(\$0, 1, 200)
		}
		$1" "$TMP/frames"
}

# every WHICH CONDITION: expects some frames to match WHICH, and all of those to meet CONDITION.
every()
{
	frames "$1 { seen++; if (!($2)) { if (bad++ < 5) print } }
		END { print seen + 0, \"frames,\", bad + 0, \"wrong\"; exit !seen || bad }"
}

# every_weir FEATURE WHICH CONDITION
every_weir()
{
	weir_only "$1"
	every "${@:2}"
}

# both_families COMMAND... WHICH CONDITION
both_families()
{
	"${@:1:$#-2}" "v4 && ${*: -2:1}" "${*: -1}"
	"${@:1:$#-2}" "v6 && ${*: -2:1}" "${*: -1}"
}

all_kinds_decode()
{
	local opcode

	every 1 'opcode != "" && malformed == ""'
	# SEND, WRITE, READ and its responses, ACKs, fetch-and-add, UD.
	for opcode in 0 1 2 4 6 7 8 12 13 14 15 17 18 20 100; do
		every "opcode == $opcode" 1 || fail "no frame with opcode $opcode"
	done
}

flow_label_is_sent()
{
	[[ $(ib_send_bw --help) = *--flow_label* ]] || skip "this perftest cannot set one"
	every_weir "flow label on the wire" 'capture == "ipv6" && from_a' 'flow ~ /^0x0*12345$/'
}

port_for_each_qp()
{
	frames 'capture == "ipv4" && from_a { print qp, sport }' | sort -u | tee "$TMP/ports"
	expect "pairs of QP and port" "$(wc -l <"$TMP/ports")" = 3
	expect "ports" "$(cut -d ' ' -f 2 "$TMP/ports" | sort -u | wc -l)" = 3
	every 1 'sport >= 49152'
}

begin_test tcpdump tshark mergecap ethtool rping ib_send_bw ib_atomic_bw ss
/usr/bin/python3 -c 'import importlib.util as u; assert u.find_spec("scapy")' 2>/dev/null ||
	skip_all "needs python3-scapy"
topo_routed
ktap_set_plan 17
check "IPv4 leaves in GSO batches" batches_reach_the_veth 4
check "IPv6 leaves in GSO batches" batches_reach_the_veth 6
check "segmented traffic is delivered and captured" capture_all
check "tshark decodes every frame" all_kinds_decode
check "no frame exceeds the MTU" every 1 'size <= 1514'
check "scapy computes the same ICRC" both_families every 1 'icrc == "good"'
check "also for padded frames" both_families every 'pad > 0' 'icrc == "good" && udplen % 4 == 0'
check "also for CNPs" both_families every_weir CNPs cnp 'icrc == "good"'
check "a CNP has BECN, PSN 0 and 16 zero bytes" every_weir CNPs cnp \
	'udplen == 40 && payload ~ /^8100ffff40/ && substr(payload, 17, 40) ~ /^0+$/'
check "the destination port is 4791" every 1 'dport == 4791'
check "each QP has a source port of its own" port_for_each_qp
check "IPv4 has DF" every v4 'df == "True" || df == 1'
check "the traffic class and hop limit are the GRH's" both_families every \
	'capture ~ /^ipv/ && from_a' 'dscp == 26 && ttl == 77'
check "the flow label is the GRH's" flow_label_is_sent
check "RC data is ECN-capable" both_families every_weir ECN \
	'opcode <= 16 && opcode != 12' 'ecn == 1 || ecn == 2'
check "UDP checksums are valid" both_families every_weir "UDP checksums" \
	'capture != "zero"' 'csum != "0x0000" && csum_ok == 1'
check "udp_checksum=0 sends zero" both_families every 'capture == "zero"' 'csum == "0x0000"'
ktap_finished
