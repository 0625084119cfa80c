#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Connections made again and again leave nothing behind, and NVMe-oF comes back
# after an outage.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

CONNECTIONS=500 DISCOVERIES=20
[ -z "${WEIR_LONG:-}" ] || CONNECTIONS=5000 DISCOVERIES=100

# The core keeps a pool of CQs for kernel consumers until the device goes.
resources()
{
	rdma resource show | sed 's/ cq [0-9]*//'
	rdma resource show cq | sed '/\[ib_core\]/d'
}

resources_are()
{
	[ "$(resources)" = "$1" ]
}

# leaves_nothing COMMAND...
leaves_nothing()
{
	local before start=$SECONDS

	before=$(resources)
	"$@"
	note "$((SECONDS - start)) s"
	wait_for 20 resources_are "$before" || fail "before: $before, after: $(resources)"
}

connections()
{
	topo_direct
	VERBS_CONNECTIONS=$CONNECTIONS leaves_nothing verbs 4 connections
}

nvme_network()
{
	load_nvme || skip "needs the nvme-rdma, nvmet-rdma and loop modules"
	topo_routed_init_net
}

discover()
{
	local i log

	for ((i = 1; i <= $1; i++)); do
		log=$(nvme discover -t rdma -a "$IP4_B" -s 4420 -w "$IP4_A") ||
			fail "discovery $i failed"
		[[ $log = *"$NQN"* ]] || fail "discovery $i did not list the disk: $log"
	done
}

discoveries()
{
	nvme_network
	export_disk 1
	leaves_nothing discover "$DISCOVERIES"
}

nvme_after_outage()
{
	local controller

	nvme_network
	export_disk 2
	nvme connect -t rdma -a "$IP4_B" -s 4420 -w "$IP4_A" -n "$NQN" --queue-size=32 \
		--keep-alive-tmo=4 --reconnect-delay=1 --ctrl-loss-tmo=120
	defer nvme disconnect -n "$NQN"
	DISK=$(wait_for 30 find_disk)
	controller=$(grep -lxF "$NQN" /sys/class/nvme/*/subsysnqn)
	controller=${controller%/*}
	head -c 2M /dev/urandom >"$TMP/data"
	dd if="$TMP/data" of="$DISK" bs=1M oflag=direct status=none

	ip link set "$IF_A" down
	ip link set "$IF_B" down
	wait_for 60 grep -qx connecting "$controller/state"
	ip link set "$IF_A" up
	ip link set "$IF_B" up
	ip route add "$IP4_B" via "$IP4_RA" dev "$IF_A"
	ip route add "$IP4_A" via "$IP4_RB" dev "$IF_B"
	wait_for 60 grep -qx live "$controller/state"

	dd if="$DISK" bs=1M iflag=direct status=none | cmp - "$TMP/data"
	expect "bytes forwarded to the host" \
		"$(netdev_counter "$NS_R" "$IF_RA" tx_bytes)" -ge $((2 << 20))
}

begin_test nvme losetup
driver_has_namespaces || skip_all "this kernel's rxe has no namespaces"
ktap_set_plan 3
check "$CONNECTIONS connections, one after another" connections
check "$DISCOVERIES NVMe discoveries, back to back" discoveries
check "NVMe-oF reconnects after the netdevs go down and up" nvme_after_outage
ktap_finished
