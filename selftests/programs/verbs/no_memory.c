// SPDX-License-Identifier: GPL-2.0
/*
 * Each verb is tried with its first allocation failing, then its second, and so on. The
 * verb must either return an error, or create an object that works. lib/inject.sh sets up
 * the kernel's fault injection.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "paged.h"
#include "raw.h"

#define GRH_LEN		40
#define LEN		(3 * KIB)
#define MULTICAST_QPN	0xffffff
#define BURST		8
#define MANY		100	/* more skbs than a CPU has cached */
#define UNUSED_AREA	((void *)(1UL << 45))	/* where there are no page tables yet */

size_t buf_size = 32 * KIB;

static int nth_fd, persistent_fd;

/* Allocation number @nth fails. With @persistent, all later allocations fail too. */
static struct {
	long nth;
	bool persistent;
	bool reached;
	int refusals;
} trial;

static void write_number(int fd, long value)
{
	char text[24];

	expect(pwrite(fd, text, sprintf(text, "%ld", value), 0) > 0);
}

static void arm_faults(void)
{
	write_number(nth_fd, trial.nth);
	write_number(persistent_fd, trial.persistent);
}

/* Takes the verb's errno, and returns true if it succeeded. */
static bool disarm_faults(int err)
{
	char left[24] = {};

	write_number(persistent_fd, 0);
	expect(pread(nth_fd, left, sizeof(left) - 1, 0) > 0);
	write_number(nth_fd, 0);
	trial.reached = !atol(left);

	if (err && !(trial.reached && (err == ENOMEM || err == EFAULT)))
		fail("%s", strerror(err));
	trial.refusals += !!err;
	return !err;
}

/* Like disarm_faults(), for a verb that creates @object. Defers the object's destruction. */
static bool disarm_and_keep(void *object, int (*destroy)(void *object))
{
	if (!disarm_faults(object ? 0 : errno))
		return false;
	defer(destroy, object);
	return true;
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
}

static void write_through(u32 rkey)
{
	struct work work;

	fill(req.buf, LEN, trial.nth);
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 0, 0, LEN);
	work_target(&work, rsp.buf, rkey);
	post_work(&req, &work);
	expect_send(&req, 0, IBV_WC_SUCCESS);
	expect_same(rsp.buf, req.buf, LEN);
}

static void reg_mr(void)
{
	struct ibv_mr *mr;

	arm_faults();
	mr = ibv_reg_mr(rsp.pd, rsp.buf, buf_size, ACCESS_ALL);
	if (disarm_and_keep(mr, destroy_mr))
		write_through(mr->rkey);
}

static void reg_odp_mr(void)
{
	struct ibv_mr *mr;

	arm_faults();
	mr = ibv_reg_mr(rsp.pd, rsp.buf, buf_size, ON_DEMAND);
	if (disarm_and_keep(mr, destroy_mr))
		write_through(mr->rkey);
}

static void advise_mr(void)
{
	struct ibv_mr *mr = paged_mr(&rsp, rsp.buf, buf_size, IMPLICIT);
	struct ibv_sge sge = { (uintptr_t)rsp.buf, LEN, mr->lkey };

	arm_faults();
	disarm_faults(advise_list(rsp.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
				  IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1));
	write_through(mr->rkey);
}

static void alloc_mw(void)
{
	struct ibv_mr *mr = mr_create(rsp.pd, rsp.buf, LEN, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, (uintptr_t)rsp.buf, LEN, ACCESS_REMOTE },
	};
	struct ibv_mw *mw;

	arm_faults();
	mw = ibv_alloc_mw(rsp.pd, IBV_MW_TYPE_1);
	if (!disarm_and_keep(mw, destroy_mw))
		return;
	expect_eq(ibv_bind_mw(rsp.qp, mw, &bind), 0);
	expect_send(&rsp, 0, IBV_WC_SUCCESS);
	write_through(mw->rkey);
}

static struct ibv_qp *new_qp(struct end *end)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = end->scq,
		.recv_cq = end->rcq,
		.srq = end->srq,
		.cap = params.cap,
	};

	return ibv_create_qp(end->pd, &init);
}

static void replace_qp(struct end *end)
{
	end->qp = new_qp(end);
	expect(end->qp);
	defer(destroy_qp, end->qp);
}

/* Reconnects req after rsp has been given a new QP. */
static void reconnect(void)
{
	move_to(&req, IBV_QPS_RESET);
	bring_up(&req, IBV_QPS_RTS);
	bring_up(&rsp, IBV_QPS_RTS);
}

static void create_qp(void)
{
	arm_faults();
	rsp.qp = new_qp(&rsp);
	if (!disarm_and_keep(rsp.qp, destroy_qp))
		return;
	reconnect();
	transfer(IBV_WR_SEND, 0, LEN);
}

static void modify_qp(void)
{
	struct ibv_qp_attr attr;
	int mask = transition(&req, IBV_QPS_RTS, &attr);

	replace_qp(&rsp);
	move_to(&req, IBV_QPS_RESET);
	bring_up(&req, IBV_QPS_RTR);
	bring_up(&rsp, IBV_QPS_RTS);
	arm_faults();
	if (!disarm_faults(ibv_modify_qp(req.qp, &attr, mask))) {
		expect_eq(qp_state(&req), IBV_QPS_RTR);
		move_to(&req, IBV_QPS_RTS);
	}
	transfer(IBV_WR_RDMA_READ, 0, LEN);
}

/* A doorbell cannot report an error, so a packet that finds no memory must be sent later. */
static void post_burst(void)
{
	struct work list[BURST];

	replace_qp(&rsp);
	reconnect();
	fill(rsp.buf, BURST * KIB, trial.nth);
	for (int i = 0; i < BURST; i++) {
		work_init(&list[i], &rsp, IBV_WR_RDMA_WRITE, i, i * KIB, KIB);
		list[i].wr.next = i + 1 < BURST ? &list[i + 1].wr : NULL;
	}
	arm_faults();
	post_work(&rsp, list);
	disarm_faults(0);
	for (int i = 0; i < BURST; i++)
		expect_send(&rsp, i, IBV_WC_SUCCESS);
	expect_same(req.buf, rsp.buf, BURST * KIB);
}

/*
 * Each request is longer than the one before it, so each needs an skb of its own. UC does
 * not retransmit, so none of them may be dropped.
 */
static void post_many(void)
{
	static struct work list[MANY];
	size_t total = 0;

	for (int i = 0; i < MANY; i++) {
		u32 len = 4 * (i + 1);

		work_init(&list[i], &req, IBV_WR_RDMA_WRITE, i, total, len);
		list[i].wr.next = i + 1 < MANY ? &list[i + 1].wr : NULL;
		list[i].wr.send_flags = 0;
		total += len;
	}
	fill(req.buf, total, 2 * trial.nth + trial.persistent);
	arm_faults();
	post_work(&req, list);
	disarm_faults(0);
	transfer(IBV_WR_SEND, total, 1);
	expect_same(rsp.buf, req.buf, total);
}

static void create_cq(void)
{
	arm_faults();
	rsp.rcq = ibv_create_cq(rsp.ctx, params.cqe, NULL, NULL, 0);
	if (!disarm_and_keep(rsp.rcq, destroy_cq))
		return;
	replace_qp(&rsp);
	reconnect();
	transfer(IBV_WR_SEND, 0, LEN);
}

/* Whether or not the resize succeeds, the CQ keeps its entry and accepts more. */
static void resize_cq(void)
{
	post_recv(&rsp, 1, 0, 0);
	post_send(&req, IBV_WR_SEND, 1, 0, 0);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	arm_faults();
	disarm_faults(ibv_resize_cq(rsp.rcq, params.cqe));
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
	transfer(IBV_WR_SEND, 0, 1);
}

static int close_context(void *ctx)
{
	return ibv_close_device(ctx);
}

/* The first ring of a new context makes the context's table of mappings grow. */
static void first_ring(void)
{
	struct ibv_context *ctx = ibv_open_device(rsp.ctx->device);
	struct ibv_cq *cq;

	expect(ctx);
	defer(close_context, ctx);
	arm_faults();
	cq = ibv_create_cq(ctx, 63, NULL, NULL, 0);
	if (disarm_and_keep(cq, destroy_cq))
		expect_empty(cq);
}

static void map_ring(void)
{
	struct rxe_queue_buf *buf;
	struct raw_queue cq;

	raw_cq_create(&cq, &rsp, 1);
	arm_faults();
	buf = mmap(UNUSED_AREA, cq.ring.place.size, PROT_READ, MAP_SHARED, rsp.ctx->cmd_fd,
		   cq.ring.place.offset);
	if (disarm_faults(buf == MAP_FAILED ? errno : 0)) {
		expect_same(buf, cq.ring.buf, cq.ring.place.size);
		expect_eq(munmap(buf, cq.ring.place.size), 0);
	}
	raw_cq_destroy(&cq);
}

static struct ibv_srq *new_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { 1, 1 } };

	return ibv_create_srq(rsp.pd, &init);
}

static void post_to_srq(void)
{
	struct ibv_recv_wr wr = { .wr_id = 1 }, *bad;

	expect_eq(ibv_post_srq_recv(rsp.srq, &wr, &bad), 0);
}

static void receive_from_srq(void)
{
	replace_qp(&rsp);
	reconnect();
	post_send(&req, IBV_WR_SEND, 1, 0, 0);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
}

static void create_srq(void)
{
	arm_faults();
	rsp.srq = new_srq();
	if (!disarm_and_keep(rsp.srq, destroy_srq))
		return;
	post_to_srq();
	receive_from_srq();
}

static void resize_srq(void)
{
	struct ibv_srq_attr attr = { .max_wr = 7 };

	rsp.srq = new_srq();
	expect(rsp.srq);
	defer(destroy_srq, rsp.srq);
	post_to_srq();
	arm_faults();
	disarm_faults(ibv_modify_srq(rsp.srq, &attr, IBV_SRQ_MAX_WR));
	receive_from_srq();
}

static void send_datagram(struct ibv_ah *ah, u32 qpn)
{
	struct work work;

	fill(req.buf, KIB, trial.nth);
	post_recv(&rsp, 1, 0, GRH_LEN + KIB);
	work_init(&work, &req, IBV_WR_SEND, 1, 0, KIB);
	work.wr.wr.ud.ah = ah;
	work.wr.wr.ud.remote_qpn = qpn;
	work.wr.wr.ud.remote_qkey = QKEY;
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
	expect_same(rsp.buf + GRH_LEN, req.buf, KIB);
}

static void create_ah(void)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	struct ibv_ah *ah;

	arm_faults();
	ah = ibv_create_ah(req.pd, &path);
	if (disarm_and_keep(ah, destroy_ah))
		send_datagram(ah, rsp.qp->qp_num);
}

static int detach(void *gid)
{
	return ibv_detach_mcast(rsp.qp, gid, 0);
}

static void attach_mcast(void)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	static union ibv_gid group;
	struct ibv_ah *ah;

	inet_pton(AF_INET6, req.gid.global.subnet_prefix ? "ff0e::db8:0:1" : "::ffff:233.252.0.1",
		  &group);
	path.grh.dgid = group;
	ah = ibv_create_ah(req.pd, &path);
	expect(ah);
	defer(destroy_ah, ah);

	arm_faults();
	if (!disarm_faults(ibv_attach_mcast(rsp.qp, &group, 0)))
		return;
	defer(detach, &group);
	send_datagram(ah, MULTICAST_QPN);
}

/* An attempt may replace objects in rsp, so rsp is restored after each. */
static void sweep_allocations(void (*attempt)(void), bool persistent)
{
	const struct end saved = rsp;
	int mark = defer_mark();

	trial.persistent = persistent;
	trial.nth = 0;
	do {
		step("allocation %ld%s", ++trial.nth, persistent ? " and the rest" : "");
		attempt();
		undo_since(mark);
		rsp = saved;
	} while (trial.reached);
	if (trial.nth == 1)
		skip("it makes no allocation that is set to fail");
}

static int close_files(void *unused)
{
	return close(nth_fd) | close(persistent_fd);
}

static void sweep_verb(long function)
{
	void (*attempt)(void) = (void (*)(void))function;

	nth_fd = open("/proc/self/fail-nth", O_RDWR);
	persistent_fd = open("/proc/self/make-it-fail", O_RDWR);
	if (nth_fd < 0)
		skip("this kernel has no fault injection");
	defer(close_files, NULL);

	if (attempt == create_ah || attempt == attach_mcast)
		params.type = IBV_QPT_UD;
	params.cqe = 15;
	params.cap.max_send_wr = BURST;
	if (attempt == post_many) {
		params.type = IBV_QPT_UC;
		params.cap.max_send_wr = MANY + 1;
	}
	params.cap.max_recv_wr = 1;
	rsp.srq = NULL;
	pair_connect();

	trial.refusals = 0;
	sweep_allocations(attempt, false);
	sweep_allocations(attempt, true);
	ksft_print_msg("%ld allocations, %d refusals\n", trial.nth - 1, trial.refusals);
}

#define SWEEP(attempt)	{ #attempt, sweep_verb, (long)(attempt) }

const struct test_case cases[] = {
	SWEEP(reg_mr),
	SWEEP(reg_odp_mr),
	SWEEP(advise_mr),
	SWEEP(alloc_mw),
	SWEEP(create_cq),
	SWEEP(resize_cq),
	SWEEP(first_ring),
	SWEEP(map_ring),
	SWEEP(create_srq),
	SWEEP(resize_srq),
	SWEEP(create_qp),
	SWEEP(modify_qp),
	SWEEP(post_burst),
	SWEEP(post_many),
	SWEEP(create_ah),
	SWEEP(attach_mcast),
	{}
};
