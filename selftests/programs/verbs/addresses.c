// SPDX-License-Identifier: GPL-2.0
/* A source GID works, or is refused with advice in the kernel's log. */
#include <errno.h>
#include <fcntl.h>

#include "pair.h"

#define ADVICE	"try GID index "
#define GRH_LEN	40

static int kmsg;

/*
 * The core may refuse a path before the driver sees it, so the advice may come
 * as early as when the device is opened.
 */
static void __attribute__((constructor)) open_log(void)
{
	kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	lseek(kmsg, 0, SEEK_END);
}

/* Returns the index last advised for @end's device, or -1. */
static int advised_index(struct end *end)
{
	static int indices[2] = { -1, -1 };
	char line[8 * KIB];
	ssize_t len;

	expect(kmsg >= 0);
	while ((len = read(kmsg, line, sizeof(line) - 1)) > 0) {
		const char *advice;

		line[len] = '\0';
		advice = strstr(line, ADVICE);
		for (int i = 0; advice && i < 2; i++)
			if (strstr(line, (i ? rsp : req).ctx->device->name))
				indices[i] = atoi(advice + strlen(ADVICE));
	}
	return indices[end == &rsp];
}

static void expect_advice(struct end *end, int err)
{
	int index = advised_index(end);
	struct ibv_gid_entry entry;

	step("%s refused with \"%s\"", end->ctx->device->name, strerror(err));
	expect(index >= 0);
	expect(index != end->gid_index);
	expect_eq(ibv_query_gid_ex(end->ctx, PORT, index, &entry, 0), 0);
}

static int try_rtr(struct end *end)
{
	struct ibv_qp_attr attr;
	int mask;

	move_to(end, IBV_QPS_INIT);
	mask = transition(end, IBV_QPS_RTR, &attr);
	return ibv_modify_qp(end->qp, &attr, mask);
}

static void connect_rc(long may_refuse)
{
	struct end *ends[] = { &req, &rsp };

	end_create(&req);
	end_create(&rsp);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		int err = try_rtr(ends[i]);

		if (err && may_refuse) {
			expect_advice(ends[i], err);
			return;
		}
		expect_eq(err, 0);
		move_to(ends[i], IBV_QPS_RTS);
	}
	transfer(IBV_WR_SEND, 0, 3000);
	transfer(IBV_WR_RDMA_READ, 0, 3000);
}

static void connect_ud(long may_refuse)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	struct ibv_ah *ah;
	struct work work;

	params.type = IBV_QPT_UD;
	pair_connect();
	ah = ibv_create_ah(req.pd, &path);
	if (!ah && may_refuse) {
		expect_advice(&req, errno);
		return;
	}
	expect(ah);
	defer(destroy_ah, ah);

	fill(req.buf, 100, 1);
	post_recv(&rsp, 1, 0, KIB);
	work_init(&work, &req, IBV_WR_SEND, 2, 0, 100);
	work.wr.wr.ud.ah = ah;
	work.wr.wr.ud.remote_qpn = rsp.qp->qp_num;
	work.wr.wr.ud.remote_qkey = QKEY;
	post_work(&req, &work);
	expect_send(&req, 2, IBV_WC_SUCCESS);
	expect_recv(&rsp, 1, IBV_WC_SUCCESS);
	expect_same(rsp.buf + GRH_LEN, req.buf, 100);
}

const struct test_case cases[] = {
	{ "works_rc", connect_rc, false },
	{ "works_ud", connect_ud, false },
	{ "works_or_advises_rc", connect_rc, true },
	{ "works_or_advises_ud", connect_ud, true },
	{}
};
