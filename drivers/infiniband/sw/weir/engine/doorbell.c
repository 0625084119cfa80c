// SPDX-License-Identifier: GPL-2.0
/*
 * A user's doorbell normally sends at once. But a program that streams messages
 * would then pay for trips through the stack, an ACK and a wake-up of its peer
 * with each. So, like TCP's autocorking, we let those gather briefly.
 *
 * A program is streaming if it keeps ringing in quick succession and has seen
 * nothing in between: it took no completion, and the peer made no request. One
 * that waits for an answer after a few requests is never delayed.
 */

#include "engine/doorbell.h"
#include "engine/sq.h"

#define STREAK		4	/* doorbells, before any is delayed */
#define STREAK_GAP	(100 * NSEC_PER_USEC)
#define CORK_TIME	(40 * NSEC_PER_USEC)
#define CORK_REQUESTS	32

static bool is_streaming(struct weir_qp *qp, u64 now)
{
	u32 news = weir_cq_consumer_index(qp->sq.cq) + qp->receiver.epsn;

	if (news != qp->doorbell.news || now > READ_ONCE(qp->doorbell.rung_at) + STREAK_GAP)
		qp->doorbell.streak = 0;
	qp->doorbell.news = news;
	WRITE_ONCE(qp->doorbell.rung_at, now);

	if (qp->doorbell.streak == STREAK)
		return true;
	qp->doorbell.streak++;
	return false;
}

static bool should_cork(struct weir_qp *qp, u64 now)
{
	const struct weir_ring *ring = &qp->sq.ring;
	u32 posted;

	if (qp->state != IB_QPS_RTS || weir_qp_is_datagram(qp) ||
	    !is_streaming(qp, now))
		return false;

	posted = weir_ring_count(ring);
	return posted < weir_ring_capacity(ring) &&
	       posted - (qp->sq.started - ring->tail) < CORK_REQUESTS;
}

int weir_doorbell_ring(struct weir_qp *qp)
{
	int err = 0;
	u32 sent;
	u64 now;

	if (weir_sq_is_cramped(&qp->sq))
		weir_sq_grow(qp);

	weir_qp_lock(qp);
	now = ktime_get_ns();
	sent = qp->sender.high;
	if (!weir_qp_accepts_sends(qp)) {
		/* They are in the ring already: make the error true. */
		weir_sq_discard(&qp->sq);
		err = -EINVAL;
	} else if (should_cork(qp, now)) {
		weir_task_wake_at(&qp->requester, now + CORK_TIME);
	} else {
		qp->requester.run(qp, now);
	}
	sent = qp->sender.high - sent;
	weir_qp_unlock(qp);

	/* The time that a long message took here, softirqs included, was no pause. */
	if (sent > 1)
		WRITE_ONCE(qp->doorbell.rung_at, ktime_get_ns());
	return err;
}
