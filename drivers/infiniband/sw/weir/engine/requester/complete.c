// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: responses, timeouts and completions. */

#include "engine/payload.h"
#include "engine/sq.h"
#include "trace.h"

/* Complete, in order, the requests that are done or have failed. */
void weir_requester_complete(struct weir_qp *qp)
{
	const struct weir_send_wqe *wqe;

	lockdep_assert_held(&qp->lock);

	while (weir_qp_can_send(qp) && (wqe = weir_sq_oldest(&qp->sq))) {
		if (wqe->status != IB_WC_SUCCESS)
			weir_qp_fail_send(qp);
		else if (weir_psn_before(qp->req.proto.snd_una, wqe->psn + wqe->npsn))
			break;
		weir_sq_complete(qp, wqe->status);
	}
}

/* The request that holds the oldest unacknowledged PSN, if the QP still lives. */
static struct weir_send_wqe *oldest_unacked(struct weir_qp *qp)
{
	weir_requester_complete(qp);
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
		weir_requester_complete(qp);
	}
}

/* Where in @wqe's buffers the oldest missing response belongs */
static u32 offset_due(const struct weir_qp *qp, const struct weir_send_wqe *wqe)
{
	return (qp->req.proto.snd_una - wqe->psn) << qp->mtu_shift;
}

static void open_buffers(struct weir_qp *qp, const struct weir_send_wqe *wqe, u32 len,
			 struct weir_cursor *cursor)
{
	weir_cursor_open(cursor, &qp->mem_ctx, wqe->sge, wqe->num_sge, offset_due(qp, wqe), len,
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
		weir_req_page_missing(&qp->req.proto);
		return false;
	}

	wqe->status = status;
	if (status == IB_WC_SUCCESS)
		weir_req_responses_placed(&qp->req.proto, 1, now);
	return true;
}

/*
 * READs see memory in the order in which they were posted. A hole is read again
 * later, so what the requests behind its own have read is of no use.
 */
static bool is_for_oldest(const struct weir_qp *qp, const struct weir_packet *pkt)
{
	const struct weir_send_wqe *wqe = weir_sq_find(&qp->sq, qp->req.proto.snd_una);

	return weir_psn_expand(pkt->psn, qp->req.proto.snd_una) - wqe->psn < wqe->npsn;
}

static void hold(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_req_state *s = &qp->req.proto;

	if (!s->selective || !is_for_oldest(qp, pkt)) {
		weir_req_ooo_dropped(s);
	} else if (!weir_ooo_queue_add(&qp->req.ooo_queue, pkt, s->snd_una)) {
		weir_qp_count(qp, WEIR_NOT_HELD);
		weir_req_ooo_dropped(s);
	}
}

static void note_loss(struct weir_qp *qp, enum weir_req_verdict verdict,
		      enum weir_counter counter)
{
	weir_qp_count(qp, counter);
	trace_weir_loss(qp, verdict);
}

static void apply(struct weir_qp *qp, enum weir_req_verdict verdict)
{
	switch (verdict) {
	case WEIR_REQ_STALE:
		weir_qp_count(qp, WEIR_DUPLICATE_RESPONSE);
		break;
	case WEIR_REQ_NAK:
		note_loss(qp, verdict, WEIR_SEQUENCE_NAKS);
		break;
	case WEIR_REQ_IMPLIED_NAK:
		note_loss(qp, verdict, WEIR_IMPLIED_NAKS);
		break;
	case WEIR_REQ_RNR:
		/* What is sent again now was not lost. */
		weir_gso_check_reset(&qp->req.task.gso_check);
		note_loss(qp, verdict, WEIR_RNR_NAKS);
		break;
	case WEIR_REQ_PROBE:
		note_loss(qp, verdict, WEIR_PROBES);
		break;
	case WEIR_REQ_TIMEOUT:
		note_loss(qp, verdict, WEIR_TIMEOUTS);
		break;
	case WEIR_REQ_FATAL_NAK:
		fail_oldest(qp, nak_status(qp->req.proto.fatal_nak));
		break;
	case WEIR_REQ_NO_RETRIES:
		fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		break;
	case WEIR_REQ_NO_RNR_RETRIES:
		fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		break;
	default:
		break;
	}
	weir_requester_complete(qp);
}

static bool take(struct weir_qp *qp, const struct weir_packet *pkt, const void *note, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	enum weir_req_verdict verdict;
	bool taken = true;

	if (!weir_qp_can_send(qp)) {
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		return true;
	}

	weir_req_set_selective(s, weir_qp_params(qp)->selective);
	if (pkt->opcode == WEIR_OP_ACK)
		verdict = weir_req_on_ack(s, pkt->psn, pkt->syndrome, now);
	else
		verdict = weir_req_on_response(s, pkt->psn, now);

	if (verdict == WEIR_REQ_EXPECTED)
		taken = take_response(qp, pkt, now);
	else if (verdict == WEIR_REQ_OUT_OF_ORDER ||
		 (verdict == WEIR_REQ_IMPLIED_NAK && pkt->opcode != WEIR_OP_ACK))
		hold(qp, pkt);
	apply(qp, verdict);
	return taken;
}

void weir_requester_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (!weir_fault_queue_is_empty(&qp->req.fault_queue) || !take(qp, pkt, NULL, now))
		weir_fault_queue_add(qp, &qp->req.fault_queue, pkt, NULL, 0);
}

/* Take up to @count of weir_rx_middles(), if they go on with a READ. */
void weir_requester_input_middles(struct weir_qp *qp, struct weir_rx *rx, u32 count, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	const struct weir_send_wqe *wqe;
	struct weir_cursor cursor __uninitialized;
	bool ack_req = false;

	lockdep_assert_held(&qp->lock);

	count = min(count, weir_req_middles(s));
	wqe = count ? oldest_unacked(qp) : NULL;
	if (!wqe || !weir_fault_queue_is_empty(&qp->req.fault_queue))
		return;

	open_buffers(qp, wqe, count << qp->mtu_shift, &cursor);
	count = weir_payload_place_middles(qp, rx, WEIR_OP_READ_MIDDLE, s->snd_una, count, &cursor, &ack_req);
	if (count)
		weir_req_responses_placed(s, count, now);
}

/* Take the responses that waited for a page, and the held ones whose turn has come. */
void weir_requester_drain_queues(struct weir_qp *qp, u64 now)
{
	const struct weir_packet *pkt;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	weir_fault_queue_replay(&qp->req.task, &qp->req.fault_queue, take, now);
	while (weir_qp_can_send(qp) &&
	       (pkt = weir_ooo_queue_find(&qp->req.ooo_queue, qp->req.proto.snd_una))) {
		if (!budget--) {
			weir_task_kick(&qp->req.task);
			return;
		}
		if (!take_response(qp, pkt, now))
			return;
		weir_requester_complete(qp);
	}
}

void weir_requester_check_timers(struct weir_qp *qp, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;

	if (weir_req_is_due(s, now))
		apply(qp, weir_req_on_timer(s, weir_txq_blocks_sender(&qp->req.task.txq_sender), now));
}
