// SPDX-License-Identifier: GPL-2.0
/*
 * A hugetlb page is charged to the cgroup of the task that faults it in, and there is
 * nothing like set_active_memcg() to name another. So where that cgroup has a limit,
 * a worker leaves such faults to a thread of the process itself, as task work.
 */

#include <linux/cgroup.h>
#include <linux/hugetlb.h>
#include <linux/hugetlb_cgroup.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/task_work.h>
#include <linux/userfaultfd_k.h>

#include "compat/compat.h"
#include "mem/odp/hugetlb.h"

struct owner_fault {
	struct callback_head work;
	const struct weir_gup *gup;
	long got;
	struct completion done;
};

static bool used_task_work;

static bool has_limit(const struct hugetlb_cgroup *cgroup)
{
	int i;

	/* "No limit" is rounded down to a whole number of huge pages. */
	for (i = 0; i < HUGE_MAX_HSTATE; i++)
		if (READ_ONCE(cgroup->hugepage[i].max) < PAGE_COUNTER_MAX / 2 ||
		    READ_ONCE(cgroup->rsvd_hugepage[i].max) < PAGE_COUNTER_MAX / 2)
			return true;
	return false;
}

bool weir_hugetlb_is_limited(struct pid *owner)
{
	const struct cgroup_subsys_state *css;
	struct task_struct *task;
	bool limited = false;

	rcu_read_lock();
	task = pid_task(owner, PIDTYPE_TGID);
	css = task ? task_css(task, hugetlb_cgrp_id) : NULL;
	for (; css && css->parent && !limited; css = css->parent)
		limited = has_limit(container_of(css, struct hugetlb_cgroup, css));
	rcu_read_unlock();
	return limited;
}

/* With either of these flags, GUP keeps the mmap lock. Return 0 if it would have to wait. */
static long get_pages_locked(const struct weir_gup *gup, unsigned int nowait_or_nofault)
{
	int locked = 1;

	mmap_assert_locked(gup->mm);

	return weir_get_user_pages(gup->mm, gup->addr, gup->count, gup->flags | nowait_or_nofault,
				   gup->pages, &locked);
}

/* This must not wait for a userfaultfd, which the same thread may have to serve. */
static void run_owner_fault(struct callback_head *work)
{
	struct owner_fault *fault = container_of(work, struct owner_fault, work);
	struct mm_struct *mm = fault->gup->mm;

	fault->got = mmap_read_lock_killable(mm);
	if (!fault->got) {
		fault->got = get_pages_locked(fault->gup, FOLL_NOWAIT);
		mmap_read_unlock(mm);
	}
	complete(&fault->done);
}

/* Not every kernel exports task_work_add(). */
static int add_to_a_thread(struct pid *owner, struct callback_head *work)
{
	typeof(task_work_add) *add = symbol_get(task_work_add);
	struct task_struct *leader, *thread;
	int err = -ESRCH;

	if (!add)
		return -EFAULT;

	rcu_read_lock();
	leader = pid_task(owner, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, thread) {
			err = add(thread, work, TWA_SIGNAL);
			if (!err)
				break;
		}
	}
	rcu_read_unlock();
	symbol_put(task_work_add);
	return err;
}

static long get_pages_as_owner(struct pid *owner, const struct weir_gup *gup)
{
	struct owner_fault fault = { .gup = gup };
	int err;

	init_task_work(&fault.work, run_owner_fault);
	init_completion(&fault.done);
	WRITE_ONCE(used_task_work, true);
	err = add_to_a_thread(owner, &fault.work);
	if (err)
		return err;

	/* A process may be stopped for any length of time. */
	wait_for_completion_state(&fault.done, TASK_IDLE);
	return fault.got;
}

/*
 * Fault once, and release the mmap lock. GUP would take it again after a wait, and
 * go on in whatever is mapped by then, which may be hugetlb.
 */
static int wait_for_page(struct vm_area_struct *vma, unsigned long addr, bool write)
{
	unsigned int flags = FAULT_FLAG_REMOTE | FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;
	struct mm_struct *mm = vma->vm_mm;
	vm_fault_t ret;

	ret = handle_mm_fault(vma, addr, flags | (write ? FAULT_FLAG_WRITE : 0), NULL);
	if (!(ret & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
		mmap_read_unlock(mm);
	return vm_fault_to_errno(ret, 0);
}

/*
 * A userfaultfd handler allocates a missing page itself, so a worker may wait for it,
 * but only with a read fault.
 */
static int wait_for_handler(const struct weir_gup *gup)
{
	struct vm_area_struct *vma;

	mmap_read_lock(gup->mm);
	vma = vma_lookup(gup->mm, gup->addr);
	if (vma && (vma->vm_flags & VM_READ) && userfaultfd_missing(vma) && !userfaultfd_wp(vma))
		return wait_for_page(vma, gup->addr, false);
	mmap_read_unlock(gup->mm);
	return -EFAULT;
}

/*
 * Get pages from a worker. The caller holds the mmap lock, and this releases it. Return
 * the number of pages, 0 if the caller should try again, or an error.
 */
long weir_hugetlb_get_pages(struct pid *owner, struct vm_area_struct *vma,
			    const struct weir_gup *gup)
{
	bool may_fault = !(gup->flags & FOLL_NOFAULT);
	long got = 0;

	if (!is_vm_hugetlb_page(vma)) {
		got = get_pages_locked(gup, FOLL_NOWAIT);
		if (!got && may_fault)
			return wait_for_page(vma, gup->addr, gup->flags & FOLL_WRITE);
		mmap_read_unlock(gup->mm);
		return got ?: -EFAULT;
	}

	if (WEIR_HUGETLB_HEEDS_NOFAULT)
		got = get_pages_locked(gup, FOLL_NOFAULT);
	mmap_read_unlock(gup->mm);
	if (got > 0)
		return got;
	if (!may_fault)
		return -EFAULT;
	return get_pages_as_owner(owner, gup) ?: wait_for_handler(gup);
}

/*
 * Call this after the workers have gone. It waits for any thread that was preempted on
 * its way out of run_owner_fault().
 */
void weir_hugetlb_exit(void)
{
	if (used_task_work)
		synchronize_rcu_tasks();
}
