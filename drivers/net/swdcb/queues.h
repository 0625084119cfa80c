/* SPDX-License-Identifier: GPL-2.0 */
/* A FIFO for each priority. The lock of the egress or rxq that embeds them protects them. */
#ifndef SWDCB_QUEUES_H
#define SWDCB_QUEUES_H

#include <linux/if_vlan.h>
#include <linux/skbuff.h>

#include "logic/config.h"

/* Bytes of link time that each frame adds: the preamble, the FCS and the gap */
#define SWDCB_FRAME_OVERHEAD	24

/* The skbs in a buffer pin at most this many times the buffer's size in memory. */
#define SWDCB_MAX_TRUESIZE_RATIO	16

/* What skb->cb holds while the skb is in one of a port's queues */
struct swdcb_skb_cb {
	struct swdcb_ingress *account;	/* referenced; NULL if the skb is not charged */
	/* For an skb in an egress only: its place in the account, and its queue's @moved_at */
	struct list_head node;
	const atomic64_t *moved_at;
	u32 len;			/* the frame's length */
	u32 bytes;			/* the buffer space that it counts for */
	u8 prio;
};

struct swdcb_queues {
	struct sk_buff_head fifo[SWDCB_PRIOS];
	u32 bytes[SWDCB_PRIOS];
	u32 uncharged[SWDCB_PRIOS];	/* the part of @bytes that is in no account */
	u8 backlog;			/* mask of the priorities that have packets */
};

static inline struct swdcb_skb_cb *swdcb_skb_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct swdcb_skb_cb) > sizeof(skb->cb));
	return (struct swdcb_skb_cb *)skb->cb;
}

/*
 * A runt, or a packet that IP has trimmed, pins far more memory than its length, so
 * the space that an skb counts for also depends on its truesize.
 */
static inline void swdcb_skb_cb_init(struct sk_buff *skb, u32 len, u8 prio)
{
	*swdcb_skb_cb(skb) = (struct swdcb_skb_cb) {
		.len		= len,
		.bytes		= max(len, skb->truesize / SWDCB_MAX_TRUESIZE_RATIO),
		.prio		= prio,
	};
}

static inline u32 swdcb_skb_packets(const struct sk_buff *skb)
{
	return skb_is_gso(skb) ? max_t(u32, skb_shinfo(skb)->gso_segs, 1) : 1;
}

/* The link time that a queued skb needs, in bytes */
static inline u32 swdcb_wire_bytes(struct sk_buff *skb)
{
	u32 overhead = SWDCB_FRAME_OVERHEAD + (skb_vlan_tag_present(skb) ? VLAN_HLEN : 0);

	return max_t(u32, swdcb_skb_cb(skb)->len, ETH_ZLEN) + swdcb_skb_packets(skb) * overhead;
}

void swdcb_queues_init(struct swdcb_queues *queues);
bool swdcb_queues_have_room(const struct swdcb_queues *queues,
			    const struct swdcb_config *config,
			    const struct swdcb_skb_cb *cb);
bool swdcb_queues_push(struct swdcb_queues *queues, struct sk_buff *skb);
struct sk_buff *swdcb_queues_pop(struct swdcb_queues *queues, int prio);
void swdcb_queues_splice(struct swdcb_queues *queues, u8 prios,
			 struct sk_buff_head *list);

#endif
