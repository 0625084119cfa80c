/* SPDX-License-Identifier: GPL-2.0 */
/* The connected services: RC, and UC, which is RC less its responses. The QP is locked. */
#ifndef WEIR_ENGINE_CONNECTED_H
#define WEIR_ENGINE_CONNECTED_H

#include "engine/qp.h"

/* requester.c sends requests, and acks.c takes what comes back. */
void weir_requester_run(struct weir_qp *qp, u64 now);
void weir_requester_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now);
void weir_requester_take_train(struct weir_qp *qp, struct weir_rx *rx, u32 count, u64 now);
void weir_requester_catch_up(struct weir_qp *qp, u64 now);
void weir_requester_tick(struct weir_qp *qp, u64 now);
void weir_requester_retire(struct weir_qp *qp);

/* responder.c executes requests, and replies.c answers them. */
void weir_responder_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now);
void weir_responder_take_train(struct weir_qp *qp, struct weir_rx *rx, u32 count);
void weir_responder_resume(struct weir_qp *qp, u64 now);
void weir_responder_catch_up(struct weir_qp *qp, u64 now);
void weir_responder_run(struct weir_qp *qp, u64 now);

static inline bool weir_wqe_is_atomic(const struct weir_send_wqe *wqe)
{
	return wqe->opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
	       wqe->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

/* Does data come back for its buffers? */
static inline bool weir_wqe_is_read(const struct weir_send_wqe *wqe)
{
	return wqe->opcode == IB_WR_RDMA_READ || weir_wqe_is_atomic(wqe);
}

/* Does it need a response of its own, rather than an ACK? */
static inline bool weir_wqe_wants_reply(const struct weir_send_wqe *wqe)
{
	return weir_wqe_is_read(wqe) || wqe->opcode == IB_WR_ATOMIC_WRITE ||
	       wqe->opcode == IB_WR_FLUSH;
}

#endif
