/* SPDX-License-Identifier: GPL-2.0 */
/* An account counts bytes, and has no cgroup. */
#ifndef MOCK_MEM_ACCOUNT_H
#define MOCK_MEM_ACCOUNT_H

#include <linux/hrtimer.h>

#define set_active_memcg(memcg)		({ (memcg); })

struct weir_account {
	struct mem_cgroup *memcg;
	long queued_bytes;
};

#define weir_account_gfp(...)			0
#define weir_account_limit()			SZ_64M
#define weir_account_uncharge(account, n)	((account)->queued_bytes -= (n))
#define weir_account_charge(account, n)		((account)->queued_bytes += (n))

#endif
