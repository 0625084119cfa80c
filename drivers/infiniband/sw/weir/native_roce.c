// SPDX-License-Identifier: GPL-2.0
/*
 * A NIC with RoCE v2 of its own takes the packets for UDP port 4791 before the
 * network stack sees them. A link on it would be active and never hear a peer.
 *
 * The core looks a device up by netdev only if its driver has registered the
 * netdev, which not all do. But it shows every device to a new client.
 */

#include <rdma/ib_verbs.h>

#include "compat/compat.h"
#include "native_roce.h"
#include "uabi/provider.h"

/* A client's callback takes no private argument, so check_lock protects these globals. */
static DEFINE_MUTEX(check_lock);
static struct net_device *candidate;
static bool candidate_has_roce;

static void check_port(struct ib_device *ibdev, u32 port_num)
{
	struct net_device *nic = ib_device_get_netdev(ibdev, port_num);

	if (!nic)
		return;

	rcu_read_lock();
	if (nic == candidate) {
		pr_err("%s has RoCE of its own, which keeps UDP port %d: use %s, or turn the NIC's RoCE off\n",
		       netdev_name(nic), ROCE_V2_UDP_DPORT, dev_name(&ibdev->dev));
		candidate_has_roce = true;
	} else if (netdev_has_upper_dev_all_rcu(nic, candidate)) {
		pr_warn("%s, below %s, has RoCE of its own, which keeps UDP port %d: use %s, or turn the NIC's RoCE off\n",
			netdev_name(nic), netdev_name(candidate), ROCE_V2_UDP_DPORT,
			dev_name(&ibdev->dev));
	}
	rcu_read_unlock();
	dev_put(nic);
}

/* This declines every device, so the client holds on to none. */
static int check_device(struct ib_device *ibdev)
{
	u32 port_num;

	if (ibdev->ops.driver_id == WEIR_ABI_DRIVER_ID)
		return -EOPNOTSUPP;

	rdma_for_each_port(ibdev, port_num)
		if (rdma_protocol_roce_udp_encap(ibdev, port_num))
			check_port(ibdev, port_num);
	return -EOPNOTSUPP;
}

static struct ib_client check_client = {
	.name		= KBUILD_MODNAME "_native_roce",
	.add		= check_device,
	.no_kverbs_req	= true,
};

/*
 * Refuse a netdev that has native RoCE. A netdev that is stacked on such a NIC gets
 * only a warning, because a bridge has other ports and a tunnel hides the UDP port.
 */
int weir_native_roce_check(struct net_device *netdev)
{
	int err;

	mutex_lock(&check_lock);
	candidate = netdev;
	candidate_has_roce = false;
	err = ib_register_client(&check_client);
	if (!err)
		ib_unregister_client(&check_client);
	if (candidate_has_roce)
		err = -EADDRINUSE;
	mutex_unlock(&check_lock);
	return err;
}
