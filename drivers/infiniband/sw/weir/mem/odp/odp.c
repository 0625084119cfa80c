// SPDX-License-Identifier: GPL-2.0
/*
 * On-demand paging (ODP). An MR's table is a sparse copy of the process's page table,
 * and holds no reference to a page. Before a mapping changes, the notifier removes its
 * pages from the table and waits for the accesses that may have found them.
 *
 * With the notifier's sequence count alone, any invalidation in the MR would make any
 * fault retry, and an implicit MR covers the whole process. So each fault registers its
 * range, and discards only the pages that were invalidated meanwhile.
 */

#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "compat/compat.h"
#include "mem/mr.h"
#include "mem/odp/hugetlb.h"
#include "mem/odp/odp.h"

/* The most entries that are removed in one hold of the lock */
#define UNMAP_BATCH	512

/* Breaking copy-on-write invalidates the page, so a second pass is common. */
#define MAX_PASSES	3

struct fault_range {
	struct list_head node;
	unsigned long first;
	unsigned long count;
	DECLARE_BITMAP(stale, WEIR_FAULT_PAGES);
};

static void mark_faults_stale(struct weir_odp *odp, unsigned long first, unsigned long end)
{
	struct fault_range *range;

	lockdep_assert_held(&odp->pages.xa_lock);

	list_for_each_entry(range, &odp->fault_ranges, node) {
		unsigned long from = max(first, range->first);
		unsigned long to = min(end, range->first + range->count);

		if (from < to)
			bitmap_set(range->stale, from - range->first, to - from);
	}
}

/* Return true if there may be more before @end. */
static bool unmap_batch(struct weir_odp *odp, unsigned long first, unsigned long end)
{
	XA_STATE(xas, &odp->pages, first);
	unsigned int dropped = 0;
	void *entry;

	xas_lock(&xas);
	mark_faults_stale(odp, first, end);
	xas_for_each(&xas, entry, end - 1) {
		/* Our stores bypassed the dirty bits in the process's page table. */
		if (xa_pointer_tag(entry) == WEIR_ODP_WRITABLE)
			folio_mark_dirty(virt_to_folio(xa_untag_pointer(entry)));
		xas_store(&xas, NULL);
		if (++dropped == UNMAP_BATCH)
			break;
	}
	/* Wait under the lock, or a second invalidation could find no entry and not wait. */
	if (dropped)
		weir_mr_wait_for_accesses();
	odp->counts.invalidations += dropped;
	xas_unlock(&xas);
	return dropped == UNMAP_BATCH;
}

static void unmap_range(struct weir_odp *odp, unsigned long first, unsigned long end,
			bool may_sleep)
{
	while (unmap_batch(odp, first, end))
		if (may_sleep)
			cond_resched();
}

static bool invalidate_range(struct mmu_interval_notifier *notifier,
			     const struct mmu_notifier_range *range, unsigned long seq)
{
	struct weir_odp *odp = container_of(notifier, struct weir_odp, notifier);
	unsigned long from = max(range->start, odp->start) - odp->start;
	unsigned long to = min(range->end - odp->start, odp->nr_pages << PAGE_SHIFT);

	xa_lock(&odp->pages);
	mmu_interval_set_seq(notifier, seq);
	xa_unlock(&odp->pages);

	if (from < to)
		unmap_range(odp, PFN_DOWN(from), PFN_UP(to), mmu_notifier_range_blockable(range));
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate_range,
};

/* Create a table for a range of the caller's addresses, which need not be mapped. */
struct weir_odp *weir_odp_create(u64 start, u64 length)
{
	static atomic64_t last_id;
	struct weir_odp *odp;
	int err = -ENOMEM;

	if (weir_odp_is_implicit(start, length))
		length = TASK_SIZE;
	if (!current->mm || !length || length > TASK_SIZE || start > TASK_SIZE - length)
		return ERR_PTR(-EINVAL);

	odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	if (!odp)
		return ERR_PTR(-ENOMEM);

	xa_init_flags(&odp->pages, XA_FLAGS_ACCOUNT);
	odp->start = start & PAGE_MASK;
	odp->nr_pages = PFN_UP(start + length) - PFN_DOWN(start);
	odp->id = atomic64_inc_return(&last_id);
	INIT_LIST_HEAD(&odp->fault_ranges);
	kref_init(&odp->ref);

	odp->quota = weir_odp_quota_get();
	if (!odp->quota)
		goto free_odp;
	err = mmu_interval_notifier_insert(&odp->notifier, current->mm, odp->start,
					   odp->nr_pages << PAGE_SHIFT, &notifier_ops);
	if (err)
		goto put_quota;

	odp->owner = get_pid(task_tgid(current));
	odp->exec_id = current->self_exec_id;
	odp->cred = get_current_cred();
	return odp;

put_quota:
	weir_odp_quota_put(odp->quota);
free_odp:
	kfree(odp);
	return ERR_PTR(err);
}

static void free_odp_table(struct kref *ref)
{
	struct weir_odp *odp = container_of(ref, struct weir_odp, ref);

	/* Only the notifier keeps the pages alive while they are marked dirty. */
	unmap_range(odp, 0, odp->nr_pages, true);
	mmu_interval_notifier_remove(&odp->notifier);
	xa_destroy(&odp->pages);
	put_pid(odp->owner);
	put_cred(odp->cred);
	weir_odp_quota_put(odp->quota);
	kfree(odp);
}

void weir_odp_put(struct weir_odp *odp)
{
	might_sleep();
	kref_put(&odp->ref, free_odp_table);
}

/* The MR has gone. Do not wait for its faults: a program can make one last for ever. */
void weir_odp_close(struct weir_odp *odp)
{
	WRITE_ONCE(odp->closed, true);
	weir_odp_put(odp);
}

/* Take references to the pages of @range, up to the end of one VMA, and return how many. */
static long get_pages(struct weir_odp *odp, const struct fault_range *range, unsigned int flags,
		      struct page **pages)
{
	struct weir_gup gup = {
		.mm	= odp->notifier.mm,
		.addr	= odp->start + (range->first << PAGE_SHIFT),
		.flags	= (flags & WEIR_FAULT_WRITE ? FOLL_WRITE : 0) |
			  (flags & WEIR_FAULT_RESIDENT ? FOLL_NOFAULT : 0),
		.pages	= pages,
	};
	struct vm_area_struct *vma;
	long got = -EFAULT;
	int locked = 1;

	if (mmap_read_lock_killable(gup.mm))
		return -EINTR;

	/* GUP would log a stack trace for an address just below a stack. */
	vma = vma_lookup(gup.mm, gup.addr);
	if (vma) {
		gup.count = min(range->count, PFN_DOWN(vma->vm_end - gup.addr));
		/* A synchronous prefetch runs in the program, which is charged anyway. */
		if ((current->flags & PF_KTHREAD) && weir_hugetlb_is_limited(odp->owner))
			return weir_hugetlb_get_pages(odp->owner, vma, &gup);
		got = weir_get_user_pages(gup.mm, gup.addr, gup.count, gup.flags, pages, &locked);
	}
	if (locked)
		mmap_read_unlock(gup.mm);
	return got ?: -EFAULT;
}

static int map_page(struct weir_odp *odp, const struct fault_range *range, unsigned long i,
		    struct page *page, unsigned int flags)
{
	u64 *count = flags & WEIR_FAULT_PREFETCH ? &odp->counts.prefetches : &odp->counts.faults;
	bool write = flags & WEIR_FAULT_WRITE;
	XA_STATE(xas, &odp->pages, range->first + i);

	do {
		xas_lock(&xas);
		if (!test_bit(i, range->stale) && !weir_odp_page(odp, xas.xa_index, write)) {
			xas_store(&xas, xa_tag_pointer(page_address(page),
						       write ? WEIR_ODP_WRITABLE : 0));
			*count += !xas_error(&xas);
		}
		xas_unlock(&xas);
	} while (xas_nomem(&xas, GFP_KERNEL | __GFP_NOWARN));
	return xas_error(&xas);
}

static long fault_once(struct weir_odp *odp, struct fault_range *range, unsigned int flags)
{
	struct page *pages[WEIR_FAULT_PAGES];
	long got, i;
	int err = 0;

	xa_lock(&odp->pages);
	bitmap_zero(range->stale, WEIR_FAULT_PAGES);
	list_add(&range->node, &odp->fault_ranges);
	xa_unlock(&odp->pages);

	/* Wait for the invalidations that began too early to see @range. */
	mmu_interval_read_begin(&odp->notifier);

	got = get_pages(odp, range, flags, pages);
	for (i = 0; i < got; i++) {
		err = err ?: map_page(odp, range, i, pages[i], flags);
		put_page(pages[i]);
	}

	xa_lock(&odp->pages);
	list_del(&range->node);
	xa_unlock(&odp->pages);
	return err ?: got;
}

/*
 * Do not fault for a process that has exited or called exec. Our workers alone could
 * keep its mm alive and fill it, where the OOM killer does not look.
 */
static bool owner_is_alive(const struct weir_odp *odp)
{
	const struct task_struct *task;
	bool alive;

	rcu_read_lock();
	task = pid_task(odp->owner, PIDTYPE_TGID);
	alive = task && READ_ONCE(task->self_exec_id) == odp->exec_id &&
		atomic_read(&task->signal->live) &&
		!(READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT);
	rcu_read_unlock();
	return alive;
}

/*
 * Fault in the page @first, and as many of the @count pages from there on as come
 * easily. Return their number, or the error for the first page. They may have been
 * invalidated again already. After 0, the caller should try again.
 */
long weir_odp_fault_pages(struct weir_odp *odp, unsigned long first, unsigned long count,
			  unsigned int flags)
{
	struct fault_range range = { .first = first, .count = min(count, WEIR_FAULT_PAGES) };
	struct mm_struct *mm = odp->notifier.mm;
	struct mem_cgroup *memcg, *old;
	const struct cred *old_cred;
	int passes = MAX_PASSES;
	long got;

	if (READ_ONCE(odp->closed) || !owner_is_alive(odp) || !mmget_not_zero(mm))
		return -ESRCH;

	/* The process pays for both its page table and ours. */
	memcg = get_mem_cgroup_from_mm(mm);
	old = set_active_memcg(memcg);
	/* A worker's own credentials would override the process's disk quota. */
	old_cred = override_creds(odp->cred);
	do {
		got = fault_once(odp, &range, flags);
	} while (got > 0 && !bitmap_empty(range.stale, got) && --passes);
	revert_creds(old_cred);
	set_active_memcg(old);
	mem_cgroup_put(memcg);

	mmput(mm);
	return got;
}

struct weir_odp_counts weir_odp_read_counts(struct weir_odp *odp)
{
	struct weir_odp_counts counts;

	xa_lock(&odp->pages);
	counts = odp->counts;
	xa_unlock(&odp->pages);
	return counts;
}
