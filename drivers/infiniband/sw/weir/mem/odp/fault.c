// SPDX-License-Identifier: GPL-2.0
/*
 * A pager has one fault under way at a time. When that ends it wakes its owner,
 * who tries all that had to wait again: an access then succeeds, or starts the
 * next fault, or finds that its own has failed.
 *
 * A fault may take for ever, so nothing but the module's unloading waits for one,
 * and a pager may outlive its owner.
 */

#include <linux/delay.h>
#include <linux/slab.h>

#include "mem/account.h"
#include "mem/odp/fault.h"
#include "mem/odp/odp.h"

#define NO_MEMORY_MS	20

/* A page, what was to be done to it, and when */
struct access {
	u64 odp_id;		/* 0 if there is none */
	unsigned long index;
	u32 psn;
	bool write;
};

struct weir_odp_fault {
	spinlock_t lock;	/* bottom halves off */
	struct weir_odp *odp;	/* of the fault under way, or NULL */
	struct access wanted;
	unsigned long count;
	u64 since;
	struct access failed;

	void (*wake)(void *owner);
	void __rcu *owner;
	u32 psn;		/* of the owner's next miss */
	struct weir_odp_job job;
	struct kref ref;	/* the owner's, and the job's */
};

static void release(struct kref *ref)
{
	kfree(container_of(ref, struct weir_odp_fault, ref));
}

static void run_fault(struct weir_odp_job *job)
{
	struct weir_odp_fault *pager = container_of(job, struct weir_odp_fault, job);
	struct weir_odp *odp = pager->odp;
	void *owner;
	long got;

	got = weir_odp_fault_pages(odp, pager->wanted.index, pager->count,
				   pager->wanted.write ? WEIR_FAULT_WRITE : 0);
	/* The address may well be right, so the owner will ask again. */
	if (got == -ENOMEM)
		msleep(NO_MEMORY_MS);

	spin_lock_bh(&pager->lock);
	if (got < 0 && got != -ENOMEM)
		pager->failed = pager->wanted;
	pager->odp = NULL;
	spin_unlock_bh(&pager->lock);

	rcu_read_lock();
	owner = rcu_dereference(pager->owner);
	if (owner)
		pager->wake(owner);
	rcu_read_unlock();

	weir_odp_put(odp);
	kref_put(&pager->ref, release);
}

/* @wake is called under RCU, and so up to a grace period after weir_odp_fault_destroy(). */
struct weir_odp_fault *weir_odp_fault_create(struct weir_account *account, void (*wake)(void *owner),
					     void *owner)
{
	struct mem_cgroup *old = set_active_memcg(account->memcg);
	struct weir_odp_fault *pager;

	/* Even in a full cgroup: a QP has two at most, and it is the fault that reclaims. */
	pager = kzalloc(sizeof(*pager), GFP_ATOMIC | weir_account_gfp(account));
	set_active_memcg(old);
	if (!pager)
		return NULL;

	spin_lock_init(&pager->lock);
	pager->wake = wake;
	RCU_INIT_POINTER(pager->owner, owner);
	weir_odp_job_init(&pager->job, WEIR_ODP_JOB_FAULT, run_fault);
	kref_init(&pager->ref);
	return pager;
}

/* Sleeps. */
void weir_odp_fault_destroy(struct weir_odp_fault *pager)
{
	RCU_INIT_POINTER(pager->owner, NULL);
	/* Behind stuck workers, orphans could pile up without limit. */
	if (weir_odp_job_cancel(&pager->job)) {
		weir_odp_put(pager->odp);
		kref_put(&pager->ref, release);
	}
	kref_put(&pager->ref, release);
}

/*
 * The next miss is the packet @psn's. Another's failure must not answer it: the
 * access that caused that one may have become needless, and the page good since.
 */
void weir_odp_fault_set_psn(struct weir_odp_fault *pager, u32 psn)
{
	pager->psn = psn;
}

static bool is_same(const struct access *a, const struct access *b)
{
	return a->odp_id == b->odp_id && a->index == b->index && a->psn == b->psn &&
	       a->write == b->write;
}

/*
 * The page @first is missing, and @count from there on are likely to be used.
 * Return -EAGAIN, and wake the owner later; or -EACCES if it cannot be had.
 */
int weir_odp_fault_start(struct weir_odp_fault *pager, struct weir_odp *odp, unsigned long first,
			 unsigned long count, bool write)
{
	struct access access = { odp->id, first, pager->psn, write };
	int err = -EAGAIN;

	lockdep_assert_in_softirq();

	spin_lock(&pager->lock);
	if (is_same(&access, &pager->failed)) {
		/* It is said once: next time, something may be mapped there. */
		pager->failed.odp_id = 0;
		err = -EACCES;
	} else if (!pager->odp) {
		pager->odp = weir_odp_get(odp);
		pager->wanted = access;
		pager->count = count;
		pager->since = ktime_get_ns();
		kref_get(&pager->ref);
		weir_odp_job_submit(&pager->job, odp->crew);
	}
	spin_unlock(&pager->lock);
	return err;
}

/* For how long the fault under way had lasted at @now, or 0 */
u64 weir_odp_fault_age(struct weir_odp_fault *pager, u64 now)
{
	u64 waited;

	spin_lock(&pager->lock);
	waited = pager->odp && now > pager->since ? now - pager->since : 0;
	spin_unlock(&pager->lock);
	return waited;
}

/* The accesses that have missed will not be tried again. */
void weir_odp_fault_forget(struct weir_odp_fault *pager)
{
	spin_lock_bh(&pager->lock);
	pager->failed.odp_id = 0;
	pager->wanted.odp_id = 0;
	spin_unlock_bh(&pager->lock);
}
