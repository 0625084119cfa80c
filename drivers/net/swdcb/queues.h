/* SPDX-License-Identifier: GPL-2.0 */
/* A FIFO for each priority. The owner's lock covers them. */
#ifndef SWDCB_QUEUES_H
#define SWDCB_QUEUES_H

#include <linux/skbuff.h>

#include "logic/config.h"

/* The preamble, the FCS and the gap between frames */
#define SWDCB_FRAME_OVERHEAD	24

/* A buffer stands for at most so many times its size in memory. */
#define SWDCB_MAX_BLOAT		16

/* In the cb of an skb that we hold */
struct swdcb_ticket {
	struct swdcb_ingress *payer;	/* a reference, if its bytes are charged */
	u32 len;			/* of the frame */
	u32 bytes;			/* what it takes of a buffer */
	u8 prio;
	bool forwarded;			/* waits in an egress, not in an intake */
};

struct swdcb_queues {
	struct sk_buff_head fifo[SWDCB_PRIOS];
	u32 bytes[SWDCB_PRIOS];
	u32 unpaid[SWDCB_PRIOS];	/* of those, with no payer */
	u8 backlog;			/* the priorities that have any */
};

static inline struct swdcb_ticket *swdcb_ticket(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct swdcb_ticket) > sizeof(skb->cb));
	return (struct swdcb_ticket *)skb->cb;
}

/* A runt, or a packet that IP has trimmed, pins far more memory than its length. */
static inline void swdcb_ticket_issue(struct sk_buff *skb, u32 len, u8 prio, bool forwarded)
{
	*swdcb_ticket(skb) = (struct swdcb_ticket) {
		.len		= len,
		.bytes		= max(len, skb->truesize / SWDCB_MAX_BLOAT),
		.prio		= prio,
		.forwarded	= forwarded,
	};
}

static inline u32 swdcb_packets(const struct sk_buff *skb)
{
	return skb_is_gso(skb) ? max_t(u32, skb_shinfo(skb)->gso_segs, 1) : 1;
}

/* What a queued skb takes of a link's time */
static inline u32 swdcb_wire_bytes(struct sk_buff *skb)
{
	return max_t(u32, swdcb_ticket(skb)->len, ETH_ZLEN) +
	       swdcb_packets(skb) * SWDCB_FRAME_OVERHEAD;
}

void swdcb_queues_init(struct swdcb_queues *queues);
bool swdcb_queues_have_room(const struct swdcb_queues *queues,
			    const struct swdcb_config *config,
			    const struct swdcb_ticket *ticket);
bool swdcb_queues_push(struct swdcb_queues *queues, struct sk_buff *skb);
struct sk_buff *swdcb_queues_pop(struct swdcb_queues *queues, int prio);
void swdcb_queues_take(struct swdcb_queues *queues, u8 prios,
		       struct sk_buff_head *list);

#endif
