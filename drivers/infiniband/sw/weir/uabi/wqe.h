/* SPDX-License-Identifier: GPL-2.0 */
/* Work requests as the driver keeps them, out of any user's reach. */
#ifndef WEIR_UABI_WQE_H
#define WEIR_UABI_WQE_H

#include "mem/mw.h"

#define WEIR_MAX_SGE	32
#define WEIR_MAX_INLINE	(WEIR_MAX_SGE * sizeof(struct ib_sge))

struct weir_path;

struct weir_send_wqe {
	u64 wr_id;
	u32 opcode;			/* enum ib_wr_opcode */
	enum ib_wc_status status;	/* an error to report when the WQE is reached */
	u8 flags;			/* enum ib_send_flags */
	u8 num_sge;			/* 0 if inline */
	u32 length;
	u32 imm;			/* or a key to invalidate; host order */

	u32 psn;			/* RC: set when it starts */
	u32 npsn;

	union {
		struct {
			u64 addr;
			u64 compare_add;
			u64 swap;
			u32 rkey;
			u32 flush_len;
			u8 flush_type;
			u8 flush_level;
		} remote;
		struct {
			const struct weir_path *path;	/* from the kernel */
			u32 ah;				/* from a user */
			u32 qpn;
			u32 qkey;
		} ud;
		struct {
			u32 key;
			u32 access;
		} reg;
		struct weir_binding bind;
	};

	union {
		DECLARE_FLEX_ARRAY(struct ib_sge, sge);
		DECLARE_FLEX_ARRAY(u8, data);
	};
};

struct weir_recv_wqe {
	u64 wr_id;
	u32 num_sge;
	bool malformed;
	struct ib_sge sge[];
};

/* Is the operation local, with no packet and no data? */
static inline bool weir_opcode_is_local(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_REG_MR || opcode == IB_WR_LOCAL_INV ||
	       opcode == IB_WR_BIND_MW;
}

/* Does a QP of @type support this operation? */
static inline bool weir_opcode_is_allowed(enum ib_wr_opcode opcode,
					  enum ib_qp_type type)
{
	if (type == IB_QPT_RC || opcode == IB_WR_SEND ||
	    opcode == IB_WR_SEND_WITH_IMM)
		return true;
	return type == IB_QPT_UC &&
	       (opcode == IB_WR_RDMA_WRITE || opcode == IB_WR_RDMA_WRITE_WITH_IMM ||
		weir_opcode_is_local(opcode));
}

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

static inline u64 weir_sge_total(const struct ib_sge *sge, unsigned int n)
{
	u64 total = 0;

	while (n--)
		total += sge[n].length;
	return total;
}

#endif
