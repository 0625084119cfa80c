#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl doctor on a host and its ports: doctor finds each fault, and the command
# that it suggests mends the fault.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/doctor.sh
. "$SELFTESTS/lib/doctor.sh"
# shellcheck source=selftests/lib/mock_nic.sh
. "$SELFTESTS/lib/mock_nic.sh"

# Hosts a and b are neighbours. Hosts c and d are joined by the switch s.
A=198.18.1.1 B=198.18.1.2 C=198.18.2.1 D=198.18.3.1 S=198.18.2.2

usage()
{
	local words status

	[[ $(weirctl doctor help) = "Usage: weirctl doctor "* ]]
	for words in 224.0.0.1 255.255.255.255 198.18.1.255 0.0.0.0 127.0.0.1 169.254.0.1 :: ::1 \
		     ff02::1 fe80::1 ::ffff:224.0.0.1 example.invalid 198.18.1 "$B/24" "$B $A" \
		     'dscp 64' listen 'listen 224.0.0.1' "listen $B timeout "{0,5,3601s}; do
		status=0
		# shellcheck disable=SC2086
		at a weirctl doctor $words >"$TMP/out" 2>"$TMP/err" || status=$?
		[[ $status = 1 && -s $TMP/err && ! -s $TMP/out ]] || fail "'$words' gave $status"
	done
}

# lone_host [NETDEV]
lone_host()
{
	HERE=lone
	add_nodes lone
	at lone ip link add "${1:-eth0}" up type dummy
}

rxe()
{
	modinfo rdma_rxe >/dev/null || skip "needs rdma_rxe"
	lone_host
	rmmod rdma_weir
	defer load_driver
	defer rmmod rdma_rxe
	modprobe rdma_rxe
	finds 'rxe-loaded no-device'
	mend here
	finds no-device
	load_driver
}

# Follows a new user's steps, with a netdev name that a shell must not take apart.
from_nothing()
{
	local netdev="it's;\$x"

	lone_host "$netdev"
	at lone ip address add 192.0.2.1/24 dev "$netdev"
	finds no-device
	mend here
	defer at lone rdma link del weir0
	finds ''
	left_out path

	at lone ip link set "$netdev" down
	mends here netdev-down

	at lone ip address flush dev "$netdev"
	wait_for 20 not has_gid "weir-lone-$$" weir0 192.0.2.1
	finds no-gid
	mend here ADDRESS/LENGTH 192.0.2.1/24
	wait_gid "weir-lone-$$" weir0 192.0.2.1
	finds ''
}

# Either the NIC's driver is loaded after weir's link was added, or it kept the link
# from being added.
native_roce()
{
	local ns=weir-lone-$$

	lone_host
	at lone ip address add 192.0.2.1/24 dev eth0
	add_link "$ns" weir0 eth0
	add_mock_nic "$ns" nic0 eth0 roce
	finds native-roce
	says '"dev":"weir0"'
	says 'eth0 is served by nic0'
	at lone rdma link del weir0
	finds native-roce

	at lone ip link add link eth0 name mv0 up type macvlan
	at lone ip address add 198.51.100.1/24 dev mv0
	add_link "$ns" weir0 mv0
	wait_gid "$ns" nic0 198.51.100.1
	finds native-roce
	at lone rdma link del nic0
	finds ''
}

iwarp()
{
	lone_host
	at lone ip address add 192.0.2.1/24 dev eth0
	add_mock_nic "weir-lone-$$" nic0 eth0 iwarp
	add_link "weir-lone-$$" weir0 eth0
	finds ''
}

container()
{
	HERE=inner
	add_nodes inner
	at a ip link add link to-b name mv0 type macvlan
	at a ip link set mv0 netns "weir-inner-$$"
	at inner ip link set mv0 up
	defer at inner ip link del mv0
	at inner ip address add 198.18.1.3/24 dev mv0
	wait_gid "weir-a-$$" weir_a 198.18.1.3
	finds '' "$B"
	left_out 'mtu bits peer-settings'
}

no_carrier()
{
	at a ip link set wire-b down
	wait_for 20 not has_carrier a b
	finds netdev-down "$B"
	left_out 'path delay'
	mend here
	wait_for_port a b
	wait_for_port b a
	finds '' "$B"
}

memlock()
{
	ulimit -l 8192
	finds ''
	left_out 'memlock path delay'
	AS=(setpriv --bounding-set -ipc_lock)
	mends here low-memlock
}

both_formats()
{
	local status=0

	set_port a b prio 3 kmax 250k
	defer set_port a b prio 3 kmax auto
	at a weirctl doctor >"$TMP/out" || status=$?
	expect "the exit status" "$status" = 3
	diff - "$TMP/out" <<-EOF
	ecn-above-xoff: to-b
	    Priority 3 marks from 52428 to 250k but pauses at 183500, so the link stops
	    before the senders have been slowed.
	    mend: weirctl port set dev to-b prio 3 kmin 52428 kmax 157285
	not checked: path
	    The path and the other end: no peer was named.
	not checked: delay
	    The headroom of to-b and the length of its link: name a peer that is
	    reached by it.
	1 finding.
	EOF

	finds ecn-above-xoff
	expect "the keys" "$(jq -c '[.findings[0], .unchecked[0] | keys]' "$TMP/report")" = \
		'[["command","dev","id","message","where"],["id","message"]]'
	says '"dev":"to-b"'
}

reset_ports()
{
	set_port a b boundary off delay 0 prio 3 kmin auto kmax auto xoff auto xon auto
	set_port b a boundary off
}

# qos NODE NEIGHBOUR SETTING...: changes the port's QoS settings until the check ends.
qos()
{
	defer at "$1" weirctl qos set dev "to-$2" dscp 26:3,48:6 pfc 3
	at "$1" weirctl qos set dev "to-$2" "${@:3}"
}

healthy_neighbours()
{
	LISTEN=$A finds '' "$B"
	left_out ''
}

healthy_fabric()
{
	HERE=c THERE=d LISTEN=$C finds '' "$D"
	left_out neighbour
	HERE=c THERE=s LISTEN=$C finds '' "$S"
	left_out udp
	HERE=s finds ''
}

unmapped()
{
	qos a b dscp 48:6
	mends here pfc-unmapped
	qos a b dscp 26:3,48:6 pfc 6
	mends here pfc-unmapped
	qos a b dscp 26:3,48:6 pfc 3,4
	mends here pfc-unmapped
	mends here pfc-unmapped dscp 10
}

mapped_by_port()
{
	qos a b dscp none
	at a dcb app add dev to-b dgram-port-prio 4791:3
	defer at a dcb app del dev to-b dgram-port-prio 4791:3
	finds '' dscp 10
}

thresholds()
{
	defer reset_ports
	set_port a b prio 3 xoff 40k xon 20k
	mends here ecn-above-xoff
}

pfc_differs()
{
	LISTEN=$A
	qos b a pfc off
	mends peer pfc-mismatch "$B"
	qos a b pfc off
	mends here pfc-mismatch "$B"
}

map_differs()
{
	LISTEN=$A
	qos a b dscp 24:3,48:6
	qos b a dscp 26:3,48:6
	mends peer map-mismatch "$B"
}

rate_differs()
{
	set_port b a rate 1gbit
	defer set_port b a rate none
	LISTEN=$A finds '' "$B"
	left_out rate
}

# add_delay NODE NEIGHBOUR TIME: adds TIME to the link's round trip.
add_delay()
{
	at "$1" tc qdisc add dev "wire-$2" root netem delay "$3"
	defer at "$1" tc qdisc del dev "wire-$2" root
}

headroom()
{
	time_is_counted || skip "needs counted time"
	defer reset_ports
	add_delay a b 3ms
	mends here low-headroom "$B"
}

long_link()
{
	defer reset_ports
	add_delay a b 20ms
	finds 'pfc-long-link low-headroom' "$B"
	mend here
	# The other end still pauses. Once that is mended too, it is a healthy boundary.
	LISTEN=$A mends peer pfc-mismatch "$B"
	left_out ''
}

long_by_setting()
{
	defer reset_ports
	set_port a b delay 10ms
	mends here pfc-long-link
}

only_first_link()
{
	HERE=c
	add_delay s d 20ms
	finds '' "$D"
	left_out 'bits peer-settings'
	add_delay s c 20ms
	finds 'pfc-long-link low-headroom' "$D"
}

build()
{
	add_nodes a b s
	cable a b 1
	add_host c s 2
	add_host d s 3
	at s sysctl -qw net.ipv4.icmp_ratelimit=0
	add_rdma a b
	add_rdma b a
	add_rdma c s
	add_rdma d s
	wait_gid "weir-d-$$" weir_d "$D"
}

begin_doctor_test setpriv prlimit
ktap_set_plan 21
check "rdma_rxe in the way" rxe
check "no device, a netdev that is down, and no GID" from_nothing
check "a NIC with RoCE of its own" native_roce
check "healthy: an iWARP device on the same netdev" iwarp
build || bail "cannot build the network"
check "help, and what is no peer" usage
check "healthy: lossless neighbours" healthy_neighbours
check "healthy: a lossless fabric" healthy_fabric
check "healthy: RoCE mapped by its UDP port" mapped_by_port
check "healthy: a container with a macvlan" container
check "no carrier" no_carrier
check "a low memlock limit" memlock
check "the report as text and as JSON" both_formats
check "PFC for a priority that RoCE does not have" unmapped
check "ECN thresholds above XOFF" thresholds
check "ends whose PFC differs" pfc_differs
check "ends whose maps differ" map_differs
check "ends whose rates differ are left to the user" rate_differs
check "too little headroom for the delay" headroom
check "PFC on a long link, and a healthy boundary" long_link
check "PFC on a link that is said to be long" long_by_setting
check "only the first link's length counts" only_first_link
ktap_finished
