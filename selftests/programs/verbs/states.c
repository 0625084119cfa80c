// SPDX-License-Identifier: GPL-2.0
/* The QP state machine, and what each state does with work. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>

#include "pair.h"

static void expect_refused(struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state before = qp_state(&req);

	expect_eq(ibv_modify_qp(req.qp, attr, mask), EINVAL);
	expect_eq(qp_state(&req), before);
}

static void enter_state(enum ibv_qp_state state)
{
	move_to(&req, IBV_QPS_RESET);
	bring_up(&req, state < IBV_QPS_RTS ? state : IBV_QPS_RTS);
	if (state > IBV_QPS_RTS)
		move_to(&req, state);
	expect_eq(qp_state(&req), state);
}

static bool is_legal(enum ibv_qp_state from, enum ibv_qp_state to)
{
	switch (to) {
	case IBV_QPS_RESET:
		return true;
	case IBV_QPS_INIT:
		return from == IBV_QPS_RESET || from == IBV_QPS_INIT;
	case IBV_QPS_RTR:
		return from == IBV_QPS_INIT;
	case IBV_QPS_RTS:
		return from >= IBV_QPS_RTR && from <= IBV_QPS_SQD;
	case IBV_QPS_SQD:
		return from == IBV_QPS_RTS || from == IBV_QPS_SQD;
	case IBV_QPS_ERR:
		return from != IBV_QPS_RESET;
	default:
		return false;
	}
}

static void wait_drained(void)
{
	double deadline = deadline_start();
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	for (;;) {
		expect_eq(ibv_query_qp(req.qp, &attr, IBV_QP_STATE, &init), 0);
		if (!attr.sq_draining)
			return;
		deadline_wait(deadline, "the send queue to drain");
	}
}

static void try_transition(enum ibv_qp_state from, enum ibv_qp_state to)
{
	struct ibv_qp_attr attr;
	int mask = transition(&req, to, &attr);

	step("from state %d to %d", from, to);
	enter_state(from);
	wait_drained();
	if (!is_legal(from, to)) {
		expect_refused(&attr, mask);
		return;
	}
	if (to == IBV_QPS_RTS && from != IBV_QPS_RTR)
		mask = IBV_QP_STATE;
	expect_eq(ibv_modify_qp(req.qp, &attr, mask), 0);
	expect_eq(qp_state(&req), to);
	wait_drained();
}

static void every_transition(long type)
{
	params.type = type;
	end_create(&req);
	end_create(&rsp);
	expect_eq(qp_state(&req), IBV_QPS_RESET);
	for (int from = IBV_QPS_RESET; from <= IBV_QPS_ERR; from++)
		for (int to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++)
			/* Only a failed datagram leads to SQE. */
			if (from != IBV_QPS_SQE)
				try_transition(from, to);
}

static void missing_attributes(long unused)
{
	struct ibv_qp_attr attr;

	end_create(&req);
	end_create(&rsp);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = transition(&req, state, &attr);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
			step("to state %d without %#x", state, bit);
			if (mask & bit)
				expect_refused(&attr, mask & ~bit);
		}
		move_to(&req, state);
	}
}

static void attributes_out_of_range(long unused)
{
	struct ibv_device_attr device;
	struct ibv_qp_attr attr;
	int mask;

	expect_eq(ibv_query_device(req.ctx, &device), 0);
	end_create(&req);
	end_create(&rsp);

	step("port");
	mask = transition(&req, IBV_QPS_INIT, &attr);
	attr.port_num = device.phys_port_cnt + 1;
	expect_refused(&attr, mask);
	move_to(&req, IBV_QPS_INIT);

	step("path MTU");
	mask = transition(&req, IBV_QPS_RTR, &attr);
	attr.path_mtu = IBV_MTU_4096 + 1;
	expect_refused(&attr, mask);
	move_to(&req, IBV_QPS_RTR);

	step("timeout");
	mask = transition(&req, IBV_QPS_RTS, &attr);
	attr.timeout = 32;
	expect_refused(&attr, mask);

	step("max_rd_atomic");
	mask = transition(&req, IBV_QPS_RTS, &attr);
	attr.max_rd_atomic = device.max_qp_init_rd_atom + 1;
	if (device.max_qp_init_rd_atom < UINT8_MAX)
		expect_refused(&attr, mask);
}

static void query(long unused)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	params.access = IBV_ACCESS_REMOTE_READ;
	params.mtu = IBV_MTU_512;
	params.retry_cnt = 5;
	params.rnr_retry = 3;
	params.signal_all = true;
	pair_connect();
	expect_eq(ibv_query_qp(req.qp, &attr, (IBV_QP_DEST_QPN << 1) - 1,
			       &init), 0);

	expect_eq(attr.qp_state, IBV_QPS_RTS);
	expect_eq(attr.qp_access_flags, params.access);
	expect_eq(attr.path_mtu, params.mtu);
	expect_eq(attr.dest_qp_num, rsp.qp->qp_num);
	expect_eq(attr.sq_psn, params.psn);
	expect_eq(attr.rq_psn, params.psn);
	expect_eq(attr.timeout, params.timeout);
	expect_eq(attr.retry_cnt, params.retry_cnt);
	expect_eq(attr.rnr_retry, params.rnr_retry);
	expect_eq(attr.min_rnr_timer, params.min_rnr_timer);
	expect_eq(attr.max_rd_atomic, params.rd_atomic);
	expect_eq(attr.max_dest_rd_atomic, params.rd_atomic);
	expect_eq(attr.port_num, PORT);
	expect_eq(attr.ah_attr.is_global, 1);
	expect_eq(attr.ah_attr.grh.sgid_index, req.gid_index);
	expect_same(&attr.ah_attr.grh.dgid, &rsp.gid, sizeof(rsp.gid));
	expect_eq(init.qp_type, IBV_QPT_RC);
	expect_eq(init.sq_sig_all, 1);
	expect_same(&init.cap, &req.cap, sizeof(req.cap));
}

static void send_before_rts(long unused)
{
	struct ibv_send_wr *bad;
	struct work work;

	end_create(&req);
	end_create(&rsp);
	bring_up(&rsp, IBV_QPS_RTS);
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, 8);
	for (int state = IBV_QPS_RESET; state <= IBV_QPS_RTR; state++) {
		step("state %d", state);
		enter_state(state);
		expect(ibv_post_send(req.qp, &work.wr, &bad));
	}
	enter_state(IBV_QPS_RTS);
	transfer(IBV_WR_SEND, 0, 100);
}

/* The receive is posted in INIT, and the first packet arrives in RTR. */
static void established_in_rtr(long unused)
{
	end_create(&req);
	end_create(&rsp);
	bring_up(&req, IBV_QPS_RTS);
	move_to(&rsp, IBV_QPS_INIT);
	post_recv(&rsp, 1, 0, 8);
	move_to(&rsp, IBV_QPS_RTR);
	expect_no_event(&rsp);

	post_send(&req, IBV_WR_SEND, 2, 0, 8);
	expect_send(&req, 2, IBV_WC_SUCCESS);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
	transfer(IBV_WR_RDMA_READ, 0, 3000);
	expect_qp_event(&rsp, IBV_EVENT_COMM_EST);
	expect_no_event(&rsp);
}

/* RESET forgets queued work without completing it. */
static void reset_and_reuse(long via_error)
{
	pair_connect();
	for (int round = 0; round < 3; round++) {
		step("round %d", round);
		transfer(IBV_WR_SEND, 0, 3000);
		transfer(IBV_WR_RDMA_READ, 0, 3000);
		/* The peer has no receive for this one, so it stays queued. */
		post_send(&rsp, IBV_WR_SEND, 1, 0, 8);
		post_recv(&rsp, 2, 0, 8);
		if (via_error) {
			move_to(&rsp, IBV_QPS_ERR);
			expect_send(&rsp, 1, IBV_WC_WR_FLUSH_ERR);
			expect_recv(&rsp, 2, IBV_WC_WR_FLUSH_ERR);
		}
		move_to(&rsp, IBV_QPS_RESET);
		move_to(&req, IBV_QPS_RESET);
		settle();
		expect_empty(rsp.scq);
		expect_empty(rsp.rcq);

		params.psn += 0x10000;
		bring_up(&req, IBV_QPS_RTS);
		bring_up(&rsp, IBV_QPS_RTS);
	}
	transfer(IBV_WR_SEND, 0, 3000);
}

static void start_draining(void)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_SQD,
		.en_sqd_async_notify = 1,
	};
	int mask = IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY;

	expect_eq(ibv_modify_qp(req.qp, &attr, mask), 0);
}

static void resume_sending(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };

	expect_eq(ibv_modify_qp(req.qp, &attr, IBV_QP_STATE), 0);
}

static void sqd_holds_new_sends(long unused)
{
	pair_connect();
	start_draining();
	expect_qp_event(&req, IBV_EVENT_SQ_DRAINED);

	fill(req.buf, 8, 1);
	fill_guard(rsp.buf, 8);
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, 8);
	step("receiving in SQD");
	post_recv(&req, 2, KIB, 8);
	post_send(&rsp, IBV_WR_SEND, 3, KIB, 8);
	expect_recv(&req, 2, IBV_WC_SUCCESS);
	settle();
	expect_empty(req.scq);
	expect_guard(rsp.buf, 8);

	step("back in RTS");
	resume_sending();
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_same(rsp.buf, req.buf, 8);
}

static void sqd_finishes_started_sends(long unused)
{
	pair_connect();
	post_send(&req, IBV_WR_SEND, 1, 0, 3000);
	settle();
	start_draining();
	settle();
	step("while the send waits for a receive");
	expect_no_event(&req);

	step("after the receive is posted");
	post_recv(&rsp, 2, 0, 3000);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_recv(&rsp, 2, IBV_WC_SUCCESS);
	expect_qp_event(&req, IBV_EVENT_SQ_DRAINED);
	wait_drained();
	resume_sending();
	transfer(IBV_WR_SEND, 0, 100);
}

/* Unsignalled requests are flushed with a completion too. */
static void flush_in_order(long unused)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct work work;

	pair_connect();
	for (int id = 0; id < 40; id++) {
		post_recv(&req, id, 0, 8);
		work_init(&work, &req, ops[id % ARRAY_SIZE(ops)], id, 0, 8);
		if (id % 3 == 1)
			work.wr.send_flags = 0;
		post_work(&req, &work);
	}
	move_to(&req, IBV_QPS_ERR);
	for (int id = 0; id < 40; id++) {
		expect_send(&req, id, IBV_WC_WR_FLUSH_ERR);
		expect_recv(&req, id, IBV_WC_WR_FLUSH_ERR);
	}
	move_to(&req, IBV_QPS_ERR);
	settle();
	expect_empty(req.scq);
	expect_empty(req.rcq);
	expect_no_event(&req);
}

static void send_posted_in_error(long unused)
{
	pair_connect();
	move_to(&req, IBV_QPS_ERR);
	for (int id = 0; id < 3; id++) {
		post_send(&req, IBV_WR_RDMA_WRITE, id, 0, 8);
		expect_send(&req, id, IBV_WC_WR_FLUSH_ERR);
	}
}

/* Posting a receive makes no system call, so the driver has to poll the ring. */
static void receive_posted_in_error(long unused)
{
	pair_connect();
	move_to(&req, IBV_QPS_ERR);
	settle();
	for (int id = 0; id < 2; id++) {
		post_recv(&req, id, 0, 8);
		expect_recv(&req, id, IBV_WC_WR_FLUSH_ERR);
	}
}

/* The case's cleanup destroys the QPs and CQs while these requests are under way. */
static void destroy_while_busy(long unused)
{
	pair_connect();
	for (int id = 0; id < 8; id++) {
		post_send(&req, IBV_WR_RDMA_WRITE, id, 0, 256 * KIB);
		post_send(&rsp, IBV_WR_RDMA_READ, id, MIB, 256 * KIB);
	}
	expect_send(&req, 0, IBV_WC_SUCCESS);
}

static void *reset_at_event(void *unused)
{
	struct pollfd event = { .fd = rsp.channel->fd, .events = POLLIN };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };

	return (void *)(long)(poll(&event, 1, 60000) != 1 ||
			      ibv_modify_qp(rsp.qp, &attr, IBV_QP_STATE));
}

/* A real-time thread gets the CPU before an ACK that the responder has deferred can leave. */
static void reset_after_last_message(long unused)
{
	struct sched_param priority = { .sched_priority = 1 };
	u32 len = mtu_bytes(params.mtu) + 4;
	struct work work[2];
	pthread_attr_t attr;
	pthread_t thread;
	void *failed;

	pair_connect();
	for (int id = 0; id < 2; id++) {
		post_recv(&rsp, id, 0, len);
		work_init(&work[id], &req, IBV_WR_SEND, id, 0, len);
	}
	work[0].wr.next = &work[1].wr;
	work[1].wr.send_flags |= IBV_SEND_SOLICITED;
	expect_eq(ibv_req_notify_cq(rsp.rcq, true), 0);

	pthread_attr_init(&attr);
	pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attr, SCHED_FIFO);
	pthread_attr_setschedparam(&attr, &priority);
	if (pthread_create(&thread, &attr, reset_at_event, NULL))
		skip("this process may not start a real-time thread");
	post_work(&req, work);
	expect_eq(pthread_join(thread, &failed), 0);
	expect(!failed);

	expect_send(&req, 0, IBV_WC_SUCCESS);
	expect_send(&req, 1, IBV_WC_SUCCESS);
}

const struct test_case cases[] = {
	{ "transitions_rc", every_transition, IBV_QPT_RC },
	{ "transitions_ud", every_transition, IBV_QPT_UD },
	{ "missing_attributes", missing_attributes },
	{ "attributes_out_of_range", attributes_out_of_range },
	{ "query", query },
	{ "send_before_rts", send_before_rts },
	{ "established_in_rtr", established_in_rtr,
	  .rxe = "rxe raises no COMM_EST" },
	{ "reset_and_reuse", reset_and_reuse, false },
	{ "reset_after_error", reset_and_reuse, true },
	{ "sqd_holds_new_sends", sqd_holds_new_sends,
	  .rxe = "rxe does not resume the send queue in RTS" },
	{ "sqd_finishes_started_sends", sqd_finishes_started_sends,
	  .rxe = "rxe reports the drain too early" },
	{ "flush_in_order", flush_in_order },
	{ "send_posted_in_error", send_posted_in_error },
	{ "receive_posted_in_error", receive_posted_in_error,
	  .rxe = "rxe never flushes these" },
	{ "destroy_while_busy", destroy_while_busy },
	{ "reset_after_last_message", reset_after_last_message },
	{}
};
