#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests one port: the pauses that it obeys, those that it sends, and its defences
# against too many.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

declare -A FRAME
LOSSLESS="udp and ip[1] = $TOS_LOSSLESS" LOSSY='udp and ip[1] = 0'

# Node n has a port of 100 Mb/s to the bare host x. At that rate a pause quantum is 5.12 us.
network()
{
	add_nodes n
	add_bare_host x n 1 rate 100mbit "$@"
}

sending_network()
{
	network "$@"
	start_udp n 198.18.1.1 "$TOS_LOSSLESS" 20
	start_udp n 198.18.1.1 0 20 10
	has_sent n x 3
}

# watch_frames MICROSECONDS NAME...: captures what the port sends while it receives the
# named frames, MICROSECONDS apart.
watch_frames()
{
	local name frames=()

	for name in "${@:2}"; do
		frames+=("${FRAME[$name]}")
	done
	start_capture x wire-n
	send_frames x n "$1" "${frames[@]}"
	sleep 0.15
	stop_capture
}

# expect_pause MICROSECONDS: expects that time between the first pause frame and the
# next packet at priority 3, and that priority 0 went on meanwhile.
expect_pause()
{
	local took others

	read -r took others < <(captured 'ether proto 0x8808 or udp' | awk '
		!start { if (!/UDP/) start = $1; next }
		/\.10: UDP/ { others++ }
		/\.9: UDP/ && $1 - start > 0.0002 {
			printf "%.0f %d\n", ($1 - start) * 1e6, others
			exit
		}')
	note "paused for $took us of $1"
	expect_near "us paused" "$took" "$1"
	# Priority 0 sends a packet every 586 us.
	expect "packets at priority 0" "$others" -ge $(($1 / 586 - 2))
}

pause_lasts_its_time()
{
	sending_network
	at n dcb pfc set dev to-x prio-pfc 0:on
	watch_frames 0 p3_20000
	expect_pause 102400
	expect_stat n x rx_prio3_pause = 1
	expect_stat n x rx_prio3_pause_transition = 1
	expect_near "rx_prio3_pause_duration" "$(port_stat n x rx_prio3_pause_duration)" 102400
	expect_stat n x "$DROP_COUNTERS" = 0

	# The quantum follows the port's speed.
	set_port n x rate 1gbit
	watch_frames 0 p3_20000
	expect_pause 10240
}

later_frames_replace_the_time()
{
	sending_network
	watch_frames 30000 p3_longest p3_resume
	expect_pause 30000
	watch_frames 30000 p3_longest p3_2000
	expect_pause 40240
	watch_frames 8000 p3_2000 p3_2000 p3_2000
	expect_pause 26240
}

bad_frames_are_counted()
{
	local name bad=()

	for name in "${!FRAME[@]}"; do
		[[ $name != bad_* ]] || bad+=("$name")
	done
	sending_network
	watch_frames 1000 link_pause "${bad[@]}"
	expect "longest gap, us" "$(longest_gap "$LOSSLESS")" -lt 5000
	expect_stat n x rx_pause_malformed = 6
	expect_stat n x rx_unsupported_op_phy = 1
	expect_stat n x 'rx_pause_ctrl_phy|rx_prio._pause' = 0
}

mismatch_is_reported()
{
	sending_network
	start_monitor n
	watch_frames 1000 p0_longest p0_longest
	expect "longest gap, us" "$(longest_gap "$LOSSY")" -lt 5000
	expect_stat n x rx_prio0_pause_mismatch = 2
	expect "events" "$(<"$TMP/events")" = "to-x: mismatch prio 0 dir rx from $PAUSER"
}

port_mac()
{
	at "$1" ip -j link show "to-$2" | jq -r '.[0].address'
}

# x ignores the pauses, so the headroom runs out.
frames_decode()
{
	local source

	network rx-rate 10mbit
	source=$(port_mac n x)
	start_capture x wire-n ether proto 0x8808
	start_udp x 198.18.1.2 "$TOS_LOSSLESS" 50
	sleep 0.5
	stop_process $!
	wait_for 5 stat_is n x rx_prio3_held_bytes = 0
	stop_capture

	tshark -n -r "$TMP/capture.pcap" -T fields -E separator=, -e eth.dst -e eth.src \
		-e frame.len -e macc.opcode -e macc.cbfc.enbv -e macc.cbfc.pause_time.c3 \
		-e macc.cbfc.pause_time.c0 -e _ws.expert | uniq >"$TMP/decoded"
	diff - "$TMP/decoded" <<-EOF
	01:80:c2:00:00:01,$source,60,0x0101,0x0008,65535,0,
	01:80:c2:00:00:01,$source,60,0x0101,0x0008,0,0,
	EOF
	expect "longest wait for a refresh, us" "$(longest_gap ether proto 0x8808)" -le 168000
	expect_stat n x tx_prio3_pause = "$(count_captured ether proto 0x8808)"
	expect_stat n x rx_prio3_overrun -gt 0
}

# slow_host SETTING...: n takes packets from s more slowly than s sends them.
slow_host()
{
	add_nodes n
	add_host s n 1 rate 100mbit
	set_port n s "$@"
	start_monitor n
	start_udp s 198.18.1.2 "$TOS_LOSSLESS" 80
}

slow_host_pauses_its_neighbour()
{
	local held

	slow_host rx-rate 40mbit prio 3 xoff 40k xon 20k
	wait_for 5 stat_is s n rx_prio3_pause -gt 0
	port_rates s n 1
	expect_near "Mb/s" "${TX[3]}" 40
	held=$(port_stat n s rx_prio3_held_bytes)
	expect "bytes held" "$held" -ge 15000
	expect "bytes held" "$held" -le 45000
	expect_stat n s "$DROP_COUNTERS" = 0
	expect_stat s n "$DROP_COUNTERS" = 0
	expect_event "to-s: alarm-time prio 3 dir tx from $(port_mac n s)"
}

stuck_host_lets_go()
{
	local mac

	slow_host rx-rate 1kbit
	set_port s n prio 3 watchdog off
	mac=$(port_mac n s)
	expect_event "to-s: storm prio 3 dir tx from $mac"
	expect_near "us pausing" "$(port_stat n s tx_prio3_pause_duration)" 200000
	port_rates s n 0.3
	expect "Mb/s from the neighbour" "${TX[3]}" -ge 76

	set_port n s rx-rate none
	expect_event "to-s: restored prio 3 dir tx from $mac"
	expect_stat n s 'prio3_stalls_(detected|restored)' = 2
}

# storm_meets ACTION: starts a storm against a watchdog with that action, and measures
# TX under it. The storm keeps running.
storm_meets()
{
	sending_network prio 3 watchdog "$1"
	start_monitor n
	start_storm x n
	sleep 0.1
	expect_stat n x prio3_storms_detected = 0
	sleep 0.2
	port_rates n x 0.3
	expect_near "Mb/s at priority 0" "${TX[0]}" 20
}

expect_storm_and_restoration()
{
	expect_event "to-x: storm prio 3 dir rx from $PAUSER"
	stop_process "$STORM"
	send_frames x n 0 "${FRAME[p3_resume]}"
	sleep 0.1
	expect_stat n x prio3_storms_restored = 0
	sleep 0.15
	expect_stat n x 'prio3_storms_(detected|restored)' = 2
	expect_event "to-x: restored prio 3 dir rx from $PAUSER"
}

watchdog_drops()
{
	storm_meets drop
	expect "Mb/s" "${TX[3]}" = 0
	expect_stat n x tx_prio3_queued_bytes = 0
	expect_stat n x tx_prio3_storm_discard -gt 0
	expect_storm_and_restoration
}

watchdog_forwards()
{
	storm_meets forward
	expect_near "Mb/s" "${TX[3]}" 20
	expect_stat n x "$DROP_COUNTERS" = 0
	expect_storm_and_restoration
}

watchdog_alerts()
{
	storm_meets alert
	expect "Mb/s" "${TX[3]}" = 0
	expect_stat n x "$DROP_COUNTERS" = 0
	expect_storm_and_restoration
}

alarms_are_raised()
{
	network
	start_monitor n
	at x "$STREAM" frames wire-n 1100 1500 "$(pause_frame 10)"
	expect "events at 909 short pauses a second" "$(<"$TMP/events")" = ''
	at x "$STREAM" frames wire-n 900 2300 "$(pause_frame 10)"
	expect_event "to-x: alarm-rate prio 3 dir rx from $PAUSER"
	expect_stat n x prio3_time_alarms = 0

	start_storm x n
	expect_event "to-x: alarm-time prio 3 dir rx from $PAUSER"
	# No packet was waiting, so the watchdog saw no storm.
	expect_stat n x prio3_storms_detected = 0
}

begin_port_test tcpdump tshark
"$SELFTESTS/programs/pfc/frames.py" >"$TMP/frames" 2>"$TMP/log" || skip_all "needs python3-scapy"
while read -r name hex; do
	FRAME[$name]=$hex
done <"$TMP/frames"

ktap_set_plan 11
check "a pause stops its priority alone, for the time that it names" pause_lasts_its_time
check "a later frame ends, shortens or extends it" later_frames_replace_the_time
check "short and malformed frames are counted and dropped" bad_frames_are_counted
check "a pause for a priority without PFC is reported" mismatch_is_reported
check "tshark decodes our frames, and an overrun is counted" frames_decode
check "a slow host pauses its neighbour, and loses nothing" slow_host_pauses_its_neighbour
check "a stuck host stops pausing it" stuck_host_lets_go
check "the watchdog drops" watchdog_drops
check "the watchdog forwards" watchdog_forwards
check "the watchdog alerts" watchdog_alerts
check "alarms on the rate of pauses and on time paused" alarms_are_raised
ktap_finished
