// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving on UDP port 4791, through a netfilter hook and through sockets.
 *
 * UDP would segment a GSO batch into one skb per packet before giving it to a tunnel
 * socket, so the last netfilter hook of local input takes batches just before that. The
 * hook takes single packets too, which saves a socket lookup, and it receives from
 * VRFs, which the socket does not by default. The socket reserves the port, and gets
 * ICMP errors and whatever the hook leaves. Without netfilter, batches are segmented,
 * and a VRF needs net.ipv4.udp_l3mdev_accept.
 *
 * GRO reassembles the batches that were segmented for the wire, if the socket that they
 * match asks for it. GRO cannot tell which packets the host only forwards, and those
 * would leave with other IPv4 IDs and so with wrong ICRCs. So the wildcard socket does
 * not ask for GRO, and each of our addresses has one more socket that does.
 *
 * Packets with no UDP checksum need the callbacks of own_gro.c. But a socket with callbacks
 * loses the GRO of packets that are still inside a tunnel. So a namespace changes to such
 * sockets only when a QP has got data without a checksum.
 */

#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/ip.h>
#include <net/xfrm.h>
#include <rdma/ib_verbs.h>

#include "compat/compat.h"
#include "net/own_gro.h"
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

	/* Leave tracked packets to the socket: conntrack confirms them after our hook. */
	if (!skb_is_gso(skb))
		return !skb_nfct(skb) || netif_is_l3_master(skb->dev);
	return (type & SKB_GSO_UDP_L4) && !(type & SKB_GSO_FRAGLIST) &&
	       (skb->ip_summed == CHECKSUM_PARTIAL || skb_csum_unnecessary(skb));
}

/* The IP header's length if a valid UDP datagram to our port follows it, or else 0. */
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

static int bind_socket(struct socket *sock, const struct in6_addr *addr, int ifindex)
{
	struct sockaddr_in sin = {
		.sin_family	= AF_INET,
		.sin_port	= htons(ROCE_V2_UDP_DPORT),
		.sin_addr	= { addr->s6_addr32[3] },
	};
	struct sockaddr_in6 sin6 = {
		.sin6_family	= AF_INET6,
		.sin6_port	= htons(ROCE_V2_UDP_DPORT),
		.sin6_addr	= *addr,
		.sin6_scope_id	= ifindex,
	};

	/* An address may still be tentative, or be gone again. */
	ip_sock_set_freebind(sock->sk);
	if (sock->sk->sk_family == AF_INET)
		return kernel_bind(sock, (void *)&sin, sizeof(sin));

	sock->sk->sk_ipv6only = true;
	/* NICs send no UDP checksum. */
	udp_set_no_check6_rx(sock->sk, true);
	return kernel_bind(sock, (void *)&sin6, sizeof(sin6));
}

/* Open a socket for @addr on the interface @ifindex, or a wildcard socket if @ifindex is 0. */
static int open_socket(struct net *net, u8 family, const struct in6_addr *addr, int ifindex,
		       bool own_gro, struct socket **result)
{
	struct socket *sock;
	struct sock *sk;
	int err;

	err = sock_create_kern(net, family, SOCK_DGRAM, IPPROTO_UDP, &sock);
	if (err)
		return err;

	/* Not setup_udp_tunnel_sock(): GRO would then look no further than a wildcard socket. */
	sk = sock->sk;
	udp_sk(sk)->encap_type = 1;
	udp_sk(sk)->encap_rcv = socket_input;
	udp_sk(sk)->encap_err_lookup = weir_icmp_input;
	weir_udp_encap_enable(sock);
	weir_udp_set_gro(sk, ifindex && IS_ENABLED(CONFIG_NETFILTER));
	if (own_gro)
		weir_own_gro_attach(sk);

	/*
	 * The wildcard socket binds without SO_REUSEPORT, so it fails if the port is in
	 * use. Afterwards it shares the port, but only with sockets that root owns.
	 */
	SOCK_INODE(sock)->i_uid = GLOBAL_ROOT_UID;
	sk->sk_uid = GLOBAL_ROOT_UID;
	sk->sk_reuseport = !!ifindex;
	err = bind_socket(sock, addr, ifindex);
	if (err) {
		sock_release(sock);
		return err;
	}
	sk->sk_reuseport = true;
	*result = sock;
	return 0;
}

static void close_listener(struct weir_listener *listener)
{
	lockdep_assert_held(&netns_lock);

	if (listener->sock) {
		list_del(&listener->node);
		sock_release(listener->sock);
		listener->sock = NULL;
	}
}

static void close_sockets(struct weir_netns *ns)
{
	struct weir_listener *listener, *next;

	list_for_each_entry_safe(listener, next, &ns->listeners, node)
		close_listener(listener);
	if (ns->sock4)
		sock_release(ns->sock4);
	if (ns->sock6)
		sock_release(ns->sock6);
}

static struct weir_netns *netns_open(struct net *net)
{
	struct weir_netns *ns = kzalloc(sizeof(*ns), GFP_KERNEL);
	const struct in6_addr any = IN6ADDR_ANY_INIT;
	int err;

	lockdep_assert_held(&netns_lock);
	if (!ns)
		return ERR_PTR(-ENOMEM);

	INIT_LIST_HEAD(&ns->listeners);
	err = open_socket(net, AF_INET, &any, 0, false, &ns->sock4);
	if (!err)
		err = open_socket(net, AF_INET6, &any, 0, false, &ns->sock6);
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

/* Set @listener->sock to a new socket, or leave it and return an error. */
static int open_listener(struct weir_netns *ns, struct weir_listener *listener)
{
	u8 family = ipv6_addr_v4mapped(listener->addr) ? AF_INET : AF_INET6;

	return open_socket(net_of(ns), family, listener->addr, listener->ifindex, ns->own_gro,
			   &listener->sock);
}

/*
 * Enable GRO for packets to @addr, which must outlive @listener. If this fails, they still
 * arrive one by one.
 */
void weir_netns_listen(struct weir_netns *ns, struct weir_listener *listener,
		       const struct in6_addr *addr, int ifindex)
{
	listener->addr = addr;
	listener->ifindex = ifindex;

	mutex_lock(&netns_lock);
	if (net_of(ns) && !open_listener(ns, listener))
		list_add(&listener->node, &ns->listeners);
	mutex_unlock(&netns_lock);
}

/* A socket's callbacks cannot safely change while it receives, so each is replaced. */
static void netns_use_own_gro(struct weir_netns *ns)
{
	struct weir_listener *listener;

	ns->own_gro = true;
	list_for_each_entry(listener, &ns->listeners, node) {
		struct socket *old = listener->sock;

		if (!open_listener(ns, listener))
			sock_release(old);
	}
}

static void change_to_own_gro(struct work_struct *work)
{
	struct weir_netns *ns;

	mutex_lock(&netns_lock);
	list_for_each_entry(ns, &netns_list, node)
		if (READ_ONCE(ns->zero_checksums) && !ns->own_gro)
			netns_use_own_gro(ns);
	mutex_unlock(&netns_lock);
}

static DECLARE_WORK(own_gro_work, change_to_own_gro);

/* Call under RCU. */
void weir_netns_note_zero_checksum(struct weir_netns *ns)
{
	if (!IS_ENABLED(CONFIG_NETFILTER) || READ_ONCE(ns->zero_checksums))
		return;

	WRITE_ONCE(ns->zero_checksums, true);
	schedule_work(&own_gro_work);
}

void weir_netns_unlisten(struct weir_listener *listener)
{
	mutex_lock(&netns_lock);
	close_listener(listener);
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

/* An RCU grace period separates the two calls, so no route lookup can race with .exit. */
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
	/* A packet may still be on its way through a socket or a hook of ours. */
	synchronize_net();
	cancel_work_sync(&own_gro_work);
}
