// SPDX-License-Identifier: GPL-2.0
/* The device's limits, which are near those of hardware: each can be reached, and none exceeded. */
#include <errno.h>
#include <sys/mman.h>

#include "pair.h"

#define QPS		(64 * KIB)
#define MILLION		(1024 * 1024)
#define SGES		32
#define PIECE		(64 * MIB)	/* SGES of them make 2 GiB */
#define STAGGER		(4 * KIB)
#define AREA		(PIECE + SGES * STAGGER)

static struct ibv_device_attr device;

static void setup(void)
{
	expect_eq(ibv_query_device(req.ctx, &device), 0);
	params.mtu = active_mtu(&req);
	pair_connect();
}

static struct ibv_qp *create_qp(struct ibv_qp_cap cap, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = cap,
	};

	return ibv_create_qp(rsp.pd, &init);
}

static int try_qp(struct ibv_qp_cap cap)
{
	struct ibv_qp *qp = create_qp(cap, rsp.rcq);

	return qp ? ibv_destroy_qp(qp) : errno;
}

static void size_qp(long unused)
{
	setup();
	expect(device.max_sge >= SGES);
	for (int past = 0; past < 2; past++) {
		u32 wrs = device.max_qp_wr + past, sges = device.max_sge + past;
		int want = past ? EINVAL : 0;

		step("%d past the limit", past);
		expect_eq(try_qp((struct ibv_qp_cap){ wrs, 1, 1, 1 }), want);
		expect_eq(try_qp((struct ibv_qp_cap){ 1, wrs, 1, 1 }), want);
		expect_eq(try_qp((struct ibv_qp_cap){ 1, 1, sges, 1 }), want);
		expect_eq(try_qp((struct ibv_qp_cap){ 1, 1, 1, sges }), want);
	}
	step("sizes that overflow when rounded up");
	expect_eq(try_qp((struct ibv_qp_cap){ UINT32_MAX, 1, 1, 1 }), EINVAL);
	expect_eq(try_qp((struct ibv_qp_cap){ 1, UINT32_MAX, 1, 1 }), EINVAL);
	expect_eq(try_qp((struct ibv_qp_cap){ 1, 1, 1, 1, UINT32_MAX }), EINVAL);
}

/* Makes an SRQ, and resizes it to @new_wrs unless that is 0. */
static int try_srq(u32 wrs, u32 sges, u32 new_wrs)
{
	struct ibv_srq_init_attr init = { .attr = { wrs, sges } };
	struct ibv_srq *srq = ibv_create_srq(rsp.pd, &init);
	struct ibv_srq_attr attr = { .max_wr = new_wrs };
	int err;

	if (!srq)
		return errno;
	err = new_wrs ? ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR) : 0;
	expect_eq(ibv_destroy_srq(srq), 0);
	return err;
}

static void size_srq(long unused)
{
	setup();
	expect(device.max_srq_sge >= SGES);
	for (int past = 0; past < 2; past++) {
		int want = past ? EINVAL : 0;

		step("%d past the limit", past);
		expect_eq(try_srq(device.max_srq_wr + past, 1, 0), want);
		expect_eq(try_srq(1, device.max_srq_sge + past, 0), want);
		expect_eq(try_srq(1, 1, device.max_srq_wr + past), want);
	}
	expect_eq(try_srq(UINT32_MAX, 1, 0), EINVAL);
}

static void size_cq(long unused)
{
	setup();
	expect_eq(ibv_resize_cq(rsp.rcq, device.max_cqe + 1), EINVAL);
	expect_eq(ibv_resize_cq(rsp.rcq, 0), EINVAL);
	transfer(IBV_WR_SEND, 0, 8);
}

/* Flushed receives are the cheapest completions to make. */
static void many_completions(long unused)
{
	const int batch = 16 * KIB;
	struct ibv_wc wc[256];
	struct end flusher;

	setup();
	expect(device.max_cqe >= MILLION);
	expect_eq(ibv_resize_cq(rsp.rcq, MILLION), 0);
	flusher = rsp;
	flusher.qp = create_qp((struct ibv_qp_cap){ 1, batch, 1, 1 }, rsp.rcq);
	expect(flusher.qp);
	defer(destroy_qp, flusher.qp);

	move_to(&flusher, IBV_QPS_INIT);
	for (int id = 0; id < MILLION; id++) {
		struct ibv_recv_wr wr = { .wr_id = id }, *bad;
		double deadline = 0;

		/* Once in ERR, the full queue empties at each doorbell. */
		while (ibv_post_recv(flusher.qp, &wr, &bad)) {
			deadline = deadline ?: deadline_start();
			move_to(&flusher, IBV_QPS_ERR);
			deadline_wait(deadline, "room in the receive queue");
		}
	}
	move_to(&flusher, IBV_QPS_ERR);
	settle();

	for (int id = 0; id < MILLION;) {
		int polled = ibv_poll_cq(rsp.rcq, ARRAY_SIZE(wc), wc);

		if (polled <= 0) {
			wc[0] = next_completion(rsp.rcq);
			polled = 1;
		}
		for (int i = 0; i < polled; i++)
			expect_eq(wc[i].wr_id, id++);
	}
	expect_empty(rsp.rcq);
	expect_no_event(&rsp);
}

static struct {
	void *objects[MILLION];
	int (*destroy)(void *object);
	int count;
} pool;

static int free_pool(void *unused)
{
	int err = 0;

	while (pool.count && !err)
		err = pool.destroy(pool.objects[--pool.count]);
	return err;
}

static void start_pool(int (*destroy)(void *object))
{
	pool.destroy = destroy;
	defer(free_pool, NULL);
}

static void pool_add(void *object)
{
	if (!object)
		fail("object %d: %s", pool.count, strerror(errno));
	pool.objects[pool.count++] = object;
}

static void many_qps(long unused)
{
	setup();
	expect(device.max_qp >= QPS);
	start_pool(destroy_qp);
	while (pool.count < QPS)
		pool_add(create_qp((struct ibv_qp_cap){ 1, 1, 1, 1 }, rsp.rcq));

	step("the oldest QP");
	transfer(IBV_WR_SEND, 0, 3000);
	step("the newest QP");
	pair_connect();
	transfer(IBV_WR_SEND, 0, 3000);
}

static void many_mrs(long unused)
{
	setup();
	expect(device.max_mr >= MILLION);
	start_pool(destroy_mr);
	for (int i = 0; i < MILLION; i++)
		pool_add(ibv_reg_mr(rsp.pd, rsp.buf + i, 1, ACCESS_ALL));

	/* Each MR covers one byte, so no key can stand in for another. */
	fill(req.buf, MILLION, 1);
	for (int i = MILLION - 1; i >= 0; i -= 4099) {
		struct ibv_mr *mr = pool.objects[i];
		struct work work;

		rsp.buf[i] = ~req.buf[i];
		work_init(&work, &req, IBV_WR_RDMA_WRITE, i, i, 1);
		work_target(&work, mr->addr, mr->rkey);
		post_work(&req, &work);
		expect_send(&req, i, IBV_WC_SUCCESS);
		expect_eq(rsp.buf[i], req.buf[i]);
	}
}

/* A 2 GiB message in little memory: its SGES pieces overlap, each @stride after the last. */
struct message {
	u8 *base;
	size_t mapped;
	size_t stride;
	struct ibv_mr *mr;
	struct ibv_sge sge[SGES];
};

static int unmap(void *object)
{
	struct message *message = object;

	return munmap(message->base, message->mapped) ? errno : 0;
}

static void map_message(struct message *message, size_t len, size_t stride)
{
	message->base = mmap(NULL, len, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	expect(message->base != MAP_FAILED);
	message->mapped = len;
	message->stride = stride;
	defer(unmap, message);
}

static void map_scattered(struct message *message, struct end *end, size_t stride)
{
	map_message(message, AREA, stride);
	message->mr = mr_create(end->pd, message->base, AREA, ACCESS_ALL);
	for (int i = 0; i < SGES; i++)
		message->sge[i] = (struct ibv_sge) {
			(uintptr_t)message->base + i * stride, PIECE,
			message->mr->lkey,
		};
}

/* The target of a WRITE or READ is one range, so map one piece repeatedly. */
static void map_contiguous(struct message *message, struct end *end)
{
	int fd = memfd_create("piece", 0);

	expect(fd >= 0 && !ftruncate(fd, PIECE));
	map_message(message, (size_t)SGES * PIECE, 0);
	for (size_t i = 0; i < SGES; i++)
		expect(mmap(message->base + i * PIECE, PIECE, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_FIXED, fd, 0) != MAP_FAILED);
	close(fd);
	message->mr = mr_create(end->pd, message->base, message->mapped,
				ACCESS_ALL);
}

static void longest_message(long op)
{
	static struct message local, remote;
	struct message *from = op == IBV_WR_RDMA_READ ? &remote : &local;
	struct message *to = op == IBV_WR_RDMA_READ ? &local : &remote;
	struct work work;

	params.cap.max_send_sge = SGES;
	params.cap.max_recv_sge = SGES;
	setup();
	map_scattered(&local, &req, STAGGER);
	if (op == IBV_WR_SEND) {
		map_scattered(&remote, &rsp, STAGGER / 2);
		post_recv_list(&rsp, 1, remote.sge, SGES);
	} else {
		map_contiguous(&remote, &rsp);
	}
	fill(from->base, PIECE + SGES * from->stride, op);

	work_init(&work, &req, op, 2, 0, 0);
	work_target(&work, remote.base, remote.mr->rkey);
	work.wr.sg_list = local.sge;
	work.wr.num_sge = SGES;
	post_work(&req, &work);
	expect_send(&req, 2, IBV_WC_SUCCESS);
	if (op == IBV_WR_SEND)
		expect_eq(expect_recv(&rsp, 1, IBV_WC_SUCCESS).byte_len, 1U << 31);

	/* Each piece has overwritten all but the start of the one before. */
	for (int i = 0; i < SGES; i++) {
		step("piece %d", i);
		expect_same(to->base + i * to->stride, from->base + i * from->stride,
			    i < SGES - 1 ? to->stride : PIECE);
	}
}

const struct test_case cases[] = {
	{ "size_qp", size_qp },
	{ "size_srq", size_srq },
	{ "size_cq", size_cq },
	{ "many_completions", many_completions },
	{ "many_qps", many_qps },
	{ "many_mrs", many_mrs },
	{ "longest_send", longest_message, IBV_WR_SEND },
	{ "longest_write", longest_message, IBV_WR_RDMA_WRITE },
	{ "longest_read", longest_message, IBV_WR_RDMA_READ },
	{}
};
