// SPDX-License-Identifier: GPL-2.0
/* The memory of a ring, and its mapping into a user program. */

#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "uabi/provider.h"
#include "uabi/ring.h"

#define RING_GFP	(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN)

#define REPLACE_BUDGET	128	/* entries copied with interrupts off */

/* Owns the memory, since an mmap() may still be under way when the ring goes. */
struct ring_mapping {
	struct rdma_user_mmap_entry entry;
	void *memory;
};

static struct ring_mapping *to_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct ring_mapping, entry);
}

static int alloc_mappable(struct weir_ring *ring, size_t size,
			  struct ib_ucontext *user)
{
	struct ring_mapping *map;
	int err = -ENOMEM;

	map = kzalloc(sizeof(*map), GFP_KERNEL_ACCOUNT);
	if (!map)
		return -ENOMEM;

	size = PAGE_ALIGN(size);
	map->memory = __vmalloc(size, RING_GFP);
	if (map->memory)
		err = rdma_user_mmap_entry_insert(user, &map->entry, size);
	if (err) {
		weir_ring_mmap_free(&map->entry);
		return err;
	}

	ring->memory = map->memory;
	ring->entry = &map->entry;
	return 0;
}

/**
 * weir_ring_create - make an empty ring
 * @ring: zeroed
 * @entries: the least number of entries that it must hold
 * @slot_size: the least size of a slot, in bytes
 * @user: the context that will map it, or NULL
 */
int weir_ring_create(struct weir_ring *ring, u32 entries, size_t slot_size,
		     struct ib_ucontext *user)
{
	size_t size;

	/* One slot stays free, to tell full from empty. */
	ring->mask = roundup_pow_of_two(entries + 1) - 1;
	ring->shift = order_base_2(slot_size);
	size = WEIR_RING_SLOTS + ((size_t)(ring->mask + 1) << ring->shift);

	if (user) {
		int err = alloc_mappable(ring, size, user);

		if (err)
			return err;
	} else {
		ring->memory = kvmalloc(size, RING_GFP);
		if (!ring->memory)
			return -ENOMEM;
	}

	weir_abi_format_ring(ring);
	return 0;
}

/* This also accepts a zeroed ring that was never created. */
void weir_ring_destroy(struct weir_ring *ring)
{
	if (ring->entry)
		rdma_user_mmap_entry_remove(ring->entry);
	else
		kvfree(ring->memory);
}

/* Copy more of the entries from @first on. Return -EAGAIN if some remain. */
static int replace_step(struct weir_ring *ring, struct weir_ring *new, u32 first, u32 limit)
{
	/* Pairs with the producer's release. */
	u32 count = (smp_load_acquire(weir_ring_producer(ring)) - first) & ring->mask;
	/* Copy a kernel ring in one step: both its ends could move while unlocked. */
	u32 budget = weir_ring_is_user(ring) ? REPLACE_BUDGET : U32_MAX;
	u32 consumed = (READ_ONCE(*weir_ring_consumer(ring)) - first) & ring->mask;

	if (count > limit)
		return -EINVAL;

	while (new->head < count) {
		if (!budget--)
			return -EAGAIN;
		memcpy(weir_ring_slot(new, new->head), weir_ring_slot(ring, first + new->head),
		       BIT(ring->shift));
		weir_ring_produce(new);
	}
	weir_ring_consume(new, min(consumed, new->head));
	swap(*ring, *new);
	return 0;
}

/*
 * Move the entries of @ring into the empty ring @new and exchange the two, unless there
 * are more than @limit. Callers must be serialized. The kernel may keep using its end
 * meanwhile, under @lock. A program that uses its end meanwhile corrupts only its own
 * entries.
 */
int weir_ring_replace(struct weir_ring *ring, struct weir_ring *new, u32 limit, spinlock_t *lock)
{
	u32 first;
	int err;

	spin_lock_irq(lock);
	first = READ_ONCE(*weir_ring_consumer(ring));
	while ((err = replace_step(ring, new, first, limit)) == -EAGAIN) {
		spin_unlock_irq(lock);
		cond_resched();
		spin_lock_irq(lock);
	}
	spin_unlock_irq(lock);
	return err;
}

/*
 * The mapping holds its pages and points at none of our code, so it may outlive
 * the ring, the device and the module.
 */
int weir_ring_mmap(struct ib_ucontext *user, struct vm_area_struct *vma)
{
	unsigned long size = vma->vm_end - vma->vm_start;
	struct rdma_user_mmap_entry *entry;
	unsigned long offset;
	void *memory;
	int err = 0;

	entry = rdma_user_mmap_entry_get(user, vma);
	if (!entry)
		return -EINVAL;

	memory = to_mapping(entry)->memory;
	vm_flags_set(vma, VM_DONTEXPAND);
	for (offset = 0; offset < size && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(memory + offset));

	rdma_user_mmap_entry_put(entry);
	return err;
}

void weir_ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct ring_mapping *map = to_mapping(entry);

	vfree(map->memory);
	kfree(map);
}
