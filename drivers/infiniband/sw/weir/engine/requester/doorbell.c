// SPDX-License-Identifier: GPL-2.0
/*
 * A request is normally sent at once. But a consumer that streams requests would then pay,
 * for each one, a trip through the stack, an ACK and a wake-up of its peer. So, like TCP's
 * autocorking, we delay such requests briefly to coalesce them.
 *
 * A program is streaming if it rings the doorbell in quick succession and gets no feedback
 * in between: it has polled no completion, and the peer has sent no request. A program
 * that waits for an answer after a few requests is never delayed.
 *
 * A kernel consumer polls its completions as they arrive, so feedback says nothing about
 * it. Instead, we occasionally leave a post to a worker, which runs when the poster
 * sleeps. We keep doing so for as long as further posts join the delayed ones.
 */

#include "engine/cq.h"
#include "engine/requester/doorbell.h"
#include "engine/sq.h"

/* A stream begins after STREAM_MIN_POSTS doorbells, at most STREAM_MAX_GAP apart. */
#define STREAM_MIN_POSTS	4
#define STREAM_MAX_GAP		(100 * NSEC_PER_USEC)

/* At a score of 0, one post is delayed after TRIAL_INTERVAL others. Each point halves that. */
#define MAX_SCORE		15
#define TRIAL_INTERVAL		128

#define MAX_COALESCED		32	/* requests */
#define SHORT_REQUEST_PSNS	2

/*
 * A slow CPU needs longer to post enough requests. So the delay is the time that it takes
 * to send DELAY_SEND_COSTS requests one by one, within these bounds.
 */
#define DELAY_SEND_COSTS	8
#define MIN_DELAY		(40 * NSEC_PER_USEC)
#define MAX_DELAY		(4 * NSEC_PER_MSEC)

static bool doorbell_can_delay(const struct weir_qp *qp)
{
	const struct weir_ring *ring = &qp->sq.ring;
	u32 posted;

	/* In RESET the ring may be gone. */
	if (qp->state != IB_QPS_RTS || weir_qp_is_datagram(qp))
		return false;

	posted = weir_ring_count(ring);
	return posted < weir_ring_capacity(ring) &&
	       posted - (qp->sq.started - ring->tail) < MAX_COALESCED;
}

static void doorbell_delay(struct weir_qp *qp, u64 now)
{
	u64 delay = DELAY_SEND_COSTS * (u64)READ_ONCE(qp->req.doorbell.send_cost);

	weir_task_wake_at(&qp->req.task, now + clamp_t(u64, delay, MIN_DELAY, MAX_DELAY));
}

/* Run the requester, and return how many new PSNs it has sent. */
static u32 doorbell_send_now(struct weir_qp *qp, u64 now)
{
	u32 old_snd_max = qp->req.proto.snd_max;

	qp->req.task.run(qp, now);
	return qp->req.proto.snd_max - old_snd_max;
}

/* Sending @npsn PSNs took from @began until now, including the softirqs run at the unlock. */
static void doorbell_record_send(struct weir_doorbell *bell, u32 npsn, u64 began)
{
	u32 old = READ_ONCE(bell->send_cost);
	u64 now;

	/*
	 * In User-Mode Linux's virtual time, any other reading of the clock advances it. Posts
	 * on all hosts of a fabric would then take turns, at four million a second.
	 */
	local_bh_disable();
	now = ktime_get_ns();
	local_bh_enable();

	/* Time spent in sending must not count as a gap between posts. */
	WRITE_ONCE(bell->last_post, now);
	/* Preemption can inflate a sample, so the cost rises by at most an eighth at a time. */
	if (npsn <= SHORT_REQUEST_PSNS)
		WRITE_ONCE(bell->send_cost,
			   min3(now - began, old ? old + old / 8ULL : U64_MAX, (u64)MAX_DELAY));
}

/* Has the program polled a completion, or the peer sent a request, since the last call? */
static bool doorbell_check_feedback(struct weir_qp *qp)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	u32 old = bell->feedback_seq;

	bell->feedback_seq = weir_cq_consumer_index(qp->sq.cq) + qp->resp.proto.epsn;
	return bell->feedback_seq != old;
}

static bool doorbell_detect_stream(struct weir_doorbell *bell, bool feedback, u64 now)
{
	if (feedback || now > READ_ONCE(bell->last_post) + STREAM_MAX_GAP)
		bell->streak = 0;
	WRITE_ONCE(bell->last_post, now);

	if (bell->streak == STREAM_MIN_POSTS)
		return true;
	bell->streak++;
	return false;
}

/* Handle a user's doorbell. May sleep. */
int weir_doorbell_ring(struct weir_qp *qp)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	u32 npsn = 0;
	int err = 0;
	bool feedback;
	u64 now;

	if (weir_sq_needs_to_grow(&qp->sq))
		weir_sq_grow(qp);

	weir_qp_lock(qp);
	now = ktime_get_ns();
	feedback = doorbell_check_feedback(qp);
	if (!weir_qp_accepts_sends(qp)) {
		/* The requests are already in the ring. Discard them, since the post fails. */
		weir_sq_discard(&qp->sq);
		err = -EINVAL;
	} else if (doorbell_detect_stream(bell, feedback, now) && doorbell_can_delay(qp)) {
		doorbell_delay(qp, now);
	} else {
		npsn = doorbell_send_now(qp, now);
	}
	weir_qp_unlock(qp);

	/* Do not read the clock again for a program that waits for each answer. */
	if (npsn > 1 || (npsn && !feedback))
		doorbell_record_send(bell, npsn, now);
	return err;
}

/*
 * Return true if a kernel consumer's post should be delayed. If @started has not moved
 * since a delayed post, then that post is still unsent and this one has joined it.
 */
static bool doorbell_predict_more_posts(struct weir_doorbell *bell, u32 started)
{
	if (bell->delayed && bell->sq_started == started) {
		bell->score = MAX_SCORE;
		return true;
	}

	if (bell->score && bell->delayed)
		bell->score--;
	bell->delayed = bell->undelayed >= TRIAL_INTERVAL >> bell->score;
	bell->undelayed = bell->delayed ? 0 : bell->undelayed + 1;
	bell->sq_started = started;
	return bell->delayed;
}

/* Will the kernel consumer that is about to post sleep afterwards? */
bool weir_doorbell_may_coalesce(const struct weir_qp *qp)
{
	return in_task() && qp->sq.cq->ibcq.poll_ctx != IB_POLL_DIRECT;
}

/*
 * Handle a kernel consumer's post, with interrupts on. The QP may have been destroyed
 * since the request was put in its ring.
 */
void weir_doorbell_post(struct weir_qp *qp, bool may_coalesce)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	u32 npsn = 0;
	u64 now;

	lockdep_assert_in_rcu_read_lock();

	if (!may_coalesce) {
		weir_task_start(&qp->req.task);
		return;
	}

	weir_qp_lock(qp);
	now = ktime_get_ns();
	if (doorbell_can_delay(qp) && doorbell_predict_more_posts(bell, qp->sq.started)) {
		/* Memory reclaim may hold up the worker, so the timer is set as well. */
		schedule_work(&qp->req.doorbell_work);
		doorbell_delay(qp, now);
	} else {
		npsn = doorbell_send_now(qp, now);
	}
	weir_qp_unlock(qp);

	if (npsn)
		doorbell_record_send(bell, npsn, now);
}

void weir_doorbell_work(struct work_struct *work)
{
	weir_task_start(&container_of(work, struct weir_requester, doorbell_work)->task);
}
