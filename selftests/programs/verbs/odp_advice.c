// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: prefetching. */
#include <errno.h>

#include "paged.h"

#define PAGES	100		/* more than one fault brings in */
#define LEN	(PAGES * PAGE)
#define WAIT	IBV_ADVISE_MR_FLAG_FLUSH

size_t buf_size = MIB;

static int advise(const struct ibv_mr *mr, u64 advice, u64 flags, size_t offset, u32 len)
{
	struct ibv_sge sge = { (uintptr_t)rsp.buf + offset, len, mr->lkey };

	return advise_list(rsp.pd, advice, flags, &sge, 1);
}

static void setup(enum paging paging)
{
	use_paged_buffer(&rsp, paging);
	/* Reading a counter forks, which would invalidate the pages. */
	expect_eq(madvise(rsp.buf, buf_size, MADV_DONTFORK), 0);
	pair_connect();
}

static void expect_faults(enum ibv_wr_opcode op, u32 len, u64 total)
{
	post_send(&req, op, 1, 0, len);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_eq(mr_counter(&rsp, "page_faults"), total);
}

static void for_writing(long paging)
{
	struct ibv_sge sge[2];

	setup(paging);
	for (int i = 0; i < 2; i++)
		sge[i] = (struct ibv_sge){ (uintptr_t)rsp.buf + i * LEN + 1, LEN - 2,
					   rsp.mr->lkey };
	expect_eq(advise_list(rsp.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, WAIT, sge, 2), 0);
	expect_eq(mr_counter(&rsp, "page_prefetch"), 2 * PAGES);
	expect_faults(IBV_WR_RDMA_WRITE, 2 * LEN, 0);
}

static void for_reading(long unused)
{
	setup(EXPLICIT);
	expect_eq(advise(rsp.mr, IBV_ADVISE_MR_ADVICE_PREFETCH, WAIT, 0, LEN), 0);
	expect_faults(IBV_WR_RDMA_READ, LEN, 0);
	expect_faults(IBV_WR_RDMA_WRITE, LEN, PAGES);
}

static void in_the_background(long unused)
{
	double deadline = deadline_start();

	setup(EXPLICIT);
	expect_eq(advise(rsp.mr, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, 0, LEN), 0);
	while (mr_counter(&rsp, "page_prefetch") != PAGES)
		deadline_wait(deadline, "the pages");
	expect_faults(IBV_WR_RDMA_WRITE, LEN, 0);

	/* Some of these prefetches will outlive the MR. */
	for (int i = 0; i < 50; i++) {
		expect_eq(madvise(rsp.buf, buf_size, MADV_DONTNEED), 0);
		expect_eq(advise(rsp.mr, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, 0, buf_size), 0);
	}
}

static void only_what_is_resident(long unused)
{
	setup(EXPLICIT);
	memset(rsp.buf, 1, 3 * PAGE);
	memset(rsp.buf + 70 * PAGE, 1, PAGE);
	expect_zeros(rsp.buf + 80 * PAGE, 1);
	expect_eq(advise(rsp.mr, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, WAIT, 0, LEN), 0);
	expect_eq(mr_counter(&rsp, "page_prefetch"), 5);
	expect_faults(IBV_WR_RDMA_WRITE, 4 * PAGE, 1);
}

static void errors(long unused)
{
	const u64 read = IBV_ADVISE_MR_ADVICE_PREFETCH, write = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;
	struct ibv_mr *whole, *foreign, *read_only, wrong;

	expect_eq(advise(rsp.mr, read, WAIT, 0, PAGE), ENOENT);

	setup(EXPLICIT);
	wrong = *rsp.mr;
	wrong.lkey ^= 1;
	expect_eq(advise(&wrong, read, 0, 0, PAGE), EFAULT);
	expect_eq(advise(rsp.mr, read, 0, buf_size - 1, 2), EFAULT);
	foreign = mr_create(pd_create(&rsp), rsp.buf, LEN, ON_DEMAND);
	expect_eq(advise(foreign, read, 0, 0, 1), EFAULT);
	expect_eq(advise(rsp.mr, 77, WAIT, 0, PAGE), EOPNOTSUPP);

	read_only = mr_create(rsp.pd, rsp.buf, LEN, IBV_ACCESS_ON_DEMAND);
	expect_eq(advise(read_only, write, 0, 0, PAGE), EPERM);

	whole = paged_mr(&rsp, NULL, 0, IMPLICIT);
	expect_eq(advise(whole, read, 0, 1UL << 62, PAGE), EFAULT);
	expect_eq(advise(whole, read, WAIT, 1UL << 62, 0), 0);
	expect_eq(mr_counter(&rsp, "page_prefetch"), 0);

	expect_eq(mprotect(rsp.buf + PAGE, PAGE, PROT_NONE), 0);
	expect_eq(advise(rsp.mr, read, WAIT, 0, LEN), EFAULT);
}

const struct test_case cases[] = {
	{ "for_writing", for_writing, EXPLICIT },
	{ "for_writing_implicit", for_writing, IMPLICIT },
	{ "for_reading", for_reading },
	{ "only_what_is_resident", only_what_is_resident },
	{ "errors", errors },
	/*
	 * This case is last: a fault that outlives it would fill the next mapping at its
	 * address.
	 */
	{ "in_the_background", in_the_background },
	{}
};
