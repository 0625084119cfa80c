#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DCBX between two ports, with stock lldpad. The switch sw advertises PFC, ETS and an APP
# entry, and the willing host h adopts them. The commands come from Documentation/pfc.md.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/manual.sh
. "$SELFTESTS/lib/manual.sh"

ADVERTISE=1 ACCEPT=2 SHOW=3

# run_example NODE NEIGHBOUR NUMBER: runs that block of the manual's DCBX section on a port.
run_example()
{
	local commands

	commands=$(example_text pfc DCBX "$3") || return
	at "$1" bash -ec "${commands//dcb0/to-$2}"
}

# add_plain_port NODE NEIGHBOUR ADDRESS: unlike add_port, this makes no DCB setting.
add_plain_port()
{
	at "$1" ip -batch - <<-EOF
	link set wire-$2 up
	link add link wire-$2 name to-$2 up type swdcb
	address add $3/24 dev to-$2
	EOF
	set_port "$1" "$2" rate 100mbit
}

# start_lldpad NODE: lldpad keeps its state in /dev/shm, so each instance needs its own.
start_lldpad()
{
	rm -f "$TMP/$1.conf"
	# shellcheck disable=SC2016
	spawn "$1" unshare --mount sh -c 'mount -t tmpfs none /dev/shm && exec lldpad -p -f "$0"' \
		"$TMP/$1.conf"
	wait_for 20 at "$1" lldptool -p
}

host_settings_are()
{
	run_example h sw "$SHOW" | sed 's/ *$//' >"$TMP/settings"
	[ "$(<"$TMP/settings")" = "$1" ]
}

# expect_host_settings: waits until the host's dcb shows what is on standard input.
expect_host_settings()
{
	wait_for 10 host_settings_are "$(cat)" || fail "the host has: $(<"$TMP/settings")"
}

start_network()
{
	add_nodes h sw
	add_wire h sw
	add_plain_port h sw 198.18.1.1
	add_plain_port sw h 198.18.1.2
	wait_for_port h sw
	wait_for_port sw h
	start_lldpad h
	start_lldpad sw
}

negotiate()
{
	start_network
	run_example h sw "$ACCEPT"
	expect_host_settings <<-EOF
	prio-pfc 0:off 1:off 2:off 3:off 4:off 5:off 6:off 7:off
	prio-tc 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:0
	tc-tsa 0:strict 1:strict 2:strict 3:strict 4:strict 5:strict 6:strict 7:strict
	tc-bw 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:0
	EOF

	run_example sw h "$ADVERTISE"
	expect_host_settings <<-EOF
	prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
	prio-tc 0:0 1:0 2:0 3:1 4:0 5:0 6:0 7:0
	tc-tsa 0:ets 1:ets 2:strict 3:strict 4:strict 5:strict 6:strict 7:strict
	tc-bw 0:30 1:70 2:0 3:0 4:0 5:0 6:0 7:0
	dscp-prio AF31:3
	EOF
}

pauses_are_obeyed()
{
	negotiate
	set_port sw h rx-rate 20mbit
	start_udp h 198.18.1.2 "$TOS_LOSSLESS" 80
	wait_for 5 stat_is h sw rx_prio3_pause -gt 0
	port_rates h sw 1
	# The buffer swings between XON and XOFF, which is 2 % of a second's traffic.
	expect "Mb/s at priority 3" "${TX[3]}" -ge 19
	expect "Mb/s at priority 3" "${TX[3]}" -le 21
	expect_stat h sw "$DROP_COUNTERS|rx_prio3_pause_mismatch" = 0
	expect_stat sw h "$DROP_COUNTERS" = 0
}

link_is_shared()
{
	negotiate
	start_udp h 198.18.1.2 0 100 10
	start_udp h 198.18.1.2 "$TOS_LOSSLESS" 100
	has_sent h sw 3
	port_rates h sw 0.2
	expect_near "Mb/s at priority 3" "${TX[3]}" 70
	expect_near "Mb/s at priority 0" "${TX[0]}" 30
}

host_pfc_is()
{
	[ "$(at h weirctl -j qos show dev to-sw | jq -c '.[0].pfc')" = "$1" ]
}

changes_are_followed()
{
	negotiate
	at h dcb pfc set dev to-sw prio-pfc 5:on
	at sw lldptool -T -i to-h -V PFC enabled=3,4
	wait_for 10 host_pfc_is '[3,4]'
}

begin_port_test lldpad lldptool unshare
[ -f "$MANUAL/pfc.md" ] || skip_all "needs the checkout's Documentation/pfc.md"
ktap_set_plan 4
check "the willing end adopts PFC, ETS and an APP entry" negotiate
check "it obeys pauses on the priority that it learned, and nothing is lost" pauses_are_obeyed
check "it shares the link as it was told to" link_is_shared
check "it follows a change, which replaces a local setting" changes_are_followed
ktap_finished
