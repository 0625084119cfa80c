#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs weir on two machines. With virtio's default offloads, IPv4 must go in batches.
# lab: peer stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/disk.sh
. "$SELFTESTS/lib/disk.sh"
# shellcheck source=selftests/lib/peer.sh
. "$SELFTESTS/lib/peer.sh"

IP4_A=192.0.2.1 IP6_A=2001:db8:a::1 IP4_B=192.0.2.2 IP6_B=2001:db8:a::2
PEER_VARIABLES+=(NQN NVMET WEIR_PEER_TAP WEIR_PEER_KO)

# use_cable DEVICE IPV4 IPV6: prints the index of the IPv4 GID.
use_cable()
{
	name_init_netns host
	configure host "$WEIR_PEER_TAP" "$2" "$3"
	defer ip address flush dev "$WEIR_PEER_TAP"
	TYPE=weir add_link host "$1" "$WEIR_PEER_TAP"
	load_nvme
	wait_for 20 gid_index host "$1" "$2"
}

swap_rxe_for_weir()
{
	rmmod rdma_rxe
	defer modprobe rdma_rxe
	WEIR_KO=$WEIR_PEER_KO load_module weir
	defer rmmod rdma_weir
}

connect_machines()
{
	wait_for 300 peer_answers &&
		on_peer mkdir "$TMP" && defer on_peer rm -r "$TMP" && defer on_peer run_deferred &&
		on_peer swap_rxe_for_weir &&
		GID4_A=$(use_cable "$DEV_A" "$IP4_A" "$IP6_A") &&
		GID4_B=$(on_peer use_cable "$DEV_B" "$IP4_B" "$IP6_B")
}

# traffic_counters DEVICE: prints the packets and batches sent, and the bad ICRCs received.
traffic_counters()
{
	echo "$(counter "$1" tx_packets) $(counter "$1" tx_batches) $(counter "$1" rx_icrc_encapsulated)"
}

# in_batches A|B|AB COMMAND...: expects the named hosts to send the command's data in batches.
in_batches()
{
	local host device packets batches bad old
	local -A before

	before=([A]=$(traffic_counters "$DEV_A") [B]=$(on_b traffic_counters "$DEV_B"))
	"${@:2}"
	for host in A B; do
		device=DEV_$host
		read -ra old <<<"${before[$host]}"
		read -r packets batches bad < <(on_host "$host" traffic_counters "${!device}")
		expect "bad ICRCs at $host" "$bad" = 0
		[[ $1 = *$host* ]] || continue
		packets=$((packets - old[0])) batches=$((batches - old[1]))
		note "$host sent $packets packets in $batches batches"
		# A busy host makes a long round trip, over which the window spreads its packets.
		expect "batches at $host" "$batches" -le $((packets * 9 / 10))
	done
}

offers_segmentation()
{
	on_b ethtool -k "$WEIR_PEER_TAP" | grep '^tx-udp-segmentation: on'
}

export_to_a()
{
	export_disk 4
	echo "$BACKING"
}

nvme_round_trip()
{
	local file

	file=$(on_b export_to_a)
	connect_disk
	in_batches AB round_trip "$DISK" 4 >"$TMP/sum"
	expect "checksum on the target" "$(on_b checksum "$file")" = "$(<"$TMP/sum")"
}

begin_test ethtool ib_read_bw ib_send_bw losetup nvme ss
[ "$TYPE" = weir ] || skip_all "$TYPE has no batches"
[ -n "${WEIR_PEER:-}" ] || skip_all "needs a second machine, as the lab gives"
connect_machines || bail "cannot connect the two machines"
ktap_set_plan 4
check "the peer's virtio offers to segment UDP" offers_segmentation
check "SENDs" in_batches A run_perftest ib_send_bw -e -s 65536 -n 40
check "READ responses" in_batches B run_perftest ib_read_bw -e -s 65536 -n 40
check "NVMe-oF, with the data checked" nvme_round_trip
ktap_finished
