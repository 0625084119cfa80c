// SPDX-License-Identifier: GPL-2.0
/*
 * A hash of all ports' GIDs and multicast groups. The RDMA core keeps the GID tables,
 * and tells us of each change.
 */

#include <linux/hashtable.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "net/gid.h"

static DEFINE_READ_MOSTLY_HASHTABLE(gids, 8);
static DEFINE_SPINLOCK(gids_lock);	/* for writers */

/* Any user can add addresses by joining groups, so use a keyed (multilinear) hash. */
static u32 hash_addr(const struct in6_addr *addr)
{
	static u64 keys[5] __read_mostly;
	const u32 *word = (__force const u32 *)addr->s6_addr32;

	net_get_random_once(keys, sizeof(keys));
	return (keys[0] * word[0] + keys[1] * word[1] + keys[2] * word[2] + keys[3] * word[3] +
		keys[4]) >> 32;
}

static void set_source(struct weir_source *source, const void *addr,
		       const struct net_device *netdev)
{
	lockdep_assert_in_rcu_read_lock();

	memcpy(&source->addr, addr, sizeof(source->addr));
	source->net_cookie = dev_net(netdev)->net_cookie;
	source->ifindex = READ_ONCE(netdev->ifindex);
}

int weir_source_from_attr(struct weir_source *source,
			  const struct ib_gid_attr *attr)
{
	const struct net_device *netdev;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	if (netdev)
		set_source(source, attr->gid.raw, netdev);
	rcu_read_unlock();
	return netdev ? 0 : -ENODEV;
}

static struct weir_gid *gid_create(struct weir_port *port, const void *addr,
				   const struct net_device *netdev, void *group)
{
	struct weir_netns *ns;
	struct weir_gid *gid;

	ns = weir_netns_get(netdev);
	if (IS_ERR(ns))
		return ERR_CAST(ns);

	gid = kzalloc(sizeof(*gid), group ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (!gid) {
		weir_netns_put(ns);
		return ERR_PTR(-ENOMEM);
	}

	gid->ns = ns;
	gid->port = port;
	gid->group = group;
	gid->on_port_netdev = netdev == port->netdev;

	rcu_read_lock();
	gid->vlan_id = rdma_vlan_dev_vlan_id(netdev);
	set_source(&gid->source, addr, netdev);
	rcu_read_unlock();

	/* Multicast never comes in batches. */
	if (!group)
		weir_netns_listen(ns, &gid->listener, &gid->source.addr, gid->source.ifindex);

	spin_lock(&gids_lock);
	hash_add_rcu(gids, &gid->node, hash_addr(&gid->source.addr));
	spin_unlock(&gids_lock);
	return gid;
}

struct weir_gid *weir_gid_add(struct weir_port *port,
			      const struct ib_gid_attr *attr)
{
	/* The core holds the netdev, and the entry is not published yet. */
	return gid_create(port, attr->gid.raw, rcu_dereference_raw(attr->ndev), NULL);
}

/* ip_mc_inc_group() does not say when it finds no memory. */
static int join_ipv4(struct in_device *in_dev, __be32 addr)
{
	const struct ip_mc_list *group;

	ip_mc_inc_group(in_dev, addr);
	for (group = rtnl_dereference(in_dev->mc_list); group;
	     group = rtnl_dereference(group->next_rcu))
		if (group->multiaddr == addr)
			return 0;
	return -ENOMEM;
}

/* Have the stack take the group's packets, and report that by IGMP or MLD. */
static int set_membership(struct net_device *netdev, const struct in6_addr *addr,
			  bool member)
{
	struct in_device *in_dev;
	int err = -EADDRNOTAVAIL;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(netdev);
	if (!ipv6_addr_v4mapped(addr)) {
		if (IS_ENABLED(CONFIG_IPV6))
			err = member ? ipv6_dev_mc_inc(netdev, addr) :
				       ipv6_dev_mc_dec(netdev, addr);
	} else if (in_dev && member) {
		err = join_ipv4(in_dev, addr->s6_addr32[3]);
	} else if (in_dev) {
		ip_mc_dec_group(in_dev, addr->s6_addr32[3]);
		err = 0;
	}
	rtnl_unlock();
	return err;
}

/* @group is handed back with each of its packets, so it must be freed by RCU. */
struct weir_gid *weir_gid_join(struct weir_port *port, struct net_device *netdev,
			       const struct in6_addr *addr, void *group)
{
	int err = set_membership(netdev, addr, true);
	struct weir_gid *gid;

	if (err)
		return ERR_PTR(err);

	gid = gid_create(port, addr, netdev, group);
	if (IS_ERR(gid))
		set_membership(netdev, addr, false);
	return gid;
}

/* @netdev is NULL if it has gone, and its memberships with it. */
void weir_gid_leave(struct weir_gid *gid, struct net_device *netdev)
{
	if (netdev)
		set_membership(netdev, &gid->source.addr, false);
	weir_gid_del(gid);
}

void weir_gid_del(struct weir_gid *gid)
{
	spin_lock(&gids_lock);
	hash_del_rcu(&gid->node);
	spin_unlock(&gids_lock);

	weir_netns_unlisten(&gid->listener);
	weir_netns_put(gid->ns);
	kfree_rcu(gid, rcu);
}

/*
 * Find the GID that a packet is addressed to. As elsewhere in Linux, an address answers
 * on any interface of its VRF unless it is link-local. If several ports have the
 * address, prefer the GID on the arrival interface, and then one on its port's own
 * netdev. The packet may still be for a QP of another port that has the same GID.
 */
const struct weir_gid *weir_gid_for_input(struct net *net,
					  const struct in6_addr *addr, int iif)
{
	const struct weir_gid *gid, *best = NULL;
	int best_score = -1;

	hash_for_each_possible_rcu(gids, gid, node, hash_addr(addr)) {
		bool same_if = gid->source.ifindex == iif;
		int score = 2 * same_if + gid->on_port_netdev;

		if (score <= best_score ||
		    gid->source.net_cookie != net->net_cookie ||
		    !ipv6_addr_equal(&gid->source.addr, addr))
			continue;
		if (!same_if && (ipv6_addr_type(addr) & IPV6_ADDR_LINKLOCAL))
			continue;
		if (!weir_same_vrf(net, gid->source.ifindex, iif))
			continue;

		best = gid;
		best_score = score;
	}
	return best;
}

/*
 * Iterate over all ports' GIDs for @source: return the one after @gid, or the first if
 * @gid is NULL.
 */
const struct weir_gid *weir_gid_next_holder(const struct weir_source *source,
					    const struct weir_gid *gid)
{
	struct hlist_head *head = &gids[hash_min(hash_addr(&source->addr), HASH_BITS(gids))];
	struct hlist_node *next;

	next = gid ? rcu_dereference(hlist_next_rcu(&gid->node)) :
		     rcu_dereference(hlist_first_rcu(head));
	gid = hlist_entry_safe(next, struct weir_gid, node);
	hlist_for_each_entry_from_rcu(gid, node)
		if (gid->source.net_cookie == source->net_cookie &&
		    gid->source.ifindex == source->ifindex &&
		    ipv6_addr_equal(&gid->source.addr, &source->addr))
			break;
	return gid;
}

/*
 * The namespace to send from, or NULL while @source is not a GID. Looking it up by
 * value lets a QP carry on when its address is removed and comes back.
 */
struct net *weir_gid_net(const struct weir_source *source)
{
	const struct weir_gid *gid = weir_gid_next_holder(source, NULL);

	return gid ? rcu_dereference(gid->ns->net) : NULL;
}
