// SPDX-License-Identifier: GPL-2.0
/*
 * Building and sending batches.
 *
 * A run of packets of one length, and perhaps a shorter last one, becomes one UDP GSO
 * skb, which crosses the stack once. We write the IP header ourselves, because the ICRC
 * covers its ID.
 *
 * Payloads are copied. A page reference would keep the memory alive but not unchanged,
 * and its owner may write to it while a packet waits in a queue. An skb points at
 * nothing of ours, so it may outlive the module.
 */

#include <linux/if_vlan.h>
#include <linux/moduleparam.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/sch_generic.h>
#include <net/udp.h>

#include "net/offload.h"
#include "net/pages.h"
#include "net/tx.h"

#define MAX_BATCH_PACKETS	64
#define MAX_BATCH_LEN		(GSO_LEGACY_MAX_SIZE - 128U)	/* less link headers */

/* A packet this short fits any path that can carry RoCE, and goes in the skb's head. */
#define MAX_SHORT_LEN		256

#define BACKOFF_MIN		(25 * NSEC_PER_USEC)
#define BACKOFF_MAX_SHIFT	7

static bool udp_checksum = true;
module_param(udp_checksum, bool, 0644);
MODULE_PARM_DESC(udp_checksum,
		 "Send UDP checksums (default); if off, send zero as NICs do, and no batches");

/* A packet that waits for an unresolved neighbour must not block its whole priority. */
static bool neighbour_is_known(const struct weir_tx *tx)
{
	const struct in6_addr *daddr = &tx->path->daddr;
	struct neighbour *neigh;
	bool known;

	neigh = dst_neigh_lookup(tx->dst, &daddr->s6_addr32[tx->ip_len == WEIR_IPV4_LEN ? 3 : 0]);
	if (!neigh)
		return false;

	known = READ_ONCE(neigh->nud_state) & NUD_VALID;
	neigh_release(neigh);
	return known;
}

/*
 * Without a qdisc, the loopback and a veth hand a packet over at once. A queue behind
 * a veth is then the network's, and to wait for it would hide congestion.
 */
static bool can_queue(const struct net_device *dev)
{
	if (!(dev->flags & IFF_LOOPBACK) && !dev->netdev_ops->ndo_get_peer_dev)
		return true;
	return rcu_dereference(netdev_get_tx_queue(dev, 0)->qdisc)->enqueue;
}

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port,
		   struct weir_flow *flow, const struct weir_path *path)
{
	lockdep_assert_in_softirq();

	weir_pages_lock();
	tx->port = port;
	tx->flow = flow;
	tx->path = path;
	tx->sport = path->sport;
	weir_tx_set_class(tx, path->traffic_class, path->sl);
	tx->bytes = 0;
	tx->max_bytes = U32_MAX;
	tx->err = 0;
	tx->reliable = false;
	tx->offloaded = false;
	tx->skb = NULL;
	tx->max_packets = 0;
	tx->stride = 0;
	tx->room = 0;

	tx->ip_len = weir_path_is_ipv4(path) ? WEIR_IPV4_LEN : WEIR_IPV6_LEN;
	tx->dst = weir_route_get(&flow->route, path);
	tx->can_queue = tx->dst && can_queue(tx->dst->dev);
	tx->metered = tx->can_queue && neighbour_is_known(tx);
}

static bool may_batch(const struct weir_tx *tx)
{
	if (!READ_ONCE(udp_checksum) || weir_path_is_multicast(tx->path))
		return false;
	return !weir_tx_offloads_ids(tx) || weir_gso_is_safe(tx->port, tx->dst->dev, tx->reliable);
}

static unsigned int max_packets(struct weir_tx *tx)
{
	u8 drops = tx->flow->drops;

	/* A queue that drops may simply be too short for a whole batch. */
	if (!tx->max_packets)
		tx->max_packets = drops < ilog2(MAX_BATCH_PACKETS) && may_batch(tx) ?
				  MAX_BATCH_PACKETS >> drops : 1;
	return tx->max_packets;
}

/* Lengths and checksums are filled in when the batch is sent. */
static void put_ip_header(const struct weir_tx *tx, struct sk_buff *skb)
{
	u8 dsfield = tx->traffic_class & ~INET_ECN_MASK;
	const struct weir_path *path = tx->path;
	struct ipv6hdr *ip6;
	struct iphdr *ip;

	/* A sender that would not slow down must not claim that it would. */
	if (weir_port_params(tx->port)->rp_prios & BIT(tx->prio))
		dsfield |= INET_ECN_ECT_0;

	skb_reset_network_header(skb);
	if (tx->ip_len == WEIR_IPV6_LEN) {
		skb->protocol = htons(ETH_P_IPV6);
		ip6 = __skb_put_zero(skb, sizeof(*ip6));
		/* Some switches choose a path by the label, and not by the ports. */
		ip6_flow_hdr(ip6, dsfield, htonl(path->flow_label ^ path->sport ^ tx->sport));
		ip6->nexthdr = IPPROTO_UDP;
		ip6->hop_limit = path->hop_limit;
		ip6->saddr = path->source.addr;
		ip6->daddr = path->daddr;
		return;
	}

	skb->protocol = htons(ETH_P_IP);
	ip = __skb_put_zero(skb, sizeof(*ip));
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = dsfield;
	ip->id = htons(tx->flow->ip_id);
	ip->frag_off = htons(IP_DF);
	ip->ttl = path->hop_limit;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = path->source.addr.s6_addr32[3];
	ip->daddr = path->daddr.s6_addr32[3];
}

static bool is_too_big(const struct weir_tx *tx)
{
	unsigned int len = tx->ip_len + WEIR_UDP_LEN + tx->len;
	struct weir_flow *flow = tx->flow;

	if (tx->len <= MAX_SHORT_LEN)
		return false;

	/* An MTU that ICMP reported to this QP applies until the route forgets it. */
	if (flow->icmp_mtu && dst_mtu(tx->dst) > flow->icmp_mtu)
		flow->icmp_mtu = 0;
	return len > min_not_zero(weir_route_mtu(tx->dst), (unsigned int)flow->icmp_mtu);
}

/* Start a batch, with @packet bytes of room in the skb's head after the headers. */
static int open_batch(struct weir_tx *tx, unsigned int packet)
{
	unsigned int headroom;
	struct sk_buff *skb;
	struct udphdr *udp;

	if (!tx->dst)
		return -ENETUNREACH;
	if (is_too_big(tx))
		return -EMSGSIZE;

	headroom = LL_RESERVED_SPACE(tx->dst->dev) + tx->dst->header_len;
	skb = weir_pages_new_skb(headroom + tx->ip_len + sizeof(*udp) + packet);
	if (!skb)
		return -ENOBUFS;

	skb->priority = tx->prio;
	/*
	 * If the SL chose the priority, no IP field shows it. Add a tag, because the
	 * next hop must pause by that priority.
	 */
	if (tx->by_sl && weir_netdev_has_dcb(tx->dst->dev))
		__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021Q), tx->prio << VLAN_PRIO_SHIFT);
	skb_reserve(skb, headroom);
	put_ip_header(tx, skb);
	skb_set_transport_header(skb, tx->ip_len);
	udp = __skb_put_zero(skb, sizeof(*udp));
	udp->source = htons(tx->sport);
	udp->dest = htons(ROCE_V2_UDP_DPORT);
	weir_icrc_init(&tx->icrc, skb->data, udp);

	tx->skb = skb;
	tx->sealed = false;
	tx->stride = tx->len;
	tx->packets = 0;
	return 0;
}

static void finish_udp(const struct weir_tx *tx, struct sk_buff *skb)
{
	unsigned int len = skb->len - tx->ip_len;
	struct udphdr *udp = udp_hdr(skb);

	udp->len = htons(len);
	if (tx->packets > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = tx->stride;
		skb_shinfo(skb)->gso_segs = tx->packets;
	} else if (!READ_ONCE(udp_checksum)) {
		return;
	}

	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	if (tx->ip_len == WEIR_IPV4_LEN)
		udp->check = ~udp_v4_check(len, ip_hdr(skb)->saddr,
					   ip_hdr(skb)->daddr, 0);
	else
		udp->check = ~udp_v6_check(len, &ipv6_hdr(skb)->saddr,
					   &ipv6_hdr(skb)->daddr, 0);
}

static unsigned int batch_len(const struct weir_tx *tx)
{
	return tx->skb->len - tx->ip_len - WEIR_UDP_LEN;
}

/* Return false if @skb must be dropped. */
static bool charge_batch(struct weir_tx *tx, struct weir_prio_txq *txq, struct sk_buff *skb)
{
	if (!tx->metered) {
		/* IPv6 and the PCP hook look for the socket in the skb. */
		if (tx->ip_len == WEIR_IPV6_LEN || tx->can_queue)
			skb_set_owner_w(skb, txq->sock->sk);
		return true;
	}

	if (!weir_txq_charge(txq, skb))
		return false;
	tx->max_bytes = min(tx->max_bytes, weir_txq_burst_limit(txq, tx->bytes));
	return true;
}

/*
 * IPv4 ignores a learned MTU only if it is given a socket that says so. That must not
 * be the skb's own, or the cgroup of whoever added the link would filter the packet.
 */
static int output_batch(const struct weir_tx *tx, struct sk_buff *skb)
{
	struct sock *other = tx->port->txqs[tx->metered ? WEIR_UNMETERED : 0].sock->sk;
	struct net *net = tx->flow->route.net;

	if (IS_ENABLED(CONFIG_IPV6) && tx->ip_len == WEIR_IPV6_LEN)
		return ip6_local_out(net, NULL, skb);
	return ip_local_out(net, other, skb);
}

static int send_batch(struct weir_tx *tx)
{
	struct weir_prio_txq *txq = &tx->port->txqs[tx->metered ? tx->prio : WEIR_UNMETERED];
	struct sk_buff *skb = tx->skb;
	unsigned int bytes = batch_len(tx);
	int ret;

	tx->skb = NULL;
	if (!tx->packets) {
		consume_skb(skb);
		return 0;
	}

	if (!charge_batch(tx, txq, skb)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_FULL_RING);
		goto dropped;
	}

	finish_udp(tx, skb);
	skb_dst_set_noref(skb, tx->dst);
	tx->flow->ip_id += tx->packets;
	ret = output_batch(tx, skb);
	if (ret == NET_XMIT_DROP || ret == -ENOBUFS)
		weir_txq_overflowed(txq);
	if (net_xmit_eval(ret))
		goto dropped;

	if (tx->packets > 1 && !tx->offloaded && weir_tx_offloads_ids(tx)) {
		tx->offloaded = true;
		tx->offloaded_psns[0] = tx->first_psn;
		tx->offloaded_psns[1] = tx->second_psn;
	}
	tx->flow->drops = tx->flow->drops * 3 / 4;
	weir_counters_add(tx->flow->counters, WEIR_TX_BATCHES, 1);
	weir_counters_add(tx->flow->counters, WEIR_TX_PACKETS, tx->packets);
	weir_counters_add(tx->flow->counters, WEIR_TX_BYTES, bytes);
	tx->flow->totals.tx_bytes += bytes;
	return 0;

dropped:
	/* weir_tx_end() counts one more. */
	weir_counters_add(tx->flow->counters, WEIR_TX_DROPPED, tx->packets - 1);
	return -ENOBUFS;
}

/* Add to the skb what has been committed since room was last made. */
static void attach_committed(struct weir_tx *tx)
{
	unsigned int len = tx->pos - tx->start;

	if (tx->start == skb_tail_pointer(tx->skb))
		__skb_put(tx->skb, len);
	else if (len)
		weir_pages_attach(tx->skb, len);
	tx->start = tx->pos;
}

/*
 * If one batch used a txq's whole limit, the txq would run empty after each batch,
 * however slow the netdev. The limit would then grow, and an unreliable sender would
 * overflow a short queue. So such a sender's batches are at most one quantum.
 */
static unsigned int max_batch_len(const struct weir_tx *tx)
{
	if (tx->reliable || !tx->metered)
		return MAX_BATCH_LEN;
	return min(weir_txq_quantum(weir_tx_txq(tx)), MAX_BATCH_LEN);
}

/* How many more bytes fit in the batch, or 0 if the next packet cannot join it. */
static unsigned int batch_room(struct weir_tx *tx)
{
	const struct sk_buff *skb = tx->skb;
	unsigned int max_len = max_batch_len(tx);

	if (tx->len > tx->stride || batch_len(tx) != tx->packets * tx->stride ||
	    skb_shinfo(skb)->nr_frags == MAX_SKB_FRAGS || tx->packets >= max_packets(tx) ||
	    skb->len >= max_len || tx->sealed)
		return 0;
	return min((max_packets(tx) - tx->packets) * tx->stride, max_len - skb->len);
}

static void set_room(struct weir_tx *tx, u8 *start, unsigned int room)
{
	tx->start = start;
	tx->pos = start;
	tx->room = room;
}

/* Find page space for the next packet, and for up to @room bytes in all. */
static bool find_page(struct weir_tx *tx, unsigned int room)
{
	u8 *place = weir_pages_find(tx->len, &room);

	if (place)
		set_room(tx, place, room);
	return place;
}

static int make_room(struct weir_tx *tx, u32 psn)
{
	bool in_head = tx->len <= MAX_SHORT_LEN;
	int err;

	if (tx->skb) {
		unsigned int room;

		attach_committed(tx);
		room = batch_room(tx);
		if (tx->packets == 1)
			tx->second_psn = psn;
		/* A packet shorter than the stride must be the last of its batch. */
		if (room >= tx->len && find_page(tx, tx->len == tx->stride ? room : tx->len))
			return 0;

		err = send_batch(tx);
		if (err)
			return err;
	}

	/* A first packet is often the only one, so it gets no more room than its own. */
	tx->first_psn = psn;
	err = open_batch(tx, in_head ? tx->len : 0);
	if (err)
		return err;

	set_room(tx, skb_tail_pointer(tx->skb), in_head ? tx->len : 0);
	return in_head || find_page(tx, tx->len) ? 0 : -ENOBUFS;
}

/* Make room for a packet of @tx->len bytes, in the open batch or in a new one. */
bool weir_tx_make_room(struct weir_tx *tx, u32 psn)
{
	tx->room = 0;
	tx->err = tx->err ?: make_room(tx, psn);
	return !tx->err;
}

/*
 * Send the open batch and end the burst. After an error, which is counted, the packets
 * from @tx->first_psn on may not have left. -EMSGSIZE means that a packet exceeds the
 * path's MTU; any other error may be temporary.
 */
int weir_tx_end(struct weir_tx *tx)
{
	int err = tx->err;

	if (tx->skb) {
		attach_committed(tx);
		err = send_batch(tx) ?: err;
	}
	weir_pages_unlock();
	if (likely(!err))
		return 0;

	if (!weir_flow_is_stuck(tx->flow))
		tx->flow->drops++;
	if (err == -EMSGSIZE)
		weir_counters_add(tx->flow->counters, WEIR_TX_TOO_BIG, 1);
	else if (err == -ENETUNREACH)
		weir_counters_add(tx->flow->counters, WEIR_TX_NO_ROUTE, 1);
	else
		weir_counters_add(tx->flow->counters, WEIR_TX_DROPPED, 1);
	return err;
}

/* End a burst with a packet that has no payload. */
int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt)
{
	if (weir_tx_reserve(tx, pkt))
		weir_tx_commit(tx);
	return weir_tx_end(tx);
}

/* How long to wait after an error from weir_tx_end(). */
u64 weir_flow_backoff(const struct weir_flow *flow)
{
	return BACKOFF_MIN << min_t(u8, flow->drops, BACKOFF_MAX_SHIFT);
}
