# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Adds a mock of another driver's RDMA device, from programs/kmod/.

MOCK_NIC=$SELFTESTS/programs/kmod/weir_mock_nic.ko

# add_mock_nic NAMESPACE DEVICE NETDEV roce|iwarp: the device lasts until the check ends.
add_mock_nic()
{
	[ -f "$MOCK_NIC" ] || skip "programs/kmod/${MOCK_NIC##*/} is not built"
	insmod "$MOCK_NIC"
	defer rmmod weir_mock_nic
	TYPE=mock_$4 add_link "$1" "$2" "$3"
}
