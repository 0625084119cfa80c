// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers go round from a random start, so a packet meant for a dead object,
 * even one from before a reload, does not find a new one in its place. That
 * makes the xarray four levels deep, so most lookups take a shortcut.
 */

#include <linux/random.h>

#include "mem/table.h"

void weir_table_init(struct weir_table *table, size_t id_offset, u32 first, u32 last,
		     u32 capacity)
{
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->range = XA_LIMIT(first, last);
	table->next = get_random_u32_inclusive(first, last);
	table->capacity = capacity;
	table->id_offset = id_offset;
}

void weir_table_destroy(struct weir_table *table)
{
	WARN_ON(table->count);
	xa_destroy(&table->objects);
}

/* Have the shortcut for @id lead to @new, if it leads to @old. */
static void redirect(struct weir_table *table, u32 id, void *old, void *new)
{
	void __rcu **shortcut = &table->shortcuts[id % WEIR_TABLE_SHORTCUTS];

	lockdep_assert_held(&table->objects.xa_lock);

	if (rcu_access_pointer(*shortcut) == old)
		rcu_assign_pointer(*shortcut, new);
}

/* @object has its number before it can be found. */
int weir_table_add(struct weir_table *table, void *object)
{
	u32 *id = weir_table_id(table, object);
	int err = -ENOMEM;

	xa_lock(&table->objects);
	/* Count first: the lock is dropped to allocate. */
	if (table->count++ < table->capacity)
		err = __xa_alloc_cyclic(&table->objects, id, object,
					table->range, &table->next, GFP_KERNEL);
	if (err < 0)
		table->count--;
	else
		redirect(table, *id, NULL, object);
	xa_unlock(&table->objects);
	return min(err, 0);
}

/* For a well-known number outside the range. */
int weir_table_add_at(struct weir_table *table, void *object, u32 id)
{
	int err;

	*weir_table_id(table, object) = id;
	xa_lock(&table->objects);
	err = __xa_insert(&table->objects, id, object, GFP_KERNEL);
	if (!err)
		table->count++;
	xa_unlock(&table->objects);
	return err;
}

void weir_table_remove(struct weir_table *table, u32 id)
{
	xa_lock(&table->objects);
	redirect(table, id, __xa_erase(&table->objects, id), NULL);
	table->count--;
	xa_unlock(&table->objects);
}
