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
#define CORK_REQUESTS	32

/* A slow CPU needs longer to post enough: as long as so many lone packets take it. */
#define CORK_COSTS	8
#define CORK_MIN	(40 * NSEC_PER_USEC)
#define CORK_MAX	NSEC_PER_MSEC

static bool has_news(struct weir_qp *qp)
{
	u32 old = qp->doorbell.news;

	qp->doorbell.news = weir_cq_consumer_index(qp->sq.cq) + qp->receiver.epsn;
	return qp->doorbell.news != old;
}

static bool is_streaming(struct weir_qp *qp, bool news, u64 now)
{
	if (news || now > READ_ONCE(qp->doorbell.rung_at) + STREAK_GAP)
		qp->doorbell.streak = 0;
	WRITE_ONCE(qp->doorbell.rung_at, now);

	if (qp->doorbell.streak == STREAK)
		return true;
	qp->doorbell.streak++;
	return false;
}

static bool should_cork(struct weir_qp *qp, bool news, u64 now)
{
	const struct weir_ring *ring = &qp->sq.ring;
	u32 posted;

	if (qp->state != IB_QPS_RTS || weir_qp_is_datagram(qp) ||
	    !is_streaming(qp, news, now))
		return false;

	posted = weir_ring_count(ring);
	return posted < weir_ring_capacity(ring) &&
	       posted - (qp->sq.started - ring->tail) < CORK_REQUESTS;
}

static u64 cork_time(const struct weir_qp *qp)
{
	return clamp_t(u64, CORK_COSTS * READ_ONCE(qp->doorbell.cost), CORK_MIN, CORK_MAX);
}

/* Sending @npsn took from @began until now, with the softirqs that it caused. */
static void note_time(struct weir_qp *qp, u32 npsn, u64 began)
{
	u32 old = READ_ONCE(qp->doorbell.cost);
	u64 now = ktime_get_ns();

	/* That was no pause of the program's. */
	WRITE_ONCE(qp->doorbell.rung_at, now);
	/* We may have been preempted, so the cost rises only by steps. */
	if (npsn == 1)
		WRITE_ONCE(qp->doorbell.cost,
			   min3(now - began, (u64)old + old / 8 + NSEC_PER_USEC, (u64)CORK_MAX));
}

int weir_doorbell_ring(struct weir_qp *qp)
{
	int err = 0;
	bool news;
	u32 npsn;
	u64 now;

	if (weir_sq_is_cramped(&qp->sq))
		weir_sq_grow(qp);

	weir_qp_lock(qp);
	now = ktime_get_ns();
	news = has_news(qp);
	npsn = qp->sender.high;
	if (!weir_qp_accepts_sends(qp)) {
		/* They are in the ring already: make the error true. */
		weir_sq_discard(&qp->sq);
		err = -EINVAL;
	} else if (should_cork(qp, news, now)) {
		weir_task_wake_at(&qp->requester, now + cork_time(qp));
	} else {
		qp->requester.run(qp, now);
	}
	npsn = qp->sender.high - npsn;
	weir_qp_unlock(qp);

	/* A program that waits for each answer is spared the clock. */
	if (npsn > 1 || (npsn && !news))
		note_time(qp, npsn, now);
	return err;
}
