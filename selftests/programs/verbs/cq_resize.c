// SPDX-License-Identifier: GPL-2.0
/* Resizing a CQ that holds completions, or is getting them. */
#include <errno.h>

#include "pair.h"

static u64 produced, consumed;

static void setup(int cqe)
{
	params.cqe = cqe;
	pair_connect();
	produced = 0;
	consumed = 0;
}

/* Leaves completions in the responder's receive CQ. */
static void produce(int count)
{
	for (; count; count--, produced++) {
		post_recv(&rsp, produced, 0, KIB);
		post_send(&req, IBV_WR_SEND, produced, 0, produced);
		expect_send(&req, produced, IBV_WC_SUCCESS);
	}
	/* The acknowledgment may overtake the completion. */
	settle();
}

static void consume(int count)
{
	for (; count; count--, consumed++)
		expect_eq(expect_recv(&rsp, consumed, IBV_WC_SUCCESS).byte_len,
			  consumed);
}

static void resize(struct ibv_cq *cq, int cqe)
{
	expect_eq(ibv_resize_cq(cq, cqe), 0);
	expect(cq->cqe >= cqe);
}

static void larger(long unused)
{
	setup(7);
	/* Advance the ring, so that the completions will wrap around its end. */
	produce(5);
	consume(5);
	produce(7);
	resize(rsp.rcq, 50);
	produce(43);
	consume(50);
	expect_empty(rsp.rcq);
	expect_no_event(&rsp);
}

static void smaller(long unused)
{
	setup(100);
	produce(20);
	consume(13);
	resize(rsp.rcq, 7);
	consume(3);
	produce(3);
	consume(7);
	expect_empty(rsp.rcq);
	expect_no_event(&rsp);
}

static void too_small(long unused)
{
	int cqe;

	setup(100);
	cqe = rsp.rcq->cqe;
	produce(20);
	expect_eq(ibv_resize_cq(rsp.rcq, 3), EINVAL);
	expect_eq(rsp.rcq->cqe, cqe);
	produce(20);
	consume(40);
}

static void stays_armed(long unused)
{
	double deadline = deadline_start();
	struct ibv_cq *cq;
	void *context;

	setup(7);
	expect_eq(ibv_req_notify_cq(rsp.rcq, 0), 0);
	resize(rsp.rcq, 50);
	produce(1);
	while (ibv_get_cq_event(rsp.channel, &cq, &context))
		deadline_wait(deadline, "a completion event");
	ibv_ack_cq_events(cq, 1);
	consume(1);
}

static void under_traffic(long unused)
{
	setup(64);
	for (int round = 0; round < 40; round++) {
		for (int i = 0; i < 32; i++)
			post_send(&req, IBV_WR_RDMA_WRITE, produced++, 0, 2 * KIB);
		resize(req.scq, 500);
		resize(req.scq, 32);
		while (consumed < produced)
			expect_send(&req, consumed++, IBV_WC_SUCCESS);
	}
	expect_empty(req.scq);
}

const struct test_case cases[] = {
	{ "larger", larger },
	{ "smaller", smaller },
	{ "too_small", too_small },
	{ "stays_armed", stays_armed },
	{ "under_traffic", under_traffic },
	{}
};
