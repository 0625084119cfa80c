/* SPDX-License-Identifier: GPL-2.0 */
/* The consumer's end of a receive queue. The QP is locked, except at init and cleanup. */
#ifndef WEIR_ENGINE_RQ_H
#define WEIR_ENGINE_RQ_H

#include "engine/qp.h"

int weir_rq_init(struct weir_rq *rq, struct ib_qp_init_attr *init,
		 struct ib_ucontext *user);
void weir_rq_cleanup(struct weir_rq *rq);
bool weir_rq_take_for(struct weir_qp *qp, u32 datagram_len);
bool weir_rq_take(struct weir_qp *qp);
void weir_rq_open(struct weir_qp *qp, u32 offset, u32 len, struct weir_cursor *cursor);
int weir_rq_scatter(struct weir_qp *qp, u32 offset, const void *buf, u32 len, bool last);
void weir_rq_complete(struct weir_qp *qp, struct ib_wc *wc,
		      const struct weir_packet *last);
void weir_rq_fail(struct weir_qp *qp, enum ib_wc_status status);
void weir_rq_flush(struct weir_qp *qp, u64 now);
void weir_rq_discard(struct weir_rq *rq);

#endif
