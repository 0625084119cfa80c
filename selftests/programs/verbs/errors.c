// SPDX-License-Identifier: GPL-2.0
/* Protection and length errors: what each side reports, and which memory stays untouched. */
#include "pair.h"

#define REGION_START	(4 * KIB + 8)
#define REGION_LEN	3000
#define WATCHED		(16 * KIB)

#define FETCH_ADD	IBV_WR_ATOMIC_FETCH_AND_ADD

enum flaw {
	WRONG_KEY,
	BEFORE_START,
	PAST_END,
	ADDRESS_WRAPS,
	NO_RIGHT,
	OTHER_PD,
	DEREGISTERED,
	NR_FLAWS
};

static const char * const flaw_names[] = {
	[WRONG_KEY] = "wrong key",
	[BEFORE_START] = "before the start",
	[PAST_END] = "past the end",
	[ADDRESS_WRAPS] = "address wraps",
	[NO_RIGHT] = "no right",
	[OTHER_PD] = "other PD",
	[DEREGISTERED] = "deregistered",
};

static u32 length_for(enum ibv_wr_opcode op)
{
	return is_atomic(op) ? 8 : REGION_LEN;
}

static int right_for(enum ibv_wr_opcode op)
{
	if (is_atomic(op))
		return IBV_ACCESS_REMOTE_ATOMIC;
	return op == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ :
					IBV_ACCESS_REMOTE_WRITE;
}

/* Returns an SGE for @len bytes of @end's buffer that is valid except for @flaw. */
static struct ibv_sge flawed_sge(struct end *end, enum flaw flaw, u32 len,
				 int right)
{
	struct ibv_pd *pd = flaw == OTHER_PD ? pd_create(end) : end->pd;
	struct ibv_sge sge = { (uintptr_t)end->buf + REGION_START, len };
	/* An atomic must stay aligned, or it would fail for that reason instead. */
	int access = ACCESS_ALL, shift = len == 8 ? 8 : 1;
	struct ibv_mr *mr;

	step("%s", flaw_names[flaw]);
	if (flaw == NO_RIGHT)
		access = right == IBV_ACCESS_LOCAL_WRITE ?
			 IBV_ACCESS_REMOTE_READ : ACCESS_ALL & ~right;
	mr = ibv_reg_mr(pd, end->buf + REGION_START, len, access);
	expect(mr);
	sge.lkey = right & ACCESS_REMOTE ? mr->rkey : mr->lkey;
	if (flaw == DEREGISTERED)
		expect_eq(ibv_dereg_mr(mr), 0);
	else
		defer(destroy_mr, mr);

	if (flaw == WRONG_KEY)
		sge.lkey ^= 1;
	else if (flaw == BEFORE_START)
		sge.addr -= shift;
	else if (flaw == PAST_END)
		sge.addr += shift;
	else if (flaw == ADDRESS_WRAPS)
		sge.addr = -8ULL;
	return sge;
}

static void connect_guarded(void)
{
	pair_connect();
	fill_guard(req.buf, WATCHED);
	fill_guard(rsp.buf, WATCHED);
}

/*
 * Posts @work, unsignalled, between two good requests. Only the one before it
 * may succeed.
 */
static void expect_failure(struct work *work, enum ibv_wc_status status)
{
	struct work before, after;

	work_init(&before, &req, IBV_WR_RDMA_WRITE, 1, MIB, 8);
	work_init(&after, &req, IBV_WR_RDMA_WRITE, 3, MIB, 8);
	before.wr.next = &work->wr;
	work->wr.wr_id = 2;
	work->wr.send_flags = 0;
	work->wr.next = &after.wr;
	post_work(&req, &before);
	work->wr.next = NULL;

	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_send(&req, 2, status);
	expect_send(&req, 3, IBV_WC_WR_FLUSH_ERR);
	wait_state(&req, IBV_QPS_ERR);
}

static void expect_outside_region_untouched(struct end *end, u32 len)
{
	expect_guard(end->buf, REGION_START);
	expect_guard(end->buf + REGION_START + len, KIB);
}

static void local_protection(long op)
{
	bool fetches = op == IBV_WR_RDMA_READ || is_atomic(op);
	u32 len = length_for(op);
	struct work work;

	for (enum flaw flaw = 0; flaw < NR_FLAWS; flaw++) {
		/* Every region may be read locally. */
		if (flaw == NO_RIGHT && !fetches)
			continue;
		connect_guarded();
		fill(rsp.buf, len, flaw);
		post_recv(&rsp, 9, 0, len);
		work_init(&work, &req, op, 0, 0, len);
		work.sge = flawed_sge(&req, flaw, len, IBV_ACCESS_LOCAL_WRITE);
		expect_failure(&work, IBV_WC_LOC_PROT_ERR);

		expect_outside_region_untouched(&req, flaw == PAST_END ? len : 0);
		expect_empty(rsp.rcq);
		expect_eq(qp_state(&rsp), IBV_QPS_RTS);
	}
}

static void violate_access(enum ibv_wr_opcode op, enum flaw flaw)
{
	u32 len = length_for(op);
	struct ibv_sge target;
	struct work work;

	connect_guarded();
	fill(req.buf, len, flaw);
	post_recv(&rsp, 9, 0, 0);
	target = flawed_sge(&rsp, flaw, len, right_for(op));
	work_init(&work, &req, op, 0, 0, len);
	work_target(&work, (void *)(uintptr_t)target.addr, target.lkey);
	if (is_atomic(op))
		work.wr.wr.atomic.compare_add = 1;

	expect_failure(&work, IBV_WC_REM_ACCESS_ERR);
	expect_outside_region_untouched(&rsp, flaw == PAST_END ? len : 0);
	wait_state(&rsp, IBV_QPS_ERR);
}

static void remote_access(long op)
{
	for (enum flaw flaw = 0; flaw < NR_FLAWS; flaw++) {
		violate_access(op, flaw);
		expect_recv(&rsp, 9, IBV_WC_WR_FLUSH_ERR);
	}
}

/* No receive is involved that could complete in error, so the responder gets an event. */
static void remote_access_event(long op)
{
	violate_access(op, WRONG_KEY);
	expect_qp_event(&rsp, IBV_EVENT_QP_ACCESS_ERR);
	expect_no_event(&rsp);
	expect_no_event(&req);
}

static void refuse_by_qp(long op)
{
	struct work work;

	params.access &= ~right_for(op);
	connect_guarded();
	fill(req.buf, length_for(op), op);
	work_init(&work, &req, op, 1, 0, length_for(op));
	if (is_atomic(op))
		work.wr.wr.atomic.compare_add = 1;
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_guard(rsp.buf, length_for(op));
	wait_state(&req, IBV_QPS_ERR);
	wait_state(&rsp, IBV_QPS_ERR);
}

static void refuse_by_qp_event(long op)
{
	refuse_by_qp(op);
	expect_qp_event(&rsp, IBV_EVENT_QP_REQ_ERR);
}

/* The library's ibv_post_send() refuses this; ibv_wr_*() lets it through. */
static void misaligned_atomic(long unused)
{
	struct ibv_qp_ex *qp;

	params.send_ops = IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
	connect_guarded();
	qp = ibv_qp_to_qp_ex(req.qp);
	ibv_wr_start(qp);
	qp->wr_id = 1;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_atomic_fetch_add(qp, rsp.mr->rkey, (uintptr_t)rsp.buf + 4, 1);
	ibv_wr_set_sge(qp, req.mr->lkey, (uintptr_t)req.buf, 8);
	expect_eq(ibv_wr_complete(qp), 0);

	expect_send(&req, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_guard(rsp.buf, GUARD);
	wait_state(&rsp, IBV_QPS_ERR);
}

static void receive_protection(long unused)
{
	struct ibv_sge sge;
	struct work work;

	for (enum flaw flaw = 0; flaw < NR_FLAWS; flaw++) {
		connect_guarded();
		fill(req.buf, REGION_LEN, flaw);
		sge = flawed_sge(&rsp, flaw, REGION_LEN, IBV_ACCESS_LOCAL_WRITE);
		post_recv_list(&rsp, 8, &sge, 1);
		post_recv(&rsp, 9, 0, REGION_LEN);

		work_init(&work, &req, IBV_WR_SEND, 0, 0, REGION_LEN);
		expect_failure(&work, IBV_WC_REM_OP_ERR);
		expect_recv(&rsp, 8, IBV_WC_LOC_PROT_ERR);
		expect_recv(&rsp, 9, IBV_WC_WR_FLUSH_ERR);
		wait_state(&rsp, IBV_QPS_ERR);
		expect_outside_region_untouched(&rsp, flaw == PAST_END ?
						      REGION_LEN : 0);
	}
}

static void receive_too_short(long room)
{
	struct work work;

	connect_guarded();
	fill(req.buf, room + 1, room);
	post_recv(&rsp, 8, REGION_START, room);
	post_recv(&rsp, 9, 0, room + 1);

	work_init(&work, &req, IBV_WR_SEND, 0, 0, room + 1);
	expect_failure(&work, IBV_WC_REM_INV_REQ_ERR);
	expect_recv(&rsp, 8, IBV_WC_LOC_LEN_ERR);
	expect_recv(&rsp, 9, IBV_WC_WR_FLUSH_ERR);
	wait_state(&rsp, IBV_QPS_ERR);
	expect_outside_region_untouched(&rsp, room);
}

/* The two lengths add up to 8 in 32 bits. */
static void message_too_long(long unused)
{
	struct ibv_sge sge[2] = {
		{ (uintptr_t)req.buf, 0x80000004, req.mr->lkey },
		{ (uintptr_t)req.buf, 0x80000004, req.mr->lkey },
	};
	struct work work;

	params.cap.max_send_sge = 2;
	connect_guarded();
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 0, 0, 8);
	work.wr.sg_list = sge;
	work.wr.num_sge = 2;
	expect_failure(&work, IBV_WC_LOC_LEN_ERR);
}

static void remote_write_needs_local_write(long right)
{
	struct ibv_mr *mr = ibv_reg_mr(req.pd, req.buf, KIB, right);

	if (mr)
		defer(destroy_mr, mr);
	expect(!mr);
}

const struct test_case cases[] = {
	{ "lkey_send", local_protection, IBV_WR_SEND,
	  .rxe = "rxe flushes the good request before the bad one" },
	{ "lkey_write", local_protection, IBV_WR_RDMA_WRITE,
	  .rxe = "rxe flushes the good request before the bad one" },
	{ "lkey_read", local_protection, IBV_WR_RDMA_READ },
	{ "lkey_atomic", local_protection, FETCH_ADD },
	{ "lkey_receive", receive_protection,
	  .rxe = "rxe reports a QP operation error" },
	{ "rkey_write", remote_access, IBV_WR_RDMA_WRITE },
	{ "rkey_read", remote_access, IBV_WR_RDMA_READ },
	{ "rkey_atomic", remote_access, FETCH_ADD },
	{ "rkey_write_event", remote_access_event, IBV_WR_RDMA_WRITE },
	{ "rkey_read_event", remote_access_event, IBV_WR_RDMA_READ },
	{ "rkey_atomic_event", remote_access_event, FETCH_ADD },
	{ "qp_forbids_write", refuse_by_qp, IBV_WR_RDMA_WRITE },
	{ "qp_forbids_read", refuse_by_qp, IBV_WR_RDMA_READ },
	{ "qp_forbids_atomic", refuse_by_qp, FETCH_ADD },
	{ "qp_forbids_event", refuse_by_qp_event, IBV_WR_RDMA_WRITE,
	  .rxe = "rxe raises no QP_REQ_ERR" },
	{ "misaligned_atomic", misaligned_atomic },
	{ "receive_empty", receive_too_short, 0,
	  .rxe = "rxe answers with a remote operation error" },
	{ "receive_short_in_first_packet", receive_too_short, 99,
	  .rxe = "rxe answers with a remote operation error" },
	{ "receive_short_in_last_packet", receive_too_short, 3 * KIB,
	  .rxe = "rxe answers with a remote operation error" },
	{ "message_too_long", message_too_long,
	  .rxe = "rxe trusts the 32-bit sum" },
	{ "remote_write_needs_local_write", remote_write_needs_local_write,
	  IBV_ACCESS_REMOTE_WRITE },
	{}
};
