/* SPDX-License-Identifier: GPL-2.0 */
/* A task decides when and on which CPU a QP's requester or responder runs. */
#ifndef WEIR_ENGINE_TASK_H
#define WEIR_ENGINE_TASK_H

#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "engine/gso_check.h"
#include "net/prio_txq.h"

/* The most work requests that one run starts or flushes */
#define WEIR_WR_BUDGET	256

struct weir_odp_fault;
struct weir_qp;

struct weir_task {
	struct weir_qp *qp;
	/* Does a bounded amount of work, with the QP locked. */
	void (*run)(struct weir_qp *qp, u64 now);
	int cpu;		/* where it last sent from */
	u64 yields_until;	/* it waits for @flood_work, but no longer than this */
	const void *poster;	/* the program's thread that last ran it; only compared */
	u64 wake_at;		/* what the timer is set for */
	u64 pacer_slot;		/* the send time that it has reserved at the pacer, or 0 */
	struct weir_odp_fault *fault;	/* allocated when it first misses a page */
	struct weir_txq_sender txq_sender;
	struct weir_gso_check gso_check;
	struct work_struct work;
	struct work_struct flood_work;	/* as @work, but in a thread */
	struct hrtimer timer;
};

/*
 * While a task yields, arriving packets do not run it. But a program may as well pay for
 * its own flood, since it would often only poll meanwhile.
 */
static inline bool weir_task_yields(const struct weir_task *task, u64 now)
{
	return now < task->yields_until && current != task->poster;
}

int weir_task_wq_init(void);
void weir_task_wq_exit(void);
void weir_queue_bh(int cpu, struct work_struct *work);

void weir_task_init(struct weir_task *task, struct weir_qp *qp,
		    void (*run)(struct weir_qp *qp, u64 now));
void weir_task_reset(struct weir_task *task);
void weir_task_stop(struct weir_task *task);
void weir_task_kick(struct weir_task *task);
void weir_task_yield(struct weir_task *task, u64 now);
void weir_task_wake_at(struct weir_task *task, u64 when);
void weir_task_forget_timer(struct weir_task *task);
bool weir_task_may_send_here(struct weir_task *task, bool in_flight);
void weir_task_defer(struct weir_task *task, bool in_flight);

#endif
