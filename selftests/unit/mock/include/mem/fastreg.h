/* SPDX-License-Identifier: GPL-2.0 */
/* A fast registration is only counted. */
#ifndef MOCK_MEM_FASTREG_H
#define MOCK_MEM_FASTREG_H

#include "mem/mr.h"

int weir_mr_register(const struct weir_mem_ctx *ctx, u32 key, u32 access);

#endif
