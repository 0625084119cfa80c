// SPDX-License-Identifier: GPL-2.0
/* Another program's keys and AHs are of no use, even if known, and keys are hard to guess. */
#include "bystander.h"
#include "raw.h"

#define LEN		64
#define NR_KEYS		256
#define TOLERANCE	52	/* 6.5 standard deviations of NR_KEYS coin tosses */
#define MAX_LAG		4

/* The culprit's own resources, which mirror the bystander's */
static struct resources own[2];
static struct ibv_mw *own_window;

static enum ibv_wc_status post_and_wait(struct work *work)
{
	post_work(&req, work);
	return next_completion(req.scq).status;
}

static enum ibv_wc_status use_lkey(const struct resources *whose, long op)
{
	struct work work;

	work_init(&work, &req, op, 0, 0, is_atomic(op) ? sizeof(u64) : LEN);
	work.sge.addr = (uintptr_t)whose[0].secret;
	work.sge.lkey = whose[0].key;
	return post_and_wait(&work);
}

static enum ibv_wc_status use_rkey(const struct resources *whose, long op)
{
	struct work work;

	work_init(&work, &req, op, 0, 0, is_atomic(op) ? sizeof(u64) : LEN);
	work.wr.wr.atomic.compare_add = 1;
	work_target(&work, whose[1].secret, whose[1].key);
	return post_and_wait(&work);
}

static enum ibv_wc_status receive_into(const struct resources *whose, long unused)
{
	struct ibv_sge sge = { (uintptr_t)whose[1].secret, LEN, whose[1].key };

	post_recv_list(&rsp, 0, &sge, 1);
	post_send(&req, IBV_WR_SEND, 0, 0, LEN);
	next_completion(req.scq);
	return next_completion(rsp.rcq).status;
}

static enum ibv_wc_status bind_window(u32 window, const struct resources *memory)
{
	struct ibv_mr mr = { .pd = req.pd, .lkey = memory->key };
	struct ibv_mw mw = *own_window;
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { &mr, (uintptr_t)memory->secret, LEN, ACCESS_REMOTE },
	};

	mw.rkey = window;
	expect_eq(ibv_bind_mw(req.qp, &mw, &bind), 0);
	return next_completion(req.scq).status;
}

static enum ibv_wc_status bind_to_region(const struct resources *whose, long unused)
{
	return bind_window(own[0].spare_window, &whose[0]);
}

static enum ibv_wc_status bind_foreign_window(const struct resources *whose, long unused)
{
	return bind_window(whose[0].spare_window, &own[0]);
}

static enum ibv_wc_status invalidate_window(const struct resources *whose, long op)
{
	struct work work;

	post_recv(&rsp, 0, 0, 0);
	work_init(&work, &req, op, 0, 0, 0);
	work.wr.invalidate_rkey = whose[op != IBV_WR_LOCAL_INV].window;
	return post_and_wait(&work);
}

static const struct attempt {
	enum ibv_wc_status (*make)(const struct resources *whose, long arg);
	long arg;
	enum ibv_wc_status refusal;
} attempts[] = {
	{ use_lkey, IBV_WR_RDMA_WRITE, IBV_WC_LOC_PROT_ERR },
	{ use_lkey, IBV_WR_RDMA_READ, IBV_WC_LOC_PROT_ERR },
	{ use_lkey, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_LOC_PROT_ERR },
	{ use_rkey, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR },
	{ use_rkey, IBV_WR_RDMA_READ, IBV_WC_REM_ACCESS_ERR },
	{ use_rkey, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_REM_ACCESS_ERR },
	{ receive_into, 0, IBV_WC_LOC_PROT_ERR },
	{ bind_to_region, 0, IBV_WC_MW_BIND_ERR },
	{ bind_foreign_window, 0, IBV_WC_MW_BIND_ERR },
	{ invalidate_window, IBV_WR_LOCAL_INV, IBV_WC_MW_BIND_ERR },
	{ invalidate_window, IBV_WR_SEND_WITH_INV, IBV_WC_REM_ACCESS_ERR },
};

static struct ibv_mw *mw_create(struct end *end, enum ibv_mw_type type)
{
	struct ibv_mw *mw = ibv_alloc_mw(end->pd, type);

	expect(mw);
	return mw;
}

static void create_resources(struct resources *mine, struct end *end)
{
	struct ibv_mr *mr = ibv_reg_mr(end->pd, end->buf, LEN, ACCESS_ALL | IBV_ACCESS_MW_BIND);

	expect(mr);
	mine->secret = end->buf;
	mine->key = mr->lkey;
	mine->window = mw_create(end, IBV_MW_TYPE_2)->rkey;
}

static void reconnect(void)
{
	struct ibv_wc wc;

	move_to(&req, IBV_QPS_RESET);
	move_to(&rsp, IBV_QPS_RESET);
	while (ibv_poll_cq(rsp.rcq, 1, &wc))
		;
	bring_up(&req, IBV_QPS_RTS);
	bring_up(&rsp, IBV_QPS_RTS);
}

/* Each attempt works with the culprit's own key, so it is the key that is refused. */
static void try_keys(void)
{
	create_resources(&own[0], &req);
	create_resources(&own[1], &rsp);
	own_window = mw_create(&req, IBV_MW_TYPE_1);
	own[0].spare_window = own_window->rkey;
	pair_connect();

	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		const struct attempt *attempt = &attempts[i];

		step("attempt %zu", i);
		expect_eq(attempt->make(own, attempt->arg), IBV_WC_SUCCESS);
		expect_eq(attempt->make(bystander, attempt->arg), attempt->refusal);
		reconnect();
	}
}

/* To a kernel consumer, key 0 means all memory. */
static void try_kernel_key(void)
{
	const struct resources kernel = { .secret = req.buf, .key = 0 };

	step("the kernel's key");
	expect_eq(use_lkey(&kernel, IBV_WR_RDMA_WRITE), IBV_WC_LOC_PROT_ERR);
}

static enum ibv_wc_status send_with_ah(struct raw_qp *qp, struct raw_queue *cq, u32 ah)
{
	struct rxe_send_wqe *wqe = ring_reserve(&qp->sq);
	double deadline = deadline_start();
	struct ib_uverbs_wc wc;

	wqe->wr.opcode = IBV_WR_SEND;
	wqe->wr.send_flags = IBV_SEND_SIGNALED;
	wqe->wr.wr.ud.ah_num = ah;
	wqe->wr.wr.ud.remote_qpn = bystander[1].ud_qpn;
	wqe->wr.wr.ud.remote_qkey = QKEY;
	ring_produce(&qp->sq);
	expect_eq(raw_doorbell(qp), 0);
	while (!raw_poll(cq, &wc))
		deadline_wait(deadline, "a completion");
	return wc.status;
}

static void try_ah(void)
{
	struct end sender = req;
	struct raw_queue cq;
	struct raw_qp qp;

	step("an AH");
	params.type = IBV_QPT_UD;
	raw_cq_create(&cq, &req, 7);
	raw_qp_create(&qp, &cq, NULL);
	sender.qp = &qp.qp;
	bring_up(&sender, IBV_QPS_RTS);
	expect_eq(send_with_ah(&qp, &cq, raw_ah_create(&req, NULL)), IBV_WC_SUCCESS);
	expect_eq(send_with_ah(&qp, &cq, bystander[0].ah), IBV_WC_LOC_QP_OP_ERR);
}

static void borrows(void)
{
	try_keys();
	try_kernel_key();
	try_ah();
}

/*
 * Each bit must be set in about half of the keys. With a @lag, the same holds for each key
 * XORed with the key @lag places before it.
 */
static void expect_fair_bits(const u32 *keys, int lag)
{
	for (int bit = 0; bit < 32; bit++) {
		int ones = 0;

		for (int i = MAX_LAG; i < MAX_LAG + NR_KEYS; i++)
			ones += (keys[i] ^ (lag ? keys[i - lag] : 0)) >> bit & 1;
		if (abs(ones - NR_KEYS / 2) > TOLERANCE)
			fail("with lag %d, bit %d is set in %d of %d", lag, bit, ones, NR_KEYS);
	}
}

/* A counter times a constant looks random bit by bit, but its keys have a constant stride. */
static void expect_no_stride(const u32 *keys)
{
	int repeats = 0;

	for (int i = 2; i < NR_KEYS; i++)
		repeats += (keys[i] >> 8) - (keys[i - 1] >> 8) == (keys[1] >> 8) - (keys[0] >> 8);
	expect(repeats < 3);
}

/* Without @keep the object is freed at once, so a key that is reused would show too. */
static u32 new_key(bool window, bool keep)
{
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	u32 key;

	if (window) {
		mw = mw_create(&req, keep ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);
		key = mw->rkey;
		expect(keep || !ibv_dealloc_mw(mw));
		return key;
	}
	mr = ibv_reg_mr(req.pd, req.buf, LEN, ACCESS_ALL);
	expect(mr);
	key = mr->rkey;
	expect(keep || !ibv_dereg_mr(mr));
	return key;
}

static void keys_look_random(long window)
{
	u32 keys[MAX_LAG + NR_KEYS];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		keys[i] = new_key(window, i % 2);
	for (int lag = 0; lag <= MAX_LAG; lag++)
		expect_fair_bits(keys, lag);
	expect_no_stride(keys);
}

const struct test_case cases[] = {
	CULPRIT(borrows),
	{ "region_keys", keys_look_random, false },
	{ "window_keys", keys_look_random, true },
	{}
};
