// SPDX-License-Identifier: GPL-2.0
/* A QP's life cycle, state changes and asynchronous events. */

#include <linux/random.h>
#include <linux/slab.h>

#include "engine/congestion.h"
#include "engine/cq.h"
#include "engine/odp.h"
#include "engine/qp.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "engine/too_big.h"

/* A cache of their own lets /proc/slabinfo count the QPs, and does not round their size up. */
static struct kmem_cache *qp_cache;

int weir_qp_cache_init(void)
{
	qp_cache = KMEM_CACHE(weir_qp, SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN);
	return qp_cache ? 0 : -ENOMEM;
}

void weir_qp_cache_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(qp_cache);
}

static void qp_event_work(struct work_struct *work)
{
	struct weir_qp *qp = container_of(work, struct weir_qp, event_work);
	unsigned long events = xchg(&qp->events, 0);
	struct ib_qp *ibqp = qp->ibqp;
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		struct ib_event event = {
			.device		= ibqp->device,
			.element.qp	= ibqp,
			.event		= type,
		};

		if (ibqp->event_handler)
			ibqp->event_handler(&event, ibqp->qp_context);
	}
}

void weir_qp_raise_event(struct weir_qp *qp, enum ib_event_type event)
{
	lockdep_assert_held(&qp->lock);

	set_bit(event, &qp->events);
	weir_queue_bh(smp_processor_id(), &qp->event_work);
}

static void qp_reset(struct weir_qp *qp)
{
	weir_requester_reset(qp);
	weir_responder_reset(qp);
	weir_flow_reset(&qp->flow);
	weir_qp_odp_reset(qp);
	memset_startat(qp, 0, path);
}

static void qp_store_state(struct weir_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);

	/*
	 * A kernel poster fills a slot and then reads the state, so either it sees the new
	 * state or we see its slot. Pairs with the barrier in weir_post_recv().
	 */
	smp_store_mb(qp->state, state);
}

/*
 * Finish flushing the send queue before the QP leaves SQE. The owner may have seen the
 * failed completion before the task has flushed the requests behind it. May sleep.
 */
void weir_qp_finish_flush(struct weir_qp *qp)
{
	u32 runs = DIV_ROUND_UP(weir_ring_capacity(&qp->sq.ring), WEIR_WR_BUDGET);
	bool more = true;

	while (more && runs--) {
		weir_qp_lock(qp);
		more = qp->state == IB_QPS_SQE && weir_sq_flush(qp);
		weir_qp_unlock(qp);
		cond_resched();
	}
}

/* The owner may have seen a message whose ACK is still deferred. No burst may be open. */
static void qp_send_deferred_ack(struct weir_qp *qp)
{
	if (weir_qp_is_reliable(qp) && weir_qp_can_receive(qp) &&
	    weir_resp_owes_only_ack(&qp->resp.proto))
		weir_responder_send(qp, ktime_get_ns());
}

/* Make a state transition that the QP's owner has asked for. */
void weir_qp_set_state(struct weir_qp *qp, enum ib_qp_state state)
{
	u64 now = ktime_get_ns();

	/* The QP may have entered SQE since weir_qp_finish_flush(). */
	if (qp->state == IB_QPS_SQE && state != IB_QPS_RESET)
		weir_sq_flush(qp);

	qp_send_deferred_ack(qp);
	if (state != qp->state)
		qp->req.draining = state == IB_QPS_SQD;
	qp_store_state(qp, state);
	weir_too_big_track(qp);

	if (state == IB_QPS_RESET)
		qp_reset(qp);
	else if (state == IB_QPS_RTR)
		weir_qp_start_cc(qp, now);
	weir_requester_run(qp, now);
	weir_responder_run(qp, now);
}

/* Move to ERR. The tasks flush the queues later, after the caller's own completion. */
void weir_qp_fail(struct weir_qp *qp)
{
	qp_store_state(qp, IB_QPS_ERR);
	weir_task_kick(&qp->req.task);
	weir_task_kick(&qp->resp.task);
}

/* A request has failed. Only on RC does that stop the receive queue too. */
void weir_qp_fail_send(struct weir_qp *qp)
{
	if (weir_qp_is_reliable(qp)) {
		qp_send_deferred_ack(qp);
		weir_qp_fail(qp);
		return;
	}
	qp_store_state(qp, IB_QPS_SQE);
	weir_task_kick(&qp->req.task);
}

/* Add @wc to @cq. If the CQ overflows, the QP fails. */
void weir_qp_complete(struct weir_qp *qp, struct weir_cq *cq, struct ib_wc *wc,
		      bool solicited)
{
	wc->qp = qp->ibqp;
	wc->port_num = WEIR_PORT;
	if (!weir_cq_push(cq, wc, solicited) && qp->state != IB_QPS_ERR) {
		weir_qp_fail(qp);
		weir_qp_raise_event(qp, IB_EVENT_QP_FATAL);
	}
}

/* @init->cap has been checked, and is raised to what the QP really holds. */
struct weir_qp *weir_qp_create(struct weir_adapter *adapter, struct ib_qp *ibqp,
			       struct ib_qp_init_attr *init, struct ib_ucontext *user,
			       struct weir_account *account)
{
	struct weir_qp *qp = kmem_cache_zalloc(qp_cache, GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&qp->lock);
	INIT_WORK(&qp->event_work, qp_event_work);
	qp->adapter = adapter;
	qp->account = account;
	qp->ibqp = ibqp;
	qp->type = init->qp_type;
	qp->mem_ctx.keys = &adapter->keys;
	qp->mem_ctx.pd = ibqp->pd;
	qp->mem_ctx.kernel = !user;
	qp->rq.mem_ctx = qp->mem_ctx;
	if (init->srq)
		qp->rq.mem_ctx.pd = init->srq->pd;
	weir_requester_init(qp);
	weir_responder_init(qp);
	weir_qp_odp_init(qp);
	qp->flow.counters = adapter->port.counters;
	qp->flow.ip_id = get_random_u16();

	err = weir_sq_init(&qp->sq, init, user);
	if (err)
		goto free_qp;
	err = weir_rq_init(&qp->rq, init, user);
	if (err)
		goto free_sq;

	qp->cap = init->cap;
	qp_reset(qp);
	err = weir_qpn_assign(qp);
	if (!err) {
		qp->mem_ctx.qpn = qp->qpn;
		return qp;
	}

	weir_rq_cleanup(&qp->rq);
free_sq:
	weir_sq_cleanup(&qp->sq);
free_qp:
	kmem_cache_free(qp_cache, qp);
	return ERR_PTR(err);
}

static void qp_free_rcu(struct rcu_head *rcu)
{
	kmem_cache_free(qp_cache, container_of(rcu, struct weir_qp, rcu));
}

/* The owner may have seen a completion before the call that posted it has returned. */
static void qp_wait_for_poster(spinlock_t *post_lock)
{
	spin_lock_irq(post_lock);
	spin_unlock_irq(post_lock);
}

void weir_qp_destroy(struct weir_qp *qp)
{
	qp_wait_for_poster(&qp->sq.post_lock);
	qp_wait_for_poster(&qp->rq.post_lock);
	weir_id_table_remove(&qp->adapter->qps, qp->qpn);

	weir_qp_lock(qp);
	weir_qp_set_state(qp, IB_QPS_RESET);
	weir_qp_unlock(qp);

	weir_requester_stop(qp);
	weir_responder_stop(qp);
	cancel_work_sync(&qp->event_work);

	weir_cq_purge(qp->sq.cq, qp->ibqp);
	weir_cq_purge(qp->rq.cq, qp->ibqp);
	/* ib_free_cq() tears down what the handler uses before it calls the driver. */
	weir_cq_deliver_events(qp->sq.cq);
	weir_cq_deliver_events(qp->rq.cq);

	weir_sq_cleanup(&qp->sq);
	weir_rq_cleanup(&qp->rq);
	weir_qp_odp_cleanup(qp);
	call_rcu(&qp->rcu, qp_free_rcu);
}
