/* SPDX-License-Identifier: GPL-2.0 */
/* A list has one buffer, whose pages are all present or all missing. */
#ifndef MOCK_MEM_COPY_H
#define MOCK_MEM_COPY_H

#include "mem/mr.h"

#define WEIR_LOCAL_READ	0

enum weir_atomic { WEIR_ATOMIC_COMPARE_SWAP, WEIR_ATOMIC_FETCH_ADD, WEIR_ATOMIC_WRITE };

struct weir_cursor {
	struct mock *mock;
	const struct ib_sge *sge;
	u32 offset;
	u32 left;
	u32 access;
};

void weir_cursor_open(struct weir_cursor *cursor, const struct weir_mem_ctx *ctx,
		      const struct ib_sge *sge, unsigned int n, u32 offset, u32 len, u32 access);
int weir_cursor_read(struct weir_cursor *cursor, void *buf, u32 len);
int weir_cursor_write(struct weir_cursor *cursor, const void *buf, u32 len);

#define weir_cursor_open_plain(...)	abort()
#define weir_cursor_close(cursor)	((void)(cursor))
#define weir_cursor_write_and_close	weir_cursor_write

int weir_mem_check(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access);
int weir_mem_prefault(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len, u32 access);
int weir_mem_atomic(const struct weir_mem_ctx *ctx, u32 key, u64 addr,
		    enum weir_atomic op, u64 operand, u64 compare, u64 *original);
int weir_mem_flush(const struct weir_mem_ctx *ctx, u32 key, u64 addr, u32 len);
int weir_sge_check(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		   unsigned int n, u32 access);

#endif
