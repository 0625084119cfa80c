// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include <errno.h>

#include "pair.h"

#define PAIRS	3
#define SLOT	(64 * KIB)

static struct end senders[PAIRS], receivers[PAIRS];
static struct ibv_srq *srq;
/* Receives are numbered as they are posted. */
static u64 posted, consumed;

static int destroy_srq(void *object)
{
	return ibv_destroy_srq(object);
}

static void setup(u32 max_wr)
{
	struct ibv_srq_init_attr init = {
		.attr = { .max_wr = max_wr, .max_sge = 2 },
	};

	srq = ibv_create_srq(rsp.pd, &init);
	expect(srq);
	defer(destroy_srq, srq);
	expect(init.attr.max_wr >= max_wr);
	posted = 0;
	consumed = 0;

	for (int i = 0; i < PAIRS; i++) {
		senders[i] = req;
		senders[i].peer = &receivers[i];
		receivers[i] = rsp;
		receivers[i].peer = &senders[i];
		receivers[i].srq = srq;
		end_create(&senders[i]);
		end_create(&receivers[i]);
		bring_up(&senders[i], IBV_QPS_RTS);
		bring_up(&receivers[i], IBV_QPS_RTS);
	}
}

static struct ibv_srq_attr query_srq(void)
{
	struct ibv_srq_attr attr;

	expect_eq(ibv_query_srq(srq, &attr), 0);
	return attr;
}

static u8 *buffer_of(u64 id)
{
	return rsp.buf + id % (BUF_SIZE / SLOT) * SLOT;
}

static bool try_post(void)
{
	uintptr_t addr = (uintptr_t)buffer_of(posted);
	struct ibv_sge sge[] = {
		{ addr, 10, rsp.mr->lkey },
		{ addr + 10, SLOT - 10, rsp.mr->lkey },
	};
	struct ibv_recv_wr wr = { .wr_id = posted, .sg_list = sge, .num_sge = 2 };
	struct ibv_recv_wr *bad;

	if (ibv_post_srq_recv(srq, &wr, &bad))
		return false;
	posted++;
	return true;
}

static void post_receives(int count)
{
	while (count--)
		expect(try_post());
}

static void start_send(int pair, u32 len)
{
	fill(req.buf + pair * SLOT, len, consumed * PAIRS + pair);
	post_send(&senders[pair], IBV_WR_SEND, pair, pair * SLOT, len);
}

static void finish_send(int pair, u32 len)
{
	expect_send(&senders[pair], pair, IBV_WC_SUCCESS);
	expect_eq(expect_recv(&receivers[pair], consumed, IBV_WC_SUCCESS).byte_len,
		  len);
	expect_same(buffer_of(consumed++), req.buf + pair * SLOT, len);
}

static void consume(int count)
{
	while (count--) {
		int pair = consumed % PAIRS;

		start_send(pair, 3000);
		finish_send(pair, 3000);
	}
}

static void taken_in_order(long type)
{
	params.type = type;
	setup(8);
	for (int round = 0; round < 5; round++) {
		post_receives(7);
		consume(7);
	}
}

/* The packets of long messages interleave, and each must keep its receive. */
static void taken_at_once(long unused)
{
	setup(8);
	for (int round = 0; round < 8; round++) {
		unsigned int taken = 0;

		post_receives(PAIRS);
		for (int i = 0; i < PAIRS; i++)
			start_send(i, SLOT - i);
		for (int i = 0; i < PAIRS; i++) {
			struct ibv_wc wc;

			expect_send(&senders[i], i, IBV_WC_SUCCESS);
			wc = next_completion(receivers[i].rcq);
			expect_eq(wc.status, IBV_WC_SUCCESS);
			expect_eq(wc.byte_len, SLOT - i);
			expect(wc.wr_id - consumed < PAIRS);
			expect_same(buffer_of(wc.wr_id), req.buf + i * SLOT,
				    SLOT - i);
			taken |= 1 << (wc.wr_id - consumed);
		}
		expect_eq(taken, (1 << PAIRS) - 1);
		consumed += PAIRS;
	}
}

static void empty_means_rnr(long unused)
{
	setup(8);
	start_send(0, 100);
	settle();
	expect_empty(senders[0].scq);
	post_receives(1);
	finish_send(0, 100);
}

static void expect_quiet(void)
{
	settle();
	expect_no_event(&rsp);
}

static void limit_event(long unused)
{
	struct ibv_srq_attr attr = { .srq_limit = 4 };
	struct ibv_async_event event;

	setup(16);
	for (int round = 0; round < 2; round++) {
		step("round %d", round);
		post_receives(6 - (posted - consumed));
		expect_eq(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), 0);
		expect_eq(query_srq().srq_limit, 4);
		consume(2);
		expect_quiet();

		consume(1);
		event = next_event(&rsp);
		expect_eq(event.event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
		expect(event.element.srq == srq);
		expect_eq(query_srq().srq_limit, 0);
		consume(1);
		expect_quiet();
	}
}

static void limit_above_size(long unused)
{
	struct ibv_srq_attr attr = {};

	setup(8);
	attr.srq_limit = query_srq().max_wr + 1;
	expect_eq(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	expect_eq(query_srq().srq_limit, 0);
}

static int resize_srq(u32 max_wr)
{
	struct ibv_srq_attr attr = { .max_wr = max_wr };

	return ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR);
}

static void resize_keeps_receives(long unused)
{
	setup(7);
	/* Advance the ring, so that the receives will wrap around its end. */
	post_receives(5);
	consume(5);
	post_receives(7);

	step("larger");
	expect_eq(resize_srq(40), 0);
	expect(query_srq().max_wr >= 40);
	post_receives(33);
	consume(20);

	step("too small for what it holds");
	expect_eq(resize_srq(2), EINVAL);
	consume(15);

	step("smaller");
	expect_eq(resize_srq(5), 0);
	consume(5);
	post_receives(5);
	consume(5);
}

static void last_wqe_reached(long unused)
{
	setup(8);
	post_receives(4);
	move_to(&receivers[0], IBV_QPS_ERR);
	expect_qp_event(&receivers[0], IBV_EVENT_QP_LAST_WQE_REACHED);
	move_to(&receivers[0], IBV_QPS_ERR);
	post_send(&receivers[0], IBV_WR_SEND, 1, 0, 0);
	expect_send(&receivers[0], 1, IBV_WC_WR_FLUSH_ERR);
	expect_quiet();

	step("the receives are left to the others");
	expect_empty(receivers[0].rcq);
	start_send(1, 100);
	finish_send(1, 100);

	step("after a reset");
	move_to(&receivers[0], IBV_QPS_RESET);
	bring_up(&receivers[0], IBV_QPS_RTS);
	move_to(&receivers[0], IBV_QPS_ERR);
	expect_qp_event(&receivers[0], IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_quiet();
}

/* The QP fails by itself, after it has taken a receive from the SRQ. */
static void last_wqe_after_error(long unused)
{
	struct ibv_async_event event;
	int seen = 0;

	setup(8);
	post_receives(2);
	post_send(&senders[0], IBV_WR_SEND, 1, 0, SLOT + 1);
	expect_send(&senders[0], 1, IBV_WC_REM_INV_REQ_ERR);
	expect_recv(&receivers[0], consumed++, IBV_WC_LOC_LEN_ERR);
	do
		event = next_event(&rsp);
	while (event.event_type == IBV_EVENT_QP_REQ_ERR && !seen++);
	expect_eq(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
	expect(event.element.qp == receivers[0].qp);
	expect_quiet();
	start_send(1, 100);
	finish_send(1, 100);
}

const struct test_case cases[] = {
	{ "taken_in_order_rc", taken_in_order, IBV_QPT_RC },
	{ "taken_in_order_uc", taken_in_order, IBV_QPT_UC },
	{ "taken_at_once", taken_at_once },
	{ "empty_means_rnr", empty_means_rnr },
	{ "limit_event", limit_event },
	{ "limit_above_size", limit_above_size },
	{ "resize_keeps_receives", resize_keeps_receives },
	{ "last_wqe_reached", last_wqe_reached },
	{ "last_wqe_after_error", last_wqe_after_error },
	{}
};
