// SPDX-License-Identifier: GPL-2.0
/*
 * Following the core's GID table, and refusing an unusable GID 0.
 *
 * The core makes GID 0, a link-local address, from the MAC, whether or not the
 * interface has that address. If it does not, no answer would ever arrive, and many
 * programs use GID 0 unless told otherwise.
 */

#include <net/addrconf.h>
#include <rdma/ib_cache.h>

#include "verbs/gid.h"

static bool is_unassigned_gid0(const struct ib_gid_attr *attr)
{
	const struct in6_addr *addr = (const struct in6_addr *)&attr->gid;
	const struct net_device *netdev;
	bool assigned = false;

	if (attr->index)
		return false;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	/* An address that is still tentative will do. */
	if (IS_ENABLED(CONFIG_IPV6) && netdev)
		assigned = ipv6_chk_addr_and_flags(dev_net(netdev), addr, netdev, false,
						   true, IFA_F_DADFAILED);
	rcu_read_unlock();
	return !assigned;
}

/* The index of the first routable GID after GID 0, else of the first link-local one, else 0. */
static int usable_index(struct ib_device *ibdev)
{
	union ib_gid gid;
	int i, found = 0;

	for (i = 1; i < WEIR_MAX_GID; i++) {
		if (rdma_query_gid(ibdev, WEIR_PORT, i, &gid))
			continue;
		if (!rdma_link_local_addr((struct in6_addr *)&gid))
			return i;
		found = found ?: i;
	}
	return found;
}

static void log_unassigned_gid0(const struct ib_gid_attr *attr)
{
	int index = usable_index(attr->device);

	if (index)
		ibdev_info_ratelimited(attr->device,
				       "GID 0 (%pI6c) is no address of the netdev: try GID index %d\n",
				       attr->gid.raw, index);
	else
		ibdev_info_ratelimited(attr->device,
				       "GID 0 (%pI6c) is no address of the netdev: give it an IP address\n",
				       attr->gid.raw);
}

/* Can packets be exchanged from this GID? */
int weir_gid_check(const struct ib_gid_attr *attr)
{
	if (!attr || !is_unassigned_gid0(attr))
		return 0;

	log_unassigned_gid0(attr);
	return -EADDRNOTAVAIL;
}

/*
 * The core resolves the peer before we see a path, and fails first if the peer's GID 0
 * is unassigned too. So also log the advice once when a program opens the device.
 */
void weir_gid_warn_early(struct weir_device *dev)
{
	const struct ib_gid_attr *attr;

	if (READ_ONCE(dev->warned_of_gid))
		return;

	attr = rdma_get_gid_attr(&dev->ibdev, WEIR_PORT, 0);
	if (IS_ERR(attr))
		return;
	if (weir_gid_check(attr))
		WRITE_ONCE(dev->warned_of_gid, true);
	rdma_put_gid_attr(attr);
}

static int weir_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct weir_device *dev = to_weir_device(attr->device);
	struct weir_gid *gid = weir_gid_add(&dev->adapter.port, attr);

	*context = IS_ERR(gid) ? NULL : gid;
	WRITE_ONCE(dev->warned_of_gid, false);

	/* An address in a dying namespace is about to go, so that is not an error. */
	return gid == ERR_PTR(-ENODEV) ? 0 : PTR_ERR_OR_ZERO(gid);
}

static int weir_del_gid(const struct ib_gid_attr *attr, void **context)
{
	if (*context)
		weir_gid_del(*context);
	WRITE_ONCE(to_weir_device(attr->device)->warned_of_gid, false);
	return 0;
}

const struct ib_device_ops weir_gid_ops = {
	.add_gid	= weir_add_gid,
	.del_gid	= weir_del_gid,
};
