/* SPDX-License-Identifier: GPL-2.0 */
/* IDs for the objects that packets and work requests name. */
#ifndef WEIR_ID_TABLE_H
#define WEIR_ID_TABLE_H

#include <linux/siphash.h>
#include <linux/xarray.h>

#define WEIR_ID_CACHE_SIZE	512
#define WEIR_RANDOM_ID_BITS	24

struct weir_id_table {
	struct xarray objects;
	struct xa_limit range;
	u32 next;
	u32 count;
	u32 capacity;
	u32 id_offset;		/* the offset of the u32 ID within an object */
	bool randomized;
	siphash_key_t key;
	/* Indexed by an ID's low bits. An object keeps its slot until it is removed. */
	void __rcu *cache[WEIR_ID_CACHE_SIZE];
};

void weir_id_table_init(struct weir_id_table *table, size_t id_offset, u32 first, u32 last,
			u32 capacity);
void weir_id_table_randomize(struct weir_id_table *table);
void weir_id_table_destroy(struct weir_id_table *table);
int weir_id_table_add(struct weir_id_table *table, void *object);
int weir_id_table_add_at(struct weir_id_table *table, void *object, u32 id);
void weir_id_table_remove(struct weir_id_table *table, u32 id);

static inline u32 *weir_id_table_id(const struct weir_id_table *table, void *object)
{
	return object + table->id_offset;
}

/* Call under RCU. Objects are freed by RCU, so the result is valid until the unlock. */
static inline void *weir_id_table_find(struct weir_id_table *table, u32 id)
{
	void *object = rcu_dereference(table->cache[id % WEIR_ID_CACHE_SIZE]);

	if (object && *weir_id_table_id(table, object) == id)
		return object;
	return xa_load(&table->objects, id);
}

#endif
