// SPDX-License-Identifier: GPL-2.0
/* Memory windows. The responder binds them, and the requester uses them. */
#include <errno.h>

#include "pair.h"

#define REGION	(64 * KIB)
#define START	(8 * KIB)
#define LEN	(4 * KIB)
#define BINDABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)

/* The region has no remote rights of its own. Each pointer is NULL once its object is freed. */
static struct ibv_mr *region;
static struct ibv_mw *window;

static int free_memory(void *unused)
{
	int err = window ? ibv_dealloc_mw(window) : 0;

	if (!err && region)
		err = ibv_dereg_mr(region);
	window = NULL;
	region = NULL;
	return err;
}

/* A refusal ends a connection, so a case may start afresh several times. */
static void setup(enum ibv_mw_type type, int region_access)
{
	expect_eq(free_memory(NULL), 0);
	pair_connect();
	defer(free_memory, NULL);
	region = ibv_reg_mr(rsp.pd, rsp.buf, REGION, region_access);
	expect(region);
	window = ibv_alloc_mw(rsp.pd, type);
	expect(window);
}

static void try_bind(size_t start, size_t len, int access,
		     enum ibv_wc_status status)
{
	struct ibv_mw_bind bind = {
		.wr_id = 1,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { region, (uintptr_t)rsp.buf + start, len, access },
	};
	u32 rkey = ibv_inc_rkey(window->rkey);
	struct ibv_wc wc;
	struct work work;

	if (window->type == IBV_MW_TYPE_1) {
		expect_eq(ibv_bind_mw(rsp.qp, window, &bind), 0);
	} else {
		work_init(&work, &rsp, IBV_WR_BIND_MW, 1, 0, 0);
		work.wr.bind_mw.mw = window;
		work.wr.bind_mw.rkey = rkey;
		work.wr.bind_mw.bind_info = bind.bind_info;
		post_work(&rsp, &work);
		window->rkey = rkey;
	}
	wc = expect_send(&rsp, 1, status);
	if (status == IBV_WC_SUCCESS)
		expect_eq(wc.opcode, IBV_WC_BIND_MW);
}

static void setup_bound(enum ibv_mw_type type, int access)
{
	setup(type, BINDABLE);
	try_bind(START, LEN, access, IBV_WC_SUCCESS);
}

static void try_access(enum ibv_wr_opcode op, u32 rkey, size_t start, u32 len,
		       enum ibv_wc_status status)
{
	static u64 id;
	struct work work;

	fill(req.buf + start, len, ++id);
	fill_guard(rsp.buf, REGION);
	work_init(&work, &req, op, id, start, len);
	work_target(&work, rsp.buf + start, rkey);
	if (is_atomic(op))
		work.wr.wr.atomic.compare_add = 1;
	post_work(&req, &work);
	expect_send(&req, id, status);
}

static void expect_allowed(enum ibv_wr_opcode op, size_t start, u32 len)
{
	try_access(op, window->rkey, start, len, IBV_WC_SUCCESS);
	if (op == IBV_WR_RDMA_WRITE)
		expect_same(rsp.buf + start, req.buf + start, len);
	else
		expect_guard(req.buf + start, len);
	expect_guard(rsp.buf, start);
	expect_guard(rsp.buf + start + len, GUARD);
}

static void expect_refused(enum ibv_wr_opcode op, u32 rkey, size_t start, u32 len)
{
	try_access(op, rkey, start, len, IBV_WC_REM_ACCESS_ERR);
	expect_guard(rsp.buf, REGION);
}

static void range(long type)
{
	static const size_t outside[] = { START - 1, START + LEN - 7 };

	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		step("offset %zu", outside[i]);
		setup_bound(type, ACCESS_REMOTE);
		expect_allowed(IBV_WR_RDMA_WRITE, START, LEN);
		expect_allowed(IBV_WR_RDMA_READ, START, LEN);
		expect_refused(IBV_WR_RDMA_WRITE, window->rkey, outside[i], 8);
	}
}

static void rights(long type)
{
	static const struct {
		enum ibv_wr_opcode op;
		int right;
	} ops[] = {
		{ IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE },
		{ IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		step("without right %#x", ops[i].right);
		/* The region's own rights must not apply to accesses through the window. */
		setup(type, BINDABLE | ACCESS_REMOTE);
		try_bind(START, LEN, ACCESS_REMOTE & ~ops[i].right,
			 IBV_WC_SUCCESS);
		expect_allowed(ops[(i + 1) % ARRAY_SIZE(ops)].op, START, 8);
		expect_refused(ops[i].op, window->rkey, START, 8);
	}
}

static void unbound(long type)
{
	setup(type, BINDABLE);
	expect_refused(IBV_WR_RDMA_WRITE, window->rkey, START, 8);
}

static void bad_binds(long type)
{
	step("a region that allows no windows");
	setup(type, IBV_ACCESS_LOCAL_WRITE);
	try_bind(START, LEN, IBV_ACCESS_REMOTE_READ, IBV_WC_MW_BIND_ERR);

	step("writing to a read-only region");
	setup(type, IBV_ACCESS_MW_BIND);
	try_bind(START, LEN, IBV_ACCESS_REMOTE_WRITE, IBV_WC_MW_BIND_ERR);

	step("past the region's end");
	setup(type, BINDABLE);
	try_bind(START, REGION - START + 1, ACCESS_REMOTE, IBV_WC_MW_BIND_ERR);
}

static void invalidate(void)
{
	struct work work;

	work_init(&work, &rsp, IBV_WR_LOCAL_INV, 2, 0, 0);
	work.wr.invalidate_rkey = window->rkey;
	post_work(&rsp, &work);
	expect_eq(expect_send(&rsp, 2, IBV_WC_SUCCESS).opcode, IBV_WC_LOCAL_INV);
}

static void unbind(void)
{
	if (window->type == IBV_MW_TYPE_1)
		try_bind(START, 0, 0, IBV_WC_SUCCESS);
	else
		invalidate();
}

static void rebind(long type)
{
	for (int old_key = 0; old_key < 2; old_key++) {
		u32 rkey;

		step("the old %s", old_key ? "key" : "range");
		setup_bound(type, ACCESS_REMOTE);
		rkey = window->rkey;
		if (type == IBV_MW_TYPE_2)
			invalidate();
		try_bind(START + LEN, LEN, ACCESS_REMOTE, IBV_WC_SUCCESS);
		expect_allowed(IBV_WR_RDMA_WRITE, START + LEN, LEN);
		if (old_key)
			expect_refused(IBV_WR_RDMA_WRITE, rkey, START + LEN, 8);
		else
			expect_refused(IBV_WR_RDMA_WRITE, window->rkey, START, 8);
	}
}

static void rebind_while_valid(long unused)
{
	setup_bound(IBV_MW_TYPE_2, ACCESS_REMOTE);
	try_bind(START, LEN, ACCESS_REMOTE, IBV_WC_MW_BIND_ERR);
}

static void revoked(long type)
{
	setup_bound(type, ACCESS_REMOTE);
	expect_allowed(IBV_WR_RDMA_WRITE, START, 8);
	unbind();
	expect_refused(IBV_WR_RDMA_WRITE, window->rkey, START, 8);
}

static void deallocated(long type)
{
	u32 rkey;

	setup_bound(type, ACCESS_REMOTE);
	rkey = window->rkey;
	expect_eq(ibv_dealloc_mw(window), 0);
	window = NULL;
	expect_refused(IBV_WR_RDMA_WRITE, rkey, START, 8);
}

static void send_invalidate(void)
{
	struct work work;

	post_recv(&rsp, 3, MIB, 3000);
	work_init(&work, &req, IBV_WR_SEND_WITH_INV, 4, MIB, 3000);
	work.wr.invalidate_rkey = window->rkey;
	post_work(&req, &work);
}

static void remote_invalidate(long unused)
{
	struct ibv_wc wc;

	setup_bound(IBV_MW_TYPE_2, ACCESS_REMOTE);
	send_invalidate();
	expect_send(&req, 4, IBV_WC_SUCCESS);
	wc = expect_recv(&rsp, 3, IBV_WC_SUCCESS);
	expect_eq(wc.wc_flags & (IBV_WC_WITH_INV | IBV_WC_WITH_IMM),
		  IBV_WC_WITH_INV);
	expect_eq(wc.invalidated_rkey, window->rkey);
	expect_refused(IBV_WR_RDMA_WRITE, window->rkey, START, 8);
}

static void type_1_is_not_invalidated(long unused)
{
	setup_bound(IBV_MW_TYPE_1, ACCESS_REMOTE);
	send_invalidate();
	expect(next_completion(rsp.rcq).status != IBV_WC_SUCCESS);
	pair_connect();
	expect_allowed(IBV_WR_RDMA_WRITE, START, 8);
}

/* Type 1 belongs to the PD, and type 2 to the QP that bound it. */
static void other_qp(long type)
{
	setup_bound(type, ACCESS_REMOTE);
	pair_connect();
	if (type == IBV_MW_TYPE_1)
		expect_allowed(IBV_WR_RDMA_WRITE, START, 8);
	else
		expect_refused(IBV_WR_RDMA_WRITE, window->rkey, START, 8);
}

static int deregister(void)
{
	int err = ibv_dereg_mr(region);

	if (!err)
		region = NULL;
	return err;
}

static void holds_region(long type)
{
	setup_bound(type, ACCESS_REMOTE);
	expect_eq(deregister(), EBUSY);
	expect_allowed(IBV_WR_RDMA_WRITE, START, LEN);
	unbind();
	expect_eq(deregister(), 0);
}

const struct test_case cases[] = {
	{ "range_1", range, IBV_MW_TYPE_1 },
	{ "range_2", range, IBV_MW_TYPE_2 },
	{ "rights_1", rights, IBV_MW_TYPE_1 },
	{ "rights_2", rights, IBV_MW_TYPE_2 },
	{ "unbound_1", unbound, IBV_MW_TYPE_1 },
	{ "unbound_2", unbound, IBV_MW_TYPE_2 },
	{ "bad_binds_1", bad_binds, IBV_MW_TYPE_1 },
	{ "bad_binds_2", bad_binds, IBV_MW_TYPE_2 },
	{ "rebind_1", rebind, IBV_MW_TYPE_1 },
	{ "rebind_2", rebind, IBV_MW_TYPE_2 },
	{ "rebind_while_valid", rebind_while_valid },
	{ "bind_of_no_length", revoked, IBV_MW_TYPE_1 },
	{ "local_invalidate", revoked, IBV_MW_TYPE_2 },
	{ "remote_invalidate", remote_invalidate },
	{ "type_1_is_not_invalidated", type_1_is_not_invalidated },
	{ "deallocated_1", deallocated, IBV_MW_TYPE_1 },
	{ "deallocated_2", deallocated, IBV_MW_TYPE_2 },
	{ "other_qp_1", other_qp, IBV_MW_TYPE_1 },
	{ "other_qp_2", other_qp, IBV_MW_TYPE_2 },
	{ "holds_region_1", holds_region, IBV_MW_TYPE_1 },
	{ "holds_region_2", holds_region, IBV_MW_TYPE_2 },
	{}
};
