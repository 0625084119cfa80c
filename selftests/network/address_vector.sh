#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests what the service level, the static rate and the device's traffic class do to a QP.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"
# shellcheck source=selftests/lib/stacked.sh
. "$SELFTESTS/lib/stacked.sh"

# sends NETDEV PATTERN PERFTEST-OPTION...: captures A's packets as they arrive at B's
# NETDEV, and expects the pattern in tcpdump's line for each.
sends()
{
	start_capture b "$1" -Q in
	run_perftest ib_send_bw -e -s 64 -n 5 "${@:3}"
	stop_capture
	captured -e -v 'udp port 4791 or (vlan and udp port 4791)' | grep '^[0-9]' >"$TMP/lines"
	expect packets "$(wc -l <"$TMP/lines")" -ge 5
	not grep -vE "$2" "$TMP/lines"
}

add_segmenting_cable()
{
	add_veth_cable
	on_a ethtool -K port tx-udp-segmentation off
}

sl_on_vlan()
{
	topo_stacked vlan add_segmenting_cable
	sends port 'vlan 100, p 3,' -S 3
	FAMILY=6 sends port 'vlan 100, p 5,' -S 5 -c UD
	sends port 'vlan 100, p 0,'

	on_a ip link set "$IF_A" type vlan egress-qos-map 3:1
	sends port 'vlan 100, p 1,' -S 3

	# Other traffic must be left alone. This ping has priority 6, which the map
	# leaves at PCP 0.
	start_capture b port -Q in
	on_a ping -q -c 1 -Q 0x10 "$IP4_B"
	stop_capture
	captured -e 'icmp or (vlan and icmp)' | grep 'vlan 100, p 0,'
}

# Here the RDMA link exists before the VLAN does.
vlan_comes_and_goes()
{
	topo_stacked none
	modprobe -q 8021q || skip "this kernel has no VLANs"
	on_a ethtool -K "$IF_A" tx-udp-segmentation off
	for _ in 1 2; do
		on_a ip link add vlan link "$IF_A" type vlan id 7
		on_b ip link add vlan link "$IF_B" type vlan id 7
		configure "$NS_A" vlan 198.51.100.1 2001:db8:b::1
		configure "$NS_B" vlan 198.51.100.2 2001:db8:b::2
		GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" 198.51.100.1)
		GID4_B=$(wait_for 20 gid_index "$NS_B" "$DEV_B" 198.51.100.2)
		sends "$IF_B" 'vlan 7, p 2,' -S 2
		on_a ip link del vlan
		on_b ip link del vlan
	done
}

# arrives_at PRIORITY PERFTEST-OPTION...: expects both ports to count A's data at that priority.
arrives_at()
{
	local sent received

	sent=$(port_stat a b "tx_prio$1_bytes") received=$(port_stat b a "rx_prio$1_bytes")
	run_perftest ib_send_bw -e -s 65536 -n 5 "${@:2}"
	expect_stat a b "tx_prio$1_bytes" -ge $((sent + 5 * 65536))
	expect_stat b a "rx_prio$1_bytes" -ge $((received + 5 * 65536))
}

sl_on_swdcb()
{
	IP4_B=198.18.1.2
	add_nodes a b
	at a ip link set lo up
	at b ip link set lo up
	cable a b 1
	add_rdma a b
	add_rdma b a
	GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" 198.18.1.1)
	GID4_B=$(wait_for 20 gid_index "$NS_B" "$DEV_B" "$IP4_B")

	arrives_at 5 -S 5
	arrives_at 3 -S 5 --tclass="$TOS_LOSSLESS"
	sends wire-a '> [0-9a-f:]+, IPv4' -S 5 --tclass="$TOS_LOSSLESS"

	at a dcb app add dev to-b default-prio 1
	at b dcb app add dev to-a default-prio 1
	arrives_at 1
	arrives_at 5 -S 5
}

default_class()
{
	topo_stacked none
	on_a ethtool -K "$IF_A" tx-udp-segmentation off
	weirctl cc set dev "$DEV_A" traffic-class 106
	sends "$IF_B" 'tos 0x6a,'
	FAMILY=6 sends "$IF_B" 'class 0x6a,' -c UD
	sends "$IF_B" 'tos 0x22,' --tclass=32
}

# This uses flows, because perftest's --rate_limit_type=HW refuses every Ethernet port.
static_rate()
{
	local group operation

	MTU=4200 topo_direct
	pace_hosts 4gbit
	for operation in send read; do
		group=from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B,op=$operation
		run_flows 20ms 70ms "$group"
		[ "$MBPS" -gt 2800 ] || skip "this machine moves only $MBPS Mb/s"
		run_flows 20ms 70ms "$group,rate=2500"
		expect "Mb/s of $operation" "$MBPS" -le 2500
		expect "Mb/s of $operation" "$MBPS" -ge 2300
	done
}

begin_port_test ib_send_bw ping ss tcpdump "$FLOWS"
[ "$TYPE" = weir ] || skip_all "$TYPE uses none of these"
ktap_set_plan 5
check "on a VLAN the SL is the PCP, unless the VLAN maps it" sl_on_vlan
check "also on a VLAN that comes after the link" vlan_comes_and_goes
check "on swdcb the SL is the priority, unless an APP entry gives one" sl_on_swdcb
check "the device's traffic class is for programs that set none" default_class
check "the static rate caps a QP" static_rate
ktap_finished
