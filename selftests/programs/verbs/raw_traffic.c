// SPDX-License-Identifier: GPL-2.0
/* Connections on raw rings, and random valid requests for them. See raw_traffic.h. */

#include "flush.h"
#include "raw_traffic.h"

#define REGION_STRIDE	(32 * KIB)
#define REGION_SKIP	1000		/* so that guard bytes share its pages */
#define RING_ENTRIES	31
#define LOSSY_CLASS	0x20		/* see unprivileged.sh */

struct conn conns[NR_CONNS] = {
	{ IBV_QPT_RC }, { IBV_QPT_RC, true },
	{ IBV_QPT_UC }, { IBV_QPT_UC, true },
	{ IBV_QPT_UD }, { IBV_QPT_UD, true },
};

static struct memory memories[2];

static struct ibv_mr *register_region(struct memory *memory, int index)
{
	struct ibv_mr *mr = ibv_reg_mr(memory->end->pd, memory->start[index], REGION_LEN,
				       ACCESS_ALL | IBV_ACCESS_MW_BIND | IBV_ACCESS_FLUSH_GLOBAL);

	expect(mr);
	return mr;
}

void renew_window(struct memory *memory, int index)
{
	if (memory->windows[index])
		expect_eq(ibv_dealloc_mw(memory->windows[index]), 0);
	memory->windows[index] = ibv_alloc_mw(memory->end->pd, IBV_MW_TYPE_1 + index);
	expect(memory->windows[index]);
	memory->bound &= index;
}

void renew_region(struct memory *memory)
{
	int err = ibv_dereg_mr(memory->regions[1]);

	if (err) {
		expect_eq(err, EBUSY);
		renew_window(memory, 0);
		renew_window(memory, 1);
		expect_eq(ibv_dereg_mr(memory->regions[1]), 0);
	}
	memory->regions[1] = register_region(memory, 1);
}

void renew_ah(struct memory *memory)
{
	if (memory->ah)
		raw_ah_destroy(memory->end, memory->ah_handle);
	memory->ah = raw_ah_create(memory->end, &memory->ah_handle);
}

static void memory_create(struct memory *memory, struct end *end)
{
	memory->end = end;
	fill_guard(end->buf, 2 * REGION_STRIDE);
	for (int i = 0; i < 2; i++) {
		memory->start[i] = end->buf + i * REGION_STRIDE + REGION_SKIP;
		fill(memory->start[i], REGION_LEN, i);
		memory->regions[i] = register_region(memory, i);
		renew_window(memory, i);
	}
	renew_ah(memory);
}

void expect_region_guards(void)
{
	for (int i = 0; i < 4; i++) {
		const u8 *start = memories[i / 2].start[i % 2];

		expect_guard(start - REGION_SKIP, REGION_SKIP);
		expect_guard(start + REGION_LEN, REGION_STRIDE - REGION_SKIP - REGION_LEN);
	}
}

void conn_create(struct conn *conn)
{
	params.type = conn->type;
	for (int i = 0; i < 2; i++) {
		struct side *side = &conn->sides[i];

		side->peer = &conn->sides[!i];
		side->memory = &memories[i];
		side->end = *side->memory->end;
		side->end.peer = &side->peer->end;
		side->end.qp = &side->qp.qp;

		raw_cq_create(&side->cq, &side->end, 4 * RING_ENTRIES);
		if (conn->has_srq)
			raw_srq_create(&side->srq, &side->end, RING_ENTRIES);
		raw_qp_create(&side->qp, &side->cq, conn->has_srq ? &side->srq : NULL);
	}
}

void conn_destroy(struct conn *conn)
{
	for (int i = 0; i < 2; i++) {
		raw_qp_destroy(&conn->sides[i].qp);
		raw_cq_destroy(&conn->sides[i].cq);
		if (conn->has_srq)
			raw_srq_destroy(&conn->sides[i].srq);
	}
}

void conn_connect(struct conn *conn, bool lossy)
{
	struct ibv_qp_attr attr;

	params.type = conn->type;
	params.mtu = one_in(4) ? IBV_MTU_256 : IBV_MTU_1024;
	params.psn = one_in(4) ? PSN_MASK - below(32) : below(PSN_MASK);
	params.rd_atomic = 1 + below(8);

	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++) {
		for (int i = 0; i < 2; i++) {
			struct end *end = &conn->sides[i].end;
			int mask = transition(end, state, &attr);

			attr.ah_attr.grh.traffic_class = lossy ? LOSSY_CLASS : 0;
			expect_eq(ibv_modify_qp(end->qp, &attr, mask), 0);
		}
	}
}

void raw_traffic_init(void)
{
	params.cap = (struct ibv_qp_cap){ RING_ENTRIES, RING_ENTRIES, RAW_SGES, RAW_SGES };
	params.timeout = 8;		/* probes after 1 ms */
	params.rnr_retry = 2;
	params.min_rnr_timer = 12;	/* 0.64 ms */

	memory_create(&memories[0], &req);
	memory_create(&memories[1], &rsp);
	for (int i = 0; i < NR_CONNS; i++)
		conn_create(&conns[i]);
}

struct ring *recv_ring(struct side *side)
{
	return side->qp.rq.buf ? &side->qp.rq : &side->srq.ring;
}

enum ibv_wr_opcode random_opcode(const struct side *side)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM,
		/* Not on UD */
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_BIND_MW, IBV_WR_LOCAL_INV,
		/* Nor on UC */
		IBV_WR_RDMA_READ, IBV_WR_RDMA_READ, IBV_WR_SEND_WITH_INV,
		CAN_FLUSH ? IBV_WR_FLUSH : IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_WRITE,
	};
	enum ibv_qp_type type = side->qp.qp.qp_type;

	return ops[below(type == IBV_QPT_UD ? 2 : type == IBV_QPT_UC ? 6 : ARRAY_SIZE(ops))];
}

/* The range is often at an edge of its region, so that a small corruption takes it outside. */
static struct rxe_sge random_range(const struct memory *memory, int region, u32 len)
{
	u32 room = REGION_LEN - len;
	u32 offset = one_in(3) ? room : one_in(2) ? 0 : below(room + 1) & ~7;

	return (struct rxe_sge) {
		(uintptr_t)memory->start[region] + offset, len, memory->regions[region]->lkey
	};
}

static void build_sges(const struct memory *memory, struct rxe_dma_info *dma, u32 len)
{
	dma->length = len;
	dma->num_sge = 1 + below(RAW_SGES);
	for (u32 i = 0; i < dma->num_sge; i++) {
		u32 part = i + 1 == dma->num_sge ? len : below(len + 1);

		dma->sge[i] = random_range(memory, one_in(4), part);
		len -= part;
	}
}

void build_recv_wqe(struct side *side, struct rxe_recv_wqe *wqe)
{
	build_sges(side->memory, &wqe->dma, REGION_LEN);
}

static void build_binding(struct memory *memory, struct rxe_send_wr *wr)
{
	int index = one_in(3);

	wr->wr.mw.addr = (uintptr_t)memory->start[1];
	wr->wr.mw.length = REGION_LEN;
	wr->wr.mw.mr_lkey = memory->regions[1]->lkey;
	wr->wr.mw.mw_rkey = memory->windows[index]->rkey;
	wr->wr.mw.rkey = memory->windows[index]->rkey;
	wr->wr.mw.access = ACCESS_REMOTE;
	memory->bound |= !index;
}

static void build_target(const struct memory *target, struct rxe_send_wr *wr, u32 len)
{
	bool by_window = target->bound && wr->opcode != IBV_WR_FLUSH && one_in(4);
	struct rxe_sge range = random_range(target, by_window || one_in(4), len);
	u32 rkey = by_window ? target->windows[0]->rkey : range.lkey;

	if (is_atomic(wr->opcode)) {
		wr->wr.atomic.remote_addr = range.addr;
		wr->wr.atomic.rkey = rkey;
		wr->wr.atomic.compare_add = random();
#if CAN_FLUSH
	} else if (wr->opcode == IBV_WR_FLUSH) {
		wr->wr.flush.remote_addr = range.addr;
		wr->wr.flush.rkey = rkey;
		wr->wr.flush.type = IBV_FLUSH_GLOBAL;
#endif
	} else {
		wr->wr.rdma.remote_addr = range.addr;
		wr->wr.rdma.rkey = rkey;
	}
}

static u32 random_length(const struct side *side, enum ibv_wr_opcode op)
{
	static const u32 limits[] = { 2, 48, 48, KIB, 4 * KIB, REGION_LEN };

	if (is_atomic(op) || op == IBV_WR_ATOMIC_WRITE)
		return sizeof(u64);
	return below(side->qp.qp.qp_type == IBV_QPT_UD ? KIB : pick(limits));
}

void build_send_wqe(struct side *side, struct rxe_send_wqe *wqe, enum ibv_wr_opcode op)
{
	const struct memory *target = side->peer->memory;
	struct rxe_send_wr *wr = &wqe->wr;
	u32 len = random_length(side, op);

	wr->opcode = op;
	wr->send_flags = IBV_SEND_SIGNALED | (one_in(8) ? IBV_SEND_FENCE : 0);
	wr->ex.invalidate_rkey = (op == IBV_WR_LOCAL_INV ? side->memory : target)->windows[1]->rkey;
	build_sges(side->memory, &wqe->dma, len);
	if (len <= RAW_SGES * sizeof(struct rxe_sge) && op != IBV_WR_RDMA_READ &&
	    !is_atomic(op) && one_in(2))
		wr->send_flags |= IBV_SEND_INLINE;

	if (side->qp.qp.qp_type == IBV_QPT_UD) {
		wr->wr.ud.ah_num = side->memory->ah;
		wr->wr.ud.remote_qpn = side->peer->qp.qp.qp_num;
		wr->wr.ud.remote_qkey = QKEY;
	} else if (op == IBV_WR_BIND_MW) {
		build_binding(side->memory, wr);
	} else {
		build_target(target, wr, len);
	}
}
