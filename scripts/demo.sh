#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `make demo` runs this in the guest: verbs and NVMe-oF across a router that marks with ECN.

set -eu -o pipefail
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../selftests/lib/lib.sh"

row()
{
	printf '  %-34s %s\n' "$@"
}

# total COUNTER: the sum over both devices, or "-" if the driver has no such counter.
total()
{
	local a b

	if a=$(counter "$DEV_A" "$1" 2>/dev/null) && b=$(counter "$DEV_B" "$1"); then
		echo $((a + b))
	else
		echo -
	fi
}

# router_total KIND COUNTER: the sum of a qdisc's counter over both of the router's ports.
router_total()
{
	echo $(($(qdisc_counter "$NS_R" "$IF_RA" "$@") + $(qdisc_counter "$NS_R" "$IF_RB" "$@")))
}

show_network()
{
	cat <<-EOF

	RoCE v2 with rdma_$TYPE on Linux $(uname -r)

	  A ($DEV_A) ---- router ---- B ($DEV_B)
	  Each router port sends 200 Mb/s (tbf) and marks its queue (red ecn).

	GIDs
	EOF
	row "$DEV_A, index $GID4_A" "::ffff:$IP4_A" "$DEV_A, index $GID6_A" "$IP6_A" \
		"$DEV_B, index $GID4_B" "::ffff:$IP4_B" "$DEV_B, index $GID6_B" "$IP6_B"
}

# bandwidth TOOL
bandwidth()
{
	run_perftest "$1" -e -s 65536 -n 200
	row "$1, 64 KiB messages" "$(megabits "$(perftest_result 4)") Mb/s"
}

show_verbs()
{
	echo -e '\nVerbs, from A to B'
	run_rping "$IP4_A" "$IP4_B" 20 4096
	row rping "20 pings of 4 KiB, data compared"
	bandwidth ib_send_bw
	bandwidth ib_read_bw
}

show_nvme()
{
	echo -e "\nNVMe-oF: A uses B's disk"
	load_nvme
	export_disk 8
	connect_disk
	write_and_verify 8
	row "fio wrote 8 MiB to $DISK" "$(($(fio_result write.bw_bytes) / 125000)) Mb/s"
	row "read it back, every block right" "$(($(fio_result read.bw_bytes) / 125000)) Mb/s"
}

show_congestion()
{
	echo -e '\nCongestion, over all of that'
	row "packets that the router forwarded" "$(router_total tbf packets)" \
		"  marked" "$(router_total red marked)" \
		"  dropped" "$(router_total red drops)" \
		"marks that the receivers saw" "$(total np_ecn_marked_roce_packets)" \
		"CNPs that they sent" "$(total np_cnp_sent)" \
		"CNPs that slowed a sender" "$(total rp_cnp_handled)" \
		"packets sent again" "$(total retransmitted_packets)"
	case ${CLOCK:-} in
	counted) echo -e "\nRates are in the guest's counted time: one instruction is one nanosecond." ;;
	virtual) echo -e "\nRates are in virtual time, in which computing takes none." ;;
	esac
}

begin_script
load_driver
topo_routed_init_net
segment_on_hosts
add_bottleneck "$IF_RA"
add_bottleneck "$IF_RB"

show_network
show_verbs
show_nvme
show_congestion
