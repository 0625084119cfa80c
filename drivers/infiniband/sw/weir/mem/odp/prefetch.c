// SPDX-License-Identifier: GPL-2.0
/* ibv_advise_mr(): the caller faults the pages in if it waits, and otherwise a worker does. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mem/odp/odp.h"
#include "mem/odp/prefetch.h"

struct prefetch {
	struct weir_odp *odp;
	unsigned long first;
	unsigned long end;
	unsigned int flags;
	struct weir_odp_job job;
};

static int fault_in_range(const struct prefetch *p, unsigned int flags)
{
	unsigned long index;
	long got;

	for (index = p->first; index < p->end; index += got) {
		got = weir_odp_fault_pages(p->odp, index, p->end - index, flags);
		if (got == -EFAULT && (flags & WEIR_FAULT_RESIDENT))
			got = 1;
		if (got < 0)
			return got == -ENOMEM ? got : -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static int run_prefetch(const struct prefetch *p)
{
	int err = fault_in_range(p, p->flags);

	/* A second pass gets the pages that are mapped read-only. */
	if (!err && (p->flags & WEIR_FAULT_RESIDENT) && (p->flags & WEIR_FAULT_WRITE))
		err = fault_in_range(p, p->flags & ~WEIR_FAULT_WRITE);
	return err;
}

static void free_prefetch(struct prefetch *p)
{
	if (p->odp)
		weir_odp_put(p->odp);
	kfree(p);
}

static void run_prefetch_job(struct weir_odp_job *job)
{
	struct prefetch *p = container_of(job, struct prefetch, job);

	run_prefetch(p);
	free_prefetch(p);
}

static int prepare_prefetch(struct prefetch *p, const struct weir_mr *mr, const struct ib_sge *sge,
			    enum ib_uverbs_advise_mr_advice advice)
{
	bool writable = mr->access & IB_ACCESS_LOCAL_WRITE;
	u64 offset = weir_mr_offset(mr, sge->addr);

	if (!mr->odp)
		return -ENOENT;

	p->flags = WEIR_FAULT_PREFETCH;
	if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT) {
		p->flags |= WEIR_FAULT_RESIDENT | (writable ? WEIR_FAULT_WRITE : 0);
	} else if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE) {
		if (!writable)
			return -EPERM;
		p->flags |= WEIR_FAULT_WRITE;
	}

	if (sge->length) {
		if ((offset + sge->length - 1) >> PAGE_SHIFT >= mr->odp->nr_pages)
			return -EFAULT;
		p->first = PFN_DOWN(offset);
		p->end = PFN_UP(offset + sge->length);
	}
	p->odp = weir_odp_get(mr->odp);
	return 0;
}

/*
 * The errors are those of ibv_advise_mr(3). Without @wait, errors from the faults
 * themselves are not reported. Sleeps.
 */
int weir_prefetch(const struct weir_mem_ctx *ctx, const struct ib_sge *sge,
		  enum ib_uverbs_advise_mr_advice advice, bool wait)
{
	struct prefetch *p = kzalloc(sizeof(*p), GFP_KERNEL_ACCOUNT);
	struct weir_mr *mr;
	int err = -EFAULT;

	if (!p)
		return -ENOMEM;

	rcu_read_lock();
	local_bh_disable();
	mr = weir_mr_begin_access(ctx, sge->lkey, sge->addr, sge->length, 0);
	if (mr) {
		err = prepare_prefetch(p, mr, sge, advice);
		weir_mr_end_access(mr);
	}
	local_bh_enable();
	rcu_read_unlock();

	if (!err && !wait) {
		weir_odp_job_init(&p->job, WEIR_ODP_JOB_ADVICE, run_prefetch_job);
		if (!weir_odp_job_submit(&p->job, p->odp->quota))
			free_prefetch(p);
		return 0;
	}

	err = err ?: run_prefetch(p);
	free_prefetch(p);
	return err;
}
