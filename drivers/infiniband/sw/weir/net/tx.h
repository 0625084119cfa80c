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
	u32 max_bytes;		/* the caller may set this, and a lane lower it */
	int err;		/* that ended the burst */
	u32 first_psn;		/* after an error: the first that was not sent */
	bool reliable;		/* the caller sets this if it sends again what is lost */
	bool offloaded;		/* a batch has left whose IPv4 IDs a device is to number */
	u32 offloaded_psns[2];	/* of the first two packets of the first such batch */

	/* Private */
	struct weir_port *port;
	struct weir_flow *flow;
	const struct weir_path *path;
	u8 traffic_class;
	bool by_sl;		/* that is where @prio comes from */
	struct dst_entry *dst;	/* NULL without a route */
	bool can_queue;
	bool metered;		/* its packets count against the lane's allowance */
	unsigned int ip_len;
	unsigned int max_packets;	/* 0 until a second packet asks */

	struct sk_buff *skb;	/* the open batch */
	unsigned int stride;
	unsigned int packets;
	u32 second_psn;
	u8 *start;		/* of what is not yet part of @skb */
	unsigned int len;	/* of the packet last reserved */
	u8 *pos;		/* of that packet */
	unsigned int room;	/* from there on, for packets of @stride */
	struct weir_icrc icrc;
};

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port,
		   struct weir_flow *flow, const struct weir_path *path);
bool weir_tx_make_room(struct weir_tx *tx, u32 psn);
int weir_tx_end(struct weir_tx *tx);
int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt);
u64 weir_flow_backoff(const struct weir_flow *flow);

/*
 * Start a packet, and return where its payload goes. Without a commit it is
 * forgotten. After NULL the burst is over, and weir_tx_end() says why.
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

/* In place of the path's, before the first packet */
static inline void weir_tx_set_class(struct weir_tx *tx, u8 traffic_class, u8 sl)
{
	u8 entry = weir_priority_entry(&tx->port->priorities, weir_path_is_ipv4(tx->path),
				       traffic_class);

	tx->traffic_class = traffic_class;
	tx->prio = weir_priority_of(entry, sl);
	tx->by_sl = weir_sl_decides(entry, sl);
}

/* In place of what the class maps to, before the first packet */
static inline void weir_tx_set_priority(struct weir_tx *tx, u8 prio)
{
	tx->prio = prio;
}

/* NULL if the packets cannot wait in this host */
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
