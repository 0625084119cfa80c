// SPDX-License-Identifier: GPL-2.0
/* Most QPs never miss a page, so a task gets its pager when it first does. */

#include "engine/paging.h"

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

static struct weir_pager *pager_of(struct weir_task *task, u32 psn)
{
	lockdep_assert_held(&task->qp->lock);

	if (!task->pager)
		task->pager = weir_pager_create(task->qp->account, wake, task);
	if (task->pager)
		weir_pager_aim(task->pager, psn);
	else
		weir_task_wake_at(task, ktime_get_ns() + NO_MEMORY_RETRY);
	return task->pager;
}

static struct weir_pager *qp_pager(const struct weir_domain *domain, u32 access)
{
	struct weir_qp *qp = container_of(domain, struct weir_qp, domain);

	if (!(access & WEIR_REMOTE_ACCESS))
		return pager_of(&qp->requester, qp->sender.una);
	if (qp->receiver.in_reply)
		return pager_of(&qp->responder, weir_receiver_next_reply(&qp->receiver)->next);
	return pager_of(&qp->responder, qp->receiver.epsn);
}

static struct weir_pager *rq_pager(const struct weir_domain *domain, u32 access)
{
	struct weir_qp *qp = container_of(domain, struct weir_qp, rq.domain);

	return pager_of(&qp->responder, qp->receiver.epsn);
}

void weir_paging_init(struct weir_qp *qp)
{
	qp->domain.pager = qp_pager;
	qp->rq.domain.pager = rq_pager;
}

void weir_paging_reset(struct weir_qp *qp)
{
	weir_task_forget_faults(&qp->requester);
	weir_task_forget_faults(&qp->responder);
}

/* The QP must outlast this by a grace period. */
void weir_paging_cleanup(struct weir_qp *qp)
{
	if (qp->requester.pager)
		weir_pager_destroy(qp->requester.pager);
	if (qp->responder.pager)
		weir_pager_destroy(qp->responder.pager);
}
