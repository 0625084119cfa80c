#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Loads both modules, runs traffic, and unloads them under it, round after round.
# lab: stress

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/loads.sh
. "$SELFTESTS/lib/loads.sh"

ROUNDS=${WEIR_STRESS:+200}
ROUNDS=${ROUNDS:-9}
# The kernel's caches fill in the first rounds, so those do not count.
SETTLING=$((ROUNDS / 3))

IP4_A=192.0.2.1 IP4_B=192.0.2.2

# Prints the kB in whole pages, which kmemleak does not track. Each of a CPU's transmit
# pages is 32 kB.
pages_in_use()
{
	echo 3 >/proc/sys/vm/drop_caches
	# Each CPU keeps some of its counts to itself until this is written.
	echo 1 >/proc/sys/vm/stat_refresh
	{
		awk -f "$SELFTESTS/lib/memory.awk" /proc/meminfo /proc/zoneinfo
		cat /proc/meminfo
		# The checkers keep each new stack trace for good, in pools of 16 kB.
		grep -s ^pools: /sys/kernel/debug/stackdepot/stats || true
	} | awk 'NR == 1 { kb = ($1 + $2) / 1024 }
		/^(Slab|PageTables):/ { kb -= $2 }
		/^pools:/ { kb -= 16 * $2 }
		END { printf "%.0f\n", kb }'
}

# copy_module NAME FILE: copies the module into memory, from where it loads faster.
copy_module()
{
	cp "$2" "$TMP/$1.ko" 2>/dev/null || cp "$(modinfo -n "$1")" "$TMP/$1.ko"
}

round()
{
	[ -d /sys/module/rdma_weir ] || insmod "$TMP/rdma_weir.ko"
	[ -d /sys/module/swdcb ] || insmod "$TMP/swdcb.ko" "$SWDCB_OPTIONS"
	printf '%s\n' "link add link wire-a name $IF_A up type swdcb" \
		"address add $IP4_A/24 dev $IF_A" | ip -n "$NS_A" -batch -
	nsenter "--net=/run/netns/$NS_A" rdma link add "$DEV_A" type "$TYPE" netdev "$IF_A"
	nsenter "--net=/run/netns/$NS_B" rdma link add "$DEV_B" type "$TYPE" netdev "$IF_B"
	kill -CONT "${LOAD_PID[@]}"
	expect_progress
	# A stopped load keeps its QPs and their requests, and uses no CPU looking for a device.
	kill -STOP "${LOAD_PID[@]}"
	if (($1 % 2)); then
		rmmod "rdma_$TYPE" swdcb
	else
		rmmod swdcb "rdma_$TYPE"
	fi
}

rounds()
{
	local i before

	weir_only "way to take a device from its programs"
	add_hosts
	MTU=4200 add_veth "$NS_A" wire-a "$NS_B" "$IF_B"
	ip -n "$NS_A" link set wire-a up
	configure "$NS_B" "$IF_B" "$IP4_B" 2001:db8:a::2
	on_b tc qdisc add dev "$IF_B" root netem delay 20ms
	defer load_driver
	load_swdcb
	copy_module rdma_weir "$WEIR_KO"
	copy_module swdcb "$SWDCB_KO"
	SWDCB_OPTIONS=$(swdcb_options)
	start_load verbs verbs "$DEV_A" "$IP4_A" "$DEV_B" "$IP4_B"
	kill -STOP "${LOAD_PID[@]}"

	for ((i = 0; i < ROUNDS; i++)); do
		[ "$i" != "$SETTLING" ] || before=$(pages_in_use)
		round "$i"
	done
	kill -CONT "${LOAD_PID[@]}"
	before=$(($(pages_in_use) - before))
	note "$((ROUNDS - SETTLING)) rounds kept $before kB of pages"
	expect "kB kept" "$before" -lt $((1024 + 8 * ROUNDS))
	expect "sockets left" "$(on_a ss -Hua; on_b ss -Hua)" = ""
	stop_loads
}

begin_test nsenter ss "$SELFTESTS/programs/load/verbs"
ktap_set_plan 1
check "$ROUNDS rounds leave nothing behind" rounds
ktap_finished
