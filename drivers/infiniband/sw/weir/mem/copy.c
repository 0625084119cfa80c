// SPDX-License-Identifier: GPL-2.0
/* Copies and atomics on registered memory. */

#include <linux/mm.h>

#include "mem/copy.h"
#include "mem/odp/odp.h"

static bool is_local_dma(const struct weir_mem_ctx *ctx, u32 key, u32 access)
{
	return key == WEIR_LOCAL_DMA_LKEY && ctx->kernel &&
	       !(access & WEIR_REMOTE_ACCESS);
}

static void *locate_among_gaps(const struct weir_mr *mr, u64 offset, u32 *len)
{
	u32 low = 0, high = mr->nr_pages - 1;

	while (low < high) {
		u32 mid = (low + high) / 2;

		if (mr->ends[mid] > offset)
			high = mid;
		else
			low = mid + 1;
	}

	*len = min_t(u64, *len, mr->ends[low] - offset);
	return mr->pages[low] + (offset - (low ? mr->ends[low - 1] : 0));
}

static __always_inline void *locate_in_pages(const struct weir_mr *mr, u64 offset, u32 *len)
{
	u64 page_size = BIT_ULL(mr->page_shift), in_page = offset & (page_size - 1);

	*len = min_t(u64, *len, page_size - in_page);
	return mr->pages[offset >> mr->page_shift] + in_page;
}

/* Return the kernel address of @addr, or NULL. Reduce *@len to what is contiguous there. */
static __always_inline void *locate_bytes(const struct weir_mr *mr, u64 addr, u32 *len)
{
	u64 offset;

	if (mr->type == WEIR_MR_DMA) {
		void *ptr = ib_virt_dma_to_ptr(addr);

		/* A peer may have this MR's key, so validate each page. */
		*len = min_t(u32, *len, PAGE_SIZE - offset_in_page(ptr));
		return virt_addr_valid(ptr) ? ptr : NULL;
	}

	offset = weir_mr_offset(mr, addr);
	return mr->ends ? locate_among_gaps(mr, offset, len) : locate_in_pages(mr, offset, len);
}

/*
 * Like locate_bytes(), for an ODP MR, but errors are ERR_PTR()s. If the page is
 * missing, start a fault for the @ahead bytes that are likely to be used.
 */
static void *locate_on_demand(const struct weir_mem_ctx *ctx, const struct weir_mr *mr,
			      u64 addr, u32 *len, u32 ahead, u32 access)
{
	bool write = access & ~(IB_ACCESS_REMOTE_READ | IB_ACCESS_FLUSH_GLOBAL);
	u64 offset = weir_mr_offset(mr, addr), count;
	struct weir_odp *odp = mr->odp;
	struct weir_odp_fault *fault;
	void *page;

	/* An implicit MR extends beyond the process's address space. */
	if (offset >> PAGE_SHIFT >= odp->nr_pages)
		return ERR_PTR(-EACCES);

	*len = min_t(u32, *len, PAGE_SIZE - offset_in_page(offset));
	page = weir_odp_page(odp, PFN_DOWN(offset), write);
	if (page)
		return page + offset_in_page(offset);

	count = PFN_UP(offset_in_page(offset) + min_t(u64, ahead, mr->length - (addr - mr->iova)));
	count = min_t(u64, count, odp->nr_pages - PFN_DOWN(offset));
	fault = ctx->get_fault(ctx, access);
	if (!fault)
		return ERR_PTR(-EAGAIN);
	return ERR_PTR(weir_odp_fault_start(fault, odp, PFN_DOWN(offset), count, write));
}

int weir_mem_check(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		   u32 len, u32 access)
{
	struct weir_mr *mr;

	if (!len || is_local_dma(ctx, key, access))
		return 0;

	mr = weir_mr_begin_access(ctx, key, addr, len, access);
	if (!mr)
		return -EACCES;
	weir_mr_end_access(mr);
	return 0;
}

static int check_and_prefault(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len,
			      u32 access)
{
	struct weir_mr *mr = weir_mr_begin_access(ctx, key, addr, len, access);
	int err = 0;

	if (!mr)
		return -EACCES;

	if (unlikely(mr->odp) && len)
		err = PTR_ERR_OR_ZERO(locate_on_demand(ctx, mr, addr, &len, len, access));
	weir_mr_end_access(mr);
	return err;
}

/* Check a peer's key, and start a fault if the first page is missing. */
int weir_mem_prefault(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access)
{
	return len ? check_and_prefault(ctx, key, addr, len, access) : 0;
}

/* @compare matters to WEIR_ATOMIC_COMPARE_SWAP alone. */
int weir_mem_atomic(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		    enum weir_atomic op, u64 operand, u64 compare, u64 *original)
{
	u32 access = op == WEIR_ATOMIC_WRITE ? IB_ACCESS_REMOTE_WRITE : IB_ACCESS_REMOTE_ATOMIC;
	u32 len = sizeof(u64);
	struct weir_mr *mr;
	atomic64_t *word;
	int err = 0;

	mr = weir_mr_begin_access(ctx, key, addr, len, access);
	if (!mr)
		return -EACCES;

	word = mr->odp ? locate_on_demand(ctx, mr, addr, &len, len, access) :
			 locate_bytes(mr, addr, &len);
	if (IS_ERR(word))
		err = PTR_ERR(word);
	else if (!word || len != sizeof(u64) || !IS_ALIGNED((uintptr_t)word, len))
		err = -EACCES;
	else if (op == WEIR_ATOMIC_COMPARE_SWAP)
		*original = atomic64_cmpxchg(word, compare, operand);
	else if (op == WEIR_ATOMIC_FETCH_ADD)
		*original = atomic64_fetch_add(operand, word);
	else
		atomic64_set_release(word, operand);

	weir_mr_end_access(mr);
	return err;
}

/* Make earlier writes to a range, or with no @len to the MR, visible to all. */
int weir_mem_flush(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len)
{
	/* The writes were ordinary CPU stores. Order them before the response. */
	smp_mb();
	return check_and_prefault(ctx, key, addr, len, IB_ACCESS_FLUSH_GLOBAL);
}

int weir_sge_check(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		   unsigned int n, u32 access)
{
	int err = 0;

	for (; n && !err; n--, sge++)
		err = weir_mem_check(ctx, sge->lkey, sge->addr, sge->length,
				     access);
	return err;
}

/*
 * Advance to the next buffer that has bytes left, and check its key for those that may
 * be needed.
 */
static int next_buffer(struct weir_cursor *c)
{
	const struct ib_sge *sge;

	weir_cursor_close(c);
	c->mr = NULL;

	for (sge = c->sge; c->nr_sge && c->offset >= sge->length; sge++) {
		c->offset -= sge->length;
		c->nr_sge--;
	}
	c->sge = sge;
	if (!c->nr_sge || !c->left)
		return -EMSGSIZE;

	c->checked = min(c->left, sge->length - c->offset);
	if (is_local_dma(c->ctx, sge->lkey, c->access))
		return 0;

	c->mr = weir_mr_begin_access(c->ctx, sge->lkey, sge->addr + c->offset, c->checked,
				     c->access);
	return c->mr ? 0 : -EACCES;
}

static void consume_room(struct weir_cursor *c)
{
	c->offset += c->room;
	c->checked -= c->room;
	c->left -= c->room;
}

static void seek_in_pages(struct weir_cursor *c, const struct weir_mr *mr, u64 addr)
{
	u64 offset = weir_mr_offset(mr, addr);
	u32 room = c->checked;
	void *mem = locate_in_pages(mr, offset, &room);

	c->page = &mr->pages[(offset >> mr->page_shift) + 1];
	c->mem = mem;
	c->room = room;
	consume_room(c);
}

static noinline int seek_special_mr(struct weir_cursor *c, const struct weir_mr *mr, u64 addr)
{
	u32 ahead = c->final ? c->checked : c->sge->length - c->offset;

	c->page = NULL;
	c->room = c->checked;
	if (!mr)
		c->mem = ib_virt_dma_to_ptr(addr);
	else if (mr->odp)
		c->mem = locate_on_demand(c->ctx, mr, addr, &c->room, ahead, c->access);
	else
		c->mem = locate_bytes(mr, addr, &c->room);
	consume_room(c);
	return c->mem ? PTR_ERR_OR_ZERO(c->mem) : -EACCES;
}

static noinline int cursor_seek(struct weir_cursor *c)
{
	int err = c->checked ? 0 : next_buffer(c);
	const struct weir_mr *mr = c->mr;
	u64 addr;

	if (err)
		return err;

	addr = c->sge->addr + c->offset;
	if (!mr || !mr->pages || mr->ends)
		return seek_special_mr(c, mr, addr);

	seek_in_pages(c, mr, addr);
	return 0;
}

/* Advance to the next contiguous range. Call this only when @c->room is 0. */
int weir_cursor_refill(struct weir_cursor *c)
{
	if (!c->checked || !c->page)
		return cursor_seek(c);

	c->mem = *c->page++;
	c->room = min_t(u64, c->checked, BIT_ULL(c->mr->page_shift));
	consume_room(c);
	return 0;
}

/* Like weir_cursor_write(), but store each aligned word atomically, in ascending order. */
int weir_cursor_write_in_order(struct weir_cursor *c, const void *buf, u32 len)
{
	while (len) {
		int err = c->room ? 0 : weir_cursor_refill(c);
		u32 size = sizeof(long);

		if (err)
			return err;

		while (size > min(len, c->room) || !IS_ALIGNED((uintptr_t)c->mem, size))
			size /= 2;
		weir_cursor_store_release(c, buf, size);
		buf += size;
		len -= size;
	}
	return 0;
}
