// SPDX-License-Identifier: GPL-2.0
/*
 * A CQ's handlers are called from a work item that stands in for an interrupt.
 * They may call any verb that does not sleep, and never run twice at once. The
 * core's own completion handlers only wake someone, and are called on the spot.
 */

#include "compat/compat.h"
#include "engine/cq.h"
#include "engine/task.h"
#include "uabi/provider.h"

static void call_handlers(struct weir_cq *cq)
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

static void cq_notify(struct work_struct *work)
{
	call_handlers(container_of(work, struct weir_cq, notify));
}

/* Staying spares an IPI. Only a bound worker has enough to do to go to its vector's CPU. */
static bool may_call_here(const struct weir_cq *cq)
{
	const struct ib_cq *ibcq = &cq->ibcq;

	if (weir_ring_is_user(&cq->ring))
		return true;
	/* Only ib_alloc_cq() sets @wc. */
	return ibcq->wc && (ibcq->poll_ctx != IB_POLL_WORKQUEUE || cq->cpu == smp_processor_id());
}

/* Disarm, and have the handler called. */
static void fire(struct weir_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;

	lockdep_assert_held(&cq->lock);

	cq->armed = 0;
	cq->waiting = 0;
	if (may_call_here(cq)) {
		ibcq->comp_handler(ibcq, ibcq->cq_context);
		return;
	}
	cq->completion_due = true;
	weir_queue_bh(cq->cpu, &cq->notify);
}

static void end_wait(struct weir_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->waiting)
		fire(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static enum hrtimer_restart cq_timer(struct hrtimer *timer)
{
	end_wait(container_of(timer, struct weir_cq, timer));
	return HRTIMER_NORESTART;
}

/* An entry has come that the CQ is armed for. */
static void wake(struct weir_cq *cq)
{
	if (!cq->wait_period || ++cq->waiting >= cq->wait_count)
		fire(cq);
	else if (cq->waiting == 1)
		hrtimer_start(&cq->timer, (u64)cq->wait_period * NSEC_PER_USEC,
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
	INIT_WORK(&cq->notify, cq_notify);
	hrtimer_setup(&cq->timer, cq_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	cq->cpu = cpu;
	return weir_cq_create_ring(&cq->ring, entries, user);
}

/*
 * Deliver the event that the entries so far call for. Flushing the work item
 * will not do: memory reclaim may be waiting for the caller, and a BH workqueue
 * cannot be WQ_MEM_RECLAIM.
 */
void weir_cq_deliver_events(struct weir_cq *cq)
{
	end_wait(cq);
	call_handlers(cq);
}

/*
 * Drop the entries of a QP that goes, as a NIC's driver does. They point to it, and
 * to requests that a kernel consumer may free next. A program's are its own affair.
 */
void weir_cq_purge(struct weir_cq *cq, const struct ib_qp *ibqp)
{
	struct weir_ring *ring = &cq->ring;
	unsigned long flags;
	u32 i, dropped = 0;

	if (weir_ring_is_user(ring))
		return;

	/* From the newest, so that the gaps end up at the tail. */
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

/* On success @new is the old ring. */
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
	cq->wait_count = count;
	cq->wait_period = period;
	spin_unlock_irqrestore(&cq->lock, flags);
	return 0;
}

/* Only QPs make an event due, and each delivered its own as it went. */
void weir_cq_cleanup(struct weir_cq *cq)
{
	hrtimer_cancel(&cq->timer);
	cancel_work_sync(&cq->notify);
	weir_ring_destroy(&cq->ring);
}

/* Return false if the CQ has overflowed, which is for good. */
bool weir_cq_push(struct weir_cq *cq, const struct ib_wc *wc, bool solicited)
{
	u8 wakes = IB_CQ_NEXT_COMP;
	unsigned long flags;
	void *slot = NULL;

	if (solicited || wc->status != IB_WC_SUCCESS)
		wakes |= IB_CQ_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	if (!cq->overflowed)
		slot = weir_ring_reserve(&cq->ring);

	if (slot) {
		if (weir_ring_is_user(&cq->ring))
			weir_abi_write_cqe(slot, wc);
		else
			memcpy(slot, wc, sizeof(*wc));
		weir_ring_produce(&cq->ring);

		if (cq->armed & wakes)
			wake(cq);
	} else if (!cq->overflowed) {
		cq->overflowed = true;
		cq->error_due = true;
		weir_queue_bh(cq->cpu, &cq->notify);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return slot;
}

/* As the consumer wrote it, so good only as a hint. */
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
