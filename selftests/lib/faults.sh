# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The faults and removals that the tests inflict on a testbed (testbed.sh) while its
# loads (loads.sh) run. Call these under `set -e`.

# Each fault is a function that takes a side, a or b, and returns when the fault is
# over. A mild fault must not fail any QP.
MILD_FAULTS=(flap_link remove_address change_route fail_over pause_long delay_packets)
HARSH_FAULTS=(shrink_mtu stop_forwarding)

# User-Mode Linux cannot unplug a CPU, and neither can a machine that has only one.
SECOND_CPU=/sys/devices/system/cpu/cpu1/online
[ ! -e $SECOND_CPU ] || MILD_FAULTS+=(unplug_cpu)

# Each removal takes a side too. The testbed is unusable afterwards.
REMOVALS=(delete_link delete_netdev delete_namespace unload_weir unload_swdcb)

flap_link()
{
	ip link set "weir-$1" down
	sleep 0.2
	{ echo "link set weir-$1 up"; route_of "$1"; } | ip -batch -
	sleep 0.1
	router ip link set "port-${PORTED}0" down
	sleep 0.2
	router ip link set "port-${PORTED}0" up
}

remove_address()
{
	ip address del "${ADDRESS[$1]}/24" dev "weir-$1"
	sleep 0.5
	address_of "$1" | ip -batch -
}

change_route()
{
	local peer=${ADDRESS[${OTHER[$1]}]}

	ip neighbour del "$peer" dev "weir-$1" 2>/dev/null || true
	route_of "$1" 253 | ip -batch -
	expect_progress
	ip route replace blackhole "$peer" table "${TABLE[$1]}"
	sleep 0.3
	route_of "$1" | ip -batch -
	expect "neighbours that are not on the link" \
		"$(ip neighbour show "$peer" dev "weir-$1" nud all)" = ""
}

active_wire_is_not()
{
	[ "$(<"/sys/class/net/weir-$BONDED/bonding/active_slave")" != "$1" ]
}

fail_over()
{
	local wire

	wire=$(<"/sys/class/net/weir-$BONDED/bonding/active_slave")
	router ip link set "port-${wire#wire-}" down
	wait_for 20 active_wire_is_not "$wire"
	expect_progress
	router ip link set "port-${wire#wire-}" up
}

# Pauses priority 0 for two seconds, by repeating the longest pause, which lasts a third
# of a second at this rate.
pause_long()
{
	local frame=0180c2000001020000000099880801010001ffff

	printf -v frame '%s%080d' "$frame" 0
	weirctl port set dev "weir-$PORTED" rate 100mbit
	router "$SELFTESTS/programs/pfc/stream" frames "port-${PORTED}0" 100000 20 "$frame"
	weirctl port set dev "weir-$PORTED" rate none
	expect "microseconds of pause" \
		"$(ethtool -S "weir-$PORTED" | awk '/rx_prio0_pause_duration/ { print $2 }')" -ge 1000000
}

# queue_packets DELAY SIDE...: keeps the packets of those hosts in their own qdiscs for DELAY.
queue_packets()
{
	local wire

	for wire in $(wires); do
		[[ ${*:2} != *${wire%?}* ]] || echo "qdisc replace dev wire-$wire root netem delay $1"
	done | tc -batch -
}

free_packets()
{
	local wire

	for wire in $(wires); do
		echo "qdisc del dev wire-$wire root"
	done | tc -force -batch - 2>/dev/null || true
}

# Some packets arrive a second late, after their own retransmissions. The others are
# freed with the qdisc.
delay_packets()
{
	queue_packets 1s "$1"
	sleep 1.5
	free_packets
}

unplug_cpu()
{
	local pid

	for pid in "${LOAD_PID[@]}"; do
		taskset -apc 1 "$pid" >/dev/null
	done
	expect_progress
	echo 0 >$SECOND_CPU
	expect_progress || { echo 1 >$SECOND_CPU; return 1; }
	echo 1 >$SECOND_CPU
	for pid in "${LOAD_PID[@]}"; do
		taskset -apc 0,1 "$pid" >/dev/null
	done
}

verbs_have_failed()
{
	count_failures verbs-a verbs-b
	[ "$FAILURES" -ge "$1" ]
}

# A connected QP cannot change its path MTU, so it must fail with an error.
shrink_mtu()
{
	count_failures verbs-a verbs-b
	ip link set "weir-$1" mtu $((TESTBED_MTU / 2))
	wait_for "$PATIENCE" verbs_have_failed $((FAILURES + 1))
	ip link set "weir-$1" mtu "$TESTBED_MTU"
}

# When its peer stops answering, a QP must fail rather than wait for ever.
stop_forwarding()
{
	count_failures verbs-a verbs-b
	router sysctl -qw net.ipv4.ip_forward=0
	wait_for "$PATIENCE" verbs_have_failed $((FAILURES + 2))
	router sysctl -qw net.ipv4.ip_forward=1
}

# survive_fault FAULT SIDE: inflicts the fault, and expects every load to make progress
# after it.
survive_fault()
{
	local before

	count_failures verbs-a verbs-b
	before=$FAILURES
	"$@"
	expect_progress
	count_failures verbs-a verbs-b
	# In real time, an emulated guest can be slow enough to use up any retries.
	[[ " ${MILD_FAULTS[*]} " != *" $1 "* ]] || ! time_is_counted ||
		expect "QPs that failed" "$FAILURES" = "$before"
}

link_is_gone()
{
	[ ! -e "/sys/class/infiniband/${TYPE}_$1" ]
}

delete_link()
{
	rdma link del "${TYPE}_$1"
}

delete_netdev()
{
	ip link del "weir-$1"
}

# Moves the swdcb port's wire to a new namespace. The port and its RDMA link stay for as
# long as that namespace does.
move_wire_away()
{
	ip netns add "$NS_R-doomed"
	ip link set "wire-${PORTED}0" netns "$NS_R-doomed"
	! link_is_gone "$PORTED" || fail "the link went before the namespace"
}

delete_namespace()
{
	ip netns del "$NS_R-doomed"
}

unload_weir()
{
	rmmod rdma_weir
}

unload_swdcb()
{
	rmmod swdcb
}

# remove REMOVAL SIDE: sets TOOK to the milliseconds until the link was gone.
remove()
{
	local start side=$2

	[[ $1 != @(delete_namespace|unload_swdcb) ]] || side=$PORTED
	[ "$1" != delete_namespace ] || move_wire_away
	start=${EPOCHREALTIME/./}
	"$1" "$side"
	wait_for "$PATIENCE" link_is_gone "$side"
	TOOK=$(((${EPOCHREALTIME/./} - start) / 1000))
	! time_is_counted || expect "milliseconds for $1" "$TOOK" -le 5000
}

# remove_in_trouble REMOVAL SIDE: as remove, while no packet can leave either host and
# the verbs programs are stopped.
remove_in_trouble()
{
	# An older tc accepts little more than this delay.
	queue_packets 270s a b
	sleep 0.2
	kill -STOP "${LOAD_PID[verbs-a]}" "${LOAD_PID[verbs-b]}"
	remove "$@"
	kill -CONT "${LOAD_PID[verbs-a]}" "${LOAD_PID[verbs-b]}"
	free_packets
}
