/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the tests build with a libibverbs that has no FLUSH. flush.mk sets CAN_FLUSH. */
#ifndef VERBS_FLUSH_H
#define VERBS_FLUSH_H

#include "harness.h"

static inline void need_flush(void)
{
	if (!CAN_FLUSH)
		skip("this libibverbs has no FLUSH");
}

#if !CAN_FLUSH
/* These constants have the values that the wire and the kernel use. */
enum { IBV_FLUSH_GLOBAL = 1, IBV_FLUSH_PERSISTENT };
enum { IBV_FLUSH_RANGE, IBV_FLUSH_MR };

#define IBV_WR_FLUSH			14
#define IBV_WC_FLUSH			8

/* Such a libibverbs cannot request these flags, so they are empty. */
#define IBV_ACCESS_FLUSH_GLOBAL		0
#define IBV_ACCESS_FLUSH_PERSISTENT	0
#define IBV_QP_EX_WITH_FLUSH		0

static inline void ibv_wr_flush(void *qp, u32 rkey, u64 addr, size_t len, u8 type, u8 level)
{
	need_flush();
}
#endif

#endif
