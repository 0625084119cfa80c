// SPDX-License-Identifier: GPL-2.0
/*
 * Queues that are too long for the driver to resize, flush or start in one run. All of
 * their work must still be done, and in order.
 */
#include "pair.h"

#define ENTRIES	511
#define BATCH	32
#define ROUNDS	4

size_t buf_size = 4 * KIB;

static struct work list[ENTRIES];

static void make_deep_queues(void)
{
	params.cqe = ENTRIES;
	params.cap.max_send_wr = ENTRIES;
	params.cap.max_recv_wr = ENTRIES;
}

/* Builds a list of @count empty requests, numbered from @id, to post with one doorbell. */
static void list_init(enum ibv_wr_opcode op, u64 id, int count)
{
	for (int i = 0; i < count; i++) {
		work_init(&list[i], &req, op, id + i, 0, 0);
		list[i].wr.next = i + 1 < count ? &list[i + 1].wr : NULL;
	}
}

static void post_list(enum ibv_wr_opcode op, u64 id, int count)
{
	list_init(op, id, count);
	post_work(&req, list);
}

static void expect_sends(u64 id, int count, enum ibv_wc_status status)
{
	while (count--)
		expect_send(&req, id++, status);
}

/* Leaves @count entries in rsp's receive CQ. They are all there once the READ completes. */
static void deliver_sends(u64 id, int count)
{
	for (int i = 0; i < count; i++)
		post_recv(&rsp, id + i, 0, 0);
	post_list(IBV_WR_SEND, id, count);
	expect_sends(id, count, IBV_WC_SUCCESS);
	transfer(IBV_WR_RDMA_READ, 0, 1);
}

/* Posts BATCH SENDs that arrive slowly, because each is fenced behind a READ. */
static void start_trickle(void)
{
	list_init(IBV_WR_SEND, 0, 2 * BATCH);
	for (int i = 0; i < 2 * BATCH; i++) {
		list[i].wr.opcode = i % 2 ? IBV_WR_SEND : IBV_WR_RDMA_READ;
		list[i].wr.send_flags = IBV_SEND_FENCE;
	}
	list[2 * BATCH - 1].wr.send_flags |= IBV_SEND_SIGNALED;
	post_work(&req, list);
}

/* Resizes repeatedly, so that some messages arrive while the driver copies the entries. */
static void resize_under_trickle(int (*resize)(u32 entries))
{
	double deadline = deadline_start();
	struct ibv_wc wc;

	start_trickle();
	while (!ibv_poll_cq(req.scq, 1, &wc)) {
		expect_eq(resize(ENTRIES + 1), 0);
		expect_eq(resize(ENTRIES), 0);
		deadline_wait(deadline, "the last message");
	}
	expect_eq(wc.status, IBV_WC_SUCCESS);
}

static int set_cq_size(u32 entries)
{
	return ibv_resize_cq(rsp.rcq, entries);
}

static void resize_cq(long unused)
{
	u64 made = BATCH, taken = 0;

	make_deep_queues();
	pair_connect();
	/* Advance the ring, so that the entries will wrap around its end. */
	deliver_sends(0, BATCH);
	while (taken < made)
		expect_recv(&rsp, taken++, IBV_WC_SUCCESS);
	deliver_sends(made, ENTRIES);
	made += ENTRIES;

	expect_eq(set_cq_size(ENTRIES - 1), EINVAL);
	expect_eq(set_cq_size(ENTRIES), 0);
	for (int round = 0; round < ROUNDS; round++, made += BATCH) {
		for (int i = 0; i < BATCH; i++) {
			expect_recv(&rsp, taken++, IBV_WC_SUCCESS);
			post_recv(&rsp, made + i, 0, 0);
		}
		resize_under_trickle(set_cq_size);
	}
	while (taken < made)
		expect_recv(&rsp, taken++, IBV_WC_SUCCESS);
	expect_empty(rsp.rcq);
	expect_no_event(&rsp);
}

static int destroy_srq(void *srq)
{
	rsp.srq = NULL;
	return ibv_destroy_srq(srq);
}

static void refill_srq(u64 *posted, u64 taken)
{
	struct ibv_recv_wr wr = {}, *bad;

	for (; *posted < taken + ENTRIES; ++*posted) {
		wr.wr_id = *posted;
		expect_eq(ibv_post_srq_recv(rsp.srq, &wr, &bad), 0);
	}
}

static int set_srq_size(u32 entries)
{
	struct ibv_srq_attr attr = { .max_wr = entries };

	return ibv_modify_srq(rsp.srq, &attr, IBV_SRQ_MAX_WR);
}

static void take_from_srq(u64 *taken, int count)
{
	while (count--)
		expect_recv(&rsp, (*taken)++, IBV_WC_SUCCESS);
}

static void resize_srq(long unused)
{
	struct ibv_srq_init_attr init = { .attr = { ENTRIES, 1 } };
	u64 posted = 0, taken = 0;

	rsp.srq = ibv_create_srq(rsp.pd, &init);
	expect(rsp.srq);
	defer(destroy_srq, rsp.srq);
	make_deep_queues();
	pair_connect();

	for (int round = 0; round < ROUNDS; round++) {
		refill_srq(&posted, taken);
		expect_eq(set_srq_size(ENTRIES - 1), EINVAL);
		resize_under_trickle(set_srq_size);
		take_from_srq(&taken, BATCH);
	}
	post_list(IBV_WR_SEND, taken, posted - taken);
	take_from_srq(&taken, posted - taken);
	expect_empty(rsp.rcq);
}

/* The first request fails. That leaves RC in ERR, and the others in SQE. */
static void flush_queues(long type)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	struct ibv_ah *ah = ibv_create_ah(req.pd, &path);

	expect(ah);
	defer(destroy_ah, ah);
	params.type = type;
	make_deep_queues();
	pair_connect();
	for (int id = 0; id < ENTRIES; id++)
		post_recv(&req, id, 0, 0);

	list_init(IBV_WR_SEND, 0, ENTRIES);
	for (int i = 0; type == IBV_QPT_UD && i < ENTRIES; i++)
		list[i].wr.wr.ud.ah = ah;
	list[0].wr.num_sge = 1;
	list[0].sge = (struct ibv_sge){ 0, 1, req.mr->lkey };
	post_work(&req, list);
	expect_send(&req, 0, IBV_WC_LOC_PROT_ERR);
	expect_sends(1, ENTRIES - 1, IBV_WC_WR_FLUSH_ERR);

	if (type != IBV_QPT_RC)
		move_to(&req, IBV_QPS_ERR);
	for (int id = 0; id < ENTRIES; id++)
		expect_recv(&req, id, IBV_WC_WR_FLUSH_ERR);
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
}

/* Binds and invalidations alternate, so each fails unless the one before it has been done. */
static void local_operations(long type)
{
	struct ibv_mr *mr = mr_create(req.pd, req.buf, KIB, IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = ibv_alloc_mw(req.pd, IBV_MW_TYPE_2);

	expect(mw);
	defer(destroy_mw, mw);
	params.type = type;
	make_deep_queues();
	pair_connect();

	list_init(IBV_WR_LOCAL_INV, 0, ENTRIES);
	for (int i = 0; i + 1 < ENTRIES; i += 2) {
		struct ibv_send_wr *wr = &list[i].wr;

		wr->opcode = IBV_WR_BIND_MW;
		wr->bind_mw.mw = mw;
		wr->bind_mw.rkey = (mw->rkey & ~0xff) | (u8)i;
		wr->bind_mw.bind_info = (struct ibv_mw_bind_info) {
			mr, (uintptr_t)req.buf, KIB, IBV_ACCESS_REMOTE_READ
		};
		wr->next->invalidate_rkey = wr->bind_mw.rkey;
	}
	list[ENTRIES - 1].wr.opcode = IBV_WR_SEND;
	post_recv(&rsp, 0, 0, 0);
	post_work(&req, list);
	expect_sends(0, ENTRIES, IBV_WC_SUCCESS);
	expect_recv(&rsp, 0, IBV_WC_SUCCESS);
}

const struct test_case cases[] = {
	{ "resize_cq", resize_cq },
	{ "resize_srq", resize_srq },
	{ "flush_rc", flush_queues, IBV_QPT_RC },
	{ "flush_uc", flush_queues, IBV_QPT_UC },
	{ "flush_ud", flush_queues, IBV_QPT_UD },
	{ "local_operations_rc", local_operations, IBV_QPT_RC },
	{ "local_operations_uc", local_operations, IBV_QPT_UC },
	{}
};
