/* SPDX-License-Identifier: GPL-2.0 */
/*
 * system_bh_wq, for kernels that have no BH workqueues. There a high-priority per-CPU
 * workqueue takes its place, and work items run in process context. So a work function
 * that takes a BH lock or transmits must disable bottom halves itself.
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
/* The definition is weak, so that all of a module's files share one variable. */
struct workqueue_struct *system_bh_wq __weak;

static inline int bh_wq_init(void)
{
	/* Memory reclaim may depend on this queue, when writeback goes over the network. */
	system_bh_wq = alloc_workqueue(KBUILD_MODNAME, WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return system_bh_wq ? 0 : -ENOMEM;
}

static inline void bh_wq_exit(void)
{
	destroy_workqueue(system_bh_wq);
}
#endif

#endif
