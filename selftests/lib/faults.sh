# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What can go wrong on a site, under its loads. Call these under `set -e`.

# Each takes a side, and has passed when it returns. No QP may fail of the mild ones.
MILD_FAULTS=(flap_link remove_address change_route fail_over pause_long stick_packets)
HARSH_FAULTS=(shrink_mtu vanish)

# User-Mode Linux cannot, nor a machine with one CPU.
SECOND_CPU=/sys/devices/system/cpu/cpu1/online
[ ! -e $SECOND_CPU ] || MILD_FAULTS+=(unplug_cpu)

# Each takes a side, and is the end of the site.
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

# The longest pause of priority 0, a third of a second at this rate, again and again for two seconds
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

# hold_packets DELAY SIDE...: in the hosts' own qdiscs
hold_packets()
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

# Some come a second late, behind their own repeats. Others are freed at the end.
stick_packets()
{
	hold_packets 1s "$1"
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

# A QP's path MTU cannot follow, so the QP must say so.
shrink_mtu()
{
	count_failures verbs-a verbs-b
	ip link set "weir-$1" mtu $((SITE_MTU / 2))
	wait_for "$PATIENCE" verbs_have_failed $((FAILURES + 1))
	ip link set "weir-$1" mtu "$SITE_MTU"
}

# Likewise it must not wait for ever.
vanish()
{
	count_failures verbs-a verbs-b
	router sysctl -qw net.ipv4.ip_forward=0
	wait_for "$PATIENCE" verbs_have_failed $((FAILURES + 2))
	router sysctl -qw net.ipv4.ip_forward=1
}

# survive FAULT SIDE
survive()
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

# The port and its link stay, for as long as that namespace does.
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

# remove_in_trouble REMOVAL SIDE: no packet leaves either host, and no program runs.
remove_in_trouble()
{
	# An older tc takes little more.
	hold_packets 270s a b
	sleep 0.2
	kill -STOP "${LOAD_PID[verbs-a]}" "${LOAD_PID[verbs-b]}"
	remove "$@"
	kill -CONT "${LOAD_PID[verbs-a]}" "${LOAD_PID[verbs-b]}"
	free_packets
}
