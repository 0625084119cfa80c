// SPDX-License-Identifier: GPL-2.0
/* The RC requester with a peer that gives advice: holes, reordering, and the order of READs. */

#include <kselftest_harness.h>

#include "requester_fixture.h"

#define RTT	NSEC_PER_MSEC
#define END	1000

/* Give a SACK with the peer's @epsn, and blocks as pairs of PSNs. */
#define sack(s, now, epsn, ...)	sack_blocks(s, now, epsn, (const u32[]){ __VA_ARGS__ })

static int sack_blocks(struct weir_req_state *s, u64 now, u32 epsn, const u32 *psns)
{
	struct weir_advice advice = { .psn = BASE + epsn };

	for (; *psns != END; psns += 2)
		advice.sack.blocks[advice.sack.nr_blocks++] =
			(struct weir_psn_range){ BASE + psns[0], BASE + psns[1] };
	return weir_req_on_sack(s, &advice, true, now);
}

static void report_duplicate(struct weir_req_state *s, u64 now, u32 psn)
{
	weir_req_on_sack(s, &(struct weir_advice) {
		.psn = s->peer_epsn, .sack.duplicates = { BASE + psn, BASE + psn + 1 },
	}, true, now);
}

/* Return how many holes have become losses. */
static int losses(struct weir_req_state *s, u64 now)
{
	int count = 0;

	while (weir_req_detect_loss(s, now) != WEIR_REQ_OK)
		count++;
	return count;
}

static struct weir_req_state with_a_weir(int sends)
{
	struct weir_req_state s = after_sends(sends);

	s.selective = true;
	s.max_rd_atomic = 8;
	s.advisor.peer_listens = true;
	return s;
}

TEST(all_holes_are_resent_in_one_round_trip)
{
	struct weir_req_state s = with_a_weir(40);

	sack(&s, RTT, 3, 21, 40, 9, 19, 4, 8, END);
	EXPECT_EQ(3, losses(&s, RTT));
	EXPECT_EQ(3, send_at(&s, 0, RTT));
	EXPECT_EQ(8, send_at(&s, 0, RTT));
	EXPECT_EQ(19, send_at(&s, 0, RTT));
	EXPECT_EQ(20, send_at(&s, 0, RTT));
	EXPECT_EQ(40, send_at(&s, 0, RTT));
}

TEST(a_sack_opens_the_window_but_completes_nothing)
{
	struct weir_req_state s = with_a_weir(WEIR_WINDOW_BASE);

	EXPECT_EQ(-1, send_one(&s));
	sack(&s, 0, 10, END);
	EXPECT_EQ(BASE, s.snd_una);
	EXPECT_EQ(WEIR_WINDOW_BASE, send_one(&s));
}

TEST(a_nak_goes_back_unless_a_sack_has_said_more)
{
	struct weir_req_state s = with_a_weir(10);

	sack(&s, 0, 2, 3, 10, END);
	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 2, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(BASE + 10, s.snd_nxt);

	/* The peer has dropped what it held. */
	EXPECT_EQ(WEIR_REQ_NAK, ack(&s, 3, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(BASE + 3, s.snd_nxt);
}

TEST(a_lost_retransmission_is_found_without_a_timer)
{
	struct weir_req_state s = with_a_weir(10);

	sack(&s, RTT, 2, 3, 10, END);
	losses(&s, RTT);
	ASSERT_EQ(2, send_at(&s, 0, RTT));
	ASSERT_EQ(10, send_at(&s, 0, RTT));
	EXPECT_EQ(0, losses(&s, 3 * RTT));

	sack(&s, 3 * RTT, 2, 3, 11, END);
	EXPECT_EQ(1, losses(&s, 3 * RTT));
	EXPECT_EQ(2, send_at(&s, 0, 3 * RTT));
}

TEST(reordering_is_learnt_and_its_cut_undone)
{
	struct weir_req_state s = with_a_weir(20);
	u32 window;

	/* The path's first sample shows a queue, so a loss would be congestion. */
	s.flow->cc.rtt.min = RTT / 10;
	sack(&s, RTT, 2, 3, 10, END);
	window = s.flow->window;
	ASSERT_EQ(1, losses(&s, RTT));
	ASSERT_EQ(2, send_at(&s, 0, RTT));
	EXPECT_LT(s.flow->window, window);

	sack(&s, RTT + RTT / 4, 10, END);
	report_duplicate(&s, 2 * RTT, 2);
	EXPECT_GE(s.flow->window, window);

	/* The next hole gets twice the time that the first one needed. */
	sack(&s, 2 * RTT, 12, 13, 20, END);
	EXPECT_EQ(0, losses(&s, 2 * RTT + RTT / 2 - 1));
	EXPECT_EQ(2 * RTT + RTT / 2, weir_req_wake_time(&s, 2 * RTT));
	EXPECT_EQ(1, losses(&s, 2 * RTT + RTT / 2));
}

TEST(one_real_loss_keeps_the_cut)
{
	struct weir_req_state s = with_a_weir(20);
	u32 window;

	s.flow->cc.rtt.min = RTT / 10;
	sack(&s, RTT, 2, 3, 10, 11, 20, END);
	window = s.flow->window;
	losses(&s, RTT);
	ASSERT_EQ(2, send_at(&s, 0, RTT));
	ASSERT_EQ(10, send_at(&s, 0, RTT));
	report_duplicate(&s, 2 * RTT, 2);
	EXPECT_LT(s.flow->window, window);
}

TEST(too_many_holes_go_back)
{
	struct weir_req_state s = with_a_weir(40);

	s.requests.size = 2;
	EXPECT_EQ(WEIR_REQ_NAK, sack(&s, RTT, 3, 21, 40, 9, 19, 4, 8, END));
	EXPECT_EQ(s.snd_una, s.snd_nxt);
}

TEST(advice_from_another_connection_is_refused)
{
	struct weir_req_state s = after_sends(10);

	s.selective = true;
	EXPECT_EQ(WEIR_REQ_STALE, sack(&s, 0, 11, END));
	EXPECT_EQ(WEIR_REQ_STALE, sack(&s, 0, -WEIR_OOO_REACH - 1, 3, 10, END));
	EXPECT_FALSE(s.advisor.peer_listens);

	/* Nor can a block reach beyond what was sent. */
	EXPECT_EQ(WEIR_REQ_OK, sack(&s, 0, 2, 3, 500, END));
	EXPECT_EQ(BASE + 10, s.sack_end);
}

TEST(a_silent_peer_is_asked_only_so_often)
{
	struct weir_req_state s = after_sends(100);
	struct weir_advice advice;
	int asks = 0;

	for (int psn = 1; psn < 50; psn++) {
		ack(&s, psn, WEIR_NAK_SEQUENCE);
		if (s.advisor.due) {
			weir_advisor_take(&s.advisor, s.snd_nxt, &advice);
			asks++;
		}
	}
	EXPECT_EQ(WEIR_MAX_ASKS, asks);
}

TEST(later_reads_are_kept_only_if_the_reread_is_unchanged)
{
	for (int unchanged = 0; unchanged <= 1; unchanged++) {
		enum weir_copy copy = unchanged ? WEIR_COPY_UNCHANGED : WEIR_COPY_CHANGED;
		struct weir_req_state s = with_a_weir(0);

		send_at(&s, 1, 0);
		send_at(&s, 1, 0);
		ASSERT_EQ(WEIR_REQ_OUT_OF_ORDER, response(&s, 1));
		ASSERT_TRUE(weir_req_may_hold(&s, BASE + 1, BASE + 1, WEIR_COPY_FIRST));
		losses(&s, 0);
		ASSERT_EQ(0, send_at(&s, 1, 0));

		ASSERT_EQ(WEIR_REQ_EXPECTED, weir_req_on_response(&s, BASE, copy, 0));
		weir_req_responses_placed(&s, 1, 0);
		EXPECT_EQ(!unchanged, weir_req_take_stale(&s));
		EXPECT_EQ(BASE + 1 + unchanged, s.snd_nxt);
	}
}

TEST(nor_is_one_that_a_changed_reread_has_overtaken)
{
	struct weir_req_state s = with_a_weir(0);

	send_at(&s, 1, 0);
	weir_req_read_begins(&s);
	send_at(&s, 1, 0);
	ASSERT_EQ(WEIR_REQ_EXPECTED, weir_req_on_response(&s, BASE, WEIR_COPY_CHANGED, 0));
	weir_req_responses_placed(&s, 1, 0);

	EXPECT_EQ(WEIR_REQ_STALE, weir_req_on_response(&s, BASE + 1, WEIR_COPY_FIRST, 0));
	EXPECT_EQ(1, send_at(&s, 1, 0));
	EXPECT_EQ(WEIR_REQ_EXPECTED, weir_req_on_response(&s, BASE + 1, WEIR_COPY_CHANGED, 0));
}

TEST(and_never_with_another_peer)
{
	struct weir_req_state s = with_a_weir(0);

	s.advisor.peer_listens = false;
	send_at(&s, 1, 0);
	send_at(&s, 1, 0);
	response(&s, 1);
	EXPECT_FALSE(weir_req_may_hold(&s, BASE + 1, BASE + 1, WEIR_COPY_FIRST));
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, weir_req_ooo_dropped(&s, 0));
	EXPECT_EQ(BASE, s.snd_nxt);
}

TEST(reads_that_the_peer_holds_leave_the_window_to_rereads)
{
	struct weir_req_state s = with_a_weir(0);

	for (int i = 0; i < 8; i++)
		ASSERT_EQ(4 * i, send_at(&s, 4, 0));
	response(&s, 1);
	response(&s, 3);
	sack(&s, 0, 4, 8, 32, END);
	ASSERT_EQ(3, losses(&s, RTT));
	set_window(&s, 8);

	EXPECT_EQ(0, send_at(&s, 4, RTT));
	EXPECT_EQ(2, send_at(&s, 2, RTT));
	/* The lost request would set the others free, and the window has no room for that. */
	EXPECT_EQ(-1, send_at(&s, 4, RTT));
}

TEST(reads_are_doubled_after_one_was_late)
{
	struct weir_req_state s = with_a_weir(0);

	send_at(&s, 1, 0);
	send_at(&s, 1, 0);
	EXPECT_FALSE(weir_req_doubles_read(&s, s.snd_max));
	sack(&s, 0, 0, 1, 2, END);
	EXPECT_TRUE(weir_req_doubles_read(&s, s.snd_max));
	EXPECT_FALSE(weir_req_doubles_read(&s, BASE));
}

TEST_HARNESS_MAIN
