// SPDX-License-Identifier: GPL-2.0
/*
 * A CQ's handlers are called from a work item that stands in for an interrupt. They may
 * call any verb that does not sleep, and never run concurrently. The RDMA core's own
 * completion handlers only wake a poller, so they are called directly.
 */

#include "compat/compat.h"
#include "engine/cq.h"
#include "engine/task.h"
#include "uabi/provider.h"

static void cq_call_handlers(struct weir_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;
	bool completion, error;
	unsigned long flags;

	spin_lock_bh(&cq->handler_lock);

	spin_lock_irqsave(&cq->lock, flags);
	completion = cq->completion_due;
	error = cq->error_due;
	cq->completion_due = false;
	cq->error_due = false;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (completion && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);

	if (error && ibcq->event_handler) {
		struct ib_event event = {
			.device		= ibcq->device,
			.element.cq	= ibcq,
			.event		= IB_EVENT_CQ_ERR,
		};

		ibcq->event_handler(&event, ibcq->cq_context);
	}

	spin_unlock_bh(&cq->handler_lock);
}

static void cq_notify_work(struct work_struct *work)
{
	cq_call_handlers(container_of(work, struct weir_cq, notify));
}

/*
 * Calling the core's handler on this CPU saves an IPI. Only IB_POLL_WORKQUEUE, whose
 * worker is bound to a CPU, does enough work to be worth moving to the completion vector's
 * CPU.
 */
static bool cq_may_notify_directly(const struct weir_cq *cq)
{
	const struct ib_cq *ibcq = &cq->ibcq;

	if (weir_ring_is_user(&cq->ring))
		return true;
	/* Only ib_alloc_cq() sets @wc. */
	return ibcq->wc && (ibcq->poll_ctx != IB_POLL_WORKQUEUE || cq->cpu == smp_processor_id());
}

/* Disarm the CQ, and call its completion handler now or from the work item. */
static void cq_raise_completion_event(struct weir_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;

	lockdep_assert_held(&cq->lock);

	cq->armed = 0;
	cq->moder_pending = 0;
	if (cq_may_notify_directly(cq)) {
		ibcq->comp_handler(ibcq, ibcq->cq_context);
		return;
	}
	cq->completion_due = true;
	weir_queue_bh(cq->cpu, &cq->notify);
}

static void cq_end_moderation(struct weir_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->moder_pending)
		cq_raise_completion_event(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static enum hrtimer_restart cq_moderation_timer(struct hrtimer *timer)
{
	cq_end_moderation(container_of(timer, struct weir_cq, timer));
	return HRTIMER_NORESTART;
}

/* The CQ is armed for the entry just added. Raise the event, unless moderation delays it. */
static void cq_notify_new_entry(struct weir_cq *cq)
{
	if (!cq->moder_usecs || ++cq->moder_pending >= cq->moder_count)
		cq_raise_completion_event(cq);
	else if (cq->moder_pending == 1)
		hrtimer_start(&cq->timer, (u64)cq->moder_usecs * NSEC_PER_USEC,
			      HRTIMER_MODE_REL_SOFT);
}

int weir_cq_create_ring(struct weir_ring *ring, u32 entries,
			struct ib_ucontext *user)
{
	return weir_ring_create(ring, entries,
				user ? WEIR_ABI_CQE_SIZE : sizeof(struct ib_wc), user);
}

int weir_cq_init(struct weir_cq *cq, u32 entries, int cpu,
		 struct ib_ucontext *user)
{
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->handler_lock);
	mutex_init(&cq->resize_lock);
	INIT_WORK(&cq->notify, cq_notify_work);
	hrtimer_setup(&cq->timer, cq_moderation_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	cq->cpu = cpu;
	return weir_cq_create_ring(&cq->ring, entries, user);
}

/*
 * Deliver any event that is due for the entries so far. Flushing the work item instead is
 * not safe: memory reclaim may be waiting for the caller, and a BH workqueue cannot be
 * WQ_MEM_RECLAIM.
 */
void weir_cq_deliver_events(struct weir_cq *cq)
{
	cq_end_moderation(cq);
	cq_call_handlers(cq);
}

/*
 * Drop the entries of a QP that is being destroyed, as a NIC's driver does. They point to
 * the QP, and to requests that a kernel consumer may free next. A user's CQ is left alone.
 */
void weir_cq_purge(struct weir_cq *cq, const struct ib_qp *ibqp)
{
	struct weir_ring *ring = &cq->ring;
	unsigned long flags;
	u32 i, dropped = 0;

	if (weir_ring_is_user(ring))
		return;

	/* Start from the newest entry, so that the freed slots end up at the tail. */
	spin_lock_irqsave(&cq->lock, flags);
	for (i = weir_ring_count(ring); i--; ) {
		struct ib_wc *wc = weir_ring_slot(ring, ring->tail + i);

		if (wc->qp == ibqp)
			dropped++;
		else if (dropped)
			memcpy(weir_ring_slot(ring, ring->tail + i + dropped), wc, sizeof(*wc));
	}
	weir_ring_consume(ring, dropped);
	spin_unlock_irqrestore(&cq->lock, flags);
}

/* Replace the CQ's ring with @new. On success @new holds the old ring. */
int weir_cq_resize(struct weir_cq *cq, struct weir_ring *new, u32 entries)
{
	int err;

	mutex_lock(&cq->resize_lock);
	err = weir_ring_replace(&cq->ring, new, entries, &cq->lock);
	cq->ibcq.cqe = weir_ring_capacity(&cq->ring);
	mutex_unlock(&cq->resize_lock);
	return err;
}

int weir_cq_moderate(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct weir_cq *cq = to_weir_cq(ibcq);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->moder_count = count;
	cq->moder_usecs = period;
	spin_unlock_irqrestore(&cq->lock, flags);
	return 0;
}

/* No event is lost here: only QPs cause events, and weir_qp_destroy() has delivered them. */
void weir_cq_cleanup(struct weir_cq *cq)
{
	hrtimer_cancel(&cq->timer);
	cancel_work_sync(&cq->notify);
	weir_ring_destroy(&cq->ring);
}

/* Add a completion. Return false if the CQ has overflowed, which is permanent. */
bool weir_cq_push(struct weir_cq *cq, const struct ib_wc *wc, bool solicited)
{
	u8 triggers = IB_CQ_NEXT_COMP;
	unsigned long flags;
	void *slot = NULL;

	if (solicited || wc->status != IB_WC_SUCCESS)
		triggers |= IB_CQ_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	if (!cq->overflowed)
		slot = weir_ring_reserve(&cq->ring);

	if (slot) {
		if (weir_ring_is_user(&cq->ring))
			weir_abi_write_cqe(slot, wc);
		else
			memcpy(slot, wc, sizeof(*wc));
		weir_ring_produce(&cq->ring);

		if (cq->armed & triggers)
			cq_notify_new_entry(cq);
	} else if (!cq->overflowed) {
		cq->overflowed = true;
		cq->error_due = true;
		weir_queue_bh(cq->cpu, &cq->notify);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return slot;
}

/* The consumer writes this index and is not trusted, so use it only as a hint. */
u32 weir_cq_consumer_index(struct weir_cq *cq)
{
	unsigned long flags;
	u32 index;

	spin_lock_irqsave(&cq->lock, flags);
	index = READ_ONCE(*weir_ring_consumer(&cq->ring));
	spin_unlock_irqrestore(&cq->lock, flags);
	return index;
}

int weir_cq_poll(struct ib_cq *ibcq, int n, struct ib_wc *wc)
{
	struct weir_cq *cq = to_weir_cq(ibcq);
	struct weir_ring *ring = &cq->ring;
	unsigned long flags;
	int i;

	if (weir_ring_is_user(ring) || n < 0)
		return -EINVAL;

	spin_lock_irqsave(&cq->lock, flags);
	n = min_t(u32, n, weir_ring_count(ring));
	for (i = 0; i < n; i++)
		memcpy(&wc[i], weir_ring_slot(ring, ring->tail + i), sizeof(*wc));
	weir_ring_consume(ring, n);
	spin_unlock_irqrestore(&cq->lock, flags);
	return n;
}

int weir_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct weir_cq *cq = to_weir_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= how & IB_CQ_SOLICITED_MASK;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && weir_ring_count(&cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}
