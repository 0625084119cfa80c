// SPDX-License-Identifier: GPL-2.0
/*
 * A QP is reset and connected again with the same PSNs, and then a packet of its earlier
 * connection arrives out of order. That packet's data must never reach memory.
 */
#include "cases.h"

#define TIME_WAIT_LEN	60	/* seconds */
#define LEN		8

static void reconnect(void)
{
	target_open(IBV_QPT_RC);
	target_connect();
	target_connect();
}

static struct packet write_at(u32 psn, u32 offset)
{
	struct packet pkt = { WRITE_ONLY, .ack_req = true, .psn = psn, .length = LEN, .len = LEN };

	return with_rkey(pkt, KEY_GOOD, offset);
}

static void send_early_write(void)
{
	inject(write_at(1, MTU));
	expect_ack(0, NAK_SEQUENCE, 0);
	expect_rise(OUT_OF_SEQUENCE, 1);
}

static void send_write(u32 psn, u32 last_psn)
{
	inject(write_at(psn, psn * LEN));
	expect_ack(last_psn, ACKED, last_psn + 1);
	memcpy(model + psn * LEN, sample, LEN);
}

void request_of_old_connection(long unused)
{
	reconnect();
	send_early_write();
	send_write(0, 0);
	send_write(1, 1);
	expect_rise(NOT_HELD, 1);
	expect_nothing_else();
}

void response_of_old_connection(long unused)
{
	reconnect();
	post_request(IBV_WR_RDMA_READ, MTU + LEN);
	wire_receive(true);

	inject((struct packet) { READ_LAST, .psn = 1, .len = LEN });
	inject((struct packet) { READ_FIRST, .len = MTU });
	memcpy(model + LOCAL_AT, sample, MTU);
	sync_with_target(ignore_packet);
	expect_empty(target.scq);
	expect_memory();

	inject((struct packet) { READ_LAST, .psn = 1, .len = LEN });
	memcpy(model + LOCAL_AT + MTU, sample, LEN);
	expect_send(&target, SEND_ID, IBV_WC_SUCCESS);
	expect_memory();
	sync_with_target(ignore_packet);
}

void ooo_queue_resumes(long unused)
{
	if (!env_long("WEIR_LONG", 0))
		skip("slow: set WEIR_LONG=1");

	reconnect();
	sleep(TIME_WAIT_LEN + 1);
	send_early_write();
	send_write(0, 1);
	memcpy(model + MTU, sample, LEN);
	expect_nothing_else();
}
