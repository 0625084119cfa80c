// SPDX-License-Identifier: GPL-2.0
/*
 * A peer that holds up both sides of a conversation, and garbles some of what it says
 * before it adds the ICRC. Whatever the target makes of that, its guards stay whole
 * and secret, its packets are sound, and each of its requests completes once.
 */
#include "cases.h"

#define MAX_MESSAGE	(5 * MTU)
#define MAX_PACKETS	(MAX_MESSAGE / MTU + 1)
#define MAX_QUERIES	64
#define TURNS		12
#define BUFFERS		8

/* Of one connection */
static struct {
	u32 psn;		/* that the target should expect */
	bool failed;
	u32 nr_queries, nr_answered;
	struct packet queries[MAX_QUERIES];
} talk;

static struct {
	u32 packets, mutants, completions;
} total;

static u32 below(u32 limit)
{
	return random() % limit;
}

static bool one_in(u32 n)
{
	return !below(n);
}

static u32 edgy_value(u32 old)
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
		put_be(word, edgy_value(get_be(word, 4)), 4);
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
	total.mutants++;
}

static bool is_batch(const struct bytes *packets, u32 count)
{
	for (u32 i = 1; i < count; i++)
		if (packets[i].len > packets->len || packets[i - 1].len != packets->len)
			return false;
	return true;
}

/* In batches, or singly and not always in order */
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

/* @pkt has the opcode of a lone packet. Return how many it became. */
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

static u32 some_length(void)
{
	return below(one_in(2) || params.type == IBV_QPT_UD ? MTU + 1 : MAX_MESSAGE + 1);
}

/* At an edge of the region, where the least error would show */
static void send_request(void)
{
	static const u8 opcodes[] = {
		SEND_ONLY, SEND_ONLY_IMM, WRITE_ONLY, WRITE_ONLY_IMM,
		READ, READ, READ, FETCH_ADD, COMPARE_SWAP, ATOMIC_WRITE, FLUSH,
	};
	u32 choices = params.type == IBV_QPT_RC ? ARRAY_SIZE(opcodes) :
		      params.type == IBV_QPT_UC ? 4 : 2;
	struct packet pkt = { opcodes[below(choices)], .psn = talk.psn, .feth = 1, .swap = 1 };
	u32 count;

	pkt.length = pkt.opcode > READ ? 8 : some_length();
	pkt = aimed(pkt, below(KEY_BOTTOM + 1), one_in(2) ? 0 : REGION_SIZE - pkt.length);
	count = send_message(pkt, parts_of(pkt.opcode) & PAYLOAD ? pkt.length : 0);
	talk.psn += pkt.opcode == READ && pkt.length ? (pkt.length + MTU - 1) / MTU : count;
}

static void send_response(const struct packet *query)
{
	struct packet pkt = { ACK, .psn = query->psn - FIRST_PSN };

	if (one_in(8))
		pkt.syndrome = one_in(2) ? NAK_SEQUENCE : NAK_RNR | 1;
	else if (query->opcode == READ)
		pkt.opcode = READ_ONLY;
	else if (query->opcode == FETCH_ADD)
		pkt.opcode = ATOMIC_ACK;
	send_message(pkt, pkt.opcode == READ_ONLY ? query->length : 0);
}

static void listen_to_target(void)
{
	const struct packet *pkt = &got.pkt;
	u8 guard[4];

	fill_guard(guard, sizeof(guard));
	expect(!memmem(pkt->data, pkt->len, guard, sizeof(guard)));

	if (pkt->opcode == ACK && pkt->syndrome != ACKED) {
		talk.psn = pkt->psn - FIRST_PSN;
		talk.failed |= pkt->syndrome > NAK_SEQUENCE;
	} else if (pkt->ack_req && talk.nr_queries < MAX_QUERIES) {
		expect(pkt->length <= MAX_MESSAGE);
		talk.queries[talk.nr_queries++] = *pkt;
	}
}

/* Return how many requests. */
static u32 post_work_for_target(void)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	u32 count = params.type == IBV_QPT_RC ? below(6) : 0;

	for (int i = 0; i < BUFFERS; i++)
		post_buffer(one_in(8) ? some_length() : MAX_MESSAGE);
	for (u32 i = 0; i < count; i++) {
		enum ibv_wr_opcode op = ops[below(ARRAY_SIZE(ops))];

		post_request(op, is_atomic(op) ? 8 : some_length());
	}
	return count;
}

static void reap(struct ibv_cq *cq, u32 count)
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

static void converse(void)
{
	struct ibv_async_event event;
	u32 requests;

	memset(&talk, 0, sizeof(talk));
	target_connect();
	requests = post_work_for_target();

	for (int turn = 0; turn < TURNS && !talk.failed; turn++) {
		if (talk.nr_answered < talk.nr_queries && one_in(2))
			send_response(&talk.queries[talk.nr_answered++]);
		else
			send_request();
		while (wire_receive(false))
			listen_to_target();
	}

	move_to(&target, IBV_QPS_ERR);
	reap(target.scq, requests);
	reap(target.rcq, BUFFERS);
	fence(listen_to_target);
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
		converse();
	}

	ksft_print_msg("seed %ld: %u packets, %u mutations, %u good completions\n",
		       seed, total.packets, total.mutants, total.completions);
	expect(total.mutants && total.completions);
}
