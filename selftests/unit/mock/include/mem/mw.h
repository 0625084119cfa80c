/* SPDX-License-Identifier: GPL-2.0 */
/* Binding a window is only counted. */
#ifndef MOCK_MEM_MW_H
#define MOCK_MEM_MW_H

#include "mem/mr.h"

struct weir_binding {
	u32 key;
};

int weir_mw_bind(const struct weir_mem_ctx *ctx, const struct weir_binding *bind);

#endif
