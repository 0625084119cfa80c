/* SPDX-License-Identifier: GPL-2.0 */
/* What rdma-core's rxe provider expects of the kernel. */
#ifndef WEIR_UABI_PROVIDER_H
#define WEIR_UABI_PROVIDER_H

#include "uabi/ring.h"
#include "uabi/wqe.h"

#define WEIR_ABI_DRIVER_ID	RDMA_DRIVER_RXE
#define WEIR_ABI_VERSION	2

/* The fixed part of a ring's slots */
#define WEIR_ABI_SEND_HEADER	208
#define WEIR_ABI_RECV_HEADER	40
#define WEIR_ABI_CQE_SIZE	48

void weir_abi_format_ring(struct weir_ring *ring);
void weir_abi_read_send(struct weir_send_wqe *wqe, const void *slot,
			const struct ib_qp_cap *cap, enum ib_qp_type type);
void weir_abi_read_recv(struct weir_recv_wqe *wqe, const void *slot,
			u32 max_sge);
void weir_abi_write_cqe(void *slot, const struct ib_wc *wc);

int weir_abi_respond_ah(struct ib_udata *udata, u32 id);
int weir_abi_respond_cq(struct ib_udata *udata, const struct weir_ring *ring);
int weir_abi_respond_qp(struct ib_udata *udata, const struct weir_ring *sq,
			const struct weir_ring *rq);
int weir_abi_respond_srq(struct ib_udata *udata, const struct weir_ring *ring);
int weir_abi_respond_srq_resize(struct ib_udata *udata, const struct weir_ring *ring);

#endif
