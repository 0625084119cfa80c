/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An out-of-order queue keeps copies of the packets that arrive after a lost one, until
 * the loss is recovered. The QP's lock covers it.
 */
#ifndef WEIR_ENGINE_OOO_QUEUE_H
#define WEIR_ENGINE_OOO_QUEUE_H

#include <linux/xarray.h>

#include "mem/account.h"
#include "proto/packet.h"

/* The most packets that one run takes from an out-of-order queue or a fault queue */
#define WEIR_DEQUEUE_BUDGET	128

enum weir_ooo_result {
	WEIR_OOO_REFUSED,
	WEIR_OOO_QUEUED,
	WEIR_OOO_DUPLICATE,	/* it was queued already */
};

struct weir_ooo_queue {
	struct xarray packets;
	struct weir_account *account;	/* is charged for the packets */
	long bytes;		/* memory charged for the packets */
	u32 count;
	u32 base_psn;		/* all packets lie within WEIR_SPAN_MAX from this PSN */
	u32 closed_until;	/* seconds of uptime: see weir_ooo_queue_time_wait() */
};

static inline bool weir_ooo_queue_is_empty(const struct weir_ooo_queue *queue)
{
	return !queue->bytes;
}

void weir_ooo_queue_init(struct weir_ooo_queue *queue, struct weir_account *account);
bool weir_ooo_queue_is_closed(const struct weir_ooo_queue *queue);
enum weir_ooo_result weir_ooo_queue_add(struct weir_ooo_queue *queue,
					const struct weir_packet *pkt, u32 next_psn);
const struct weir_packet *weir_ooo_queue_find(struct weir_ooo_queue *queue, u32 next_psn);
void weir_ooo_queue_clear(struct weir_ooo_queue *queue);
void weir_ooo_queue_time_wait(struct weir_ooo_queue *queue);

#endif
