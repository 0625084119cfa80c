// SPDX-License-Identifier: GPL-2.0
/* QP numbers and keys are not reused soon, and no request completes twice. */
#include "pair.h"

#define ROUNDS	300	/* more than a key's own 8 bits can tell apart */
#define DEPTH	60

static void expect_fresh(u32 *seen, int count, u32 number)
{
	for (int i = 0; i < count; i++)
		if (seen[i] == number)
			fail("%#x came back after %d others", number, count - i - 1);
	seen[count] = number;
}

static void qp_numbers(long unused)
{
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1 } };
	u32 seen[ROUNDS];

	end_create(&req);
	init.send_cq = req.scq;
	init.recv_cq = req.rcq;
	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_qp *qp = ibv_create_qp(req.pd, &init);
		u32 number;

		expect(qp);
		number = qp->qp_num;
		expect_eq(ibv_destroy_qp(qp), 0);
		expect_fresh(seen, i, number);
	}
}

static void region_keys(long unused)
{
	u32 seen[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_mr *mr = ibv_reg_mr(req.pd, req.buf, 1, ACCESS_ALL);
		u32 rkey;

		expect(mr);
		rkey = mr->rkey;
		expect_eq(ibv_dereg_mr(mr), 0);
		expect_fresh(seen, i, rkey);
	}
}

/* Binding changes a window's low 8 bits, so the rest must be new. */
static void window_keys(long unused)
{
	u32 seen[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_mw *mw = ibv_alloc_mw(req.pd, IBV_MW_TYPE_2);
		u32 rkey;

		expect(mw);
		rkey = mw->rkey;
		expect_eq(ibv_dealloc_mw(mw), 0);
		expect_fresh(seen, i, rkey >> 8);
	}
}

/* On a slow link, acknowledgments still come in while the queue is flushed. */
static void error_in_flight(long unused)
{
	int flushed = 0;

	for (int round = 0; round < 8; round++) {
		enum ibv_wc_status status = IBV_WC_SUCCESS;

		step("round %d", round);
		pair_connect();
		for (int id = 0; id < DEPTH; id++)
			post_send(&req, id % 3 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
				  id, 0, id <= round ? 8 : 64 * KIB);
		expect_send(&req, 0, IBV_WC_SUCCESS);
		move_to(&req, IBV_QPS_ERR);

		for (int id = 1; id < DEPTH; id++) {
			struct ibv_wc wc = next_completion(req.scq);

			if (wc.status != IBV_WC_SUCCESS)
				status = IBV_WC_WR_FLUSH_ERR;
			expect_eq(wc.wr_id, id);
			expect_eq(wc.status, status);
		}
		flushed += status != IBV_WC_SUCCESS;
		settle();
		expect_empty(req.scq);
	}
	expect(flushed);
}

const struct test_case cases[] = {
	{ "qp_numbers", qp_numbers },
	{ "region_keys", region_keys },
	{ "window_keys", window_keys },
	{ "error_in_flight", error_in_flight },
	{}
};
