// SPDX-License-Identifier: GPL-2.0
/* In place of engine/qp.c and engine/task.c: a QP that is born in RTS, and its tasks. */

#include "mock/mock.h"

#include "engine/congestion.h"
#include "engine/sq.h"

#define MAX_YIELD	(20 * NSEC_PER_USEC)

void weir_task_init(struct weir_task *task, struct weir_qp *qp,
		    void (*run)(struct weir_qp *qp, u64 now))
{
	*task = (struct weir_task){ qp, run, .wake_at = TIME_NEVER };
}

/* No test resets or destroys a QP. */
void weir_task_reset(struct weir_task *task)
{
	abort();
}

void weir_task_stop(struct weir_task *task)
{
	abort();
}

void weir_task_kick(struct weir_task *task)
{
	if (!task->work.pending)
		world_queue_work(task);
	task->work.pending = true;
}

void weir_task_yield(struct weir_task *task, u64 now)
{
	weir_task_kick(task);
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

void weir_task_defer(struct weir_task *task, bool in_flight)
{
	weir_task_kick(task);
}

void mock_run(struct weir_task *task)
{
	task->run(task->qp, mock_now);
}

void mock_run_work(struct weir_task *task)
{
	task->work.pending = false;
	mock_run(task);
}

/* The timer may have been set before the task yielded, so the yield outlasts it. */
void mock_run_timer(struct weir_task *task)
{
	task->wake_at = TIME_NEVER;
	if (world_starves_worker())
		task->yields_until = mock_now + MAX_YIELD;
	mock_run(task);
}

void mock_end_fault(struct weir_task *task)
{
	struct weir_qp *qp = task->qp;

	mock_of(qp)->faults[task == &qp->resp.task].busy = false;
	weir_task_kick(task);
}

void weir_qp_fail(struct weir_qp *qp)
{
	qp->state = IB_QPS_ERR;
	weir_task_kick(&qp->req.task);
}

void weir_qp_fail_send(struct weir_qp *qp)
{
	weir_qp_fail(qp);
}

void weir_qp_raise_event(struct weir_qp *qp, enum ib_event_type event)
{
	qp->events |= BIT(event);
}

void weir_responder_input_ud(struct weir_qp *qp, const struct weir_rx *rx,
			     const struct weir_packet *pkt, u64 now)
{
	assert(!"an RC QP takes no datagram");
}

void weir_requester_run_ud(struct weir_qp *qp, u64 now)
{
	assert(!"an RC QP sends no datagram");
}

void weir_responder_run_ud(struct weir_qp *qp, u64 now)
{
	assert(!"an RC QP takes no datagram");
}

static u32 power_of_two(u32 n)
{
	return n > 1 ? BIT(fls(n - 1)) : n;
}

static void start_port(struct weir_port *port, const struct mock_attr *attr)
{
	port->speed = attr->speed;
	port->params.selective = attr->selective;
	port->params.spray = attr->spray;
	port->params.rp_prios = 1;
	port->params.np_prios = 1;
	weir_cc_load_profile(&port->params, attr->profile);
	port->settings = &port->params;
}

static void start_requester(struct weir_qp *qp, const struct mock_attr *attr)
{
	u32 nr_reads = power_of_two(attr->max_rd_atomic ?: 1), first = attr->first_index;

	weir_requester_init(qp);
	qp->sq = (struct weir_sq) {
		.ring = { first, first }, .cursor = first, .started = first,
		.wqes = malloc(MOCK_SQ_SIZE * MOCK_WQE_SIZE),
		.wqe_size = MOCK_WQE_SIZE, .wqe_mask = MOCK_SQ_SIZE - 1,
	};
	qp->req.proto = (struct weir_req_state) {
		.timeout = attr->timeout, .retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry, .max_rd_atomic = attr->max_rd_atomic,
		.reads = calloc(nr_reads, sizeof(struct weir_psn_range)), .read_mask = nr_reads - 1,
		.read_head = first, .read_tail = first,
	};
	weir_req_start(&qp->req.proto, attr->sq_psn, &qp->congestion);
}

static void start_responder(struct weir_qp *qp, const struct mock_attr *attr)
{
	u32 first = attr->first_index;

	weir_responder_init(qp);
	qp->resp.access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC;
	qp->resp.min_rnr_timer = attr->min_rnr_timer;
	qp->resp.max_replies = power_of_two(attr->max_dest_rd_atomic);
	qp->resp.proto = (struct weir_resp_state) {
		.msn = first, .head = first, .cursor = first,
		.patch_head = first, .patch_tail = first,
	};
	weir_resp_start(&qp->resp.proto, attr->rq_psn, attr->mtu_shift);
}

void mock_start(struct mock *mock, const struct mock_attr *attr)
{
	struct weir_qp *qp = &mock->qp;

	memset(mock, 0, sizeof(*mock));
	mock->recv_buffer = (struct ib_sge){ 0, attr->recv_len, MOCK_RECV_KEY };
	mock->adapter.qps = qp;
	start_port(&mock->adapter.port, attr);

	qp->state = IB_QPS_RTS;
	qp->type = IB_QPT_RC;
	qp->qpn = attr->qpn;
	qp->remote_qpn = attr->remote_qpn;
	qp->mtu_shift = attr->mtu_shift;
	qp->adapter = &mock->adapter;
	qp->account = &mock->adapter.account;
	qp->mem_ctx = (struct weir_mem_ctx){ mock, attr->kernel };
	qp->flow.counters = mock->adapter.port.counters;
	weir_qp_start_cc(qp, mock_now);
	start_requester(qp, attr);
	start_responder(qp, attr);
}

void mock_stop(struct mock *mock)
{
	struct weir_qp *qp = &mock->qp;

	weir_ooo_queue_clear(&qp->resp.ooo_queue);
	weir_ooo_queue_clear(&qp->req.ooo_queue);
	weir_fault_queue_clear(qp, &qp->resp.fault_queue);
	weir_fault_queue_clear(qp, &qp->req.fault_queue);
	weir_digests_free_all(qp);
	assert(!mock->adapter.account.queued_bytes);

	kfree(qp->resp.proto.replies);
	kfree(qp->resp.proto.patches);
	kfree(qp->req.proto.requests.holes);
	kfree(qp->req.proto.responses.holes);
	free(qp->req.proto.reads);
	free(qp->sq.wqes);
}
