// SPDX-License-Identifier: GPL-2.0
/*
 * A weir_odp_fault has one fault under way at a time. When that fault ends, the owner
 * is woken and retries all accesses that had to wait. Each then succeeds, or starts the
 * next fault, or finds that its own fault has failed.
 *
 * A fault may take for ever, so only the module's unloading waits for one, and a
 * weir_odp_fault may outlive its owner.
 */

#include <linux/delay.h>
#include <linux/slab.h>

#include "mem/account.h"
#include "mem/odp/fault.h"
#include "mem/odp/odp.h"

/* The delay before the owner retries a fault that found no memory */
#define NO_MEMORY_MS	20

/* An access that missed: the page, the packet that needed it, and the direction */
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

static void free_fault(struct kref *ref)
{
	kfree(container_of(ref, struct weir_odp_fault, ref));
}

static void run_fault(struct weir_odp_job *job)
{
	struct weir_odp_fault *fault = container_of(job, struct weir_odp_fault, job);
	struct weir_odp *odp = fault->odp;
	void *owner;
	long got;

	got = weir_odp_fault_pages(odp, fault->wanted.index, fault->count,
				   fault->wanted.write ? WEIR_FAULT_WRITE : 0);
	/* The address may well be valid, so let the owner retry after a delay. */
	if (got == -ENOMEM)
		msleep(NO_MEMORY_MS);

	spin_lock_bh(&fault->lock);
	if (got < 0 && got != -ENOMEM)
		fault->failed = fault->wanted;
	fault->odp = NULL;
	spin_unlock_bh(&fault->lock);

	rcu_read_lock();
	owner = rcu_dereference(fault->owner);
	if (owner)
		fault->wake(owner);
	rcu_read_unlock();

	weir_odp_put(odp);
	kref_put(&fault->ref, free_fault);
}

/* @wake is called under RCU, and so up to a grace period after weir_odp_fault_destroy(). */
struct weir_odp_fault *weir_odp_fault_create(struct weir_account *account,
					     void (*wake)(void *owner), void *owner)
{
	struct mem_cgroup *old = set_active_memcg(account->memcg);
	struct weir_odp_fault *fault;

	/*
	 * GFP_ATOMIC may overcharge a full cgroup. A QP has at most two of these, and
	 * it is the fault that reclaims memory.
	 */
	fault = kzalloc(sizeof(*fault), GFP_ATOMIC | weir_account_gfp(account));
	set_active_memcg(old);
	if (!fault)
		return NULL;

	spin_lock_init(&fault->lock);
	fault->wake = wake;
	RCU_INIT_POINTER(fault->owner, owner);
	weir_odp_job_init(&fault->job, WEIR_ODP_JOB_FAULT, run_fault);
	kref_init(&fault->ref);
	return fault;
}

/* Sleeps. */
void weir_odp_fault_destroy(struct weir_odp_fault *fault)
{
	RCU_INIT_POINTER(fault->owner, NULL);
	/*
	 * Cancel a waiting job, or such jobs could pile up without limit behind stuck
	 * workers.
	 */
	if (weir_odp_job_cancel(&fault->job)) {
		weir_odp_put(fault->odp);
		kref_put(&fault->ref, free_fault);
	}
	kref_put(&fault->ref, free_fault);
}

/*
 * Attribute the next miss to the packet @psn, so that it is not failed by another
 * packet's fault. That packet's access may have become unnecessary, and the page may
 * have become valid since.
 */
void weir_odp_fault_set_psn(struct weir_odp_fault *fault, u32 psn)
{
	fault->psn = psn;
}

static bool is_same_access(const struct access *a, const struct access *b)
{
	return a->odp_id == b->odp_id && a->index == b->index && a->psn == b->psn &&
	       a->write == b->write;
}

/*
 * The page @first is missing, and @count pages from there on are likely to be used.
 * Return -EAGAIN and wake the owner later, or return -EACCES if the fault for this same
 * access has failed.
 */
int weir_odp_fault_start(struct weir_odp_fault *fault, struct weir_odp *odp, unsigned long first,
			 unsigned long count, bool write)
{
	struct access access = { odp->id, first, fault->psn, write };
	int err = -EAGAIN;

	lockdep_assert_in_softirq();

	spin_lock(&fault->lock);
	if (is_same_access(&access, &fault->failed)) {
		/* Report a failure only once: next time, something may be mapped there. */
		fault->failed.odp_id = 0;
		err = -EACCES;
	} else if (!fault->odp) {
		fault->odp = weir_odp_get(odp);
		fault->wanted = access;
		fault->count = count;
		fault->since = ktime_get_ns();
		kref_get(&fault->ref);
		weir_odp_job_submit(&fault->job, odp->quota);
	}
	spin_unlock(&fault->lock);
	return err;
}

/* How long the current fault has lasted at @now, or 0 if there is none. */
u64 weir_odp_fault_age(struct weir_odp_fault *fault, u64 now)
{
	u64 waited;

	spin_lock(&fault->lock);
	waited = fault->odp && now > fault->since ? now - fault->since : 0;
	spin_unlock(&fault->lock);
	return waited;
}

/* The accesses that have missed will not be tried again. */
void weir_odp_fault_forget(struct weir_odp_fault *fault)
{
	spin_lock_bh(&fault->lock);
	fault->failed.odp_id = 0;
	fault->wanted.odp_id = 0;
	spin_unlock_bh(&fault->lock);
}
