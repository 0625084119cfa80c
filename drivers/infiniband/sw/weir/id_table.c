// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers go round from a random start, so a packet meant for a dead object,
 * even one from before a reload, does not find a new one in its place. That
 * makes the xarray four levels deep, so most lookups take a shortcut.
 *
 * Secret numbers go round too, but in an order that only a key reveals.
 */

#include <linux/random.h>

#include "id_table.h"

#define HALF_BITS	(WEIR_RANDOM_ID_BITS / 2)
#define HALF_MASK	(BIT(HALF_BITS) - 1)
#define ROUNDS		10

void weir_id_table_init(struct weir_id_table *table, size_t id_offset, u32 first, u32 last,
			u32 capacity)
{
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->range = XA_LIMIT(first, last);
	table->next = get_random_u32_inclusive(first, last);
	table->capacity = capacity;
	table->id_offset = id_offset;
}

/* Before the first is added. The range must fill most of WEIR_RANDOM_ID_BITS. */
void weir_id_table_randomize(struct weir_id_table *table)
{
	table->secret = true;
	table->next = 0;
}

void weir_id_table_destroy(struct weir_id_table *table)
{
	WARN_ON(table->count);
	xa_destroy(&table->objects);
}

/* Have the shortcut for @id lead to @new, if it leads to @old. */
static void redirect(struct weir_id_table *table, u32 id, void *old, void *new)
{
	void __rcu **shortcut = &table->shortcuts[id % WEIR_ID_CACHE_SIZE];

	lockdep_assert_held(&table->objects.xa_lock);

	if (rcu_access_pointer(*shortcut) == old)
		rcu_assign_pointer(*shortcut, new);
}

/* A Feistel network, so no two counts give the same number. */
static u32 shuffle(u32 count, const siphash_key_t *key)
{
	u32 left = count >> HALF_BITS, right = count & HALF_MASK;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		left ^= siphash_2u32(right, round, key) & HALF_MASK;
		swap(left, right);
	}
	return left << HALF_BITS | right;
}

static u32 next_secret(struct weir_id_table *table)
{
	u32 id;

	lockdep_assert_held(&table->objects.xa_lock);

	do {
		/* In the old order, the numbers still in use would all come in a row. */
		if (!table->next)
			get_random_bytes(&table->key, sizeof(table->key));
		id = shuffle(table->next, &table->key);
		table->next = (table->next + 1) % BIT(WEIR_RANDOM_ID_BITS);
	} while (id < table->range.min || id > table->range.max);
	return id;
}

static int insert(struct weir_id_table *table, void *object, u32 *id)
{
	int err;

	if (!table->secret)
		return __xa_alloc_cyclic(&table->objects, id, object, table->range, &table->next,
					 GFP_KERNEL);
	do {
		*id = next_secret(table);
		err = __xa_insert(&table->objects, *id, object, GFP_KERNEL);
	} while (err == -EBUSY);
	return err;
}

/* @object has its number before it can be found. */
int weir_id_table_add(struct weir_id_table *table, void *object)
{
	u32 *id = weir_id_table_id(table, object);
	int err = -ENOMEM;

	xa_lock(&table->objects);
	/* Count first: the lock is dropped to allocate. */
	if (table->count++ < table->capacity)
		err = insert(table, object, id);
	if (err < 0)
		table->count--;
	else
		redirect(table, *id, NULL, object);
	xa_unlock(&table->objects);
	return min(err, 0);
}

/* For a well-known number outside the range. */
int weir_id_table_add_at(struct weir_id_table *table, void *object, u32 id)
{
	int err;

	*weir_id_table_id(table, object) = id;
	xa_lock(&table->objects);
	err = __xa_insert(&table->objects, id, object, GFP_KERNEL);
	if (!err)
		table->count++;
	xa_unlock(&table->objects);
	return err;
}

void weir_id_table_remove(struct weir_id_table *table, u32 id)
{
	xa_lock(&table->objects);
	redirect(table, id, __xa_erase(&table->objects, id), NULL);
	table->count--;
	xa_unlock(&table->objects);
}
