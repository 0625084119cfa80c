/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sending. Under RCU and with bottom halves off throughout:
 *
 *	weir_tx_begin(&tx, ...);
 *	while (more && (payload = weir_tx_reserve(&tx, &pkt))) {
 *		copy to payload;
 *		weir_tx_commit(&tx);
 *	}
 *	err = weir_tx_end(&tx);
 *
 * A CPU has one burst open at a time, and each must be ended.
 */
#ifndef WEIR_NET_TX_H
#define WEIR_NET_TX_H

#include "net/flow_state.h"
#include "proto/icrc.h"

struct weir_tx {
	u8 prio;
	u32 bytes;		/* committed so far, with all headers */
	u32 max_bytes;		/* the caller may set this, and the txq may lower it */
	int err;		/* the error that ended the burst */
	u32 first_psn;		/* after an error: the first that was not sent */
	bool reliable;		/* set by a caller that retransmits lost packets */
	bool offloaded;		/* a batch was sent whose IPv4 IDs a device will assign */
	u32 offloaded_psns[2];	/* of the first two packets of the first such batch */

	/* Private to tx.c and the helpers below */
	struct weir_port *port;
	struct weir_flow *flow;
	const struct weir_path *path;
	u16 sport;
	u8 traffic_class;
	bool by_sl;		/* @prio comes from the SL */
	struct dst_entry *dst;	/* NULL without a route */
	bool can_queue;		/* packets can wait in this host */
	bool metered;		/* packets count against the txq's limit */
	unsigned int ip_len;
	unsigned int max_packets;	/* per batch; 0 until a second packet needs it */

	struct sk_buff *skb;	/* the open batch */
	bool sealed;		/* no more packets may join it */
	unsigned int stride;	/* the length of its first packet, and its gso_size */
	unsigned int packets;
	u32 second_psn;
	u8 *start;		/* of the committed bytes not yet attached to @skb */
	unsigned int len;	/* of the packet last reserved */
	u8 *pos;		/* where that packet starts */
	unsigned int room;	/* bytes from @pos on, for packets of @stride */
	struct weir_icrc icrc;
};

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port,
		   struct weir_flow *flow, const struct weir_path *path);
bool weir_tx_make_room(struct weir_tx *tx, u32 psn);
int weir_tx_end(struct weir_tx *tx);
int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt);
u64 weir_flow_backoff(const struct weir_flow *flow);

/*
 * Start a packet, and return where its payload goes. A packet that is not committed is
 * discarded. NULL means that the burst is over, and weir_tx_end() says why.
 */
static inline u8 *weir_tx_reserve(struct weir_tx *tx, const struct weir_packet *pkt)
{
	tx->len = weir_packet_len(pkt);
	if ((tx->len != tx->stride || tx->len > tx->room) && !weir_tx_make_room(tx, pkt->psn))
		return NULL;
	return weir_packet_build(pkt, tx->pos);
}

static inline void weir_tx_commit(struct weir_tx *tx)
{
	unsigned int len = tx->len;
	u8 *buf = tx->pos;

	tx->pos += len;
	tx->room -= len;
	tx->bytes += ETH_HLEN + tx->ip_len + WEIR_UDP_LEN + len;
	put_unaligned_le32(weir_icrc_sum(&tx->icrc, tx->packets++, buf, len),
			   buf + len - WEIR_ICRC_LEN);
}

/* Override the path's traffic class and SL. Call this before the first packet. */
static inline void weir_tx_set_class(struct weir_tx *tx, u8 traffic_class, u8 sl)
{
	u8 entry = weir_priority_entry(&tx->port->priorities, weir_path_is_ipv4(tx->path),
				       traffic_class);

	tx->traffic_class = traffic_class;
	tx->prio = weir_priority_of(entry, sl);
	tx->by_sl = weir_sl_decides(entry, sl);
}

/* Override the priority that the class maps to. Call this before the first packet. */
static inline void weir_tx_set_priority(struct weir_tx *tx, u8 prio)
{
	tx->prio = prio;
}

/* The next packet begins a new batch. */
static inline void weir_tx_seal_batch(struct weir_tx *tx)
{
	tx->sealed = true;
	tx->room = 0;
}

/* Send the following packets from the path's source port XOR @bits. */
static inline void weir_tx_vary_port(struct weir_tx *tx, u8 bits)
{
	if (tx->sport != (tx->path->sport ^ bits))
		weir_tx_seal_batch(tx);
	tx->sport = tx->path->sport ^ bits;
}

/* The burst's txq, or NULL if its packets cannot wait in this host. */
static inline struct weir_prio_txq *weir_tx_txq(const struct weir_tx *tx)
{
	return tx->can_queue ? &tx->port->txqs[tx->prio] : NULL;
}

/* Is it a device, and not this kernel, that would number the IPv4 IDs of a batch? */
static inline bool weir_tx_offloads_ids(const struct weir_tx *tx)
{
	return tx->ip_len == WEIR_IPV4_LEN && tx->dst &&
	       tx->dst->dev->features & NETIF_F_GSO_UDP_L4;
}

/* The rest of the burst goes in single packets. */
static inline void weir_tx_stop_batching(struct weir_tx *tx)
{
	tx->max_packets = 1;
	tx->room = 0;
}

/* Has this host dropped so much that trying again at once is pointless? */
static inline bool weir_flow_is_stuck(const struct weir_flow *flow)
{
	return flow->drops >= 16;
}

#endif
