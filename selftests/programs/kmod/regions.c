// SPDX-License-Identifier: GPL-2.0
/* Fast registration. A is the requester throughout, and B registers the memory. */
#include <linux/random.h>
#include <linux/scatterlist.h>
#include <linux/sched/mm.h>
#include <linux/string.h>

#include "pair.h"

#define ACCESS_ALL	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
			 IB_ACCESS_REMOTE_READ)

/* The region: the end of page 5, all of page 1 and the start of page 3. */
#define HEAD_SKIP	100
#define HEAD_LEN	(PAGE_SIZE - HEAD_SKIP)
#define TAIL_LEN	777
#define REGION_LEN	(HEAD_LEN + PAGE_SIZE + TAIL_LEN)

static const int region_pages[MR_PAGES] = { 5, 1, 3 };

static void write_region(struct pair *p, u32 rkey, enum ib_wc_status status)
{
	expect_rdma(p, IB_WR_RDMA_WRITE, p->b.mr->iova, rkey, REGION_LEN, status);
}

/* B's region holds the start of A's buffer, and nothing else has changed. */
static void expect_region_filled(struct pair *p)
{
	const u8 *head = p->b.buf + region_pages[0] * PAGE_SIZE + HEAD_SKIP;
	const u8 *body = p->b.buf + region_pages[1] * PAGE_SIZE;
	const u8 *tail = p->b.buf + region_pages[2] * PAGE_SIZE;
	const u8 *want = p->a.buf;

	expect(p, !memcmp(head, want, HEAD_LEN));
	expect(p, !memcmp(body, want + HEAD_LEN, PAGE_SIZE));
	expect(p, !memcmp(tail, want + HEAD_LEN + PAGE_SIZE, TAIL_LEN));
	expect(p, is_guard(p->b.buf, body - p->b.buf));
	expect(p, is_guard(body + PAGE_SIZE, tail - body - PAGE_SIZE));
	expect(p, is_guard(tail + TAIL_LEN, head - tail - TAIL_LEN));
	expect(p, is_guard(head + HEAD_LEN, PAGE_SIZE));
}

static void map_region(struct pair *p)
{
	unsigned int skip = HEAD_SKIP;
	struct end *b = &p->b;

	if (!b->sg_mapped) {
		sg_init_table(b->sg, MR_PAGES);
		for (int i = 0; i < MR_PAGES; i++)
			sg_set_buf(&b->sg[i],
				   b->buf + region_pages[i] * PAGE_SIZE,
				   i == MR_PAGES - 1 ? TAIL_LEN : PAGE_SIZE);
		b->sg_mapped = ib_dma_map_sg(b->dev, b->sg, MR_PAGES,
					     DMA_BIDIRECTIONAL);
	}
	if (!expect(p, b->sg_mapped))
		return;
	expect(p, ib_map_mr_sg(b->mr, b->sg, MR_PAGES, &skip, PAGE_SIZE) ==
		  MR_PAGES);
	expect(p, b->mr->length == REGION_LEN);
}

/* Registers under a new key each time, as consumers do. */
static struct op *post_register(struct pair *p, int access)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = p->b.mr,
		.access = access,
	};

	map_region(p);
	ib_update_fast_reg_key(wr.mr, ib_inc_rkey(wr.mr->rkey));
	wr.key = wr.mr->rkey;
	return post_wr(p, &p->b, &wr.wr);
}

static u32 register_region(struct pair *p, int access)
{
	struct op *op = post_register(p, access);

	expect_status(p, op, IB_WC_SUCCESS);
	expect(p, op->wc.opcode == IB_WC_REG_MR);
	return p->b.mr->rkey;
}

static void invalidate_locally(struct pair *p, u32 key)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = key,
	};
	struct op *op = post_wr(p, &p->b, &wr);

	expect_status(p, op, IB_WC_SUCCESS);
	expect(p, op->wc.opcode == IB_WC_LOCAL_INV);
}

static void invalidate_remotely(struct pair *p, u32 key)
{
	/* Several packets, of which only the last names the key. */
	struct op *op = post_recv(p, &p->b, dma_sge(&p->b, 7 * PAGE_SIZE, 3000));

	expect_status(p, post_send(p, &p->a, dma_sge(&p->a, 0, 3000), key),
		      IB_WC_SUCCESS);
	expect_status(p, op, IB_WC_SUCCESS);
	expect(p, op->wc.byte_len == 3000);
	expect(p, op->wc.wc_flags & IB_WC_WITH_INVALIDATE);
	expect(p, op->wc.ex.invalidate_rkey == key);
}

static void invalidate(struct pair *p, u32 key, bool remotely)
{
	if (remotely)
		invalidate_remotely(p, key);
	else
		invalidate_locally(p, key);
}

static void region_remote(struct pair *p, long unused)
{
	u32 rkey = register_region(p, ACCESS_ALL);

	write_region(p, rkey, IB_WC_SUCCESS);
	expect_region_filled(p);
	memset(p->a.buf, 0, REGION_LEN);
	expect_rdma(p, IB_WR_RDMA_READ, p->b.mr->iova, rkey, REGION_LEN,
		    IB_WC_SUCCESS);
	expect_region_filled(p);
}

/* The SEND follows the registration without waiting for it. */
static void region_local(struct pair *p, long unused)
{
	struct op *recv, *reg, *send;
	struct ib_sge sge;

	get_random_bytes(p->b.buf + PAGE_SIZE, PAGE_SIZE);
	recv = post_recv(p, &p->a, dma_sge(&p->a, 0, REGION_LEN));
	reg = post_register(p, 0);
	sge.addr = p->b.mr->iova;
	sge.length = REGION_LEN;
	sge.lkey = p->b.mr->lkey;
	send = post_send(p, &p->b, sge, 0);

	expect_status(p, reg, IB_WC_SUCCESS);
	expect_status(p, send, IB_WC_SUCCESS);
	expect_status(p, recv, IB_WC_SUCCESS);
	expect_region_filled(p);
}

static void region_range(struct pair *p, long offset)
{
	u32 rkey = register_region(p, ACCESS_ALL);

	expect_rdma(p, IB_WR_RDMA_WRITE, p->b.mr->iova + offset, rkey, 1,
		    IB_WC_REM_ACCESS_ERR);
	expect(p, is_guard(p->b.buf, BUF_SIZE));
}

/* The rights of an earlier registration do not linger. */
static void region_rights(struct pair *p, long unused)
{
	u32 rkey;

	invalidate_locally(p, register_region(p, ACCESS_ALL));
	rkey = register_region(p, IB_ACCESS_REMOTE_READ);
	expect_rdma(p, IB_WR_RDMA_READ, p->b.mr->iova, rkey, 64, IB_WC_SUCCESS);
	write_region(p, rkey, IB_WC_REM_ACCESS_ERR);
	expect(p, is_guard(p->b.buf, BUF_SIZE));
}

static void region_not_registered(struct pair *p, long unused)
{
	map_region(p);
	write_region(p, p->b.mr->rkey, IB_WC_REM_ACCESS_ERR);
	expect(p, is_guard(p->b.buf, BUF_SIZE));
}

static void key_is_revoked(struct pair *p, long remotely)
{
	u32 rkey = register_region(p, ACCESS_ALL);

	write_region(p, rkey, IB_WC_SUCCESS);
	invalidate(p, rkey, remotely);
	memset(p->b.buf, GUARD_BYTE, BUF_SIZE);
	write_region(p, rkey, IB_WC_REM_ACCESS_ERR);
	expect(p, is_guard(p->b.buf, BUF_SIZE));
}

static void key_changes(struct pair *p, long remotely)
{
	u32 old = register_region(p, ACCESS_ALL);

	invalidate(p, old, remotely);
	write_region(p, register_region(p, ACCESS_ALL), IB_WC_SUCCESS);
	expect_region_filled(p);
	write_region(p, old, IB_WC_REM_ACCESS_ERR);
}

static void atomic_on_region(struct pair *p, long opcode)
{
	const u64 before = 0x0123456789abcdefULL, swap = 0xfedcba9876543210ULL;
	u64 *target = (u64 *)(p->b.buf + region_pages[1] * PAGE_SIZE);
	struct ib_sge sge = dma_sge(&p->a, 0, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.compare_add = before,
		.swap = swap,
	};

	*target = before;
	wr.rkey = register_region(p, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC);
	wr.remote_addr = p->b.mr->iova + HEAD_LEN;
	expect_status(p, post_wr(p, &p->a, &wr.wr), IB_WC_SUCCESS);
	expect(p, *(u64 *)p->a.buf == before);
	expect(p, *target == (opcode == IB_WR_ATOMIC_CMP_AND_SWP ? swap : 2 * before));
}

/* Three pieces of B's buffer that are neither aligned nor adjacent. */
static void region_with_gaps(struct pair *p, long unused)
{
	static const u32 start[MR_PAGES] = { 3, 5000, 12001 };
	static const u32 len[MR_PAGES] = { 1, 4999, 1500 };
	struct ib_mr *mr = ib_alloc_mr(p->b.pd, IB_MR_TYPE_SG_GAPS, MR_PAGES);
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .access = ACCESS_ALL };
	struct end *b = &p->b;
	u32 total = 0;

	p->err = PTR_ERR_OR_ZERO(mr);
	if (p->err)
		return;

	sg_init_table(b->sg, MR_PAGES);
	for (int i = 0; i < MR_PAGES; i++)
		sg_set_buf(&b->sg[i], b->buf + start[i], len[i]);
	b->sg_mapped = ib_dma_map_sg(b->dev, b->sg, MR_PAGES, DMA_BIDIRECTIONAL);
	expect(p, ib_map_mr_sg(mr, b->sg, MR_PAGES, NULL, PAGE_SIZE) == MR_PAGES);
	wr.key = mr->rkey;
	expect_status(p, post_wr(p, b, &wr.wr), IB_WC_SUCCESS);
	expect_rdma(p, IB_WR_RDMA_WRITE, mr->iova, mr->rkey, mr->length, IB_WC_SUCCESS);

	for (int i = 0; i < MR_PAGES; total += len[i++]) {
		expect(p, !memcmp(b->buf + start[i], p->a.buf + total, len[i]));
		memset(b->buf + start[i], GUARD_BYTE, len[i]);
	}
	expect(p, mr->length == total);
	expect(p, is_guard(b->buf, BUF_SIZE));
	ib_dereg_mr(mr);
}

/* The CQ is moderated to two completions and gets one, so its event waits for the period. */
static void cq_moderation(struct pair *p, long unused)
{
	ktime_t start = ktime_get();

	expect(p, !rdma_set_cq_moderation(p->b.cq, 2, U16_MAX));
	register_region(p, ACCESS_ALL);
	expect(p, ktime_us_delta(ktime_get(), start) >= U16_MAX);
}

static void note_event(struct ib_cq *cq, void *event)
{
	complete(event);
}

/*
 * Storage consumers destroy QPs while memory reclaim waits for them, and the kernel warns
 * if such a task flushes a work item. Moderation keeps a CQ event pending meanwhile.
 */
static void destroy_in_reclaim(struct pair *p, long unused)
{
	struct completion *event = &op_new(p)->done;
	unsigned int flags;

	p->b.cq->cq_context = event;
	p->b.cq->comp_handler = note_event;
	expect(p, !rdma_set_cq_moderation(p->b.cq, 2, U16_MAX));
	post_register(p, ACCESS_ALL);

	flags = memalloc_noreclaim_save();
	expect(p, !ib_destroy_qp(p->b.qp));
	memalloc_noreclaim_restore(flags);
	p->b.qp = NULL;

	expect(p, completion_done(event));
}

const struct test_case region_cases[] = {
	{ "region_by_rkey", region_remote },
	{ "region_by_lkey", region_local },
	{ "region_before_start", region_range, -1 },
	{ "region_past_end", region_range, REGION_LEN },
	{ "region_rights", region_rights },
	{ "region_not_registered", region_not_registered },
	{ "local_invalidate", key_is_revoked, false },
	{ "send_with_invalidate", key_is_revoked, true },
	{ "new_key_after_local_invalidate", key_changes, false },
	{ "new_key_after_send_with_invalidate", key_changes, true },
	{ "compare_and_swap", atomic_on_region, IB_WR_ATOMIC_CMP_AND_SWP },
	{ "fetch_and_add", atomic_on_region, IB_WR_ATOMIC_FETCH_AND_ADD },
	{ "region_with_gaps", region_with_gaps },
	{ "cq_moderation", cq_moderation },
	{ "destroy_in_reclaim", destroy_in_reclaim },
	{}
};
