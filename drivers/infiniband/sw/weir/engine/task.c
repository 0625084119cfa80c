// SPDX-License-Identifier: GPL-2.0
/*
 * A task runs to completion in the context that triggers it: the doorbell, the receive
 * softirq or its timer. A BH work item is used only for work that is over budget, is on
 * the wrong CPU, was posted with interrupts off, or has waited for a priority's transmit
 * queue.
 *
 * A flood that stayed in softirqs would be paid for by whoever next enabled bottom halves on
 * its CPU, 2 ms at a time. So once softirqs have been pushed into a kernel thread, a task
 * that has more to send continues in a worker, where the scheduler can hold it back.
 */

#include "compat/compat.h"
#include "engine/qp.h"
#include "engine/task.h"

#define TIMER_MODE	HRTIMER_MODE_ABS_PINNED_SOFT

/* A real-time program may starve a worker. This is longer than a time slice. */
#define MAX_YIELD	(8 * NSEC_PER_MSEC)

static struct workqueue_struct *flood_wq;

int weir_task_wq_init(void)
{
	/* Writeback may go over this device. */
	flood_wq = alloc_workqueue("weir_flood", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	return flood_wq ? 0 : -ENOMEM;
}

void weir_task_wq_exit(void)
{
	destroy_workqueue(flood_wq);
}

/* Run @work soon, as a rule in a softirq, on @cpu if that is online. Any context. */
void weir_queue_bh(int cpu, struct work_struct *work)
{
	preempt_disable();
	queue_work_on(cpu_online(cpu) ? cpu : smp_processor_id(), system_bh_wq,
		      work);
	preempt_enable();
}

static void task_run_from_work(struct weir_task *task)
{
	/*
	 * This is usually the task's CPU already. If not, move the task here, since
	 * requeueing the work until it runs on the right CPU might never end.
	 */
	WRITE_ONCE(task->cpu, smp_processor_id());
	weir_txq_begin_wakeup(&task->txq_sender);
	task->run(task->qp, ktime_get_ns());
	weir_txq_end_wakeup(&task->txq_sender);
}

static void task_work(struct work_struct *work)
{
	struct weir_task *task = container_of(work, struct weir_task, work);

	weir_qp_lock(task->qp);
	task_run_from_work(task);
	weir_qp_unlock(task->qp);
}

/* The worker may have waited for so long that the task has moved to another CPU. */
static void task_flood_work(struct work_struct *work)
{
	struct weir_task *task = container_of(work, struct weir_task, flood_work);

	weir_qp_lock(task->qp);
	task->yields_until = 0;
	if (task->cpu == smp_processor_id())
		task_run_from_work(task);
	else if (task->qp->state != IB_QPS_RESET)
		weir_task_kick(task);
	weir_qp_unlock(task->qp);
}

static void task_txq_wakeup(struct weir_txq_sender *sender)
{
	weir_task_kick(container_of(sender, struct weir_task, txq_sender));
}

static enum hrtimer_restart task_timer(struct hrtimer *timer)
{
	struct weir_task *task = container_of(timer, struct weir_task, timer);

	weir_qp_lock(task->qp);
	task->wake_at = TIME_NEVER;
	task->run(task->qp, ktime_get_ns());
	weir_qp_unlock(task->qp);
	return HRTIMER_NORESTART;
}

void weir_task_init(struct weir_task *task, struct weir_qp *qp,
		    void (*run)(struct weir_qp *qp, u64 now))
{
	task->qp = qp;
	task->run = run;
	task->cpu = raw_smp_processor_id();
	task->wake_at = TIME_NEVER;
	weir_txq_sender_init(&task->txq_sender, task_txq_wakeup);
	INIT_WORK(&task->work, task_work);
	INIT_WORK(&task->flood_work, task_flood_work);
	hrtimer_setup(&task->timer, task_timer, CLOCK_MONOTONIC, TIMER_MODE);
}

/* The QP is entering RESET, so forget what the task has sent and what it waits for. */
void weir_task_reset(struct weir_task *task)
{
	task->yields_until = 0;
	weir_txq_stop_waiting(&task->txq_sender);
	weir_gso_check_reset(&task->gso_check);
}

/* The QP must be in RESET, where a task does nothing and asks for nothing. */
void weir_task_stop(struct weir_task *task)
{
	hrtimer_cancel(&task->timer);
	cancel_work_sync(&task->work);
	cancel_work_sync(&task->flood_work);
}

void weir_task_kick(struct weir_task *task)
{
	weir_queue_bh(READ_ONCE(task->cpu), &task->work);
}

/* The task has more to send on this CPU, but others are to have their turn first. */
void weir_task_yield(struct weir_task *task, u64 now)
{
	lockdep_assert_held(&task->qp->lock);

	if (current->flags & PF_KTHREAD && !is_idle_task(current))
		task->yields_until = now + MAX_YIELD;

	if (weir_task_yields(task, now)) {
		queue_work(flood_wq, &task->flood_work);
		weir_task_wake_at(task, task->yields_until);
	} else {
		weir_task_kick(task);
	}
}

/*
 * Run the task no later than @when. This never pushes the timer back. A task that wakes
 * early finds nothing due and sets the timer again, so a timeout that moves with every ACK
 * costs nothing.
 */
void weir_task_wake_at(struct weir_task *task, u64 when)
{
	lockdep_assert_held(&task->qp->lock);

	if (when < task->wake_at) {
		task->wake_at = when;
		hrtimer_start(&task->timer, ns_to_ktime(when), TIMER_MODE);
	}
}

/* The task is about to run, and may then set its timer for a later time than it is set for. */
void weir_task_forget_timer(struct weir_task *task)
{
	lockdep_assert_held(&task->qp->lock);

	task->wake_at = TIME_NEVER;
}

/*
 * veth's backlog and a NIC's transmit queues are per CPU, so packets sent from two CPUs
 * can overtake each other even under a lock. A task therefore moves to this CPU only when
 * it has nothing in flight. Otherwise, schedule it on its own CPU and return false.
 */
bool weir_task_may_send_here(struct weir_task *task, bool in_flight)
{
	int cpu = smp_processor_id();

	lockdep_assert_held(&task->qp->lock);

	if (task->cpu == cpu)
		return true;
	if (in_flight) {
		weir_task_kick(task);
		return false;
	}
	WRITE_ONCE(task->cpu, cpu);
	return true;
}

/* Run the task after this CPU has received the packets that are pending on it. */
void weir_task_defer(struct weir_task *task, bool in_flight)
{
	if (weir_task_may_send_here(task, in_flight))
		weir_task_kick(task);
}
