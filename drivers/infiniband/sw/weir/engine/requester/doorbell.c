// SPDX-License-Identifier: GPL-2.0
/*
 * Sent by itself, each request costs a trip through the stack, an ACK and a wake-up of the
 * peer. So requests are gathered, by one rule: expect the poster to do as it did last time.
 * A group leaves as soon as it is as large as the last one, or once a program has posted as
 * many requests as it did before its last wait. So a steady poster is not held up.
 *
 * A group that is not full leaves after a short delay, and the size shrinks. To find a
 * larger size, a trial group waits for all the posts that come within that delay.
 *
 * TCP's rule, to gather only while earlier packets are unacknowledged, does not serve: if
 * both ends share a CPU, the ACK has come before the post returns.
 */

#include "clock_cost.h"
#include "engine/cq.h"
#include "engine/requester/doorbell.h"
#include "engine/sq.h"

/* The longest delay is about the time that it takes to send ten requests one by one. */
#define DELAY_CLOCK_READINGS	4000
#define MAX_DELAY		NSEC_PER_MSEC

/*
 * A trial follows this many posts with no sign that the poster has waited for an answer.
 * A kernel consumer gives no such signs, so its trials must be rare.
 */
#define PROGRAM_STREAK		4
#define KERNEL_STREAK		256

#define MAX_GROUP		32

/* In ns. It is 0 in a simulation, where sending costs nothing. */
static u32 delay __read_mostly;

void weir_doorbell_setup(void)
{
	delay = clock_cost(DELAY_CLOCK_READINGS, MAX_DELAY);
}

/* Has the program paused, polled a completion or got a request since its last group began? */
static bool program_has_waited(struct weir_qp *qp, u64 now)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	u32 old = bell->feedback_seq;

	bell->feedback_seq = weir_cq_consumer_index(qp->sq.cq) + qp->resp.proto.epsn;
	return bell->feedback_seq != old || now > bell->deadline;
}

/* @posts is left from the last group if that was not full. */
static void doorbell_begin_group(struct weir_qp *qp, u64 now)
{
	struct weir_doorbell *bell = &qp->req.doorbell;

	/* One short group may only mean that the poster was preempted. */
	if (bell->posts)
		bell->size = max_t(u8, bell->posts, bell->size * 3 / 4);

	if (qp->mem_ctx.kernel) {
		bell->trial = bell->streak >= KERNEL_STREAK;
		if (bell->trial)
			bell->streak = 0;
	} else if (program_has_waited(qp, now)) {
		bell->trial = false;
		bell->last_streak = bell->streak;
		bell->streak = 0;
		/* Its stream has ended, and it may now be timing single requests. */
		if (bell->posts)
			bell->size = 1;
	} else {
		bell->trial = bell->streak >= PROGRAM_STREAK;
	}
	bell->posts = 0;
	bell->deadline = now + delay;
}

/* Count a post, and return true if it is to wait for more. */
static bool doorbell_gathers(struct weir_qp *qp, u64 now)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	const struct weir_ring *ring = &qp->sq.ring;

	/* In RESET the ring may be gone. */
	if (!delay || qp->state != IB_QPS_RTS || weir_qp_is_datagram(qp))
		return false;

	if (!bell->posts || now >= bell->deadline)
		doorbell_begin_group(qp, now);

	bell->streak++;
	if (++bell->posts < (bell->trial ? MAX_GROUP : bell->size) &&
	    bell->streak != bell->last_streak && weir_ring_count(ring) < weir_ring_capacity(ring))
		return true;

	/* The timer would cut the next group short. */
	if (bell->posts > 1)
		weir_task_forget_timer(&qp->req.task);
	bell->size = max(bell->size, bell->posts);
	bell->posts = 0;
	return false;
}

static void doorbell_handle_post(struct weir_qp *qp)
{
	struct weir_doorbell *bell = &qp->req.doorbell;
	u32 old_snd_max = qp->req.proto.snd_max;
	u64 now = ktime_get_ns();

	lockdep_assert_held(&qp->lock);

	if (doorbell_gathers(qp, now)) {
		weir_task_wake_at(&qp->req.task, bell->deadline);
		return;
	}

	qp->req.task.poster = qp->mem_ctx.kernel ? NULL : current;
	weir_requester_run(qp, now);
	/* The time that these packets take must not pass for a pause of the program. */
	bell->deadline += (u64)(qp->req.proto.snd_max - old_snd_max) * delay / MAX_GROUP;
}

/* Handle a user's doorbell. May sleep. */
int weir_doorbell_ring(struct weir_qp *qp)
{
	int err = 0;

	if (weir_sq_needs_to_grow(&qp->sq))
		weir_sq_grow(qp);

	weir_qp_lock(qp);
	if (weir_qp_accepts_sends(qp)) {
		doorbell_handle_post(qp);
	} else {
		/* The requests are already in the ring. Discard them, since the post fails. */
		weir_sq_discard(&qp->sq);
		err = -EINVAL;
	}
	weir_qp_unlock(qp);
	return err;
}

/*
 * Handle a kernel consumer's post, with interrupts on. The QP may have been destroyed
 * since the request was put in its ring.
 */
void weir_doorbell_post(struct weir_qp *qp)
{
	lockdep_assert_in_rcu_read_lock();

	weir_qp_lock(qp);
	doorbell_handle_post(qp);
	weir_qp_unlock(qp);
}
