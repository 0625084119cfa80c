// SPDX-License-Identifier: GPL-2.0
/*
 * Unreliable connections. The "lost" cases need a network that drops the
 * packets whose PSN is VERBS_LOST_PSN.
 */
#include "pair.h"

#define PACKETS	3	/* in each message of the "lost" cases */
#define SLOT	(8 * KIB)

static void uc_connect(void)
{
	params.type = IBV_QPT_UC;
	params.access = IBV_ACCESS_REMOTE_WRITE;
	pair_connect();
}

/* No acknowledgment says that a WRITE has landed, but a later SEND does. */
static void write_then_send(u32 len)
{
	fill(req.buf, len, len);
	fill_guard(rsp.buf, len + GUARD);
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, len);
	expect_eq(expect_send(&req, 1, IBV_WC_SUCCESS).opcode,
		  IBV_WC_RDMA_WRITE);
	transfer(IBV_WR_SEND, MIB, 0);
	expect_same(rsp.buf, req.buf, len);
	expect_guard(rsp.buf + len, GUARD);
}

static void sizes(long op)
{
	static const u32 lengths[] = {
		0, 1, 3, KIB - 1, KIB, KIB + 1, 2 * KIB, 3 * KIB + 1, 100 * KIB,
	};

	uc_connect();
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		step("%u bytes", lengths[i]);
		if (op == IBV_WR_RDMA_WRITE)
			write_then_send(lengths[i]);
		else
			transfer(op, 0, lengths[i]);
	}
}

static void expect_still_connected(void)
{
	settle();
	expect_empty(rsp.rcq);
	expect_eq(qp_state(&req), IBV_QPS_RTS);
	expect_eq(qp_state(&rsp), IBV_QPS_RTS);
	transfer(IBV_WR_SEND, MIB, 3000);
}

static void no_receive_posted(long unused)
{
	uc_connect();
	post_send(&req, IBV_WR_SEND, 1, 0, 3000);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_still_connected();
}

static void wrong_rkey(long unused)
{
	struct work work;

	uc_connect();
	fill(req.buf, 3000, 1);
	fill_guard(rsp.buf, 3000);
	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, 3000);
	work.wr.wr.rdma.rkey ^= 1;
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_still_connected();
	expect_guard(rsp.buf, 3000);
}

/* Message 1 loses a packet, so message 2 gets the receive that message 1 would have used. */
static void lose_packet(enum ibv_wr_opcode op, int packet)
{
	const u32 len = PACKETS * mtu_bytes(params.mtu);
	long lost = env_long("VERBS_LOST_PSN", -1);

	if (lost < 0)
		skip("VERBS_LOST_PSN is not set");
	params.psn = (lost - PACKETS - packet) & PSN_MASK;
	uc_connect();
	fill(req.buf, 3 * SLOT, packet);
	fill_guard(rsp.buf, 3 * SLOT);
	for (int id = 0; id < 2; id++)
		post_recv(&rsp, id, id * SLOT, len);

	for (int id = 0; id < 3; id++) {
		struct work work;

		work_init(&work, &req, op, id, id * SLOT, len);
		work.wr.imm_data = id;
		post_work(&req, &work);
		expect_send(&req, id, IBV_WC_SUCCESS);
	}
	for (int id = 0; id < 2; id++) {
		struct ibv_wc wc = expect_recv(&rsp, id, IBV_WC_SUCCESS);
		int message = 2 * id;
		int slot = op == IBV_WR_SEND_WITH_IMM ? id : message;

		expect_eq(wc.imm_data, message);
		expect_eq(wc.byte_len, len);
		expect_same(rsp.buf + slot * SLOT, req.buf + message * SLOT, len);
	}
	expect_still_connected();
}

static void lost_in_send(long packet)
{
	lose_packet(IBV_WR_SEND_WITH_IMM, packet);
}

static void lost_in_write(long packet)
{
	lose_packet(IBV_WR_RDMA_WRITE_WITH_IMM, packet);
}

const struct test_case cases[] = {
	{ "sizes_send", sizes, IBV_WR_SEND },
	{ "sizes_send_imm", sizes, IBV_WR_SEND_WITH_IMM },
	{ "sizes_write", sizes, IBV_WR_RDMA_WRITE },
	{ "sizes_write_imm", sizes, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "no_receive_posted", no_receive_posted },
	{ "wrong_rkey", wrong_rkey },
	{ "lost_first_of_send", lost_in_send, 0 },
	{ "lost_middle_of_send", lost_in_send, 1 },
	{ "lost_last_of_send", lost_in_send, 2 },
	{ "lost_first_of_write", lost_in_write, 0 },
	{ "lost_middle_of_write", lost_in_write, 1 },
	{ "lost_last_of_write", lost_in_write, 2 },
	{}
};
