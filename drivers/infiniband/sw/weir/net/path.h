/* SPDX-License-Identifier: GPL-2.0 */
/* Where packets go, and the cached route there. */
#ifndef WEIR_NET_PATH_H
#define WEIR_NET_PATH_H

#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "net/gid.h"

/* An address vector, as plain data. */
struct weir_path {
	struct weir_source source;
	struct in6_addr daddr;
	u32 flow_label:20;
	u32 sl:3;
	u32 static_rate:8;		/* enum ib_rate */
	u16 sport;
	u8 traffic_class;
	u8 hop_limit;
};

/* A cached route. It has one user at a time, but a dying namespace may clear it at any time. */
struct weir_route {
	struct dst_entry __rcu *dst;
	u32 cookie;
	struct weir_path path;		/* the path that @dst was looked up for */
	struct net *net;		/* valid while @dst is set */
	struct hlist_node node;
};

static inline bool weir_path_is_ipv4(const struct weir_path *path)
{
	return ipv6_addr_v4mapped(&path->daddr);
}

static inline bool weir_path_is_multicast(const struct weir_path *path)
{
	return rdma_is_multicast_addr((struct in6_addr *)&path->daddr);
}

static inline u8 weir_path_priority(const struct weir_path *path,
				    const struct weir_port *port)
{
	return weir_priority(&port->priorities, weir_path_is_ipv4(path),
			     path->traffic_class, path->sl);
}

/* The path's static rate in kb/s, or 0 if it has none. */
static inline u32 weir_path_max_rate(const struct weir_path *path, const struct weir_port *port)
{
	int mbps = path->static_rate ? ib_rate_to_mbps(path->static_rate) : 0;

	/* An older RDMA CM asks for the netdev's own speed, which a veth can exceed. */
	return mbps > 0 && mbps != READ_ONCE(port->speed) ? mbps * 1000 : 0;
}

static inline bool weir_path_equal(const struct weir_path *a, const struct weir_path *b)
{
	return ipv6_addr_equal(&a->daddr, &b->daddr) &&
	       ipv6_addr_equal(&a->source.addr, &b->source.addr) &&
	       a->source.net_cookie == b->source.net_cookie &&
	       a->source.ifindex == b->source.ifindex && a->flow_label == b->flow_label &&
	       a->sport == b->sport && a->traffic_class == b->traffic_class &&
	       a->hop_limit == b->hop_limit && a->sl == b->sl && a->static_rate == b->static_rate;
}

int weir_path_from_attr(struct weir_path *path, const struct weir_port *port,
			const struct rdma_ah_attr *attr);

static inline void weir_path_set_flow(struct weir_path *path, u32 qpn,
				      u32 remote_qpn)
{
	path->sport = rdma_get_udp_sport(path->flow_label, qpn, remote_qpn);
}

struct dst_entry *weir_route_get(struct weir_route *route,
				 const struct weir_path *path);
unsigned int weir_route_mtu(const struct dst_entry *dst);
void weir_route_reset(struct weir_route *route);
void weir_route_forget_net(struct net *net);

#endif
