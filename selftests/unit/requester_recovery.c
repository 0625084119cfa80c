// SPDX-License-Identifier: GPL-2.0
/* The RC requester's recovery from NAKs and lost responses. */

#include <kselftest_harness.h>

#include "requester_fixture.h"

TEST(a_nak_goes_back_once)
{
	struct weir_req_state s = after_sends(6);

	EXPECT_EQ(WEIR_REQ_NAK, ack(&s, 3, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(BASE + 3, s.snd_nxt);
	send_one(&s);
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 3, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(BASE + 4, s.snd_nxt);
	EXPECT_EQ(WEIR_REQ_FATAL_NAK, ack(&s, 5, WEIR_NAK_ACCESS));
	EXPECT_EQ(BASE + 5, s.snd_una);
}

TEST(an_ack_does_not_cover_a_read)
{
	struct weir_req_state s = after_sends(1);

	send_at(&s, 3, 0);
	EXPECT_EQ(0, weir_req_grant(&s, 3, 0));
	send_one(&s);

	EXPECT_EQ(WEIR_REQ_EXPECTED, response(&s, 1));
	weir_req_responses_placed(&s, 1, 0);
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, response(&s, 3));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 4, WEIR_AETH_ACK));
	EXPECT_EQ(BASE + 2, s.snd_nxt);
	EXPECT_EQ(2, weir_req_grant(&s, 2, 0));
}

/* A READ of one packet and a SEND are out, and the NAK of the SEND has come first. */
static struct weir_req_state after_an_early_fatal_nak(void)
{
	struct weir_req_state s = after_sends(0);

	send_at(&s, 1, 0);
	send_one(&s);
	ack(&s, 1, WEIR_NAK_ACCESS);
	response(&s, 0);
	weir_req_responses_placed(&s, 1, 0);
	send_one(&s);
	return s;
}

TEST(a_fatal_nak_that_overtakes_a_response_is_not_forgotten)
{
	struct weir_req_state s = after_an_early_fatal_nak();

	EXPECT_EQ(BASE + 1, s.snd_una);
	EXPECT_EQ(WEIR_REQ_FATAL_NAK, weir_req_on_timer(&s, false, s.probe_at));
	EXPECT_EQ(WEIR_NAK_ACCESS, s.fatal_nak);
}

TEST(an_early_fatal_nak_acknowledges_the_requests_before_it)
{
	struct weir_req_state s = after_sends(0);

	send_at(&s, 1, 0);
	send_one(&s);
	send_one(&s);
	ack(&s, 2, WEIR_NAK_ACCESS);
	response(&s, 0);
	weir_req_responses_placed(&s, 1, 0);
	send_one(&s);

	EXPECT_EQ(WEIR_REQ_FATAL_NAK, weir_req_on_timer(&s, false, s.probe_at));
	EXPECT_EQ(BASE + 2, s.snd_una);
}

TEST(an_answer_outweighs_an_early_fatal_nak)
{
	struct weir_req_state s = after_an_early_fatal_nak();

	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 1, WEIR_AETH_ACK));
	send_one(&s);
	EXPECT_EQ(WEIR_REQ_FATAL_NAK, ack(&s, 2, WEIR_NAK_INVALID));
	EXPECT_EQ(WEIR_NAK_INVALID, s.fatal_nak);
}

/* Give response @n, which is out of order. Return what the requester makes of the hole. */
static int lose_before(struct weir_req_state *s, u32 n)
{
	return response(s, n) == WEIR_REQ_OUT_OF_ORDER ? weir_req_detect_loss(s, 0) : -1;
}

TEST(only_missing_responses_are_asked_for_again)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	send_at(&s, 10, 0);
	send_one(&s);
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, lose_before(&s, 2));
	EXPECT_EQ(WEIR_REQ_OUT_OF_ORDER, response(&s, 3));
	EXPECT_EQ(BASE, weir_req_next_psn(&s));
	EXPECT_EQ(2, weir_req_grant(&s, 10, 0));
	send_at(&s, 10, 0);
	weir_req_responses_placed(&s, 4, 0);

	ack(&s, 10, WEIR_AETH_ACK);
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, weir_req_detect_loss(&s, 0));
	EXPECT_EQ(4, send_at(&s, 6, 0));
	EXPECT_EQ(11, send_one(&s));

	/* The SEND after the READ was acknowledged long ago. */
	for (int psn = 4; psn < 10; psn++)
		weir_req_responses_placed(&s, 1, 0);
	EXPECT_EQ(BASE + 11, s.snd_una);
}

/* A READ of ten packets is out, and response 1 has shown that 0 was lost. */
static struct weir_req_state after_a_lost_response(u8 timeout)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	s.timeout = timeout;
	send_at(&s, 10, 0);
	lose_before(&s, 1);
	return s;
}

/* Send the next READ, which must be for @psn. Return how many responses it asks for. */
static u32 send_reread(struct weir_req_state *s, u32 psn, u64 now)
{
	u32 npsn = weir_req_next_psn(s) == BASE + psn ? weir_req_grant(s, 10 - psn, now) : 0;

	if (npsn)
		weir_req_sent(s, npsn, npsn * MTU, true, true, now);
	return npsn;
}

TEST(an_unanswered_reread_is_repeated_to_the_end)
{
	struct weir_req_state s = after_a_lost_response(14);
	u64 now;

	EXPECT_EQ(1, send_reread(&s, 0, 0));
	now = s.probe_at;
	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, now));
	EXPECT_EQ(10, send_reread(&s, 0, now));
}

TEST(without_timers_the_first_reread_goes_to_the_end)
{
	struct weir_req_state s = after_a_lost_response(0);

	EXPECT_EQ(10, send_reread(&s, 0, 0));
}

TEST(a_second_hole_is_asked_for_with_the_first)
{
	for (int first_has_left = 0; first_has_left <= 1; first_has_left++) {
		struct weir_req_state s = after_a_lost_response(14);

		if (first_has_left)
			send_reread(&s, 0, 0);
		EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, lose_before(&s, 3));
		EXPECT_EQ(3, send_reread(&s, 0, 0));
	}
}

TEST(a_second_hole_waits_for_the_first_if_the_window_is_small)
{
	struct weir_req_state s = after_a_lost_response(14);

	send_reread(&s, 0, 0);
	set_window(&s, 2);
	response(&s, 2);
	lose_before(&s, 4);
	EXPECT_EQ(0, send_reread(&s, 3, 0));
	weir_req_responses_placed(&s, 3, 0);
	EXPECT_EQ(1, send_reread(&s, 3, 0));
}

TEST(a_nak_beyond_all_that_was_sent_is_an_ack)
{
	struct weir_req_state s = after_sends(3);

	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 4, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 3, WEIR_NAK_SEQUENCE));
	EXPECT_FALSE(weir_req_in_flight(&s));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 3, WEIR_NAK_SEQUENCE));
}

TEST(a_nak_goes_back_even_if_recovery_is_selective)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	send_at(&s, 1, 0);
	send_one(&s);
	ack(&s, 0, WEIR_NAK_SEQUENCE);
	EXPECT_EQ(0, send_at(&s, 1, 0));
	EXPECT_EQ(1, send_one(&s));
}

TEST_HARNESS_MAIN
