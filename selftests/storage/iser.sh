#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs open-iscsi and LIO over iSER, and compares both copies of the data.
# lab: long-stable

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"
# shellcheck source=selftests/lib/disk.sh
. "$SELFTESTS/lib/disk.sh"
# shellcheck source=selftests/lib/scsi.sh
. "$SELFTESTS/lib/scsi.sh"

VRF=weir-vrf

# Both ends of iSER live in the initial namespace, and the initiator binds no
# address. Only a VRF around the target keeps them off the loopback device.
topo_target_in_vrf()
{
	name_init_netns "$NS_A" && name_init_netns "$NS_B" && add_router &&
		ip link add "$VRF" up type vrf table 4791 && defer ip link del "$VRF" &&
		local_table_after_vrfs -4 && local_table_after_vrfs -6 &&
		ip link set "$IF_B" master "$VRF" &&
		sysctl -qw net.ipv4.conf.{"$IF_A","$IF_B"}.{accept_local=1,rp_filter=0} &&
		configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" &&
		configure "$NS_B" "$IF_B" "$IP4_B" "$IP6_B" &&
		ip route add "$IP4_B" via "$IP4_RA" && ip route add "$IP6_B" via "$IP6_RA" &&
		ip route add "$IP4_A" via "$IP4_RB" vrf "$VRF" &&
		ip route add "$IP6_A" via "$IP6_RB" vrf "$VRF" &&
		# LIO binds a TCP socket too, outside the VRF.
		set_sysctl net.ipv4.ip_nonlocal_bind 1 && set_sysctl net.ipv6.ip_nonlocal_bind 1 &&
		add_links
}

verified()
{
	weir_only "support for VRFs"
	export_iser "$1" 4
	login_iser "$1"
	stores "$DISK" "$BACKING" 4
}

begin_test iscsid iscsiadm
load_lio iscsi_target_mod ib_isert ib_iser vrf ||
	skip_all "needs the ib_iser, ib_isert, target_core_file and vrf modules"
topo_target_in_vrf || bail "cannot build the network with a VRF"
ktap_set_plan 2
check "IPv4 through a router" verified "$IP4_B"
check "IPv6 through a router" verified "$IP6_B"
ktap_finished
