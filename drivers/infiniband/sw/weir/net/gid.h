/* SPDX-License-Identifier: GPL-2.0 */
/* The GIDs of all ports, indexed by address for the data path. */
#ifndef WEIR_NET_GID_H
#define WEIR_NET_GID_H

#include <linux/in6.h>
#include <net/l3mdev.h>
#include <rdma/ib_verbs.h>

#include "net/port.h"
#include "net/socket.h"

#define WEIR_NO_VLAN	0xffff

/* One address of one interface. It pins neither the interface nor its namespace. */
struct weir_source {
	struct in6_addr addr;		/* IPv4 as ::ffff:a.b.c.d */
	u64 net_cookie;
	int ifindex;
};

/* An address that a port answers to: its own, or a multicast group's. */
struct weir_gid {
	struct hlist_node node;
	struct weir_source source;
	struct weir_port *port;
	struct weir_netns *ns;
	struct weir_listener listener;
	void *group;			/* the engine's; NULL unless multicast */
	u16 vlan_id;
	bool on_port_netdev;		/* not on an upper device of the port's netdev */
	struct rcu_head rcu;
};

static inline bool weir_same_vrf(struct net *net, int a, int b)
{
	return a == b || l3mdev_master_ifindex_by_index(net, a) ==
			 l3mdev_master_ifindex_by_index(net, b);
}

int weir_source_from_attr(struct weir_source *source,
			  const struct ib_gid_attr *attr);
struct weir_gid *weir_gid_add(struct weir_port *port,
			      const struct ib_gid_attr *attr);
struct weir_gid *weir_gid_join(struct weir_port *port, struct net_device *netdev,
			       const struct in6_addr *addr, void *group);
void weir_gid_leave(struct weir_gid *gid, struct net_device *netdev);
void weir_gid_del(struct weir_gid *gid);

/* These need RCU. */
const struct weir_gid *weir_gid_for_input(struct net *net,
					  const struct in6_addr *addr, int iif);
struct net *weir_gid_net(const struct weir_source *source);
const struct weir_gid *weir_gid_next_holder(const struct weir_source *source,
					    const struct weir_gid *gid);

#endif
