// SPDX-License-Identifier: GPL-2.0
/*
 * The requester's sending side, for RC and UC. A request gets its PSNs when it starts.
 * From then on each of its packets is built from the WQE and a PSN alone, so a
 * retransmission takes the same path as a first transmission.
 */

#include "engine/advice.h"
#include "engine/congestion.h"
#include "engine/payload.h"
#include "engine/requester/requester.h"
#include "engine/sq.h"
#include "mem/fastreg.h"
#include "trace.h"

/* What to send next: one packet, or a run of middle packets */
struct next_send {
	struct weir_send_wqe *wqe;
	u32 index;		/* offset of the first PSN within the request */
	u32 npsn;		/* PSNs that the READ request or the run covers */
	u32 start_budget;	/* WQEs that may still start; local ones use no packets */
};

/* Would an unfinished request need @key if it had to be retransmitted? */
static bool sq_uses_key(const struct weir_sq *sq, u32 key)
{
	u32 i, n;

	for (i = sq->ring.tail; i != sq->started; i++) {
		const struct weir_send_wqe *wqe = weir_sq_at(sq, i);

		for (n = 0; n < wqe->num_sge; n++)
			if (wqe->sge[n].lkey == key)
				return true;
	}
	return false;
}

static bool wqe_is_fenced(const struct weir_qp *qp, const struct weir_send_wqe *wqe)
{
	bool fence = wqe->flags & IB_SEND_FENCE;

	if (wqe->opcode != IB_WR_LOCAL_INV)
		return fence && weir_req_nr_reads(&qp->req.proto);
	if (fence)
		return !weir_sq_is_drained(&qp->sq);
	/* A user can invalidate only memory windows, and no local buffer lies in a window. */
	return qp->mem_ctx.kernel && sq_uses_key(&qp->sq, wqe->imm);
}

/* Check a message's buffers before any of them is used, and give it its PSNs. */
static enum ib_wc_status requester_start_message(struct weir_qp *qp, struct weir_send_wqe *wqe)
{
	bool read = weir_wqe_is_read(wqe);
	u32 npsn;

	if (read && (wqe->flags & IB_SEND_INLINE))
		return IB_WC_LOC_QP_OP_ERR;
	if (weir_wqe_is_atomic(wqe) || wqe->opcode == IB_WR_ATOMIC_WRITE) {
		if (wqe->length < sizeof(u64))
			return IB_WC_LOC_LEN_ERR;
		wqe->length = sizeof(u64);
	}

	/*
	 * A single packet's buffers are checked by its copy. That is too late for an
	 * atomic, which has already changed the peer's memory by then.
	 */
	npsn = weir_psn_count(wqe->length, qp->mtu_shift);
	if ((npsn > 1 || weir_wqe_is_atomic(wqe)) &&
	    weir_sge_check(&qp->mem_ctx, wqe->sge, wqe->num_sge,
			   read ? IB_ACCESS_LOCAL_WRITE : WEIR_LOCAL_READ))
		return IB_WC_LOC_PROT_ERR;

	wqe->npsn = npsn;
	return IB_WC_SUCCESS;
}

static enum ib_wc_status requester_start_wqe(struct weir_qp *qp, struct weir_send_wqe *wqe)
{
	int err;

	if (!weir_opcode_is_local(wqe->opcode))
		return requester_start_message(qp, wqe);

	if (wqe->opcode == IB_WR_REG_MR)
		err = weir_mr_register(&qp->mem_ctx, wqe->reg.key, wqe->reg.access);
	else if (wqe->opcode == IB_WR_BIND_MW)
		err = weir_mw_bind(&qp->mem_ctx, &wqe->bind);
	else
		err = weir_mr_invalidate(&qp->mem_ctx, wqe->imm);
	return err ? IB_WC_MW_BIND_ERR : IB_WC_SUCCESS;
}

static bool requester_start_next_wqe(struct weir_qp *qp, struct next_send *next)
{
	struct weir_send_wqe *wqe;

	if (qp->state != IB_QPS_RTS)
		return false;
	wqe = weir_sq_peek(qp);
	if (!wqe || wqe_is_fenced(qp, wqe))
		return false;
	if (!next->start_budget) {
		weir_task_kick(&qp->req.task);
		return false;
	}

	next->start_budget--;
	wqe->psn = qp->req.proto.snd_max;
	wqe->npsn = 0;
	if (wqe->status == IB_WC_SUCCESS)
		wqe->status = requester_start_wqe(qp, wqe);
	qp->sq.started++;
	return true;
}

/* Go-back-N may have moved snd_nxt back to a request before the cursor. */
static void requester_rewind_cursor(struct weir_qp *qp)
{
	const struct weir_req_state *s = &qp->req.proto;
	struct weir_sq *sq = &qp->sq;
	u32 psn = sq->cursor == sq->started ? s->snd_max :
					      weir_sq_at(sq, sq->cursor)->psn;

	if (weir_psn_before(s->snd_nxt, psn))
		sq->cursor = sq->ring.tail;
}

/*
 * Return the request that holds snd_nxt, executing any local operations on the way. A
 * failed request stops the queue until all requests before it have completed.
 */
static struct weir_send_wqe *requester_next_wqe_in_order(struct weir_qp *qp, struct next_send *next)
{
	struct weir_sq *sq = &qp->sq;

	for (; sq->cursor != sq->started || requester_start_next_wqe(qp, next); sq->cursor++) {
		struct weir_send_wqe *wqe = weir_sq_at(sq, sq->cursor);

		if (wqe->status != IB_WC_SUCCESS ||
		    (wqe->npsn && weir_psn_before(qp->req.proto.snd_nxt, wqe->psn + wqe->npsn)))
			return wqe;
	}
	return NULL;
}

/* Set @psn to the next PSN to send, retransmissions first, and return its request. */
static struct weir_send_wqe *requester_next_wqe(struct weir_qp *qp, struct next_send *next,
						u32 *psn, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;

	for (;;) {
		struct weir_send_wqe *wqe;

		*psn = weir_req_next_psn(s);
		if (!weir_req_has_rtx(s))
			return requester_next_wqe_in_order(qp, next);

		wqe = weir_sq_find(&qp->sq, *psn);
		if (wqe->status == IB_WC_SUCCESS)
			return wqe;
		weir_req_drop_rtx(s, now);
	}
}

/* Fill in @next. Return false if nothing may be sent now. */
static bool requester_select_next(struct weir_qp *qp, struct next_send *next, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	struct weir_send_wqe *wqe;
	u32 psn;

	wqe = requester_next_wqe(qp, next, &psn, now);
	next->wqe = wqe;
	if (!wqe || wqe->status != IB_WC_SUCCESS)
		return false;

	next->index = psn - wqe->psn;
	next->npsn = weir_req_grant(s, weir_wqe_wants_reply(wqe) ? wqe->npsn - next->index : 0,
				    now);
	if (next->npsn && next->index && next->index + 2 < wqe->npsn && !weir_wqe_wants_reply(wqe))
		next->npsn = weir_req_grant_run(s, wqe->npsn - next->index - 1, now);
	return next->npsn;
}

static u8 wr_to_only_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_SEND_WITH_IMM:
		return WEIR_OP_SEND_ONLY_IMM;
	case IB_WR_SEND_WITH_INV:
		return WEIR_OP_SEND_ONLY_INV;
	case IB_WR_RDMA_WRITE:
		return WEIR_OP_WRITE_ONLY;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return WEIR_OP_WRITE_ONLY_IMM;
	default:
		return WEIR_OP_SEND_ONLY;
	}
}

static void fill_data_headers(const struct weir_qp *qp, const struct next_send *next,
			      struct weir_packet *pkt)
{
	const struct weir_send_wqe *wqe = next->wqe;
	u32 index = next->index;
	bool last = index + 1 == wqe->npsn;

	pkt->opcode = weir_opcode_in_message(wr_to_only_opcode(wqe->opcode), !index, last);
	pkt->payload_len = last ? wqe->length - (index << qp->mtu_shift) :
				  1U << qp->mtu_shift;
	pkt->ack_req = last || weir_req_wants_ack(&qp->req.proto, next->npsn);
	pkt->solicited = last && (wqe->flags & IB_SEND_SOLICITED) &&
			 wqe->opcode != IB_WR_RDMA_WRITE;
	pkt->length = wqe->length;
	pkt->imm = wqe->imm;
}

/* Describe a request that gets a response of its own: a READ, an atomic or a flush. */
static void fill_rd_atomic_headers(const struct weir_qp *qp, const struct next_send *next,
				   struct weir_packet *pkt)
{
	const struct weir_send_wqe *wqe = next->wqe;
	u32 offset = next->index << qp->mtu_shift;

	pkt->payload_len = 0;
	pkt->ack_req = true;
	pkt->solicited = false;

	switch (wqe->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
		pkt->opcode = WEIR_OP_COMPARE_SWAP;
		pkt->swap_add = wqe->remote.swap;
		pkt->compare = wqe->remote.compare_add;
		break;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		pkt->opcode = WEIR_OP_FETCH_ADD;
		pkt->swap_add = wqe->remote.compare_add;
		pkt->compare = 0;
		break;
	case IB_WR_ATOMIC_WRITE:
		pkt->opcode = WEIR_OP_ATOMIC_WRITE;
		pkt->length = wqe->length;
		pkt->payload_len = wqe->length;
		break;
	case IB_WR_FLUSH:
		pkt->opcode = WEIR_OP_FLUSH;
		pkt->flush_type = wqe->remote.flush_type;
		pkt->flush_level = wqe->remote.flush_level;
		pkt->length = pkt->flush_level == IB_FLUSH_MR ? 0 : wqe->remote.flush_len;
		break;
	default:
		pkt->opcode = WEIR_OP_READ;
		pkt->ack_req = !weir_req_doubles_read(&qp->req.proto, pkt->psn);
		pkt->addr += offset;
		pkt->length = min(next->npsn << qp->mtu_shift, wqe->length - offset);
	}
}

static void requester_send_double(struct weir_qp *qp, struct weir_burst *burst,
				  const struct weir_packet *pkt)
{
	/* A batch may be lost or delayed as a whole. */
	weir_tx_seal_batch(&burst->tx);
	if (burst->sprays)
		weir_tx_vary_port(&burst->tx, weir_spray_any(&qp->spray));
	if (weir_tx_reserve(&burst->tx, pkt))
		weir_tx_commit(&burst->tx);
}

/* Send what @next describes. Return false if the burst must end. */
static bool requester_send_next(struct weir_qp *qp, struct weir_burst *burst,
				const struct next_send *next, u64 now)
{
	struct weir_send_wqe *wqe = next->wqe;
	bool wants_reply = weir_wqe_wants_reply(wqe);
	u32 count = wants_reply ? 1 : next->npsn;
	struct weir_req_state *s = &qp->req.proto;
	struct weir_cursor cursor __uninitialized;
	struct weir_packet pkt;
	int sent;

	pkt.pkey = WEIR_DEFAULT_PKEY;
	pkt.qpn = qp->remote_qpn;
	pkt.psn = wqe->psn + next->index;
	pkt.addr = wqe->remote.addr;
	pkt.rkey = wqe->remote.rkey;
	if (wants_reply)
		fill_rd_atomic_headers(qp, next, &pkt);
	else
		fill_data_headers(qp, next, &pkt);

	if (!weir_qp_is_reliable(qp)) {
		pkt.opcode |= WEIR_TRANSPORT_UC;
		pkt.ack_req = false;
	} else if (burst->rate && !burst->tx.bytes && !wants_reply) {
		/* Ask for an ACK in each paced burst, to measure the RTT at any rate. */
		pkt.ack_req = true;
		count = 1;
	}

	if (burst->sprays) {
		/* Of what go-back-N repeats, only the first packet is known to be lost. */
		bool lost = pkt.psn != s->snd_max && (weir_req_has_rtx(s) || pkt.psn == s->snd_una);
		u32 run = weir_spray_packets(qp, &burst->tx, pkt.psn, count, lost);

		/* Only the last packet of the whole run was to ask for an ACK. */
		pkt.ack_req &= run == count;
		count = run;
	}
	if (pkt.psn != s->snd_max)
		weir_gso_check_repeat(&qp->req.task, &burst->tx, pkt.psn, next->npsn);

	weir_sq_open(qp, wqe, next->index << qp->mtu_shift, count * pkt.payload_len, &cursor);
	sent = weir_payload_send(burst, &pkt, count, &cursor);
	if (sent == -EAGAIN) {
		/*
		 * Every timeout retries this packet, so timeouts must not use up retries
		 * while its page is missing.
		 */
		if (weir_req_depends_on(s, pkt.psn))
			weir_req_page_missing(s);
		return false;
	}
	if (sent <= 0) {
		/* If the burst failed before the copy, a single packet's key is unchecked. */
		if (sent || weir_sge_check(&qp->mem_ctx, wqe->sge, wqe->num_sge, WEIR_LOCAL_READ))
			wqe->status = IB_WC_LOC_PROT_ERR;
		return false;
	}

	if (pkt.psn != s->snd_max) {
		weir_qp_count(qp, WEIR_RETRANSMITTED);
		qp->flow.totals.retransmitted++;
		trace_weir_retransmit(qp, &pkt);
	}
	if (wants_reply && !next->index && pkt.psn == s->snd_max)
		weir_req_read_begins(s);
	if (wants_reply && !pkt.ack_req)
		requester_send_double(qp, burst, &pkt);
	if (wants_reply)
		weir_req_sent(s, next->npsn, pkt.opcode == WEIR_OP_READ ? pkt.length : 0, true,
			      true, now);
	else
		weir_req_sent(s, sent, sent * pkt.payload_len, false, pkt.ack_req, now);
	return !weir_burst_is_spent(burst);
}

/*
 * On UC a packet is done once it is sent. If this host has dropped part of a message, the
 * rest of the message is skipped.
 */
static void requester_finish_uc_burst(struct weir_qp *qp, const struct weir_send_wqe *wqe,
				      bool dropped, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	u32 psn = s->snd_nxt;

	/*
	 * If @wqe has sent no packet, the drop hit earlier messages and @wqe is kept,
	 * unless the burst could send nothing at all.
	 */
	if (dropped && wqe && (psn != wqe->psn || psn == s->snd_una))
		psn = wqe->psn + wqe->npsn;

	weir_req_restart(s, psn);
	if (dropped)
		weir_req_defer(s, now + weir_flow_backoff(&qp->flow));
}

static void requester_send_burst(struct weir_qp *qp, struct next_send *next, u64 now)
{
	struct weir_requester *req = &qp->req;
	struct weir_burst burst __uninitialized;
	int err;

	if (!weir_burst_begin(&burst, &req->task, &req->proto.advisor, now))
		return;
	while (requester_send_next(qp, &burst, next, now) && requester_select_next(qp, next, now))
		;

	err = weir_burst_end(&burst, now);
	if (err == -EMSGSIZE) {
		ibdev_warn_ratelimited(qp->ibqp->device,
				       "QP %u: path MTU %u exceeds the route's MTU\n",
				       qp->qpn, 1U << qp->mtu_shift);
		/* UC just loses the message. */
		if (weir_qp_is_reliable(qp))
			next->wqe->status = IB_WC_LOC_QP_OP_ERR;
	}

	if (!weir_qp_is_reliable(qp))
		requester_finish_uc_burst(qp, next->wqe, err, now);
	else if (err && err != -EMSGSIZE)
		weir_req_send_failed(&req->proto, burst.tx.first_psn, now,
				     weir_flow_backoff(&qp->flow));
	else if (weir_txq_blocks_sender(&req->task.txq_sender))
		weir_req_queued_locally(&req->proto, now);
}

static noinline void requester_send_advice(struct weir_qp *qp)
{
	struct weir_req_state *s = &qp->req.proto;
	struct weir_advice advice;

	if (!weir_requester_gives_advice(qp)) {
		weir_advisor_cancel(&s->advisor);
		return;
	}

	weir_advisor_take(&s->advisor, s->snd_nxt, &advice);
	weir_advice_send(qp, WEIR_OP_REQUESTER_ADVICE, &advice);
}

void weir_requester_run_connected(struct weir_qp *qp, u64 now)
{
	struct weir_task *task = &qp->req.task;
	struct weir_req_state *s = &qp->req.proto;
	struct next_send next;
	bool in_flight;
	u32 tail;

	lockdep_assert_held(&qp->lock);

	if (!weir_ooo_queue_is_empty(&qp->req.ooo_queue) ||
	    !weir_fault_queue_is_empty(&qp->req.fault_queue))
		weir_requester_drain_queues(qp, now);
	weir_requester_check_timers(qp, now);
	if (!weir_qp_can_send(qp))
		return;

	/* The peer should know that we listen before it sees a retransmission. */
	if (s->advisor.due)
		requester_send_advice(qp);

	/* With nothing in flight, no timer is needed either. */
	if (!weir_ring_count(&qp->sq.ring) && weir_sq_is_drained(&qp->sq))
		return;

	requester_rewind_cursor(qp);
	next.start_budget = WEIR_WR_BUDGET;
	/* Nothing tells UC when its packets have arrived. */
	in_flight = !weir_qp_is_reliable(qp) || weir_req_in_flight(s);
	if (requester_select_next(qp, &next, now) && now >= s->defer_until &&
	    weir_task_may_send_here(task, in_flight))
		requester_send_burst(qp, &next, now);
	if (s->advisor.due)
		requester_send_advice(qp);

	/* Local operations get no ACK that would complete them or start the next request. */
	tail = qp->sq.ring.tail;
	weir_requester_complete(qp);
	if (qp->sq.ring.tail != tail && weir_sq_is_drained(&qp->sq) &&
	    weir_ring_count(&qp->sq.ring))
		weir_task_kick(task);

	weir_task_wake_at(task, weir_req_wake_time(s, now));
}
