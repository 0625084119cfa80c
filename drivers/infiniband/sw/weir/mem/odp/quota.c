// SPDX-License-Identifier: GPL-2.0
/*
 * With userfaultfd or FUSE a program decides how long a fault takes. So a user has
 * only a few workers, and no more can be stuck on its account. Advice has its own,
 * so that no amount of it keeps a QP waiting.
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

struct shift {
	unsigned int running;
	unsigned int waiting;
	struct list_head jobs;
};

/* Whoever has a range of user IDs is still one user. */
struct crew_user {
	kuid_t uid;
	const struct user_namespace *container;	/* if root made it; only compared */
};

struct weir_odp_quota {
	struct list_head node;
	struct crew_user user;
	unsigned long users;	/* MRs and jobs */
	struct shift shifts[WEIR_NR_JOB_KINDS];
};

static DEFINE_SPINLOCK(crews_lock);	/* covers all crews; bottom halves off */
static LIST_HEAD(crews);
static struct workqueue_struct *crew_wq;

int weir_odp_quota_init(void)
{
	crew_wq = alloc_workqueue("weir_fault", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return crew_wq ? 0 : -ENOMEM;
}

void weir_odp_quota_exit(void)
{
	destroy_workqueue(crew_wq);
	weir_hugetlb_exit();
}

static struct crew_user current_crew_user(void)
{
	const struct user_namespace *ns = current_user_ns();

	if (!ns->parent)
		return (struct crew_user){ current_uid() };

	while (ns->parent->parent)
		ns = ns->parent;
	return (struct crew_user){ ns->owner, uid_eq(ns->owner, GLOBAL_ROOT_UID) ? ns : NULL };
}

static struct weir_odp_quota *find(const struct crew_user *user)
{
	struct weir_odp_quota *crew;

	lockdep_assert_held(&crews_lock);

	list_for_each_entry(crew, &crews, node)
		if (uid_eq(crew->user.uid, user->uid) && crew->user.container == user->container)
			return crew;
	return NULL;
}

/* The caller's, or NULL. Sleeps. */
struct weir_odp_quota *weir_odp_quota_get(void)
{
	struct weir_odp_quota *crew, *new = kzalloc(sizeof(*new), GFP_KERNEL_ACCOUNT);
	int kind;

	if (!new)
		return NULL;

	new->user = current_crew_user();
	for (kind = 0; kind < WEIR_NR_JOB_KINDS; kind++)
		INIT_LIST_HEAD(&new->shifts[kind].jobs);

	spin_lock_bh(&crews_lock);
	crew = find(&new->user);
	if (!crew) {
		list_add(&new->node, &crews);
		swap(crew, new);
	}
	crew->users++;
	spin_unlock_bh(&crews_lock);

	kfree(new);
	return crew;
}

void weir_odp_quota_put(struct weir_odp_quota *crew)
{
	spin_lock_bh(&crews_lock);
	if (!--crew->users) {
		list_del(&crew->node);
		kfree(crew);
	}
	spin_unlock_bh(&crews_lock);
}

static void start_next(struct shift *shift)
{
	struct weir_odp_job *job = list_first_entry_or_null(&shift->jobs, struct weir_odp_job, node);

	lockdep_assert_held(&crews_lock);

	if (!job || shift->running == limits[job->kind].running)
		return;

	list_del_init(&job->node);
	shift->waiting--;
	shift->running++;
	queue_work(crew_wq, &job->work);
}

static void job_work(struct work_struct *work)
{
	struct weir_odp_job *job = container_of(work, struct weir_odp_job, work);
	struct weir_odp_quota *crew = job->crew;
	struct shift *shift = &crew->shifts[job->kind];

	job->run(job);

	spin_lock_bh(&crews_lock);
	shift->running--;
	start_next(shift);
	spin_unlock_bh(&crews_lock);
	weir_odp_quota_put(crew);
}

void weir_odp_job_init(struct weir_odp_job *job, enum weir_odp_job_kind kind,
		       void (*run)(struct weir_odp_job *job))
{
	job->run = run;
	job->kind = kind;
	INIT_LIST_HEAD(&job->node);
	INIT_WORK(&job->work, job_work);
}

/* Return false if it is advice, and too much of that is waiting. Does not sleep. */
bool weir_odp_job_submit(struct weir_odp_job *job, struct weir_odp_quota *crew)
{
	struct shift *shift = &crew->shifts[job->kind];
	bool taken;

	spin_lock_bh(&crews_lock);
	taken = shift->waiting < limits[job->kind].waiting;
	if (taken) {
		job->crew = crew;
		crew->users++;
		shift->waiting++;
		list_add_tail(&job->node, &shift->jobs);
		start_next(shift);
	}
	spin_unlock_bh(&crews_lock);
	return taken;
}

/* Return true if @job was still waiting for a worker, and now will not run. */
bool weir_odp_job_cancel(struct weir_odp_job *job)
{
	bool waiting;

	spin_lock_bh(&crews_lock);
	waiting = !list_empty(&job->node);
	if (waiting) {
		list_del_init(&job->node);
		job->crew->shifts[job->kind].waiting--;
	}
	spin_unlock_bh(&crews_lock);

	if (waiting)
		weir_odp_quota_put(job->crew);
	return waiting;
}
