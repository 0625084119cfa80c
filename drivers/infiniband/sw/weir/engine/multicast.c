// SPDX-License-Identifier: GPL-2.0
/*
 * The port's netdev stays in an IP multicast group for as long as any QP is attached to
 * the group. The RDMA core never destroys a QP that is still attached.
 */

#include <linux/slab.h>

#include "engine/multicast.h"

static struct weir_group *group_find(struct weir_adapter *adapter,
				     const struct in6_addr *addr)
{
	struct weir_group *group;

	lockdep_assert_held(&adapter->groups_lock);

	list_for_each_entry(group, &adapter->groups, node)
		if (ipv6_addr_equal(&group->gid->source.addr, addr))
			return group;
	return NULL;
}

static struct weir_member *group_find_member(struct weir_group *group,
					     const struct weir_qp *qp)
{
	struct weir_member *member;

	list_for_each_entry(member, &group->members, node)
		if (member->qp == qp)
			return member;
	return NULL;
}

static struct net_device *qp_get_netdev(const struct weir_qp *qp)
{
	return ib_device_get_netdev(qp->ibqp->device, WEIR_PORT);
}

static struct weir_group *group_create(struct weir_qp *qp, const struct in6_addr *addr)
{
	struct weir_adapter *adapter = qp->adapter;
	struct weir_gid *gid = ERR_PTR(-ENODEV);
	struct net_device *netdev;
	struct weir_group *group;

	if (adapter->nr_groups == WEIR_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&group->members);

	netdev = qp_get_netdev(qp);
	if (netdev)
		gid = weir_gid_join(&adapter->port, netdev, addr, group);
	dev_put(netdev);
	if (IS_ERR(gid)) {
		kfree(group);
		return ERR_CAST(gid);
	}

	group->gid = gid;
	list_add(&group->node, &adapter->groups);
	adapter->nr_groups++;
	return group;
}

static void group_destroy(struct weir_qp *qp, struct weir_group *group)
{
	struct net_device *netdev = qp_get_netdev(qp);

	weir_gid_leave(group->gid, netdev);
	dev_put(netdev);
	list_del(&group->node);
	qp->adapter->nr_groups--;
	kfree_rcu(group, rcu);
}

static int group_add_member(struct weir_group *group, struct weir_member *member)
{
	if (group->nr_members == WEIR_MAX_MEMBERS)
		return -ENOMEM;

	list_add_tail_rcu(&member->node, &group->members);
	group->nr_members++;
	return 0;
}

int weir_group_attach(struct weir_qp *qp, const struct in6_addr *addr)
{
	struct weir_adapter *adapter = qp->adapter;
	struct weir_member *member;
	struct weir_group *group;
	int err = 0;

	member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return -ENOMEM;
	member->qp = qp;

	mutex_lock(&adapter->groups_lock);
	group = group_find(adapter, addr) ?: group_create(qp, addr);
	if (IS_ERR(group))
		err = PTR_ERR(group);
	else if (group_find_member(group, qp))
		err = -EEXIST;
	else
		err = group_add_member(group, member);
	mutex_unlock(&adapter->groups_lock);

	if (err)
		kfree(member);
	return err;
}

int weir_group_detach(struct weir_qp *qp, const struct in6_addr *addr)
{
	struct weir_adapter *adapter = qp->adapter;
	struct weir_member *member;
	struct weir_group *group;
	int err = -EINVAL;

	mutex_lock(&adapter->groups_lock);
	group = group_find(adapter, addr);
	member = group ? group_find_member(group, qp) : NULL;
	if (member) {
		list_del_rcu(&member->node);
		kfree_rcu(member, rcu);
		if (!--group->nr_members)
			group_destroy(qp, group);
		err = 0;
	}
	mutex_unlock(&adapter->groups_lock);
	return err;
}
