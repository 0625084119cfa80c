/* SPDX-License-Identifier: GPL-2.0 */
/* The page table of an MR whose pages are not pinned. */
#ifndef WEIR_MEM_ODP_ODP_H
#define WEIR_MEM_ODP_ODP_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "mem/odp/quota.h"

/* The most that one call of weir_odp_fault_pages() brings in */
#define WEIR_FAULT_PAGES	64UL

/* The tag of an entry that may be written through */
#define WEIR_ODP_WRITABLE	1

/* Flags of weir_odp_fault_pages() */
#define WEIR_FAULT_WRITE	BIT(0)
#define WEIR_FAULT_PREFETCH	BIT(1)	/* nothing waits for it */
#define WEIR_FAULT_RESIDENT	BIT(2)	/* only what the process has mapped already */

/* In pages */
struct weir_odp_counts {
	u64 faults;
	u64 prefetches;
	u64 invalidations;
};

struct weir_odp {
	struct xarray pages;	/* kernel addresses; its lock also covers @fault_ranges, @counts */
	unsigned long start;	/* the user's address of page 0 */
	unsigned long nr_pages;
	u64 id;			/* unique, and never reused */
	bool closed;
	struct pid *owner;
	u64 exec_id;		/* @owner's self_exec_id at registration */
	const struct cred *cred;
	struct weir_odp_quota *quota;
	struct list_head fault_ranges;	/* of the faults under way */
	struct weir_odp_counts counts;
	struct mmu_interval_notifier notifier;
	struct kref ref;	/* the MR's, and one for each fault under way */
};

static inline bool weir_odp_is_implicit(u64 start, u64 length)
{
	return !start && length == U64_MAX;
}

/* These may sleep. */
struct weir_odp *weir_odp_create(u64 start, u64 length);
void weir_odp_close(struct weir_odp *odp);
void weir_odp_put(struct weir_odp *odp);
long weir_odp_fault_pages(struct weir_odp *odp, unsigned long first, unsigned long count,
			  unsigned int flags);
struct weir_odp_counts weir_odp_read_counts(struct weir_odp *odp);

/* These need the MR held by weir_mr_begin_access(). */
static inline struct weir_odp *weir_odp_get(struct weir_odp *odp)
{
	kref_get(&odp->ref);
	return odp;
}

/* Return a page that is valid until weir_mr_end_access(), or NULL if it needs a fault. */
static inline void *weir_odp_page(struct weir_odp *odp, unsigned long index, bool write)
{
	void *entry = xa_load(&odp->pages, index);

	if (write && xa_pointer_tag(entry) != WEIR_ODP_WRITABLE)
		return NULL;
	return xa_untag_pointer(entry);
}

#endif
