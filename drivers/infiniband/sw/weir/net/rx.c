// SPDX-License-Identifier: GPL-2.0
/*
 * Parsing and checking the packets of a received skb, which is only read and never
 * linearized.
 */

#include <linux/udp.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "net/rx.h"

#define MIN_PATH_MTU	256

/* A packet that is not contiguous in its skb is copied here. */
static u8 __percpu *bounce;

/* On PREEMPT_RT, disabling bottom halves does not exclude other tasks. */
static DEFINE_PER_CPU(local_lock_t, bounce_lock) = INIT_LOCAL_LOCK(bounce_lock);

int weir_rx_init(void)
{
	bounce = __alloc_percpu(WEIR_MAX_PACKET_LEN, SMP_CACHE_BYTES);
	return bounce ? 0 : -ENOMEM;
}

void weir_rx_exit(void)
{
	free_percpu(bounce);
}

static bool is_ipv4(const struct sk_buff *skb)
{
	return ip_hdr(skb)->version == 4;
}

/* Return the length that the IP header must have: RoCE allows no options. */
static unsigned int read_ip_header(struct weir_rx *rx)
{
	const struct sk_buff *skb = rx->skb;
	const struct ipv6hdr *ip6 = ipv6_hdr(skb);
	const struct iphdr *ip = ip_hdr(skb);
	struct in6_addr daddr;

	if (!is_ipv4(skb)) {
		rx->saddr = ip6->saddr;
		rx->traffic_class = ipv6_get_dsfield(ip6);
		rx->congested = INET_ECN_is_ce(rx->traffic_class);
		/* Refuse mapped addresses, or an IPv6 packet could pass for an IPv4 peer's. */
		if (!ipv6_addr_v4mapped(&ip6->saddr) &&
		    !ipv6_addr_v4mapped(&ip6->daddr))
			rx->gid = weir_gid_for_input(rx->net, &ip6->daddr,
						     IP6CB(skb)->iif);
		return sizeof(*ip6);
	}

	ipv6_addr_set_v4mapped(ip->saddr, &rx->saddr);
	ipv6_addr_set_v4mapped(ip->daddr, &daddr);
	rx->traffic_class = ip->tos;
	rx->congested = INET_ECN_is_ce(rx->traffic_class);
	rx->gid = weir_gid_for_input(rx->net, &daddr, IPCB(skb)->iif);
	return sizeof(*ip);
}

/* Consume @skb, whose UDP header is in the linear part at @offset. */
void weir_rx_input(struct net *net, struct sk_buff *skb, unsigned int offset)
{
	const u8 *udp = skb->data + offset;
	struct weir_icrc icrc __uninitialized;
	struct weir_rx rx = { .net = net, .skb = skb, .piece = skb, .icrc = &icrc };
	struct weir_port *port;
	unsigned int ip_len, bytes;

	lockdep_assert_in_softirq();

	ip_len = read_ip_header(&rx);
	if (!rx.gid) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
		return;
	}
	port = rx.gid->port;

	rx.offset = offset + sizeof(struct udphdr);
	rx.stride = skb_is_gso(skb) ? skb_shinfo(skb)->gso_size :
				      skb->len - rx.offset;
	if (udp != skb_network_header(skb) + ip_len ||
	    rx.stride < WEIR_BTH_LEN || rx.stride > WEIR_MAX_PACKET_LEN) {
		weir_count(port, WEIR_RX_MALFORMED);
		kfree_skb_reason(skb, SKB_DROP_REASON_INVALID_PROTO);
		return;
	}

	bytes = skb->len - rx.offset;
	rx.data = skb->data + rx.offset;
	rx.flat = skb_headlen(skb) - rx.offset;
	weir_icrc_init(&icrc, skb_network_header(skb), udp);
	local_lock_nested_bh(&bounce_lock);
	port->receive(port, &rx);
	local_unlock_nested_bh(&bounce_lock);
	/* Only the data of a connection is worth a change of sockets. */
	if (!((const struct udphdr *)udp)->check && rx.connected && rx.stride > MIN_PATH_MTU)
		weir_netns_note_zero_checksum(rx.gid->ns);
	weir_count_add(port, WEIR_RX_PACKETS, rx.index - rx.flow_packets);
	weir_count_add(port, WEIR_RX_BYTES, bytes - rx.flow_bytes);
	napi_consume_skb(skb, 1);
}

/* Move on to the member of the frag list that holds the next packet's start, if one does. */
static void seek_piece(struct weir_rx *rx)
{
	if (rx->piece == rx->skb) {
		if (rx->offset < skb_pagelen(rx->skb))
			return;
		rx->piece_offset = skb_pagelen(rx->skb);
		rx->piece = skb_shinfo(rx->skb)->frag_list;
	}
	while (rx->offset - rx->piece_offset >= rx->piece->len) {
		rx->piece_offset += rx->piece->len;
		rx->piece = rx->piece->next;
	}
}

/* Point @rx->data at @len bytes from @offset in @skb's head or frags, if they are contiguous. */
static bool map_in_place(struct weir_rx *rx, const struct sk_buff *skb, unsigned int offset,
			 unsigned int len)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);
	unsigned int size = skb_headlen(skb);
	const u8 *start = skb->data;
	int i;

	for (i = 0; offset >= size && i < shinfo->nr_frags; i++) {
		offset -= size;
		size = skb_frag_size(&shinfo->frags[i]);
		start = offset < size ? skb_frag_address_safe(&shinfo->frags[i]) : NULL;
	}
	if (!start || offset + len > size)
		return false;

	rx->data = start + offset;
	rx->flat = size - offset;
	return true;
}

/*
 * Point @rx->data at the next @len bytes: in place if they are contiguous, or else in
 * the bounce buffer. It is NULL if they cannot be read.
 */
static void map_packet(struct weir_rx *rx, unsigned int len)
{
	if (skb_has_frag_list(rx->skb))
		seek_piece(rx);
	if (map_in_place(rx, rx->piece, rx->offset - rx->piece_offset, len))
		return;

	rx->flat = len;
	rx->data = skb_header_pointer(rx->skb, rx->offset, len, this_cpu_ptr(bounce));
}

static const u8 *peek_packet(struct weir_rx *rx, unsigned int len)
{
	if (rx->flat < len)
		map_packet(rx, len);
	return rx->data;
}

static bool has_good_icrc(struct weir_rx *rx, unsigned int index, const u8 *buf, unsigned int len)
{
	u32 icrc = get_unaligned_le32(buf + len - WEIR_ICRC_LEN);

	rx->id_step = index;
	if (weir_icrc_sum(rx->icrc, index, buf, len) == icrc)
		return true;

	/* GRO also joins packets that all have the same IPv4 ID, and does not say so. */
	rx->id_step = 0;
	return index && weir_icrc_sum(rx->icrc, 0, buf, len) == icrc;
}

/*
 * Get the next well-formed packet with a good ICRC; others are counted and skipped. The
 * payload is valid until the following packet is examined.
 */
bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt)
{
	while (rx->offset < rx->skb->len) {
		unsigned int len = min(rx->stride, rx->skb->len - rx->offset);
		const u8 *buf = peek_packet(rx, len);

		weir_rx_advance(rx, len);
		if (!buf || weir_packet_parse(pkt, buf, len))
			weir_count(rx->gid->port, WEIR_RX_MALFORMED);
		else if (!has_good_icrc(rx, rx->index - 1, buf, len))
			weir_count(rx->gid->port, WEIR_RX_BAD_ICRC);
		else
			return true;
	}
	return false;
}

/*
 * Return the payload of the next packet, which weir_rx_middles() must have counted, if
 * it matches the arguments and has a good ICRC. The packet is not consumed until
 * weir_rx_advance().
 */
const u8 *weir_rx_peek_middle(struct weir_rx *rx, u8 opcode, u32 qpn, u32 psn, bool *ack_req)
{
	const u8 *buf = peek_packet(rx, rx->stride);

	if (!buf || !weir_packet_is_middle(buf, opcode, qpn, psn, ack_req) ||
	    !has_good_icrc(rx, rx->index, buf, rx->stride))
		return NULL;
	return buf + WEIR_BTH_LEN;
}

/* Rebuild the IP header that the current packet had on the wire, as the GRH of a UD receive. */
enum rdma_network_type weir_rx_grh(const struct weir_rx *rx,
				   const struct weir_packet *pkt,
				   union rdma_network_hdr *grh)
{
	unsigned int udp_len = sizeof(struct udphdr) + weir_packet_len(pkt);
	struct iphdr *ip = &grh->roce4grh;

	if (!is_ipv4(rx->skb)) {
		memcpy(grh, ipv6_hdr(rx->skb), sizeof(*grh));
		grh->ibgrh.paylen = htons(udp_len);
		return RDMA_NETWORK_IPV6;
	}

	memset(grh, 0, sizeof(*grh));
	*ip = *ip_hdr(rx->skb);
	ip->tot_len = htons(sizeof(*ip) + udp_len);
	be16_add_cpu(&ip->id, rx->id_step);
	ip_send_check(ip);
	return RDMA_NETWORK_IPV4;
}
