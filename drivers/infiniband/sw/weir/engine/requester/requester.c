// SPDX-License-Identifier: GPL-2.0
/* The requester's life cycle, and the entry point of its task. */

#include <linux/slab.h>

#include "engine/requester/requester.h"
#include "engine/sq.h"

static void requester_drop_packets(struct weir_qp *qp)
{
	weir_ooo_queue_clear(&qp->req.ooo_queue);
	weir_fault_queue_clear(qp, &qp->req.fault_queue);
}

void weir_requester_run(struct weir_qp *qp, u64 now)
{
	struct weir_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_ERR)
		requester_drop_packets(qp);
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_SQE)
		weir_sq_flush(qp);
	if (!weir_qp_can_send(qp))
		return;

	if (weir_qp_is_datagram(qp))
		weir_requester_run_ud(qp, now);
	else
		weir_requester_run_connected(qp, now);

	if (req->draining && weir_sq_is_drained(&qp->sq)) {
		req->draining = false;
		if (req->report_drained && qp->state == IB_QPS_SQD)
			weir_qp_raise_event(qp, IB_EVENT_SQ_DRAINED);
	}
}

void weir_requester_init(struct weir_qp *qp)
{
	struct weir_requester *req = &qp->req;

	weir_task_init(&req->task, qp, weir_requester_run);
	weir_ooo_queue_init(&req->ooo_queue, qp->account);
	weir_fault_queue_init(&req->fault_queue);
}

/* Forget the connection and its work requests. The QP is entering RESET. */
void weir_requester_reset(struct weir_qp *qp)
{
	struct weir_requester *req = &qp->req;

	weir_sq_discard(&qp->sq);
	weir_task_reset(&req->task);
	requester_drop_packets(qp);
	if (weir_qp_was_connected(qp))
		weir_ooo_queue_time_wait(&req->ooo_queue);

	kfree(req->proto.reads);
	kfree(req->proto.requests.holes);
	kfree(req->proto.responses.holes);
	memset_startat(req, 0, proto);
}

/* Wait for the timer and the work item. The QP is in RESET, and is not locked. */
void weir_requester_stop(struct weir_qp *qp)
{
	weir_task_stop(&qp->req.task);
}
