/* SPDX-License-Identifier: GPL-2.0 */
/* On-demand paging in the engine. Each of a QP's two tasks has its own odp_fault. */
#ifndef WEIR_ENGINE_ODP_H
#define WEIR_ENGINE_ODP_H

#include "engine/qp.h"
#include "mem/odp/fault.h"

void weir_qp_odp_init(struct weir_qp *qp);
void weir_qp_odp_reset(struct weir_qp *qp);
void weir_qp_odp_cleanup(struct weir_qp *qp);

/* Return how long the task's current page fault has lasted, or 0 if it has none. */
static inline u64 weir_task_fault_age(const struct weir_task *task, u64 now)
{
	return task->fault ? weir_odp_fault_age(task->fault, now) : 0;
}

/* A task may lack an odp_fault even after it has missed a page, if memory was short. */
static inline void weir_task_forget_faults(struct weir_task *task)
{
	if (task->fault)
		weir_odp_fault_forget(task->fault);
}

/*
 * Return an RNR syndrome that makes the peer wait about as long as the fault has already
 * taken. With this backoff the peer loses little time, and a few retries cover a long
 * fault.
 */
static inline u8 weir_fault_rnr(u64 waited)
{
	return WEIR_AETH_RNR | weir_rnr_code(max_t(u64, waited, NSEC_PER_MSEC));
}

#endif
