// SPDX-License-Identifier: GPL-2.0
/*
 * A path MTU that the link cannot carry. The netdevs, which VERBS_NS_* and
 * VERBS_IF_* name, must start with room for 4096 bytes.
 */
#include <errno.h>

#include "pair.h"

#define DEPTH	4
#define LEN	(256 * KIB)

static bool set_mtu(struct end *end, int mtu, const char *suffix)
{
	char host = end == &req ? 'A' : 'B';

	return shell("ip -n $VERBS_NS_%c link set $VERBS_IF_%c mtu %d %s",
		     host, host, mtu, suffix);
}

static int restore_mtu(void *end)
{
	return set_mtu(end, 4200, "") ? 0 : EIO;
}

static void above_the_link(long type)
{
	struct ibv_qp_attr attr;
	int mask;

	defer(restore_mtu, &req);
	expect(set_mtu(&req, 1500, ""));
	params.type = type;
	end_create(&req);
	end_create(&rsp);
	move_to(&req, IBV_QPS_INIT);

	mask = transition(&req, IBV_QPS_RTR, &attr);
	attr.path_mtu = IBV_MTU_2048;
	expect_eq(ibv_modify_qp(req.qp, &attr, mask), EINVAL);
	expect_eq(qp_state(&req), IBV_QPS_INIT);
	attr.path_mtu = IBV_MTU_1024;
	expect_eq(ibv_modify_qp(req.qp, &attr, mask), 0);
}

/* Lowers the MTU at the end that sends the data, because only that end can notice. */
static void lowered(long op)
{
	struct end *sender = op == IBV_WR_RDMA_READ ? &rsp : &req;
	double deadline = deadline_start();
	struct ibv_wc wc;
	u64 id;

	params.mtu = IBV_MTU_4096;
	pair_connect();
	transfer(op, 0, LEN);
	for (id = 0; id < DEPTH; id++)
		post_send(&req, op, id, 0, LEN);
	defer(restore_mtu, sender);
	expect(set_mtu(sender, 1500, "&"));

	while ((wc = next_completion(req.scq)).status == IBV_WC_SUCCESS) {
		deadline_wait(deadline, "an error");
		post_send(&req, op, id++, 0, LEN);
	}
	expect_eq(wc.wr_id, id - DEPTH);
	/* The error must come at once. Running out of retries looks like a stall to users. */
	expect(wc.status != IBV_WC_RETRY_EXC_ERR);
	expect(wc.status != IBV_WC_WR_FLUSH_ERR);
	for (u64 next = wc.wr_id + 1; next < id; next++)
		expect_send(&req, next, IBV_WC_WR_FLUSH_ERR);
}

const struct test_case cases[] = {
	{ "above_the_link_rc", above_the_link, IBV_QPT_RC },
	{ "above_the_link_uc", above_the_link, IBV_QPT_UC },
	{ "lowered_under_writes", lowered, IBV_WR_RDMA_WRITE },
	{ "lowered_under_reads", lowered, IBV_WR_RDMA_READ },
	{}
};
