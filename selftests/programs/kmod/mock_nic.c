// SPDX-License-Identifier: GPL-2.0
/*
 * Another driver's RoCE v2 or iWARP device, which has GIDs and nothing else:
 *
 *	rdma link add NAME type mock_roce|mock_iwarp netdev NETDEV
 *
 * Delete the link before its netdev.
 */

#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>

struct mock_nic {
	struct ib_device ibdev;
};

static bool is_iwarp(const struct ib_device *ibdev)
{
	return ibdev->node_type == RDMA_NODE_RNIC;
}

static int nr_gids(const struct ib_device *ibdev)
{
	return is_iwarp(ibdev) ? 1 : 16;
}

static int mock_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	attr->kernel_cap_flags = IBK_ALLOW_USER_UNREG;
	return 0;
}

static int mock_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	attr->gid_tbl_len = nr_gids(ibdev);
	return 0;
}

/* The core calls this only for an iWARP device. */
static int mock_query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid)
{
	*gid = (union ib_gid){ .raw = { 2 } };
	return 0;
}

static int mock_get_port_immutable(struct ib_device *ibdev, u32 port_num,
				   struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = is_iwarp(ibdev) ? RDMA_CORE_CAP_PROT_IWARP :
						      RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = nr_gids(ibdev);
	return 0;
}

/* Netlink can delete a device only if it has this callback. */
static void mock_dealloc_driver(struct ib_device *ibdev)
{
}

static const struct ib_device_ops mock_ops = {
	.owner			= THIS_MODULE,
	.driver_id		= RDMA_DRIVER_UNKNOWN,
	.query_device		= mock_query_device,
	.query_port		= mock_query_port,
	.query_gid		= mock_query_gid,
	.get_port_immutable	= mock_get_port_immutable,
	.dealloc_driver		= mock_dealloc_driver,
};

static int mock_newlink(const char *name, struct net_device *netdev, u8 node_type)
{
	struct mock_nic *nic = ib_alloc_device(mock_nic, ibdev);
	int err;

	if (!nic)
		return -ENOMEM;

	nic->ibdev.node_type = node_type;
	nic->ibdev.phys_port_cnt = 1;
	ib_set_device_ops(&nic->ibdev, &mock_ops);
	err = ib_device_set_netdev(&nic->ibdev, netdev, 1) ?:
	      ib_register_device(&nic->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&nic->ibdev);
	return err;
}

static int roce_newlink(const char *name, struct net_device *netdev)
{
	return mock_newlink(name, netdev, RDMA_NODE_IB_CA);
}

static int iwarp_newlink(const char *name, struct net_device *netdev)
{
	return mock_newlink(name, netdev, RDMA_NODE_RNIC);
}

static struct rdma_link_ops roce_link_ops = { .type = "mock_roce", .newlink = roce_newlink };
static struct rdma_link_ops iwarp_link_ops = { .type = "mock_iwarp", .newlink = iwarp_newlink };

static int __init mock_init(void)
{
	rdma_link_register(&roce_link_ops);
	rdma_link_register(&iwarp_link_ops);
	return 0;
}

static void __exit mock_exit(void)
{
	rdma_link_unregister(&iwarp_link_ops);
	rdma_link_unregister(&roce_link_ops);
	ib_unregister_driver(RDMA_DRIVER_UNKNOWN);
}

module_init(mock_init);
module_exit(mock_exit);

MODULE_DESCRIPTION("A stand-in for a NIC with RDMA of its own, for weir's selftests");
MODULE_LICENSE("GPL");
