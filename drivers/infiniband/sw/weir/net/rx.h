/* SPDX-License-Identifier: GPL-2.0 */
/* Receiving: an iterator over the packets of one skb. */
#ifndef WEIR_NET_RX_H
#define WEIR_NET_RX_H

#include <linux/skbuff.h>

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
	unsigned int stride;
	unsigned int index;
	unsigned int len;		/* of the current packet */
	unsigned int claimed_packets;
	unsigned int claimed_bytes;
	struct weir_icrc icrc;
};

int weir_rx_init(void);
void weir_rx_exit(void);
void weir_rx_input(struct net *net, struct sk_buff *skb, unsigned int offset);
bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt);
enum rdma_network_type weir_rx_grh(const struct weir_rx *rx,
				   const struct weir_packet *pkt,
				   union rdma_network_hdr *grh);

/* Count the current packet in @counters, rather than as the port's. */
static inline void weir_rx_claim(struct weir_rx *rx, struct weir_counters __percpu *counters)
{
	weir_counters_add(counters, WEIR_RX_PACKETS, 1);
	weir_counters_add(counters, WEIR_RX_BYTES, rx->len);
	rx->claimed_packets++;
	rx->claimed_bytes += rx->len;
}

#endif
