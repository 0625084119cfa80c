// SPDX-License-Identifier: GPL-2.0
/* Replaces mem/. The test's world_*() functions grant and perform every access. */

#include "mock/mock.h"

static int check_access(struct mock *mock, u32 key, u64 addr, u32 len, u32 access)
{
	return !len || world_grants(mock, key, addr, len, access) ? 0 : -EACCES;
}

/* Check an access that is about to copy data, which also needs its pages present. */
static int check_copy(struct mock *mock, u32 key, u64 addr, u32 len, u32 access)
{
	bool responder = (access & ~IB_ACCESS_LOCAL_WRITE) || key == MOCK_RECV_KEY;
	struct weir_task *task = responder ? &mock->qp.resp.task : &mock->qp.req.task;
	struct weir_odp_fault *fault = &mock->faults[responder];
	int err = check_access(mock, key, addr, len, access);

	if (err || !len)
		return err;
	if (!(fault->busy && fault->key == key) && world_has_page(mock))
		return 0;

	if (!task->fault && !world_has_memory()) {
		weir_task_wake_at(task, mock_now + NSEC_PER_MSEC);
	} else if (!fault->busy) {
		*fault = (struct weir_odp_fault){ true, key, mock_now };
		task->fault = fault;
		world_start_fault(task);
	}
	return -EAGAIN;
}

u64 weir_odp_fault_age(struct weir_odp_fault *fault, u64 now)
{
	return fault->busy ? now - fault->since : 0;
}

void weir_cursor_open(struct weir_cursor *cursor, const struct weir_mem_ctx *ctx,
		      const struct ib_sge *sge, unsigned int n, u32 offset, u32 len, u32 access)
{
	assert(n == 1);
	*cursor = (struct weir_cursor){ ctx->mock, sge, offset, len, access };
}

/* Advance the cursor by @len bytes, and put their address in @addr. */
static int advance_cursor(struct weir_cursor *c, u32 len, u64 *addr)
{
	assert(len <= c->left);
	if (len && (u64)c->offset + len > c->sge->length)
		return -EMSGSIZE;

	*addr = c->sge->addr + c->offset;
	c->offset += len;
	c->left -= len;
	return check_copy(c->mock, c->sge->lkey, *addr, len, c->access);
}

int weir_cursor_read(struct weir_cursor *cursor, void *buf, u32 len)
{
	u64 addr;
	int err = advance_cursor(cursor, len, &addr);

	if (!err && len)
		world_load(cursor->mock, cursor->sge->lkey, addr, buf, len);
	return err;
}

int weir_cursor_write(struct weir_cursor *cursor, const void *buf, u32 len)
{
	u64 addr;
	int err = advance_cursor(cursor, len, &addr);

	if (!err)
		world_store(cursor->mock, cursor->sge->lkey, addr, buf, len);
	return err;
}

int weir_mem_check(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access)
{
	return check_access(ctx->mock, key, addr, len, access);
}

int weir_mem_prefault(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access)
{
	int err = check_copy(ctx->mock, key, addr, len, access);

	/* This is all that executing a READ comes to. */
	if (!err)
		world_accept_read(ctx->mock, addr, len);
	return err;
}

int weir_sge_check(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		   unsigned int n, u32 access)
{
	return check_access(ctx->mock, sge->lkey, sge->addr, sge->length, access);
}

int weir_mem_atomic(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		    enum weir_atomic op, u64 operand, u64 compare, u64 *original)
{
	u32 access = op == WEIR_ATOMIC_WRITE ? IB_ACCESS_REMOTE_WRITE : IB_ACCESS_REMOTE_ATOMIC;
	int err = check_copy(ctx->mock, key, addr, sizeof(u64), access);

	if (!err)
		*original = world_atomic(ctx->mock, addr, op, operand, compare);
	return err;
}

int weir_mem_flush(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len)
{
	int err = check_copy(ctx->mock, key, addr, len, IB_ACCESS_FLUSH_GLOBAL);

	if (!err)
		world_flush(ctx->mock, addr, len);
	return err;
}

int weir_mr_invalidate(const struct weir_mem_ctx *ctx, u32 key)
{
	ctx->mock->key_changes++;
	return 0;
}

int weir_mr_register(const struct weir_mem_ctx *ctx, u32 key, u32 access)
{
	return weir_mr_invalidate(ctx, key);
}

int weir_mw_bind(const struct weir_mem_ctx *ctx, const struct weir_binding *bind)
{
	return weir_mr_invalidate(ctx, bind->key);
}
