// SPDX-License-Identifier: GPL-2.0
/*
 * The requester's sending side. A request gets its PSNs as it starts. From
 * then on each of its packets follows from the WQE and a PSN alone, so sending
 * again after a loss is no different from sending.
 */

#include "engine/congestion.h"
#include "engine/payload.h"
#include "engine/sq.h"
#include "mem/fastreg.h"
#include "trace.h"

/* A packet to be sent, or a train */
struct choice {
	struct weir_send_wqe *wqe;
	u32 index;		/* of its PSN within the request */
	u32 npsn;		/* of a READ, or of a train */
	u32 starts;		/* left in this run: local operations use no packets */
};

/* Is @key needed in case an unfinished request has to be sent again? */
static bool key_in_use(const struct weir_sq *sq, u32 key)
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

static bool must_wait(const struct weir_qp *qp, const struct weir_send_wqe *wqe)
{
	bool fence = wqe->flags & IB_SEND_FENCE;

	if (wqe->opcode != IB_WR_LOCAL_INV)
		return fence && weir_req_nr_reads(&qp->req.proto);
	if (fence)
		return !weir_sq_is_drained(&qp->sq);
	/* A user can invalidate only windows, and no buffer lies in one. */
	return qp->mem_ctx.kernel && key_in_use(&qp->sq, wqe->imm);
}

/* Check a message's buffers before any of them is used, and give it its PSNs. */
static enum ib_wc_status start_message(struct weir_qp *qp,
				       struct weir_send_wqe *wqe)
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

	/* One packet's copy is check enough, unless an atomic has acted by then. */
	npsn = weir_psn_count(wqe->length, qp->mtu_shift);
	if ((npsn > 1 || weir_wqe_is_atomic(wqe)) &&
	    weir_sge_check(&qp->mem_ctx, wqe->sge, wqe->num_sge,
			   read ? IB_ACCESS_LOCAL_WRITE : WEIR_LOCAL_READ))
		return IB_WC_LOC_PROT_ERR;

	wqe->npsn = npsn;
	return IB_WC_SUCCESS;
}

static enum ib_wc_status start(struct weir_qp *qp, struct weir_send_wqe *wqe)
{
	int err;

	if (!weir_opcode_is_local(wqe->opcode))
		return start_message(qp, wqe);

	if (wqe->opcode == IB_WR_REG_MR)
		err = weir_mr_register(&qp->mem_ctx, wqe->reg.key, wqe->reg.access);
	else if (wqe->opcode == IB_WR_BIND_MW)
		err = weir_mw_bind(&qp->mem_ctx, &wqe->bind);
	else
		err = weir_mr_invalidate(&qp->mem_ctx, wqe->imm);
	return err ? IB_WC_MW_BIND_ERR : IB_WC_SUCCESS;
}

static bool start_next(struct weir_qp *qp, struct choice *next)
{
	struct weir_send_wqe *wqe;

	if (qp->state != IB_QPS_RTS)
		return false;
	wqe = weir_sq_peek(qp);
	if (!wqe || must_wait(qp, wqe))
		return false;
	if (!next->starts) {
		weir_task_kick(&qp->req.task);
		return false;
	}

	next->starts--;
	wqe->psn = qp->req.proto.snd_max;
	wqe->npsn = 0;
	if (wqe->status == IB_WC_SUCCESS)
		wqe->status = start(qp, wqe);
	qp->sq.started++;
	return true;
}

/* The sender may have gone back behind the cursor. */
static void rewind_cursor(struct weir_qp *qp)
{
	const struct weir_req_state *s = &qp->req.proto;
	struct weir_sq *sq = &qp->sq;
	u32 psn = sq->cursor == sq->started ? s->snd_max :
					      weir_sq_at(sq, sq->cursor)->psn;

	if (weir_psn_before(s->snd_nxt, psn))
		sq->cursor = sq->ring.tail;
}

/*
 * The request that holds the next PSN in order. Local operations on the way are
 * done. A failed request stops the queue until its turn to complete.
 */
static struct weir_send_wqe *next_in_order(struct weir_qp *qp, struct choice *next)
{
	struct weir_sq *sq = &qp->sq;

	for (; sq->cursor != sq->started || start_next(qp, next); sq->cursor++) {
		struct weir_send_wqe *wqe = weir_sq_at(sq, sq->cursor);

		if (wqe->status != IB_WC_SUCCESS ||
		    (wqe->npsn && weir_psn_before(qp->req.proto.snd_nxt, wqe->psn + wqe->npsn)))
			return wqe;
	}
	return NULL;
}

/* The request that holds the next PSN to be sent, which is put in @psn */
static struct weir_send_wqe *next_request(struct weir_qp *qp, struct choice *next, u32 *psn)
{
	struct weir_req_state *s = &qp->req.proto;

	for (;;) {
		struct weir_send_wqe *wqe;

		*psn = weir_req_next_psn(s);
		if (!weir_req_has_rtx(s))
			return next_in_order(qp, next);

		wqe = weir_sq_find(&qp->sq, *psn);
		if (wqe->status == IB_WC_SUCCESS)
			return wqe;
		weir_req_drop_rtx(s);
	}
}

/* Return false if nothing may be sent now. */
static bool choose(struct weir_qp *qp, struct choice *next, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	struct weir_send_wqe *wqe;
	u32 psn;

	wqe = next_request(qp, next, &psn);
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

static u8 only_opcode(enum ib_wr_opcode opcode)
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

static void describe_data(const struct weir_qp *qp, const struct choice *next,
			  struct weir_packet *pkt)
{
	const struct weir_send_wqe *wqe = next->wqe;
	u32 index = next->index;
	bool last = index + 1 == wqe->npsn;

	pkt->opcode = weir_opcode_in_message(only_opcode(wqe->opcode), !index, last);
	pkt->payload_len = last ? wqe->length - (index << qp->mtu_shift) :
				  1U << qp->mtu_shift;
	pkt->ack_req = last || weir_req_wants_ack(&qp->req.proto, next->npsn);
	pkt->solicited = last && (wqe->flags & IB_SEND_SOLICITED) &&
			 wqe->opcode != IB_WR_RDMA_WRITE;
	pkt->length = wqe->length;
	pkt->imm = wqe->imm;
}

static void describe_query(const struct weir_qp *qp, const struct choice *next,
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
		pkt->addr += offset;
		pkt->length = min(next->npsn << qp->mtu_shift, wqe->length - offset);
	}
}

/* Return false if the burst must end. */
static bool send_choice(struct weir_qp *qp, struct weir_burst *burst,
			const struct choice *next, u64 now)
{
	struct weir_send_wqe *wqe = next->wqe;
	bool query = weir_wqe_wants_reply(wqe);
	u32 count = query ? 1 : next->npsn;
	struct weir_req_state *s = &qp->req.proto;
	struct weir_cursor cursor __uninitialized;
	struct weir_packet pkt;
	int sent;

	pkt.pkey = WEIR_DEFAULT_PKEY;
	pkt.qpn = qp->remote_qpn;
	pkt.psn = wqe->psn + next->index;
	pkt.addr = wqe->remote.addr;
	pkt.rkey = wqe->remote.rkey;
	if (query)
		describe_query(qp, next, &pkt);
	else
		describe_data(qp, next, &pkt);

	if (!weir_qp_is_reliable(qp)) {
		pkt.opcode |= WEIR_TRANSPORT_UC;
		pkt.ack_req = false;
	} else if (burst->rate && !burst->tx.bytes) {
		/* However slow the pace, the round trip must stay known. */
		pkt.ack_req = true;
		count = 1;
	}

	if (pkt.psn != s->snd_max)
		weir_gso_check_repeat(&qp->req.task, &burst->tx, pkt.psn, next->npsn);

	weir_sq_open(qp, wqe, next->index << qp->mtu_shift, count * pkt.payload_len, &cursor);
	sent = weir_payload_send(burst, &pkt, count, &cursor);
	if (sent == -EAGAIN) {
		/* Each timer brings us here again, so none counts while the page is missing. */
		if (weir_req_depends_on(s, pkt.psn))
			weir_req_page_missing(s);
		return false;
	}
	if (sent <= 0) {
		/* A burst that failed first has left a lone packet's key unchecked. */
		if (sent || weir_sge_check(&qp->mem_ctx, wqe->sge, wqe->num_sge, WEIR_LOCAL_READ))
			wqe->status = IB_WC_LOC_PROT_ERR;
		return false;
	}

	if (pkt.psn != s->snd_max) {
		weir_qp_count(qp, WEIR_RETRANSMITTED);
		qp->flow.totals.retransmitted++;
		trace_weir_retransmit(qp, &pkt);
	}
	weir_req_sent(s, query ? next->npsn : sent, query, pkt.ack_req, now);
	return !weir_burst_is_spent(burst);
}

/* On UC, what has left is done. So is a message that this host has broken. */
static void finish_unreliable(struct weir_qp *qp, const struct weir_send_wqe *wqe,
			      bool dropped, u64 now)
{
	struct weir_req_state *s = &qp->req.proto;
	u32 psn = s->snd_nxt;

	/* Unless nothing at all could be sent, the drop was of earlier messages. */
	if (dropped && wqe && (psn != wqe->psn || psn == s->snd_una))
		psn = wqe->psn + wqe->npsn;

	weir_req_restart(s, psn);
	if (dropped)
		weir_req_defer(s, now + weir_flow_backoff(&qp->flow));
}

static void send_burst(struct weir_qp *qp, struct choice *next, u64 now)
{
	struct weir_burst burst __uninitialized;
	int err;

	if (!weir_burst_begin(&burst, &qp->req.task, now))
		return;
	while (send_choice(qp, &burst, next, now) && choose(qp, next, now))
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
		finish_unreliable(qp, next->wqe, err, now);
	else if (err && err != -EMSGSIZE)
		weir_req_send_failed(&qp->req.proto, burst.tx.first_psn, now,
				     weir_flow_backoff(&qp->flow));
	else if (weir_txq_blocks_sender(&qp->req.task.txq_sender))
		weir_req_queued_locally(&qp->req.proto, now);
}

void weir_requester_run_connected(struct weir_qp *qp, u64 now)
{
	struct weir_task *task = &qp->req.task;
	struct weir_req_state *s = &qp->req.proto;
	struct choice next;
	bool in_flight;
	u32 tail;

	lockdep_assert_held(&qp->lock);

	if (!weir_ooo_queue_is_empty(&qp->req.ooo_queue) ||
	    !weir_fault_queue_is_empty(&qp->req.fault_queue))
		weir_requester_drain_queues(qp, now);
	weir_requester_check_timers(qp, now);
	if (!weir_qp_can_send(qp))
		return;

	/* With nothing in flight, no timer is needed either. */
	if (!weir_ring_count(&qp->sq.ring) && weir_sq_is_drained(&qp->sq))
		return;

	rewind_cursor(qp);
	next.starts = WEIR_WR_BUDGET;
	/* Nothing tells UC when its packets have arrived. */
	in_flight = !weir_qp_is_reliable(qp) || weir_req_in_flight(s);
	if (choose(qp, &next, now) && now >= s->defer_until &&
	    weir_task_may_send_here(task, in_flight))
		send_burst(qp, &next, now);

	/* Local operations get no ACK to finish them, or to start the next. */
	tail = qp->sq.ring.tail;
	weir_requester_complete(qp);
	if (qp->sq.ring.tail != tail && weir_sq_is_drained(&qp->sq) &&
	    weir_ring_count(&qp->sq.ring))
		weir_task_kick(task);

	weir_task_wake_at(task, weir_req_wake_time(s, now));
}
