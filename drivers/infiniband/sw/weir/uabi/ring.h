/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring with one producer and one consumer, either of which may be a user program. The
 * program can write to the whole mapping, so the geometry and the kernel's own index
 * are kept in struct weir_ring, and the other side's index is always masked before use.
 */
#ifndef WEIR_UABI_RING_H
#define WEIR_UABI_RING_H

#include <rdma/ib_verbs.h>

/* Offsets in a ring's memory. provider.c checks that they are the provider's. */
#define WEIR_RING_PRODUCER	128
#define WEIR_RING_CONSUMER	256
#define WEIR_RING_SLOTS		384

struct weir_ring {
	void *memory;
	u32 mask;
	u32 shift;		/* log2 of the slot size */
	u32 head;		/* free-running; used if the kernel produces */
	u32 tail;		/* free-running; used if the kernel consumes */
	struct rdma_user_mmap_entry *entry;	/* NULL in a kernel ring */
};

int weir_ring_create(struct weir_ring *ring, u32 entries, size_t slot_size,
		     struct ib_ucontext *user);
void weir_ring_destroy(struct weir_ring *ring);
int weir_ring_replace(struct weir_ring *ring, struct weir_ring *new, u32 limit, spinlock_t *lock);
int weir_ring_mmap(struct ib_ucontext *user, struct vm_area_struct *vma);
void weir_ring_mmap_free(struct rdma_user_mmap_entry *entry);

static inline bool weir_ring_is_user(const struct weir_ring *ring)
{
	return ring->entry;
}

static inline u32 weir_ring_capacity(const struct weir_ring *ring)
{
	return ring->mask;
}

/* Both indices are shared, and masked. */
static inline u32 *weir_ring_producer(const struct weir_ring *ring)
{
	return ring->memory + WEIR_RING_PRODUCER;
}

static inline u32 *weir_ring_consumer(const struct weir_ring *ring)
{
	return ring->memory + WEIR_RING_CONSUMER;
}

static inline void *weir_ring_slot(const struct weir_ring *ring, u32 index)
{
	return ring->memory + WEIR_RING_SLOTS + ((size_t)(index & ring->mask) << ring->shift);
}

/* Consumer: how many slots from @ring->tail on are filled. */
static inline u32 weir_ring_count(const struct weir_ring *ring)
{
	/* Pairs with the producer's release. */
	return (smp_load_acquire(weir_ring_producer(ring)) - ring->tail) & ring->mask;
}

static inline void weir_ring_consume(struct weir_ring *ring, u32 n)
{
	ring->tail += n;
	/* Finish reading the slots before the producer may reuse them. */
	smp_store_release(weir_ring_consumer(ring), ring->tail & ring->mask);
}

/* Producer: the slot to fill, or NULL if the ring is full. */
static inline void *weir_ring_reserve(const struct weir_ring *ring)
{
	/* Pairs with the consumer's release. */
	if (!((ring->head + 1 - smp_load_acquire(weir_ring_consumer(ring))) & ring->mask))
		return NULL;
	return weir_ring_slot(ring, ring->head);
}

static inline void weir_ring_produce(struct weir_ring *ring)
{
	ring->head++;
	/* The slot must be visible before the index. */
	smp_store_release(weir_ring_producer(ring), ring->head & ring->mask);
}

#endif
