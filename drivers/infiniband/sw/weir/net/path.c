// SPDX-License-Identifier: GPL-2.0
/*
 * Address vectors and route lookups.
 *
 * A cached route does not hold up the removal of its netdev, but it must not outlive
 * its namespace, which a QP can. So all cached routes are on one list, and a dying
 * namespace releases its own.
 */

#include <net/addrconf.h>
#include <net/arp.h>
#include <net/inet_ecn.h>
#include <net/ip6_fib.h>
#include <net/lwtunnel.h>
#include <net/route.h>

#include "compat/compat.h"
#include "net/path.h"

/* Protects the list, and changes to the dst and net of its entries. */
static DEFINE_SPINLOCK(routes_lock);
static HLIST_HEAD(routes);

static u8 default_class(const struct weir_port *port)
{
	u8 traffic_class;

	rcu_read_lock();
	traffic_class = weir_port_params(port)->traffic_class;
	rcu_read_unlock();
	return traffic_class;
}

int weir_path_from_attr(struct weir_path *path, const struct weir_port *port,
			const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	int err;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;

	memset(path, 0, sizeof(*path));
	err = weir_source_from_attr(&path->source, grh->sgid_attr);
	if (err)
		return err;

	memcpy(&path->daddr, grh->dgid.raw, sizeof(path->daddr));
	if (weir_path_is_ipv4(path) != ipv6_addr_v4mapped(&path->source.addr))
		return -EINVAL;

	path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	path->traffic_class = grh->traffic_class & ~INET_ECN_MASK ?: default_class(port);
	path->sl = rdma_ah_get_sl(attr) % WEIR_PRIOS;
	path->static_rate = rdma_ah_get_static_rate(attr);
	path->hop_limit = grh->hop_limit ?: IPDEFTTL;
	return 0;
}

/*
 * Without a route, IPv4 assumes that the destination is on the link. Unless it is known
 * to be there, that does harm: when ARP fails, the CM gives up all connections to that
 * destination, even if the route has long been back.
 */
static bool is_unrouted_guess(struct net *net, struct flowi4 *fl4, const struct rtable *rt)
{
	const struct neighbour *neigh;
	struct fib_result result;

	if (rt->rt_type != RTN_UNICAST || rt->rt_uses_gateway)
		return false;

	neigh = __ipv4_neigh_lookup_noref(rt->dst.dev, (__force u32)fl4->daddr);
	if (neigh && READ_ONCE(neigh->nud_state) & NUD_VALID)
		return false;
	return fib_lookup(net, fl4, &result, 0);
}

static struct dst_entry *lookup_route4(struct net *net, const struct weir_path *path)
{
	struct flowi4 fl4 = {
		.flowi4_oif	= path->source.ifindex,
		.flowi4_proto	= IPPROTO_UDP,
		.saddr		= path->source.addr.s6_addr32[3],
		.daddr		= path->daddr.s6_addr32[3],
		.fl4_sport	= htons(path->sport),
		.fl4_dport	= htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *rt;

	weir_flowi4_set_dscp(&fl4, path->traffic_class);
	rt = ip_route_output_key(net, &fl4);
	if (IS_ERR(rt))
		return NULL;
	if (is_unrouted_guess(net, &fl4, rt)) {
		ip_rt_put(rt);
		return NULL;
	}
	return &rt->dst;
}

static struct dst_entry *lookup_route6(struct net *net, const struct weir_path *path,
				       u32 *cookie)
{
	struct flowi6 fl6 = {
		.flowi6_oif	= path->source.ifindex,
		.flowi6_proto	= IPPROTO_UDP,
		.flowlabel	= ip6_make_flowinfo(path->traffic_class,
						    htonl(path->flow_label)),
		.saddr		= path->source.addr,
		.daddr		= path->daddr,
		.fl6_sport	= htons(path->sport),
		.fl6_dport	= htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;

	if (!IS_ENABLED(CONFIG_IPV6))
		return NULL;

	dst = ip6_dst_lookup_flow(net, NULL, &fl6, NULL);
	if (IS_ERR(dst))
		return NULL;

	*cookie = rt6_get_cookie(dst_rt6_info(dst));
	return dst;
}

static void replace_route(struct weir_route *route, struct net *net,
			  struct dst_entry *dst)
{
	dst_release(rcu_replace_pointer(route->dst, dst,
					lockdep_is_held(&routes_lock)));
	hlist_del_init(&route->node);
	if (dst) {
		route->net = net;
		hlist_add_head(&route->node, &routes);
	}
}

/*
 * Return the route for @path, or NULL. The route and @route->net are valid until the
 * caller leaves RCU. Bottom halves must be off.
 */
struct dst_entry *weir_route_get(struct weir_route *route,
				 const struct weir_path *path)
{
	struct dst_entry *dst = rcu_dereference(route->dst);
	struct net *net;

	/*
	 * Never reuse a multicast route: it records whether we are a member of the
	 * group, and a join does not invalidate it.
	 */
	if (likely(dst && weir_path_equal(&route->path, path) &&
		   !weir_path_is_multicast(path) && check_net(route->net) &&
		   dst_check(dst, route->cookie)))
		return dst;

	net = weir_gid_net(&path->source);
	if (!net)
		dst = NULL;
	else if (weir_path_is_ipv4(path))
		dst = lookup_route4(net, path);
	else
		dst = lookup_route6(net, path, &route->cookie);

	memcpy(&route->path, path, sizeof(*path));
	spin_lock(&routes_lock);
	replace_route(route, net, dst);
	spin_unlock(&routes_lock);
	return dst;
}

/* IPv6 keeps a learned MTU in a copy of the route. The original has the one that was set. */
static unsigned int configured_mtu6(const struct dst_entry *dst)
{
	const struct rt6_info *rt = dst_rt6_info(dst);
	const struct fib6_info *from = rcu_dereference(rt->from);

	if (from && from->fib6_pmtu)
		return from->fib6_pmtu;
	return rt->rt6i_idev ? READ_ONCE(rt->rt6i_idev->cnf.mtu6) : 0;
}

/*
 * The MTU that was configured for a route or its netdev. This ignores the MTU that
 * Linux learns from ICMP errors, since anyone can send those, about any protocol.
 */
unsigned int weir_route_mtu(const struct dst_entry *dst)
{
	unsigned int link = READ_ONCE(dst->dev->mtu), mtu;

	/* IPsec enforces the learned MTU itself. */
	if (dst_xfrm(dst))
		return dst_mtu(dst);

	mtu = dst->ops->family == AF_INET ? dst_metric_raw(dst, RTAX_MTU) : configured_mtu6(dst);
	mtu = min_not_zero(mtu, link);
	return mtu - lwtunnel_headroom(dst->lwtstate, mtu);
}

void weir_route_reset(struct weir_route *route)
{
	spin_lock_bh(&routes_lock);
	replace_route(route, NULL, NULL);
	spin_unlock_bh(&routes_lock);
}

void weir_route_forget_net(struct net *net)
{
	struct weir_route *route;
	struct hlist_node *next;

	spin_lock_bh(&routes_lock);
	hlist_for_each_entry_safe(route, next, &routes, node)
		if (route->net == net)
			replace_route(route, NULL, NULL);
	spin_unlock_bh(&routes_lock);
}
