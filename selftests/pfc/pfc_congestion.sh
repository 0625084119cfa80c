#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The watchdog acts only where nothing moves. Congestion on a slow link makes pauses that
# last for seconds, and none of them is a storm.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

NODES=(h1 h2 s1 s2 s3 r)

# h1 and h2 - s1 - s2 - s3 - r. The last link drains 51 kB, from XOFF to XON, in 0.8 s.
build()
{
	add_nodes s1 s2 s3
	add_host h1 s1 1 rate 10mbit
	add_host h2 s1 2 rate 10mbit
	cable s1 s2 3 rate 10mbit
	cable s2 s3 4 rate 10mbit
	add_host r s3 0 rate 500kbit
	at s1 ip route add default via 198.18.3.2
	at s2 ip route add default via 198.18.4.2
	# r discards frames for another address, and so answers nothing.
	at s3 ip neighbour add 198.18.0.9 lladdr 02:00:00:00:00:09 dev to-r
	start_udp h1 198.18.0.9 "$TOS_LOSSLESS" 10
	start_udp h2 198.18.0.9 "$TOS_LOSSLESS" 10
	wait_for 10 stat_is h1 s1 rx_prio3_pause -gt 0
}

# total REGEX
total()
{
	local node

	for node in "${NODES[@]}"; do
		node_stat "$node" "$1"
	done | awk '{ sum += $1 } END { print sum }'
}

long_pauses_are_no_storm()
{
	build
	sleep 4
	note "h1 was paused $(port_stat h1 s1 rx_prio3_pause_transition) times," \
		"for $(port_stat h1 s1 rx_prio3_pause_duration) us in all"
	expect_stat h1 s1 rx_prio3_pause_duration -gt 3000000
	expect_stat h1 s1 rx_prio3_pause_transition -lt 10
	expect "storms and stalls" "$(total 'prio3_(storms|stalls)_detected')" = 0
	expect "drops" "$(total "$DROP_COUNTERS")" = 0
}

# s3 does not act, so only the lack of reports can tell the others.
a_standstill_is_one()
{
	build
	set_port s3 r prio 3 watchdog off
	set_port s3 s2 prio 3 watchdog off
	sleep 1
	start_storm r s3
	sleep 0.15
	# In counted time, reading the counters takes longer than the rest of the wait.
	! time_is_virtual || expect storms "$(total prio3_storms_detected)" = 0
	sleep 0.1
	expect_stat s2 s3 prio3_storms_detected = 1
}

begin_port_test awk
ktap_set_plan 2
check "long pauses, three hops from a slow link, are no storm" long_pauses_are_no_storm
check "when that link stops, the watchdog acts in its usual time" a_standstill_is_one
ktap_finished
