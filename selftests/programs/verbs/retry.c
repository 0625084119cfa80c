// SPDX-License-Identifier: GPL-2.0
/* A responder that is not ready, or not there. */
#include "pair.h"

static void rnr_then_success(long op)
{
	const u32 len = 5000;

	/* RNR NAKs must not use up the retries meant for lost packets. */
	params.retry_cnt = 1;
	pair_connect();
	fill(req.buf, 2 * len, op);
	fill_guard(rsp.buf, 2 * len);

	post_send(&req, op, 1, 0, len);
	post_send(&req, IBV_WR_RDMA_WRITE, 2, len, len);
	settle();
	expect_empty(req.scq);
	expect_guard(rsp.buf + len, len);

	post_recv(&rsp, 3, 0, len);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_send(&req, 2, IBV_WC_SUCCESS);
	expect_eq(expect_recv(&rsp, 3, IBV_WC_SUCCESS).byte_len, len);
	expect_same(rsp.buf, req.buf, 2 * len);
}

static void rnr_exceeded(long retries)
{
	params.rnr_retry = retries;
	pair_connect();
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, 8);
	post_send(&req, IBV_WR_SEND, 2, 0, 8);
	post_send(&req, IBV_WR_RDMA_WRITE, 3, 0, 8);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_send(&req, 2, IBV_WC_RNR_RETRY_EXC_ERR);
	expect_send(&req, 3, IBV_WC_WR_FLUSH_ERR);
	wait_state(&req, IBV_QPS_ERR);
	expect_eq(qp_state(&rsp), IBV_QPS_RTS);
}

/* A QP in INIT drops every packet silently. */
static void connect_to_silent_peer(void)
{
	end_create(&req);
	end_create(&rsp);
	bring_up(&req, IBV_QPS_RTS);
	bring_up(&rsp, IBV_QPS_INIT);
}

static void timeout_exceeded(long retries)
{
	params.timeout = 10;	/* 4 ms, but with the driver's minimum 7 retries take 3.2 s */
	params.retry_cnt = retries;
	connect_to_silent_peer();
	post_recv(&req, 3, 0, 8);
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, 3000);
	post_send(&req, IBV_WR_RDMA_READ, 2, 0, 8);
	expect_send(&req, 1, IBV_WC_RETRY_EXC_ERR);
	expect_send(&req, 2, IBV_WC_WR_FLUSH_ERR);
	expect_recv(&req, 3, IBV_WC_WR_FLUSH_ERR);
	wait_state(&req, IBV_QPS_ERR);
}

static void timeout_then_success(long op)
{
	const u32 len = is_atomic(op) ? 8 : 5000;

	params.timeout = 17;	/* 0.5 s */
	connect_to_silent_peer();
	fill(req.buf, len, 1);
	fill(rsp.buf, len, 2);
	post_send(&req, op, 1, 0, len);
	settle();
	expect_empty(req.scq);

	move_to(&rsp, IBV_QPS_RTR);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_same(rsp.buf, req.buf, len);
}

static void timeout_of_zero_is_forever(long unused)
{
	params.timeout = 0;
	params.retry_cnt = 0;
	connect_to_silent_peer();
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, 8);
	settle();
	expect_empty(req.scq);
	move_to(&req, IBV_QPS_ERR);
	expect_send(&req, 1, IBV_WC_WR_FLUSH_ERR);
}

const struct test_case cases[] = {
	{ "rnr_then_send", rnr_then_success, IBV_WR_SEND },
	{ "rnr_then_write_imm", rnr_then_success, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "rnr_exceeds_0_retries", rnr_exceeded, 0 },
	{ "rnr_exceeds_6_retries", rnr_exceeded, 6 },
	{ "timeout_then_write", timeout_then_success, IBV_WR_RDMA_WRITE },
	{ "timeout_then_read", timeout_then_success, IBV_WR_RDMA_READ },
	{ "timeout_then_atomic", timeout_then_success,
	  IBV_WR_ATOMIC_FETCH_AND_ADD },
	{ "timeout_exceeds_0_retries", timeout_exceeded, 0 },
	{ "timeout_exceeds_3_retries", timeout_exceeded, 3 },
	{ "timeout_exceeds_7_retries", timeout_exceeded, 7,
	  .rxe = "rxe takes 7 retries to mean no limit" },
	{ "timeout_of_zero_is_forever", timeout_of_zero_is_forever },
	{}
};
