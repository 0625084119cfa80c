/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where no workqueue runs in softirq, an urgent worker on each CPU stands in.
 * A work function that locks or sends must therefore disable BH for itself.
 */
#ifndef COMPAT_BH_WQ_H
#define COMPAT_BH_WQ_H

#include <linux/workqueue.h>

#include "probed.h"

#ifdef HAVE_BH_WQ
static inline int bh_wq_init(void)
{
	return 0;
}

static inline void bh_wq_exit(void)
{
}
#else
extern struct workqueue_struct *system_bh_wq;
/* Weak, so that all of a module's files share one. */
struct workqueue_struct *system_bh_wq __weak;

static inline int bh_wq_init(void)
{
	/* Writeback may go through it. */
	system_bh_wq = alloc_workqueue(KBUILD_MODNAME, WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return system_bh_wq ? 0 : -ENOMEM;
}

static inline void bh_wq_exit(void)
{
	destroy_workqueue(system_bh_wq);
}
#endif

#endif
