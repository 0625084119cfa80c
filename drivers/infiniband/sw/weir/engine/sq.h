/* SPDX-License-Identifier: GPL-2.0 */
/* The consumer's end of a send queue. The QP is locked, except to init, grow and clean up. */
#ifndef WEIR_ENGINE_SQ_H
#define WEIR_ENGINE_SQ_H

#include "engine/qp.h"

static inline struct weir_send_wqe *weir_sq_at(const struct weir_sq *sq, u32 i)
{
	return sq->wqes + (size_t)(i & sq->wqe_mask) * sq->wqe_size;
}

/* Has every request that was started been completed? */
static inline bool weir_sq_is_drained(const struct weir_sq *sq)
{
	return sq->ring.tail == sq->started;
}

static inline struct weir_send_wqe *weir_sq_oldest(const struct weir_sq *sq)
{
	return weir_sq_is_drained(sq) ? NULL : weir_sq_at(sq, sq->ring.tail);
}

/* Has a user posted more requests than @sq->wqes has room for? */
static inline bool weir_sq_needs_to_grow(const struct weir_sq *sq)
{
	/* The answer is only a hint, so no lock is needed. */
	return data_race(weir_ring_count(&sq->ring) > sq->wqe_mask + 1);
}

/* Open @cursor to read a range of @wqe's data. The range must lie within the request. */
static inline void weir_sq_open(struct weir_qp *qp, const struct weir_send_wqe *wqe,
				u32 offset, u32 len, struct weir_cursor *cursor)
{
	if (wqe->flags & IB_SEND_INLINE)
		weir_cursor_open_plain(cursor, wqe->data + offset, len);
	else
		weir_cursor_open(cursor, &qp->mem_ctx, wqe->sge, wqe->num_sge, offset, len,
				 WEIR_LOCAL_READ);
}

int weir_sq_init(struct weir_sq *sq, struct ib_qp_init_attr *init,
		 struct ib_ucontext *user);
void weir_sq_cleanup(struct weir_sq *sq);
void weir_sq_grow(struct weir_qp *qp);
struct weir_send_wqe *weir_sq_peek(struct weir_qp *qp);
struct weir_send_wqe *weir_sq_find(const struct weir_sq *sq, u32 psn);
void weir_sq_complete(struct weir_qp *qp, enum ib_wc_status status);
bool weir_sq_flush(struct weir_qp *qp);
void weir_sq_discard(struct weir_sq *sq);

#endif
