# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What init does in a guest of User-Mode Linux, beyond what it does in any.

prepare_virtual_time()
{
	echo /weir/scripts/lab/guest/poll/poll.so >/etc/ld.so.preload
	# Every sleep would be 50 us late. Children inherit this.
	echo 1 >/proc/$$/timerslack_ns
	# A sender is infinitely fast, so veth's queue must take whatever a window allows.
	echo 1000000 >/proc/sys/net/core/netdev_max_backlog
}

prepare_uml()
{
	# perftest refuses to run without this line, though it measures the rate itself.
	sed '/^processor/a cpu MHz\t\t: 1000.000' /proc/cpuinfo >/run/cpuinfo
	mount --bind /run/cpuinfo /proc/cpuinfo
	[ "$CLOCK" != virtual ] || prepare_virtual_time
}

# A packet that the backlog drops vanishes from a fabric that should lose none.
check_backlog()
{
	local dropped

	read -r _ dropped _ </proc/net/softnet_stat
	((0x$dropped == 0)) || echo "BUG: the receive backlog dropped $((0x$dropped)) packets" >/dev/kmsg
}
