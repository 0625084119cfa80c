// SPDX-License-Identifier: GPL-2.0
/* The RC requester's decisions, starting just before the PSN wraps. */

#include <kselftest_harness.h>

#include "proto/packet.h"
#include "proto/requester.h"

#define BASE	0xfffffe
#define TIMEOUT	(4096ULL << 14)
#define SHORT_RTT	(200 * NSEC_PER_USEC)

/* Send the next packet, or a READ if it has @responses. Return its PSN, less BASE. */
static int send_at(struct weir_req_state *s, u32 responses, u64 now)
{
	u32 psn = weir_req_next_psn(s);
	u32 npsn = weir_req_grant(s, responses, now);

	if (!npsn)
		return -1;
	weir_req_sent(s, npsn, responses, true, now);
	return psn - BASE;
}

static int send_one(struct weir_req_state *s)
{
	return send_at(s, 0, 0);
}

static struct weir_req_state after_sends(int n)
{
	static struct weir_psn_range reads[WEIR_MAX_RD_ATOMIC];
	struct weir_req_state s = {
		.timeout = 14, .retry_cnt = 2, .rnr_retry = 1, .max_rd_atomic = 1,
		.reads = reads, .read_mask = WEIR_MAX_RD_ATOMIC - 1,
	};

	weir_req_start(&s, BASE, WEIR_WINDOW_BASE);
	while (n--)
		send_one(&s);
	return s;
}

static int ack(struct weir_req_state *s, u32 n, u8 syndrome)
{
	return weir_req_on_ack(s, (BASE + n) & WEIR_PSN_MASK, syndrome, 0);
}

static int response(struct weir_req_state *s, u32 n)
{
	return weir_req_on_response(s, (BASE + n) & WEIR_PSN_MASK, 0);
}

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
static struct weir_req_state after_an_early_refusal(void)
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

TEST(a_refusal_that_overtakes_a_response_is_not_forgotten)
{
	struct weir_req_state s = after_an_early_refusal();

	EXPECT_EQ(BASE + 1, s.snd_una);
	EXPECT_EQ(WEIR_REQ_FATAL_NAK, weir_req_on_timer(&s, false, s.probe_at));
	EXPECT_EQ(WEIR_NAK_ACCESS, s.fatal_nak);
}

TEST(an_early_refusal_acknowledges_the_requests_before_it)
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

TEST(an_answer_outweighs_an_early_refusal)
{
	struct weir_req_state s = after_an_early_refusal();

	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 1, WEIR_AETH_ACK));
	send_one(&s);
	EXPECT_EQ(WEIR_REQ_FATAL_NAK, ack(&s, 2, WEIR_NAK_INVALID));
	EXPECT_EQ(WEIR_NAK_INVALID, s.fatal_nak);
}

TEST(only_the_hole_is_resent_to_a_peer_that_holds)
{
	struct weir_req_state s = after_sends(100);

	s.selective = true;
	EXPECT_EQ(WEIR_REQ_NAK, ack(&s, 10, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(10, send_one(&s));
	EXPECT_EQ(WEIR_REQ_NAK, ack(&s, 70, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(70, send_one(&s));
	EXPECT_EQ(100, send_one(&s));
	EXPECT_EQ(0, s.retries);
}

TEST(an_ack_for_the_hole_alone_means_an_ordinary_peer)
{
	struct weir_req_state s = after_sends(20);

	s.selective = true;
	ack(&s, 10, WEIR_NAK_SEQUENCE);
	EXPECT_EQ(10, send_one(&s));
	ack(&s, 10, WEIR_AETH_ACK);
	for (int psn = 11; psn < 20; psn++)
		EXPECT_EQ(psn, send_one(&s));

	/* The next loss is not worth the experiment. */
	ack(&s, 15, WEIR_NAK_SEQUENCE);
	EXPECT_EQ(15, send_one(&s));
	EXPECT_EQ(16, send_one(&s));
}

TEST(only_missing_responses_are_asked_for_again)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	send_at(&s, 10, 0);
	send_one(&s);
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, response(&s, 2));
	EXPECT_EQ(WEIR_REQ_OUT_OF_ORDER, response(&s, 3));
	EXPECT_EQ(BASE, weir_req_next_psn(&s));
	EXPECT_EQ(2, weir_req_grant(&s, 10, 0));
	send_at(&s, 10, 0);
	weir_req_responses_placed(&s, 4, 0);

	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, ack(&s, 10, WEIR_AETH_ACK));
	EXPECT_EQ(4, send_at(&s, 6, 0));
	EXPECT_EQ(11, send_one(&s));

	/* The SEND behind them was acknowledged long ago. */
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
	response(&s, 1);
	return s;
}

/* Send the next READ, which must be for @psn. Return how many responses it asks for. */
static u32 ask_again(struct weir_req_state *s, u32 psn, u64 now)
{
	u32 npsn = weir_req_next_psn(s) == BASE + psn ? weir_req_grant(s, 10 - psn, now) : 0;

	if (npsn)
		weir_req_sent(s, npsn, true, true, now);
	return npsn;
}

TEST(an_unanswered_repair_is_repeated_to_the_end)
{
	struct weir_req_state s = after_a_lost_response(14);
	u64 now;

	EXPECT_EQ(1, ask_again(&s, 0, 0));
	now = s.probe_at;
	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, now));
	EXPECT_EQ(10, ask_again(&s, 0, now));
}

TEST(without_timers_so_is_the_first)
{
	struct weir_req_state s = after_a_lost_response(0);

	EXPECT_EQ(10, ask_again(&s, 0, 0));
}

TEST(a_second_hole_is_asked_for_with_the_first)
{
	for (int first_has_left = 0; first_has_left <= 1; first_has_left++) {
		struct weir_req_state s = after_a_lost_response(14);

		if (first_has_left)
			ask_again(&s, 0, 0);
		EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, response(&s, 3));
		EXPECT_EQ(3, ask_again(&s, 0, 0));
	}
}

TEST(or_after_it_if_the_window_is_small)
{
	struct weir_req_state s = after_a_lost_response(14);

	ask_again(&s, 0, 0);
	weir_window_start(&s.window, 2);
	response(&s, 2);
	response(&s, 4);
	EXPECT_EQ(0, ask_again(&s, 3, 0));
	weir_req_responses_placed(&s, 3, 0);
	EXPECT_EQ(1, ask_again(&s, 3, 0));
}

TEST(a_probe_repeats_the_oldest_and_the_newest)
{
	struct weir_req_state s = after_sends(20);
	u64 now = s.probe_at;

	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, now));
	EXPECT_EQ(0, send_at(&s, 0, now));
	EXPECT_EQ(19, send_at(&s, 0, now));
	EXPECT_EQ(20, send_at(&s, 0, now));
}

TEST(only_timeouts_use_up_retries)
{
	struct weir_req_state s = after_sends(1);
	int verdict, probes = 0, timeouts = 0;
	u64 now = 0;

	do {
		now = weir_req_wake_time(&s, now);
		verdict = weir_req_on_timer(&s, false, now);
		probes += verdict == WEIR_REQ_PROBE;
		timeouts += verdict == WEIR_REQ_TIMEOUT;
		send_at(&s, 0, now);
	} while (verdict != WEIR_REQ_NO_RETRIES);

	EXPECT_GT(probes, 0);
	EXPECT_EQ(2, timeouts);
	EXPECT_EQ((1 + 2 + 4) * TIMEOUT, now);
}

/* When a QP gives up on a dead peer, in ms. Each packet stays in the host for @held ns. */
static u64 patience(u8 timeout, u8 retry_cnt, u64 held)
{
	struct weir_req_state s = after_sends(0);
	u64 now = 0, leaves_at = 0;

	s.timeout = timeout;
	s.retry_cnt = retry_cnt;
	do {
		if (now >= s.defer_until && weir_req_next_psn(&s) == BASE) {
			send_at(&s, 0, now);
			leaves_at = now + held;
			if (held)
				weir_req_queued_locally(&s, now);
		}
		now = weir_req_wake_time(&s, now);
	} while (!weir_req_is_due(&s, now) ||
		 weir_req_on_timer(&s, now < leaves_at, now) != WEIR_REQ_NO_RETRIES);
	return now / NSEC_PER_MSEC;
}

TEST(a_short_timeout_has_a_floor_that_backs_off)
{
	for (u8 timeout = 1; timeout <= 14; timeout++) {
		EXPECT_EQ(67, patience(timeout, 0, 0));
		EXPECT_EQ(1006, patience(timeout, 3, 0));
		EXPECT_EQ(3154, patience(timeout, 7, 0));
	}
	EXPECT_EQ(3221, patience(15, 7, 0));
	EXPECT_EQ(3489, patience(16, 7, 0));
}

TEST(a_long_timeout_is_as_the_program_set_it)
{
	for (u8 timeout = 17; timeout <= 31; timeout++)
		EXPECT_EQ(8 * (4096ULL << timeout) / NSEC_PER_MSEC, patience(timeout, 7, 0));
}

TEST(a_nic_that_keeps_each_packet_for_a_moment_hides_no_dead_peer)
{
	for (u8 timeout = 14; timeout <= 20; timeout++)
		EXPECT_EQ(patience(timeout, 7, 0), patience(timeout, 7, NSEC_PER_MSEC));
}

TEST(but_a_pause_is_seen_without_probes)
{
	EXPECT_LE(60 + 67, patience(14, 0, 60 * NSEC_PER_MSEC));
}

TEST(a_very_short_timeout_hastens_the_probe)
{
	struct weir_req_state s = after_sends(0);

	s.timeout = 8;
	send_one(&s);
	EXPECT_EQ(4096 << 8, weir_req_wake_time(&s, 0));
	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, 4096 << 8));
}

TEST(a_stall_before_the_first_answer_does_not_put_off_later_probes)
{
	struct weir_req_state s = after_sends(2);
	u64 now = 1500 * NSEC_PER_MSEC;

	weir_req_on_timer(&s, false, s.probe_at);
	weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, now);
	EXPECT_LT(s.probe_at - now, 400 * NSEC_PER_MSEC);
}

/* After the host has stood still, either the timer or the ACK may come first. */
TEST(a_jump_of_our_clock_is_one_timeout_and_no_round_trip)
{
	for (int timer_first = 0; timer_first <= 1; timer_first++) {
		struct weir_req_state s = after_sends(1);
		u64 now = 100 * NSEC_PER_SEC;

		weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, SHORT_RTT);
		send_at(&s, 0, SHORT_RTT);
		if (timer_first) {
			EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, now));
			send_at(&s, 0, now);
			EXPECT_FALSE(weir_req_is_due(&s, now));
		}
		EXPECT_EQ(WEIR_REQ_OK, weir_req_on_ack(&s, BASE + 1, WEIR_AETH_ACK, now));
		EXPECT_EQ(SHORT_RTT, s.srtt);
		EXPECT_EQ(SHORT_RTT, s.window.rtt);
	}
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

TEST(probes_learn_a_long_round_trip)
{
	struct weir_req_state s = after_sends(0);
	u64 rtt = 50 * NSEC_PER_MSEC;
	int probes = 0;

	for (u64 start = 0; start < 100 * rtt; start += rtt) {
		send_at(&s, 0, start);
		while (s.probe_at < start + rtt) {
			u64 now = s.probe_at;

			probes += weir_req_on_timer(&s, false, now) == WEIR_REQ_PROBE;
			send_at(&s, 0, now);
		}
		weir_req_on_ack(&s, s.snd_una, WEIR_AETH_ACK, start + rtt);
	}
	EXPECT_LE(probes, 4);
}

/* The probe's wait once a flight has had @probes and then a NAK, in periods */
static u64 wait_after_probes(u64 rtt, int probes)
{
	struct weir_req_state s = after_sends(8);
	u64 now, period;

	weir_window_sample(&s.window, SHORT_RTT, 0);
	weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, rtt);
	weir_req_on_ack(&s, BASE + 1, WEIR_NAK_SEQUENCE, rtt);
	while (s.snd_nxt != BASE + 8)
		send_at(&s, 0, max(rtt, s.window.free_at));
	period = s.probe_at - s.waiting_since;

	do {
		now = s.probe_at;
		weir_req_on_timer(&s, false, now);
		send_at(&s, 0, now);
	} while (--probes);
	now += rtt;
	weir_req_on_ack(&s, (BASE + 4) & WEIR_PSN_MASK, WEIR_NAK_SEQUENCE, now);
	send_at(&s, 0, now);
	return (s.probe_at - now) / period;
}

TEST(one_loss_does_not_delay_the_probe_for_the_next)
{
	EXPECT_EQ(1, wait_after_probes(SHORT_RTT, 1));
}

TEST(but_a_probe_that_a_queue_may_have_caused_does)
{
	EXPECT_EQ(2, wait_after_probes(10 * SHORT_RTT, 1));
}

TEST(naks_do_not_hide_that_a_path_has_become_longer)
{
	EXPECT_EQ(8, wait_after_probes(SHORT_RTT, 4));
}

TEST(a_probe_uses_up_no_rnr_retry)
{
	struct weir_req_state s = after_sends(1);

	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, s.probe_at));
	for (int copy = 0; copy < 2; copy++) {
		send_one(&s);
		EXPECT_EQ(WEIR_REQ_RNR, ack(&s, 0, WEIR_AETH_RNR | 1));
	}
}

TEST(a_host_that_cannot_send_still_times_out)
{
	struct weir_req_state s = after_sends(0);

	weir_req_send_failed(&s, BASE, 0, 1000);
	EXPECT_EQ(1000, weir_req_wake_time(&s, 0));
	EXPECT_EQ(0, s.retries);
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, TIMEOUT));
}

TEST(a_nak_behind_all_that_was_sent_is_an_ack)
{
	struct weir_req_state s = after_sends(3);

	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 4, WEIR_NAK_SEQUENCE));
	EXPECT_EQ(WEIR_REQ_OK, ack(&s, 3, WEIR_NAK_SEQUENCE));
	EXPECT_FALSE(weir_req_in_flight(&s));
	EXPECT_EQ(WEIR_REQ_STALE, ack(&s, 3, WEIR_NAK_SEQUENCE));
}

TEST(a_qp_without_timers_goes_back)
{
	struct weir_req_state s = after_sends(0);

	s.selective = true;
	s.timeout = 0;
	send_at(&s, 1, 0);
	send_one(&s);
	ack(&s, 0, WEIR_NAK_SEQUENCE);
	EXPECT_EQ(0, send_at(&s, 1, 0));
	EXPECT_EQ(1, send_one(&s));
}

TEST(pacing_does_not_hold_back_a_retry)
{
	struct weir_req_state s = after_sends(1);

	s.window.free_at = 5 * TIMEOUT;
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, TIMEOUT));
	EXPECT_EQ(0, send_at(&s, 0, TIMEOUT));
}

TEST(a_new_qp_keeps_its_window_through_one_timeout)
{
	struct weir_req_state s = after_sends(4);

	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, s.probe_at));
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, s.deadline));
	EXPECT_EQ(WEIR_WINDOW_BASE, s.window.size);
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, s.deadline));
	EXPECT_LT(s.window.size, WEIR_WINDOW_INITIAL);
}

TEST(second_retries_are_spread_out_until_progress)
{
	u64 least = U64_MAX, most = 0;

	for (u64 start = 0; start < 64; start++) {
		struct weir_req_state s = after_sends(1);
		u64 now = start + 3 * TIMEOUT;

		weir_req_on_timer(&s, false, start + TIMEOUT);
		EXPECT_EQ(0, s.defer_until);
		weir_req_on_timer(&s, false, now);
		least = min(least, s.defer_until - now);
		most = max(most, s.defer_until - now);
		ack(&s, 0, WEIR_AETH_ACK);
		EXPECT_EQ(0, s.defer_until);
	}
	/* The third period is four timeouts long. */
	EXPECT_LT(least, TIMEOUT / 2);
	EXPECT_GT(most, TIMEOUT);
	EXPECT_LE(most, 2 * TIMEOUT);
}

TEST(the_timeout_outlasts_a_stall_and_a_partial_ack)
{
	struct weir_req_state s = after_sends(6);

	weir_req_send_failed(&s, BASE + 4, 0, 1000);
	ack(&s, 1, WEIR_AETH_ACK);
	EXPECT_EQ(TIMEOUT, weir_req_wake_time(&s, 1000));
}

TEST(packets_held_in_the_host_use_up_nothing)
{
	struct weir_req_state s = after_sends(1);
	u64 now = 0;

	while (now < 100 * TIMEOUT) {
		now = weir_req_wake_time(&s, now);
		ASSERT_EQ(WEIR_REQ_OK, weir_req_on_timer(&s, true, now));
	}
	EXPECT_EQ(0, s.retries);

	/* They may have left only just now, so they get one more period. */
	now = weir_req_wake_time(&s, now);
	EXPECT_EQ(WEIR_REQ_OK, weir_req_on_timer(&s, false, now));
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, now + TIMEOUT));
}

/* Send up to @most packets of one message's middle, as trains or not. Return the longest. */
static u32 send_middles(struct weir_req_state *s, u32 most, bool trains, u64 now)
{
	u32 longest = 0, n;

	for (; most && (weir_req_next_psn(s), n = weir_req_grant(s, 0, now)); most -= n) {
		n = trains ? weir_req_grant_run(s, most, now) : n;
		weir_req_sent(s, n, false, weir_req_wants_ack(s, n), now);
		longest = max(longest, n);
	}
	return longest;
}

TEST(trains_leave_the_sender_as_single_packets_would)
{
	u32 longest = 0;

	for (int flow = 0; flow < 200; flow++) {
		struct weir_req_state s = after_sends(0), single;
		u64 now = 1;

		s.selective = flow % 2;
		weir_window_start(&s.window, 1 + flow);
		for (int step = 0; step < 200; step++) {
			u32 most = 1 + lrand48() % 100, n;

			memcpy(&single, &s, sizeof(s));
			send_middles(&single, most, false, now);
			n = send_middles(&s, most, true, now);
			longest = max(longest, n);
			ASSERT_EQ(0, memcmp(&single, &s, sizeof(s)));

			now += lrand48() % (100 * NSEC_PER_USEC << flow % 5);
			if (weir_req_in_flight(&s))
				weir_req_on_ack(&s, s.snd_una + lrand48() % (s.snd_max - s.snd_una),
						lrand48() % 20 ? WEIR_AETH_ACK : WEIR_NAK_SEQUENCE,
						now);
		}
	}
	EXPECT_EQ(32, longest);
}

TEST(only_the_middle_of_a_read_that_is_in_order_is_a_train)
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
	EXPECT_EQ(WEIR_REQ_IMPLIED_NAK, response(&s, 10));
	EXPECT_EQ(0, weir_req_middles(&s));
}

TEST_HARNESS_MAIN
