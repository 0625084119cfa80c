// SPDX-License-Identifier: GPL-2.0
/* The invariants of a QP between any two runs, whatever its peer has sent. */

#include "mock/mock.h"
#include "proto/requester_internal.h"

static bool is_within(u32 psn, u32 first, u32 last)
{
	return psn - first <= last - first;
}

static void check_marks(const struct weir_req_state *s)
{
	assert(s->snd_max - s->snd_una <= WEIR_SPAN_MAX + WEIR_WINDOW_MAX);
	assert(is_within(s->peer_epsn, s->snd_una, s->snd_max));
	assert(is_within(s->sack_end, s->peer_epsn, s->snd_max));
	assert(is_within(s->snd_nxt, s->sack_end, s->snd_max));
	assert(is_within(s->ack_req_psn, s->snd_una, s->snd_max));
	assert(is_within(s->wnd_limited_psn, s->snd_una, s->snd_max + WEIR_WINDOW_MAX));
	assert(is_within(s->max_at_go_back, s->snd_una, s->snd_max));
	assert(is_within(s->resent_end, s->snd_una, s->snd_max));
	assert(is_within(s->newest_read, s->snd_una, s->snd_max));
	assert(is_within(s->outdated_end, s->snd_una, s->snd_max));
	assert(is_within(s->newest_held, s->snd_una, s->snd_max));
	assert(is_within(s->max_at_probe, s->snd_una, s->snd_max));
	assert(is_within(s->episode.end, s->snd_una, s->snd_max));
}

/* The holes are in order from @psn up to @end, and the summary agrees with them. */
static void check_scoreboard(const struct weir_scoreboard *sb, u32 psn, u32 end)
{
	u32 missing = 0, lost = 0;

	assert(sb->nr <= sb->size);
	for (u32 i = 0; i < sb->nr; i++) {
		const struct weir_hole *hole = &sb->holes[i];

		assert(is_within(hole->psn, psn, end) && hole->psn != end);
		assert(is_within(hole->end, hole->psn + 1, end));
		if (hole->state == WEIR_HOLE_LOST) {
			assert(is_within(hole->next, hole->psn, hole->end - 1));
			lost += hole->end - hole->next;
		}
		missing += hole->end - hole->psn;
		psn = hole->end;
	}
	assert(missing == sb->missing && lost == sb->lost);
}

static void check_requester(const struct weir_req_state *s)
{
	check_marks(s);
	assert(s->flow->window && s->flow->window <= WEIR_WINDOW_MAX);
	assert(s->flow->cc.sent - s->flow->cc.delivered <= weir_req_undelivered(s));
	assert(s->flow->cc.sent - s->flow->cc.delivered >=
	       s->snd_max - s->sack_end + s->requests.missing + s->responses.missing);
	assert(s->flow->cc.reading == !!weir_req_nr_reads(s));
	assert(s->retries <= s->retry_cnt);
	check_scoreboard(&s->responses, s->snd_una, s->peer_epsn);
	check_scoreboard(&s->requests, s->peer_epsn, s->sack_end);
	assert(weir_req_nr_reads(s) <= (s->max_rd_atomic ?: 1));

	if (weir_req_nr_reads(s)) {
		u32 oldest_end = weir_req_read_at(s, s->read_tail)->end;
		u32 newest_end = weir_req_read_at(s, s->read_head - 1)->end;

		assert(is_within(oldest_end, s->snd_una + 1, s->snd_max));
		assert(is_within(newest_end, s->snd_una, s->snd_max));
	} else {
		assert(s->peer_epsn == s->snd_una);
	}
}

static void check_fault_queue(const struct weir_task *task, const struct weir_fault_queue *queue)
{
	if (!weir_fault_queue_is_empty(queue) && !task->work.pending)
		assert(task->fault ? task->fault->busy : task->wake_at != TIME_NEVER);
}

static bool will_run(const struct weir_task *task)
{
	return task->work.pending || task->wake_at != TIME_NEVER ||
	       (task->fault && task->fault->busy);
}

/* Unfinished work must have a timer or a work item, as the next packet may never come. */
static void check_awake(const struct weir_qp *qp)
{
	const struct weir_task *task = &qp->req.task;

	check_fault_queue(&qp->resp.task, &qp->resp.fault_queue);
	check_fault_queue(task, &qp->req.fault_queue);
	assert(!qp->resp.proto.ack_due || will_run(&qp->resp.task));
	if (qp->req.proto.timeout && weir_ring_count(&qp->sq.ring))
		assert(will_run(task));
}

static void check_reply(const struct weir_reply *reply)
{
	assert(is_within(reply->asked_psn, reply->psn, reply->end));
	assert(is_within(reply->asked_end, reply->asked_psn, reply->end));
	assert(is_within(reply->next, reply->asked_psn, reply->asked_end));
	assert(is_within(reply->high, reply->psn, reply->end));
}

static void check_responder(const struct weir_resp_state *r)
{
	assert(r->kept <= r->nr_replies);
	assert(r->head - r->cursor <= r->kept);
	assert((u8)(r->patch_head - r->patch_tail) <= WEIR_MAX_PATCHES);
	assert(r->message || !r->offset);
	assert(r->message != WEIR_IS_WRITE || r->offset < r->write_len);

	for (u32 i = r->cursor; i != r->head; i++)
		check_reply(&r->replies[i % r->nr_replies]);
	for (u8 i = r->patch_tail; i != r->patch_head; i++)
		check_reply(&r->patches[i % WEIR_MAX_PATCHES]);
}

void mock_check(const struct mock *mock)
{
	const struct weir_qp *qp = &mock->qp;
	long queued;

	if (qp->state == IB_QPS_ERR)
		return;

	check_requester(&qp->req.proto);
	check_awake(qp);
	check_responder(&qp->resp.proto);

	/* The rest is digests: a word for each response, and one for each reply. */
	queued = qp->resp.ooo_queue.bytes + qp->req.ooo_queue.bytes + qp->resp.fault_queue.bytes +
		 qp->req.fault_queue.bytes + sizeof(u64) * qp->resp.nr_digests;
	for (u32 i = 0; qp->resp.nr_digests && i < qp->resp.proto.nr_replies; i++)
		queued += qp->resp.proto.replies[i].digests ? sizeof(u64) : 0;
	assert(qp->account->queued_bytes == queued);
}
