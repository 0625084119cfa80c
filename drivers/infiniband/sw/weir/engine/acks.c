// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: responses, timeouts and completions. */

#include "engine/connected.h"
#include "engine/sq.h"
#include "engine/train.h"
#include "trace.h"

/* Complete, in order, the requests that are done or have failed. */
void weir_requester_retire(struct weir_qp *qp)
{
	const struct weir_send_wqe *wqe;

	lockdep_assert_held(&qp->lock);

	while (weir_qp_can_send(qp) && (wqe = weir_sq_oldest(&qp->sq))) {
		if (wqe->status != IB_WC_SUCCESS)
			weir_qp_fail_send(qp);
		else if (weir_psn_before(qp->sender.una, wqe->psn + wqe->npsn))
			break;
		weir_sq_complete(qp, wqe->status);
	}
}

/* The request that holds the oldest unacknowledged PSN, if the QP still lives. */
static struct weir_send_wqe *oldest_unacked(struct weir_qp *qp)
{
	weir_requester_retire(qp);
	return weir_qp_can_send(qp) ? weir_sq_oldest(&qp->sq) : NULL;
}

static enum ib_wc_status nak_status(u8 syndrome)
{
	switch (syndrome) {
	case WEIR_NAK_INVALID:
		return IB_WC_REM_INV_REQ_ERR;
	case WEIR_NAK_ACCESS:
		return IB_WC_REM_ACCESS_ERR;
	case WEIR_NAK_OPERATIONAL:
		return IB_WC_REM_OP_ERR;
	default:
		return IB_WC_BAD_RESP_ERR;
	}
}

static void fail_oldest(struct weir_qp *qp, enum ib_wc_status status)
{
	struct weir_send_wqe *wqe = oldest_unacked(qp);

	if (wqe) {
		wqe->status = status;
		weir_requester_retire(qp);
	}
}

/* Where in @wqe's buffers the oldest missing response belongs */
static u32 offset_due(const struct weir_qp *qp, const struct weir_send_wqe *wqe)
{
	return (qp->sender.una - wqe->psn) << qp->mtu_shift;
}

static void open_buffers(struct weir_qp *qp, const struct weir_send_wqe *wqe, u32 len,
			 struct weir_cursor *cursor)
{
	weir_cursor_open(cursor, &qp->domain, wqe->sge, wqe->num_sge, offset_due(qp, wqe), len,
			 IB_ACCESS_LOCAL_WRITE);
}

/* Return an enum ib_wc_status, or -EAGAIN if a page is missing. */
static int place(struct weir_qp *qp, const struct weir_send_wqe *wqe,
		 const struct weir_packet *pkt)
{
	u32 len = min(wqe->length - offset_due(qp, wqe), 1U << qp->mtu_shift);
	bool atomic = pkt->opcode == WEIR_OP_ATOMIC_ACK;
	const void *data = pkt->payload;
	struct weir_cursor cursor __uninitialized;
	int err;

	if (!weir_wqe_wants_reply(wqe) || weir_wqe_is_atomic(wqe) != atomic)
		return IB_WC_BAD_RESP_ERR;
	/* Data cannot be trusted if it comes with a refusal. */
	if ((weir_packet_flags(pkt) & WEIR_HAS_AETH) &&
	    (pkt->syndrome & WEIR_AETH_KIND) != WEIR_AETH_ACK)
		return IB_WC_BAD_RESP_ERR;
	if (!weir_wqe_is_read(wqe))
		len = 0;

	if (atomic)
		data = &pkt->original;
	else if (pkt->payload_len != len)
		return IB_WC_BAD_RESP_ERR;

	open_buffers(qp, wqe, len, &cursor);
	err = weir_cursor_write_and_close(&cursor, data, len);
	if (!err)
		return IB_WC_SUCCESS;
	return err == -EAGAIN ? err : IB_WC_LOC_PROT_ERR;
}

/* Return false if it must wait for a page. */
static bool take_response(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	struct weir_send_wqe *wqe = oldest_unacked(qp);
	int status;

	if (!wqe)
		return true;

	status = place(qp, wqe, pkt);
	if (status == -EAGAIN) {
		weir_sender_starved(&qp->sender);
		return false;
	}

	wqe->status = status;
	if (status == IB_WC_SUCCESS)
		weir_sender_answered(&qp->sender, 1, now);
	return true;
}

/*
 * READs see memory in the order in which they were posted. A hole is read again
 * later, so what the requests behind its own have read is of no use.
 */
static bool is_for_oldest(const struct weir_qp *qp, const struct weir_packet *pkt)
{
	const struct weir_send_wqe *wqe = weir_sq_find(&qp->sq, qp->sender.una);

	return weir_psn_expand(pkt->psn, qp->sender.una) - wqe->psn < wqe->npsn;
}

static void hold(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_sender *s = &qp->sender;

	if (!s->selective || !is_for_oldest(qp, pkt)) {
		weir_sender_not_held(s);
	} else if (!weir_hold_put(&qp->early_responses, qp->account, pkt, s->una)) {
		weir_qp_count(qp, WEIR_NOT_HELD);
		weir_sender_not_held(s);
	}
}

static void note_loss(struct weir_qp *qp, enum weir_sender_verdict verdict,
		      enum weir_counter counter)
{
	weir_qp_count(qp, counter);
	trace_weir_loss(qp, verdict);
}

static void apply(struct weir_qp *qp, enum weir_sender_verdict verdict)
{
	switch (verdict) {
	case WEIR_SENDER_STALE:
		weir_qp_count(qp, WEIR_DUPLICATE_RESPONSE);
		break;
	case WEIR_SENDER_NAK:
		note_loss(qp, verdict, WEIR_SEQUENCE_NAKS);
		break;
	case WEIR_SENDER_IMPLIED_NAK:
		note_loss(qp, verdict, WEIR_IMPLIED_NAKS);
		break;
	case WEIR_SENDER_RNR:
		/* What is sent again now was not lost. */
		weir_gso_check_reset(&qp->requester.gso_check);
		note_loss(qp, verdict, WEIR_RNR_NAKS);
		break;
	case WEIR_SENDER_PROBE:
		note_loss(qp, verdict, WEIR_PROBES);
		break;
	case WEIR_SENDER_TIMEOUT:
		note_loss(qp, verdict, WEIR_TIMEOUTS);
		break;
	case WEIR_SENDER_REFUSED:
		fail_oldest(qp, nak_status(qp->sender.refusal));
		break;
	case WEIR_SENDER_NO_RETRIES:
		fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		break;
	case WEIR_SENDER_NO_RNR_RETRIES:
		fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		break;
	default:
		break;
	}
	weir_requester_retire(qp);
}

static bool take(struct weir_qp *qp, const struct weir_packet *pkt, const void *note, u64 now)
{
	struct weir_sender *s = &qp->sender;
	enum weir_sender_verdict verdict;
	bool taken = true;

	if (!weir_qp_can_send(qp)) {
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		return true;
	}

	s->selective = weir_qp_params(qp)->selective;
	if (pkt->opcode == WEIR_OP_ACK)
		verdict = weir_sender_ack(s, pkt->psn, pkt->syndrome, now);
	else
		verdict = weir_sender_response(s, pkt->psn, now);

	if (verdict == WEIR_SENDER_EXPECTED)
		taken = take_response(qp, pkt, now);
	else if (verdict == WEIR_SENDER_EARLY ||
		 (verdict == WEIR_SENDER_IMPLIED_NAK && pkt->opcode != WEIR_OP_ACK))
		hold(qp, pkt);
	apply(qp, verdict);
	return taken;
}

void weir_requester_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (!weir_backlog_is_empty(&qp->parked_responses) || !take(qp, pkt, NULL, now))
		weir_backlog_add(qp, &qp->parked_responses, pkt, NULL, 0);
}

/* Take up to @count of weir_rx_middles(), if they go on with a READ. */
void weir_requester_take_train(struct weir_qp *qp, struct weir_rx *rx, u32 count, u64 now)
{
	struct weir_sender *s = &qp->sender;
	const struct weir_send_wqe *wqe;
	struct weir_cursor cursor __uninitialized;
	bool ack_req = false;

	lockdep_assert_held(&qp->lock);

	count = min(count, weir_sender_middles(s));
	wqe = count ? oldest_unacked(qp) : NULL;
	if (!wqe || !weir_backlog_is_empty(&qp->parked_responses))
		return;

	open_buffers(qp, wqe, count << qp->mtu_shift, &cursor);
	count = weir_train_take(qp, rx, WEIR_OP_READ_MIDDLE, s->una, count, &cursor, &ack_req);
	if (count)
		weir_sender_answered(s, count, now);
}

/* Take the responses that waited for a page, and the held ones whose turn has come. */
void weir_requester_catch_up(struct weir_qp *qp, u64 now)
{
	const struct weir_packet *pkt;
	u32 budget = WEIR_HOLD_BUDGET;

	lockdep_assert_held(&qp->lock);

	weir_backlog_replay(&qp->requester, &qp->parked_responses, take, now);
	while (weir_qp_can_send(qp) &&
	       (pkt = weir_hold_find(&qp->early_responses, qp->account, qp->sender.una))) {
		if (!budget--) {
			weir_task_kick(&qp->requester);
			return;
		}
		if (!take_response(qp, pkt, now))
			return;
		weir_requester_retire(qp);
	}
}

void weir_requester_tick(struct weir_qp *qp, u64 now)
{
	struct weir_sender *s = &qp->sender;

	if (weir_sender_is_due(s, now))
		apply(qp, weir_sender_expire(s, weir_lane_holds(&qp->requester.lane), now));
}
