// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: each service and operation on missing pages, and what it costs. */
#include <errno.h>

#include "paged.h"

#define GRH_LEN		40
#define HUGE_PAGE	(2 * MIB)
#define LONG_MESSAGE	(300 * KIB + 1)		/* more than one fault brings in */

size_t buf_size = MIB;

static void both_paged(enum paging paging)
{
	use_paged_buffer(&req, paging);
	use_paged_buffer(&rsp, paging);
}

static void evict_both(void)
{
	evict_pages(&req);
	evict_pages(&rsp);
}

static void capabilities(long unused)
{
	const u32 ud = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV;
	const u32 uc = ud | IBV_ODP_SUPPORT_WRITE;
	const u32 rc = uc | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC;
	const u32 placement = 0xc0;	/* FLUSH and atomic write, if the kernel has the names */
	struct ibv_device_attr_ex attr;

	expect_eq(ibv_query_device_ex(req.ctx, NULL, &attr), 0);
	expect_eq(attr.odp_caps.general_caps, IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT);
	expect_eq(attr.odp_caps.per_transport_caps.rc_odp_caps & ~placement, rc);
	expect_eq(attr.odp_caps.per_transport_caps.uc_odp_caps, uc);
	expect_eq(attr.odp_caps.per_transport_caps.ud_odp_caps, ud);
	expect_eq(attr.xrc_odp_caps, 0);
}

static void transfer_sizes(const enum ibv_wr_opcode *ops, int nr_ops, u32 longest)
{
	const u32 sizes[] = { 1, 1024, PAGE + 1, longest };

	for (int i = 0; i < nr_ops; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(sizes); j++) {
			step("opcode %d, %u bytes", ops[i], sizes[j]);
			evict_both();
			transfer(ops[i], PAGE - GUARD - 3, sizes[j]);
		}
	}
}

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
};

static void rc_messages(long paging)
{
	both_paged(paging);
	pair_connect();
	transfer_sizes(opcodes, ARRAY_SIZE(opcodes), LONG_MESSAGE);
}

/* Only the operations that consume a receive show when they have arrived. */
static void uc_messages(long paging)
{
	params.type = IBV_QPT_UC;
	params.access = IBV_ACCESS_REMOTE_WRITE;
	both_paged(paging);
	pair_connect();
	transfer_sizes(opcodes, 2, 64 * KIB);
}

static void atomics(long paging)
{
	struct work work;

	both_paged(paging);
	pair_connect();
	for (u64 i = 0; i < 8; i++) {
		evict_both();
		work_init(&work, &req, i % 2 ? IBV_WR_ATOMIC_CMP_AND_SWP :
					       IBV_WR_ATOMIC_FETCH_AND_ADD, i, PAGE, sizeof(u64));
		work.wr.wr.atomic.compare_add = i % 2 ? i : 1;
		work.wr.wr.atomic.swap = i + 1;
		post_work(&req, &work);
		expect_send(&req, i, IBV_WC_SUCCESS);
		expect_eq(*(u64 *)(req.buf + PAGE), i);
		expect_eq(*(u64 *)(rsp.buf + PAGE), i + 1);
	}
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

/* Sends many messages at once, each with a page of its own at both ends. None may be lost. */
static void send_burst(enum ibv_qp_type type, bool shared)
{
	const u32 count = 48, len = 1000, skip = type == IBV_QPT_UD ? GRH_LEN : 0;
	struct ibv_srq_init_attr init = { .attr = { .max_wr = count, .max_sge = 1 } };
	struct end from, to;
	struct ibv_ah_attr path;
	struct ibv_ah *ah;

	params.type = type;
	params.access = 0;
	both_paged(EXPLICIT);
	from = req;
	to = rsp;
	from.peer = &to;
	to.peer = &from;
	if (shared) {
		to.srq = ibv_create_srq(to.pd, &init);
		expect(to.srq);
		defer(destroy_srq, to.srq);
	}
	end_create(&from);
	end_create(&to);
	bring_up(&from, IBV_QPS_RTS);
	bring_up(&to, IBV_QPS_RTS);
	path = path_to_peer(&from);
	ah = ibv_create_ah(from.pd, &path);
	expect(ah);
	defer(destroy_ah, ah);

	for (u32 i = 0; i < count; i++) {
		struct ibv_sge sge = { (uintptr_t)to.buf + i * PAGE, PAGE, to.mr->lkey };
		struct ibv_recv_wr wr = { .wr_id = i, .sg_list = &sge, .num_sge = 1 }, *bad;

		fill(from.buf + i * PAGE, len, i);
		expect_eq(shared ? ibv_post_srq_recv(to.srq, &wr, &bad) :
				   ibv_post_recv(to.qp, &wr, &bad), 0);
	}
	for (u32 i = 0; i < count; i++) {
		struct work work;

		work_init(&work, &from, IBV_WR_SEND, i, i * PAGE, len);
		work.wr.wr.ud.ah = ah;
		work.wr.wr.ud.remote_qpn = to.qp->qp_num;
		work.wr.wr.ud.remote_qkey = QKEY;
		post_work(&from, &work);
	}
	for (u32 i = 0; i < count; i++) {
		const u8 *got = to.buf + i * PAGE;

		step("message %u", i);
		expect_send(&from, i, IBV_WC_SUCCESS);
		expect_eq(expect_recv(&to, i, IBV_WC_SUCCESS).byte_len, skip + len);
		expect_same(got + skip, from.buf + i * PAGE, len);
		/* Both families end the GRH with the destination address. */
		if (skip)
			expect_same(got + GRH_LEN - 4, to.gid.raw + 12, 4);
	}
}

static void own_queue(long type)
{
	send_burst(type, false);
}

static void shared_queue(long type)
{
	send_burst(type, true);
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
}

static void window(long unused)
{
	const size_t start = 5 * PAGE + 7, len = 3 * PAGE;
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
	struct ibv_mw *mw;
	struct work work;

	use_paged_buffer(&rsp, EXPLICIT);
	bind.bind_info = (struct ibv_mw_bind_info) {
		mr_create(rsp.pd, rsp.buf + 100, 9 * PAGE, ON_DEMAND | IBV_ACCESS_MW_BIND),
		(uintptr_t)rsp.buf + start, len, IBV_ACCESS_REMOTE_WRITE,
	};
	mw = ibv_alloc_mw(rsp.pd, IBV_MW_TYPE_1);
	expect(mw);
	defer(destroy_mw, mw);
	pair_connect();
	expect_eq(ibv_bind_mw(rsp.qp, mw, &bind), 0);
	expect_send(&rsp, 0, IBV_WC_SUCCESS);

	for (int i = 0; i < 2; i++) {
		expect_eq(madvise(rsp.buf, buf_size, MADV_DONTNEED), 0);
		fill(req.buf + start, len, i);
		work_init(&work, &req, IBV_WR_RDMA_WRITE, i, start, len);
		work.wr.wr.rdma.rkey = mw->rkey;
		post_work(&req, &work);
		expect_send(&req, i, IBV_WC_SUCCESS);
		expect_same(rsp.buf + start, req.buf + start, len);
	}
}

static void other_iova(long unused)
{
	const u64 iova = 0x7000000123;
	struct ibv_mr *mr;
	struct work work;

	use_paged_buffer(&rsp, EXPLICIT);
	mr = ibv_reg_mr_iova2(rsp.pd, rsp.buf + PAGE + 0x123, 4 * PAGE, iova, ON_DEMAND);
	expect(mr);
	defer(destroy_mr, mr);
	pair_connect();

	fill(req.buf, 2 * PAGE, 1);
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, 2 * PAGE);
	work_target(&work, (void *)(uintptr_t)(iova + PAGE), mr->rkey);
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_same(rsp.buf + 2 * PAGE + 0x123, req.buf, 2 * PAGE);
}

static void huge_pages(long hugetlb)
{
	int rights = ON_DEMAND | (hugetlb ? IBV_ACCESS_HUGETLB : 0);
	u8 *buf, *aligned;

	if (hugetlb && access("/sys/kernel/mm/hugepages", F_OK))
		skip("this kernel has no hugetlb pages");
	buf = map_buffer(3 * HUGE_PAGE, MAP_PRIVATE | (hugetlb ? MAP_HUGETLB : 0), -1);
	aligned = buf + -(uintptr_t)buf % HUGE_PAGE;
	if (!hugetlb && madvise(aligned, 2 * HUGE_PAGE, MADV_HUGEPAGE))
		skip("this kernel has no transparent huge pages");
	/* Messages cross from one huge page into the next. */
	use_buffer(&rsp, aligned + HUGE_PAGE - 100 * KIB,
		   mr_create(rsp.pd, aligned, 2 * HUGE_PAGE, rights));
	pair_connect();
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		expect_eq(madvise(aligned, 2 * HUGE_PAGE, MADV_DONTNEED), 0);
		transfer(opcodes[i], 0, LONG_MESSAGE);
	}
}

static void write_pages(size_t first, size_t count)
{
	post_send(&req, IBV_WR_RDMA_WRITE, 1, first * PAGE, count * PAGE);
	expect_send(&req, 1, IBV_WC_SUCCESS);
}

static void counters(long paging)
{
	use_paged_buffer(&rsp, paging);
	/* Reading a counter forks, which would invalidate the pages. */
	expect_eq(madvise(rsp.buf, buf_size, MADV_DONTFORK), 0);
	pair_connect();

	write_pages(2, 3);
	write_pages(2, 5);
	expect_eq(mr_counter(&rsp, "page_faults"), 5);
	expect_eq(madvise(rsp.buf, 4 * PAGE, MADV_DONTNEED), 0);
	expect_eq(mr_counter(&rsp, "page_invalidations"), 2);
	write_pages(2, 5);
	expect_eq(mr_counter(&rsp, "page_faults"), 7);
}

/* Returns a field of a file in /proc, in KiB. */
static long proc_value(const char *path, const char *name)
{
	FILE *file = fopen(path, "r");
	char line[128];
	long value = -1;

	expect(file);
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			value = atol(line + strlen(name));
	fclose(file);
	expect(value >= 0);
	return value;
}

/* A page table that covered the whole MR from the start would take 128 MiB. */
static void sparse(long paging)
{
	const size_t gib = 1024 * MIB, len = 64 * gib;
	u8 *buf = map_buffer(len, MAP_PRIVATE | MAP_NORESERVE, -1);
	long pinned, available;
	struct ibv_mr *mr;
	struct work work;

	madvise(buf, len, MADV_NOHUGEPAGE);
	pair_connect();
	pinned = proc_value("/proc/self/status", "VmPin:");
	available = proc_value("/proc/meminfo", "MemAvailable:");
	mr = paged_mr(&rsp, buf, len, paging);

	for (size_t at = gib - 100; at < len; at += gib) {
		fill(req.buf, 100, at);
		work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, 100);
		work_target(&work, buf + at, mr->rkey);
		post_work(&req, &work);
		expect_send(&req, 1, IBV_WC_SUCCESS);
		expect_same(buf + at, req.buf, 100);
	}
	expect(available - proc_value("/proc/meminfo", "MemAvailable:") < 64 * KIB);
	expect_eq(proc_value("/proc/self/status", "VmPin:"), pinned);
	expect_eq(mr_counter(&rsp, "page_faults"), 64);
}

static void expect_refusal(uintptr_t addr, size_t len)
{
	struct ibv_mr *mr = ibv_reg_mr(req.pd, (void *)addr, len, ON_DEMAND);
	int err = errno;

	if (mr)
		defer(destroy_mr, mr);
	expect(!mr);
	expect_eq(err, EINVAL);
}

static void bad_ranges(long unused)
{
	expect_refusal((uintptr_t)req.buf, 0);
	expect_refusal((uintptr_t)req.buf, SIZE_MAX);
	expect_refusal(0, SIZE_MAX - 1);
	expect_refusal(-MIB, PAGE);
}

const struct test_case cases[] = {
	{ "capabilities", capabilities },
	{ "rc", rc_messages, EXPLICIT },
	{ "rc_implicit", rc_messages, IMPLICIT },
	{ "uc", uc_messages, EXPLICIT },
	{ "atomics", atomics, EXPLICIT },
	{ "atomics_implicit", atomics, IMPLICIT },
	{ "burst_rc", own_queue, IBV_QPT_RC },
	{ "burst_ud", own_queue, IBV_QPT_UD },
	{ "srq_rc", shared_queue, IBV_QPT_RC },
	{ "srq_uc", shared_queue, IBV_QPT_UC },
	{ "srq_ud", shared_queue, IBV_QPT_UD },
	{ "window", window },
	{ "other_iova", other_iova },
	{ "hugetlb", huge_pages, true },
	{ "transparent_huge_pages", huge_pages, false },
	{ "counters", counters, EXPLICIT },
	{ "counters_implicit", counters, IMPLICIT },
	{ "sparse", sparse, EXPLICIT },
	{ "sparse_implicit", sparse, IMPLICIT },
	{ "bad_ranges", bad_ranges },
	{}
};
