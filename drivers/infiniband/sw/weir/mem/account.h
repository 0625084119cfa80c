/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who pays for what a peer's packets make us allocate. They come in a softirq,
 * where the running task is a stranger. Each user context has an account, and a
 * device's kernel consumers share one.
 */
#ifndef WEIR_MEM_ACCOUNT_H
#define WEIR_MEM_ACCOUNT_H

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

struct weir_account {
	struct mem_cgroup *memcg;	/* NULL if none is charged */
	atomic_t queued_bytes;		/* of packets that came early, or wait for a page */
};

/* In the name of the calling program */
static inline void weir_account_open(struct weir_account *account)
{
	account->memcg = get_mem_cgroup_from_mm(current->mm);
}

static inline void weir_account_close(struct weir_account *account)
{
	mem_cgroup_put(account->memcg);
}

/* For allocations under set_active_memcg(@account->memcg) */
static inline gfp_t weir_account_gfp(const struct weir_account *account)
{
	return __GFP_NOWARN | __GFP_NOMEMALLOC | (account->memcg ? __GFP_ACCOUNT : 0);
}

#endif
