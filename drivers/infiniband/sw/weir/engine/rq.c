// SPDX-License-Identifier: GPL-2.0
/* Taking buffers from the receive queue, filling and completing them. */

#include <linux/slab.h>

#include "engine/cq.h"
#include "engine/rq.h"
#include "engine/srq.h"
#include "uabi/recv_ring.h"

#define POLL_MAX_MS	250

int weir_rq_init(struct weir_rq *rq, struct ib_qp_init_attr *init,
		 struct ib_ucontext *user)
{
	struct ib_qp_cap *cap = &init->cap;
	u32 max_sge = cap->max_recv_sge;
	int err = 0;

	if (init->srq) {
		rq->srq = to_weir_srq(init->srq);
		max_sge = rq->srq->max_sge;
		cap->max_recv_sge = 0;
	}

	rq->wqe = kzalloc(struct_size(rq->wqe, sge, max_sge), GFP_KERNEL_ACCOUNT);
	if (!rq->wqe)
		return -ENOMEM;

	if (!rq->srq)
		err = weir_recv_ring_create(&rq->ring, cap->max_recv_wr, max_sge, user);
	if (err) {
		kfree(rq->wqe);
		return err;
	}

	spin_lock_init(&rq->post_lock);
	rq->cq = to_weir_cq(init->recv_cq);
	cap->max_recv_wr = weir_ring_capacity(&rq->ring);
	return 0;
}

void weir_rq_cleanup(struct weir_rq *rq)
{
	weir_ring_destroy(&rq->ring);
	kfree(rq->wqe);
}

/*
 * Take the next receive buffer, unless one is already current. Return false if none is
 * posted, or if the buffer is too short for a datagram of @datagram_len bytes. Such a
 * buffer is not consumed.
 */
bool weir_rq_take_for(struct weir_qp *qp, u32 datagram_len)
{
	struct weir_rq *rq = &qp->rq;

	lockdep_assert_held(&qp->lock);

	if (rq->busy)
		return !datagram_len || !weir_recv_is_too_short(rq->wqe, datagram_len);

	if (rq->srq)
		rq->busy = weir_srq_take(rq->srq, rq->wqe, datagram_len);
	else
		rq->busy = weir_recv_ring_take(&rq->ring, rq->wqe, qp->cap.max_recv_sge,
					       datagram_len);
	return rq->busy;
}

/* Like weir_rq_take_for(), but accept a buffer of any length. */
bool weir_rq_take(struct weir_qp *qp)
{
	return weir_rq_take_for(qp, 0);
}

/* Open @cursor to write to the current buffer. */
void weir_rq_open(struct weir_qp *qp, u32 offset, u32 len, struct weir_cursor *cursor)
{
	const struct weir_recv_wqe *wqe = qp->rq.wqe;

	weir_cursor_open(cursor, &qp->rq.mem_ctx, wqe->sge, wqe->num_sge, offset, len,
			 IB_ACCESS_LOCAL_WRITE);
}

/* Copy to the current buffer. Return an enum ib_wc_status, or -EAGAIN if a page is missing. */
int weir_rq_scatter(struct weir_qp *qp, u32 offset, const void *buf, u32 len, bool last)
{
	struct weir_cursor cursor __uninitialized;
	int err;

	if (qp->rq.wqe->malformed)
		return IB_WC_LOC_QP_OP_ERR;

	weir_rq_open(qp, offset, len, &cursor);
	cursor.final = last;
	err = weir_cursor_write_and_close(&cursor, buf, len);
	if (!err)
		return IB_WC_SUCCESS;
	if (err == -EAGAIN)
		return err;
	return err == -EMSGSIZE ? IB_WC_LOC_LEN_ERR : IB_WC_LOC_PROT_ERR;
}

static void rq_complete_wqe(struct weir_qp *qp, struct ib_wc *wc, bool solicited)
{
	struct weir_rq *rq = &qp->rq;

	rq->busy = false;
	wc->wr_id = rq->wqe->wr_id;
	weir_qp_complete(qp, rq->cq, wc, solicited);
}

/* Complete the current buffer, adding to @wc what the @last packet says. */
void weir_rq_complete(struct weir_qp *qp, struct ib_wc *wc,
		      const struct weir_packet *last)
{
	unsigned int flags = weir_packet_flags(last);

	wc->opcode = flags & WEIR_IS_WRITE ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV;
	if (flags & WEIR_HAS_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(last->imm);
	} else if (flags & WEIR_HAS_IETH) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = last->imm;
	}
	rq_complete_wqe(qp, wc, last->solicited);
}

void weir_rq_fail(struct weir_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV };

	rq_complete_wqe(qp, &wc, false);
}

/* Flush only the buffer that this QP was filling. The SRQ's others remain for other QPs. */
static void rq_flush_srq_wqe(struct weir_qp *qp)
{
	if (qp->rq.busy)
		weir_rq_fail(qp, IB_WC_WR_FLUSH_ERR);
	if (!qp->rq.reported_last)
		weir_qp_raise_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	qp->rq.reported_last = true;
}

void weir_rq_flush(struct weir_qp *qp, u64 now)
{
	struct weir_rq *rq = &qp->rq;
	u32 n;

	if (rq->srq) {
		rq_flush_srq_wqe(qp);
		return;
	}

	n = weir_ring_count(&rq->ring) + rq->busy;
	if (n > WEIR_WR_BUDGET) {
		n = WEIR_WR_BUDGET;
		weir_task_kick(&qp->resp.task);
	}

	/* Users post receives without a doorbell, so poll the ring for more to flush. */
	if (weir_ring_is_user(&rq->ring)) {
		rq->poll_ms = clamp(n ? 0 : 2 * rq->poll_ms, 1, POLL_MAX_MS);
		weir_task_wake_at(&qp->resp.task, now + rq->poll_ms * NSEC_PER_MSEC);
	}

	for (; n && weir_rq_take(qp); n--)
		weir_rq_fail(qp, IB_WC_WR_FLUSH_ERR);
}

/* Forget all buffers, with no completion. */
void weir_rq_discard(struct weir_rq *rq)
{
	if (!rq->srq)
		weir_ring_consume(&rq->ring, weir_ring_count(&rq->ring));
	rq->busy = false;
	rq->reported_last = false;
	rq->poll_ms = 0;
}
