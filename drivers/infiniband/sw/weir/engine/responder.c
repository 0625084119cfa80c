// SPDX-License-Identifier: GPL-2.0
/*
 * The responder's receiving side: executing requests. Each kind has a
 * function that returns 0, MISSED, or the syndrome of the NAK that it earns.
 */

#include "engine/connected.h"
#include "engine/paging.h"
#include "engine/rq.h"
#include "engine/train.h"

/* A stray packet from the future must not wait for a stream to reach its PSN. */
#define EARLY_LIFE	NSEC_PER_SEC

/* No syndrome: a page is missing, and nothing has happened that could not happen again. */
#define MISSED		0xff

static u8 not_ready(struct weir_qp *qp)
{
	weir_qp_count(qp, WEIR_OUT_OF_BUFFER);
	return WEIR_AETH_RNR | qp->min_rnr_timer;
}

/*
 * The owner learns of a final NAK from a completion if there is one to give.
 * UC has no NAKs, and just loses the message.
 */
static u8 reject(struct weir_qp *qp, u8 syndrome)
{
	bool access = syndrome == WEIR_NAK_ACCESS;

	if (!weir_qp_is_reliable(qp))
		weir_qp_count(qp, WEIR_RX_BAD_KEY);
	else if (qp->rq.busy)
		weir_rq_fail(qp, access ? IB_WC_LOC_ACCESS_ERR :
					  IB_WC_REM_INV_REQ_ERR);
	else
		weir_qp_raise(qp, access ? IB_EVENT_QP_ACCESS_ERR :
					   IB_EVENT_QP_REQ_ERR);
	return syndrome;
}

static u8 no_access(struct weir_qp *qp, int err)
{
	return err == -EAGAIN ? MISSED : reject(qp, WEIR_NAK_ACCESS);
}

static void complete_message(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct ib_wc wc = {
		.byte_len	= qp->receiver.offset + pkt->payload_len,
		.src_qp		= qp->remote_qpn,
	};

	weir_rq_complete(qp, &wc, pkt);
}

static u8 do_send(struct weir_qp *qp, const struct weir_packet *pkt)
{
	unsigned int flags = weir_packet_flags(pkt);
	int status;

	if (!weir_rq_take(qp))
		return not_ready(qp);

	status = weir_rq_scatter(qp, qp->receiver.offset, pkt->payload, pkt->payload_len,
				 flags & WEIR_IS_LAST);
	if (status == -EAGAIN)
		return MISSED;
	if (status != IB_WC_SUCCESS) {
		weir_rq_fail(qp, status);
		return status == IB_WC_LOC_LEN_ERR ? WEIR_NAK_INVALID :
						     WEIR_NAK_OPERATIONAL;
	}

	if ((flags & WEIR_HAS_IETH) && weir_mr_invalidate(&qp->domain, pkt->imm))
		return reject(qp, WEIR_NAK_ACCESS);
	if (flags & WEIR_IS_LAST)
		complete_message(qp, pkt);
	return 0;
}

/* For the next @len bytes of the WRITE in progress. @range must outlive @cursor. */
static void open_target(struct weir_qp *qp, u32 len, struct ib_sge *range,
			struct weir_cursor *cursor)
{
	const struct weir_receiver *r = &qp->receiver;

	*range = (struct ib_sge){ r->write_addr + r->offset, r->write_len - r->offset,
				  r->write_rkey };
	weir_cursor_open(cursor, &qp->domain, range, 1, 0, len, IB_ACCESS_REMOTE_WRITE);
}

static u8 do_write(struct weir_qp *qp, const struct weir_packet *pkt)
{
	const struct weir_receiver *r = &qp->receiver;
	unsigned int flags = weir_packet_flags(pkt);
	struct weir_cursor cursor __uninitialized;
	struct ib_sge range;
	int err;

	if (!(qp->access & IB_ACCESS_REMOTE_WRITE))
		return reject(qp, WEIR_NAK_INVALID);

	/* Write nothing of a message that would run out of its region. */
	if ((flags & WEIR_IS_FIRST) && !(flags & WEIR_IS_LAST) &&
	    weir_mem_check(&qp->domain, r->write_rkey, r->write_addr,
			   r->write_len, IB_ACCESS_REMOTE_WRITE))
		return reject(qp, WEIR_NAK_ACCESS);

	if ((flags & WEIR_HAS_IMM) && !weir_rq_take(qp))
		return not_ready(qp);

	open_target(qp, pkt->payload_len, &range, &cursor);
	err = weir_cursor_write_and_close(&cursor, pkt->payload, pkt->payload_len);
	if (err)
		return no_access(qp, err);

	if (flags & WEIR_IS_LAST)
		weir_qp_count(qp, WEIR_RX_WRITES);
	if (flags & WEIR_HAS_IMM)
		complete_message(qp, pkt);
	return 0;
}

/* The memory is read later, as the responses leave. */
static u8 do_read(struct weir_qp *qp, const struct weir_packet *pkt)
{
	int err;

	if (!(qp->access & IB_ACCESS_REMOTE_READ))
		return reject(qp, WEIR_NAK_INVALID);

	err = weir_mem_reach(&qp->domain, pkt->rkey, pkt->addr, pkt->length, IB_ACCESS_REMOTE_READ);
	if (err)
		return no_access(qp, err);

	weir_qp_count(qp, WEIR_RX_READS);
	return 0;
}

static u8 do_atomic(struct weir_qp *qp, const struct weir_packet *pkt,
		    enum weir_atomic op, u64 *original)
{
	bool write = op == WEIR_ATOMIC_WRITE;
	int err;

	if (!(qp->access & (write ? IB_ACCESS_REMOTE_WRITE : IB_ACCESS_REMOTE_ATOMIC)))
		return reject(qp, WEIR_NAK_INVALID);
	err = weir_mem_atomic(&qp->domain, pkt->rkey, pkt->addr, op,
			      write ? get_unaligned((const u64 *)pkt->payload) : pkt->swap_add,
			      write ? 0 : pkt->compare, original);
	if (err)
		return no_access(qp, err);

	weir_qp_count(qp, WEIR_RX_ATOMICS);
	return 0;
}

/* No MR allows a flush to persistence. */
static u8 do_flush(struct weir_qp *qp, const struct weir_packet *pkt)
{
	int err;

	if (!pkt->flush_type || pkt->flush_level > IB_FLUSH_MR)
		return reject(qp, WEIR_NAK_INVALID);
	if (pkt->flush_type != IB_FLUSH_GLOBAL)
		return reject(qp, WEIR_NAK_ACCESS);

	err = weir_mem_flush(&qp->domain, pkt->rkey, pkt->addr,
			     pkt->flush_level == IB_FLUSH_MR ? 0 : pkt->length);
	return err ? no_access(qp, err) : 0;
}

static u8 do_request(struct weir_qp *qp, const struct weir_packet *pkt, u64 *original)
{
	switch (pkt->opcode) {
	case WEIR_OP_READ:
		return do_read(qp, pkt);
	case WEIR_OP_COMPARE_SWAP:
		return do_atomic(qp, pkt, WEIR_ATOMIC_COMPARE_SWAP, original);
	case WEIR_OP_FETCH_ADD:
		return do_atomic(qp, pkt, WEIR_ATOMIC_FETCH_ADD, original);
	case WEIR_OP_ATOMIC_WRITE:
		return do_atomic(qp, pkt, WEIR_ATOMIC_WRITE, original);
	case WEIR_OP_FLUSH:
		return do_flush(qp, pkt);
	default:
		if (weir_packet_flags(pkt) & WEIR_IS_SEND)
			return do_send(qp, pkt);
		return do_write(qp, pkt);
	}
}

/* Return false if it must wait for a page. */
static bool execute(struct weir_qp *qp, const struct weir_packet *pkt)
{
	u64 original = 0;
	u8 nak = do_request(qp, pkt, &original);

	if (nak == MISSED)
		return false;

	if (!nak)
		weir_receiver_accept(&qp->receiver, pkt, original);
	else if (weir_qp_is_reliable(qp))
		weir_receiver_refuse(&qp->receiver, nak);
	else if (nak == WEIR_NAK_OPERATIONAL)
		weir_qp_fail(qp);
	return true;
}

static void hold(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_receiver *r = &qp->receiver;

	/* After an RNR NAK, every peer sends it all again. */
	if (!weir_qp_params(qp)->selective || r->not_ready)
		return;

	if (weir_hold_put(&qp->early_requests, qp->account, pkt, r->epsn)) {
		r->holding = true;
		qp->early_until = now + EARLY_LIFE;
	} else {
		weir_qp_count(qp, WEIR_NOT_HELD);
	}
}

/* They are few, and needed, so a cgroup that is full pays for them all the same. */
static struct weir_reply *alloc_replies(const struct weir_qp *qp, u32 count)
{
	struct mem_cgroup *old = set_active_memcg(qp->account->memcg);
	struct weir_reply *replies;

	replies = kcalloc(count, sizeof(*replies), GFP_ATOMIC | weir_account_gfp(qp->account));
	set_active_memcg(old);
	return replies;
}

/* Most QPs never serve a READ, and fewer still repeat one, so these come late. */
static bool provide_for_reply(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_receiver *r = &qp->receiver;
	struct weir_reply *replies;

	if ((pkt->psn ^ r->epsn) & WEIR_PSN_MASK) {
		if (r->kept && !r->patches)
			r->patches = alloc_replies(qp, WEIR_MAX_PATCHES);
		return true;
	}
	if (r->nr_replies >= qp->nr_replies || r->closed)
		return true;

	replies = alloc_replies(qp, qp->nr_replies);
	if (!replies)
		return false;
	kfree(weir_receiver_grow(r, replies, qp->nr_replies));
	return true;
}

/* If a reply is waiting for a page, the peer must be told so. */
static void prod(struct weir_qp *qp, const struct weir_packet *pkt)
{
	if (!qp->prodded)
		qp->prod_psn = weir_psn_expand(pkt->psn, qp->receiver.epsn);
	qp->prodded = true;
}

/* Return false if it must wait for a page. */
static bool take_request(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_receiver *r = &qp->receiver;

	if ((weir_packet_flags(pkt) & WEIR_WANTS_REPLY) && !provide_for_reply(qp, pkt)) {
		weir_receiver_refuse(r, not_ready(qp));
		return true;
	}

	switch (weir_receiver_check(r, pkt)) {
	case WEIR_RECEIVER_EXECUTE:
		return execute(qp, pkt);
	case WEIR_RECEIVER_INVALID:
		weir_receiver_refuse(r, reject(qp, WEIR_NAK_INVALID));
		break;
	case WEIR_RECEIVER_DUPLICATE:
		weir_qp_count(qp, WEIR_DUPLICATE_REQUEST);
		prod(qp, pkt);
		break;
	case WEIR_RECEIVER_GAP:
		weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
		hold(qp, pkt, now);
		break;
	case WEIR_RECEIVER_CLOSED:
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		/* The replies before the last NAK are still owed. */
		prod(qp, pkt);
		break;
	}
	return true;
}

static bool take(struct weir_qp *qp, const struct weir_packet *pkt, const void *note, u64 now)
{
	if (weir_qp_is_reliable(qp))
		return take_request(qp, pkt, now);
	if (weir_receiver_check_uc(&qp->receiver, pkt))
		return execute(qp, pkt);

	weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
	return true;
}

static void refuse_for_now(struct weir_qp *qp, u64 now)
{
	struct weir_receiver *r = &qp->receiver;

	if (!r->not_ready || !r->ack_due)
		weir_qp_count(qp, WEIR_FAULT_RNR);
	weir_receiver_refuse(r, weir_fault_rnr(weir_task_waited(&qp->responder, now)));
}

/* @pkt has missed a page. Most faults are over before the peer would notice. */
static void park(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	qp->impatient = false;

	/* One that has had an RNR NAK may have no retry left for silence. */
	if (!qp->receiver.not_ready && weir_backlog_add(qp, &qp->parked_requests, pkt, NULL, 0))
		return;
	if (weir_qp_is_reliable(qp))
		refuse_for_now(qp, now);
}

/* Once the peer repeats itself, more silence would use up its retries. */
static void refuse_parked(struct weir_qp *qp, u64 now)
{
	weir_backlog_clear(qp, &qp->parked_requests);
	refuse_for_now(qp, now);
}

/* @pkt has come while others are parked. Only a repeat need not wait behind them. */
static bool may_overtake(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	const struct weir_receiver *r = &qp->receiver;
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (!weir_qp_is_reliable(qp) || r->closed || weir_psn_before(r->epsn, psn))
		return false;

	prod(qp, pkt);
	if (weir_task_waited(&qp->responder, now)) {
		refuse_parked(qp, now);
		return true;
	}

	/* The fault has just ended. If there is another, the peer will be told then. */
	qp->impatient = true;
	return psn != r->epsn;
}

void weir_responder_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_RTR && !qp->established) {
		qp->established = true;
		weir_qp_raise(qp, IB_EVENT_COMM_EST);
	}

	if (!weir_backlog_is_empty(&qp->parked_requests) && !may_overtake(qp, pkt, now)) {
		weir_backlog_add(qp, &qp->parked_requests, pkt, NULL, 0);
		return;
	}

	if (!take(qp, pkt, NULL, now))
		park(qp, pkt, now);
}

/* Execute the requests that have waited for a page. */
void weir_responder_resume(struct weir_qp *qp, u64 now)
{
	if (!weir_backlog_replay(&qp->responder, &qp->parked_requests, take, now) && qp->impatient)
		refuse_parked(qp, now);
}

/* Take up to @count of weir_rx_middles(), if they go on with a SEND or a WRITE. */
void weir_responder_take_train(struct weir_qp *qp, struct weir_rx *rx, u32 count)
{
	u8 opcode = weir_qp_is_reliable(qp) ? WEIR_TRANSPORT_RC : WEIR_TRANSPORT_UC;
	struct weir_receiver *r = &qp->receiver;
	struct weir_cursor cursor __uninitialized;
	bool ack_req = false;
	struct ib_sge range;

	lockdep_assert_held(&qp->lock);

	count = min(count, weir_receiver_middles(r));
	if (!count || !weir_qp_can_receive(qp))
		return;

	if (r->message == WEIR_IS_SEND && qp->rq.busy) {
		opcode |= WEIR_OP_SEND_MIDDLE;
		weir_rq_open(qp, r->offset, count << qp->mtu_shift, &cursor);
	} else if (r->message == WEIR_IS_WRITE && (qp->access & IB_ACCESS_REMOTE_WRITE)) {
		opcode |= WEIR_OP_WRITE_MIDDLE;
		open_target(qp, count << qp->mtu_shift, &range, &cursor);
	} else {
		return;
	}

	count = weir_train_take(qp, rx, opcode, r->epsn, count, &cursor, &ack_req);
	if (count)
		weir_receiver_accept_middles(r, count, ack_req);
}

static bool can_go_on(const struct weir_qp *qp, u64 now)
{
	return weir_qp_can_receive(qp) && !qp->receiver.closed && !qp->receiver.not_ready &&
	       now < qp->early_until;
}

/* Execute the held requests whose turn has come. */
void weir_responder_catch_up(struct weir_qp *qp, u64 now)
{
	struct weir_hold *early = &qp->early_requests;
	struct weir_receiver *r = &qp->receiver;
	const struct weir_packet *pkt;
	u32 budget = WEIR_HOLD_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (weir_backlog_is_empty(&qp->parked_requests) && can_go_on(qp, now) &&
	       (pkt = weir_hold_find(early, qp->account, r->epsn))) {
		if (!budget--) {
			weir_task_kick(&qp->responder);
			return;
		}
		if (!take_request(qp, pkt, now))
			park(qp, pkt, now);
	}
	if (!weir_backlog_is_empty(&qp->parked_requests))
		return;

	if (can_go_on(qp, now))
		weir_task_wake_at(&qp->responder, qp->early_until);
	else
		weir_hold_clear(early, qp->account);
	weir_receiver_caught_up(r, !weir_hold_is_empty(early));
}
