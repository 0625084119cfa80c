// SPDX-License-Identifier: GPL-2.0
/* The responder's life cycle, and the entry point of its task. */

#include <linux/slab.h>

#include "engine/congestion.h"
#include "engine/responder/responder.h"
#include "engine/rq.h"

static void responder_drop_packets(struct weir_qp *qp)
{
	weir_ooo_queue_clear(&qp->resp.ooo_queue);
	weir_fault_queue_clear(qp, &qp->resp.fault_queue);
	weir_digests_free_all(qp);
}

static void responder_send_cnp_if_due(struct weir_qp *qp, u64 now)
{
	struct weir_responder *resp = &qp->resp;

	if (weir_notifier_take(&resp->notifier, weir_qp_params(qp), now))
		weir_cnp_send(qp, &qp->path, qp->remote_qpn);
	weir_task_wake_at(&resp->task, weir_notifier_wake_time(&resp->notifier));
}

static void responder_run_connected(struct weir_qp *qp, u64 now)
{
	responder_send_cnp_if_due(qp, now);

	if (!weir_fault_queue_is_empty(&qp->resp.fault_queue))
		weir_responder_drain_fault_queue(qp, now);
	if (!weir_qp_is_reliable(qp))
		return;

	if (qp->resp.proto.has_ooo)
		weir_responder_drain_ooo_queue(qp, now);
	/* A completion may have overrun its CQ, which fails the QP. */
	if (weir_qp_can_receive(qp))
		weir_responder_send(qp, now);
}

void weir_responder_run(struct weir_qp *qp, u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_ERR) {
		responder_drop_packets(qp);
		weir_rq_flush(qp, now);
	} else if (weir_qp_is_datagram(qp)) {
		weir_responder_run_ud(qp, now);
	} else if (weir_qp_can_receive(qp)) {
		responder_run_connected(qp, now);
	}
}

void weir_responder_init(struct weir_qp *qp)
{
	struct weir_responder *resp = &qp->resp;

	weir_task_init(&resp->task, qp, weir_responder_run);
	weir_ooo_queue_init(&resp->ooo_queue, qp->account);
	weir_fault_queue_init(&resp->fault_queue);
}

/* Forget the connection and its receive buffers. The QP is entering RESET. */
void weir_responder_reset(struct weir_qp *qp)
{
	struct weir_responder *resp = &qp->resp;

	weir_rq_discard(&qp->rq);
	weir_task_reset(&resp->task);
	responder_drop_packets(qp);
	if (weir_qp_was_connected(qp))
		weir_ooo_queue_time_wait(&resp->ooo_queue);

	kfree(resp->proto.replies);
	kfree(resp->proto.patches);
	memset_startat(resp, 0, proto);
}

/* Wait for the timer and the work item. The QP is in RESET, and is not locked. */
void weir_responder_stop(struct weir_qp *qp)
{
	weir_task_stop(&qp->resp.task);
}
