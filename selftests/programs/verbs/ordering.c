// SPDX-License-Identifier: GPL-2.0
/* Many requests in flight: their order, their limits, and wrapping. */
#include <errno.h>

#include "pair.h"

/* Links the requests, so that one doorbell hands them all to the device. */
static void post_chain(struct work *work, int count)
{
	for (int i = 1; i < count; i++)
		work[i - 1].wr.next = &work[i].wr;
	post_work(&req, work);
}

static void expect_sends(int first, int count)
{
	for (int id = first; id < first + count; id++)
		expect_send(&req, id, IBV_WC_SUCCESS);
}

/* The WRITE's source is the buffer that the READ or atomic before it fills. */
static void fence(long op)
{
	/* Short, or the send window would hold the WRITE back as a fence does. */
	const u32 len = is_atomic(op) ? 8 : 3 * KIB;
	struct work work[2];

	pair_connect();
	fill_guard(req.buf, len);
	fill(rsp.buf, len, op);
	fill_guard(rsp.buf + MIB, len);

	work_init(&work[0], &req, op, 0, 0, len);
	work_init(&work[1], &req, IBV_WR_RDMA_WRITE, 1, 0, len);
	work_target(&work[1], rsp.buf + MIB, rsp.mr->rkey);
	work[1].wr.send_flags |= IBV_SEND_FENCE;
	/* Hold the responder back: a quick answer would hide a missing fence. */
	post_send(&req, IBV_WR_SEND, 9, 0, 0);
	post_chain(work, 2);
	post_recv(&rsp, 9, 0, 0);

	expect_sends(9, 1);
	expect_sends(0, 2);
	expect_same(rsp.buf + MIB, rsp.buf, len);
}

/* More requests than the ring holds: unsignalled requests must free their slots too. */
static void unsignalled(long unused)
{
	struct work work[8];

	params.cap.max_send_wr = ARRAY_SIZE(work);
	pair_connect();
	for (int round = 0; round < 10; round++) {
		step("round %d", round);
		fill(req.buf, 8 * 1500, round);
		for (int i = 0; i < 8; i++) {
			work_init(&work[i], &req, IBV_WR_RDMA_WRITE, i,
				  i * 1500, 1500);
			work[i].wr.send_flags = i == 7 ? IBV_SEND_SIGNALED : 0;
		}
		post_chain(work, 8);
		expect_sends(7, 1);
		expect_same(rsp.buf, req.buf, 8 * 1500);
	}
	expect_empty(req.scq);
}

static void signal_all(long unused)
{
	struct work work;

	params.signal_all = true;
	pair_connect();
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, 8);
	work.wr.send_flags = 0;
	post_work(&req, &work);
	expect_sends(1, 1);
}

static void more_reads_than_allowed(long rd_atomic)
{
	const u32 len = 2500;
	struct work work[48];

	params.rd_atomic = rd_atomic;
	pair_connect();
	fill(rsp.buf, 48 * len, rd_atomic);
	fill_guard(req.buf, 48 * len);
	for (int i = 0; i < 48; i++)
		work_init(&work[i], &req, IBV_WR_RDMA_READ, i, i * len, len);
	post_chain(work, 48);
	expect_sends(0, 48);
	expect_same(req.buf, rsp.buf, 48 * len);
}

/* A READ sees the WRITE or SEND before it, with no fence. */
static void reads_among_writes(long unused)
{
	const u32 len = 3001;
	struct work work[2 * 16];

	pair_connect();
	fill(req.buf, 16 * len, 1);
	fill_guard(req.buf + MIB, 16 * len);
	fill_guard(rsp.buf, 16 * len);
	for (int i = 0; i < 16; i++) {
		struct work *put = &work[2 * i], *get = put + 1;

		if (i % 2)
			post_recv(&rsp, i, i * len, len);
		work_init(put, &req, i % 2 ? IBV_WR_SEND : IBV_WR_RDMA_WRITE,
			  2 * i, i * len, len);
		work_init(get, &req, IBV_WR_RDMA_READ, 2 * i + 1, i * len, len);
		get->sge.addr += MIB;
	}
	post_chain(work, ARRAY_SIZE(work));
	expect_sends(0, ARRAY_SIZE(work));
	for (int i = 1; i < 16; i += 2)
		expect_recv(&rsp, i, IBV_WC_SUCCESS);
	expect_same(req.buf + MIB, req.buf, 16 * len);
}

/* Keeps both rings full: a completion must mean that its slot is free. */
static void ring_wrap(long unused)
{
	const int total = 300;
	int depth;

	params.cap.max_send_wr = 3;
	params.cap.max_recv_wr = 3;
	params.cqe = 7;
	pair_connect();
	depth = req.cap.max_send_wr < rsp.cap.max_recv_wr ?
		req.cap.max_send_wr : rsp.cap.max_recv_wr;
	expect(depth >= 3 && depth <= req.scq->cqe);
	fill(req.buf, total * 16, 1);
	fill_guard(rsp.buf, total * 16);

	for (int i = 0; i < total + depth; i++) {
		if (i >= depth) {
			expect_send(&req, i - depth, IBV_WC_SUCCESS);
			expect_recv(&rsp, i - depth, IBV_WC_SUCCESS);
		}
		if (i < total) {
			post_recv(&rsp, i, i * 16, 16);
			post_send(&req, IBV_WR_SEND, i, i * 16, 16);
		}
	}
	expect_same(rsp.buf, req.buf, total * 16);
}

/* The send queue takes as many requests as its creation promised. */
static void ring_full(long unused)
{
	struct ibv_send_wr *bad;
	struct work work;
	u32 depth;

	params.cap.max_send_wr = 5;
	pair_connect();
	depth = req.cap.max_send_wr;
	expect(depth >= 5 && depth <= rsp.cap.max_recv_wr);

	for (u32 id = 0; id < depth; id++)
		post_send(&req, IBV_WR_SEND, id, 0, 0);
	work_init(&work, &req, IBV_WR_SEND, depth, 0, 0);
	expect_eq(ibv_post_send(req.qp, &work.wr, &bad), ENOMEM);

	for (u32 id = 0; id < depth; id++)
		post_recv(&rsp, id, 0, 0);
	expect_sends(0, depth);
}

/* The PSN wraps before, inside and after the middle of three messages. */
static void psn_wrap(long op)
{
	const u32 len = is_atomic(op) ? 8 : 3 * KIB;
	struct work work[3];

	for (u32 before = 1; before <= (is_atomic(op) ? 3 : 7); before++) {
		step("%u packets before the wrap", before);
		params.psn = -before & PSN_MASK;
		pair_connect();
		fill(req.buf, 3 * len, before);
		fill(rsp.buf, 3 * len, ~before);
		for (int i = 0; i < 3; i++) {
			if (consumes_receive(op))
				post_recv(&rsp, i, i * len, len);
			work_init(&work[i], &req, op, i, i * len, len);
		}
		post_chain(work, 3);
		expect_sends(0, 3);
		expect_same(rsp.buf, req.buf, 3 * len);
	}
}

const struct test_case cases[] = {
	{ "fence_after_read", fence, IBV_WR_RDMA_READ },
	{ "fence_after_atomic", fence, IBV_WR_ATOMIC_FETCH_AND_ADD },
	{ "unsignalled", unsignalled },
	{ "signal_all", signal_all },
	{ "reads_beyond_limit_of_1", more_reads_than_allowed, 1 },
	{ "reads_beyond_limit_of_3", more_reads_than_allowed, 3 },
	{ "reads_beyond_limit_of_16", more_reads_than_allowed, 16 },
	{ "reads_among_writes", reads_among_writes },
	{ "ring_wrap", ring_wrap },
	{ "ring_full", ring_full },
	{ "psn_wrap_send", psn_wrap, IBV_WR_SEND },
	{ "psn_wrap_write", psn_wrap, IBV_WR_RDMA_WRITE },
	{ "psn_wrap_read", psn_wrap, IBV_WR_RDMA_READ },
	{ "psn_wrap_atomic", psn_wrap, IBV_WR_ATOMIC_FETCH_AND_ADD },
	{}
};
