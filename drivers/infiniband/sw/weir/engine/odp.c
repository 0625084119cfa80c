// SPDX-License-Identifier: GPL-2.0
/*
 * Connects page faults to the tasks that wait for them. Most QPs never miss a page, so a
 * task's odp_fault is allocated at its first miss.
 */

#include "engine/odp.h"

#define NO_MEMORY_RETRY	NSEC_PER_MSEC

static void task_fault_done(void *owner)
{
	struct weir_task *task = owner;
	struct weir_qp *qp = task->qp;

	weir_qp_lock(qp);
	if (qp->state != IB_QPS_RESET)
		weir_task_kick(task);
	weir_qp_unlock(qp);
}

/* @task has missed a page at @psn. Without memory, return NULL and retry from the timer. */
static struct weir_odp_fault *task_get_fault(struct weir_task *task, u32 psn)
{
	lockdep_assert_held(&task->qp->lock);

	if (!task->fault)
		task->fault = weir_odp_fault_create(task->qp->account, task_fault_done, task);
	if (task->fault)
		weir_odp_fault_set_psn(task->fault, psn);
	else
		weir_task_wake_at(task, ktime_get_ns() + NO_MEMORY_RETRY);
	return task->fault;
}

/* Through qp->mem_ctx, local accesses are the requester's and remote ones the responder's. */
static struct weir_odp_fault *qp_get_fault(const struct weir_mem_ctx *ctx, u32 access)
{
	struct weir_qp *qp = container_of(ctx, struct weir_qp, mem_ctx);

	if (!(access & WEIR_REMOTE_ACCESS))
		return task_get_fault(&qp->req.task, qp->req.proto.snd_una);
	if (qp->resp.reading_reply)
		return task_get_fault(&qp->resp.task, weir_resp_next_reply(&qp->resp.proto)->next);
	return task_get_fault(&qp->resp.task, qp->resp.proto.epsn);
}

static struct weir_odp_fault *rq_get_fault(const struct weir_mem_ctx *ctx, u32 access)
{
	struct weir_qp *qp = container_of(ctx, struct weir_qp, rq.mem_ctx);

	return task_get_fault(&qp->resp.task, qp->resp.proto.epsn);
}

void weir_qp_odp_init(struct weir_qp *qp)
{
	qp->mem_ctx.get_fault = qp_get_fault;
	qp->rq.mem_ctx.get_fault = rq_get_fault;
}

void weir_qp_odp_reset(struct weir_qp *qp)
{
	weir_task_forget_faults(&qp->req.task);
	weir_task_forget_faults(&qp->resp.task);
}

/* A fault finds its QP under RCU, so the QP must outlive this call by a grace period. */
void weir_qp_odp_cleanup(struct weir_qp *qp)
{
	if (qp->req.task.fault)
		weir_odp_fault_destroy(qp->req.task.fault);
	if (qp->resp.task.fault)
		weir_odp_fault_destroy(qp->resp.task.fault);
}
