// SPDX-License-Identifier: GPL-2.0
/*
 * NICs and rxe send no UDP checksum, and UDP's own GRO does not join such packets. A socket
 * that has these callbacks joins them itself, whatever their checksums, by chaining their
 * skbs. The result is an ordinary UDP GSO skb, so whatever handles it on the way up can
 * still segment it.
 *
 * GRO has already matched the addresses and ports, and verified any checksum.
 */

#include <net/gro.h>
#include <net/ip6_checksum.h>

#include "compat/compat.h"
#include "net/own_gro.h"

#define MAX_JOINED	64

/* The UDP header of an skb whose headers are linear, and end at @offset */
static struct udphdr *udp_before(const struct sk_buff *skb, unsigned int offset)
{
	return (struct udphdr *)(skb->data + offset) - 1;
}

/*
 * Only the first packet's IP header is kept, so it must stand for the others. Their marks
 * must be the same, and their IDs such that net/rx.c can work them out for the ICRC.
 */
static bool ip_header_follows(u8 family, const struct udphdr *first, const struct udphdr *next,
			      u16 index)
{
	const struct ipv6hdr *a6 = (const struct ipv6hdr *)first - 1;
	const struct ipv6hdr *b6 = (const struct ipv6hdr *)next - 1;
	const struct iphdr *a = (const struct iphdr *)first - 1;
	const struct iphdr *b = (const struct iphdr *)next - 1;
	u16 id_step;

	if (family == AF_INET6)
		return ip6_flowinfo(a6) == ip6_flowinfo(b6) && a6->hop_limit == b6->hop_limit;

	id_step = ntohs(b->id) - ntohs(a->id);
	return a->tos == b->tos && a->ttl == b->ttl && a->frag_off == b->frag_off &&
	       (id_step == index || !id_step);
}

static bool may_join(u8 family, const struct sk_buff *batch, struct sk_buff *skb)
{
	unsigned int offset = skb_gro_offset(skb), len = skb_gro_len(skb);

	if (NAPI_GRO_CB(skb)->flush || len > skb_shinfo(batch)->gso_size ||
	    batch->len + len >= GSO_LEGACY_MAX_SIZE ||
	    batch->sk != skb->sk || batch->destructor != skb->destructor)
		return false;
	return ip_header_follows(family, udp_before(batch, offset), udp_before(skb, offset),
				 NAPI_GRO_CB(batch)->count);
}

static void join_packet(struct sk_buff *batch, struct sk_buff *skb)
{
	struct napi_gro_cb *cb = NAPI_GRO_CB(batch);
	struct sk_buff **end = cb->last == batch ? &skb_shinfo(batch)->frag_list : &cb->last->next;

	/* Across a veth both may still be charged to their sender. The batch takes that over. */
	skb->destructor = NULL;
	skb->sk = NULL;
	skb_shinfo(batch)->flags |= skb_shinfo(skb)->flags & SKBFL_SHARED_FRAG;

	__skb_pull(skb, skb_gro_offset(skb));
	*end = skb;
	cb->last = skb;
	cb->count++;
	batch->truesize += skb->truesize;
	batch->data_len += skb->len;
	batch->len += skb->len;
	NAPI_GRO_CB(skb)->same_flow = 1;
}

/* Make the headers linear. Return false if the packet must go up alone. */
static bool prepare_packet(struct sk_buff *skb)
{
	unsigned int offset = skb_gro_offset(skb), len = skb_gro_len(skb);

	/* The pull moves the data that GRO's shortcut points at. */
	NAPI_GRO_CB(skb)->frag0 = NULL;
	NAPI_GRO_CB(skb)->frag0_len = 0;
	return pskb_may_pull(skb, offset) && len && !skb_is_gso(skb) && !skb_zcopy(skb) &&
	       ntohs(udp_before(skb, offset)->len) == sizeof(struct udphdr) + len;
}

/* Return the held batch if it is to go up now. */
static struct sk_buff *roce_gro_receive(struct sock *sk, struct list_head *head,
					struct sk_buff *skb)
{
	struct sk_buff *batch;

	if (!prepare_packet(skb))
		NAPI_GRO_CB(skb)->flush = 1;

	list_for_each_entry(batch, head, list) {
		if (!NAPI_GRO_CB(batch)->same_flow)
			continue;
		if (!may_join(sk->sk_family, batch, skb))
			return batch;

		join_packet(batch, skb);
		/* Nothing can follow a short packet. */
		if (skb->len < skb_shinfo(batch)->gso_size ||
		    NAPI_GRO_CB(batch)->count >= MAX_JOINED)
			return batch;
		break;
	}
	return NULL;
}

/* UDP has labelled @batch as a tunnel's, since its socket has callbacks. */
static int roce_gro_complete(struct sock *sk, struct sk_buff *batch, int offset)
{
	struct udphdr *udp = udp_before(batch, offset);
	const struct ipv6hdr *ip6 = (const struct ipv6hdr *)udp - 1;
	const struct iphdr *ip = (const struct iphdr *)udp - 1;

	batch->encapsulation = 0;
	skb_shinfo(batch)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(batch)->gso_segs = NAPI_GRO_CB(batch)->count;

	/* Segmentation insists on making checksums. The ICRC does not cover them. */
	batch->ip_summed = CHECKSUM_PARTIAL;
	batch->csum_start = (u8 *)udp - batch->head;
	batch->csum_offset = offsetof(struct udphdr, check);
	if (sk->sk_family == AF_INET6)
		udp->check = ~udp_v6_check(ntohs(udp->len), &ip6->saddr, &ip6->daddr, 0);
	else
		udp->check = ~udp_v4_check(ntohs(udp->len), ip->saddr, ip->daddr, 0);
	return 0;
}

/* @sk must have encapsulation enabled, and not be bound yet. Closing it undoes this. */
void weir_own_gro_attach(struct sock *sk)
{
	udp_sk(sk)->gro_receive = roce_gro_receive;
	udp_sk(sk)->gro_complete = roce_gro_complete;
	udp_tunnel_update_gro_rcv(sk, true);
}
