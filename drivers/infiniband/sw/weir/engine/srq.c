// SPDX-License-Identifier: GPL-2.0
/* The consumer's end of an SRQ, and its limit event. */

#include "engine/srq.h"
#include "engine/task.h"
#include "uabi/recv_ring.h"

static void srq_limit_work(struct work_struct *work)
{
	struct ib_srq *ibsrq = &container_of(work, struct weir_srq, limit_work)->ibsrq;
	struct ib_event event = {
		.device		= ibsrq->device,
		.element.srq	= ibsrq,
		.event		= IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

/* The caller must call weir_srq_cleanup() even if this fails. */
int weir_srq_init(struct weir_srq *srq, const struct ib_srq_attr *attr,
		  struct ib_ucontext *user)
{
	spin_lock_init(&srq->lock);
	mutex_init(&srq->modify_lock);
	INIT_WORK(&srq->limit_work, srq_limit_work);
	srq->max_sge = attr->max_sge;
	return weir_recv_ring_create(&srq->ring, attr->max_wr, srq->max_sge, user);
}

void weir_srq_cleanup(struct weir_srq *srq)
{
	cancel_work_sync(&srq->limit_work);
	weir_ring_destroy(&srq->ring);
}

bool weir_srq_take(struct weir_srq *srq, struct weir_recv_wqe *wqe, u32 datagram_len)
{
	unsigned long flags;
	bool taken;

	spin_lock_irqsave(&srq->lock, flags);
	taken = weir_recv_ring_take(&srq->ring, wqe, srq->max_sge, datagram_len);
	if (srq->limit && weir_ring_count(&srq->ring) < srq->limit) {
		WRITE_ONCE(srq->limit, 0);
		weir_queue_bh(smp_processor_id(), &srq->limit_work);
	}
	spin_unlock_irqrestore(&srq->lock, flags);
	return taken;
}
