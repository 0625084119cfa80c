/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copying to and from registered memory. Each call checks the key, PD, range and access
 * rights, and returns -EACCES if any is wrong. An empty range needs no key.
 *
 * -EAGAIN means that an ODP page is missing. Some bytes may have been copied. Try again
 * when the weir_odp_fault that the mem_ctx gave for that access wakes its owner.
 *
 * @access is one IB_ACCESS_ bit, or 0 for a local read. Call under RCU with bottom
 * halves off.
 */
#ifndef WEIR_MEM_COPY_H
#define WEIR_MEM_COPY_H

#include "mem/mr.h"
#include "pure.h"

#define WEIR_LOCAL_READ	0

/* The last WEIR_POLLED_BYTES of a write are stored last, in ascending order. */
#define WEIR_POLLED_BYTES	8

enum weir_atomic {
	WEIR_ATOMIC_COMPARE_SWAP,
	WEIR_ATOMIC_FETCH_ADD,
	WEIR_ATOMIC_WRITE,
};

int weir_mem_check(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		   u32 len, u32 access);
int weir_mem_prefault(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access);
int weir_mem_atomic(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		    enum weir_atomic op, u64 operand, u64 compare, u64 *original);
int weir_mem_flush(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len);

int weir_sge_check(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		   unsigned int n, u32 access);

/*
 * A cursor moves through a list of buffers, and checks each key once. It holds
 * that key's MR until it is closed, so only one may be open at a time.
 */
struct weir_cursor {
	void *mem;
	u32 room;		/* checked and contiguous from @mem on */

	/* What follows those @room bytes */
	u32 left;		/* bytes left of the length given at opening */
	u32 offset;		/* from the start of @sge */
	u32 checked;		/* bytes from @offset on that @mr grants */
	u32 access;
	u16 nr_sge;
	bool final;		/* no later cursor will use the rest of the list */
	const struct ib_sge *sge;
	const struct weir_mem_ctx *ctx;
	struct weir_mr *mr;
	void *const *page;	/* the next in @mr, if it has plain pages */
};

/* Open a cursor for at most @len bytes, starting @offset bytes into the list. */
static inline void weir_cursor_open(struct weir_cursor *cursor, const struct weir_mem_ctx *ctx,
				    const struct ib_sge *sge, unsigned int n, u32 offset,
				    u32 len, u32 access)
{
	/* An initialiser would zero the whole struct first. */
	cursor->mem = NULL;
	cursor->room = 0;
	cursor->left = len;
	cursor->offset = offset;
	cursor->checked = 0;
	cursor->access = access;
	cursor->nr_sge = n;
	cursor->final = false;
	cursor->sge = sge;
	cursor->ctx = ctx;
	cursor->mr = NULL;
	cursor->page = NULL;
}

/* Open a cursor for reading kernel memory, which needs no key. */
static inline void weir_cursor_open_plain(struct weir_cursor *cursor, const void *mem, u32 len)
{
	*cursor = (struct weir_cursor) { .mem = (void *)mem, .room = len };
}

static inline void weir_cursor_close(struct weir_cursor *cursor)
{
	if (cursor->mr)
		weir_mr_end_access(cursor->mr);
}

int weir_cursor_refill(struct weir_cursor *cursor);

/* Return -EMSGSIZE if the list is too short. After an error the cursor can only be closed. */
static __always_inline int weir_cursor_move(struct weir_cursor *cursor, void *buf, u32 len,
					    bool write)
{
	while (len) {
		int err = cursor->room ? 0 : weir_cursor_refill(cursor);
		u32 n = min(len, cursor->room);
		void *mem = cursor->mem;

		if (err)
			return err;
		cursor->mem += n;
		cursor->room -= n;
		memcpy(write ? mem : buf, write ? buf : mem, n);
		buf += n;
		len -= n;
	}
	return 0;
}

static inline int weir_cursor_read(struct weir_cursor *cursor, void *buf, u32 len)
{
	return weir_cursor_move(cursor, buf, len, false);
}

/* Store @size bytes atomically, after all earlier stores. They must fit and be aligned. */
static __always_inline void weir_cursor_store_release(struct weir_cursor *cursor, const void *buf,
						      u32 size)
{
	void *mem = cursor->mem;

	cursor->mem += size;
	cursor->room -= size;
	if (size == sizeof(long))	/* pairs with the acquire of a program that polls */
		smp_store_release((long *)mem, get_unaligned((const long *)buf));
	else if (size == sizeof(u32))	/* pairs with the same acquire */
		smp_store_release((u32 *)mem, get_unaligned((const u32 *)buf));
	else if (size == sizeof(u16))	/* pairs with the same acquire */
		smp_store_release((u16 *)mem, get_unaligned((const u16 *)buf));
	else				/* pairs with the same acquire */
		smp_store_release((u8 *)mem, *(const u8 *)buf);
}

int weir_cursor_write_in_order(struct weir_cursor *cursor, const void *buf, u32 len);

/*
 * Programs written for NICs poll the last byte or word of a message, and then read the
 * rest. memcpy() stores in any order, and some bytes twice, so it copies all but the
 * last WEIR_POLLED_BYTES. Every packet is written like this, since the message's last
 * packet may be shorter than the polled word.
 */
static __always_inline int weir_cursor_write(struct weir_cursor *cursor, const void *buf, u32 len)
{
	u32 tail = min_t(u32, len, WEIR_POLLED_BYTES);
	int err = weir_cursor_move(cursor, (void *)buf, len - tail, true);

	if (err)
		return err;

	buf += len - tail;
	if (tail != sizeof(long) || cursor->room < tail ||
	    !IS_ALIGNED((uintptr_t)cursor->mem, sizeof(long)))
		return weir_cursor_write_in_order(cursor, buf, tail);

	weir_cursor_store_release(cursor, buf, sizeof(long));
	return 0;
}

static inline int weir_cursor_write_and_close(struct weir_cursor *cursor, const void *buf, u32 len)
{
	int err = weir_cursor_write(cursor, buf, len);

	weir_cursor_close(cursor);
	return err;
}

#endif
