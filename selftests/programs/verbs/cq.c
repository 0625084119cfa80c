// SPDX-License-Identifier: GPL-2.0
/* Completion events, completion vectors and overflow. */
#include <unistd.h>

#include "pair.h"

static void arm_cq(struct ibv_cq *cq, bool solicited_only)
{
	expect_eq(ibv_req_notify_cq(cq, solicited_only), 0);
}

static struct ibv_cq *poll_cq_event(struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(end->channel, &cq, &context))
		return NULL;
	ibv_ack_cq_events(cq, 1);
	expect(context == end);
	return cq;
}

static void expect_cq_event(struct end *end, struct ibv_cq *want)
{
	double deadline = deadline_start();
	struct ibv_cq *cq;

	while (!(cq = poll_cq_event(end)))
		deadline_wait(deadline, "a completion event");
	expect(cq == want);
}

static void expect_no_cq_event(struct end *end)
{
	settle();
	expect(!poll_cq_event(end));
}

static void one_event_per_arming(long unused)
{
	pair_connect();
	step("not armed");
	transfer(IBV_WR_SEND, 0, 8);
	expect_no_cq_event(&req);
	expect_no_cq_event(&rsp);

	for (int round = 0; round < 2; round++) {
		step("armed, round %d", round);
		arm_cq(req.scq, false);
		arm_cq(rsp.rcq, false);
		transfer(IBV_WR_SEND, 0, 8);
		expect_cq_event(&req, req.scq);
		expect_cq_event(&rsp, rsp.rcq);
		transfer(IBV_WR_SEND, 0, 8);
		expect_no_cq_event(&req);
		expect_no_cq_event(&rsp);
	}
}

/* A program that an event wakes must find the completion in the CQ. */
static void completion_precedes_event(long unused)
{
	struct ibv_wc wc;

	pair_connect();
	for (int id = 0; id < 100; id++) {
		arm_cq(req.scq, false);
		post_send(&req, IBV_WR_RDMA_WRITE, id, 0, 8);
		expect_cq_event(&req, req.scq);
		expect_eq(ibv_poll_cq(req.scq, 1, &wc), 1);
		expect_eq(wc.wr_id, id);
	}
}

static void solicited_only(long op)
{
	struct work work;

	pair_connect();
	arm_cq(rsp.rcq, true);
	transfer(op, 0, 3000);
	expect_no_cq_event(&rsp);

	post_recv(&rsp, 1, 0, 3000);
	work_init(&work, &req, op, 2, 0, 3000);
	work.wr.send_flags |= IBV_SEND_SOLICITED;
	post_work(&req, &work);
	expect_cq_event(&rsp, rsp.rcq);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
}

static void errors_are_solicited(long unused)
{
	pair_connect();
	post_recv(&rsp, 1, 0, 8);
	arm_cq(rsp.rcq, true);
	move_to(&rsp, IBV_QPS_ERR);
	expect_cq_event(&rsp, rsp.rcq);
	expect_recv(&rsp, 1, IBV_WC_WR_FLUSH_ERR);
}

/* Asking for solicited completions does not take back a wider request. */
static void wider_arming_wins(long unused)
{
	pair_connect();
	for (int solicited_first = 0; solicited_first < 2; solicited_first++) {
		arm_cq(rsp.rcq, solicited_first);
		arm_cq(rsp.rcq, !solicited_first);
		transfer(IBV_WR_SEND, 0, 8);
		expect_cq_event(&rsp, rsp.rcq);
	}
}

static void vector_per_cpu(long unused)
{
	int vectors = req.ctx->num_comp_vectors;

	expect(vectors >= sysconf(_SC_NPROCESSORS_ONLN));
	expect(!ibv_create_cq(req.ctx, 1, NULL, NULL, vectors));

	/* Each pair lasts until the case ends, so try at most 16 vectors. */
	for (int vector = 0; vector < vectors; vector += 1 + vectors / 16) {
		step("vector %d", vector);
		params.vector = vector;
		pair_connect();
		arm_cq(req.scq, false);
		transfer(IBV_WR_RDMA_WRITE, 0, 8);
		expect_cq_event(&req, req.scq);
	}
}

static void holds_what_it_promises(long unused)
{
	params.cqe = 5;
	pair_connect();
	expect(rsp.rcq->cqe >= 5);
	for (int id = 0; id < rsp.rcq->cqe; id++) {
		post_recv(&rsp, id, 0, 8);
		post_send(&req, IBV_WR_SEND, id, 0, 8);
		expect_send(&req, id, IBV_WC_SUCCESS);
	}
	for (int id = 0; id < rsp.rcq->cqe; id++)
		expect_recv(&rsp, id, IBV_WC_SUCCESS);
	expect_no_event(&rsp);
}

static void overflow(long unused)
{
	struct ibv_async_event event;

	params.cqe = 3;
	pair_connect();
	for (int id = 0; id <= req.scq->cqe; id++)
		post_send(&req, IBV_WR_RDMA_WRITE, id, 0, 8);

	/* The QP may also report a fatal error, before or after the CQ's event. */
	event = next_event(&req);
	if (event.event_type == IBV_EVENT_QP_FATAL)
		event = next_event(&req);
	expect_eq(event.event_type, IBV_EVENT_CQ_ERR);
	expect(event.element.cq == req.scq);
}

static void size_limits(long unused)
{
	struct ibv_device_attr device;

	expect_eq(ibv_query_device(req.ctx, &device), 0);
	expect(!ibv_create_cq(req.ctx, 0, NULL, NULL, 0));
	expect(!ibv_create_cq(req.ctx, device.max_cqe + 1, NULL, NULL, 0));
}

const struct test_case cases[] = {
	{ "one_event_per_arming", one_event_per_arming },
	{ "completion_precedes_event", completion_precedes_event },
	{ "solicited_send", solicited_only, IBV_WR_SEND },
	{ "solicited_write_imm", solicited_only, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "errors_are_solicited", errors_are_solicited,
	  .rxe = "rxe raises no event for a flush" },
	{ "wider_arming_wins", wider_arming_wins },
	{ "vector_per_cpu", vector_per_cpu },
	{ "holds_what_it_promises", holds_what_it_promises },
	{ "overflow", overflow },
	{ "size_limits", size_limits },
	{}
};
