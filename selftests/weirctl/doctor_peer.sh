#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl doctor across a router: faults of the path and the peer, and bad messages.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/doctor.sh
. "$SELFTESTS/lib/doctor.sh"

MOCK=$SELFTESTS/programs/doctor/mock.py
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# over 4|6 COMMAND...: runs the command with A, B and R set to the addresses of that family.
over()
{
	if [ "$1" = 4 ]; then
		A=$IP4_A B=$IP4_B R=$IP4_RA PROTOCOL=ip IP=ip
	else
		A=$IP6_A B=$IP6_B R=$IP6_RA PROTOCOL=ipv6 IP=ip6
	fi
	FAMILY=-$1
	"${@:2}"
}

# until_done NODE COMMAND...: runs a command that has the word "add", and undoes it with
# "del" when the check ends.
until_done()
{
	at "$@"
	defer at "${@/#add/del}"
}

# on_roce NODE NETDEV ingress|egress ACTION...: applies a tc action to packets for UDP
# port 4791 only.
on_roce()
{
	until_done "$1" tc qdisc add dev "$2" clsact
	at "$1" tc filter add dev "$2" "$3" protocol "$PROTOCOL" u32 \
		match "$IP" protocol 17 0xff match "$IP" dport 4791 0xffff action "${@:4}"
}

# set_mtu NODE NETDEV MTU
set_mtu()
{
	at "$1" ip link set "$2" mtu "$3"
	defer at a ip "$FAMILY" route flush cache
	defer at b ip "$FAMILY" route flush cache
	defer ip -n "$NS_A" link set "$IF_A" mtu "$MTU"
	defer at "$1" ip link set "$2" mtu "$MTU"
}

healthy_veth()
{
	topo_direct
	finds '' "$IP4_B"
	LISTEN=$IP6_A finds '' "$IP6_B"
	left_out ''
}

dad_has_failed()
{
	[ -n "$(on_a ip -6 address show dadfailed)" ]
}

same_link()
{
	topo_direct
	finds peer-unreachable 192.0.2.3
	says 'in use on both sides'

	on_a sysctl -qw "net.ipv6.conf.$IF_A.accept_dad=1"
	on_a ip address add "$IP6_B/64" dev "$IF_A"
	wait_for 20 dad_has_failed
	wait_gid "$NS_A" "$DEV_A" "$IP6_B"
	mends here address-clash
}

healthy()
{
	local name

	finds '' "$B"
	left_out 'bits peer-settings'
	LISTEN=$A finds '' "$B"
	left_out ''
	for name in rx_{icrc_encapsulated,malformed,no_qp,bad_key,unexpected}; do
		expect "$name" "$(counter "$DEV_B" "$name")" = 0
	done
}

only_the_peer()
{
	start_capture a "$IF_A" ip and src "$A"
	LISTEN=$A finds '' "$B"
	stop_capture
	expect "RoCE packets" "$(count_captured udp dst port 4791)" -ge 4
	expect "packets to others" "$(count_captured not dst "$B")" = 0
}

unprivileged()
{
	AS=("${NOBODY[@]}")
	defer chmod "$(stat -c %a /dev/infiniband/rdma_cm)" /dev/infiniband/rdma_cm
	chmod 600 /dev/infiniband/rdma_cm
	finds '' "$B"
	left_out 'udp mtu bits peer-settings'

	chmod 666 /dev/infiniband/rdma_cm
	on_a sysctl -qw net.ipv4.ping_group_range='65534 65534'
	finds '' "$B"
	left_out 'bits peer-settings'
	set_mtu r "$IF_RB" 1500
	finds path-mtu "$B"
}

# Silence from the peer means nothing if doctor could send no packet that must be answered.
nothing_to_ask_with()
{
	AS=("${NOBODY[@]}")
	defer chmod "$(stat -c %a /dev/infiniband/rdma_cm)" /dev/infiniband/rdma_cm
	chmod 600 /dev/infiniband/rdma_cm
	on_a sysctl -qw net.ipv4.ping_group_range='1 0'
	until_done r ip rule add ipproto tcp blackhole
	finds '' "$B"
	left_out path
}

no_way()
{
	finds address-clash "$A"
	on_a ip route del default
	defer on_a ip route add default via "$R"
	finds no-route "$B"
	mend here GATEWAY "$R"
	defer on_a ip route del "$B"
	finds '' "$B"
	finds no-route 203.0.113.1
}

unreachable()
{
	finds peer-unreachable 203.0.113.1
	says "$R says"
}

other_netdev()
{
	on_a rdma link del "$DEV_A"
	defer wait_gid "$NS_A" "$DEV_A" "$A"
	defer on_a rdma link add "$DEV_A" type weir netdev "$IF_A"
	until_done a ip link add spare up type dummy
	on_a ip address add 203.0.113.1/24 dev spare
	on_a rdma link add weir0 type weir netdev spare
	defer on_a rdma link del weir1
	mends here no-gid "$B"
}

no_device_there()
{
	on_b rdma link del "$DEV_B"
	defer wait_gid "$NS_B" "$DEV_B" "$B"
	defer on_b rdma link add "$DEV_B" type weir netdev "$IF_B"
	LISTEN=$A finds peer-no-device "$B"
	finds peer-no-device "$B"
	says "\"where\":\"peer\",\"command\":\"weirctl doctor $A\""

	HERE=b finds no-device "$A"
	HERE=b mend here
	defer on_b rdma link del weir0
	finds '' "$B"
}

dropped()
{
	on_roce r "$IF_RB" egress drop
	finds udp-blocked "$B"
	says 'does not answer RoCE'
	LISTEN=$A finds udp-blocked "$B"
	says 'dropped on the way'
}

answer_dropped()
{
	on_roce r "$IF_RA" egress drop
	LISTEN=$A finds udp-blocked "$B"
	says 'reaches the netdev'
}

refused()
{
	until_done r ip "$FAMILY" rule add ipproto udp dport 4791 prohibit
	finds udp-blocked "$B"
	says "$R refuses"
}

small_router()
{
	set_mtu r "$IF_RB" 1400
	finds path-mtu "$B"
	says "$R passes only 1400"
	mend here
	finds '' "$B"

	# If the user mends the path instead, the MTU that Linux has learnt is still in the way.
	on_a ip link set "$IF_A" mtu "$MTU"
	not on_a ping -c 1 -w 1 -M "do" -s 4000 "$B"
	on_r ip link set "$IF_RB" mtu "$MTU"
	finds path-mtu "$B"
	says remembers
	mend here
	finds '' "$B"
}

black_hole()
{
	set_mtu r "$IF_RA" 1500
	LISTEN=$A finds path-mtu "$B"
	says 'ones of 1500 do'
	mend here
	finds '' "$B"
}

small_route()
{
	set_mtu a "$IF_A" "$MTU"
	until_done a ip route add "$B" via "$R" mtu 1500
	mends here path-mtu "$B"
}

mtu_differs()
{
	set_mtu a "$IF_A" 1500
	defer on_b ip link set "$IF_B" mtu "$MTU"
	LISTEN=$A mends peer mtu-mismatch "$B"
}

# Below an MTU of 1280 a netdev loses its IPv6 addresses, so doctor must not advise copying
# such an MTU from a peer. B loses its own addresses here, so this check comes last.
tiny_mtu_there()
{
	set_mtu b "$IF_B" 1100
	set_mtu a "$IF_A" 1280
	LISTEN=$A mends peer mtu-mismatch "$B"
	[[ $(on_b ip link show "$IF_B") = *" mtu 1280 "* ]]
}

dcqcn_differs()
{
	on_b weirctl cc set dev "$DEV_B" dcqcn off
	defer on_b weirctl cc set dev "$DEV_B" dcqcn on
	LISTEN=$A mends peer dcqcn-mismatch "$B"
}

# clear_bits MASK: sets CLEAR to the tc action that clears those bits of the traffic class.
clear_bits()
{
	if [ "$IP" = ip ]; then
		CLEAR=(pedit ex munge ip dsfield set 0 retain "$1" pipe action csum ip)
	else
		CLEAR=(pedit munge offset 0 u32 set 0 retain "$(printf %#x $(($1 << 20)))")
	fi
}

cleared_before_router()
{
	clear_bits 0x03
	on_roce r "$IF_RA" ingress "${CLEAR[@]}"
	finds ecn-cleared "$B"
	says "reaches $R"
}

cleared_on_last_link()
{
	clear_bits 0xfc
	on_roce r "$IF_RB" egress "${CLEAR[@]}"
	finds '' "$B"
	left_out 'bits peer-settings'
	LISTEN=$A finds dscp-changed "$B" dscp 40
	says 'reaches the peer with DSCP 0 in place of 40'
}

cleared_for_all()
{
	clear_bits 0xff
	until_done r tc qdisc add dev "$IF_RB" clsact
	on_r tc filter add dev "$IF_RB" egress protocol "$PROTOCOL" u32 match u32 0 0 \
		action "${CLEAR[@]}"
	finds 'dscp-changed ecn-cleared' "$B"
	says 'A ping'
}

both_sides()
{
	LISTEN=$A
	until_done a ip link add spare up type dummy
	until_done b ip link add spare up type dummy
	on_a ip address add 203.0.113.1/24 dev spare
	on_b ip address add 203.0.113.1/24 dev spare
	finds '' "$B"

	until_done b ip address add 198.18.0.2/24 dev "$IF_B"
	on_a ip address add 198.18.0.1/24 dev spare
	finds prefix-clash "$B"
	# doctor suggests no command, since the administrator may be logged in by that address.
	says '"where":"here","command":null'
	on_a ip address del 198.18.0.1/24 dev spare

	until_done a ip address add 2001:db8:c::1/64 dev "$IF_A" nodad
	on_b ip address add 2001:db8:c::1/64 dev spare nodad
	mends peer address-clash "$B"
}

strangers()
{
	local status=0

	start_server weirctl doctor listen "$R" timeout 30s
	finds '' "$B"
	left_out 'bits peer-settings'
	says 'Connection timed out'
	not has_exited "$SERVER"
	stop_process "$SERVER"

	on_b weirctl -j doctor listen "$A" timeout 100ms >"$TMP/out" || status=$?
	expect "the end" "$status $(<"$TMP/out")" = "2 {\"peer\":\"$A\",\"event\":\"listening\"}"
}

bad_questions()
{
	start_server weirctl doctor listen "$A"
	on_a "$MOCK" ask "$B"
	finds '' "$B"
	left_out ''
	wait "$SERVER"
	diff - "$TMP/server.err" <<-EOF
	weirctl: $A: it hung up
	weirctl: $A: it hung up
	weirctl: $A: it is not weirctl doctor
	weirctl: $A: it is not weirctl doctor
	weirctl: $A: it has another version of weirctl
	weirctl: $A: it took too long
	EOF
}

# The mock peer serves these answers in turn. The first is valid, which shows that each
# of the others has just one flaw.
bad_answers()
{
	local flaw why
	local -A reasons=([magic]='not weirctl' [version]='another version' [short]='hung up'
			  [stall]='too long')
	local flaws=(magic version short stall flags mtu count prio prefix multicast shell escape
		     endless)

	start_server "$MOCK" answer "$B" none "${flaws[@]}"
	finds mtu-mismatch "$B"
	for flaw in "${flaws[@]}"; do
		why=${reasons[$flaw]:-malformed}
		on_a weirctl -j doctor "$B" >"$TMP/report"
		[[ $(<"$TMP/report") = '{"findings":[],'*"$why"* ]] || fail "$flaw: $(<"$TMP/report")"
	done
	wait "$SERVER"
}

bad_icmp()
{
	on_b sysctl -qw net.ipv4.icmp_echo_ignore_all=1
	defer on_b sysctl -qw net.ipv4.icmp_echo_ignore_all=0
	start_server "$MOCK" icmp "$B"
	finds '' "$B"
	left_out 'bits peer-settings'
}

begin_doctor_test setpriv python3 tcpdump
ktap_set_plan 36
check "healthy: a plain veth" healthy_veth
check "a peer that is not on this link, and an address that is" same_link

MTU=4200
topo_routed
for node in r b; do
	at "$node" sysctl -qw net.ipv4.icmp_ratelimit=0 net.ipv6.icmp.ratelimit=0
done

check "healthy: routed, and the probes are sound RoCE" over 4 healthy
check "healthy: the same with IPv6" over 6 healthy
for family in 4 6; do
	check "IPv$family: port 4791 dropped on the way" over "$family" dropped
	check "IPv$family: a router refuses port 4791" over "$family" refused
	check "IPv$family: a router's MTU, and a stale one" over "$family" small_router
	check "IPv$family: large packets dropped in silence" over "$family" black_hole
	check "IPv$family: ECN cleared before a router" over "$family" cleared_before_router
	check "IPv$family: DSCP cleared on the last link" over "$family" cleared_on_last_link
	check "IPv$family: both cleared for all traffic" over "$family" cleared_for_all
	check "IPv$family: the listener answers one address, for a time" over "$family" strangers
done
check "packets go only to the peer" over 4 only_the_peer
check "a user without rights is told what is left out" over 4 unprivileged
check "one who can ask nothing is not told that the peer is off" \
	over 4 nothing_to_ask_with
check "this host's own address, and no route" over 4 no_way
check "a peer that cannot be reached" over 4 unreachable
check "weir on another netdev than the route's" over 4 other_netdev
check "no device at the peer" over 4 no_device_there
check "port 4791 dropped on the way back" over 4 answer_dropped
check "a route's MTU" over 4 small_route
check "ends whose MTUs differ" over 4 mtu_differs
check "ends whose DCQCN differs" over 4 dcqcn_differs
check "a prefix and an address on both sides" over 4 both_sides
check "malformed questions" over 4 bad_questions
check "malformed answers" over 4 bad_answers
check "malformed ICMP" over 4 bad_icmp
check "an MTU below 1280 is raised, not copied" over 4 tiny_mtu_there
ktap_finished
