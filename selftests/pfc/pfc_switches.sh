#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs a 4:1 incast, with DCQCN off, through switches as people build them. PFC alone must
# keep each lossless.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

SENDERS=(1 2 3 4)
MTU=4300
RATE=(rate 100mbit)

# attach HOST SWITCH ADDRESS [PORT-SETTING...]: the switch's port gets no address.
attach()
{
	add_nodes "$1"
	add_wire "$1" "$2"
	add_port "$1" "$2" "$3" "${@:4}"
	add_port "$2" "$1" - "${@:4}"
	wait_for_port "$1" "$2"
}

# add_senders SUBNET|own [VLAN]: sender N is 198.18.SUBNET.N, or 198.18.N.N. Its gateway is
# .254. With a VLAN, that address is on the VLAN.
add_senders()
{
	local n subnet dev=to-sw${2:+.$2}

	add_nodes sw
	for n in "${SENDERS[@]}"; do
		subnet=198.18.${1/own/$n}
		attach "h$n" sw - "${RATE[@]}"
		at "h$n" ip -batch - <<-EOF
		${2:+link add link to-sw name $dev up type vlan id $2}
		address add $subnet.$n/24 dev $dev
		route add default via $subnet.254
		EOF
		FROM[n]=$subnet.$n
	done
}

# for_senders COMMAND...: runs `ip` commands at the switch, with each sender's number for N.
for_senders()
{
	local n

	for n in "${SENDERS[@]}"; do
		printf '%s\n' "${@//N/$n}"
	done | at sw ip -batch -
}

# add_receiver [PORT-SETTING...]
add_receiver()
{
	add_host r sw 0 "$@"
	TO=198.18.0.1
}

# run_incast: sets MBPS.
run_incast()
{
	local n groups=()

	add_rdma r "${LAST:-sw}"
	for n in "${SENDERS[@]}"; do
		add_rdma "h$n" sw
		weirctl cc set dev "weir_h$n" dcqcn "${DCQCN:-off}"
		wait_for 10 at "h$n" ping -q -c 1 -W 1 "$TO" >/dev/null
		groups+=("from=weir_h$n/${FROM[n]},to=weir_r/$TO,qps=4,tos=$TOS_LOSSLESS")
	done
	# Only whole messages count, and the QPs finish theirs at about the same time.
	run_flows 100ms 400ms "${groups[@]/%/,size=16k,depth=64}"
}

is_lossless()
{
	local n

	run_incast
	note "$MBPS Mb/s; $(port_stat h1 sw rx_prio3_pause) pause frames to one sender"
	expect "drops" "$(node_stat sw "$DROP_COUNTERS")" = 0
	expect "packets out of sequence" "$(counter weir_r out_of_sequence)" = 0
	expect "Mb/s" "$MBPS" -ge 85
	expect "Mb/s" "$MBPS" -le 100
	for n in "${SENDERS[@]}"; do
		expect_stat "h$n" sw rx_prio3_pause -gt 0
	done
}

# svi [VLAN]
svi()
{
	local dev=br${1:+.$1}

	add_senders 1 "$@"
	at sw ip link add name br up type bridge
	for_senders "link set to-hN master br"
	at sw ip -batch - <<-EOF
	${1:+link add link br name $dev up type vlan id $1}
	address add 198.18.1.254/24 dev $dev
	EOF
	add_receiver "${RATE[@]}"
	is_lossless
}

# bonds [VLAN]: each sender's link is the one member of a bond, and so is the receiver's.
bonds()
{
	local dev=bondN${1:+.$1}

	add_senders own "$@"
	for_senders "link add bondN mtu $MTU type bond mode balance-xor" "link set to-hN down" \
		"link set to-hN master bondN" "link set bondN up" \
		${1:+"link add link bondN name $dev up type vlan id $1"} \
		"address add 198.18.N.254/24 dev $dev"
	add_receiver "${RATE[@]}"
	at sw ip -batch - <<-EOF
	address flush dev to-r
	link add bond0 mtu $MTU type bond mode balance-xor
	link set to-r down
	link set to-r master bond0
	link set bond0 up
	address add 198.18.0.2/24 dev bond0
	EOF
	is_lossless
}

# vrf [VLAN]
vrf()
{
	local dev=to-hN${1:+.$1}

	add_senders own "$@"
	at sw ip link add red up type vrf table 10 || skip "needs the vrf module"
	for_senders ${1:+"link add link to-hN name $dev up type vlan id $1"} \
		"link set $dev master red" "address add 198.18.N.254/24 dev $dev"
	add_receiver "${RATE[@]}"
	at sw ip link set to-r master red
	is_lossless
}

# add_vtep NODE LOCAL REMOTE
add_vtep()
{
	at "$1" ip -batch - <<-EOF
	link add name br up type bridge
	link add vx up master br mtu $MTU type vxlan id 7 local $2 remote $3 dstport 4789 tos inherit
	EOF
}

# build_overlay MBIT MBIT: the senders - sw - far - r are one subnet. The rates are those of
# the link between the leaves and of r's.
build_overlay()
{
	add_senders 1
	add_nodes far
	MTU=$((MTU + 50)) cable sw far 9 rate "$1mbit"
	attach r far 198.18.1.9 rate "$2mbit"
	add_vtep sw 198.18.9.1 198.18.9.2
	add_vtep far 198.18.9.2 198.18.9.1
	for_senders "link set to-hN master br"
	at far ip link set to-r master br
	TO=198.18.1.9 LAST=far
}

# Pauses must get from the far leaf through both ends of the tunnel.
vxlan()
{
	build_overlay 400 100
	is_lossless
	expect "drops at the far leaf" "$(node_stat far "$DROP_COUNTERS")" = 0
	expect_stat sw far rx_prio3_pause -gt 0
}

vxlan_carries_marks()
{
	local n

	build_overlay 100 400
	for n in "${SENDERS[@]}"; do
		set_port "h$n" sw prio 3 ecn off
	done
	DCQCN=on run_incast
	expect_stat sw far tx_prio3_marked -gt 0
	expect_stat far r tx_prio3_marked = 0
	expect "marks at the receiver" "$(counter weir_r np_ecn_marked_roce_packets)" -gt 0
	expect_stat far sw rx_prio3_packets -gt 500
	expect_stat sw far rx_prio6_packets -gt 0
}

# add_slow_lower RATE QDISC...: the port towards r has that rate, and these qdiscs below it.
add_slow_lower()
{
	add_senders own
	for_senders "address add 198.18.N.254/24 dev to-hN"
	add_receiver rate "$1"
	printf 'qdisc add dev wire-r %s\n' "${@:2}" | at sw tc -batch -
}

slow_lower()
{
	add_slow_lower "$@"
	is_lossless
}

# A ping that asks for low delay takes the first band, and stays in netem.
beside_netem()
{
	add_slow_lower none "root handle 1: prio" "parent 1:1 netem delay 60s" "parent 1:3 $TBF"
	not at sw ping -q -c 1 -W 0.1 -Q 0x10 "$TO" >/dev/null
	is_lossless
}

# qdisc_drops NODE NETDEV
qdisc_drops()
{
	at "$1" tc -j -s qdisc show dev "$2" | jq -e 'map(.drops) | add'
}

# The qdisc is smaller than one of the host's GSO skbs, and is below a macvlan.
slow_host()
{
	add_nodes h r
	add_wire h r
	add_port r h 198.18.0.1
	at h ip -batch - <<-EOF
	link set wire-r up
	link add link wire-r name nic up type macvlan mode passthru
	link add link nic name to-r up type swdcb
	address add 198.18.0.2/24 dev to-r
	EOF
	at h weirctl qos set dev to-r dscp 26:3 pfc 3
	at h tc qdisc add dev wire-r root tbf rate 100mbit burst 16k limit 30k
	wait_for_port r h
	add_rdma h r
	add_rdma r h
	run_flows 100ms 400ms "from=weir_h/198.18.0.2,to=weir_r/198.18.0.1,qps=4,tos=$TOS_LOSSLESS"
	expect "drops in the qdisc" "$(qdisc_drops h wire-r)" = 0
	expect "Mb/s" "$MBPS" -ge 90
}

TBF='tbf rate 100mbit burst 16k limit 64k'

begin_port_test ping tc "$FLOWS"
ktap_set_plan 14
check "routed from a bridge" svi
check "routed from a VLAN on a bridge" svi 5
check "bonds" bonds
check "VLANs on bonds" slow bonds 5
check "a VRF" vrf
check "VLANs in a VRF" slow vrf 5
check "VXLAN between two leaves" vxlan
check "VXLAN carries the DSCP and the marks" vxlan_carries_marks
check "a port with no rate, on a slow device" slow_lower none "root $TBF"
check "a port that is faster than its device" slow_lower 1gbit "root $TBF"
check "on one branch of a qdisc, with netem on another" beside_netem
check "on a netem with a rate" slow_lower none "root netem rate 100mbit limit 50"
check "on a netem's delay below a tbf" \
	slow_lower none "root handle 1: $TBF" "parent 1:1 netem delay 5ms limit 100"
check "a host's batches, on a slow device" slow_host
ktap_finished
