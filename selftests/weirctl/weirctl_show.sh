#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl show and top: what they report agrees with other tools, and with what happens.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

A=198.18.1.1 B=198.18.2.1
A_TO_B=from=weir_a/$A,to=weir_b/$B,mtu=1024

# holds FILE FILTER [OPTION...]: expects jq's FILTER to be true of the array of the
# file's values.
holds()
{
	jq -es "${@:3}" "$2" "$1" >/dev/null || fail "not so: $2, of: $(tail -n 2 "$1" | cut -c -3000)"
}

# has_line FILE REGEX
has_line()
{
	grep -qE "$2" "$1" || fail "no line like '$2' in: $(<"$1")"
}

usage()
{
	local status text words

	weirctl help >"$TMP/help"
	expect "words in the help" "$(awk '/^  [a-z]/ { print $1 }' "$TMP/help" | sort | xargs)" = \
		"cc doctor monitor port qos restore save show top"
	[[ $(weirctl show help) = "Usage: weirctl show"* ]]
	[[ $(weirctl top count 1 help) = "Usage: weirctl top"* ]]

	while IFS='|' read -r status text words; do
		# shellcheck disable=SC2086
		exits "$status" "$text" weirctl $words
	done <<-EOF
	1|unexpected "weir_a"|show weir_a
	1|"dev" needs a value|show dev
	1|expected a time|top count 1 interval 5
	1|above 0|top count 1 interval 0
	1|not a whole|top count 1 interval 1500us
	1|above 0|top count 0 dev none
	1|expected a number|top count 1 qps -1
	2|none: No weir device|-j show dev none
	2|none: No weir device|-j top count 1 dev none
	EOF
	exits 2 "cannot write" sh -c 'timeout 20 weirctl top interval 1ms >/dev/full'
}

# gids_are NODE DEVICE TEXT: succeeds if TEXT lists each GID's address, netdev and
# state, sorted as text.
gids_are()
{
	at "$1" weirctl -j show dev "$2" >"$TMP/json"
	[ "$(jq -r '[.[].gids[] | "\(.address) \(.netdev) \(.state)"] | sort | join(", ")' \
		"$TMP/json")" = "$3" ]
}

expect_gids()
{
	wait_for 5 gids_are "$@" || fail "expected $3, in $(<"$TMP/json")"
}

# Adds the device weir_c on the netdev d0 of node c. FROM_MAC is the link-local address
# that d0's MAC address would give.
lone_device()
{
	FROM_MAC=fe80::ff:fe00:c
	add_nodes c
	at c sysctl -qw net.ipv6.conf.default.{disable_ipv6=0,addr_gen_mode=1}
	at c ip -batch - <<-EOF
	link set lo up
	link add d0 up address 02:00:00:00:00:0c type dummy
	EOF
	add_link "weir-c-$$" weir_c d0
}

gids_as_verbs_has_them()
{
	lone_device
	at c ip -batch - <<-EOF
	link add link d0 name v5 up type vlan id 5
	address add fe80::1/64 dev d0 nodad
	address add 192.0.2.9/24 dev d0
	address add 192.0.2.1/25 dev d0
	address add 2001:db8::1/64 dev v5 nodad
	address del 192.0.2.9/24 dev d0
	EOF
	expect_gids c weir_c "192.0.2.1 d0 usable, 2001:db8::1 v5 usable, fe80::1 d0 usable, \
$FROM_MAC d0 no-address"

	at c ibv_devinfo -v -d weir_c >"$TMP/devinfo"
	expect "the table" "$(jq -r '.[].gids[] |
		"\(.index) \(if .family == "inet" then "::ffff:" else "" end)\(.address)"' \
		"$TMP/json")" = "$(sed -nE 's/.*GID\[ *([0-9]+)\]:\s*(.*), RoCE v2/\1 \2/p' "$TMP/devinfo")"
	# The core chooses which of the two addresses gets the lower index.
	holds "$TMP/json" '.[0][0] | .state == "active" and .netdev == "d0" and .suggested_gid ==
		([.gids[] | select(.address == "192.0.2.1" or .address == "2001:db8::1").index] | min)'

	at c weirctl show >"$TMP/text"
	has_line "$TMP/text" '^weir_c: state active netdev d0 netdev-mtu 1500 active-mtu 1024$'
	has_line "$TMP/text" "^    gid 0 +$FROM_MAC +d0 +\(unusable"
	has_line "$TMP/text" "^    gid $(gid_index "weir-c-$$" weir_c 192.0.2.1) +192.0.2.1 +d0"
	has_line "$TMP/text" "^    gid $(jq '.[].suggested_gid' "$TMP/json") .* \(suggested"
}

# carries INDEX: succeeds if weir_c can send to itself from that GID.
carries()
{
	at c "$FLOWS" -t 5s "from=weir_c/$1,to=weir_c/$1,mtu=1024,size=1k,messages=1" >"$TMP/flows" &&
		grep -q '^total bytes 1024 ' "$TMP/flows"
}

gids_in_use()
{
	lone_device
	at c weirctl show dev weir_c >"$TMP/text"
	has_line "$TMP/text" 'no usable GID'

	at c ip address add 192.0.2.1/24 dev d0
	expect_gids c weir_c "192.0.2.1 d0 usable, $FROM_MAC d0 no-address"
	carries "$(jq '.[].suggested_gid' "$TMP/json")"
	not carries 0

	at c ip -batch - <<-EOF
	address del 192.0.2.1/24 dev d0
	address add $FROM_MAC/64 dev d0 nodad
	EOF
	expect_gids c weir_c "$FROM_MAC d0 usable"
	holds "$TMP/json" '.[0][0].suggested_gid == 0'
	carries 0
}

mtu_and_state()
{
	local mtu

	lone_device
	for mtu in 300 1119 1120 9000; do
		at c ip link set d0 mtu "$mtu"
		expect "the MTUs" "$(at c weirctl -j show dev weir_c |
			jq -r '.[] | "\(.netdev_mtu) \(.active_mtu)"')" = \
			"$mtu $(at c ibv_devinfo -d weir_c | awk '/active_mtu/ { print $2 }')"
	done
	at c ip link set d0 down
	[[ $(at c weirctl show dev weir_c) = "weir_c: state down "* ]]
}

# Node b has a netdev of the same name as node a's.
other_namespaces()
{
	at b weirctl -j show >"$TMP/json"
	holds "$TMP/json" '.[0] | map([.dev, .netdev, .suggested_gid, (.gids | map(.state))]) ==
		[["weir_a", null, null, ["elsewhere", "elsewhere"]],
		 ["weir_b", "to-sw", 1, ["no-address", "usable"]]]'
	exits 2 "not in /sys" unshare -m sh -c 'mount -t tmpfs none /sys && weirctl -j show'
}

duplicate_address()
{
	add_nodes c d
	add_wire c d
	at d sysctl -qw net.ipv6.conf.wire-c.{disable_ipv6=0,addr_gen_mode=1}
	at c sysctl -qw net.ipv6.conf.wire-d.{disable_ipv6=0,addr_gen_mode=0}
	at d ip link set wire-c up
	at d ip address add fe80::ff:fe00:c/64 dev wire-c nodad
	add_link "weir-c-$$" weir_c wire-d
	at c ip link set wire-d address 02:00:00:00:00:0c up
	expect_gids c weir_c "fe80::ff:fe00:c wire-d duplicate"
	holds "$TMP/json" '.[0][0].suggested_gid == null'
}

# connect_flows GROUP...: connects flows that last until the check ends. They start
# sending at release_flows.
connect_flows()
{
	rm -f "$TMP/connected"
	[ -p "$TMP/go" ] || mkfifo "$TMP/go"
	spawn a "$FLOWS" -t 1000s -x "{ : >$TMP/connected; read go; } <>$TMP/go" "$@" >"$TMP/flows"
	FLOWS_PID=$!
	defer release_flows
	wait_for 60 test -e "$TMP/connected"
}

release_flows()
{
	echo 1<>"$TMP/go"
}

has_samples()
{
	[ "$(wc -l <"$1")" -ge "$2" ]
}

# await_samples FILE: waits for a sample whose whole interval lies after this call.
await_samples()
{
	wait_for 20 has_samples "$1" $(($(wc -l <"$1") + 3)) || fail "top said: $(<"$TMP/top.err")"
}

# start_top NODE ARGUMENT...: its JSON goes to $TMP/top.NODE.
start_top()
{
	: >"$TMP/top.$1"
	spawn "$1" weirctl -j top "${@:2}" >"$TMP/top.$1" 2>"$TMP/top.err"
	TOP=$!
	wait_for 20 has_samples "$TMP/top.$1" 1
}

# counters NODE: prints the counters of the node's device and port as JSON, under the
# names that top gives them.
counters()
{
	{
		rdma -j statistic show link "weir_$1/1"
		at "$1" ethtool -S to-sw | awk '/x_prio3_pause(_duration)?:/ {
			sub(/prio3_/, ""); sub(/duration/, "us"); sub(/:/, "")
			printf "[{\"%s\": %s}]\n", $1, $2 }'
	} | jq -s 'add | add'
}

is_quiet()
{
	local before

	before=$(counter weir_b rx_bytes)
	sleep 0.3
	[ "$(counter weir_b rx_bytes)" = "$before" ]
}

has_received_more()
{
	[ "$(counter weir_b rx_bytes)" -gt "$1" ]
}

# watch_burst GROUP: top runs at both ends from before the flows start until after they stop.
watch_burst()
{
	local node

	connect_flows "$A_TO_B,tos=$TOS_LOSSLESS,depth=2,stop=300ms,$1"
	for node in a b; do
		counters "$node" >"$TMP/before.$node"
		start_top "$node" dev "weir_$node" interval 200ms
	done
	release_flows
	wait_for 30 has_received_more "$(jq .rx_bytes "$TMP/before.b")"
	wait_for 30 is_quiet
	await_samples "$TMP/top.b"
}

# adds_up NODE KEY...: expects each counter to have grown by exactly the sum of top's samples.
adds_up()
{
	counters "$1" >"$TMP/after"
	# shellcheck disable=SC2016
	jq -rs --slurpfile before "$TMP/before.$1" --slurpfile after "$TMP/after" '
		$ARGS.positional[] as $key | ($after[0][$key] - $before[0][$key]) as $gain |
		[map(.devices[][$key]), map(.devices[].prios[] | select(.prio == 3)[$key]),
		 if $key | test("pause") then empty else map(.qps[][$key]) end | add] |
		select($gain == 0 or any(. != $gain)) | "\($key) gained \($gain), but top has \(.)"
		' "$TMP/top.$1" --args "${@:2}" >"$TMP/wrong"
	[ ! -s "$TMP/wrong" ] || fail "$(<"$TMP/wrong")"
}

# The RDMA core gives up on a neighbour before ARP asks again, so no ARP packet may be lost.
lose_packets()
{
	at a ping -q -c 1 -w 10 "$B"
	at sw tc qdisc add dev wire-b root netem loss 5%
	defer at sw tc qdisc del dev wire-b root
}

# One spell of traffic is marked, lost and paused. DCQCN's timers are made so slow that
# its state stays constant afterwards.
sums()
{
	weirctl cc set dev weir_a profile paper scale 10000 rp_min_rate 70000 rp_byte_reset 0 \
		rp_time_reset 131071 rp_dce_tcp_rtt 131071 rp_initial_alpha_value 600
	defer weirctl cc set dev weir_a profile auto
	set_port b sw rx-rate 5mbit prio 3 xoff 8k xon 4k
	defer set_port b sw rx-rate none prio 3 xoff auto xon auto
	set_port sw a prio 3 xoff 16k xon 8k
	defer set_port sw a prio 3 xoff auto xon auto
	lose_packets

	watch_burst qps=3,busy=2
	adds_up a tx_bytes rx_bytes rp_cnp_handled retransmitted_packets rx_pause rx_pause_us
	adds_up b tx_bytes rx_bytes np_cnp_sent tx_pause tx_pause_us
	# shellcheck disable=SC2016
	holds "$TMP/top.a" 'last | $rate > 0 and $alpha > 0 and
		(.qps | map(.rate_mbps) | max) == $rate and (.qps | map(.alpha) | max) == $alpha and
		(.devices[0] | .qp_count == 4 and .limited_qp_count == 2 and .alpha == $alpha)' \
		--argjson rate "$(qp_state weir_a rate_mbps)" --argjson alpha "$(qp_state weir_a alpha)"
}

# A READ's responder counts its own retransmissions.
sums_of_reads()
{
	lose_packets
	watch_burst op=read
	adds_up a tx_bytes retransmitted_packets
	adds_up b rx_bytes
}

# The bottleneck carries 20 Mb/s, in packets that have 1,040 bytes of RoCE in 1,106 on the wire.
bottleneck()
{
	connect_flows "$A_TO_B,tos=$TOS_LOSSLESS,qps=2" "$A_TO_B,qps=2,busy=1,start=999s"
	release_flows
	wait_for 20 qp_is_limited weir_a
	at a weirctl -j top interval 250ms count 4 >"$TMP/json"
	holds "$TMP/json" 'length == 4 and all(.interval_us | . >= 250000 and . < 275000) and
		(last.time_us / 1e6 - now | fabs) < 60'
	expect_near "kb/s received" "$(jq -s 'map(.devices[1].rx_kbps) | add / 4 | floor' "$TMP/json")" \
		18807

	# shellcheck disable=SC2016
	holds "$TMP/json" 'any(.devices[0].rate_mbps > 0) and all(
		(.qps | map(select(.dev == "weir_a" and .prio == 3))) as $qps |
		(.devices[0].prios | map([.prio, .qp_count, .tx_bytes > 0])) ==
			[[0, 2, false], [3, 2, true]] and
		.devices[0].rate_mbps == ($qps | map(.rate_mbps | select(. > 0)) | min // 0) and
		.devices[0].rx_pause != null and .devices[1].rx_pause == null and
		(.qps | map(.tx_bytes + .rx_bytes) | . == (sort | reverse)) and
		($qps | all(.pid == $pid and .comm == "flows" and .type == "RC" and .state == "RTS")) and
		($qps | map(.rqpn) | sort) ==
			(.qps | map(select(.dev == "weir_b" and .prio == 3).lqpn) | sort))' \
		--argjson pid "$FLOWS_PID"

	at a setpriv --reuid 65534 --regid 65534 --clear-groups \
		weirctl top interval 500ms count 2 qps 3 >"$TMP/text"
	expect "pages" "$(grep -c '^and 7 more$' "$TMP/text")" = 2
	has_line "$TMP/text" '^weir_b +all +5 +[0-9.]+k +1[7-9](\.[0-9])?M +- +- +[1-9][0-9.]* +0 +0( +-){3}$'
	has_line "$TMP/text" "^weir_a +3 +[0-9]+ +[0-9.]+M .* RC +$FLOWS_PID/flows$"
	not grep -q $'\e' "$TMP/text"
}

# A priority that has no QPs shows only its pauses.
held_by_a_storm()
{
	start_storm sw a
	at a weirctl top dev weir_a interval 200ms count 1 qps 0 >"$TMP/text"
	has_line "$TMP/text" '^weir_a +3 +0( +-){7} +0 +(9[0-9]|10[0-9])(\.[0-9])? +(99\.[0-9]|100)$'
	stop_process "$STORM"
	send_frames sw a 0 "$(pause_frame 0)"
}

# on_terminal ROWS COLUMNS ARGUMENT...: what top writes there goes to $TMP/text.
on_terminal()
{
	TERM=vt100 script -qec "stty rows $1 cols $2; weirctl top ${*:3}" /dev/null </dev/null |
		tr -d '\r' >"$TMP/text"
}

# many_qps COUNT: connects COUNT QPs at each end.
many_qps()
{
	local total=$((2 * $1 + 2))

	connect_flows "$A_TO_B,qps=$1,busy=1,depth=1,size=1k"
	weirctl -j top dev weir_b interval 10ms count 1 >"$TMP/json"
	holds "$TMP/json" ".[0] | .devices[0].qp_count == $1 + 1 and
		(.qps | map(select(.tx_bytes == 0).lqpn) | unique | length) == $1 + 1"
	weirctl top interval 10ms count 1 >"$TMP/text"
	has_line "$TMP/text" "^and $((total - 20)) more$"

	on_terminal 16 60 interval 10ms count 2
	expect "pages" "$(grep -c $'\e\[H' "$TMP/text")" = 2
	expect "rows" "$(wc -l <"$TMP/text")" = 30
	has_line "$TMP/text" "^and $((total - 4)) more"
	expect "columns" "$(sed $'s/\e\[.//g' "$TMP/text" | wc -L)" = 59
}

# A process is named after its file.
odd_process_name()
{
	local FLOWS=$FLOWS name=$TMP/$'a\e[2J"\n\xff'

	ln -s "$FLOWS" "$name"
	FLOWS=$name
	connect_flows "$A_TO_B"
	weirctl -j top interval 1ms count 1 >"$TMP/json"
	holds "$TMP/json" '.[0].qps | map(.comm) | unique == ["a?[2J\"??", "ib_core"]'
}

# This check must be the last, since it deletes the devices.
comings_and_goings()
{
	start_top a interval 100ms
	connect_flows "$A_TO_B,qps=50"
	release_flows
	await_samples "$TMP/top.a"
	stop_process "$FLOWS_PID"
	at a rdma link del weir_a
	await_samples "$TMP/top.a"
	add_rdma a sw
	await_samples "$TMP/top.a"
	# top holds a reference to the module during each dump, so rmmod may have to try again.
	wait_for 10 rmmod rdma_weir
	defer load_driver
	await_samples "$TMP/top.a"
	exits 2 "modprobe rdma_weir" weirctl show
	exits 2 "modprobe rdma_weir" weirctl top count 1
	load_driver
	expect "no devices" "$(weirctl -j show)" = '[]'
	exits 0 "rdma link add" weirctl show
	add_rdma b sw
	await_samples "$TMP/top.a"

	stop_process "$TOP"
	expect "complaints" "$(<"$TMP/top.err")" = ""
	# shellcheck disable=SC2016
	holds "$TMP/top.a" 'def runs: reduce .[] as $x ([]; if last == $x then . else . + [$x] end);
		(map(.devices | map(.dev[5:] + if .tx_bytes then "" else "?" end) | join(" ")) |
		 runs | join(",") | test("^a b,b,b a\\?,b a,(a,)?,b\\?,b$")) and
		any(.[].qps[]; .tx_bytes == null) and any(.qps | length == 102) and
		all(.[] | .devices[], .qps[]; .tx_bytes < 10000000)'
}

# a - sw - b, with 20 Mb/s and ECN on the way to b.
network()
{
	add_nodes sw && add_host a sw 1 rate 100mbit prio 3 watchdog off && add_host b sw 2 &&
		set_port sw b rate 20mbit prio 3 ecn on kmin 8k kmax 40k pmax 20% &&
		add_rdma a sw && add_rdma b sw &&
		wait_gid "weir-a-$$" weir_a "$A" && wait_gid "weir-b-$$" weir_b "$B"
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP weirctl knows only weir"; exit 4; }
begin_port_test "$FLOWS" ibv_devinfo ping script setpriv unshare
network || bail "cannot build the network"

ktap_set_plan 14
check "help, bad usage and a missing device" usage
check "show: the GID table is that of ibv_devinfo, holes and VLANs included" gids_as_verbs_has_them
check "show: the suggested GID carries data, and GID 0 only if it is said to" gids_in_use
check "show: the active MTU and the state follow the netdev" mtu_and_state
check "show: another namespace's addresses are not offered" other_namespaces
check "show: an address that another host has is not offered" duplicate_address
check "top: its samples add up to rdma statistic and ethtool -S" sums
check "top: so do those of READs" sums_of_reads
check "top: the rate through a bottleneck, by priority and QP, as JSON and text" bottleneck
check "top: a priority that is held by pauses" held_by_a_storm
check "top: a long list is cut to a pipe or a terminal" many_qps 150
check "top: ten thousand QPs" many_qps 5000
check "top: a process's name cannot command the terminal" odd_process_name
check "top: QPs, devices and the module come and go" comings_and_goings
ktap_finished
