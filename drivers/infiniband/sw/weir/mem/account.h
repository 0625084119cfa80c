/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An account is charged for the memory that a peer's packets make us allocate. Packets
 * arrive in a softirq, where the current task has nothing to do with them. Each user
 * context has an account, and a device's kernel consumers share one.
 */
#ifndef WEIR_MEM_ACCOUNT_H
#define WEIR_MEM_ACCOUNT_H

#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

struct weir_account {
	struct mem_cgroup *memcg;	/* NULL if none is charged */
	atomic_long_t queued_bytes;	/* of packets that came early, or wait for a page */
};

/* A fast, long path needs hundreds of megabytes, and a machine on such a path has them. */
static inline long weir_account_limit(void)
{
	return min_t(u64, (u64)totalram_pages() << (PAGE_SHIFT - 3), LONG_MAX / 4);
}

void weir_account_uncharge(struct weir_account *account, long bytes);
bool weir_account_charge(struct weir_account *account, long bytes);

/* Charge the calling program's cgroup. */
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
