// SPDX-License-Identifier: GPL-2.0
/*
 * A random mix of every RC operation, with every result checked. It must pass
 * whatever the network loses, repeats or reorders.
 *
 * VERBS_OPS     requests from each sender (1000)
 * VERBS_SEED    picks the mix (1)
 * VERBS_WHILE   a file: while it exists, the mix is repeated on new connections
 */
#include <stdlib.h>

#include "pair.h"

#define WINDOW		16
#define SLOT_SIZE	(96 * KIB)

/* One end's requests. Each request in flight has a slot in both ends' buffers. */
struct stream {
	struct end *end;
	size_t base;
	long posted, done;
	/* What the peer's counter holds if each atomic runs exactly once. */
	u64 count;
	struct request {
		enum ibv_wr_opcode op;
		u32 len;
		u64 fetched;
	} window[WINDOW];
};

static size_t slot_offset(const struct stream *stream, long id)
{
	return stream->base + id % WINDOW * SLOT_SIZE;
}

static u64 *counter(const struct stream *stream)
{
	return (void *)(stream->end->peer->buf + stream->base +
			WINDOW * SLOT_SIZE);
}

static u32 random_length(void)
{
	static const u32 limits[] = {
		2, 64, 64, KIB, 4 * KIB, 4 * KIB, 16 * KIB, SLOT_SIZE - GUARD,
	};

	return random() % limits[random() % ARRAY_SIZE(limits)];
}

static void prepare_atomic(struct stream *stream, struct work *work)
{
	u64 add = 1 + random() % 1000;

	work_target(work, counter(stream), stream->end->peer->mr->rkey);
	if (work->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		work->wr.wr.atomic.compare_add = add;
	} else {
		work->wr.wr.atomic.compare_add = stream->count;
		work->wr.wr.atomic.swap = stream->count + add;
	}
	stream->count += add;
}

static void post_next(struct stream *stream)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM,
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP,
	};
	struct end *end = stream->end, *peer = end->peer;
	long id = stream->posted++;
	struct request *request = &stream->window[id % WINDOW];
	size_t offset = slot_offset(stream, id);
	struct work work;
	bool read;

	request->op = ops[random() % ARRAY_SIZE(ops)];
	request->len = is_atomic(request->op) ? 8 : random_length();
	request->fetched = stream->count;
	read = request->op == IBV_WR_RDMA_READ || is_atomic(request->op);
	fill((read ? peer : end)->buf + offset, request->len, random());
	fill_guard((read ? end : peer)->buf + offset, request->len + GUARD);

	work_init(&work, end, request->op, id, offset, request->len);
	work.wr.imm_data = id;
	if (random() % 32 == 0)
		work.wr.send_flags |= IBV_SEND_FENCE;
	if (is_atomic(request->op))
		prepare_atomic(stream, &work);
	if (consumes_receive(request->op))
		post_recv(peer, id, offset, SLOT_SIZE);
	post_work(end, &work);
}

static void complete_next(struct stream *stream)
{
	struct end *end = stream->end, *peer = end->peer;
	long id = stream->done++;
	const struct request *request = &stream->window[id % WINDOW];
	u8 *local = end->buf + slot_offset(stream, id);
	u8 *remote = peer->buf + slot_offset(stream, id);

	step("request %ld of %s, opcode %d, %u bytes", id,
	     end == &req ? "A" : "B", request->op, request->len);
	expect_send(end, id, IBV_WC_SUCCESS);
	if (consumes_receive(request->op)) {
		struct ibv_wc wc = expect_recv(peer, id, IBV_WC_SUCCESS);

		expect_eq(wc.byte_len, request->len);
		if (has_immediate(request->op))
			expect_eq(wc.imm_data, id);
	}

	if (is_atomic(request->op)) {
		expect_eq(*(u64 *)local, request->fetched);
		return;
	}
	expect_same(local, remote, request->len);
	expect_guard((request->op == IBV_WR_RDMA_READ ? local : remote) +
		     request->len, GUARD);
}

static void run_connection(long senders)
{
	struct stream streams[] = { { &req, 0 }, { &rsp, BUF_SIZE / 2 } };
	long total = env_long("VERBS_OPS", 1000);
	struct stream *stream, *last = streams + senders - 1;

	params.timeout = 15;	/* 134 ms, the delay whenever a last packet is lost */
	params.psn = PSN_MASK - total;
	pair_connect();
	for (stream = streams; stream <= last; stream++)
		*counter(stream) = 0;

	while (last->done < total) {
		for (stream = streams; stream <= last; stream++) {
			while (stream->posted < total &&
			       stream->posted - stream->done < WINDOW)
				post_next(stream);
			complete_next(stream);
		}
	}

	step("after the last request");
	settle();
	for (stream = streams; stream <= last; stream++) {
		expect_eq(*counter(stream), stream->count);
		expect_empty(stream->end->scq);
		expect_empty(stream->end->peer->rcq);
		expect_eq(qp_state(stream->end->peer), IBV_QPS_RTS);
	}
}

static void workload(long senders)
{
	const char *flag = getenv("VERBS_WHILE");
	int mark = defer_mark();

	srandom(env_long("VERBS_SEED", 1) + senders);
	do {
		run_connection(senders);
		undo_since(mark);
	} while (flag && !access(flag, F_OK));
}

const struct test_case cases[] = {
	{ "one_way", workload, 1 },
	{ "both_ways", workload, 2 },
	{}
};
