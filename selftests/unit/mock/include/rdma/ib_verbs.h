/* SPDX-License-Identifier: GPL-2.0 */
/* The names that the engine uses of the RDMA core. Only the states' order matters. */
#ifndef MOCK_RDMA_IB_VERBS_H
#define MOCK_RDMA_IB_VERBS_H

#include <linux/hrtimer.h>
#include <linux/list.h>
#include <linux/spinlock.h>

enum ib_qp_type { IB_QPT_GSI, IB_QPT_RC, IB_QPT_UC, IB_QPT_UD };

enum ib_qp_state {
	IB_QPS_RESET, IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS, IB_QPS_SQD, IB_QPS_SQE, IB_QPS_ERR,
};

enum ib_wr_opcode {
	IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_SEND, IB_WR_SEND_WITH_IMM,
	IB_WR_SEND_WITH_INV, IB_WR_RDMA_READ, IB_WR_ATOMIC_CMP_AND_SWP,
	IB_WR_ATOMIC_FETCH_AND_ADD, IB_WR_ATOMIC_WRITE, IB_WR_FLUSH, IB_WR_LOCAL_INV,
	IB_WR_REG_MR, IB_WR_BIND_MW,
};

enum ib_wc_status {
	IB_WC_SUCCESS, IB_WC_LOC_LEN_ERR, IB_WC_LOC_QP_OP_ERR, IB_WC_LOC_PROT_ERR,
	IB_WC_WR_FLUSH_ERR, IB_WC_MW_BIND_ERR, IB_WC_BAD_RESP_ERR, IB_WC_LOC_ACCESS_ERR,
	IB_WC_REM_INV_REQ_ERR, IB_WC_REM_ACCESS_ERR, IB_WC_REM_OP_ERR, IB_WC_RETRY_EXC_ERR,
	IB_WC_RNR_RETRY_EXC_ERR,
};

enum ib_event_type {
	IB_EVENT_QP_FATAL, IB_EVENT_QP_REQ_ERR, IB_EVENT_QP_ACCESS_ERR, IB_EVENT_COMM_EST,
	IB_EVENT_SQ_DRAINED,
};

#define IB_SEND_FENCE		BIT(0)
#define IB_SEND_SOLICITED	BIT(1)
#define IB_SEND_INLINE		BIT(2)

#define IB_ACCESS_LOCAL_WRITE	BIT(0)
#define IB_ACCESS_REMOTE_WRITE	BIT(1)
#define IB_ACCESS_REMOTE_READ	BIT(2)
#define IB_ACCESS_REMOTE_ATOMIC	BIT(3)
#define IB_ACCESS_FLUSH_GLOBAL	BIT(4)

#define IB_FLUSH_GLOBAL		1
#define IB_FLUSH_MR		1
#define IB_MULTICAST_QPN	0xffffff

#define ib_mtu_enum_to_int(mtu)	(128 << (mtu))
#define ibdev_warn_ratelimited(...)

struct ib_qp_cap {};
struct ib_qp_init_attr;
struct ib_ucontext;

struct ib_sge {
	u64 addr;
	u32 length;
	u32 lkey;
};

struct ib_wc {
	u32 byte_len;
	u32 src_qp;
};

#endif
