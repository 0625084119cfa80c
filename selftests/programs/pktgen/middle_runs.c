// SPDX-License-Identifier: GPL-2.0
/*
 * A run of middle packets within one batch takes a fast path, with fewer checks for each
 * packet. That path must stop exactly where single packets would.
 */
#include "cases.h"

#define COUNT	6
#define FIT	3		/* packets that fit in the message or its buffer */
#define REST	100

static struct bytes run[COUNT];

static void build_run(u8 first, u8 middle)
{
	for (u32 i = 0; i < COUNT; i++) {
		struct packet pkt = { i ? middle : first, .psn = i, .len = MTU,
				      .data = sample + i * MTU };

		pkt = to_target(with_rkey(pkt, KEY_GOOD, 0));
		pkt.length = FIT * MTU + REST;
		packet_build(&run[i], &pkt);
	}
}

/* A first packet with an extra header is longer, so it cannot share the batch. */
static void send_run(void)
{
	u32 alone = run[0].len != run[1].len;

	if (alone)
		wire_send(&path, run, 1);
	wire_send(&path, run + alone, COUNT - alone);
}

static void expect_stopped(u32 at)
{
	memcpy(model + at, sample, FIT * MTU);
	expect_rise(UNEXPECTED, COUNT - FIT - 1);
	wait_state(&target, IBV_QPS_ERR);
	expect_nothing_else();
}

static void overrun_write(void)
{
	step("a WRITE");
	target_connect();
	build_run(WRITE_FIRST, WRITE_MIDDLE);
	send_run();
	expect_ack(FIT, NAK_INVALID, 0);
	expect_qp_event(&target, IBV_EVENT_QP_REQ_ERR);
	expect_stopped(0);
}

static void overrun_send(void)
{
	step("a SEND");
	target_connect();
	post_buffer(FIT * MTU + REST);
	build_run(SEND_FIRST, SEND_MIDDLE);
	send_run();
	expect_ack(FIT, NAK_INVALID, 0);
	expect_recv_error(IBV_WC_LOC_LEN_ERR);
	/* The part of the message that fits may have been written to the buffer. */
	memcpy(model + RECV_AT + FIT * MTU, region + RECV_AT + FIT * MTU, REST);
	expect_stopped(RECV_AT);
}

static void overrun_read(void)
{
	step("a READ");
	target_connect();
	post_request(IBV_WR_RDMA_READ, FIT * MTU + REST);
	wire_receive(true);
	build_run(READ_FIRST, READ_MIDDLE);
	send_run();
	expect_send(&target, SEND_ID, IBV_WC_BAD_RESP_ERR);
	expect_stopped(LOCAL_AT);
}

void overlong_runs(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < nr_families(); i++) {
		overrun_write();
		overrun_send();
		overrun_read();
	}
}

static const struct corruption {
	const char *what;
	u8 byte, bits;		/* of the BTH, to be flipped */
	enum counter counter;	/* NR_COUNTERS if the packet gets a NAK instead */
} corruptions[] = {
	{ "operation", 0, SEND_MIDDLE ^ WRITE_MIDDLE, NR_COUNTERS },
	{ "service", 0, RC ^ UC, UNEXPECTED },
	{ "pad", 1, 0x10, NR_COUNTERS },
	{ "version", 1, 0x01, MALFORMED },
	{ "P_Key", 3, 0x01, BAD_KEY },
	{ "QP", 5, 0x80, NO_QP },
	{ "PSN", 10, 0x01, OUT_OF_SEQUENCE },
};

static void corrupt_run(const struct corruption *corruption)
{
	step("a wrong %s", corruption->what);
	target_renew();
	target_connect();
	post_buffer(COUNT * MTU);
	build_run(SEND_FIRST, SEND_MIDDLE);
	run[FIT].at[corruption->byte] ^= corruption->bits;
	send_run();

	if (corruption->counter == NR_COUNTERS) {
		expect_ack(FIT, NAK_INVALID, 0);
		expect_recv_error(IBV_WC_REM_INV_REQ_ERR);
		expect_stopped(RECV_AT);
		return;
	}
	expect_ack(FIT, NAK_SEQUENCE, 0);
	expect_rise(corruption->counter, 1);
	expect_rise(OUT_OF_SEQUENCE, COUNT - FIT - 1);
	memcpy(model + RECV_AT, sample, FIT * MTU);
	expect_nothing_else();
}

void corrupt_runs(long unused)
{
	target_open(IBV_QPT_RC);
	for (size_t i = 0; i < ARRAY_SIZE(corruptions) * nr_families(); i++)
		corrupt_run(&corruptions[i / nr_families()]);
}
