#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the default settings on paths from slow and short to fast and long. SWEEP_OPERATIONS,
# SWEEP_QUEUES, SWEEP_MBPS, SWEEP_RTTS (us) and SWEEP_FLOWS choose other points.
# lab: long counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# Large packets let one emulated CPU carry 1 Gb/s.
MTU=4200

larger()
{
	echo $(($1 > $2 ? $1 : $2))
}

pin_neighbours()
{
	on_a ping -q -c 1 -w 10 "$IP4_B" >/dev/null &&
		on_r ip neighbour change "$IP4_B" dev "$IF_RB" nud permanent &&
		on_b ip neighbour change "$IP4_RB" dev "$IF_B" nud permanent
}

# run_point OPERATION red|tail MBPS RTT FLOWS
run_point()
{
	local op=$1 queue=$2 mbps=$3 rtt=$4 flows=$5
	local mtu=$((mbps > 100 ? 4096 : 1024)) kilobytes full ms timeout=14 size depth
	local fair=$((mbps * 1000 / flows)) measured

	# The buffer is a quarter of the bandwidth-delay product, but has room for at
	# least one packet of each flow.
	kilobytes=$(larger $((mbps * rtt / 32000)) $((mtu / 4)))
	full=$((rtt + kilobytes * 8192 / mbps))
	# Choose the QP's timeout as a program would that knows its path.
	while (((4 << timeout) < 2 * full)); do
		((timeout++))
	done
	# When the only CPU is busy, the program comes back to a flow only every 300 ms.
	ms=$(larger $((40 * full / 1000)) $((flows > 16 ? 1500 : 400)))
	size=$((mtu * (flows > 16 ? 4 : 32)))
	depth=$(larger $((mbps * full / 4 / size / flows)) 16)
	# Only whole messages count, so a fair share must have time for fifty.
	measured=$(larger $((ms / 2)) $((size * 8 / (fair / 50))))
	# One of many flows is cut about every ten round trips, so a share takes a hundred to show.
	# And several losses in a row may hold a flow back for half a second.
	((flows == 1)) || measured=$(larger "$measured" "$(larger $((full / 10)) 1500)")

	MTU=$((mtu * 3 / 2)) limit_rate "$IF_RB" "$mbps" "$kilobytes" "$queue"
	add_netem "$IF_RA" delay "${rtt}us"
	run_flows "${ms}ms" "$((ms + measured))ms" \
		"$A_TO_B,op=$op,qps=$flows,mtu=$mtu,size=$size,depth=$depth,timeout=$timeout,reads=128"
	note "$MBPS of $mbps Mb/s; the slowest flow has $KBPS kb/s; Jain's index $JAIN/1000"
	expect "Mb/s" "$MBPS" -ge $((mbps * 80 / 100))
	expect "kb/s of the slowest flow" "$KBPS" -ge $((fair / 4))
}

[ "$TYPE" = weir ] || { echo "1..0 # SKIP $TYPE has no congestion control"; exit 4; }
begin_flow_test awk
# RED would drop ARP, which is not ECN-capable. A switch keeps it out of RoCE's queue.
pin_neighbours || bail "cannot make the neighbours permanent"
POINTS=()
for op in ${SWEEP_OPERATIONS:-send read}; do
	for queue in ${SWEEP_QUEUES:-red tail}; do
		for mbps in ${SWEEP_MBPS:-10 1000}; do
			for rtt in ${SWEEP_RTTS:-50 50000}; do
				for flows in ${SWEEP_FLOWS:-1 128}; do
					POINTS+=("$op $queue $mbps $rtt $flows")
				done
			done
		done
		[ -n "${SWEEP_MBPS:-}" ] || POINTS+=("$op $queue 100 2000 16")
	done
done

ktap_set_plan "${#POINTS[@]}"
for settings in "${POINTS[@]}"; do
	read -r op queue mbps rtt flows <<<"$settings"
	check "$op, $queue, $mbps Mb/s, $rtt us, $flows flows" \
		run_point "$op" "$queue" "$mbps" "$rtt" "$flows"
done
ktap_finished
