#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sends packets with a valid ICRC and wrong contents. The cases are in programs/pktgen/cases.c.
# An argument is a pattern for the names of the cases to run.
# lab: arm64 stress

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# Both ends of the veth are in A. The hosts that the program plays, which
# programs/pktgen/frame.h lists, exist only as A's neighbour entries.
network()
{
	local host

	ip netns add "$NS_A" && defer ip netns del "$NS_A" || return
	{
		echo "link add $IF_A address 02:00:00:00:00:01 mtu 4200 type veth peer $IF_B mtu 4200"
		echo "link set $IF_B addrgenmode none"
		echo "link set $IF_B up"
		echo "link set $IF_A up"
		for host in 1 7; do
			echo "address add 192.0.2.$host/24 dev $IF_A"
			echo "address add 2001:db8:a::$host/64 dev $IF_A nodad"
		done
		for host in {192.0.2.,2001:db8:a::}{2,3,4}; do
			echo "neighbour add $host lladdr 02:00:00:00:00:02 dev $IF_A"
		done
	} | ip -n "$NS_A" -batch - || return

	# With the offloads off, the program sees A's frames as a wire would carry them.
	on_a ethtool -K "$IF_A" tx off tx-udp-segmentation off >/dev/null &&
		add_link "$NS_A" "$DEV_A" "$IF_A"
}

NO_HEADER=1 begin_test ethtool "$SELFTESTS/programs/pktgen/pktgen_test"
[ "$TYPE" = weir ] || skip_all "$TYPE has other counters, and some of these packets crash it"
network || bail "cannot build the network"
# On a slow machine, alpha would otherwise decay to 0 before the program read it.
weirctl cc set dev "$DEV_A" rp_dce_tcp_rtt 100ms || bail "cannot set alpha's period"

[ -z "${WEIR_STRESS:-}" ] || export WEIR_LONG=1
VERBS_DEV_A=$DEV_A VERBS_DEV_B=$DEV_A PKTGEN_NETDEV=$IF_B \
	on_a "$SELFTESTS/programs/pktgen/pktgen_test" "$@"
