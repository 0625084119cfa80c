// SPDX-License-Identifier: GPL-2.0
/* The RC requester's ACKs, RNR waits and runs of middle packets. */

#include <kselftest_harness.h>

#include "requester_fixture.h"

TEST(acks_are_cumulative_and_stop_the_timers)
{
	struct weir_req_state s = after_sends(WEIR_WINDOW_BASE);

	EXPECT_EQ(0, weir_req_grant(&s, 0, 0));
	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 3, WEIR_AETH_ACK));
	EXPECT_EQ(1, weir_req_grant(&s, 0, 0));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 3, WEIR_AETH_ACK));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, WEIR_WINDOW_BASE, WEIR_AETH_ACK));
	EXPECT_EQ(WEIR_REQ_OK, ack(&s, WEIR_WINDOW_BASE - 1, WEIR_AETH_ACK));
	EXPECT_EQ(TIME_NEVER, weir_req_wake_time(&s, 0));
}

TEST(rnr_waits_and_counts)
{
	struct weir_req_state s = after_sends(2);

	EXPECT_EQ(WEIR_REQ_RNR, ack(&s, 0, WEIR_AETH_RNR | 12));
	EXPECT_EQ(640000, weir_req_wake_time(&s, 0));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 0, WEIR_AETH_RNR | 12));
	send_at(&s, 0, 640000);
	EXPECT_EQ(WEIR_REQ_NO_RNR_RETRIES, ack(&s, 0, WEIR_AETH_RNR | 12));

	EXPECT_EQ(10000, weir_rnr_delay(1));
	EXPECT_EQ(30000, weir_rnr_delay(3));
	EXPECT_EQ(491520000, weir_rnr_delay(31));
	EXPECT_EQ(655360000, weir_rnr_delay(0));
}

/* Send up to @most middle packets, in runs or singly. Return the length of the longest run. */
static u32 send_middles(struct weir_req_state *s, u32 most, bool in_runs, u64 now)
{
	u32 longest = 0, n;

	for (; most && (weir_req_next_psn(s), n = weir_req_grant(s, 0, now)); most -= n) {
		n = in_runs ? weir_req_grant_run(s, most, now) : n;
		weir_req_sent(s, n, n * MTU, false, weir_req_wants_ack(s, n), now);
		longest = max(longest, n);
	}
	return longest;
}

TEST(runs_leave_the_requester_as_single_packets_would)
{
	u32 longest = 0;

	for (int flow = 0; flow < 200; flow++) {
		struct weir_req_state s = after_sends(0), single;
		struct weir_cc_flow single_flow;
		u64 now = 1;

		s.selective = flow % 2;
		set_window(&s, 1 + flow);
		for (int step = 0; step < 200; step++) {
			u32 most = 1 + lrand48() % 100, n;

			memcpy(&single, &s, sizeof(s));
			memcpy(&single_flow, s.flow, sizeof(single_flow));
			single.flow = &single_flow;
			send_middles(&single, most, false, now);
			single.flow = s.flow;
			n = send_middles(&s, most, true, now);
			longest = max(longest, n);
			/* This is only where the last packet or run began. */
			single.rtx = s.rtx;
			ASSERT_EQ(0, memcmp(&single, &s, sizeof(s)));
			ASSERT_EQ(0, memcmp(&single_flow, s.flow, sizeof(single_flow)));

			now += lrand48() % (100 * NSEC_PER_USEC << flow % 5);
			if (weir_req_in_flight(&s))
				weir_req_on_ack(&s, s.snd_una + lrand48() % (s.snd_max - s.snd_una),
						lrand48() % 20 ? WEIR_AETH_ACK : WEIR_NAK_SEQUENCE,
						now);
		}
	}
	EXPECT_EQ(32, longest);
}

TEST(only_the_middle_of_a_read_that_is_in_order_is_a_run)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	send_at(&s, 20, 0);
	EXPECT_EQ(0, weir_req_middles(&s));
	response(&s, 0);
	weir_req_responses_placed(&s, 1, 0);
	EXPECT_EQ(18, weir_req_middles(&s));
	weir_req_responses_placed(&s, 8, 0);
	EXPECT_EQ(10, weir_req_middles(&s));
	EXPECT_EQ(WEIR_REQ_OUT_OF_ORDER, response(&s, 10));
	EXPECT_EQ(0, weir_req_middles(&s));
}

TEST_HARNESS_MAIN
