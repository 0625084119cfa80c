/* SPDX-License-Identifier: GPL-2.0 */
/* Memory windows. */
#ifndef WEIR_MEM_MW_H
#define WEIR_MEM_MW_H

#include "mem/mr.h"

struct weir_binding {
	u64 addr;
	u64 length;		/* 0 unbinds a type 1 window */
	u32 mr_key;
	u32 mw_key;		/* names the window; the tag is ignored */
	u32 access;
	u8 tag;			/* of its new key */
};

struct weir_mr *weir_mw_create(struct weir_id_table *keys, struct ib_pd *pd,
			       enum ib_mw_type type);
int weir_mw_bind(const struct weir_mem_ctx *ctx, const struct weir_binding *bind);

#endif
