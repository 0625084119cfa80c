// SPDX-License-Identifier: GPL-2.0
/* The RC requester's probes, timeouts and round-trip estimate. */

#include <kselftest_harness.h>

#include "requester_fixture.h"

#define SHORT_RTT	(200 * NSEC_PER_USEC)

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

/* Return when a QP gives up on a dead peer. Each packet stays in the host for @held ns. */
static u64 give_up_ms(u8 timeout, u8 retry_cnt, u64 held)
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
		EXPECT_EQ(67, give_up_ms(timeout, 0, 0));
		EXPECT_EQ(1006, give_up_ms(timeout, 3, 0));
		EXPECT_EQ(3154, give_up_ms(timeout, 7, 0));
	}
	EXPECT_EQ(3221, give_up_ms(15, 7, 0));
	EXPECT_EQ(3489, give_up_ms(16, 7, 0));
}

TEST(a_long_timeout_is_as_the_program_set_it)
{
	for (u8 timeout = 17; timeout <= 31; timeout++)
		EXPECT_EQ(8 * (4096ULL << timeout) / NSEC_PER_MSEC, give_up_ms(timeout, 7, 0));
}

TEST(a_nic_that_keeps_each_packet_for_a_moment_hides_no_dead_peer)
{
	for (u8 timeout = 14; timeout <= 20; timeout++)
		EXPECT_EQ(give_up_ms(timeout, 7, 0), give_up_ms(timeout, 7, NSEC_PER_MSEC));
}

TEST(a_pause_is_seen_without_probes)
{
	EXPECT_LE(60 + 67, give_up_ms(14, 0, 60 * NSEC_PER_MSEC));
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

/* Resend the oldest packet if that is due, and wait in silence. Return the verdict, or -1. */
static int wait_unanswered(struct weir_req_state *s, u64 *now)
{
	if (*now >= s->defer_until && weir_req_next_psn(s) == BASE)
		send_at(s, 0, *now);
	*now = weir_req_wake_time(s, *now);
	return weir_req_is_due(s, *now) ? weir_req_on_timer(s, false, *now) : -1;
}

/* The peer never answers. Return a bit for each count of retries at which a probe was sent. */
static u8 retries_with_probes(u8 timeout, u64 rtt)
{
	struct weir_req_state s = after_sends(0);
	u8 probed = 0;
	u64 now = 0;
	int verdict;

	s.timeout = timeout;
	s.retry_cnt = 7;
	if (rtt)
		weir_rtt_add_sample(&s.flow->cc.rtt, rtt);
	do {
		verdict = wait_unanswered(&s, &now);
		if (verdict == WEIR_REQ_PROBE)
			probed |= BIT(s.retries);
	} while (verdict != WEIR_REQ_NO_RETRIES);
	return probed;
}

TEST(a_new_qp_probes_between_all_its_retries)
{
	for (u8 timeout = 14; timeout <= 20; timeout++) {
		EXPECT_EQ(0xfc, retries_with_probes(timeout, 0) & 0xfc)
			TH_LOG("timeout %u", timeout);
	}
}

TEST(any_qp_probes_between_its_last_retries)
{
	for (u64 ms = 1; ms <= 256; ms *= 2) {
		EXPECT_EQ(0xf0, retries_with_probes(14, ms * NSEC_PER_MSEC) & 0xf0)
			TH_LOG("a round trip of %d ms", (int)ms);
	}
}

/* Each packet that waits in this host restarts the timeout, so probes could put it off for ever. */
TEST(a_new_qp_gives_up_though_each_packet_waits_in_this_host)
{
	for (u8 timeout = 14; timeout <= 20; timeout++) {
		struct weir_req_state s = after_sends(0);
		u64 now = 0, leaves_at = 0;
		int verdict = -1, packets = 0;

		s.timeout = timeout;
		s.retry_cnt = 7;
		while (verdict != WEIR_REQ_NO_RETRIES && packets < 100) {
			if (now >= s.defer_until && weir_req_next_psn(&s) == BASE) {
				send_at(&s, 0, now);
				leaves_at = now + (4096ULL << timeout) + NSEC_PER_SEC;
				packets++;
			}
			now = weir_req_wake_time(&s, now);
			if (weir_req_is_due(&s, now))
				verdict = weir_req_on_timer(&s, now < leaves_at, now);
		}
		EXPECT_LE(packets, 24)
			TH_LOG("timeout %u", timeout);
	}
}

/* A new QP that joins a full tail-drop queue can lose its first packet several times. */
TEST(lost_first_packets_are_not_taken_for_a_long_round_trip)
{
	struct weir_req_state s = after_sends(1);
	u64 now = 0;

	s.retry_cnt = 7;
	while (s.retries < 3) {
		now = weir_req_wake_time(&s, now);
		weir_req_on_timer(&s, false, now);
	}
	now = s.defer_until;
	ASSERT_EQ(0, send_at(&s, 0, now));
	weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, now + SHORT_RTT);
	EXPECT_EQ(SHORT_RTT, s.flow->cc.rtt.smoothed);
}

TEST(nor_is_a_timeout_once_the_path_has_shown_a_loss)
{
	struct weir_req_state s = after_sends(3);
	u64 now = NSEC_PER_SEC;

	/* The first packet has timed out, and its second copy is answered. */
	s.timed_twice = true;
	s.deadline = now;
	s.probe_at = now;
	weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, now);
	ASSERT_GT(s.probe_at, now + NSEC_PER_SEC);

	weir_req_on_ack(&s, BASE + 1, WEIR_NAK_SEQUENCE, now);
	ASSERT_EQ(1, send_at(&s, 0, now));
	EXPECT_LT(s.probe_at, now + NSEC_PER_SEC / 2);
}

TEST(nor_are_two_silences_with_an_answer_between_them)
{
	struct weir_req_state s = after_sends(3);
	u64 now = 0;

	s.retry_cnt = 1;
	s.timed_psn = BASE + 2;
	for (u32 psn = 0; psn <= 2; psn += 2) {
		now = s.deadline;
		ASSERT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, now));
		set_window(&s, 16);
		while (s.snd_nxt != s.snd_max)
			ASSERT_LE(0, send_at(&s, 0, now));
		weir_req_on_ack(&s, (BASE + psn) & WEIR_PSN_MASK, WEIR_AETH_ACK,
				now + NSEC_PER_MSEC);
	}
	EXPECT_LT(s.flow->cc.rtt.smoothed, TIMEOUT);
}

TEST(a_guess_that_was_too_short_costs_no_window)
{
	struct weir_req_state s = after_sends(2);
	u64 rtt = 80 * NSEC_PER_MSEC, now = 0;

	s.retry_cnt = 7;
	for (int answer = 1; answer <= 2; answer++) {
		while ((now = weir_req_wake_time(&s, now)) < answer * rtt) {
			weir_req_on_timer(&s, false, now);
			while (weir_req_next_psn(&s) != s.snd_max)
				send_at(&s, 0, now);
		}
		now = answer * rtt;
		weir_req_on_ack(&s, (s.snd_max - 1) & WEIR_PSN_MASK, WEIR_AETH_ACK, now);
		send_at(&s, 0, now);
	}
	EXPECT_GE(s.flow->window, WEIR_WINDOW_BASE);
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
		EXPECT_EQ(SHORT_RTT, s.flow->cc.rtt.smoothed);
		EXPECT_EQ(SHORT_RTT, s.flow->cc.rtt.latest);
	}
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

/* Return the factor by which the probe timer is backed off after @probes probes and a NAK. */
static u64 wait_after_probes(u64 rtt, int probes)
{
	struct weir_req_state s = after_sends(8);
	u64 now, period;

	s.flow->cc.rtt.min = SHORT_RTT;
	weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, rtt);
	weir_req_on_ack(&s, BASE + 1, WEIR_NAK_SEQUENCE, rtt);
	while (s.snd_nxt != BASE + 8)
		send_at(&s, 0, max(rtt, s.flow->window_pacer.free_at));
	period = s.probe_at - s.waiting_since;

	do {
		now = s.probe_at;
		weir_req_on_timer(&s, false, now);
		send_at(&s, 0, now);
	} while (--probes);
	now += rtt;
	/* The probes have shrunk the window, and a thin one would back off less. */
	set_window(&s, WEIR_WINDOW_BASE);
	weir_req_on_ack(&s, (BASE + 4) & WEIR_PSN_MASK, WEIR_NAK_SEQUENCE, now);
	send_at(&s, 0, now);
	return (s.probe_at - now) / period;
}

TEST(a_retry_that_is_answered_after_one_round_trip_ends_the_backoff)
{
	for (int late = 0; late <= 1; late++) {
		struct weir_req_state s = after_sends(1);
		u64 now = SHORT_RTT;

		weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, now);
		send_at(&s, 0, now);
		while (s.retries < 2) {
			now = weir_req_wake_time(&s, now);
			weir_req_on_timer(&s, false, now);
			send_at(&s, 0, max(now, s.defer_until));
		}
		/* Keep the first copy from giving a sample, which would end the backoff too. */
		s.timed_at = TIME_NEVER;
		weir_req_on_ack(&s, BASE + 1, WEIR_AETH_ACK, s.defer_until + (SHORT_RTT << late));
		EXPECT_EQ(late, s.probe_backoff > 0);
	}
}

TEST(a_thin_window_on_a_lossy_path_backs_off_half_as_fast)
{
	u64 wait[2];

	for (int thin = 0; thin <= 1; thin++) {
		struct weir_req_state s = after_sends(1);

		weir_req_on_ack(&s, BASE, WEIR_AETH_ACK, SHORT_RTT);
		set_window(&s, thin ? 4 : 64);
		s.lossy_until = NSEC_PER_SEC;
		s.probe_backoff = 4;
		send_at(&s, 0, SHORT_RTT);
		wait[thin] = s.probe_at - SHORT_RTT;
	}
	EXPECT_EQ(wait[0], 4 * wait[1]);
}

TEST(probes_cost_no_window_before_a_round_trip_is_measured)
{
	struct weir_req_state s = after_sends(8);
	u64 answer_at = s.probe_at + SHORT_RTT;
	u32 window;

	weir_req_on_timer(&s, false, s.probe_at);
	send_at(&s, 0, answer_at - SHORT_RTT);
	weir_req_on_ack(&s, (BASE + 1) & WEIR_PSN_MASK, WEIR_NAK_SEQUENCE, answer_at);
	window = s.flow->window;
	send_at(&s, 0, answer_at);
	for (int probes = 0; probes < 2; probes++) {
		u64 now = s.probe_at;

		ASSERT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, now));
		send_at(&s, 0, now);
	}
	EXPECT_EQ(window, s.flow->window);
}

TEST(one_loss_does_not_delay_the_probe_for_the_next)
{
	EXPECT_EQ(1, wait_after_probes(SHORT_RTT, 1));
}

TEST(a_probe_that_a_queue_may_have_caused_delays_the_next)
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

TEST(but_probes_cannot_put_off_the_last_for_ever)
{
	struct weir_req_state s = after_sends(1);
	int verdict, naks = 0;
	u64 now = 0;

	s.retry_cnt = 7;
	do {
		ASSERT_GT(100, ++naks);
		while (s.retries < 5)
			wait_unanswered(&s, &now);
		now = s.defer_until;
		ASSERT_EQ(0, send_at(&s, 0, now));
		verdict = weir_req_on_ack(&s, BASE, WEIR_AETH_RNR | 1, now);
	} while (verdict == WEIR_REQ_RNR);
	EXPECT_EQ(WEIR_REQ_NO_RNR_RETRIES, verdict);
}

TEST(a_host_that_cannot_send_still_times_out)
{
	struct weir_req_state s = after_sends(0);

	weir_req_send_failed(&s, BASE, 0, 1000);
	EXPECT_EQ(1000, weir_req_wake_time(&s, 0));
	EXPECT_EQ(0, s.retries);
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, TIMEOUT));
}

TEST(pacing_does_not_hold_back_a_retry)
{
	struct weir_req_state s = after_sends(1);

	s.flow->window_pacer.free_at = 5 * TIMEOUT;
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, TIMEOUT));
	EXPECT_EQ(0, send_at(&s, 0, TIMEOUT));
}

TEST(a_new_qp_keeps_its_window_through_one_timeout)
{
	struct weir_req_state s = after_sends(4);

	EXPECT_EQ(WEIR_REQ_PROBE, weir_req_on_timer(&s, false, s.probe_at));
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, s.deadline));
	EXPECT_EQ(WEIR_WINDOW_BASE, s.flow->window);
	EXPECT_EQ(WEIR_REQ_TIMEOUT, weir_req_on_timer(&s, false, s.deadline));
	EXPECT_LT(s.flow->window, 16);
}

/* These QPs time out in the same nanosecond, as they may with a coarse clock. */
TEST(second_retries_are_spread_out_until_progress)
{
	u64 least = U64_MAX, most = 0;

	for (u32 qpn = 0; qpn < 64; qpn++) {
		struct weir_req_state s = after_sends(1);
		u64 now = 3 * TIMEOUT;

		s.jitter_seed = qpn;
		weir_req_on_timer(&s, false, TIMEOUT);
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

TEST(packets_queued_in_the_host_use_up_no_retry)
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

TEST_HARNESS_MAIN
