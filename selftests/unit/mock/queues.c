// SPDX-License-Identifier: GPL-2.0
/* Replaces engine/sq.c and engine/rq.c. Completions go to the test's world_*() functions. */

#include "mock/mock.h"

#include "engine/rq.h"
#include "engine/sq.h"

void mock_post(struct mock *mock, const struct weir_send_wqe *wqe, struct ib_sge buffer)
{
	struct weir_sq *sq = &mock->qp.sq;
	struct weir_send_wqe *slot = weir_sq_at(sq, sq->ring.head);

	assert(weir_ring_count(&sq->ring) < MOCK_SQ_SIZE);
	*slot = *wqe;
	slot->length = buffer.length;
	slot->num_sge = 1;
	memcpy(slot + 1, &buffer, sizeof(buffer));
	sq->ring.head++;
}

struct weir_send_wqe *weir_sq_peek(struct weir_qp *qp)
{
	struct weir_sq *sq = &qp->sq;

	return sq->started == sq->ring.head ? NULL : weir_sq_at(sq, sq->started);
}

struct weir_send_wqe *weir_sq_find(const struct weir_sq *sq, u32 psn)
{
	for (u32 i = sq->ring.tail; i != sq->started; i++) {
		struct weir_send_wqe *wqe = weir_sq_at(sq, i);

		if (psn - wqe->psn < wqe->npsn)
			return wqe;
	}
	assert(!"a started request holds the PSN");
}

void weir_sq_complete(struct weir_qp *qp, enum ib_wc_status status)
{
	struct weir_sq *sq = &qp->sq;

	assert(!weir_sq_is_drained(sq));
	if (sq->cursor == sq->ring.tail)
		sq->cursor++;
	world_complete_send(mock_of(qp), weir_sq_at(sq, sq->ring.tail++)->wr_id, status);
}

bool weir_sq_flush(struct weir_qp *qp)
{
	qp->sq.started = qp->sq.ring.head;
	while (!weir_sq_is_drained(&qp->sq))
		weir_sq_complete(qp, IB_WC_WR_FLUSH_ERR);
	return false;
}

/* A test learns of a failed QP from its send queue. */
void weir_rq_flush(struct weir_qp *qp, u64 now)
{
}

bool weir_rq_take(struct weir_qp *qp)
{
	if (!qp->rq.busy && mock_of(qp)->receives) {
		mock_of(qp)->receives--;
		qp->rq.busy = true;
	}
	return qp->rq.busy;
}

void weir_rq_open(struct weir_qp *qp, u32 offset, u32 len, struct weir_cursor *cursor)
{
	assert(qp->rq.busy);
	weir_cursor_open(cursor, &qp->mem_ctx, &mock_of(qp)->recv_buffer, 1, offset, len,
			 IB_ACCESS_LOCAL_WRITE);
}

int weir_rq_scatter(struct weir_qp *qp, u32 offset, const void *buf, u32 len, bool last)
{
	struct weir_cursor cursor;
	int err;

	weir_rq_open(qp, offset, len, &cursor);
	err = weir_cursor_write(&cursor, buf, len);
	if (!err)
		return IB_WC_SUCCESS;
	if (err == -EAGAIN)
		return err;
	return err == -EMSGSIZE ? IB_WC_LOC_LEN_ERR : IB_WC_LOC_PROT_ERR;
}

void weir_rq_complete(struct weir_qp *qp, struct ib_wc *wc, const struct weir_packet *last)
{
	assert(qp->rq.busy);
	qp->rq.busy = false;
	world_complete_recv(mock_of(qp), wc->byte_len, last);
}

void weir_rq_fail(struct weir_qp *qp, enum ib_wc_status status)
{
	assert(qp->rq.busy);
	qp->rq.busy = false;
}

/* No test resets a QP. */
void weir_sq_discard(struct weir_sq *sq)
{
	abort();
}

void weir_rq_discard(struct weir_rq *rq)
{
	abort();
}
