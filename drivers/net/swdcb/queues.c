// SPDX-License-Identifier: GPL-2.0
/* The per-priority FIFOs that both the egress and the rxq use, and their byte counts. */

#include "queues.h"

void swdcb_queues_init(struct swdcb_queues *queues)
{
	int prio;

	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		__skb_queue_head_init(&queues->fifo[prio]);
}

/*
 * A charged packet has already been admitted by its ingress account. Uncharged packets
 * are limited here, by the size of their priority's buffer.
 */
bool swdcb_queues_have_room(const struct swdcb_queues *queues,
			    const struct swdcb_config *config,
			    const struct swdcb_skb_cb *cb)
{
	const struct swdcb_limits *limits = &config->limits[cb->prio];
	u32 used;

	if (cb->account)
		return true;
	used = swdcb_sum_prios(queues->uncharged,
			       (limits->sharers & ~config->lossless) | BIT(cb->prio));
	return !used || used + cb->bytes <= limits->buffer;
}

/* Return true if the queue of @skb's priority was empty. */
bool swdcb_queues_push(struct swdcb_queues *queues, struct sk_buff *skb)
{
	const struct swdcb_skb_cb *cb = swdcb_skb_cb(skb);
	bool first = !(queues->backlog & BIT(cb->prio));

	__skb_queue_tail(&queues->fifo[cb->prio], skb);
	queues->bytes[cb->prio] += cb->bytes;
	if (!cb->account)
		queues->uncharged[cb->prio] += cb->bytes;
	queues->backlog |= BIT(cb->prio);
	return first;
}

/* The queue of @prio must not be empty. */
struct sk_buff *swdcb_queues_pop(struct swdcb_queues *queues, int prio)
{
	struct sk_buff *skb = __skb_dequeue(&queues->fifo[prio]);
	const struct swdcb_skb_cb *cb = swdcb_skb_cb(skb);

	queues->bytes[prio] -= cb->bytes;
	if (!cb->account)
		queues->uncharged[prio] -= cb->bytes;
	if (skb_queue_empty(&queues->fifo[prio]))
		queues->backlog &= ~BIT(prio);
	return skb;
}

/* Move all packets of the priorities in the mask @prios to @list. */
void swdcb_queues_splice(struct swdcb_queues *queues, u8 prios,
			 struct sk_buff_head *list)
{
	unsigned long taken = prios & queues->backlog;
	int prio;

	for_each_set_bit(prio, &taken, SWDCB_PRIOS) {
		skb_queue_splice_tail_init(&queues->fifo[prio], list);
		queues->bytes[prio] = 0;
		queues->uncharged[prio] = 0;
	}
	queues->backlog &= ~prios;
}
