// SPDX-License-Identifier: GPL-2.0
/* Responses that a requester did not ask for, or that do not match its request. */
#include "cases.h"

#define SHORT	100
#define LONG	(MTU + SHORT)

struct request {
	enum ibv_wr_opcode op;
	enum ibv_wc_opcode done;
	u32 len;
};

static const struct request a_send = { IBV_WR_SEND, IBV_WC_SEND, SHORT };
static const struct request a_read = { IBV_WR_RDMA_READ, IBV_WC_RDMA_READ, SHORT };
static const struct request a_long_read = { IBV_WR_RDMA_READ, IBV_WC_RDMA_READ, LONG };
static const struct request an_atomic = { IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_FETCH_ADD, 8 };

static const struct answer {
	const char *what;
	const struct request *request;
	struct packet pkt;
	enum ibv_wc_status status;	/* by default, IBV_WC_BAD_RESP_ERR */
} fatal[] = {
	{ "an invalid request", &a_send, { ACK, .syndrome = NAK_INVALID }, IBV_WC_REM_INV_REQ_ERR },
	{ "an access error", &a_read, { ACK, .syndrome = NAK_ACCESS }, IBV_WC_REM_ACCESS_ERR },
	{ "an operational error", &an_atomic, { ACK, .syndrome = NAK_OPERATIONAL },
	  IBV_WC_REM_OP_ERR },
	{ "a NAK of RD", &a_send, { ACK, .syndrome = 0x64 } },
	{ "a reserved NAK", &a_read, { ACK, .syndrome = 0x7f } },

	{ "data for a SEND", &a_send, { READ_ONLY, .len = SHORT } },
	{ "an empty response for a SEND", &a_send, { READ_ONLY } },
	{ "an atomic's result for a SEND", &a_send, { ATOMIC_ACK } },
	{ "an atomic's result for a READ", &a_read, { ATOMIC_ACK } },
	{ "data for an atomic", &an_atomic, { READ_ONLY, .len = 8 } },
	{ "data under a NAK", &a_read, { READ_ONLY, .syndrome = NAK_ACCESS, .len = SHORT } },
	{ "a start under a NAK", &a_long_read,
	  { READ_FIRST, .syndrome = NAK_SEQUENCE, .len = MTU } },
	{ "an end under a reserved syndrome", &a_long_read,
	  { READ_LAST, .psn = 1, .syndrome = 0x40, .len = SHORT } },
	{ "a result under an RNR NAK", &an_atomic, { ATOMIC_ACK, .syndrome = NAK_RNR } },

	{ "no data", &a_read, { READ_ONLY } },
	{ "a byte too few", &a_read, { READ_ONLY, .len = SHORT - 1 } },
	{ "a byte too many", &a_read, { READ_ONLY, .len = SHORT + 1 } },
	{ "a start for a short READ", &a_read, { READ_FIRST, .len = MTU } },
	{ "a start with a pad", &a_long_read, { READ_FIRST, .len = MTU - 1 } },
	{ "all in one, beyond the MTU", &a_long_read, { READ_ONLY, .len = LONG } },
	{ "a short end", &a_long_read, { READ_LAST, .psn = 1, .len = SHORT - 1 } },
	{ "a long end", &a_long_read, { READ_LAST, .psn = 1, .len = SHORT + 1 } },
	{ "a middle for the end", &a_long_read, { READ_MIDDLE, .psn = 1, .len = MTU } },
};

static void connect_and_post(const struct request *request)
{
	target_connect();
	post_request(request->op, request->len);
	wire_receive(true);
}

static void expect_done(const struct request *request, enum ibv_wc_status status)
{
	expect_cqe(target.scq, (struct ib_uverbs_wc) {
		.status = status, .opcode = request->done, .byte_len = request->len,
	});
	if (status != IBV_WC_SUCCESS)
		wait_state(&target, IBV_QPS_ERR);
	expect_nothing_else();
}

static void answer_read(u8 opcode, u32 len)
{
	inject((struct packet) { opcode, .len = len });
	memcpy(model + LOCAL_AT, sample, len);
}

static void send_strays(u32 psn)
{
	static const struct packet strays[] = {
		{ ACK },
		{ ACK, .syndrome = NAK_RNR },
		{ ACK, .syndrome = NAK_ACCESS },
		{ READ_FIRST, .len = MTU },
		{ READ_MIDDLE, .len = MTU },
		{ READ_ONLY, .len = SHORT },
		{ ATOMIC_ACK },
	};

	step("PSN %d", psn);
	for (size_t i = 0; i < ARRAY_SIZE(strays); i++) {
		struct packet pkt = strays[i];

		pkt.psn = psn;
		inject(pkt);
	}
	expect_rise(DUPLICATE_RESPONSE, ARRAY_SIZE(strays));
	expect_nothing_else();
}

static void send_reserved_syndromes(void)
{
	static const u8 syndromes[] = { 0x40, 0x5f, 0x80, 0xa0, 0xc0, 0xe2 };
	struct packet pkt = to_target((struct packet) { ACK });
	struct bytes bytes;

	step("reserved syndromes");
	packet_build(&bytes, &pkt);
	for (size_t i = 0; i < ARRAY_SIZE(syndromes); i++) {
		bytes.at[BTH_LEN] = syndromes[i];
		wire_send(&path, &bytes, 1);
	}
	expect_rise(DUPLICATE_RESPONSE, ARRAY_SIZE(syndromes));
	expect_nothing_else();
}

void stray_responses(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect();
		send_strays(0);

		post_request(a_read.op, a_read.len);
		wire_receive(true);
		send_strays(-1);
		send_strays(1);
		send_strays(PSN_MASK / 2);
		send_strays(PSN_MASK / 2 + 1);
		send_reserved_syndromes();

		answer_read(READ_ONLY, SHORT);
		expect_done(&a_read, IBV_WC_SUCCESS);
		/* The READ has completed, so no response may write to its buffer any more. */
		memory_reset();
		send_strays(0);
	}
}

void fatal_responses(long unused)
{
	target_open(IBV_QPT_RC);
	for (size_t i = 0; i < ARRAY_SIZE(fatal) * nr_families(); i++) {
		const struct answer *answer = &fatal[i / nr_families()];

		step("%s", answer->what);
		connect_and_post(answer->request);
		if (answer->pkt.psn)
			answer_read(READ_FIRST, MTU);
		inject(answer->pkt);
		expect_done(answer->request, answer->status ?: IBV_WC_BAD_RESP_ERR);
	}
}

static void expect_asked_again(u32 len)
{
	expect_packet((struct packet) {
		READ, .ack_req = true, .addr = PEER_ADDR, .key = PEER_KEY, .length = len,
	});
	expect_rise(IMPLIED_NAKS, 1);
	expect_nothing_else();
}

void ack_is_no_response(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		connect_and_post(&a_read);
		inject((struct packet) { ACK });
		expect_asked_again(SHORT);
		answer_read(READ_ONLY, SHORT);
		expect_done(&a_read, IBV_WC_SUCCESS);
	}
}

void ooo_response_is_checked(long unused)
{
	static const struct packet ends[] = {
		{ READ_LAST, .psn = 1, .len = MTU },
		{ READ_LAST, .psn = 1, .syndrome = NAK_ACCESS, .len = SHORT },
	};

	target_open(IBV_QPT_RC);
	for (size_t i = 0; i < ARRAY_SIZE(ends) * nr_families(); i++) {
		target_renew();
		connect_and_post(&a_long_read);
		inject(ends[i / nr_families()]);
		/* With no timers, the requester repeats the READ to its end. */
		expect_asked_again(LONG);
		answer_read(READ_FIRST, MTU);
		expect_done(&a_long_read, IBV_WC_BAD_RESP_ERR);
	}
}
