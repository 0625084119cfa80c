#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests congestion control as a plug-in, with the algorithms of programs/kmod/mock_cc.c:
# what they are told, that weir obeys them, and how they come and go.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"
# shellcheck source=selftests/lib/mock_cc.sh
. "$SELFTESTS/lib/mock_cc.sh"

PACKET=1024	# in the units of a window, and in bytes of payload
PACKET_KBPS=819	# a packet in each round trip of slow_path
U32_MAX=4294967295

set_cc()
{
	weirctl cc set dev "$DEV_A" "$@"
}

# use_mock PROFILE SETTING...: A has that profile until the check ends.
use_mock()
{
	load_mock_cc
	defer set_cc profile auto rp all
	set_cc profile "$@"
}

# expect_between WHAT VALUE LEAST MOST
expect_between()
{
	expect "$1" "$2" -ge "$3"
	expect "$1" "$2" -le "$4"
}

# figure NAME: prints what A's QP shows.
figure()
{
	qp_state "$DEV_A" "$1"
}

# start_flows GROUP...: the QPs stay until the check ends, even if they have finished.
start_flows()
{
	rm -f "$TMP/connected"
	"$FLOWS" -t 1000s -x "touch $TMP/connected" "$@" >"$TMP/flows" &
	defer stop_process $!
	wait_for 20 test -e "$TMP/connected"
}

# A QP on A that sends for ever, unless the argument has other options for it
start_sender()
{
	start_flows "$A_TO_B,mtu=$PACKET${1:+,$1}"
}

# Prints the kb/s of payload that A's QP sends over half a second.
sending_kbps()
{
	local bytes began

	sleep 0.1
	bytes=$(figure tx_bytes) began=${EPOCHREALTIME/[.,]}
	sleep 0.5
	# tx_bytes counts a packet's 16 bytes of BTH and ICRC too.
	bytes=$((($(figure tx_bytes) - bytes) * PACKET / (PACKET + 16)))
	echo $((bytes * 8000 / (${EPOCHREALTIME/[.,]} - began)))
}

# sends_at KBPS: within 10 %
sends_at()
{
	expect_between "kb/s" "$(sending_kbps)" $(($1 * 90 / 100)) $(($1 * 110 / 100))
}

# A window gives less than this for each packet, since not every packet asks for an ACK.
sends_window()
{
	expect_between "kb/s" "$(sending_kbps)" $(($1 * PACKET_KBPS * 7 / 10)) \
		$(($1 * PACKET_KBPS * 105 / 100))
}

slow_path()
{
	add_netem "$IF_RA" delay 10ms
}

profile_of()
{
	weirctl -j cc show dev "$1" | jq -r '.[].profile'
}

by_name()
{
	exits 2 "there is no profile mock" set_cc profile mock
	use_mock mock param window_1024ths $((8 * PACKET))
	expect "A's profile" "$(profile_of "$DEV_A")" = mock
	expect "B's profile" "$(profile_of "$DEV_B")" = auto
	slow_path
	start_sender
	expect "the window" "$(figure window)" = 8
}

running_qp()
{
	slow_path
	start_sender
	expect "kb/s with DCQCN" "$(sending_kbps)" -gt 50000

	use_mock mock param window_1024ths $((32 * PACKET))
	sends_window 32
	set_cc param window_1024ths $((8 * PACKET))
	sends_window 8
	set_cc param rate_kbps 2000
	sends_at 2000
	expect "rate_mbps" "$(figure rate_mbps)" = 2

	set_cc profile auto
	sleep 2
	expect "kb/s with DCQCN again" "$(sending_kbps)" -gt 50000
	set_cc profile mock_acks param rate_kbps 5000
	sends_at 5000
	expect "timeouts" "$(counter "$DEV_A" local_ack_timeout_err)" = 0
}

# Every profile that there is takes over from every other, while packets are marked and lost.
every_change()
{
	local profiles from to pid ms

	use_mock mock
	mapfile -t profiles < <(weirctl -j cc list | jq -r '.[].profile')
	limit_rate "$IF_RB" 20 64 red
	add_netem "$IF_RA" delay 1ms loss 1%
	ms=$((${#profiles[@]} ** 2 * 50 + 500))
	"$FLOWS" -w ${ms}ms -t $((ms + 1000))ms "$B_TO_A,mtu=$PACKET,op=read" \
		"$A_TO_B,mtu=$PACKET",{op=send,op=read,service=ud} >"$TMP/flows" &
	pid=$!
	defer stop_process $pid
	wait_for 20 qp_has "$DEV_A" tx_bytes -ge 1
	for from in "${profiles[@]}"; do
		for to in "${profiles[@]}"; do
			set_cc profile "$from"
			sleep 0.02
			set_cc profile "$to"
			sleep 0.02
		done
	done
	set_cc profile auto
	wait $pid || fail "$(<"$TMP/flows")"
	expect "the slowest flow's kb/s afterwards" \
		"$(awk '$1 == "total" { printf "%d", $7 * 1000 }' "$TMP/flows")" -gt 0
}

new_state()
{
	use_mock mock
	slow_path
	start_sender stop=100ms
	sleep 1
	set_cc param rate_kbps 9000 profile mock
	expect "ACKs, after the same profile was loaded again" "$(figure acks)" -gt 0
	set_cc profile auto
	set_cc profile mock
	expect "ACKs, after a change that the idle QP never saw" "$(figure acks)" = 0
}

clamped()
{
	use_mock mock param window_1024ths 0
	slow_path
	start_sender size=1k
	expect "the least window" "$(figure window)" = 1
	# That is a packet in 16 round trips.
	expect_between "kb/s" "$(sending_kbps)" 30 70

	set_cc param window_1024ths $U32_MAX
	expect "the greatest window" "$(figure window)" = 131072
	sleep 0.2
	# The sender keeps 16 messages posted.
	sends_window 16

	# No rate is below a packet in 100 ms.
	set_cc param rate_kbps 1
	expect_between "kb/s" "$(sending_kbps)" 60 100
	set_cc param rate_kbps $U32_MAX
	sends_window 16
	[[ $(rdma resource show qp link "$DEV_A/1" type RC) = *"state RTS"* ]]
}

# Prints the names of what A's RC QP shows.
figure_names()
{
	rdma -dd resource show qp link "$DEV_A/1" type RC | grep -oP '(?<=drv_)\w+'
}

figures()
{
	local top

	use_mock mock param rate_kbps 2000
	start_sender
	figure_names | xargs | grep " updates sent_bytes acks cnps marks losses probes expiries "
	not grep -x alpha < <(figure_names)

	top=$(weirctl -j top dev "$DEV_A" interval 100ms count 1)
	expect "top's JSON" "$(jq -c '[.devices[0], .qps[0] | .rate_mbps, .alpha]' <<<"$top")" = \
		'[2,null,2,null]'
	weirctl top dev "$DEV_A" interval 100ms count 1 | grep -E ' 2M +- .* RC'

	set_cc profile paper
	grep -x alpha < <(figure_names)
	not grep -x acks < <(figure_names)
}

sent_and_acked()
{
	local name

	use_mock mock
	slow_path
	start_sender stop=200ms
	sleep 1
	expect "updates" "$(figure updates)" -gt 10
	expect "ACKs" "$(figure acks)" -gt 10
	# An algorithm's bytes also have the headers of UDP, IP and Ethernet.
	expect_between "bytes sent" "$(figure sent_bytes)" "$(figure tx_bytes)" \
		$(($(figure tx_bytes) * 110 / 100))
	for name in cnps marks losses expiries; do
		expect "$name" "$(figure "$name")" = 0
	done
}

# acks_say OPERATION ENDS: each message is two whole packets and a half.
acks_say()
{
	local size=$((PACKET * 5 / 2)) kbps=$((32 * PACKET_KBPS * 5 / 6))

	use_mock mock_acks param window_1024ths $((32 * PACKET))
	slow_path
	# The second group keeps the program, and so the QP, alive.
	start_flows "$2,op=$1,mtu=$PACKET,size=$size,depth=64,messages=1000" \
		"$A_TO_B,mtu=$PACKET,start=999s"
	wait_for 20 qp_has "$DEV_A" acked_packets -ge 1000
	expect_between "the round trip" "$(figure sample_us)" 10000 11500
	expect_between "the delivery rate" "$(figure delivery_kbps)" $((kbps * 70 / 100)) \
		$((kbps * 105 / 100))

	wait_for 20 qp_has "$DEV_A" acked_packets -ge 3000
	sleep 0.1
	expect "packets" "$(figure acked_packets)" = 3000
	expect "bytes" "$(figure acked_bytes)" = $((1000 * size))
	expect_between "samples" "$(figure samples)" $((3000 / 32 / 2)) $((3000 * 2 / 32))
	expect "ACKs with the window full" "$(figure limited)" -gt 0
}

cnps()
{
	use_mock mock
	impair "$IF_RB" delay 1ms loss 10% ecn
	start_sender stop=200ms
	sleep 1
	expect "CNPs" "$(figure cnps)" -gt 0
	expect "CNPs" "$(figure cnps)" = "$(figure rp_cnp_handled)"
}

marks()
{
	use_mock mock param notify 0
	impair "$IF_RA" delay 1ms loss 10% ecn
	start_flows "$B_TO_A,op=read,mtu=$PACKET"
	wait_for 20 qp_has "$DEV_A" marks -ge 10
	expect "CNPs that the algorithm has declined" "$(figure np_cnp_sent)" = 0
	set_cc param notify 1
	wait_for 20 qp_has "$DEV_A" np_cnp_sent -ge 1
}

losses_and_timeouts()
{
	use_mock mock
	impair "$IF_RB" delay 1ms loss 2%
	start_sender
	wait_for 20 qp_has "$DEV_A" losses -ge 1
	change_impairment "$IF_RB" delay 1ms loss 100%
	sleep 0.2
	change_impairment "$IF_RB" delay 1ms loss 0%
	expect "probes" "$(figure probes)" -gt 0
	expect "timeouts" "$(figure expiries)" -gt 0
	expect "kb/s afterwards" "$(sending_kbps)" -gt 0
}

references()
{
	cat /sys/module/weir_mock_cc/refcnt
}

unloading()
{
	use_mock mock
	slow_path
	start_flows "$A_TO_B,mtu=$PACKET,qps=4,stop=100ms" "$A_TO_B,mtu=$PACKET,start=999s"
	sleep 0.5
	exits 1 "in use" rmmod weir_mock_cc

	# Neither a change, nor a refusal, nor a list may gain or lose a reference.
	set_cc param unused 11
	set_cc profile mock_acks
	not set_cc profile mock param unused 99
	not set_cc profile paper param unused 11
	not set_cc param unused 99
	weirctl cc list
	expect "references" "$(references)" = 1

	# The idle QPs have yet to learn of the change.
	set_cc profile auto
	rmmod weir_mock_cc
	not grep mock < <(weirctl cc list)
	grep -x alpha < <(figure_names)
}

unloading_under_traffic()
{
	local round

	slow_path
	start_sender
	defer unload_mock_cc
	defer set_cc profile auto
	for ((round = 0; round < 10; round++)); do
		insmod "$MOCK_CC"
		set_cc profile mock
		wait_for 20 qp_has "$DEV_A" acks -ge 1
		set_cc profile connectx
		rmmod weir_mock_cc
	done
	expect "kb/s afterwards" "$(sending_kbps)" -gt 0
}

deleted_link()
{
	load_mock_cc
	on_a ip link add weir-spare up type dummy
	defer on_a ip link del weir-spare
	add_link "$NS_A" weir_spare weir-spare
	weirctl cc set dev weir_spare profile mock
	expect "references" "$(references)" = 1
	# Its QP1 is alive.
	on_a rdma link del weir_spare
	wait_for 10 rmmod weir_mock_cc
}

# refuses_table REASON PARAMETER=VALUE...
refuses_table()
{
	exits 1 "could not insert" insmod "$MOCK_CC" "${@:2}"
	[[ $(dmesg | grep 'cannot register' | tail -n 1) = *"$1" ]] ||
		fail "${*:2}: no '$1' in the log"
}

bad_tables()
{
	local before fault reason

	defer unload_mock_cc
	before=$(weirctl cc list)
	while read -r fault reason; do
		refuses_table "$reason" "fault=$fault"
	done <<-EOF
	no_name its name is not valid
	bad_name its name is not valid
	long_name its name is not valid
	taken_name its name is taken
	no_init no init operation
	no_reader both figures and read_figures, or neither
	many_params too many parameters
	param_name a parameter's name is not valid
	same_params two parameters have one name
	low_default outside its range
	high_default outside its range
	many_figures too many figures
	EOF
	refuses_table "a figure's name is not valid" fault=figure_name figure=Alpha
	refuses_table "two figures have one name" fault=figure_name figure=n0
	expect "the profiles" "$(weirctl cc list)" = "$before"
}

# The names are those that a QP really shows, so a new one cannot be forgotten.
largest_table()
{
	local names name

	load_mock_cc fault=none
	defer set_cc profile auto
	set_cc profile mock_largest param n15 9
	weirctl -j cc show dev "$DEV_A" | jq -e '.[].params | length == 16 and .n15 == 9'
	start_sender start=999s
	expect "figures" "$(figure_names | grep -cx 'n[0-9]')" = 8
	names=$(figure_names | grep -vx 'n[0-9]')
	set_cc profile auto
	rmmod weir_mock_cc

	for name in $names; do
		refuses_table "a name that weir itself shows" fault=figure_name "figure=$name"
	done
}

begin_flow_test weirctl jq
[ "$TYPE" = weir ] || skip_all "$TYPE has no congestion control"
[ -f "$MOCK_CC" ] || skip_all "programs/kmod/${MOCK_CC##*/} is not built"
pace_hosts 100mbit || bail "cannot limit the hosts' rate"
B_TO_A=from=$DEV_B/$GID4_B,to=$DEV_A/$GID4_A

ktap_set_plan 17
check "a device chooses a module's algorithm by name" by_name
check "a running QP obeys a new window, rate or algorithm, and returns to DCQCN" running_qp
check "QPs of each kind survive a change between any two algorithms" every_change
check "a QP's state is new after a change of algorithm, and only then" new_state
check "a window or a rate out of range is clamped, and stops no QP" clamped
check "rdma shows an algorithm's figures, and top does without alpha" figures
check "it is told what is sent and acknowledged" sent_and_acked
check "ACKs give the bytes, the round trip and the delivery rate" acks_say send "$A_TO_B"
check "and so do READ responses" acks_say read "$B_TO_A"
check "it is told of CNPs" cnps
check "it is told of marked responses, and decides whether they get a CNP" marks
check "it is told of losses, probes and timeouts" losses_and_timeouts
check "a device pins its algorithm's module, and idle QPs do not" unloading
check "nor does a busy QP" unloading_under_traffic
check "nor does a device that was deleted" deleted_link
check "a bad table, or a name that is taken, is refused" bad_tables
check "the largest table is taken, but no figure that weir itself shows" largest_table
ktap_finished
