/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two ends of a connection, req (the requester) and rsp (the responder), which one
 * process drives; and the helpers that all of the verbs tests share.
 */
#ifndef VERBS_PAIR_H
#define VERBS_PAIR_H

#include <string.h>

#include <infiniband/verbs.h>

#include "harness.h"

#define KIB		1024
#define MIB		(1024 * KIB)
#define BUF_SIZE	(4 * MIB)
#define GUARD		64
#define PORT		1
#define QKEY		0x11223344
#define PSN_MASK	0xffffff
#define RNR_FOREVER	7

#define ACCESS_REMOTE	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_ATOMIC)
#define ACCESS_ALL	(IBV_ACCESS_LOCAL_WRITE | ACCESS_REMOTE)

struct end {
	/* These last as long as the process. */
	struct ibv_context *ctx;
	union ibv_gid gid;
	int gid_index;
	struct ibv_pd *pd;
	u8 *buf;
	struct ibv_mr *mr;
	struct end *peer;

	/* These last for one case. */
	struct ibv_comp_channel *channel;
	struct ibv_cq *scq, *rcq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;

	/* The SRQ of the next QP to be created. Set it only in a copy of req or rsp. */
	struct ibv_srq *srq;
};

/* Each case starts with defaults, and changes them before it makes a QP. */
struct params {
	enum ibv_qp_type type;
	struct ibv_qp_cap cap;
	int cqe;
	int vector;
	bool signal_all;
	u64 send_ops;	/* for the ibv_wr_*() interface */
	unsigned int access;
	enum ibv_mtu mtu;
	u32 psn;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 rd_atomic;
};

/* A signalled request with one SGE, which a case may alter before posting. */
struct work {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

extern struct end req, rsp;
extern struct params params;

/*
 * The size of each end's buffer: BUF_SIZE, unless the program defines a smaller one because
 * pinning is slow on a debug kernel.
 */
extern size_t buf_size;

static inline u32 mtu_bytes(enum ibv_mtu mtu)
{
	return 128U << mtu;
}

static inline bool is_atomic(enum ibv_wr_opcode op)
{
	return op == IBV_WR_ATOMIC_FETCH_AND_ADD ||
	       op == IBV_WR_ATOMIC_CMP_AND_SWP;
}

static inline bool has_immediate(enum ibv_wr_opcode op)
{
	return op == IBV_WR_SEND_WITH_IMM || op == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static inline bool consumes_receive(enum ibv_wr_opcode op)
{
	return op == IBV_WR_SEND || has_immediate(op);
}

void end_open(struct end *end, const char *device, int gid_index);
enum ibv_mtu active_mtu(struct end *end);
void pair_reset(void);

/* Invalidates the pages of @end's buffer in every ODP MR, without losing their data. */
void evict_pages(struct end *end);

/* What these create is destroyed when the case ends. */
void end_create(struct end *end);
struct ibv_pd *pd_create(struct end *end);
struct ibv_mr *mr_create(struct ibv_pd *pd, void *addr, size_t len, int access);
int destroy_ah(void *ah);
int destroy_mr(void *mr);
int destroy_qp(void *qp);

struct ibv_ah_attr path_to_peer(struct end *end);

/* Fills @attr for the usual transition into @state, and returns the attribute mask. */
int transition(struct end *end, enum ibv_qp_state state,
	       struct ibv_qp_attr *attr);
void move_to(struct end *end, enum ibv_qp_state state);
void bring_up(struct end *end, enum ibv_qp_state state);
enum ibv_qp_state qp_state(struct end *end);
void wait_state(struct end *end, enum ibv_qp_state state);

/* Creates both ends and takes them to RTS. */
void pair_connect(void);

/* The request covers @len bytes at @offset of both ends' buffers. */
void work_init(struct work *work, struct end *end, enum ibv_wr_opcode op,
	       u64 id, size_t offset, u32 len);
void work_target(struct work *work, void *addr, u32 rkey);
void post_work(struct end *end, struct work *work);
void post_send(struct end *end, enum ibv_wr_opcode op, u64 id,
	       size_t offset, u32 len);
void post_recv_list(struct end *end, u64 id, struct ibv_sge *sge, int num);
void post_recv(struct end *end, u64 id, size_t offset, u32 len);

struct ibv_wc next_completion(struct ibv_cq *cq);

/* These wait for the next completion, and check that it is the one named. */
struct ibv_wc expect_send(struct end *end, u64 id,
			  enum ibv_wc_status status);
struct ibv_wc expect_recv(struct end *end, u64 id,
			  enum ibv_wc_status status);
void expect_empty(struct ibv_cq *cq);

/*
 * Moves @len bytes from req to rsp (the other way for a READ), and checks the completions,
 * the data and the guard bytes around the data.
 */
void transfer(enum ibv_wr_opcode op, size_t offset, u32 len);

/* The event returned is already acknowledged. */
struct ibv_async_event next_event(struct end *end);
void expect_qp_event(struct end *end, enum ibv_event_type type);
void expect_no_event(struct end *end);

#endif
