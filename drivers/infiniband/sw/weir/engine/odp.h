/* SPDX-License-Identifier: GPL-2.0 */
/* The pagers of a QP's two tasks. */
#ifndef WEIR_ENGINE_ODP_H
#define WEIR_ENGINE_ODP_H

#include "engine/qp.h"

void weir_qp_odp_init(struct weir_qp *qp);
void weir_qp_odp_reset(struct weir_qp *qp);
void weir_qp_odp_cleanup(struct weir_qp *qp);

/* For how long its fault under way had lasted at @now, or 0 */
static inline u64 weir_task_fault_age(const struct weir_task *task, u64 now)
{
	return task->fault ? weir_odp_fault_age(task->fault, now) : 0;
}

/* Even after a miss it may have no pager, for lack of memory. */
static inline void weir_task_forget_faults(struct weir_task *task)
{
	if (task->fault)
		weir_odp_fault_forget(task->fault);
}

/*
 * The syndrome with which to put the peer off, for about as long again as a fault
 * has taken. So it loses little time, and few retries go a long way.
 */
static inline u8 weir_fault_rnr(u64 waited)
{
	return WEIR_AETH_RNR | weir_rnr_code(max_t(u64, waited, NSEC_PER_MSEC));
}

#endif
