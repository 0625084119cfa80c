/* SPDX-License-Identifier: GPL-2.0 */
/* Fast registration, for kernel consumers. */
#ifndef WEIR_MEM_FASTREG_H
#define WEIR_MEM_FASTREG_H

#include "mem/mr.h"

struct weir_mr *weir_mr_create_fast(struct weir_id_table *keys, struct ib_pd *pd,
				    u32 max_pages, bool gaps);
int weir_mr_map_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		   unsigned int *offset);
int weir_mr_register(const struct weir_mem_ctx *ctx, u32 key, u32 access);

#endif
