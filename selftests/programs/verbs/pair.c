// SPDX-License-Identifier: GPL-2.0
/* Connecting a pair of QPs, posting work and checking its completions. See pair.h. */

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pair.h"

struct end req = { .peer = &rsp }, rsp = { .peer = &req };
struct params params;
#pragma weak buf_size
size_t buf_size = BUF_SIZE;

static const struct params defaults = {
	.type = IBV_QPT_RC,
	.cap = {
		.max_send_wr = 64,
		.max_recv_wr = 64,
		.max_send_sge = 1,
		.max_recv_sge = 1,
	},
	.cqe = 256,
	.access = ACCESS_REMOTE,
	.mtu = IBV_MTU_1024,
	.psn = 0x123456,
	.timeout = 18,		/* 1.07 s, so that a slow guest does not look like loss */
	.retry_cnt = 7,
	.rnr_retry = RNR_FOREVER,
	.min_rnr_timer = 18,	/* 5.12 ms */
	.rd_atomic = 4,
};

void end_open(struct end *end, const char *device, int gid_index)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	expect(list);
	for (int i = 0; list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), device))
			end->ctx = ibv_open_device(list[i]);
	ibv_free_device_list(list);
	if (!end->ctx)
		fail("cannot open %s", device);
	expect_eq(fcntl(end->ctx->async_fd, F_SETFL, O_NONBLOCK), 0);

	end->gid_index = gid_index;
	expect_eq(ibv_query_gid(end->ctx, PORT, gid_index, &end->gid), 0);
	end->pd = ibv_alloc_pd(end->ctx);
	expect(end->pd);
	end->buf = mmap(NULL, buf_size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	expect(end->buf != MAP_FAILED);
	end->mr = ibv_reg_mr(end->pd, end->buf, buf_size,
			     ACCESS_ALL | (env_long("VERBS_ODP", 0) ? IBV_ACCESS_ON_DEMAND : 0));
	expect(end->mr);
}

void evict_pages(struct end *end)
{
	expect_eq(mprotect(end->buf, buf_size, PROT_NONE), 0);
	expect_eq(mprotect(end->buf, buf_size, PROT_READ | PROT_WRITE), 0);
}

enum ibv_mtu active_mtu(struct end *end)
{
	struct ibv_port_attr attr;

	expect_eq(ibv_query_port(end->ctx, PORT, &attr), 0);
	return attr.active_mtu;
}

void pair_reset(void)
{
	params = defaults;
}

static int destroy_channel(void *channel)
{
	return ibv_destroy_comp_channel(channel);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static int destroy_pd(void *pd)
{
	return ibv_dealloc_pd(pd);
}

int destroy_ah(void *ah)
{
	return ibv_destroy_ah(ah);
}

int destroy_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

static struct ibv_cq *cq_create(struct end *end)
{
	struct ibv_cq *cq;

	cq = ibv_create_cq(end->ctx, params.cqe, end, end->channel,
			   params.vector);
	expect(cq);
	defer(destroy_cq, cq);
	return cq;
}

void end_create(struct end *end)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = params.type,
		.srq = end->srq,
		.cap = params.cap,
		.sq_sig_all = params.signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->pd,
		.send_ops_flags = params.send_ops,
	};

	end->channel = ibv_create_comp_channel(end->ctx);
	expect(end->channel);
	defer(destroy_channel, end->channel);
	expect_eq(fcntl(end->channel->fd, F_SETFL, O_NONBLOCK), 0);

	end->scq = cq_create(end);
	end->rcq = cq_create(end);
	init.send_cq = end->scq;
	init.recv_cq = end->rcq;
	if (params.send_ops)
		init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	end->qp = ibv_create_qp_ex(end->ctx, &init);
	expect(end->qp);
	defer(destroy_qp, end->qp);
	end->cap = init.cap;
}

struct ibv_pd *pd_create(struct end *end)
{
	struct ibv_pd *pd = ibv_alloc_pd(end->ctx);

	expect(pd);
	defer(destroy_pd, pd);
	return pd;
}

struct ibv_mr *mr_create(struct ibv_pd *pd, void *addr, size_t len, int access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, addr, len, access);

	expect(mr);
	defer(destroy_mr, mr);
	return mr;
}

struct ibv_ah_attr path_to_peer(struct end *end)
{
	return (struct ibv_ah_attr) {
		.is_global = 1,
		.port_num = PORT,
		.grh.dgid = end->peer->gid,
		.grh.sgid_index = end->gid_index,
		.grh.hop_limit = 64,
	};
}

int transition(struct end *end, enum ibv_qp_state state,
	       struct ibv_qp_attr *attr)
{
	bool connected = params.type != IBV_QPT_UD;
	bool rc = params.type == IBV_QPT_RC;
	int mask = IBV_QP_STATE;

	*attr = (struct ibv_qp_attr) {
		.qp_state = state,
		.port_num = PORT,
		.qkey = QKEY,
		.qp_access_flags = params.access,
		.ah_attr = path_to_peer(end),
		.path_mtu = params.mtu,
		.dest_qp_num = end->peer->qp->qp_num,
		.rq_psn = params.psn,
		.sq_psn = params.psn,
		.max_dest_rd_atomic = params.rd_atomic,
		.max_rd_atomic = params.rd_atomic,
		.min_rnr_timer = params.min_rnr_timer,
		.timeout = params.timeout,
		.retry_cnt = params.retry_cnt,
		.rnr_retry = params.rnr_retry,
	};

	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			(connected ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
	if (state == IBV_QPS_RTR && connected)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && rc)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && rc)
		mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

void move_to(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = transition(end, state, &attr);
	int err = ibv_modify_qp(end->qp, &attr, mask);

	if (err)
		fail("moving to state %d: %s", state, strerror(err));
}

void bring_up(struct end *end, enum ibv_qp_state state)
{
	for (enum ibv_qp_state next = IBV_QPS_INIT; next <= state; next++)
		move_to(end, next);
}

enum ibv_qp_state qp_state(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	expect_eq(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init), 0);
	return attr.qp_state;
}

void wait_state(struct end *end, enum ibv_qp_state state)
{
	double deadline = deadline_start();

	while (qp_state(end) != state)
		deadline_wait(deadline, end == &req ? "the requester's state" :
						      "the responder's state");
}

void pair_connect(void)
{
	if (env_long("VERBS_ODP", 0)) {
		evict_pages(&req);
		evict_pages(&rsp);
	}
	end_create(&req);
	end_create(&rsp);
	bring_up(&req, IBV_QPS_RTS);
	bring_up(&rsp, IBV_QPS_RTS);
}

static struct ibv_sge buffer_sge(struct end *end, size_t offset, u32 len)
{
	return (struct ibv_sge) {
		.addr = (uintptr_t)end->buf + offset,
		.length = len,
		.lkey = end->mr->lkey,
	};
}

void work_init(struct work *work, struct end *end, enum ibv_wr_opcode op,
	       u64 id, size_t offset, u32 len)
{
	work->sge = buffer_sge(end, offset, len);
	work->wr = (struct ibv_send_wr) {
		.wr_id = id,
		.opcode = op,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &work->sge,
		.num_sge = len ? 1 : 0,
	};
	work_target(work, end->peer->buf + offset, end->peer->mr->rkey);
}

void work_target(struct work *work, void *addr, u32 rkey)
{
	if (is_atomic(work->wr.opcode)) {
		work->wr.wr.atomic.remote_addr = (uintptr_t)addr;
		work->wr.wr.atomic.rkey = rkey;
	} else {
		work->wr.wr.rdma.remote_addr = (uintptr_t)addr;
		work->wr.wr.rdma.rkey = rkey;
	}
}

void post_work(struct end *end, struct work *work)
{
	struct ibv_send_wr *bad;

	expect_eq(ibv_post_send(end->qp, &work->wr, &bad), 0);
}

void post_send(struct end *end, enum ibv_wr_opcode op, u64 id,
	       size_t offset, u32 len)
{
	struct work work;

	work_init(&work, end, op, id, offset, len);
	post_work(end, &work);
}

void post_recv_list(struct end *end, u64 id, struct ibv_sge *sge, int num)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = sge, .num_sge = num };
	struct ibv_recv_wr *bad;

	expect_eq(ibv_post_recv(end->qp, &wr, &bad), 0);
}

void post_recv(struct end *end, u64 id, size_t offset, u32 len)
{
	struct ibv_sge sge = buffer_sge(end, offset, len);

	post_recv_list(end, id, &sge, len ? 1 : 0);
}

static struct ibv_wc wait_wc(struct ibv_cq *cq, const char *what)
{
	double deadline = deadline_start();
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		deadline_wait(deadline, what);
	expect_eq(polled, 1);
	return wc;
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	return wait_wc(cq, "a completion");
}

static struct ibv_wc expect_wc(struct end *end, struct ibv_cq *cq, u64 id,
			       enum ibv_wc_status status)
{
	const char *what = cq == end->scq ? "a send completion" :
					    "a receive completion";
	struct ibv_wc wc = wait_wc(cq, what);

	if (wc.wr_id != id || wc.status != status)
		fail("%s has id %llu and \"%s\", expected %llu and \"%s\"",
		     what, (u64)wc.wr_id, ibv_wc_status_str(wc.status), id,
		     ibv_wc_status_str(status));
	expect_eq(wc.qp_num, end->qp->qp_num);
	return wc;
}

struct ibv_wc expect_send(struct end *end, u64 id,
			  enum ibv_wc_status status)
{
	return expect_wc(end, end->scq, id, status);
}

struct ibv_wc expect_recv(struct end *end, u64 id,
			  enum ibv_wc_status status)
{
	return expect_wc(end, end->rcq, id, status);
}

void expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(cq, 1, &wc))
		fail("unexpected completion with id %llu and \"%s\"",
		     (u64)wc.wr_id, ibv_wc_status_str(wc.status));
}

static void expect_delivery(const struct ibv_send_wr *wr, u32 len)
{
	struct ibv_wc wc = expect_recv(&rsp, wr->wr_id, IBV_WC_SUCCESS);

	expect_eq(wc.byte_len, len);
	expect_eq(wc.opcode, wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM ?
			     IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	expect_eq(!!(wc.wc_flags & IBV_WC_WITH_IMM), has_immediate(wr->opcode));
	if (has_immediate(wr->opcode))
		expect_eq(wc.imm_data, wr->imm_data);
}

void transfer(enum ibv_wr_opcode op, size_t offset, u32 len)
{
	bool send = op == IBV_WR_SEND || op == IBV_WR_SEND_WITH_IMM;
	bool read = op == IBV_WR_RDMA_READ;
	size_t start = offset + GUARD;
	u8 *from = (read ? rsp.buf : req.buf) + start;
	u8 *to = (read ? req.buf : rsp.buf) + start;
	static u64 id = 1000;
	struct work work;
	struct ibv_wc wc;

	id++;
	fill(from - GUARD, len + 2 * GUARD, id);
	fill_guard(to - GUARD, len + 2 * GUARD);
	/* The receive is longer than the message, to catch padding that is delivered as data. */
	if (consumes_receive(op))
		post_recv(&rsp, id, start, send ? len + GUARD : 0);

	work_init(&work, &req, op, id, start, len);
	work.wr.imm_data = 0x01020304 + id;
	post_work(&req, &work);

	wc = expect_send(&req, id, IBV_WC_SUCCESS);
	expect_eq(wc.opcode, send ? IBV_WC_SEND :
			     read ? IBV_WC_RDMA_READ : IBV_WC_RDMA_WRITE);
	if (read)
		expect_eq(wc.byte_len, len);
	if (consumes_receive(op))
		expect_delivery(&work.wr, len);

	/* User-Mode Linux shows a page that another CPU has replaced only after a system call. */
	getppid();
	expect_same(to, from, len);
	expect_guard(to - GUARD, GUARD);
	expect_guard(to + len, GUARD);
}

struct ibv_async_event next_event(struct end *end)
{
	double deadline = deadline_start();
	struct ibv_async_event event;

	for (;;) {
		while (ibv_get_async_event(end->ctx, &event))
			deadline_wait(deadline, "an asynchronous event");
		ibv_ack_async_event(&event);
		/* GID changes may come at any time while the netdev's addresses are set up. */
		if (event.event_type != IBV_EVENT_GID_CHANGE)
			return event;
	}
}

void expect_qp_event(struct end *end, enum ibv_event_type type)
{
	struct ibv_async_event event = next_event(end);

	if (event.event_type != type)
		fail("the event is \"%s\", expected \"%s\"",
		     ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	expect(event.element.qp == end->qp);
}

void expect_no_event(struct end *end)
{
	struct ibv_async_event event;

	while (!ibv_get_async_event(end->ctx, &event)) {
		ibv_ack_async_event(&event);
		if (event.event_type != IBV_EVENT_GID_CHANGE)
			fail("unexpected event \"%s\"",
			     ibv_event_type_str(event.event_type));
	}
}
