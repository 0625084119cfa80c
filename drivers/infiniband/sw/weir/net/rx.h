/* SPDX-License-Identifier: GPL-2.0 */
/* Receiving: an iterator over the packets of one skb. */
#ifndef WEIR_NET_RX_H
#define WEIR_NET_RX_H

#include <linux/skbuff.h>

#include "net/flow_state.h"
#include "net/gid.h"
#include "proto/icrc.h"

struct weir_rx {
	/* Common to all its packets */
	struct net *net;
	const struct weir_gid *gid;	/* the destination */
	struct in6_addr saddr;
	u8 traffic_class;
	bool congested;			/* marked CE */
	bool connected;			/* set by the port: a QP has taken one from its peer */

	/* Private */
	struct sk_buff *skb;
	unsigned int offset;		/* of the next packet */
	const u8 *data;			/* the address of the next packet, if @flat covers it */
	unsigned int flat;		/* contiguous bytes at @data */
	const struct sk_buff *piece;	/* @skb, or the member of its frag list last mapped */
	unsigned int piece_offset;	/* where that begins in @skb */
	unsigned int stride;
	unsigned int index;
	unsigned int len;		/* of the current packet */
	unsigned int id_step;		/* its IPv4 ID minus the skb's */
	unsigned int flow_packets;	/* counted for a QP, and so not for the port */
	unsigned int flow_bytes;
	struct weir_icrc *icrc;
};

int weir_rx_init(void);
void weir_rx_exit(void);
void weir_rx_input(struct net *net, struct sk_buff *skb, unsigned int offset);
bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt);
const u8 *weir_rx_peek_middle(struct weir_rx *rx, u8 opcode, u32 qpn, u32 psn, bool *ack_req);
enum rdma_network_type weir_rx_grh(const struct weir_rx *rx,
				   const struct weir_packet *pkt,
				   union rdma_network_hdr *grh);

static inline bool weir_rx_is_batch(const struct weir_rx *rx)
{
	return skb_is_gso(rx->skb);
}

/* Make the next packet, of @len bytes, the current one. */
static inline void weir_rx_advance(struct weir_rx *rx, unsigned int len)
{
	rx->offset += len;
	rx->data += len;
	rx->flat -= len;
	rx->index++;
	rx->len = len;
}

/* An upper bound on the remaining packets that have a full MTU of payload and only a BTH. */
static inline unsigned int weir_rx_middles(const struct weir_rx *rx, u32 mtu)
{
	unsigned int left = rx->skb->len - rx->offset;

	if (left < rx->stride || rx->stride != WEIR_BTH_LEN + mtu + WEIR_ICRC_LEN)
		return 0;
	return left / rx->stride;
}

/* Count @packets packets of the current one's length for @flow, and not for the port. */
static inline void weir_rx_count_for_flow(struct weir_rx *rx, unsigned int packets,
					  struct weir_flow *flow)
{
	weir_counters_add(flow->counters, WEIR_RX_PACKETS, packets);
	weir_counters_add(flow->counters, WEIR_RX_BYTES, packets * rx->len);
	flow->totals.rx_bytes += packets * rx->len;
	rx->flow_packets += packets;
	rx->flow_bytes += packets * rx->len;
}

#endif
