// SPDX-License-Identifier: GPL-2.0
/*
 * With userfaultfd or FUSE, a program decides how long a fault takes. So each user has
 * a quota of workers, which bounds how many that user can block. Prefetch advice has a
 * separate quota, so that no amount of it keeps a QP waiting.
 */

#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "mem/odp/hugetlb.h"
#include "mem/odp/quota.h"

static const struct {
	unsigned int running;
	unsigned int waiting;
} limits[WEIR_NR_JOB_KINDS] = {
	[WEIR_ODP_JOB_FAULT]	= { 32, UINT_MAX },	/* a QP has two at most */
	[WEIR_ODP_JOB_ADVICE]	= { 2, 4096 },
};

struct job_queue {
	unsigned int running;
	unsigned int waiting;
	struct list_head jobs;
};

/*
 * A user namespace counts as the user who created its outermost ancestor, so a range of
 * user IDs gets no more workers. Each container that root made counts separately.
 */
struct quota_user {
	kuid_t uid;
	const struct user_namespace *container;	/* if root made it; only compared */
};

struct weir_odp_quota {
	struct list_head node;
	struct quota_user user;
	unsigned long users;	/* MRs and jobs */
	struct job_queue queues[WEIR_NR_JOB_KINDS];
};

static DEFINE_SPINLOCK(quotas_lock);	/* covers all quotas; bottom halves off */
static LIST_HEAD(quotas);
static struct workqueue_struct *fault_wq;

int weir_odp_quota_init(void)
{
	fault_wq = alloc_workqueue("weir_fault", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return fault_wq ? 0 : -ENOMEM;
}

void weir_odp_quota_exit(void)
{
	destroy_workqueue(fault_wq);
	weir_hugetlb_exit();
}

static struct quota_user current_quota_user(void)
{
	const struct user_namespace *ns = current_user_ns();

	if (!ns->parent)
		return (struct quota_user){ current_uid() };

	while (ns->parent->parent)
		ns = ns->parent;
	return (struct quota_user){ ns->owner, uid_eq(ns->owner, GLOBAL_ROOT_UID) ? ns : NULL };
}

static struct weir_odp_quota *find_quota(const struct quota_user *user)
{
	struct weir_odp_quota *quota;

	lockdep_assert_held(&quotas_lock);

	list_for_each_entry(quota, &quotas, node)
		if (uid_eq(quota->user.uid, user->uid) && quota->user.container == user->container)
			return quota;
	return NULL;
}

/* Get a reference to the calling user's quota, or NULL without memory. Sleeps. */
struct weir_odp_quota *weir_odp_quota_get(void)
{
	struct weir_odp_quota *quota, *new = kzalloc(sizeof(*new), GFP_KERNEL_ACCOUNT);
	int kind;

	if (!new)
		return NULL;

	new->user = current_quota_user();
	for (kind = 0; kind < WEIR_NR_JOB_KINDS; kind++)
		INIT_LIST_HEAD(&new->queues[kind].jobs);

	spin_lock_bh(&quotas_lock);
	quota = find_quota(&new->user);
	if (!quota) {
		list_add(&new->node, &quotas);
		swap(quota, new);
	}
	quota->users++;
	spin_unlock_bh(&quotas_lock);

	kfree(new);
	return quota;
}

void weir_odp_quota_put(struct weir_odp_quota *quota)
{
	spin_lock_bh(&quotas_lock);
	if (!--quota->users) {
		list_del(&quota->node);
		kfree(quota);
	}
	spin_unlock_bh(&quotas_lock);
}

static void start_next_job(struct job_queue *queue)
{
	struct weir_odp_job *job = list_first_entry_or_null(&queue->jobs, struct weir_odp_job,
							    node);

	lockdep_assert_held(&quotas_lock);

	if (!job || queue->running == limits[job->kind].running)
		return;

	list_del_init(&job->node);
	queue->waiting--;
	queue->running++;
	queue_work(fault_wq, &job->work);
}

static void job_work(struct work_struct *work)
{
	struct weir_odp_job *job = container_of(work, struct weir_odp_job, work);
	struct weir_odp_quota *quota = job->quota;
	struct job_queue *queue = &quota->queues[job->kind];

	job->run(job);

	spin_lock_bh(&quotas_lock);
	queue->running--;
	start_next_job(queue);
	spin_unlock_bh(&quotas_lock);
	weir_odp_quota_put(quota);
}

void weir_odp_job_init(struct weir_odp_job *job, enum weir_odp_job_kind kind,
		       void (*run)(struct weir_odp_job *job))
{
	job->run = run;
	job->kind = kind;
	INIT_LIST_HEAD(&job->node);
	INIT_WORK(&job->work, job_work);
}

/* Return false if @job is advice and too much advice is waiting. Does not sleep. */
bool weir_odp_job_submit(struct weir_odp_job *job, struct weir_odp_quota *quota)
{
	struct job_queue *queue = &quota->queues[job->kind];
	bool taken;

	spin_lock_bh(&quotas_lock);
	taken = queue->waiting < limits[job->kind].waiting;
	if (taken) {
		job->quota = quota;
		quota->users++;
		queue->waiting++;
		list_add_tail(&job->node, &queue->jobs);
		start_next_job(queue);
	}
	spin_unlock_bh(&quotas_lock);
	return taken;
}

/* Return true if @job was still waiting for a worker, and now will not run. */
bool weir_odp_job_cancel(struct weir_odp_job *job)
{
	bool waiting;

	spin_lock_bh(&quotas_lock);
	waiting = !list_empty(&job->node);
	if (waiting) {
		list_del_init(&job->node);
		job->quota->queues[job->kind].waiting--;
	}
	spin_unlock_bh(&quotas_lock);

	if (waiting)
		weir_odp_quota_put(job->quota);
	return waiting;
}
