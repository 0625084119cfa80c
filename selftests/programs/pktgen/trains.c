// SPDX-License-Identifier: GPL-2.0
/*
 * The middles of a message that come in one batch take a path of their own, with
 * fewer checks for each. It must stop exactly where single packets would.
 */
#include "cases.h"

#define COUNT	6
#define FIT	3		/* of those, in the message or its buffer */
#define REST	100

static struct bytes train[COUNT];

static void build_train(u8 first, u8 middle)
{
	for (u32 i = 0; i < COUNT; i++) {
		struct packet pkt = { i ? middle : first, .psn = i, .len = MTU,
				      .data = sample + i * MTU };

		pkt = to_target(aimed(pkt, KEY_GOOD, 0));
		pkt.length = FIT * MTU + REST;
		packet_build(&train[i], &pkt);
	}
}

/* A start that has a header more cannot share the batch. */
static void send_train(void)
{
	u32 alone = train[0].len != train[1].len;

	if (alone)
		wire_send(&path, train, 1);
	wire_send(&path, train + alone, COUNT - alone);
}

static void expect_stopped(u32 at)
{
	memcpy(model + at, sample, FIT * MTU);
	counted(UNEXPECTED, COUNT - FIT - 1);
	wait_state(&target, IBV_QPS_ERR);
	expect_nothing_else();
}

static void overrun_write(void)
{
	step("a WRITE");
	target_connect();
	build_train(WRITE_FIRST, WRITE_MIDDLE);
	send_train();
	expect_ack(FIT, NAK_INVALID, 0);
	expect_qp_event(&target, IBV_EVENT_QP_REQ_ERR);
	expect_stopped(0);
}

static void overrun_send(void)
{
	step("a SEND");
	target_connect();
	post_buffer(FIT * MTU + REST);
	build_train(SEND_FIRST, SEND_MIDDLE);
	send_train();
	expect_ack(FIT, NAK_INVALID, 0);
	expect_recv_error(IBV_WC_LOC_LEN_ERR);
	/* What fits a buffer may be in it. */
	memcpy(model + RECV_AT + FIT * MTU, region + RECV_AT + FIT * MTU, REST);
	expect_stopped(RECV_AT);
}

static void overrun_read(void)
{
	step("a READ");
	target_connect();
	post_request(IBV_WR_RDMA_READ, FIT * MTU + REST);
	wire_receive(true);
	build_train(READ_FIRST, READ_MIDDLE);
	send_train();
	expect_send(&target, SEND_ID, IBV_WC_BAD_RESP_ERR);
	expect_stopped(LOCAL_AT);
}

void overlong_trains(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < families(); i++) {
		overrun_write();
		overrun_send();
		overrun_read();
	}
}

static const struct spoiler {
	const char *what;
	u8 byte, bits;		/* of the BTH, to be flipped */
	enum counter counter;	/* NR_COUNTERS if it earns a NAK */
} spoilers[] = {
	{ "operation", 0, SEND_MIDDLE ^ WRITE_MIDDLE, NR_COUNTERS },
	{ "service", 0, RC ^ UC, UNEXPECTED },
	{ "pad", 1, 0x10, NR_COUNTERS },
	{ "version", 1, 0x01, MALFORMED },
	{ "P_Key", 3, 0x01, BAD_KEY },
	{ "QP", 5, 0x80, NO_QP },
	{ "PSN", 10, 0x01, OUT_OF_SEQUENCE },
};

static void spoil_train(const struct spoiler *spoiler)
{
	step("a wrong %s", spoiler->what);
	target_renew();
	target_connect();
	post_buffer(COUNT * MTU);
	build_train(SEND_FIRST, SEND_MIDDLE);
	train[FIT].at[spoiler->byte] ^= spoiler->bits;
	send_train();

	if (spoiler->counter == NR_COUNTERS) {
		expect_ack(FIT, NAK_INVALID, 0);
		expect_recv_error(IBV_WC_REM_INV_REQ_ERR);
		expect_stopped(RECV_AT);
		return;
	}
	expect_ack(FIT, NAK_SEQUENCE, 0);
	counted(spoiler->counter, 1);
	counted(OUT_OF_SEQUENCE, COUNT - FIT - 1);
	memcpy(model + RECV_AT, sample, FIT * MTU);
	expect_nothing_else();
}

void spoilt_trains(long unused)
{
	target_open(IBV_QPT_RC);
	for (size_t i = 0; i < ARRAY_SIZE(spoilers) * families(); i++)
		spoil_train(&spoilers[i / families()]);
}
