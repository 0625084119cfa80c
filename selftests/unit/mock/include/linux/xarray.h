/* SPDX-License-Identifier: GPL-2.0 */
/* An xarray that is a sorted list. */
#ifndef MOCK_LINUX_XARRAY_H
#define MOCK_LINUX_XARRAY_H

#include <linux/compiler.h>

struct xa_node {
	struct xa_node *next;
	unsigned long index;
	void *entry;
};

struct xarray {
	struct xa_node *first;
};

#define XA_PRESENT			0
#define xa_init_flags(xa, ...)		((xa)->first = NULL)

void *xa_find(struct xarray *xa, unsigned long *index, unsigned long last, int filter);
void *xa_load(struct xarray *xa, unsigned long index);
int xa_insert(struct xarray *xa, unsigned long index, void *entry, int gfp);
void xa_erase(struct xarray *xa, unsigned long index);
void xa_destroy(struct xarray *xa);

#endif
