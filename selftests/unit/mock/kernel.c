// SPDX-License-Identifier: GPL-2.0
/* Allocations that may fail, lists, and an xarray that is a sorted list. */

#include "mock/mock.h"

u64 mock_now;
u32 mock_allocations;

u64 ktime_get_ns(void)
{
	return mock_now;
}

void *kcalloc(size_t n, size_t size, int gfp)
{
	if (!world_has_memory())
		return NULL;
	mock_allocations++;
	return calloc(n, size);
}

void *kmemdup(const void *from, size_t size, int gfp)
{
	void *copy = kcalloc(1, size, gfp);

	return copy ? memcpy(copy, from, size) : NULL;
}

void kfree(const void *p)
{
	mock_allocations -= !!p;
	free((void *)p);
}

void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ head, head->prev };
	head->prev->next = node;
	head->prev = node;
}

void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

/* Return the link to the first node at or after @index. */
static struct xa_node **find_link(struct xarray *xa, unsigned long index)
{
	struct xa_node **link = &xa->first;

	while (*link && (*link)->index < index)
		link = &(*link)->next;
	return link;
}

void *xa_find(struct xarray *xa, unsigned long *index, unsigned long last, int filter)
{
	struct xa_node *node = *find_link(xa, *index);

	if (!node || node->index > last)
		return NULL;
	*index = node->index;
	return node->entry;
}

void *xa_load(struct xarray *xa, unsigned long index)
{
	return xa_find(xa, &index, index, XA_PRESENT);
}

int xa_insert(struct xarray *xa, unsigned long index, void *entry, int gfp)
{
	struct xa_node **link = find_link(xa, index), *node;

	assert(!*link || (*link)->index != index);
	node = kmemdup(&(struct xa_node){ *link, index, entry }, sizeof(*node), gfp);
	if (!node)
		return -ENOMEM;
	*link = node;
	return 0;
}

void xa_erase(struct xarray *xa, unsigned long index)
{
	struct xa_node **link = find_link(xa, index), *node = *link;

	assert(node && node->index == index);
	*link = node->next;
	kfree(node);
}

void xa_destroy(struct xarray *xa)
{
	/* The entries would leak. */
	assert(!xa->first);
}
