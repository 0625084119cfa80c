/* SPDX-License-Identifier: GPL-2.0 */
/* Allocations that are counted, and that the test can make fail. */
#ifndef MOCK_LINUX_SLAB_H
#define MOCK_LINUX_SLAB_H

#include <linux/compiler.h>

#define gfp_t				int
#define GFP_ATOMIC			0
#define GFP_NOWAIT			0
#define kmalloc_size_roundup(size)	(size)
#define kmalloc(size, gfp)		kcalloc(1, size, gfp)

void *kcalloc(size_t n, size_t size, int gfp);
void *kmemdup(const void *from, size_t size, int gfp);
void kfree(const void *p);

#endif
