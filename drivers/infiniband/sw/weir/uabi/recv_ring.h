/* SPDX-License-Identifier: GPL-2.0 */
/* A ring of receive buffers, a QP's or an SRQ's. Callers serialize each end. */
#ifndef WEIR_UABI_RECV_RING_H
#define WEIR_UABI_RECV_RING_H

#include "uabi/ring.h"
#include "uabi/wqe.h"

int weir_recv_ring_create(struct weir_ring *ring, u32 entries, u32 max_sge,
			  struct ib_ucontext *user);
int weir_recv_ring_post(struct weir_ring *ring, u32 max_sge,
			const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);
bool weir_recv_ring_take(struct weir_ring *ring, struct weir_recv_wqe *wqe,
			 u32 max_sge, u32 datagram_len);

/*
 * Is @wqe too short for a datagram of @len bytes, including the GRH, and so to be kept
 * for a later one? A WQE too short for any datagram is not kept, because it would block
 * its queue.
 */
static inline bool weir_recv_is_too_short(const struct weir_recv_wqe *wqe, u32 len)
{
	u64 room = weir_sge_total(wqe->sge, wqe->num_sge);

	return room < len && room >= sizeof(struct ib_grh);
}

#endif
