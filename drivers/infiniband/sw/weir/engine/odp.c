// SPDX-License-Identifier: GPL-2.0
/* Most QPs never miss a page, so a task gets its pager when it first does. */

#include "engine/odp.h"

#define NO_MEMORY_RETRY	NSEC_PER_MSEC

static void wake(void *owner)
{
	struct weir_task *task = owner;
	struct weir_qp *qp = task->qp;

	weir_qp_lock(qp);
	if (qp->state != IB_QPS_RESET)
		weir_task_kick(task);
	weir_qp_unlock(qp);
}

static struct weir_odp_fault *pager_of(struct weir_task *task, u32 psn)
{
	lockdep_assert_held(&task->qp->lock);

	if (!task->fault)
		task->fault = weir_odp_fault_create(task->qp->account, wake, task);
	if (task->fault)
		weir_odp_fault_set_psn(task->fault, psn);
	else
		weir_task_wake_at(task, ktime_get_ns() + NO_MEMORY_RETRY);
	return task->fault;
}

static struct weir_odp_fault *qp_pager(const struct weir_mem_ctx *ctx, u32 access)
{
	struct weir_qp *qp = container_of(ctx, struct weir_qp, mem_ctx);

	if (!(access & WEIR_REMOTE_ACCESS))
		return pager_of(&qp->req.task, qp->req.proto.snd_una);
	if (qp->resp.reading_reply)
		return pager_of(&qp->resp.task, weir_resp_next_reply(&qp->resp.proto)->next);
	return pager_of(&qp->resp.task, qp->resp.proto.epsn);
}

static struct weir_odp_fault *rq_pager(const struct weir_mem_ctx *ctx, u32 access)
{
	struct weir_qp *qp = container_of(ctx, struct weir_qp, rq.mem_ctx);

	return pager_of(&qp->resp.task, qp->resp.proto.epsn);
}

void weir_qp_odp_init(struct weir_qp *qp)
{
	qp->mem_ctx.pager = qp_pager;
	qp->rq.mem_ctx.pager = rq_pager;
}

void weir_qp_odp_reset(struct weir_qp *qp)
{
	weir_task_forget_faults(&qp->req.task);
	weir_task_forget_faults(&qp->resp.task);
}

/* The QP must outlast this by a grace period. */
void weir_qp_odp_cleanup(struct weir_qp *qp)
{
	if (qp->req.task.fault)
		weir_odp_fault_destroy(qp->req.task.fault);
	if (qp->resp.task.fault)
		weir_odp_fault_destroy(qp->resp.task.fault);
}
