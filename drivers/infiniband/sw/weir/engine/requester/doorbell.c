// SPDX-License-Identifier: GPL-2.0
/*
 * A request normally leaves at once. But whoever streams them would then pay for
 * trips through the stack, an ACK and a wake-up of its peer with each. So, like
 * TCP's autocorking, we let those gather briefly.
 *
 * A program is streaming if it keeps ringing in quick succession and has seen
 * nothing in between: it took no completion, and the peer made no request. One
 * that waits for an answer after a few requests is never delayed.
 *
 * A kernel consumer takes its completions as they come, so that says nothing of
 * it. Now and then we leave a post to a worker, which runs when the poster sleeps,
 * and go on doing so while others join it.
 */

#include "engine/cq.h"
#include "engine/sq.h"

#define STREAK		4	/* doorbells, before any is delayed */
#define STREAK_GAP	(100 * NSEC_PER_USEC)

#define FULL_TRUST	15
#define TRIAL_EVERY	128	/* posts with no trust, and half as many for each step up */

#define CORK_REQUESTS	32
#define SHORT_REQUEST	2	/* PSNs */

/* A slow CPU needs longer to post enough: as long as so many lone requests take it. */
#define CORK_COSTS	8
#define CORK_MIN	(40 * NSEC_PER_USEC)
#define CORK_MAX	(4 * NSEC_PER_MSEC)

static bool may_cork(const struct weir_qp *qp)
{
	const struct weir_ring *ring = &qp->sq.ring;
	u32 posted;

	/* In RESET the ring may be gone. */
	if (qp->state != IB_QPS_RTS || weir_qp_is_datagram(qp))
		return false;

	posted = weir_ring_count(ring);
	return posted < weir_ring_capacity(ring) &&
	       posted - (qp->sq.started - ring->tail) < CORK_REQUESTS;
}

static void cork(struct weir_qp *qp, u64 now)
{
	u64 time = CORK_COSTS * (u64)READ_ONCE(qp->req.doorbell.cost);

	weir_task_wake_at(&qp->req.task, now + clamp_t(u64, time, CORK_MIN, CORK_MAX));
}

/* Return how many new PSNs have left. */
static u32 send_now(struct weir_qp *qp, u64 now)
{
	u32 high = qp->req.proto.snd_max;

	qp->req.task.run(qp, now);
	return qp->req.proto.snd_max - high;
}

/* Sending @npsn took from @began until now, with the softirqs that ran at the unlock. */
static void note_time(struct weir_doorbell *bell, u32 npsn, u64 began)
{
	u32 old = READ_ONCE(bell->cost);
	u64 now = ktime_get_ns();

	/* That was no pause of the poster's. */
	WRITE_ONCE(bell->rung_at, now);
	/* We may have been preempted, so the cost rises only by steps. */
	if (npsn <= SHORT_REQUEST)
		WRITE_ONCE(bell->cost, min3(now - began, old ? old + old / 8ULL : U64_MAX,
					    (u64)CORK_MAX));
}

static bool has_news(struct weir_qp *qp)
{
	u32 old = qp->req.doorbell.news;

	qp->req.doorbell.news = weir_cq_consumer_index(qp->sq.cq) + qp->resp.proto.epsn;
	return qp->req.doorbell.news != old;
}

static bool is_streaming(struct weir_doorbell *bell, bool news, u64 now)
{
	if (news || now > READ_ONCE(bell->rung_at) + STREAK_GAP)
		bell->streak = 0;
	WRITE_ONCE(bell->rung_at, now);

	if (bell->streak == STREAK)
		return true;
	bell->streak++;
	return false;
}

/* A user has posted. May sleep. */
int weir_doorbell_ring(struct weir_qp *qp)
{
	u32 npsn = 0;
	int err = 0;
	bool news;
	u64 now;

	if (weir_sq_needs_to_grow(&qp->sq))
		weir_sq_grow(qp);

	weir_qp_lock(qp);
	now = ktime_get_ns();
	news = has_news(qp);
	if (!weir_qp_accepts_sends(qp)) {
		/* They are in the ring already: make the error true. */
		weir_sq_discard(&qp->sq);
		err = -EINVAL;
	} else if (is_streaming(&qp->req.doorbell, news, now) && may_cork(qp)) {
		cork(qp, now);
	} else {
		npsn = send_now(qp, now);
	}
	weir_qp_unlock(qp);

	/* A program that waits for each answer is spared the clock. */
	if (npsn > 1 || (npsn && !news))
		note_time(&qp->req.doorbell, npsn, now);
	return err;
}

static bool expects_company(struct weir_doorbell *bell, u32 started)
{
	if (bell->waiting && bell->started == started) {
		bell->trust = FULL_TRUST;
		return true;
	}

	if (bell->trust && bell->waiting)
		bell->trust--;
	bell->waiting = bell->undelayed >= TRIAL_EVERY >> bell->trust;
	bell->undelayed = bell->waiting ? 0 : bell->undelayed + 1;
	bell->started = started;
	return bell->waiting;
}

/* Will the kernel consumer that is about to post sleep afterwards? */
bool weir_doorbell_may_coalesce(const struct weir_qp *qp)
{
	return in_task() && qp->sq.cq->ibcq.poll_ctx != IB_POLL_DIRECT;
}

/* It has posted, with interrupts on. The QP may have been destroyed since. */
void weir_doorbell_post(struct weir_qp *qp, bool may_coalesce)
{
	u32 npsn = 0;
	u64 now;

	lockdep_assert_in_rcu_read_lock();

	if (!may_coalesce) {
		weir_task_start(&qp->req.task);
		return;
	}

	weir_qp_lock(qp);
	now = ktime_get_ns();
	if (may_cork(qp) && expects_company(&qp->req.doorbell, qp->sq.started)) {
		/* Nothing depends on the worker, which memory reclaim may hold up. */
		schedule_work(&qp->req.doorbell_work);
		cork(qp, now);
	} else {
		npsn = send_now(qp, now);
	}
	weir_qp_unlock(qp);

	if (npsn)
		note_time(&qp->req.doorbell, npsn, now);
}

void weir_doorbell_work(struct work_struct *work)
{
	weir_task_start(&container_of(work, struct weir_requester, doorbell_work)->task);
}
