/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults that a program asks for ahead of time. */
#ifndef WEIR_MEM_ODP_PREFETCH_H
#define WEIR_MEM_ODP_PREFETCH_H

#include "mem/mr.h"

int weir_prefetch(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		  enum ib_uverbs_advise_mr_advice advice, bool wait);

#endif
