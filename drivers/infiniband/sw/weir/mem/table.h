/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for the objects that packets and work requests name. */
#ifndef WEIR_MEM_TABLE_H
#define WEIR_MEM_TABLE_H

#include <linux/siphash.h>
#include <linux/xarray.h>

#define WEIR_TABLE_SHORTCUTS	512
#define WEIR_SECRET_BITS	24

struct weir_table {
	struct xarray objects;
	struct xa_limit range;
	u32 next;
	u32 count;
	u32 capacity;
	u32 id_offset;		/* where an object keeps its number, a u32 */
	bool secret;
	siphash_key_t key;
	/* By a number's low bits: the object that first had them, until it goes */
	void __rcu *shortcuts[WEIR_TABLE_SHORTCUTS];
};

void weir_table_init(struct weir_table *table, size_t id_offset, u32 first, u32 last,
		     u32 capacity);
void weir_table_make_secret(struct weir_table *table);
void weir_table_destroy(struct weir_table *table);
int weir_table_add(struct weir_table *table, void *object);
int weir_table_add_at(struct weir_table *table, void *object, u32 id);
void weir_table_remove(struct weir_table *table, u32 id);

static inline u32 *weir_table_id(const struct weir_table *table, void *object)
{
	return object + table->id_offset;
}

/* The objects are freed by RCU, so the result is good until the unlock. */
static inline void *weir_table_find(struct weir_table *table, u32 id)
{
	void *object = rcu_dereference(table->shortcuts[id % WEIR_TABLE_SHORTCUTS]);

	if (object && *weir_table_id(table, object) == id)
		return object;
	return xa_load(&table->objects, id);
}

#endif
