// SPDX-License-Identifier: GPL-2.0
/*
 * A peer that sends both requests and responses, and mutates some of its packets before it
 * adds the ICRC. Whatever the target makes of them, its guard bytes must be neither changed
 * nor sent, its packets must be well formed, and each of its requests must complete once.
 */
#include "cases.h"

#define MAX_MESSAGE	(5 * MTU)
#define MAX_PACKETS	(MAX_MESSAGE / MTU + 1)
#define MAX_PENDING	64
#define MESSAGES		12
#define BUFFERS		8

/* The state of one connection. @pending has the target's requests that want a response. */
static struct {
	u32 psn;		/* the PSN that the target should expect next */
	bool failed;
	u32 nr_pending, nr_answered;
	struct packet pending[MAX_PENDING];
} conn;

static struct {
	u32 packets, mutations, completions;
} total;

static u32 below(u32 limit)
{
	return random() % limit;
}

static bool one_in(u32 n)
{
	return !below(n);
}

static u32 boundary_value(u32 old)
{
	static const u32 edges[] = { 0, MTU, MAX_PAYLOAD, REGION_SIZE, 1 << 23, 1 << 24, 1U << 31 };

	return (one_in(2) ? old : edges[below(ARRAY_SIZE(edges))]) + below(5) - 2;
}

static void mutate(struct bytes *bytes)
{
	u32 header = header_len(bytes->at[0]);
	u8 *word = bytes->at + below(header / 4) * 4;

	switch (below(6)) {
	case 0:
		bytes->at[below(header)] ^= 1 << below(8);
		break;
	case 1:
		put_be(word, boundary_value(get_be(word, 4)), 4);
		break;
	case 2:
		bytes->at[0] = transport() | below(OPERATION + 1);
		break;
	case 3:
		bytes->at[1] ^= below(4) << 4;
		break;
	case 4:
		put_be(bytes->at + 9, get_be(bytes->at + 9, 3) + below(9) - 4, 3);
		break;
	default:
		bytes->len = (one_in(2) ? bytes->len + 4 * below(5) - 8 : 4 * below(MTU / 2)) %
			     sizeof(bytes->at);
	}
	total.mutations++;
}

static bool is_batch(const struct bytes *packets, u32 count)
{
	for (u32 i = 1; i < count; i++)
		if (packets[i].len > packets->len || packets[i - 1].len != packets->len)
			return false;
	return true;
}

/* Sends the packets in batches or singly, and not always in order. */
static void send_packets(const struct bytes *packets, u32 count)
{
	struct path along = path;

	along.tos = one_in(16) ? CE : ECT0;
	total.packets += count;
	while (count) {
		u32 n = 1 + below(count);

		if (n > 1 && one_in(8)) {
			wire_send(&along, &packets[--count], 1);
			continue;
		}
		while (n > 1 && !(wire_takes_batches() && is_batch(packets, n)))
			n--;
		wire_send(&along, packets, n);
		packets += n;
		count -= n;
	}
}

/* @pkt has the opcode of a one-packet message. Returns how many packets were sent. */
static u32 send_message(struct packet pkt, u32 len)
{
	u32 count = len ? (len + MTU - 1) / MTU : 1;
	static struct bytes packets[MAX_PACKETS];
	u8 only = pkt.opcode;

	pkt = to_target(pkt);
	for (u32 i = 0; i < count; i++, pkt.psn++) {
		pkt.opcode = transport() | opcode_at(only, i, count);
		pkt.len = i + 1 < count ? MTU : len - i * MTU;
		pkt.ack_req = i + 1 == count;
		packet_build(&packets[i], &pkt);
		while (one_in(params.type == IBV_QPT_RC ? 8 : 3))
			mutate(&packets[i]);
	}
	send_packets(packets, count);
	return count;
}

static u32 random_length(void)
{
	return below(one_in(2) || params.type == IBV_QPT_UD ? MTU + 1 : MAX_MESSAGE + 1);
}

/* Requests aim at an edge of the region, where the smallest error would hit a guard. */
static void send_request(void)
{
	static const u8 opcodes[] = {
		SEND_ONLY, SEND_ONLY_IMM, WRITE_ONLY, WRITE_ONLY_IMM,
		READ, READ, READ, FETCH_ADD, COMPARE_SWAP, ATOMIC_WRITE, FLUSH,
	};
	u32 choices = params.type == IBV_QPT_RC ? ARRAY_SIZE(opcodes) :
		      params.type == IBV_QPT_UC ? 4 : 2;
	struct packet pkt = { opcodes[below(choices)], .psn = conn.psn, .feth = 1, .swap = 1 };
	u32 count;

	pkt.length = pkt.opcode > READ ? 8 : random_length();
	pkt = with_rkey(pkt, below(KEY_BOTTOM + 1), one_in(2) ? 0 : REGION_SIZE - pkt.length);
	count = send_message(pkt, parts_of(pkt.opcode) & PAYLOAD ? pkt.length : 0);
	conn.psn += pkt.opcode == READ && pkt.length ? (pkt.length + MTU - 1) / MTU : count;
}

static void send_response(const struct packet *request)
{
	struct packet pkt = { ACK, .psn = request->psn - FIRST_PSN };

	if (one_in(8))
		pkt.syndrome = one_in(2) ? NAK_SEQUENCE : NAK_RNR | 1;
	else if (request->opcode == READ)
		pkt.opcode = READ_ONLY;
	else if (request->opcode == FETCH_ADD)
		pkt.opcode = ATOMIC_ACK;
	send_message(pkt, pkt.opcode == READ_ONLY ? request->length : 0);
}

/* Its PSNs are near the true ones, and say anything about them. */
static void send_advice(void)
{
	struct packet pkt = { one_in(2) ? REQUESTER_ADVICE : RESPONDER_ADVICE };
	struct bytes bytes;
	u8 body[80];

	pkt.psn = pkt.opcode == REQUESTER_ADVICE ? conn.psn : below(4);
	pkt = to_target(pkt);
	pkt.data = body;
	pkt.len = 16 + 8 * below(9);
	put_be(body, ADVICE_MAGIC | below(8), 4);
	put_be(body + 4, pkt.psn, 4);
	for (u32 at = 8; at < pkt.len; at += 8) {
		put_be(body + at, pkt.psn + below(16), 4);
		put_be(body + at + 4, one_in(16) ? boundary_value(1) : below(4), 4);
	}
	packet_build(&bytes, &pkt);
	send_packets(&bytes, 1);
}

static void handle_target_packet(void)
{
	const struct packet *pkt = &last_rx.pkt;
	u8 guard[4];

	fill_guard(guard, sizeof(guard));
	expect(!memmem(pkt->data, pkt->len, guard, sizeof(guard)));

	if (pkt->opcode == ACK && pkt->syndrome != ACKED) {
		conn.psn = pkt->psn - FIRST_PSN;
		conn.failed |= pkt->syndrome > NAK_SEQUENCE;
	} else if (pkt->ack_req && conn.nr_pending < MAX_PENDING) {
		expect(pkt->length <= MAX_MESSAGE);
		conn.pending[conn.nr_pending++] = *pkt;
	}
}

/* Posts receives and requests, and returns the number of requests. */
static u32 post_work_for_target(void)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	u32 count = params.type == IBV_QPT_RC ? below(6) : 0;

	for (int i = 0; i < BUFFERS; i++)
		post_buffer(one_in(8) ? random_length() : MAX_MESSAGE);
	for (u32 i = 0; i < count; i++) {
		enum ibv_wr_opcode op = ops[below(ARRAY_SIZE(ops))];

		post_request(op, is_atomic(op) ? 8 : random_length());
	}
	return count;
}

static void reap_completions(struct ibv_cq *cq, u32 count)
{
	while (count--) {
		struct ibv_wc wc = next_completion(cq);

		expect_eq(wc.wr_id, cq == target.rcq ? RECV_ID : SEND_ID);
		if (wc.status == IBV_WC_SUCCESS) {
			expect(wc.byte_len <= REGION_SIZE);
			total.completions++;
		}
	}
}

static void run_connection(void)
{
	struct ibv_async_event event;
	u32 requests;

	memset(&conn, 0, sizeof(conn));
	target_connect();
	requests = post_work_for_target();

	for (int sent = 0; sent < MESSAGES && !conn.failed; sent++) {
		if (conn.nr_answered < conn.nr_pending && one_in(2))
			send_response(&conn.pending[conn.nr_answered++]);
		else if (params.type == IBV_QPT_RC && one_in(8))
			send_advice();
		else
			send_request();
		while (wire_receive(false))
			handle_target_packet();
	}

	move_to(&target, IBV_QPS_ERR);
	reap_completions(target.scq, requests);
	reap_completions(target.rcq, BUFFERS);
	sync_with_target(handle_target_packet);
	expect_empty(target.scq);
	expect_empty(target.rcq);
	expect_guards();
	expect_eq(counter_rise(BAD_ICRC), 0);
	while (!ibv_get_async_event(target.ctx, &event))
		ibv_ack_async_event(&event);
}

void storm(long type)
{
	int effort = env_long("WEIR_LONG", 0) ? 30 : 3;
	int rounds = (type == IBV_QPT_RC ? 20 : 4) * effort;
	long seed = env_long("WEIR_SEED", 1);

	memset(&total, 0, sizeof(total));
	target_open(type);
	for (int round = 0; round < rounds; round++) {
		step("seed %ld, round %d", seed, round);
		srandom(seed * 100003 + type * 10007 + round);
		params.timeout = one_in(2) ? 0 : 14;
		if (round % 2)
			target_renew();
		run_connection();
	}

	ksft_print_msg("seed %ld: %u packets, %u mutations, %u good completions\n",
		       seed, total.packets, total.mutations, total.completions);
	expect(total.mutations && total.completions);
}
