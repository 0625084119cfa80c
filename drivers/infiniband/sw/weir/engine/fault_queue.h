/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fault queue keeps copies of the packets that wait for a page fault, and of all that
 * arrive behind them. The QP's lock covers it.
 */
#ifndef WEIR_ENGINE_FAULT_QUEUE_H
#define WEIR_ENGINE_FAULT_QUEUE_H

#include <linux/list.h>

#include "engine/ooo_queue.h"

struct weir_qp;
struct weir_task;

struct weir_fault_queue {
	struct list_head packets;	/* the oldest first */
	u32 bytes;			/* memory charged for the packets */
};

/* Process @pkt, which was queued with @meta. Return false if a page is still missing. */
typedef bool weir_fault_queue_fn(struct weir_qp *qp, const struct weir_packet *pkt,
				 const void *meta, u64 now);

static inline void weir_fault_queue_init(struct weir_fault_queue *queue)
{
	INIT_LIST_HEAD(&queue->packets);
}

static inline bool weir_fault_queue_is_empty(const struct weir_fault_queue *queue)
{
	return list_empty(&queue->packets);
}

bool weir_fault_queue_add(struct weir_qp *qp, struct weir_fault_queue *queue,
			  const struct weir_packet *pkt, const void *meta, u32 meta_len);
bool weir_fault_queue_replay(struct weir_task *task, struct weir_fault_queue *queue,
			     weir_fault_queue_fn *process, u64 now);
void weir_fault_queue_clear(struct weir_qp *qp, struct weir_fault_queue *queue);

#endif
