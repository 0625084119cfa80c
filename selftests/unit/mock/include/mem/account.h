/* SPDX-License-Identifier: GPL-2.0 */
/* An account counts bytes, and has no cgroup. */
#ifndef MOCK_MEM_ACCOUNT_H
#define MOCK_MEM_ACCOUNT_H

#include <linux/hrtimer.h>

#define atomic_t			int
#define atomic_add_return(n, v)		(*(v) += (n))
#define atomic_sub(n, v)		(*(v) -= (n))
#define set_active_memcg(memcg)		({ (memcg); })

struct weir_account {
	struct mem_cgroup *memcg;
	atomic_t queued_bytes;
};

#define weir_account_gfp(...)	0

#endif
