// SPDX-License-Identifier: GPL-2.0
/*
 * Looks for leaks of kernel memory, by comparing every byte of every kind of packet and
 * completion with its expected value. An uninitialised byte would differ, because the debug
 * kernel fills its stacks and free pages with patterns.
 */
#include <arpa/inet.h>

#include "cases.h"

/* These give each pad length, in an skb's head and in a page, alone and at the end of a batch. */
static const u32 lengths[] = { 0, 2, MTU - 3, 2 * MTU + 3 };

static const struct kind {
	enum ibv_wr_opcode op;
	enum ibv_wc_opcode done;
	u8 opcode;
} kinds[] = {
	{ IBV_WR_SEND, IBV_WC_SEND, SEND_ONLY },
	{ IBV_WR_SEND_WITH_IMM, IBV_WC_SEND, SEND_ONLY_IMM },
	{ IBV_WR_SEND_WITH_INV, IBV_WC_SEND, SEND_ONLY_INV },
	{ IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE, WRITE_ONLY },
	{ IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WC_RDMA_WRITE, WRITE_ONLY_IMM },
};

static void expect_done(enum ibv_wc_opcode opcode, u32 len)
{
	expect_cqe(target.scq, (struct ib_uverbs_wc) { .opcode = opcode, .byte_len = len });
}

/* Return the next PSN. */
static u32 check_message(const struct kind *kind, u32 len, u32 psn)
{
	u32 count = len ? (len + MTU - 1) / MTU : 1;
	bool reliable = params.type == IBV_QPT_RC;

	if (!parts_of(transport() | opcode_at(kind->opcode, count - 1, count)))
		return psn;

	step("opcode %#x, %u bytes", kind->opcode, len);
	dirty_pages();
	post_request(kind->op, len);
	for (u32 i = 0; i < count; i++)
		expect_packet((struct packet) {
			opcode_at(kind->opcode, i, count), .ack_req = reliable, .psn = psn++,
			.addr = PEER_ADDR, .key = PEER_KEY, .length = len,
			.len = i + 1 < count ? MTU : len - i * MTU,
			.data = model + LOCAL_AT + i * MTU,
		});

	if (reliable)
		inject((struct packet) { ACK, .psn = psn - 1 });
	expect_done(kind->done, len);
	return psn;
}

static void answer_request(struct packet want, struct packet answer, u32 psn)
{
	step("opcode %#x", want.opcode);
	want.ack_req = true;
	want.psn = psn;
	want.addr = PEER_ADDR;
	want.key = PEER_KEY;
	expect_packet(want);

	answer.psn = psn;
	inject(answer);
}

static void check_reads_and_atomics(u32 psn)
{
	dirty_pages();
	post_request(IBV_WR_RDMA_READ, 3);
	answer_request((struct packet) { READ, .length = 3 },
		       (struct packet) { READ_ONLY, .len = 3 }, psn++);
	expect_done(IBV_WC_RDMA_READ, 3);
	memcpy(model + LOCAL_AT, sample, 3);
	expect_memory();

	dirty_pages();
	post_request(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	answer_request((struct packet) { FETCH_ADD, .swap = 1 }, (struct packet) { ATOMIC_ACK },
		       psn++);
	expect_done(IBV_WC_FETCH_ADD, 8);

	dirty_pages();
	post_request(IBV_WR_ATOMIC_CMP_AND_SWP, 8);
	answer_request((struct packet) { COMPARE_SWAP, .swap = 2, .compare = 1 },
		       (struct packet) { ATOMIC_ACK }, psn);
	expect_done(IBV_WC_COMP_SWAP, 8);
	memset(model + LOCAL_AT, 0, 8);
}

static struct ibv_qp_ex *start_extended(void)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(target.qp);

	dirty_pages();
	ibv_wr_start(qp);
	qp->wr_id = SEND_ID;
	qp->wr_flags = IBV_SEND_SIGNALED;
	return qp;
}

static void check_placements(u32 psn)
{
	struct ibv_qp_ex *qp = start_extended();

	ibv_wr_atomic_write(qp, PEER_KEY, PEER_ADDR, sample);
	expect_eq(ibv_wr_complete(qp), 0);
	answer_request((struct packet) { ATOMIC_WRITE, .length = 8, .len = 8 },
		       (struct packet) { READ_ONLY }, psn++);
	expect_done(IBV_WC_ATOMIC_WRITE, 8);
	if (!CAN_FLUSH)
		return;

	start_extended();
	ibv_wr_flush(qp, PEER_KEY, PEER_ADDR, 99, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);
	expect_eq(ibv_wr_complete(qp), 0);
	answer_request((struct packet) { FLUSH, .feth = IBV_FLUSH_GLOBAL, .length = 99 },
		       (struct packet) { READ_ONLY }, psn);
	expect_done(IBV_WC_FLUSH, 0);
}

void bytes_of_requests(long type)
{
	if (type == IBV_QPT_RC)
		params.send_ops = IBV_QP_EX_WITH_ATOMIC_WRITE | IBV_QP_EX_WITH_FLUSH;
	target_open(type);

	for (int i = 0; i < BOTH_FAMILIES; i++) {
		u32 psn = 0;

		target_connect();
		for (size_t j = 0; j < ARRAY_SIZE(kinds); j++)
			for (size_t k = 0; k < ARRAY_SIZE(lengths); k++)
				psn = check_message(&kinds[j], lengths[k], psn);
		if (type == IBV_QPT_RC) {
			check_reads_and_atomics(psn);
			check_placements(psn + 3);
		}
		expect_nothing_else();
	}
}

static void send_request(struct packet pkt, u32 psn)
{
	step("opcode %#x, %llu bytes", pkt.opcode, pkt.length);
	pkt.psn = psn;
	pkt.ack_req = true;
	dirty_pages();
	inject(with_rkey(pkt, KEY_GOOD, 0));
}

static void check_responses(void)
{
	u32 psn = 0, msn = 0;
	u64 word;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		send_request((struct packet) { READ, .length = lengths[i] }, psn);
		expect_read(psn, ++msn, 0, lengths[i]);
		psn += lengths[i] / MTU + 1;
	}
	if (CAN_FLUSH) {
		send_request((struct packet) { FLUSH, .feth = IBV_FLUSH_GLOBAL, .length = 99 },
			     psn);
		expect_read(psn++, ++msn, 0, 0);
	}

	memcpy(&word, model, sizeof(word));
	send_request((struct packet) { FETCH_ADD }, psn);
	expect_packet((struct packet) { ATOMIC_ACK, .psn = psn++, .msn = ++msn, .original = word });

	send_request((struct packet) { SEND_ONLY }, psn);
	expect_ack(psn, NAK_RNR | params.min_rnr_timer, msn);
	expect_rise(OUT_OF_BUFFER, 1);

	send_request((struct packet) { WRITE_ONLY }, psn);
	expect_ack(psn++, ACKED, ++msn);

	send_request((struct packet) { WRITE_ONLY }, psn + 1);
	expect_ack(psn, NAK_SEQUENCE, msn);
	expect_rise(OUT_OF_SEQUENCE, 1);
}

void bytes_of_responses(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_renew();
		target_connect();
		check_responses();
		expect_nothing_else();
	}
}

/* Puts the expected GRH in the model, and returns its size. An IPv4 header is its second half. */
static u32 expect_grh(const struct path *along, struct packet pkt)
{
	u32 len = ip_header_len(along), size = sizeof(struct ibv_grh);
	static struct frame frame;
	struct bytes bytes;

	packet_build(&bytes, &pkt);
	frame_build(&frame, along, &bytes, 1);
	memset(model + RECV_AT, 0, size);
	memcpy(model + RECV_AT + size - len, frame.at + ETH_HLEN, len);
	return size;
}

static void check_delivery(struct packet pkt, u8 tos)
{
	struct ib_uverbs_wc want = { .opcode = IBV_WC_RECV, .src_qp = PEER_QPN };
	struct path along = path;
	u32 at = RECV_AT;

	step("opcode %#x", pkt.opcode);
	pkt = to_target(with_rkey(pkt, KEY_GOOD, 0));
	along.tos = tos;
	along.flow_label = 0x12345;
	if (parts_of(pkt.opcode) & DETH) {
		want.byte_len = expect_grh(&along, pkt);
		want.wc_flags = IBV_WC_GRH;
		at += want.byte_len;
	}
	if (parts_of(pkt.opcode) & IMM) {
		want.ex.imm_data = htonl(IMMEDIATE);
		want.wc_flags |= IBV_WC_WITH_IMM;
	}
	if (parts_of(pkt.opcode) & RETH) {
		want.opcode = IBV_WC_RECV_RDMA_WITH_IMM;
		at = 0;
	}
	want.byte_len += pkt.len;
	memcpy(model + at, sample, pkt.len);

	post_buffer(RECV_SIZE);
	dirty_pages();
	inject_on(&along, pkt);
	expect_cqe(target.rcq, want);
	if (tos == CE)
		expect_packet((struct packet) { CNP });
	expect_nothing_else();
}

void bytes_of_deliveries(long type)
{
	static const struct packet write = { WRITE_ONLY_IMM, .psn = 2, .length = 3, .len = 3 };

	target_open(type);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect();
		check_delivery((struct packet) { SEND_ONLY, .len = 1 }, ECT0);
		check_delivery((struct packet) { SEND_ONLY_IMM, .psn = 1, .len = MTU - 2 }, CE);
		if (type != IBV_QPT_UD)
			check_delivery(write, ECT0);
	}
}
