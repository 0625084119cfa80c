# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The steps that init takes only in a guest of User-Mode Linux.

prepare_virtual_time()
{
	echo /weir/scripts/lab/guest/poll/poll.so >/etc/ld.so.preload
	# With the default slack every sleep would be 50 us late. Children inherit this setting.
	echo 1 >/proc/$$/timerslack_ns
	# A sender is infinitely fast, so veth's queue must take whatever a window allows.
	echo 1000000 >/proc/sys/net/core/netdev_max_backlog
	# Booting takes no time, and timers become precise only at the kernel's first tick.
	until grep -q 'hres_active *: 1' /proc/timer_list; do
		sleep 0.001
	done
}

prepare_uml()
{
	# perftest refuses to run without this line, though it measures the rate itself.
	sed '/^processor/a cpu MHz\t\t: 1000.000' /proc/cpuinfo >/run/cpuinfo
	mount --bind /run/cpuinfo /proc/cpuinfo
	[ "$CLOCK" != virtual ] || prepare_virtual_time
}

# A packet that the kernel's receive backlog drops would vanish from a fabric that
# should lose none, so that fails the run.
check_backlog()
{
	local dropped

	read -r _ dropped _ </proc/net/softnet_stat
	((0x$dropped == 0)) || echo "BUG: the receive backlog dropped $((0x$dropped)) packets" >/dev/kmsg
}
