#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A neighbour or a container gets only a bounded share of a port's memory, CPU, link and log.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

N=198.18.1.2
MIB=$((1 << 20))

# An skb takes at least 512 bytes of memory, and a buffer may hold 16 times its size in memory.
runts_fill_a_buffer()
{
	local sent=400 size=4096

	add_nodes n
	add_bare_host x n 1 rx-rate 1kbit
	at n dcb buffer set dev to-x buffer-size "0:$size"
	at x "$STREAM" frames wire-n 10 "$sent" ffffffffffff02000000000188b5
	expect_stat n x rx_prio0_packets = "$sent"
	expect_stat n x rx_prio0_buf_discard -ge $((sent - size * 16 / 512))
	expect_stat n x rx_prio0_buf_discard -lt $((sent - 10))
}

# Sets CGROUP.
add_cgroup()
{
	local root=$TMP/cgroup

	mount_cgroups "$root"
	grep -qw memory "$root/cgroup.controllers" || skip "needs the memory controller"
	echo +memory >"$root/cgroup.subtree_control"
	CGROUP=$root/weir-$$
	mkdir "$CGROUP"
	defer rmdir "$CGROUP"
}

# Node n is a container, whose unprivileged root makes its port to the bare host x. Node
# n routes 198.18.9.0/24 back out of that port.
add_container()
{
	local pid

	unshare --map-root-user --net sleep infinity &
	pid=$!
	defer stop_process "$pid"
	wait_for 30 grep -qx sleep "/proc/$pid/comm"
	ip netns attach "weir-n-$$" "$pid"
	defer ip netns del "weir-n-$$"
	add_nodes x
	add_wire n x
	(
		echo "$BASHPID" >"$CGROUP/cgroup.procs"
		nsenter --target "$pid" --user --net \
			ip link add link wire-x name to-x address 02:00:00:00:00:02 type swdcb
	)
	at n sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.disable_ipv6=1
	at n ip -batch - <<-EOF
	link set wire-x up
	link set to-x up
	address add $N/24 dev to-x
	neighbour add 198.18.1.3 lladdr 02:00:00:00:00:03 dev to-x
	route add 198.18.9.0/24 via 198.18.1.3
	EOF
	at x ip -batch - <<-EOF
	link set wire-n up
	address add 198.18.1.1/24 dev wire-n
	neighbour add $N lladdr 02:00:00:00:00:02 dev wire-n
	route add default via $N
	EOF
}

charge_is()
{
	test "$(<"$CGROUP/memory.current")" "$@"
}

# container_pays RATE-SETTING rx|tx: the sender is outside the cgroup.
container_pays()
{
	local limit=$((4 * MIB))

	add_cgroup
	add_container
	echo "$limit" >"$CGROUP/memory.max"
	at n dcb buffer set dev to-x buffer-size "0:$((64 * MIB))"
	set_port n x "$1" 1kbit
	charge_is -lt $((limit / 2))

	start_udp x 198.18.9.1 0 100
	wait_for 5 stat_is n x "$2_other_discard" -gt 100
	stop_process $!
	charge_is -gt $((limit * 3 / 4))
	charge_is -le "$limit"
	expect_stat n x "$2_prio0_buf_discard" = 0

	at n ip link set to-x down
	wait_for 10 charge_is -lt $((limit / 2))
}

container_is_served()
{
	add_cgroup
	add_container
	set_port n x rx-rate 100mbit
	set_port n x rate 100mbit
	# A maximum below the charge would invoke the OOM killer. So first bring the charge to
	# its least: wait until what the commands left is freed, and reclaim the CPUs' stock.
	sleep 1
	echo 0 >"$CGROUP/memory.high"
	cat "$CGROUP/memory.current" >"$CGROUP/memory.max"
	at x ping -c 3 -i 0.1 -s 1400 -w 5 "$N"
}

shared_skbs()
{
	modprobe -q pktgen || skip "this kernel has no pktgen"
	defer rmmod pktgen
	add_cgroup
	add_container
	set_port n x rate 1mbit
	at n sh -ec 'cd /proc/net/pktgen
		echo add_device to-x >kpktgend_0
		echo count 20 >to-x
		echo dst 198.18.1.1 >to-x
		echo start >pgctrl'
	wait_for 5 stat_is n x tx_prio0_packets -ge 20
}

# pauses_are_rare MICROSECONDS: at this rate the longest pause lasts 8 us.
pauses_are_rare()
{
	local start count

	set_port n x rate 4000gbit rx-rate 1kbit prio 3 watchdog off
	start_udp x "$N" "$TOS_LOSSLESS" 100
	wait_for 10 stat_is n x tx_prio3_pause -gt 0
	stop_process $!

	start=${EPOCHREALTIME/./}
	count=$(port_stat n x tx_prio3_pause)
	sleep 0.1
	count=$(($(port_stat n x tx_prio3_pause) - count))
	expect "pause frames" "$count" -gt 100
	expect "microseconds for each" $(((${EPOCHREALTIME/./} - start) / count)) -ge "$1"
}

pauses_of_root()
{
	add_nodes n
	add_bare_host x n 1
	at x ip neighbour add "$N" lladdr 02:00:00:00:00:02 dev wire-n
	pauses_are_rare 20
}

pauses_of_a_container()
{
	add_cgroup
	add_container
	at n weirctl qos set dev to-x dscp 26:3 pfc 3
	pauses_are_rare 250
}

no_pause_from_above()
{
	add_nodes a b
	cable a b 1
	at a ip link add link to-b name guest up type macvlan
	at a "$STREAM" frames guest 0 1 "$(pause_frame 65535)"
	at a "$STREAM" frames to-b 0 1 "$(pause_frame 65535)"
	expect_stat a b tx_other_discard = 2
	expect_stat b a rx_prio3_pause = 0

	send_frames a b 0 "$(pause_frame 65535)"
	expect_stat b a rx_prio3_pause = 1
}

# logs_little TEXT COMMAND...: expects TEXT in the log, but within the kernel's rate
# limit of 10 lines in 5 seconds.
logs_little()
{
	local before lines start

	sleep 5
	before=$(dmesg | grep -cF "$1" || true)
	start=$SECONDS
	"${@:2}"
	lines=$(($(dmesg | grep -cF "$1") - before))
	expect "lines" "$lines" -gt 0
	expect "lines" "$lines" -le $((((SECONDS - start + 1) / 5 + 1) * 10))
}

# These are separate commands because in a batch dcb loses track of the replies after a refusal.
refuse_often()
{
	for _ in {1..25}; do
		dcb_refuses n buffer set dev to-x buffer-size 0:1
	done
}

move_often()
{
	at n "$SELFTESTS/programs/pfc/move.py" to-x "/run/netns/weir-x-$$" 77
	for _ in {1..15}; do
		at x ip link set to-x netns "weir-n-$$"
		at n ip link set to-x netns "weir-x-$$"
	done
}

# log_is_limited TEXT COMMAND
log_is_limited()
{
	add_nodes n
	add_bare_host x n 1
	logs_little "$@"
}

begin_port_test dmesg unshare
ktap_set_plan 10
check "runts take of a buffer by their memory" runts_fill_a_buffer
check "a container pays for what waits to come in" container_pays rx-rate rx
check "a container pays for what waits to leave" container_pays rate tx
check "one at its limit is still served" container_is_served
check "its port takes skbs that the sender keeps" shared_skbs
check "a full buffer repeats its pause rarely, at any rate" pauses_of_root
check "and a container's more rarely still" pauses_of_a_container
check "no pause frame leaves from above the port" no_pause_from_above
check "refusals do not flood the log" log_is_limited 'to-x: refused' refuse_often
check "nor do moves" log_is_limited 'has lost its index' move_often
ktap_finished
