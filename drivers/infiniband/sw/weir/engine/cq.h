/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef WEIR_ENGINE_CQ_H
#define WEIR_ENGINE_CQ_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "uabi/ring.h"

struct weir_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* the ring and all flags; any context */
	struct weir_ring ring;
	u8 armed;		/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP */
	bool overflowed;
	bool completion_due;
	bool error_due;
	int cpu;		/* of its completion vector */
	struct work_struct notify;
	spinlock_t handler_lock;	/* held while the handlers run */
	struct mutex resize_lock;	/* outside @lock */

	/*
	 * Moderation delays an event for @moder_count entries or @moder_usecs, whichever
	 * is less.
	 */
	u16 moder_count;
	u16 moder_usecs;
	u16 moder_pending;	/* entries that the delayed event covers */
	struct hrtimer timer;
};

static inline struct weir_cq *to_weir_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct weir_cq, ibcq);
}

int weir_cq_create_ring(struct weir_ring *ring, u32 entries,
			struct ib_ucontext *user);
int weir_cq_init(struct weir_cq *cq, u32 entries, int cpu,
		 struct ib_ucontext *user);
void weir_cq_cleanup(struct weir_cq *cq);
void weir_cq_deliver_events(struct weir_cq *cq);
void weir_cq_purge(struct weir_cq *cq, const struct ib_qp *ibqp);
int weir_cq_resize(struct weir_cq *cq, struct weir_ring *new, u32 entries);
int weir_cq_moderate(struct ib_cq *ibcq, u16 count, u16 period);
bool weir_cq_push(struct weir_cq *cq, const struct ib_wc *wc, bool solicited);
u32 weir_cq_consumer_index(struct weir_cq *cq);
int weir_cq_poll(struct ib_cq *ibcq, int n, struct ib_wc *wc);
int weir_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

#endif
