// SPDX-License-Identifier: GPL-2.0
/* A program takes memory away from requests that are under way. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "bystander.h"

#define LEN		(16 * KIB)
#define BEFORE		3	/* requests ahead of the one that stalls */
#define UNDER_WAY	(2 * BEFORE + 1)
#define OLD		0x11
#define NEW		0x22

enum removal { DEREGISTER, FREE_WINDOW, REBIND_WINDOW };

/* Index 0 is req's, and index 1 is rsp's. */
static u8 *memory[2];
static struct ibv_mr *regions[2];
static u32 rkey;

static u8 *map_memory(void *where)
{
	u8 *addr = mmap(where, LEN, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);

	expect(addr != MAP_FAILED);
	return addr;
}

/* The source is full of OLD, and the sink of zeros. */
static void setup(enum ibv_wr_opcode op)
{
	params.cqe = 15;
	params.cap.max_send_wr = 15;
	params.cap.max_recv_wr = 1;
	pair_connect();
	for (int i = 0; i < 2; i++) {
		memory[i] = map_memory(NULL);
		regions[i] = ibv_reg_mr(i ? rsp.pd : req.pd, memory[i], LEN,
					ACCESS_ALL | IBV_ACCESS_MW_BIND);
		expect(regions[i]);
	}
	rkey = regions[1]->rkey;
	memset(memory[op == IBV_WR_RDMA_READ], OLD, LEN);
}

static void post_request(enum ibv_wr_opcode op, u64 id, u32 lkey)
{
	struct work work;

	work_init(&work, &req, op, id, 0, op == IBV_WR_SEND ? 0 : LEN);
	work.sge.addr = (uintptr_t)memory[0];
	work.sge.lkey = lkey;
	work_target(&work, memory[1], rkey);
	post_work(&req, &work);
}

/* A SEND with no receive keeps those behind it unfinished, however fast the wire. */
static void start_traffic(enum ibv_wr_opcode op)
{
	for (int id = 0; id < UNDER_WAY; id++)
		post_request(id == BEFORE ? IBV_WR_SEND : op, id, regions[0]->lkey);
	usleep(random() % 1000);
}

/* Adds a request, and returns the status of the first that fails, if any. */
static enum ibv_wc_status finish_traffic(enum ibv_wr_opcode op, u32 lkey)
{
	enum ibv_wc_status first = IBV_WC_SUCCESS;

	post_request(op, UNDER_WAY, lkey);
	post_recv(&rsp, 0, 0, 0);
	for (u64 id = 0; id <= UNDER_WAY; id++) {
		struct ibv_wc wc = next_completion(req.scq);

		expect_eq(wc.wr_id, id);
		if (first)
			expect_eq(wc.status, IBV_WC_WR_FLUSH_ERR);
		first = first ?: wc.status;
	}
	return first;
}

static void bind_window(struct ibv_mw *window)
{
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { regions[1], (uintptr_t)memory[1], LEN, ACCESS_REMOTE },
	};

	expect_eq(ibv_bind_mw(rsp.qp, window, &bind), 0);
	expect_send(&rsp, 0, IBV_WC_SUCCESS);
}

/* Once the verb that revokes a key has returned, no byte may move through that key. */
static void revoke_key(enum ibv_wr_opcode op, bool remote, enum removal how)
{
	bool read = op == IBV_WR_RDMA_READ, source = read == remote;
	struct ibv_mw *window = NULL;
	u32 lkey;

	step("opcode %d, %s key, removal %d", op, remote ? "remote" : "local", how);
	setup(op);
	lkey = regions[0]->lkey;
	if (how != DEREGISTER) {
		window = ibv_alloc_mw(rsp.pd, IBV_MW_TYPE_1);
		expect(window);
		bind_window(window);
		rkey = window->rkey;
	}

	start_traffic(op);
	if (window)
		expect_eq(ibv_dereg_mr(regions[1]), EBUSY);
	if (how == REBIND_WINDOW)
		bind_window(window);
	else
		expect_eq(window ? ibv_dealloc_mw(window) : ibv_dereg_mr(regions[remote]), 0);
	memset(memory[remote], source ? NEW : 0, LEN);

	expect_eq(finish_traffic(op, lkey), remote ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR);
	expect(!memchr(memory[!read], source ? NEW : OLD, LEN));
}

static void revoke_keys(enum ibv_wr_opcode op)
{
	revoke_key(op, false, DEREGISTER);
	revoke_key(op, true, DEREGISTER);
	revoke_key(op, true, FREE_WINDOW);
	revoke_key(op, true, REBIND_WINDOW);
}

/* An MR keeps the pages that it had, and never gets those that are mapped later. */
static void unmap_memory(void)
{
	struct work work;

	step("unmapping");
	setup(IBV_WR_RDMA_WRITE);
	start_traffic(IBV_WR_RDMA_WRITE);
	for (int i = 0; i < 2; i++)
		fill_guard(map_memory(memory[i]), LEN);
	expect_eq(finish_traffic(IBV_WR_RDMA_WRITE, regions[0]->lkey), IBV_WC_SUCCESS);
	expect_guard(memory[1], LEN);

	work_init(&work, &req, IBV_WR_RDMA_READ, 0, 0, LEN);
	work_target(&work, memory[1], rkey);
	post_work(&req, &work);
	expect_send(&req, 0, IBV_WC_SUCCESS);
	memset(req.buf + LEN, OLD, LEN);
	expect_same(req.buf, req.buf + LEN, LEN);
}

static void overwrite_copies(long unused)
{
	memset(memory[0], NEW, LEN);
	memset(memory[1], NEW, LEN);
}

/* After a fork the MR's pages stay the parent's, and the child's exit releases none of them. */
static void fork_child(void)
{
	int status;

	step("forking");
	setup(IBV_WR_RDMA_WRITE);
	start_traffic(IBV_WR_RDMA_WRITE);
	expect(waitpid(fork_case(overwrite_copies, 0), &status, 0) > 0);
	expect_eq(status, 0);

	memset(memory[1], 0, LEN);
	expect_eq(finish_traffic(IBV_WR_RDMA_WRITE, regions[0]->lkey), IBV_WC_SUCCESS);
	expect_eq(memory[0][0], OLD);
	expect_same(memory[1], memory[0], LEN);
}

static void takes_memory_away(void)
{
	revoke_keys(IBV_WR_RDMA_WRITE);
	revoke_keys(IBV_WR_RDMA_READ);
	unmap_memory();
	fork_child();
}

const struct test_case cases[] = {
	CULPRIT(takes_memory_away),
	{}
};
