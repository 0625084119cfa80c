/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_QP_H
#define WEIR_VERBS_QP_H

#include "engine/qp.h"

/* The core frees this without a grace period, so @qp, which is found by RCU, is separate. */
struct weir_verbs_qp {
	struct ib_qp ibqp;
	struct weir_qp *qp;
	bool dying;

	/* Kept only to be queried; under the QP's lock */
	struct rdma_ah_attr ah_attr;
	u8 max_dest_rd_atomic;
};

static inline struct weir_verbs_qp *to_weir_verbs_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct weir_verbs_qp, ibqp);
}

static inline struct weir_qp *to_weir_qp(struct ib_qp *ibqp)
{
	return to_weir_verbs_qp(ibqp)->qp;
}

/*
 * Older cores let netlink reach a QP while they destroy it. If this returns false, the
 * QP stays valid until the RCU read-side section ends.
 */
static inline bool weir_qp_is_dying(struct ib_qp *ibqp)
{
	lockdep_assert_in_rcu_read_lock();

	return READ_ONCE(to_weir_verbs_qp(ibqp)->dying);
}

/* enum ib_mtu counts from 1 for 256 bytes. */
#define WEIR_MTU_SHIFT_BIAS	7

int weir_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_udata *udata);
int weir_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);
int weir_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);

#endif
