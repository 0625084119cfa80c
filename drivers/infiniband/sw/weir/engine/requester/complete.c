// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: responses, timeouts and completions. */

#include <linux/slab.h>

#include "engine/advice.h"
#include "engine/payload.h"
#include "engine/requester/requester.h"
#include "engine/sq.h"
#include "trace.h"

/* A scoreboard is given room for this many more holes before a packet that may open some. */
#define SPARE_HOLES	(2 * WEIR_SACK_BLOCKS)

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

/* Complete what is done. Return the request that holds snd_una, or NULL if none or on failure. */
static struct weir_send_wqe *requester_oldest_unacked(struct weir_qp *qp)
{
	weir_requester_complete(qp);
	return weir_qp_can_send(qp) ? weir_sq_oldest(&qp->sq) : NULL;
}

static enum ib_wc_status nak_to_wc_status(u8 syndrome)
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

static void requester_fail_oldest(struct weir_qp *qp, enum ib_wc_status status)
{
	struct weir_send_wqe *wqe = requester_oldest_unacked(qp);

	if (wqe) {
		wqe->status = status;
		weir_requester_complete(qp);
	}
}

/* Return the offset in @wqe's buffers at which the oldest missing response belongs. */
static u32 next_response_offset(const struct weir_qp *qp, const struct weir_send_wqe *wqe)
{
	return (qp->req.proto.snd_una - wqe->psn) << qp->mtu_shift;
}

static void open_response_buffers(struct weir_qp *qp, const struct weir_send_wqe *wqe, u32 len,
				  struct weir_cursor *cursor)
{
	weir_cursor_open(cursor, &qp->mem_ctx, wqe->sge, wqe->num_sge,
			 next_response_offset(qp, wqe), len, IB_ACCESS_LOCAL_WRITE);
}

/* Copy a response to @wqe's buffers. Return an ib_wc_status, or -EAGAIN for a missing page. */
static int requester_place_response(struct weir_qp *qp, const struct weir_send_wqe *wqe,
				    const struct weir_packet *pkt)
{
	u32 len = min(wqe->length - next_response_offset(qp, wqe), 1U << qp->mtu_shift);
	bool atomic = pkt->opcode == WEIR_OP_ATOMIC_ACK;
	const void *data = pkt->payload;
	struct weir_cursor cursor __uninitialized;
	int err;

	if (!weir_wqe_wants_reply(wqe) || weir_wqe_is_atomic(wqe) != atomic)
		return IB_WC_BAD_RESP_ERR;
	/* Data that comes with a NAK cannot be trusted. */
	if ((weir_packet_flags(pkt) & WEIR_HAS_AETH) &&
	    (pkt->syndrome & WEIR_AETH_KIND) != WEIR_AETH_ACK)
		return IB_WC_BAD_RESP_ERR;
	if (!weir_wqe_is_read(wqe))
		len = 0;

	if (atomic)
		data = &pkt->original;
	else if (pkt->payload_len != len)
		return IB_WC_BAD_RESP_ERR;

	open_response_buffers(qp, wqe, len, &cursor);
	err = weir_cursor_write_and_close(&cursor, data, len);
	if (!err)
		return IB_WC_SUCCESS;
	return err == -EAGAIN ? err : IB_WC_LOC_PROT_ERR;
}

/* Accept the response that is next in sequence. Return false if it must wait for a page. */
static bool requester_accept_response(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_send_wqe *wqe = requester_oldest_unacked(qp);
	int status;

	if (!wqe)
		return true;

	status = requester_place_response(qp, wqe, pkt);
	if (status == -EAGAIN) {
		weir_req_page_missing(&qp->req.proto);
		return false;
	}

	wqe->status = status;
	if (status == IB_WC_SUCCESS)
		weir_req_responses_placed(&qp->req.proto, 1, now);
	return true;
}

/* Most QPs never see a hole, so a scoreboard grows on demand. If it cannot, the QP goes back N. */
static void requester_grow_scoreboard(struct weir_qp *qp, struct weir_scoreboard *sb)
{
	u16 size = 2 * sb->size ?: SPARE_HOLES;
	struct mem_cgroup *old;
	struct weir_hole *holes;

	if (sb->size - sb->nr >= SPARE_HOLES || size > WEIR_MAX_HOLES)
		return;

	old = set_active_memcg(qp->account->memcg);
	holes = kcalloc(size, sizeof(*holes), GFP_NOWAIT | weir_account_gfp(qp->account));
	set_active_memcg(old);
	if (holes)
		kfree(weir_scoreboard_grow(sb, holes, size));
}

/* Return the out-of-order queue, without the responses that a go-back has made useless. */
static struct weir_ooo_queue *requester_ooo_queue(struct weir_qp *qp)
{
	if (weir_req_take_stale(&qp->req.proto))
		weir_ooo_queue_clear(&qp->req.ooo_queue);
	return &qp->req.ooo_queue;
}

static enum weir_req_verdict requester_queue_ooo(struct weir_qp *qp, const struct weir_packet *pkt,
						 u64 now)
{
	struct weir_ooo_queue *queue = requester_ooo_queue(qp);
	struct weir_req_state *s = &qp->req.proto;
	u32 psn = weir_psn_expand(pkt->psn, s->snd_una);

	if (!weir_req_may_hold(s, psn, weir_sq_find(&qp->sq, psn)->psn, weir_packet_copy(pkt)))
		return weir_req_ooo_dropped(s, now);
	if (weir_ooo_queue_add(queue, pkt, s->snd_una) != WEIR_OOO_REFUSED)
		return WEIR_REQ_OK;

	weir_qp_count(qp, WEIR_NOT_HELD);
	return weir_req_ooo_dropped(s, now);
}

static void requester_count_loss(struct weir_qp *qp, enum weir_req_verdict verdict,
				 enum weir_counter counter)
{
	weir_qp_count(qp, counter);
	trace_weir_loss(qp, verdict);
}

static void requester_handle_verdict(struct weir_qp *qp, enum weir_req_verdict verdict)
{
	switch (verdict) {
	case WEIR_REQ_STALE:
		weir_qp_count(qp, WEIR_DUPLICATE_RESPONSE);
		break;
	case WEIR_REQ_NAK:
		requester_count_loss(qp, verdict, WEIR_SEQUENCE_NAKS);
		break;
	case WEIR_REQ_IMPLIED_NAK:
		requester_count_loss(qp, verdict, WEIR_IMPLIED_NAKS);
		break;
	case WEIR_REQ_RNR:
		/* The packets that are retransmitted after an RNR NAK were not lost. */
		weir_gso_check_reset(&qp->req.task.gso_check);
		requester_count_loss(qp, verdict, WEIR_RNR_NAKS);
		break;
	case WEIR_REQ_PROBE:
	case WEIR_REQ_TIMEOUT:
		if (weir_qp_wants_spray(qp))
			weir_advisor_silence(&qp->req.proto.advisor, !qp->congestion.cc.delivered);
		requester_count_loss(qp, verdict,
				     verdict == WEIR_REQ_PROBE ? WEIR_PROBES : WEIR_TIMEOUTS);
		break;
	case WEIR_REQ_FATAL_NAK:
		requester_fail_oldest(qp, nak_to_wc_status(qp->req.proto.fatal_nak));
		break;
	case WEIR_REQ_NO_RETRIES:
		requester_fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		break;
	case WEIR_REQ_NO_RNR_RETRIES:
		requester_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		break;
	default:
		break;
	}
	weir_requester_complete(qp);
}

/* Process an ACK or a response. Return false if it must wait for a page. */
static bool requester_process_packet(struct weir_qp *qp, const struct weir_packet *pkt,
				     const void *meta, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	enum weir_req_verdict verdict;
	bool consumed = true;

	if (!weir_qp_can_send(qp)) {
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		return true;
	}

	weir_req_set_selective(s, weir_qp_params(qp)->selective);
	if (s->selective && weir_req_nr_reads(s) && (pkt->psn ^ s->snd_una) & WEIR_PSN_MASK)
		requester_grow_scoreboard(qp, &s->responses);
	if (pkt->opcode == WEIR_OP_ACK)
		verdict = weir_req_on_ack(s, pkt->psn, pkt->syndrome, now);
	else
		verdict = weir_req_on_response(s, pkt->psn, weir_packet_copy(pkt), now);

	if (verdict == WEIR_REQ_EXPECTED)
		consumed = requester_accept_response(qp, pkt, now);
	else if (verdict == WEIR_REQ_OUT_OF_ORDER)
		verdict = requester_queue_ooo(qp, pkt, now);
	requester_handle_verdict(qp, verdict);
	return consumed;
}

void weir_requester_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (!weir_fault_queue_is_empty(&qp->req.fault_queue) ||
	    !requester_process_packet(qp, pkt, NULL, now))
		weir_fault_queue_add(qp, &qp->req.fault_queue, pkt, NULL, 0);
}

void weir_requester_input_advice(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	enum weir_req_verdict verdict = WEIR_REQ_STALE;
	bool listens = weir_requester_gives_advice(qp);
	struct weir_advice advice;

	lockdep_assert_held(&qp->lock);

	if (!weir_advice_input(qp, pkt, s->snd_una, &advice))
		return;

	weir_req_set_selective(s, weir_qp_params(qp)->selective);
	if (listens && advice.sack.nr_blocks)
		requester_grow_scoreboard(qp, &s->requests);
	if (weir_qp_can_send(qp))
		verdict = weir_req_on_sack(s, &advice, listens, now);
	if (verdict == WEIR_REQ_STALE) {
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		return;
	}

	weir_advice_accepted(qp, &advice);
	requester_handle_verdict(qp, verdict);
}

/* Place up to @count middle packets from @rx, if they continue the current READ. */
void weir_requester_input_middles(struct weir_qp *qp, struct weir_rx *rx, u32 count, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	const struct weir_send_wqe *wqe;
	struct weir_cursor cursor __uninitialized;
	bool ack_req = false;

	lockdep_assert_held(&qp->lock);

	count = min(count, weir_req_middles(s));
	wqe = count ? requester_oldest_unacked(qp) : NULL;
	if (!wqe || !weir_fault_queue_is_empty(&qp->req.fault_queue))
		return;

	open_response_buffers(qp, wqe, count << qp->mtu_shift, &cursor);
	count = weir_payload_place_middles(qp, rx, WEIR_OP_READ_MIDDLE, s->snd_una, count,
					   &cursor, &ack_req);
	if (count)
		weir_req_responses_placed(s, count, now);
}

/* Process the fault queue, and then the out-of-order responses that are now in sequence. */
void weir_requester_drain_queues(struct weir_qp *qp, u64 now)
{
	struct weir_requester *req = &qp->req;
	const struct weir_packet *pkt;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	weir_fault_queue_replay(&req->task, &req->fault_queue, requester_process_packet, now);
	while (weir_qp_can_send(qp) &&
	       (pkt = weir_ooo_queue_find(requester_ooo_queue(qp), req->proto.snd_una))) {
		if (!budget--) {
			weir_task_kick(&req->task);
			return;
		}
		if (!requester_accept_response(qp, pkt, now))
			return;
		weir_requester_complete(qp);
	}
}

void weir_requester_check_timers(struct weir_qp *qp, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	enum weir_req_verdict verdict;
	bool blocked;

	while (weir_req_has_holes(s) && weir_qp_can_send(qp) &&
	       (verdict = weir_req_detect_loss(s, now)) != WEIR_REQ_OK)
		requester_handle_verdict(qp, verdict);
	if (!weir_req_is_due(s, now))
		return;

	blocked = weir_txq_blocks_sender(&qp->req.task.txq_sender);
	requester_handle_verdict(qp, weir_req_on_timer(s, blocked, now));
}
