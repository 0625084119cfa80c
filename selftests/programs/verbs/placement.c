// SPDX-License-Identifier: GPL-2.0
/* The memory placement extensions: ATOMIC WRITE and FLUSH. */
#include "flush.h"
#include "pair.h"

#define REGION		(64 * KIB)
#define FLUSHABLE	(ACCESS_ALL | IBV_ACCESS_FLUSH_GLOBAL)

static const u64 value = 0x0102030405060708;
static struct ibv_mr *region;

static void setup(int access)
{
	params.send_ops = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_FLUSH |
			  IBV_QP_EX_WITH_ATOMIC_WRITE;
	params.access |= IBV_ACCESS_FLUSH_GLOBAL | IBV_ACCESS_FLUSH_PERSISTENT;
	pair_connect();
	region = mr_create(rsp.pd, rsp.buf, REGION, access);
	fill_guard(rsp.buf, REGION + GUARD);
}

static struct ibv_qp_ex *begin_request(u64 id)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(req.qp);

	expect(qp);
	ibv_wr_start(qp);
	qp->wr_id = id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	return qp;
}

static void post_atomic_write(u64 id, size_t offset)
{
	struct ibv_qp_ex *qp = begin_request(id);

	ibv_wr_atomic_write(qp, region->rkey, (uintptr_t)rsp.buf + offset, &value);
	expect_eq(ibv_wr_complete(qp), 0);
}

static void post_flush(u64 id, size_t offset, size_t len, u8 type, u8 level)
{
	struct ibv_qp_ex *qp = begin_request(id);

	ibv_wr_flush(qp, region->rkey, (uintptr_t)rsp.buf + offset, len, type,
		     level);
	expect_eq(ibv_wr_complete(qp), 0);
}

static void expect_done(u64 id, enum ibv_wc_opcode opcode)
{
	expect_eq(expect_send(&req, id, IBV_WC_SUCCESS).opcode, opcode);
}

static void expect_refused(u64 id, enum ibv_wc_status status)
{
	expect_send(&req, id, status);
	expect_guard(rsp.buf, REGION + GUARD);
}

static void atomic_write(long unused)
{
	setup(ACCESS_ALL);
	post_atomic_write(1, GUARD);
	expect_done(1, IBV_WC_ATOMIC_WRITE);
	expect_guard(rsp.buf, GUARD);
	expect_same(rsp.buf + GUARD, &value, sizeof(value));
	expect_guard(rsp.buf + GUARD + sizeof(value), GUARD);
}

static void atomic_write_misaligned(long unused)
{
	setup(ACCESS_ALL);
	post_atomic_write(1, 4);
	expect_refused(1, IBV_WC_REM_INV_REQ_ERR);
}

static void atomic_write_outside(long unused)
{
	setup(ACCESS_ALL);
	post_atomic_write(1, REGION);
	expect_refused(1, IBV_WC_REM_ACCESS_ERR);
}

static void atomic_write_without_right(long unused)
{
	setup(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
	post_atomic_write(1, 0);
	expect_refused(1, IBV_WC_REM_ACCESS_ERR);
}

/* The intended use of both operations: write a record, flush it, then mark it valid. */
static void commit_records(long level)
{
	const u32 len = 5000, slot = 8 * KIB, records = 8;

	setup(FLUSHABLE);
	fill(req.buf, REGION, level);
	for (u32 i = 0; i < records; i++) {
		struct work work;

		work_init(&work, &req, IBV_WR_RDMA_WRITE, 3 * i, i * slot, len);
		work.wr.wr.rdma.rkey = region->rkey;
		post_work(&req, &work);
		post_flush(3 * i + 1, i * slot, len, IBV_FLUSH_GLOBAL, level);
		post_atomic_write(3 * i + 2, i * slot + len);
	}
	for (u32 i = 0; i < records; i++) {
		step("record %u", i);
		expect_done(3 * i, IBV_WC_RDMA_WRITE);
		expect_done(3 * i + 1, IBV_WC_FLUSH);
		expect_same(rsp.buf + i * slot, req.buf + i * slot, len);
		expect_done(3 * i + 2, IBV_WC_ATOMIC_WRITE);
		expect_same(rsp.buf + i * slot + len, &value, sizeof(value));
	}
	transfer(IBV_WR_RDMA_READ, MIB, 3000);
}

static void flush_outside(long unused)
{
	setup(FLUSHABLE);
	post_flush(1, 1, REGION, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);
	expect_refused(1, IBV_WC_REM_ACCESS_ERR);
}

static void flush_without_right(long type)
{
	setup(type == IBV_FLUSH_GLOBAL ? ACCESS_ALL : FLUSHABLE);
	post_flush(1, 0, 8, type, IBV_FLUSH_RANGE);
	expect_refused(1, IBV_WC_REM_ACCESS_ERR);
}

/* A persistent flush of RAM would promise that the data survives a power cut. */
static void ram_is_not_persistent(long unused)
{
	struct ibv_mr *mr;

	need_flush();
	mr = ibv_reg_mr(rsp.pd, rsp.buf, REGION, ACCESS_ALL | IBV_ACCESS_FLUSH_PERSISTENT);
	if (mr)
		defer(destroy_mr, mr);
	expect(!mr);
}

const struct test_case cases[] = {
	{ "atomic_write", atomic_write },
	{ "atomic_write_misaligned", atomic_write_misaligned },
	{ "atomic_write_outside", atomic_write_outside },
	{ "atomic_write_without_right", atomic_write_without_right },
	{ "flush_range", commit_records, IBV_FLUSH_RANGE },
	{ "flush_region", commit_records, IBV_FLUSH_MR },
	{ "flush_outside", flush_outside },
	{ "flush_without_global", flush_without_right, IBV_FLUSH_GLOBAL },
	{ "flush_without_persistent", flush_without_right, IBV_FLUSH_PERSISTENT },
	{ "ram_is_not_persistent", ram_is_not_persistent },
	{}
};
