/* SPDX-License-Identifier: GPL-2.0 */
/* There are no MRs: the test's world_grants() checks each access. */
#ifndef MOCK_MEM_MR_H
#define MOCK_MEM_MR_H

#include <rdma/ib_verbs.h>

#include "mem/odp/fault.h"

struct weir_mem_ctx {
	struct mock *mock;
	bool kernel;
};

int weir_mr_invalidate(const struct weir_mem_ctx *ctx, u32 key);

#endif
