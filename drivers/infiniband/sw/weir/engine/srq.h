/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef WEIR_ENGINE_SRQ_H
#define WEIR_ENGINE_SRQ_H

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "uabi/ring.h"
#include "uabi/wqe.h"

struct weir_srq {
	struct ib_srq ibsrq;
	spinlock_t lock;	/* both ends of the ring, and the limit; any context */
	struct weir_ring ring;
	u32 max_sge;
	u32 limit;		/* 0 if not armed */
	struct work_struct limit_work;
	struct mutex modify_lock;	/* outside @lock; the ring's size changes under both */
};

static inline struct weir_srq *to_weir_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct weir_srq, ibsrq);
}

int weir_srq_init(struct weir_srq *srq, const struct ib_srq_attr *attr,
		  struct ib_ucontext *user);
void weir_srq_cleanup(struct weir_srq *srq);
bool weir_srq_take(struct weir_srq *srq, struct weir_recv_wqe *wqe, u32 datagram_len);

#endif
