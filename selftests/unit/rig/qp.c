// SPDX-License-Identifier: GPL-2.0
/* In place of engine/qp.c and engine/task.c: a QP that is born in RTS, and its tasks. */

#include "rig/rig.h"

#include "engine/congestion.h"
#include "engine/datagram.h"
#include "engine/sq.h"

void weir_task_kick(struct weir_task *task)
{
	if (!task->work.pending)
		world_queue_work(task);
	task->work.pending = true;
}

void weir_task_wake_at(struct weir_task *task, u64 when)
{
	if (when < task->wake_at) {
		task->wake_at = when;
		world_start_timer(task);
	}
}

bool weir_task_may_send_here(struct weir_task *task, bool in_flight)
{
	if (!in_flight || !world_changes_cpu())
		return true;

	weir_task_kick(task);
	return false;
}

void weir_task_put_off(struct weir_task *task, bool in_flight)
{
	weir_task_kick(task);
}

void rig_run(struct weir_task *task)
{
	task->run(task->qp, rig_now);
}

void rig_run_work(struct weir_task *task)
{
	task->work.pending = false;
	rig_run(task);
}

void rig_run_timer(struct weir_task *task)
{
	task->wake_at = TIME_NEVER;
	rig_run(task);
}

void rig_end_fault(struct weir_task *task)
{
	struct weir_qp *qp = task->qp;

	rig_of(qp)->pagers[task == &qp->responder].busy = false;
	weir_task_kick(task);
}

static void run_requester(struct weir_qp *qp, u64 now)
{
	if (qp->state == IB_QPS_ERR)
		weir_sq_flush(qp);
	else
		weir_requester_run(qp, now);
}

static void run_responder(struct weir_qp *qp, u64 now)
{
	if (qp->state != IB_QPS_ERR)
		weir_responder_run(qp, now);
}

void weir_qp_fail(struct weir_qp *qp)
{
	qp->state = IB_QPS_ERR;
	weir_task_kick(&qp->requester);
}

void weir_qp_fail_send(struct weir_qp *qp)
{
	weir_qp_fail(qp);
}

void weir_qp_raise(struct weir_qp *qp, enum ib_event_type event)
{
	qp->events |= BIT(event);
}

void weir_datagram_input(struct weir_qp *qp, const struct weir_rx *rx,
			 const struct weir_packet *pkt, u64 now)
{
	assert(!"an RC QP takes no datagram");
}

static u32 power_of_two(u32 n)
{
	return n > 1 ? BIT(fls(n - 1)) : n;
}

static void start_port(struct weir_port *port, const struct rig_attr *attr)
{
	port->speed = attr->speed;
	port->params.selective = attr->selective;
	port->params.rp_prios = 1;
	port->params.np_prios = 1;
	weir_cc_load_profile(&port->params, attr->profile);
}

static void start_requester(struct weir_qp *qp, const struct rig_attr *attr)
{
	u32 nr_reads = power_of_two(attr->max_rd_atomic ?: 1), first = attr->first_index;

	qp->requester = (struct weir_task){ qp, run_requester, .wake_at = TIME_NEVER };
	qp->sq = (struct weir_sq) {
		.ring = { first, first }, .cursor = first, .started = first,
		.wqes = malloc(RIG_SQ_SIZE * RIG_WQE_SIZE),
		.wqe_size = RIG_WQE_SIZE, .wqe_mask = RIG_SQ_SIZE - 1,
	};
	qp->sender = (struct weir_sender) {
		.timeout = attr->timeout, .retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry, .max_rd_atomic = attr->max_rd_atomic,
		.reads = calloc(nr_reads, sizeof(struct weir_span)), .read_mask = nr_reads - 1,
		.read_head = first, .read_tail = first, .repair_head = first, .repair_tail = first,
	};
	weir_sender_start(&qp->sender, attr->sq_psn);
	weir_window_start(&qp->sender.window, weir_qp_first_window(qp));
	weir_hold_init(&qp->early_responses, qp->account);
}

static void start_responder(struct weir_qp *qp, const struct rig_attr *attr)
{
	u32 first = attr->first_index;

	qp->responder = (struct weir_task){ qp, run_responder, .wake_at = TIME_NEVER };
	qp->access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC;
	qp->min_rnr_timer = attr->min_rnr_timer;
	qp->nr_replies = power_of_two(attr->max_dest_rd_atomic);
	qp->receiver = (struct weir_receiver) {
		.msn = first, .head = first, .cursor = first,
		.patch_head = first, .patch_tail = first,
	};
	weir_receiver_start(&qp->receiver, attr->rq_psn, attr->mtu_shift);
	weir_hold_init(&qp->early_requests, qp->account);
}

void rig_start(struct rig *rig, const struct rig_attr *attr)
{
	struct weir_qp *qp = &rig->qp;

	memset(rig, 0, sizeof(*rig));
	rig->recv_buffer = (struct ib_sge){ 0, attr->recv_len, RIG_RECV_KEY };
	rig->adapter.qps = qp;
	start_port(&rig->adapter.port, attr);

	qp->state = IB_QPS_RTS;
	qp->type = IB_QPT_RC;
	qp->qpn = attr->qpn;
	qp->remote_qpn = attr->remote_qpn;
	qp->mtu_shift = attr->mtu_shift;
	qp->adapter = &rig->adapter;
	qp->account = &rig->adapter.account;
	qp->domain = (struct weir_domain){ rig, attr->kernel };
	qp->flow.counters = rig->adapter.port.counters;
	start_requester(qp, attr);
	start_responder(qp, attr);
}

void rig_stop(struct rig *rig)
{
	struct weir_qp *qp = &rig->qp;

	weir_hold_clear(&qp->early_requests, qp->account);
	weir_hold_clear(&qp->early_responses, qp->account);
	weir_backlog_clear(qp, &qp->parked_requests);
	weir_backlog_clear(qp, &qp->parked_responses);
	assert(!rig->adapter.account.held_bytes);

	kfree(qp->receiver.replies);
	kfree(qp->receiver.patches);
	free(qp->sender.reads);
	free(qp->sq.wqes);
}
