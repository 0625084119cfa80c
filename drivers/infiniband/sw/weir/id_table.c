// SPDX-License-Identifier: GPL-2.0
/*
 * IDs are allocated cyclically from a random start, so a packet meant for a destroyed
 * object, even one from before a reload, does not find a new object in its place. Such
 * large IDs make the xarray four levels deep, so a direct-mapped cache serves most
 * lookups.
 *
 * A randomized table also cycles through all its IDs, but in an order that cannot be
 * predicted without its key.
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

/*
 * Make IDs unpredictable. Call this before adding any object. The range must cover most
 * values of WEIR_RANDOM_ID_BITS bits.
 */
void weir_id_table_randomize(struct weir_id_table *table)
{
	table->randomized = true;
	table->next = 0;
}

void weir_id_table_destroy(struct weir_id_table *table)
{
	WARN_ON(table->count);
	xa_destroy(&table->objects);
}

/* Point the cache slot for @id at @new, if it points at @old. */
static void update_cache(struct weir_id_table *table, u32 id, void *old, void *new)
{
	void __rcu **slot = &table->cache[id % WEIR_ID_CACHE_SIZE];

	lockdep_assert_held(&table->objects.xa_lock);

	if (rcu_access_pointer(*slot) == old)
		rcu_assign_pointer(*slot, new);
}

/* A Feistel network is a permutation, so no two counts give the same ID. */
static u32 permute_id(u32 count, const siphash_key_t *key)
{
	u32 left = count >> HALF_BITS, right = count & HALF_MASK;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		left ^= siphash_2u32(right, round, key) & HALF_MASK;
		swap(left, right);
	}
	return left << HALF_BITS | right;
}

static u32 next_random_id(struct weir_id_table *table)
{
	u32 id;

	lockdep_assert_held(&table->objects.xa_lock);

	do {
		/*
		 * Change the key for each cycle. With the old key, the IDs that are
		 * still in use would all come up in a row.
		 */
		if (!table->next)
			get_random_bytes(&table->key, sizeof(table->key));
		id = permute_id(table->next, &table->key);
		table->next = (table->next + 1) % BIT(WEIR_RANDOM_ID_BITS);
	} while (id < table->range.min || id > table->range.max);
	return id;
}

static int insert_object(struct weir_id_table *table, void *object, u32 *id)
{
	int err;

	if (!table->randomized)
		return __xa_alloc_cyclic(&table->objects, id, object, table->range, &table->next,
					 GFP_KERNEL);
	do {
		*id = next_random_id(table);
		err = __xa_insert(&table->objects, *id, object, GFP_KERNEL);
	} while (err == -EBUSY);
	return err;
}

/* The ID is stored in @object before lookups can find it. */
int weir_id_table_add(struct weir_id_table *table, void *object)
{
	u32 *id = weir_id_table_id(table, object);
	int err = -ENOMEM;

	xa_lock(&table->objects);
	/* Count first: the lock is dropped to allocate. */
	if (table->count++ < table->capacity)
		err = insert_object(table, object, id);
	if (err < 0)
		table->count--;
	else
		update_cache(table, *id, NULL, object);
	xa_unlock(&table->objects);
	return min(err, 0);
}

/* Add @object with a well-known ID outside the table's range. */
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
	update_cache(table, id, __xa_erase(&table->objects, id), NULL);
	table->count--;
	xa_unlock(&table->objects);
}
