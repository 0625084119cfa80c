// SPDX-License-Identifier: GPL-2.0
/* What holds between any two runs of a QP, whatever its peer has sent. */

#include "rig/rig.h"

static bool is_within(u32 psn, u32 first, u32 last)
{
	return psn - first <= last - first;
}

static void check_marks(const struct weir_sender *s)
{
	assert(s->high - s->una <= 2 * WEIR_WINDOW_MAX);
	assert(is_within(s->seen, s->una, s->high));
	assert(is_within(s->next, s->seen, s->high));
	assert(is_within(s->asked, s->una, s->high));
	assert(is_within(s->busy, s->una, s->high + WEIR_WINDOW_MAX));
	assert(is_within(s->cut_mark, s->una, s->high));
	assert(is_within(s->back_mark, s->una, s->high));
	assert(is_within(s->hole_mark, s->una, s->high));
	assert(is_within(s->probe_mark, s->una, s->high));
	assert(is_within(s->repeat_mark, s->una, s->high));
}

static void check_sender(const struct weir_sender *s)
{
	check_marks(s);
	assert(s->window.size && s->window.size <= WEIR_WINDOW_MAX);
	assert(s->retries <= s->retry_cnt);
	assert((u8)(s->repair_head - s->repair_tail) <= WEIR_MAX_REPAIRS);
	assert(weir_sender_reads(s) <= (s->max_rd_atomic ?: 1));

	if (weir_sender_reads(s)) {
		assert(is_within(weir_sender_read_at(s, s->read_tail)->end, s->una + 1, s->high));
		assert(is_within(weir_sender_read_at(s, s->read_head - 1)->end, s->una, s->high));
	} else {
		assert(s->seen == s->una);
	}
}

static void check_backlog(const struct weir_task *task, const struct weir_backlog *backlog)
{
	if (!weir_backlog_is_empty(backlog) && !task->work.pending)
		assert(task->pager ? task->pager->busy : task->wake_at != TIME_NEVER);
}

/* Whatever is unfinished must not be left to wait for a packet that may never come. */
static void check_awake(const struct weir_qp *qp)
{
	const struct weir_task *task = &qp->requester;

	check_backlog(&qp->responder, &qp->parked_requests);
	check_backlog(task, &qp->parked_responses);
	if (task->pager && task->pager->busy)
		return;

	if (qp->sender.timeout && weir_ring_count(&qp->sq.ring))
		assert(task->work.pending || task->wake_at != TIME_NEVER);
}

static void check_reply(const struct weir_reply *reply)
{
	assert(is_within(reply->first, reply->psn, reply->end));
	assert(is_within(reply->stop, reply->first, reply->end));
	assert(is_within(reply->next, reply->first, reply->stop));
	assert(is_within(reply->high, reply->psn, reply->end));
}

static void check_receiver(const struct weir_receiver *r)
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

void rig_check(const struct rig *rig)
{
	const struct weir_qp *qp = &rig->qp;

	if (qp->state == IB_QPS_ERR)
		return;

	check_sender(&qp->sender);
	check_awake(qp);
	check_receiver(&qp->receiver);
	assert(qp->account->held_bytes == qp->early_requests.bytes + qp->early_responses.bytes +
					  weir_backlog_bytes(&qp->parked_requests) +
					  weir_backlog_bytes(&qp->parked_responses));
}
