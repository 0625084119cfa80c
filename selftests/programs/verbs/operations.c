// SPDX-License-Identifier: GPL-2.0
/* What a single RC request can carry. */
#include "pair.h"

#define NR_SGES		32
#define SGE_STRIDE	(8 * KIB)
#define NO_SUCH_KEY	0x7fedcb00

static void with_immediate(long op)
{
	static const u32 lengths[] = { 0, 1, 1024, 1025, 5000 };

	pair_connect();
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		step("%u bytes", lengths[i]);
		transfer(op, i, lengths[i]);
	}
}

static void write_takes_no_receive(long unused)
{
	pair_connect();
	post_recv(&rsp, 1, 8 * KIB, 8);
	transfer(IBV_WR_RDMA_WRITE, 0, 2000);
	transfer(IBV_WR_RDMA_READ, 0, 2000);
	expect_empty(rsp.rcq);
	post_send(&req, IBV_WR_SEND, 2, 0, 8);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
}

/* Returns what the operation leaves in a word that held @before. */
static u64 run_atomic(enum ibv_wr_opcode op, u64 before,
		      u64 compare_add, u64 swap)
{
	u64 *result = (u64 *)(req.buf + GUARD);
	u64 *word = (u64 *)(rsp.buf + GUARD);
	struct work work;
	struct ibv_wc wc;

	fill_guard(req.buf, 3 * GUARD);
	fill_guard(rsp.buf, 3 * GUARD);
	*word = before;

	work_init(&work, &req, op, 1, GUARD, sizeof(*word));
	work.wr.wr.atomic.compare_add = compare_add;
	work.wr.wr.atomic.swap = swap;
	post_work(&req, &work);
	wc = expect_send(&req, 1, IBV_WC_SUCCESS);

	expect_eq(wc.opcode, op == IBV_WR_ATOMIC_CMP_AND_SWP ?
			     IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
	expect_eq(wc.byte_len, sizeof(*word));
	expect_eq(*result, before);
	expect_guard(req.buf, GUARD);
	expect_guard(result + 1, GUARD);
	expect_guard(rsp.buf, GUARD);
	expect_guard(word + 1, GUARD);
	return *word;
}

static void fetch_and_add(long op)
{
	pair_connect();
	expect_eq(run_atomic(op, 0x0102030405060708, 0x10, 0), 0x0102030405060718);
	expect_eq(run_atomic(op, 0xffffffff, 1, 0), 0x100000000);
	expect_eq(run_atomic(op, UINT64_MAX, 3, 0), 2);
	expect_eq(run_atomic(op, 7, 0, 99), 7);
	expect_eq(run_atomic(op, 7, -2, 0), 5);
}

static void compare_and_swap(long op)
{
	const u64 old = 0x0102030405060708, new = 0xf1f2f3f4f5f6f7f8;

	pair_connect();
	expect_eq(run_atomic(op, old, old, new), new);
	expect_eq(run_atomic(op, old, old ^ 1, new), old);
	expect_eq(run_atomic(op, old, old ^ (1ULL << 63), new), old);
	expect_eq(run_atomic(op, old, new, old + 1), old);
}

/*
 * The request waits behind a SEND that has no receive, so the source is overwritten before
 * the request is transmitted for the last time.
 */
static void send_inline(enum ibv_wr_opcode op, u32 len)
{
	u8 source[len], want[len];
	struct ibv_sge sge[2] = {
		{ (uintptr_t)source, len / 2, NO_SUCH_KEY },
		{ (uintptr_t)source + len / 2, len - len / 2, NO_SUCH_KEY },
	};
	struct work work;

	step("%u bytes", len);
	fill(source, len, len);
	fill(want, len, len);
	fill_guard(rsp.buf, len + GUARD);

	post_send(&req, IBV_WR_SEND, 1, 0, 0);
	work_init(&work, &req, op, 2, 0, len);
	work.wr.send_flags |= IBV_SEND_INLINE;
	work.wr.sg_list = sge;
	work.wr.num_sge = ARRAY_SIZE(sge);
	post_work(&req, &work);
	explicit_bzero(source, len);

	post_recv(&rsp, 1, 0, 0);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
	if (op == IBV_WR_SEND) {
		post_recv(&rsp, 2, 0, len + GUARD);
		expect_eq(expect_recv(&rsp, 2, IBV_WC_SUCCESS).byte_len, len);
	}
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_send(&req, 2, IBV_WC_SUCCESS);
	expect_same(rsp.buf, want, len);
	expect_guard(rsp.buf + len, GUARD);
}

static void inline_data(long op)
{
	/* More than the MTU, so that inline data spans packets. */
	params.cap.max_inline_data = 300;
	params.cap.max_send_sge = 2;
	params.mtu = IBV_MTU_256;
	pair_connect();
	expect(req.cap.max_inline_data >= 300);

	send_inline(op, 1);
	send_inline(op, 61);
	send_inline(op, 257);
	send_inline(op, req.cap.max_inline_data);
}

/* Lays the SGEs out backwards, among guard bytes. Returns their total length. */
static u32 make_list(struct end *end, struct ibv_sge *sge, int rotation)
{
	static const u32 lengths[NR_SGES] = {
		0, 1, 3, 1020, 1024, 0, 0, 1025, 7, 4099, 2, 511, 1, 1, 1, 2048,
		13, 0, 5000, 255, 257, 1023, 9, 64, 0, 31, 4096, 5, 100, 17, 3, 0,
	};
	u32 total = 0;

	fill_guard(end->buf, NR_SGES * SGE_STRIDE);
	for (int i = 0; i < NR_SGES; i++) {
		size_t offset = (NR_SGES - 1 - i) * SGE_STRIDE + GUARD + 3 * i;

		sge[i].addr = (uintptr_t)end->buf + offset;
		sge[i].length = lengths[(i + rotation) % NR_SGES];
		sge[i].lkey = end->mr->lkey;
		total += sge[i].length;
	}
	return total;
}

static void fill_list(const struct ibv_sge *sge, const u8 *data)
{
	for (int i = 0; i < NR_SGES; data += sge[i++].length)
		memcpy((void *)(uintptr_t)sge[i].addr, data, sge[i].length);
}

static void expect_list(const struct ibv_sge *sge, const u8 *data)
{
	for (int i = 0; i < NR_SGES; data += sge[i++].length) {
		u8 *piece = (void *)(uintptr_t)sge[i].addr;

		step("SGE %d", i);
		expect_same(piece, data, sge[i].length);
		expect_guard(piece - GUARD, GUARD);
		expect_guard(piece + sge[i].length, GUARD);
	}
}

static void scatter_list(long op)
{
	struct ibv_sge local[NR_SGES], remote[NR_SGES];
	static u8 data[NR_SGES * SGE_STRIDE];
	struct work work;
	u32 len;

	params.cap.max_send_sge = NR_SGES;
	params.cap.max_recv_sge = NR_SGES;
	pair_connect();
	len = make_list(&req, local, 0);
	make_list(&rsp, remote, 11);
	fill(data, len, op);

	if (op == IBV_WR_RDMA_READ)
		memcpy(rsp.buf, data, len);
	else
		fill_list(local, data);
	if (op == IBV_WR_SEND)
		post_recv_list(&rsp, 2, remote, NR_SGES);

	work_init(&work, &req, op, 1, 0, len);
	work.wr.sg_list = local;
	work.wr.num_sge = NR_SGES;
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);

	if (op == IBV_WR_SEND) {
		expect_eq(expect_recv(&rsp, 2, IBV_WC_SUCCESS).byte_len, len);
		expect_list(remote, data);
	} else if (op == IBV_WR_RDMA_READ) {
		expect_list(local, data);
	} else {
		expect_same(rsp.buf, data, len);
		expect_guard(rsp.buf + len, GUARD);
	}
}

/* A request that moves no byte has neither its key nor its address checked. */
static void zero_length(long op)
{
	struct work work;

	pair_connect();
	if (consumes_receive(op))
		post_recv(&rsp, 2, 0, 0);
	work_init(&work, &req, op, 1, 0, 0);
	work_target(&work, NULL, NO_SUCH_KEY);
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	if (consumes_receive(op))
		expect_eq(expect_recv(&rsp, 2, IBV_WC_SUCCESS).byte_len, 0);
	transfer(IBV_WR_SEND, 0, 100);
}

/* The region starts and ends inside pages, and peers know it by @iova. */
static void region_with_iova(long iova)
{
	const size_t start = 4 * KIB - 100, len = 9000;
	struct work work;
	struct ibv_mr *mr;

	pair_connect();
	/* The core wants the two addresses at the same offset in a page. */
	iova += start;
	mr = ibv_reg_mr_iova(rsp.pd, rsp.buf + start, len, iova, ACCESS_ALL);
	expect(mr);
	defer(destroy_mr, mr);
	fill(req.buf, len, iova);
	fill_guard(rsp.buf, start + len + GUARD);

	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, len);
	work_target(&work, (void *)iova, mr->rkey);
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_guard(rsp.buf, start);
	expect_same(rsp.buf + start, req.buf, len);
	expect_guard(rsp.buf + start + len, GUARD);
}

const struct test_case cases[] = {
	{ "send_with_immediate", with_immediate, IBV_WR_SEND_WITH_IMM },
	{ "write_with_immediate", with_immediate, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "write_takes_no_receive", write_takes_no_receive },
	{ "fetch_and_add", fetch_and_add, IBV_WR_ATOMIC_FETCH_AND_ADD },
	{ "compare_and_swap", compare_and_swap, IBV_WR_ATOMIC_CMP_AND_SWP },
	{ "inline_send", inline_data, IBV_WR_SEND },
	{ "inline_write", inline_data, IBV_WR_RDMA_WRITE },
	{ "scatter_send", scatter_list, IBV_WR_SEND },
	{ "scatter_write", scatter_list, IBV_WR_RDMA_WRITE },
	{ "scatter_read", scatter_list, IBV_WR_RDMA_READ },
	{ "zero_length_send", zero_length, IBV_WR_SEND },
	{ "zero_length_write", zero_length, IBV_WR_RDMA_WRITE },
	{ "zero_length_write_imm", zero_length, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "zero_length_read", zero_length, IBV_WR_RDMA_READ },
	{ "region_with_iova", region_with_iova, 0x40000000 },
	{}
};
