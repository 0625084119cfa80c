#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl doctor on a switch, which has ports and no RDMA device: doctor finds drops
# on a PFC priority and the paths that are lossy, and finds nothing in a correct switch.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/doctor.sh
. "$SELFTESTS/lib/doctor.sh"

HERE=s

# Reads commands for ip at the switch.
configure()
{
	at s ip -batch -
}

# add_plain NAME: adds a netdev to the switch that is up, and is not a port.
add_plain()
{
	ip -n "weir-s-$$" link add "$1" up type veth peer name "$1" netns "weir-far-$$"
	at far ip link set "$1" up
}

# Makes a switch whose ports to-a, to-b and to-c have no addresses.
ports()
{
	local name

	add_nodes s far
	for name in a b c; do
		add_plain "wire-$name"
		add_port s "$name" -
	done
	at s ip link set lo up
}

routed()
{
	ports
	configure <<-EOF
	address add 198.18.1.2/24 dev to-a
	address add 198.18.2.2/24 dev to-b
	address add 198.18.3.2/24 dev to-c
	EOF
}

# group bridge|bond: to-a and to-b are members of group0, which routes to to-c.
group()
{
	ports
	configure <<-EOF
	link add group0 up type $1
	link set to-a down
	link set to-b down
	link set to-a master group0
	link set to-b master group0
	link set to-a up
	link set to-b up
	address add 198.18.1.2/24 dev group0
	address add 198.18.3.2/24 dev to-c
	EOF
}

# add_filter NETDEV ingress|egress
add_filter()
{
	at s tc qdisc replace dev "$1" clsact
	at s tc filter add dev "$1" "$2" matchall action ok
}

# mends_filter NETDEV ingress|egress
mends_filter()
{
	add_filter "$@"
	mends here tc-filter
}

plain_router()
{
	routed
	configure <<-EOF
	link add loop0 up type dummy
	address add 192.0.2.1/32 dev loop0
	link add link to-a name vlan5 up type vlan id 5
	address add 198.18.5.2/24 dev vlan5
	EOF
	add_plain unused
	# skb_iif names the port here, so filters do no harm.
	add_filter to-a ingress
	add_filter vlan5 ingress
	add_filter to-b egress
	finds ''
}

routed_netdev()
{
	routed
	add_plain eth0
	at s ip address add 198.18.4.2/24 dev eth0
	finds lossy-ingress
	says '"dev":"eth0"'
	at s sysctl -qw net.ipv4.conf.eth0.forwarding=0
	finds ''
	at s sysctl -qw net.ipv4.ip_forward=0
	finds ''
	at s sysctl -qw net.ipv4.ip_forward=1
	finds lossy-ingress
	mend here ADDRESS/LENGTH 198.18.4.2/24
	finds ''

	add_plain eth1
	configure <<-EOF
	link add link eth1 name vlan5 up type vlan id 5
	address add 198.18.5.2/24 dev vlan5
	EOF
	finds lossy-ingress
	says 'make vlan5 again'
}

routed_ipv6()
{
	ports
	add_plain eth0
	at s sysctl -qw net.ipv6.conf.{eth0,to-a}.disable_ipv6=0
	configure <<-EOF
	address add 2001:db8:1::2/64 dev to-a nodad
	address add 2001:db8:2::2/64 dev eth0 nodad
	EOF
	finds ''
	at s sysctl -qw net.ipv6.conf.all.forwarding=1
	finds lossy-ingress
}

# members bridge|bond
members()
{
	group "$1"
	finds ''
	mends_filter to-a ingress
	mends_filter group0 ingress
	mends_filter to-c egress
	add_filter to-c ingress
	add_filter wire-a ingress
	finds ''

	add_plain eth0
	printf 'link set eth0 %s\n' down 'master group0' up | configure
	mends here lossy-ingress
}

plain_bridge()
{
	group bridge
	at s ip address flush dev group0
	add_filter to-a ingress
	add_plain eth0
	printf 'link set eth0 %s\n' down 'master group0' | configure
	finds ''
	at s ip link set eth0 up
	finds lossy-ingress
}

vrf()
{
	routed
	add_plain eth0
	configure <<-EOF
	link add red up type vrf table 10
	link set to-a master red
	link set to-b master red
	link set to-c master red
	address add 198.18.4.2/24 dev eth0
	EOF
	finds ''
	mends_filter to-a ingress
	at s ip link set eth0 master red
	finds lossy-ingress
	mend here ADDRESS/LENGTH 198.18.4.2/24
	finds ''
}

# add_vxlan OPTION...
add_vxlan()
{
	at s ip link add vx0 up master group0 type vxlan id 7 dstport 4789 "$@"
}

vxlan()
{
	local options

	group bridge
	at s ip address flush dev group0
	for options in 'remote 198.18.3.1' 'dev to-c' 'local 198.18.3.2'; do
		# shellcheck disable=SC2086
		add_vxlan $options
		mends here tunnel-dscp
		mends_filter to-c ingress
		at s ip link del vx0
	done
	add_vxlan remote 198.18.3.1 tos "$(printf %x "$TOS_LOSSLESS")"
	finds ''
	at s ip link del vx0

	add_vxlan remote 198.18.3.1
	set_port s c boundary on
	finds ''
	at s ip link del vx0

	add_plain eth0
	at s sysctl -qw net.ipv4.ip_forward=0
	at s ip address add 198.18.4.2/24 dev eth0
	add_vxlan remote 198.18.4.1
	finds lossy-ingress
	says '"dev":"eth0"'
}

# The first port is the odd one, so the others must outvote it.
ports_disagree()
{
	routed
	at s weirctl qos set dev to-a pfc off
	mends here switch-pfc-mismatch
	at s weirctl qos set dev to-a dscp 24:3,48:6
	finds switch-map-mismatch
	says '"dev":"to-a"'
	mend here
	finds ''
	at s weirctl qos set dev to-a dscp none
	set_port s a boundary on
	finds ''
}

netem()
{
	local loss

	routed
	at s tc qdisc add dev wire-a root netem delay 500us 100us
	mends here netem-delay
	for loss in 1% 'gemodel 1%'; do
		# shellcheck disable=SC2086
		at s tc qdisc change dev wire-a root netem delay 500us loss $loss
		mends here netem-loss
	done
	[[ $(at s tc qdisc show dev wire-a) = *'delay 500us'* ]]
}

# Host a, which obeys no pause, sends through the switch to host b.
two_hosts()
{
	add_nodes s
	add_bare_host a s 1
	add_bare_host b s 2
	at a ping -qc 1 198.18.2.1
}

# flood_until NEIGHBOUR COUNTER: sends until that counter of the switch has risen.
flood_until()
{
	start_udp a 198.18.2.1 "$TOS_LOSSLESS" 100
	wait_for 20 stat_is s "$1" "$2" -gt 0
	stop_process $!
}

# port_setting NEIGHBOUR JQ-PATH
port_setting()
{
	at s weirctl -j port show dev "to-$1" | jq ".[0]$2"
}

overrun()
{
	two_hosts
	set_port s a headroom 100k
	set_port s b rate 10mbit
	flood_until a rx_prio3_overrun
	finds pfc-overrun
	says "rx_prio3_overrun is $(port_stat s a rx_prio3_overrun)."
	mend here
	expect "the headroom" "$(port_setting a .headroom_bytes)" = 204800

	# The same counter is no fault on a priority without PFC.
	set_port s a boundary on
	finds ''
}

tx_discard()
{
	two_hosts
	set_port s a boundary on
	set_port s b rate 10mbit
	flood_until b tx_prio3_buf_discard
	finds pfc-tx-discard
	mend here
	expect "the buffer" "$(port_setting b '.prios[3].buffer_bytes')" = 524288
	set_port s b shared-buffer 4MiB
	finds pfc-tx-discard
	mend here
	expect "the shared buffer" "$(port_setting b .shared_buffer_bytes)" = $((8 << 20))
}

rx_discard()
{
	two_hosts
	set_port s a rx-rate 100kbit headroom 64MiB
	flood_until a tx_prio3_pause
	at s ip link set to-a down
	finds pfc-rx-discard
	mend here
	wait_for_port s a
}

storm_discard()
{
	two_hosts
	set_port s a headroom 64MiB
	set_port s b rate 100mbit prio 3 watchdog drop detect 50ms
	start_storm b s
	flood_until b tx_prio3_storm_discard
	finds pfc-storm-discard
	mend here
	expect "the detection time" "$(port_setting b '.prios[3].detect_ms')" = 100
}

qdisc_drops()
{
	two_hosts
	at s tc qdisc add dev wire-b root tbf rate 1mbit burst 2k limit 2k
	flood_until b tx_other_discard
	finds 'qdisc-drops port-discard'
	mend here
	finds port-discard
}

maxrate_unit()
{
	local pair

	routed
	for pair in 6.1.0:N 6.18.0:Y 6.17.0:N 7.0.0:Y; do
		mock_dcb "${pair%:*}"
		set_maxrate_kbps "$(tr NY YN <<<"${pair#*:}")"
		mends here maxrate-unit
		expect "maxrate_kbps" "$(<"$MAXRATE_KBPS")" = "${pair#*:}"
	done
	mock_dcb unknown
	set_maxrate_kbps N
	finds ''
}

begin_doctor_test ping
ktap_set_plan 16
check "healthy: a router with a VLAN, filters and a dummy netdev" plain_router
check "a routed netdev that is not a port" routed_netdev
check "one that is routed only for IPv6" routed_ipv6
check "a bridge that routes: its members and filters" members bridge
check "a bond: its members and filters" members bond
check "a bridge that does not route" plain_bridge
check "a VRF: its members and filters" vrf
check "VXLAN: its DSCP, filters and underlay" vxlan
check "ports that disagree, and a boundary" ports_disagree
check "netem's delay and loss" netem
check "drops beyond the headroom" overrun
check "drops at a full buffer" tx_discard
check "drops as a port goes down" rx_discard
check "drops by the watchdog" storm_discard
check "drops by the lower device's qdisc" qdisc_drops
check "dcb and swdcb disagree on the unit of maxrate" maxrate_unit
ktap_finished
