// SPDX-License-Identifier: GPL-2.0
/*
 * The hosts' links carry a path MTU of 4096, and a router between them only 1024. The QPs
 * never time out, so only the router's ICMP errors can end a request.
 */
#include "pair.h"

#define GRH_LEN	40
#define LONG	(64 * KIB)

static void connect_afresh(enum ibv_qp_type type, enum ibv_mtu mtu)
{
	expect(shell("for ns in $VERBS_NS_A $VERBS_NS_B; do ip -n $ns -%ld route flush cache; done",
		     env_long("FAMILY", 4)));
	params.type = type;
	params.mtu = mtu;
	params.timeout = 0;
	if (type == IBV_QPT_UC)
		params.access = IBV_ACCESS_REMOTE_WRITE;
	pair_connect();
}

static void request_fails(long op)
{
	connect_afresh(IBV_QPT_RC, IBV_MTU_4096);
	post_recv(&rsp, 1, 0, LONG);
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, KIB);
	post_send(&req, op, 2, 0, op == IBV_WR_SEND ? 2 * KIB : LONG);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_send(&req, 2, op == IBV_WR_RDMA_READ ? IBV_WC_REM_OP_ERR : IBV_WC_LOC_QP_OP_ERR);
	expect_eq(qp_state(&req), IBV_QPS_ERR);
}

static void smaller_path_mtu_works(long unused)
{
	pair_connect();
	transfer(IBV_WR_RDMA_WRITE, 0, LONG);
	transfer(IBV_WR_RDMA_READ, 0, LONG);
}

/* The first long message is lost at the router. The sender's route may refuse the second. */
static void loses_messages(long type)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	static const u32 lengths[] = { 4 * KIB, 4 * KIB, KIB };
	struct ibv_ah *ah;
	struct work work;

	connect_afresh(type, IBV_MTU_4096);
	ah = ibv_create_ah(req.pd, &path);
	expect(ah);
	defer(destroy_ah, ah);

	post_recv(&rsp, 1, 0, LONG);
	for (u64 id = 0; id < ARRAY_SIZE(lengths); id++) {
		work_init(&work, &req, IBV_WR_SEND, id, 0, lengths[id]);
		work.wr.wr.ud.ah = ah;
		work.wr.wr.ud.remote_qpn = rsp.qp->qp_num;
		work.wr.wr.ud.remote_qkey = QKEY;
		post_work(&req, &work);
		expect_send(&req, id, IBV_WC_SUCCESS);
		settle();
	}
	expect_eq(expect_recv(&rsp, 1, IBV_WC_SUCCESS).byte_len,
		  KIB + (type == IBV_QPT_UD ? GRH_LEN : 0));
	expect_eq(qp_state(&req), IBV_QPS_RTS);
}

const struct test_case cases[] = {
	{ "send_fails", request_fails, IBV_WR_SEND },
	{ "write_fails", request_fails, IBV_WR_RDMA_WRITE },
	{ "read_fails", request_fails, IBV_WR_RDMA_READ },
	{ "smaller_path_mtu_works", smaller_path_mtu_works },
	{ "uc_loses_messages", loses_messages, IBV_QPT_UC },
	{ "ud_loses_messages", loses_messages, IBV_QPT_UD },
	{}
};
