// SPDX-License-Identifier: GPL-2.0
/* The bystander's traffic and resources, and the start of a culprit. See bystander.h. */

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bystander.h"
#include "raw.h"

#define NOBODY		65534
#define PRIVATE_QKEY	0x6e5dc0bb	/* no small corruption of QKEY gives this */
#define GRH_LEN		40
#define SECRET_AT	(32 * KIB)
#define NAP_US		20000

size_t buf_size = 128 * KIB;
struct resources bystander[2];

/* pair.c works on req and rsp, so select_pair() copies one of these pairs into them. */
static struct end rc[2], uc[2], ud[2];
static struct ibv_ah *ud_path;
static u32 raw_ahs[2];
static pid_t running;

static void select_pair(const struct end *ends)
{
	req = ends[0];
	rsp = ends[1];
}

static void connect_as(struct end *ends, enum ibv_qp_type type)
{
	params.type = type;
	pair_connect();
	ends[0] = req;
	ends[1] = rsp;
}

static int destroy_mw(void *mw)
{
	return ibv_dealloc_mw(mw);
}

static struct ibv_mw *mw_create(struct end *end, enum ibv_mw_type type)
{
	struct ibv_mw *mw = ibv_alloc_mw(end->pd, type);

	expect(mw);
	defer(destroy_mw, mw);
	return mw;
}

static int destroy_raw_ahs(void *unused)
{
	raw_ah_destroy(&req, raw_ahs[0]);
	raw_ah_destroy(&rsp, raw_ahs[1]);
	return 0;
}

static void create_resources(int side)
{
	struct resources *own = &bystander[side];
	struct end *end = &rc[side];
	struct ibv_mr *mr;
	struct work work;

	own->secret = end->buf + SECRET_AT;
	fill_guard(own->secret, SECRET_LEN);
	mr = mr_create(end->pd, own->secret, SECRET_LEN, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	own->key = mr->lkey;
	own->spare_window = mw_create(end, IBV_MW_TYPE_1)->rkey;
	own->ah = raw_ah_create(end, &raw_ahs[side]);
	own->ud_qpn = ud[side].qp->qp_num;

	work_init(&work, end, IBV_WR_BIND_MW, 0, 0, 0);
	work.wr.bind_mw.mw = mw_create(end, IBV_MW_TYPE_2);
	own->window = work.wr.bind_mw.mw->rkey;
	work.wr.bind_mw.rkey = own->window;
	work.wr.bind_mw.bind_info = (struct ibv_mw_bind_info) {
		mr, (uintptr_t)own->secret, SECRET_LEN, ACCESS_REMOTE
	};
	post_work(end, &work);
	expect_send(end, 0, IBV_WC_SUCCESS);
}

static int kill_culprit(void *unused)
{
	if (running) {
		kill(running, SIGKILL);
		waitpid(running, NULL, 0);
	}
	running = 0;
	return 0;
}

void bystander_start(void)
{
	struct ibv_qp_attr attr = { .qkey = PRIVATE_QKEY };
	struct ibv_ah_attr path = path_to_peer(&req);

	params.cqe = 15;
	params.cap.max_send_wr = 7;
	params.cap.max_recv_wr = 7;
	connect_as(rc, IBV_QPT_RC);
	connect_as(uc, IBV_QPT_UC);
	connect_as(ud, IBV_QPT_UD);
	for (int side = 0; side < 2; side++) {
		expect_eq(ibv_modify_qp(ud[side].qp, &attr, IBV_QP_QKEY), 0);
		create_resources(side);
	}
	defer(destroy_raw_ahs, NULL);

	ud_path = ibv_create_ah(req.pd, &path);
	expect(ud_path);
	defer(destroy_ah, ud_path);
	defer(kill_culprit, NULL);
}

static void send_datagram(u64 id, u32 len)
{
	struct work work;

	fill(req.buf, len, id);
	post_recv(&rsp, id, 0, GRH_LEN + len);
	work_init(&work, &req, IBV_WR_SEND, id, 0, len);
	work.wr.wr.ud.ah = ud_path;
	work.wr.wr.ud.remote_qpn = rsp.qp->qp_num;
	work.wr.wr.ud.remote_qkey = PRIVATE_QKEY;
	post_work(&req, &work);
	expect_send(&req, id, IBV_WC_SUCCESS);
	expect_eq(expect_recv(&rsp, id, IBV_WC_SUCCESS).src_qp, req.qp->qp_num);
	expect_same(rsp.buf + GRH_LEN, req.buf, len);
}

/* Any KINDS consecutive calls of run_operation() cover every kind of operation. */
#define KINDS	5

static void run_operation(unsigned int nth)
{
	static const enum ibv_wr_opcode ops[KINDS] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND_WITH_IMM,
	};
	static const struct end *const pairs[KINDS] = { rc, rc, rc, uc, ud };
	u32 len = 1 + nth * 997 % (8 * KIB);

	step("the bystander's operation %u", nth);
	select_pair(pairs[nth % KINDS]);
	if (pairs[nth % KINDS] == ud)
		send_datagram(nth, 1 + len % KIB);
	else
		transfer(ops[nth % KINDS], 0, len);
}

/* The bystander's memory must be untouched, and still readable through its window. */
static void check_resources(int side)
{
	struct end *reader = &rc[!side];
	struct work work;

	step("the bystander's resources on device %d", side);
	expect_guard(bystander[side].secret, SECRET_LEN);
	memset(reader->buf, 0, SECRET_LEN);
	work_init(&work, reader, IBV_WR_RDMA_READ, 0, 0, SECRET_LEN);
	work_target(&work, bystander[side].secret, bystander[side].window);
	post_work(reader, &work);
	expect_send(reader, 0, IBV_WC_SUCCESS);
	expect_guard(reader->buf, SECRET_LEN);
	expect_no_event(&rc[side]);
}

int bystander_run_until_exit(pid_t culprit)
{
	unsigned int nth = 0;
	int status;

	running = culprit;
	while (!waitpid(culprit, &status, WNOHANG)) {
		run_operation(nth++);
		usleep(NAP_US);
	}
	running = 0;

	for (int i = 0; i < KINDS; i++)
		run_operation(nth++);
	check_resources(0);
	check_resources(1);
	step("the culprit");
	return status;
}

static void reopen_device(struct end *end)
{
	const char *name = ibv_get_device_name(end->ctx->device);

	close(end->ctx->cmd_fd);
	close(end->ctx->async_fd);
	end->ctx = NULL;
	end_open(end, name, end->gid_index);
}

void become_nobody(void)
{
	const struct rlimit may_pin = { 256 * MIB, 256 * MIB };

	step("the culprit");
	expect_eq(setrlimit(RLIMIT_MEMLOCK, &may_pin), 0);
	expect_eq(setgroups(0, NULL), 0);
	expect_eq(setresgid(NOBODY, NOBODY, NOBODY), 0);
	expect_eq(setresuid(NOBODY, NOBODY, NOBODY), 0);
	expect_eq(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);

	reopen_device(&req);
	reopen_device(&rsp);
	srandom(env_long("WEIR_SEED", 1));
}

static void culprit_main(long function)
{
	become_nobody();
	((void (*)(void))function)();
}

void run_culprit(long function)
{
	bystander_start();
	expect_eq(bystander_run_until_exit(fork_case(culprit_main, function)), 0);
}
