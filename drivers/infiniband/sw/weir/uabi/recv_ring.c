// SPDX-License-Identifier: GPL-2.0
/* A user ring's slots have the provider's layout; a kernel ring's are weir_recv_wqes. */

#include "uabi/provider.h"
#include "uabi/recv_ring.h"

int weir_recv_ring_create(struct weir_ring *ring, u32 entries, u32 max_sge,
			  struct ib_ucontext *user)
{
	size_t header = user ? WEIR_ABI_RECV_HEADER : sizeof(struct weir_recv_wqe);

	return weir_ring_create(ring, entries,
				header + max_sge * sizeof(struct ib_sge), user);
}

static void fill_recv_wqe(struct weir_recv_wqe *wqe, u64 wr_id, const struct ib_sge *sge,
			  u32 n)
{
	wqe->wr_id = wr_id;
	wqe->num_sge = n;
	while (n--)
		wqe->sge[n] = sge[n];
}

int weir_recv_ring_post(struct weir_ring *ring, u32 max_sge,
			const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	const struct ib_recv_wr *next;

	for (; wr; wr = next) {
		struct weir_recv_wqe *wqe = weir_ring_reserve(ring);
		bool invalid = weir_ring_is_user(ring) || (u32)wr->num_sge > max_sge;

		if (invalid || !wqe) {
			*bad_wr = wr;
			return invalid ? -EINVAL : -ENOMEM;
		}
		fill_recv_wqe(wqe, wr->wr_id, wr->sg_list, wr->num_sge);
		/* Read this first: once the request completes, its owner may reuse @wr. */
		next = wr->next;
		weir_ring_produce(ring);
	}
	return 0;
}

/* Move the oldest buffer to @wqe, unless there is none or it is too short for a datagram. */
bool weir_recv_ring_take(struct weir_ring *ring, struct weir_recv_wqe *wqe,
			 u32 max_sge, u32 datagram_len)
{
	const struct weir_recv_wqe *slot = weir_ring_slot(ring, ring->tail);

	if (!weir_ring_count(ring))
		return false;

	if (weir_ring_is_user(ring))
		weir_abi_read_recv(wqe, slot, max_sge);
	else
		fill_recv_wqe(wqe, slot->wr_id, slot->sge, slot->num_sge);
	if (datagram_len && weir_recv_is_too_short(wqe, datagram_len))
		return false;

	weir_ring_consume(ring, 1);
	return true;
}
