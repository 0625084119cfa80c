// SPDX-License-Identifier: GPL-2.0
/*
 * Packets come in by two doors. UDP would cut a GSO batch into one skb per
 * packet before giving it to a tunnel socket, so the last netfilter hook of local
 * input takes batches just earlier. It takes single packets too, which spares a
 * lookup, and hears VRFs, which the socket does not by default. The socket holds
 * the port, and gets ICMP errors and whatever the hook leaves. Without netfilter,
 * batches are cut, and a VRF needs net.ipv4.udp_l3mdev_accept.
 */

#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/xfrm.h>
#include <rdma/ib_verbs.h>

#include "compat/compat.h"
#include "net/path.h"
#include "net/rx.h"
#include "net/socket.h"
#include "net/too_big.h"

/* Protects the list, and each entry's users and sockets. */
static DEFINE_MUTEX(netns_lock);
static LIST_HEAD(netns_list);

static int socket_input(struct sock *sk, struct sk_buff *skb)
{
	weir_rx_input(sock_net(sk), skb, 0);
	return 0;
}

#ifdef CONFIG_NETFILTER
static bool is_for_hook(const struct sk_buff *skb)
{
	unsigned int type = skb_shinfo(skb)->gso_type;

	/* Connection tracking has yet to confirm its packets, behind our hook. */
	if (!skb_is_gso(skb))
		return !skb_nfct(skb) || netif_is_l3_master(skb->dev);
	return (type & SKB_GSO_UDP_L4) && !(type & SKB_GSO_FRAGLIST) &&
	       (skb->ip_summed == CHECKSUM_PARTIAL || skb_csum_unnecessary(skb));
}

/* The length of the IP header, if a sound UDP datagram to our port follows. */
static unsigned int udp_offset(struct sk_buff *skb, u8 family)
{
	const struct udphdr *udp;
	unsigned int offset;

	if (family == NFPROTO_IPV4 && ip_hdr(skb)->protocol == IPPROTO_UDP)
		offset = ip_hdrlen(skb);
	else if (family == NFPROTO_IPV6 && ipv6_hdr(skb)->nexthdr == IPPROTO_UDP)
		offset = sizeof(struct ipv6hdr);
	else
		return 0;

	if (!pskb_may_pull(skb, offset + sizeof(*udp)))
		return 0;
	udp = (const struct udphdr *)(skb->data + offset);
	if (udp->dest != htons(ROCE_V2_UDP_DPORT) ||
	    ntohs(udp->len) != skb->len - offset)
		return 0;

	if (udp->check && skb->ip_summed != CHECKSUM_PARTIAL &&
	    !skb_csum_unnecessary(skb) &&
	    nf_checksum(skb, NF_INET_LOCAL_IN, offset, IPPROTO_UDP, family))
		return 0;
	return offset;
}

static unsigned int hook_input(void *priv, struct sk_buff *skb,
			       const struct nf_hook_state *state)
{
	unsigned int offset = is_for_hook(skb) ? udp_offset(skb, state->pf) : 0;

	if (!offset)
		return NF_ACCEPT;

	if (state->pf == NFPROTO_IPV4 ?
	    !xfrm4_policy_check(NULL, XFRM_POLICY_IN, skb) :
	    !xfrm6_policy_check(NULL, XFRM_POLICY_IN, skb))
		return NF_DROP;

	/* A packet back from a netfilter queue comes in process context. */
	local_bh_disable();
	weir_rx_input(state->net, skb, offset);
	local_bh_enable();
	return NF_STOLEN;
}

static const struct nf_hook_ops hooks[] = {
	{
		.hook		= hook_input,
		.pf		= NFPROTO_IPV4,
		.hooknum	= NF_INET_LOCAL_IN,
		.priority	= NF_IP_PRI_LAST,
	}, {
		.hook		= hook_input,
		.pf		= NFPROTO_IPV6,
		.hooknum	= NF_INET_LOCAL_IN,
		.priority	= NF_IP6_PRI_LAST,
	},
};

static int add_hooks(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void remove_hooks(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}
#else
static int add_hooks(struct net *net)
{
	return 0;
}

static void remove_hooks(struct net *net)
{
}
#endif

static int open_socket(struct net *net, u8 family, struct socket **sock)
{
	/* Leaving use_udp6_rx_checksums off admits the zero that NICs send. */
	struct udp_port_cfg port = {
		.family		= family,
		.local_udp_port	= htons(ROCE_V2_UDP_DPORT),
		.ipv6_v6only	= family == AF_INET6,
	};
	struct udp_tunnel_sock_cfg tunnel = {
		.encap_type		= 1,
		.encap_rcv		= socket_input,
		.encap_err_lookup	= weir_icmp_input,
	};
	int err;

	err = udp_sock_create(net, &port, sock);
	if (err)
		return err;
	/* Without IPv6 in the kernel that succeeds and makes nothing. */
	if (!*sock)
		return 0;

	setup_udp_tunnel_sock(net, weir_tunnel_sock(*sock), &tunnel);
	/* GRO puts together again the batches that a wire took apart. */
	weir_udp_set_gro((*sock)->sk, IS_ENABLED(CONFIG_NETFILTER));
	return 0;
}

static void close_sockets(struct weir_netns *ns)
{
	if (ns->sock4)
		udp_tunnel_sock_release(weir_tunnel_sock(ns->sock4));
	if (ns->sock6)
		udp_tunnel_sock_release(weir_tunnel_sock(ns->sock6));
}

static struct weir_netns *netns_open(struct net *net)
{
	struct weir_netns *ns = kzalloc(sizeof(*ns), GFP_KERNEL);
	int err;

	lockdep_assert_held(&netns_lock);
	if (!ns)
		return ERR_PTR(-ENOMEM);

	err = open_socket(net, AF_INET, &ns->sock4);
	if (!err)
		err = open_socket(net, AF_INET6, &ns->sock6);
	if (!err || (err == -EAFNOSUPPORT && ns->sock4))
		err = add_hooks(net);
	if (err) {
		pr_err_ratelimited("cannot listen on UDP port %d: %pe\n", ROCE_V2_UDP_DPORT,
				   ERR_PTR(err));
		close_sockets(ns);
		kfree(ns);
		return ERR_PTR(err);
	}

	RCU_INIT_POINTER(ns->net, net);
	list_add(&ns->node, &netns_list);
	return ns;
}

static struct net *net_of(const struct weir_netns *ns)
{
	return rcu_dereference_protected(ns->net, lockdep_is_held(&netns_lock));
}

static void netns_close(struct weir_netns *ns)
{
	remove_hooks(net_of(ns));
	RCU_INIT_POINTER(ns->net, NULL);
	list_del(&ns->node);
	close_sockets(ns);
}

static struct weir_netns *netns_find(const struct net *net)
{
	struct weir_netns *ns;

	list_for_each_entry(ns, &netns_list, node)
		if (net_of(ns) == net)
			return ns;
	return NULL;
}

/*
 * Listen in the namespace of @netdev. This does not keep the namespace alive;
 * -ENODEV means that it is already on its way out.
 */
struct weir_netns *weir_netns_get(const struct net_device *netdev)
{
	struct weir_netns *ns;
	struct net *net;

	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	if (!net)
		return ERR_PTR(-ENODEV);

	mutex_lock(&netns_lock);
	ns = netns_find(net) ?: netns_open(net);
	if (!IS_ERR(ns))
		ns->users++;
	mutex_unlock(&netns_lock);

	put_net(net);
	return ns;
}

void weir_netns_put(struct weir_netns *ns)
{
	mutex_lock(&netns_lock);
	if (!--ns->users) {
		if (net_of(ns))
			netns_close(ns);
		kfree_rcu(ns, rcu);
	}
	mutex_unlock(&netns_lock);
}

/* Links and GIDs go some time after their namespace, so do not wait for them. */
static void __net_exit netns_pre_exit(struct net *net)
{
	struct weir_netns *ns;

	mutex_lock(&netns_lock);
	ns = netns_find(net);
	if (ns)
		netns_close(ns);
	mutex_unlock(&netns_lock);
}

/* A grace period lies between the two, so no route is looked up any more. */
static struct pernet_operations netns_ops = {
	.pre_exit	= netns_pre_exit,
	.exit		= weir_route_forget_net,
};

int weir_socket_init(void)
{
	return register_pernet_device(&netns_ops);
}

void weir_socket_exit(void)
{
	unregister_pernet_device(&netns_ops);
}
