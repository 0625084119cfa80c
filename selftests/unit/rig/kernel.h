/* SPDX-License-Identifier: GPL-2.0 */
/* What the engine uses of the kernel, for one thread in user space. */
#ifndef WEIR_RIG_KERNEL_H
#define WEIR_RIG_KERNEL_H

#include <limits.h>
#include <linux/stddef.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdlib.h>

#include "pure.h"

#define __acquires(...)
#define __releases(...)
#define __uninitialized
#define READ_ONCE(x)			(x)
#define data_race			READ_ONCE
#define DECLARE_FLEX_ARRAY		__DECLARE_FLEX_ARRAY
#define container_of(ptr, type, member)	((type *)((void *)(ptr) - offsetof(type, member)))
#define get_unaligned(p)		load_u64(p)
#define ipv6_addr_equal			IN6_ARE_ADDR_EQUAL
#define ipv6_addr_v4mapped		IN6_IS_ADDR_V4MAPPED

static inline u64 load_u64(const void *p)
{
	u64 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

#define spinlock_t			int
#define spin_lock(lock)			((void)(lock))
#define spin_unlock(lock)		((void)(lock))
#define spin_lock_bh			spin_lock
#define spin_unlock_bh			spin_unlock
#define lockdep_assert_held(lock)	((void)(lock))
#define rcu_read_lock()
#define rcu_read_unlock()

#define atomic_t			int
#define atomic_add_return(n, v)		(*(v) += (n))
#define atomic_sub(n, v)		(*(v) -= (n))

struct hlist_node {};
struct hrtimer {};
struct rcu_head {};

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

#define list_next_entry(pos, ...) \
	({ __auto_type at = (pos); container_of(at->__VA_ARGS__.next, typeof(*at), __VA_ARGS__); })
#define list_prev_entry(pos, ...) \
	({ __auto_type at = (pos); container_of(at->__VA_ARGS__.prev, typeof(*at), __VA_ARGS__); })

void list_add_tail(struct list_head *node, struct list_head *head);
void list_del(struct list_head *node);

/* The one such list is of a multicast group's members, and the rig has no group. */
#define list_for_each_entry_rcu(pos, head, ...)	for (; ((pos) = NULL); (void)(head))

struct work_struct {
	bool pending;
};

#define work_pending(work)		((work)->pending)

u64 ktime_get_ns(void);

#define gfp_t				int
#define GFP_ATOMIC			0
#define GFP_NOWAIT			0
#define set_active_memcg(memcg)		({ (memcg); })
#define kmalloc_size_roundup(size)	(size)
#define kmalloc(size, gfp)		kcalloc(1, size, gfp)

void *kcalloc(size_t n, size_t size, int gfp);
void *kmemdup(const void *from, size_t size, int gfp);
void kfree(const void *p);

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
