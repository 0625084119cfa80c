// SPDX-License-Identifier: GPL-2.0
/* The RC responder's decisions, at an MTU of 256 and just before the PSN wraps. */

#include <kselftest_harness.h>

#include "proto/responder.h"

#define BASE	0xfffffe

FIXTURE(rc) {
	struct weir_resp_state r;
	struct weir_reply replies[2];
	struct weir_reply patches[WEIR_MAX_PATCHES];
	struct weir_packet out;
};

FIXTURE_SETUP(rc)
{
	weir_resp_start(&self->r, BASE, 8);
	weir_resp_grow_replies(&self->r, self->replies, 2);
	self->r.patches = self->patches;
}

FIXTURE_TEARDOWN(rc)
{
}

/* Deliver a request with PSN BASE + @n. If it is an atomic, it finds the value @n. */
static int request(struct weir_resp_state *r, u8 opcode, u32 n, u32 payload, u32 length)
{
	struct weir_packet pkt = {
		.opcode = opcode, .psn = (BASE + n) & WEIR_PSN_MASK, .ack_req = true,
		.payload_len = payload, .length = length, .addr = 256 * n,
	};
	int verdict = weir_resp_check(r, &pkt);

	if (verdict == WEIR_RESP_EXECUTE)
		weir_resp_accept(r, &pkt, n);
	else if (verdict == WEIR_RESP_GAP)
		weir_resp_ooo_queued(r, &pkt, false);
	return verdict;
}

/* The opcode of the next response, or -1. */
static int respond(struct weir_resp_state *r, struct weir_packet *pkt)
{
	struct weir_reply *reply = weir_resp_next_reply(r);

	if (!reply)
		return weir_resp_take_ack(r, pkt) ? pkt->opcode : -1;
	weir_resp_fill_reply(r, reply, pkt);
	weir_reply_sent(reply, 1);
	return pkt->opcode;
}

TEST_F(rc, a_gap_gets_one_nak)
{
	EXPECT_EQ(WEIR_RESP_GAP, request(&self->r, WEIR_OP_SEND_ONLY, 2, 0, 0));
	EXPECT_EQ(WEIR_OP_ACK, respond(&self->r, &self->out));
	EXPECT_EQ(WEIR_NAK_SEQUENCE, self->out.syndrome);
	EXPECT_EQ(BASE, self->out.psn);
	EXPECT_EQ(WEIR_RESP_GAP, request(&self->r, WEIR_OP_SEND_ONLY, 3, 0, 0));
	EXPECT_EQ(-1, respond(&self->r, &self->out));
}

/* Send what is due while the out-of-order queue still has a hole. Return the PSN of a NAK, or 0. */
static u32 nak_with_a_hole(struct weir_resp_state *r)
{
	struct weir_packet out;

	weir_resp_ooo_drained(r, true);
	return weir_resp_take_ack(r, &out) && out.syndrome == WEIR_NAK_SEQUENCE ? out.psn : 0;
}

TEST_F(rc, a_hole_gets_one_nak_each_time_that_the_peer_passes_it)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_SEND_ONLY, 0, 0, 0);
	request(r, WEIR_OP_SEND_ONLY, 9, 0, 0);
	EXPECT_EQ(BASE + 1, nak_with_a_hole(r));

	/* The peer goes back. Neither a duplicate nor a filled hole shows a new loss. */
	for (int n = 0; n < 5; n++) {
		request(r, WEIR_OP_SEND_ONLY, n, 0, 0);
		EXPECT_EQ(0, nak_with_a_hole(r));
	}
	request(r, WEIR_OP_SEND_ONLY, 6, 0, 0);
	EXPECT_EQ(BASE + 5, nak_with_a_hole(r));
	request(r, WEIR_OP_SEND_ONLY, 7, 0, 0);
	EXPECT_EQ(0, nak_with_a_hole(r));

	/* It goes back once more, and loses the same packet. */
	request(r, WEIR_OP_SEND_ONLY, 4, 0, 0);
	EXPECT_EQ(0, nak_with_a_hole(r));
	request(r, WEIR_OP_SEND_ONLY, 6, 0, 0);
	EXPECT_EQ(BASE + 5, nak_with_a_hole(r));
}

TEST_F(rc, a_hole_that_the_peer_passed_before_the_queue_was_drained_gets_a_nak)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_SEND_ONLY, 1, 0, 0);
	EXPECT_EQ(BASE, nak_with_a_hole(r));
	request(r, WEIR_OP_SEND_ONLY, 0, 0, 0);
	request(r, WEIR_OP_SEND_ONLY, 3, 0, 0);
	/* From the queue */
	request(r, WEIR_OP_SEND_ONLY, 1, 0, 0);
	EXPECT_EQ(BASE + 2, nak_with_a_hole(r));
}

TEST_F(rc, the_peer_goes_back_only_if_the_nak_has_left)
{
	const struct weir_packet read = { .opcode = WEIR_OP_READ };
	struct weir_resp_state *r = &self->r;

	/* The NAK waits behind a reply, until the late request comes. */
	request(r, WEIR_OP_READ, 0, 0, 256);
	request(r, WEIR_OP_READ, 2, 0, 256);
	EXPECT_EQ(0, nak_with_a_hole(r));
	request(r, WEIR_OP_SEND_ONLY, 1, 0, 0);
	EXPECT_TRUE(weir_resp_may_dequeue(r, &read));
	request(r, WEIR_OP_READ, 2, 0, 256);
	weir_resp_ooo_drained(r, false);
	while (respond(r, &self->out) >= 0)
		;

	/* The end of one pass arrives together with the start of the next. */
	request(r, WEIR_OP_READ, 4, 0, 256);
	EXPECT_EQ(BASE + 3, nak_with_a_hole(r));
	request(r, WEIR_OP_SEND_ONLY, 5, 0, 0);
	request(r, WEIR_OP_SEND_ONLY, 3, 0, 0);
	EXPECT_FALSE(weir_resp_may_dequeue(r, &read));
	EXPECT_EQ(0, nak_with_a_hole(r));
}

TEST_F(rc, messages_must_be_well_formed)
{
	struct weir_resp_state *r = &self->r;

	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_SEND_MIDDLE, 0, 256, 0));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_SEND_FIRST, 0, 252, 0));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_SEND_ONLY, 0, 260, 0));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_WRITE_ONLY, 0, 8, 4));
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(r, WEIR_OP_WRITE_FIRST, 0, 256, 300));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_SEND_LAST, 1, 44, 0));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_WRITE_MIDDLE, 1, 256, 0));
	EXPECT_EQ(WEIR_RESP_INVALID, request(r, WEIR_OP_WRITE_LAST, 1, 45, 0));
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(r, WEIR_OP_WRITE_LAST, 1, 44, 0));
}

TEST_F(rc, a_read_is_repeated_from_its_middle)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_READ, 0, 0, 600);
	request(r, WEIR_OP_SEND_ONLY, 3, 0, 0);
	EXPECT_EQ(WEIR_OP_READ_FIRST, respond(r, &self->out));
	EXPECT_EQ(WEIR_OP_READ_MIDDLE, respond(r, &self->out));
	EXPECT_EQ(WEIR_OP_READ_LAST, respond(r, &self->out));
	EXPECT_EQ(WEIR_OP_ACK, respond(r, &self->out));

	/* A repeat may not ask for more than the original READ. */
	EXPECT_EQ(WEIR_RESP_DUPLICATE, request(r, WEIR_OP_READ, 2, 0, 257));
	EXPECT_EQ(-1, respond(r, &self->out));
	request(r, WEIR_OP_READ, 2, 0, 88);
	EXPECT_EQ(WEIR_OP_READ_ONLY, respond(r, &self->out));
	EXPECT_EQ(88, self->out.payload_len);
}

TEST_F(rc, a_repeat_may_finish_a_reply)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_READ, 0, 0, 1024);
	request(r, WEIR_OP_READ, 4, 0, 256);
	respond(r, &self->out);
	respond(r, &self->out);

	/* The first READ is repeated from PSN 0, then from 1, when it is only partly sent. */
	request(r, WEIR_OP_READ, 0, 0, 1024);
	request(r, WEIR_OP_READ, 1, 0, 768);
	for (int psn = 1; psn < 4; psn++) {
		respond(r, &self->out);
		EXPECT_EQ(BASE + psn, self->out.psn);
	}
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(r, WEIR_OP_READ, 5, 0, 256));
}

/* The key of an empty READ is not checked. */
TEST_F(rc, an_empty_read_is_repeated_only_as_such)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_READ, 0, 0, 0);
	respond(r, &self->out);
	request(r, WEIR_OP_READ, 0, 0, 8);
	EXPECT_EQ(-1, respond(r, &self->out));
	request(r, WEIR_OP_READ, 0, 0, 0);
	EXPECT_EQ(WEIR_OP_READ_ONLY, respond(r, &self->out));
}

TEST_F(rc, an_atomic_is_answered_again_but_done_once)
{
	request(&self->r, WEIR_OP_FETCH_ADD, 0, 0, 0);
	request(&self->r, WEIR_OP_FETCH_ADD, 1, 0, 0);
	EXPECT_EQ(WEIR_RESP_INVALID, request(&self->r, WEIR_OP_FETCH_ADD, 2, 0, 0));
	while (respond(&self->r, &self->out) >= 0)
		;
	self->out.original = 0;
	EXPECT_EQ(WEIR_RESP_DUPLICATE, request(&self->r, WEIR_OP_FETCH_ADD, 1, 0, 0));
	EXPECT_EQ(WEIR_OP_ATOMIC_ACK, respond(&self->r, &self->out));
	EXPECT_EQ(1, self->out.original);
}

TEST_F(rc, an_ack_never_has_the_psn_of_a_reply)
{
	struct weir_resp_state *r = &self->r;

	request(r, WEIR_OP_SEND_ONLY, 0, 0, 0);
	request(r, WEIR_OP_SEND_ONLY, 1, 0, 0);
	request(r, WEIR_OP_READ, 2, 0, 600);
	request(r, WEIR_OP_FETCH_ADD, 5, 0, 0);
	while (respond(r, &self->out) >= 0)
		;
	EXPECT_EQ(WEIR_RESP_DUPLICATE, request(r, WEIR_OP_SEND_ONLY, 0, 0, 0));
	EXPECT_EQ(WEIR_OP_ACK, respond(r, &self->out));
	EXPECT_EQ(BASE + 1, self->out.psn);

	/* No SEND ever had this PSN. */
	EXPECT_EQ(WEIR_RESP_DUPLICATE, request(r, WEIR_OP_SEND_ONLY, 2, 0, 0));
	EXPECT_EQ(-1, respond(r, &self->out));

	request(r, WEIR_OP_SEND_ONLY, 6, 0, 0);
	respond(r, &self->out);
	request(r, WEIR_OP_SEND_ONLY, 0, 0, 0);
	EXPECT_EQ(WEIR_OP_ACK, respond(r, &self->out));
	EXPECT_EQ(BASE + 6, self->out.psn);
}

/* The peer has all of a READ, from a patch, while the reply itself has some to send. */
static struct weir_reply *overtaken_reply(struct weir_resp_state *r, struct weir_packet *out)
{
	request(r, WEIR_OP_READ, 0, 0, 1024);
	respond(r, out);
	respond(r, out);
	request(r, WEIR_OP_READ, 0, 0, 1024);
	request(r, WEIR_OP_READ, 1, 0, 768);
	/* 1, 2 and 3, and then 0 and 1 again */
	for (int i = 0; i < 5; i++)
		respond(r, out);
	return weir_resp_next_reply(r);
}

TEST_F(rc, a_key_may_go_once_a_repeat_has_finished_its_reply)
{
	struct weir_reply *reply = overtaken_reply(&self->r, &self->out);

	ASSERT_EQ(BASE + 2, reply->next);
	EXPECT_EQ(reply, weir_resp_find_sent(&self->r, BASE + 3));
	EXPECT_TRUE(weir_reply_refuse_repeat(reply, WEIR_NAK_ACCESS, &self->out));
	EXPECT_EQ(-1, respond(&self->r, &self->out));
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(&self->r, WEIR_OP_SEND_ONLY, 4, 0, 0));
}

TEST_F(rc, only_a_packet_that_was_never_sent_can_fail_the_qp)
{
	struct weir_resp_state *r = &self->r;
	struct weir_reply *reply;

	request(r, WEIR_OP_READ, 0, 0, 3 * 256);
	respond(r, &self->out);
	respond(r, &self->out);
	weir_resp_rewind_replies(r, BASE + 1, BASE + 2);

	reply = weir_resp_next_reply(r);
	EXPECT_TRUE(weir_reply_refuse_repeat(reply, WEIR_NAK_OPERATIONAL, &self->out));
	EXPECT_EQ(WEIR_NAK_OPERATIONAL, self->out.syndrome);
	EXPECT_EQ(BASE + 1, self->out.psn);

	EXPECT_FALSE(weir_reply_refuse_repeat(reply, WEIR_NAK_OPERATIONAL, &self->out));
	weir_resp_reply_failed(r, reply, WEIR_NAK_OPERATIONAL);
	EXPECT_EQ(WEIR_OP_ACK, respond(r, &self->out));
	EXPECT_EQ(BASE + 2, self->out.psn);
	EXPECT_EQ(WEIR_RESP_CLOSED, request(r, WEIR_OP_SEND_ONLY, 3, 0, 0));
}

TEST_F(rc, a_run_stops_before_the_last_packet_and_at_a_gap)
{
	struct weir_resp_state *r = &self->r;

	EXPECT_EQ(0, weir_resp_middles(r));
	request(r, WEIR_OP_WRITE_FIRST, 0, 256, 5 * 256);
	respond(r, &self->out);
	EXPECT_EQ(3, weir_resp_middles(r));

	weir_resp_accept_middles(r, 1, false);
	EXPECT_EQ(-1, respond(r, &self->out));
	weir_resp_accept_middles(r, 1, true);
	EXPECT_EQ(WEIR_OP_ACK, respond(r, &self->out));
	EXPECT_EQ(BASE + 2, self->out.psn);
	EXPECT_EQ(1, weir_resp_middles(r));

	request(r, WEIR_OP_WRITE_LAST, 4, 256, 0);
	EXPECT_EQ(0, weir_resp_middles(r));
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(r, WEIR_OP_WRITE_MIDDLE, 3, 256, 0));
	EXPECT_EQ(0, weir_resp_middles(r));
	EXPECT_EQ(WEIR_RESP_EXECUTE, request(r, WEIR_OP_WRITE_LAST, 4, 256, 0));
}

TEST_HARNESS_MAIN
