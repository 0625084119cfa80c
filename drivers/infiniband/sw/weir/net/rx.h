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

	/* Private */
	struct sk_buff *skb;
	unsigned int offset;		/* of the next packet */
	const u8 *data;			/* where that lies, */
	unsigned int flat;		/* if this many bytes cover it */
	unsigned int stride;
	unsigned int index;
	unsigned int len;		/* of the current packet */
	unsigned int id_step;		/* from the first IPv4 ID to its own */
	unsigned int claimed_packets;
	unsigned int claimed_bytes;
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

/* At most how many of the packets to come are full ones with a bare BTH */
static inline unsigned int weir_rx_middles(const struct weir_rx *rx, u32 mtu)
{
	unsigned int left = rx->skb->len - rx->offset;

	if (left < rx->stride || rx->stride != WEIR_BTH_LEN + mtu + WEIR_ICRC_LEN)
		return 0;
	return left / rx->stride;
}

/* Count so many packets, as long as the current one, as @flow's and not as the port's. */
static inline void weir_rx_count_for_flow(struct weir_rx *rx, unsigned int packets, struct weir_flow *flow)
{
	weir_counters_add(flow->counters, WEIR_RX_PACKETS, packets);
	weir_counters_add(flow->counters, WEIR_RX_BYTES, packets * rx->len);
	flow->totals.rx_bytes += packets * rx->len;
	rx->claimed_packets += packets;
	rx->claimed_bytes += packets * rx->len;
}

#endif
