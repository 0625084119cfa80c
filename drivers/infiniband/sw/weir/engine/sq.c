// SPDX-License-Identifier: GPL-2.0
/* Taking requests from the send queue, and completing them. */

#include <linux/slab.h>

#include "engine/cq.h"
#include "engine/sq.h"
#include "uabi/provider.h"

/* A user's WQEs are copied only as they start, and no more than this many are in flight. */
#define MAX_COPIES	16384

int weir_sq_init(struct weir_sq *sq, struct ib_qp_init_attr *init,
		 struct ib_ucontext *user)
{
	struct ib_qp_cap *cap = &init->cap;
	u32 room, wqe_size;
	int err;

	/* The provider writes one SGE without checking that there is room. */
	room = max3(cap->max_send_sge, 1U,
		    (u32)DIV_ROUND_UP(cap->max_inline_data, sizeof(struct ib_sge)));
	cap->max_send_sge = room;
	cap->max_inline_data = room * sizeof(struct ib_sge);
	wqe_size = sizeof(struct weir_send_wqe) + cap->max_inline_data;

	err = weir_ring_create(&sq->ring, cap->max_send_wr,
			       user ? WEIR_ABI_SEND_HEADER + cap->max_inline_data :
				      wqe_size, user);
	if (err)
		return err;

	if (user) {
		/* See weir_sq_grow(). */
		sq->wqe_mask = 0;
		sq->wqe_size = wqe_size;
		sq->wqes = kzalloc(wqe_size, GFP_KERNEL_ACCOUNT);
		if (!sq->wqes) {
			weir_ring_destroy(&sq->ring);
			return -ENOMEM;
		}
	} else {
		sq->wqe_mask = sq->ring.mask;
		sq->wqe_size = 1U << sq->ring.shift;
		sq->wqes = weir_ring_slot(&sq->ring, 0);
	}

	spin_lock_init(&sq->post_lock);
	sq->cq = to_weir_cq(init->send_cq);
	sq->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	cap->max_send_wr = weir_ring_capacity(&sq->ring);
	return 0;
}

void weir_sq_cleanup(struct weir_sq *sq)
{
	if (weir_ring_is_user(&sq->ring))
		kvfree(sq->wqes);
	weir_ring_destroy(&sq->ring);
}

/*
 * Make room to start all that a user has posted. May sleep, so the QP is not
 * locked. Without memory the queue still works, with fewer requests in flight.
 */
void weir_sq_grow(struct weir_qp *qp)
{
	struct weir_sq *sq = &qp->sq;
	void *wqes;
	u32 i, n;

	/* A stale count is harmless, because an array of any size works. */
	n = data_race(weir_ring_count(&sq->ring));
	n = roundup_pow_of_two(clamp_t(u32, n, 1, MAX_COPIES));
	if (n <= READ_ONCE(sq->wqe_mask) + 1)
		return;
	wqes = kvcalloc(n, sq->wqe_size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!wqes)
		return;

	weir_qp_lock(qp);
	if (n > sq->wqe_mask + 1) {
		for (i = sq->ring.tail; i != sq->fetched; i++)
			memcpy(wqes + (size_t)(i & (n - 1)) * sq->wqe_size, weir_sq_at(sq, i),
			       sq->wqe_size);
		swap(sq->wqes, wqes);
		WRITE_ONCE(sq->wqe_mask, n - 1);
	}
	weir_qp_unlock(qp);
	kvfree(wqes);
}

/* Return the first request that has not been started, or NULL. */
struct weir_send_wqe *weir_sq_peek(struct weir_qp *qp)
{
	struct weir_sq *sq = &qp->sq;
	struct weir_send_wqe *wqe = weir_sq_at(sq, sq->started);
	u32 taken = sq->fetched - sq->ring.tail;

	lockdep_assert_held(&qp->lock);

	if (sq->fetched != sq->started)
		return wqe;
	if (taken >= weir_ring_count(&sq->ring) || taken > sq->wqe_mask)
		return NULL;

	if (weir_ring_is_user(&sq->ring))
		weir_abi_read_send(wqe, weir_ring_slot(&sq->ring, sq->fetched),
				   &qp->cap, qp->type);
	sq->fetched++;
	return wqe;
}

/* Return the started request that holds @psn, which must be unacknowledged. */
struct weir_send_wqe *weir_sq_find(const struct weir_sq *sq, u32 psn)
{
	u32 first = sq->ring.tail, count = sq->started - first;

	/* Find the last request that begins at or before @psn, since some take no PSN. */
	while (count > 1) {
		u32 half = count / 2;

		if (!weir_psn_before(psn, weir_sq_at(sq, first + half)->psn))
			first += half;
		count -= half;
	}
	return weir_sq_at(sq, first);
}

static enum ib_wc_opcode wr_to_wc_opcode(u32 opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		return IB_WC_COMP_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return IB_WC_FETCH_ADD;
	case IB_WR_ATOMIC_WRITE:
		return IB_WC_ATOMIC_WRITE;
	case IB_WR_FLUSH:
		return IB_WC_FLUSH;
	case IB_WR_BIND_MW:
		return IB_WC_BIND_MW;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

/* Complete the oldest request, which must have been started. */
void weir_sq_complete(struct weir_qp *qp, enum ib_wc_status status)
{
	struct weir_sq *sq = &qp->sq;
	const struct weir_send_wqe *wqe = weir_sq_at(sq, sq->ring.tail);
	bool signal = sq->signal_all || (wqe->flags & IB_SEND_SIGNALED) ||
		      status != IB_WC_SUCCESS;
	struct ib_wc wc = {
		.wr_id		= wqe->wr_id,
		.status		= status,
		.opcode		= wr_to_wc_opcode(wqe->opcode),
		.byte_len	= wqe->length,
	};

	lockdep_assert_held(&qp->lock);

	if (sq->cursor == sq->ring.tail)
		sq->cursor++;
	/* Free the slot first, because a consumer that sees the CQE may post again at once. */
	weir_ring_consume(&sq->ring, 1);
	if (signal)
		weir_qp_complete(qp, sq->cq, &wc, false);
}

/*
 * Flush at most WEIR_WR_BUDGET requests, however fast a user refills the ring. Return true
 * if another run has been scheduled.
 */
bool weir_sq_flush(struct weir_qp *qp)
{
	struct weir_sq *sq = &qp->sq;
	u32 budget = WEIR_WR_BUDGET;

	while (budget--) {
		if (weir_sq_is_drained(sq)) {
			if (!weir_sq_peek(qp))
				return false;
			sq->started++;
		}
		weir_sq_complete(qp, IB_WC_WR_FLUSH_ERR);
	}
	weir_task_kick(&qp->req.task);
	return true;
}

/* Forget all requests, with no completion. */
void weir_sq_discard(struct weir_sq *sq)
{
	weir_ring_consume(&sq->ring, weir_ring_count(&sq->ring));
	sq->cursor = sq->ring.tail;
	sq->started = sq->ring.tail;
	sq->fetched = sq->ring.tail;
}
