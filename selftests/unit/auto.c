// SPDX-License-Identifier: GPL-2.0
/* The default algorithm's window, one round trip at a time. */

#include <kselftest_harness.h>

#include "cc/flow.h"

#define MTU		1024
#define BASE_RTT	(100 * NSEC_PER_USEC)
#define PACKET_TIME	NSEC_PER_USEC		/* so the path holds 100 packets */

static struct weir_cc_params p, *settings = &p;
static struct weir_cc_flow flow;
static u64 now;

static void start(u32 line_mbps, u32 packets, u32 burst_time)
{
	weir_cc_set_defaults(&p);
	now = NSEC_PER_SEC;
	flow = (struct weir_cc_flow) {
		.cc = {
			.window = packets * WEIR_CC_PACKET, .line_rate = line_mbps * 1000,
			.mtu = MTU, .reliable = true, .ecn = true,
		},
	};
	weir_cc_start(&flow, &settings, burst_time, now);
}

static void send_window(void)
{
	u32 packets = flow.window;

	weir_cc_count_new(&flow, packets, packets * MTU);
	weir_cc_burst_sent(&flow, packets * MTU, 0, true, now);
}

static void deliver_all(u64 rtt)
{
	now += rtt;
	weir_rtt_add_sample(&flow.cc.rtt, rtt);
	weir_cc_acked(&flow, flow.cc.sent - flow.cc.delivered, rtt, true, now);
}

/* Play a round trip beside @others packets of other flows. Return the packets in the queue. */
static u32 round_trip(u64 base_rtt, u32 others)
{
	u64 rtt = max_t(u64, base_rtt, (flow.window + others) * PACKET_TIME);

	send_window();
	deliver_all(rtt);
	return (rtt - base_rtt) / PACKET_TIME;
}

/* Return the longest queue. */
static u32 round_trips(int count, u64 base_rtt, u32 others)
{
	u32 longest = 0;

	while (count--)
		longest = max(longest, round_trip(base_rtt, others));
	return longest;
}

/* Return the window after a round trip in which @cnps arrive. */
static u32 marked_round_trip(int cnps)
{
	send_window();
	while (cnps--)
		weir_cc_cnp(&flow, now);
	deliver_all(BASE_RTT);
	return flow.window;
}

/* The window is 64 packets, which is 5.2 Gb/s. */
static void start_steady(void)
{
	start(100000, 64, WEIR_MIN_BURST_TIME);
	send_window();
	now += BASE_RTT;
	weir_rtt_add_sample(&flow.cc.rtt, BASE_RTT);
	weir_cc_acked(&flow, 64, BASE_RTT, false, now);
}

static u32 figure_alpha(void)
{
	u32 values[WEIR_CC_MAX_FIGURES];

	weir_cc_rate(&flow, now);
	weir_cc_read_figures(&flow, values, now);
	return values[0];
}

TEST(the_first_window_follows_the_line)
{
	static const u32 mbps[] = { 10, 10000, 100000, 400000 }, packets[] = { 16, 16, 109, 439 };

	for (int i = 0; i < ARRAY_SIZE(mbps); i++) {
		start(mbps[i], 0, WEIR_MIN_BURST_TIME);
		EXPECT_EQ(packets[i], flow.window);
	}
}

TEST(a_lone_flow_fills_the_path_and_keeps_the_queue_short)
{
	start(100000, 16, WEIR_MIN_BURST_TIME);
	round_trips(20, BASE_RTT, 0);
	for (int i = 0; i < 1000; i++) {
		ASSERT_LE(round_trip(BASE_RTT, 0), 35);
		ASSERT_GE(flow.window, 95);
	}
}

TEST(delay_leaves_a_real_cpu_its_batches)
{
	start(100000, 512, WEIR_MAX_BURST_TIME);
	round_trips(1, BASE_RTT, 0);
	flow.cc.rtt.min = BASE_RTT;
	for (int i = 0; i < 100; i++) {
		round_trip(BASE_RTT, 2000);
		ASSERT_GE(flow.window, WEIR_WINDOW_BASE);
	}
	EXPECT_EQ(WEIR_WINDOW_BASE, flow.window);
}

TEST(a_queue_that_stays_is_competed_for_until_it_goes)
{
	u32 least = U32_MAX, most = 0;

	start(100000, 16, WEIR_MIN_BURST_TIME);
	round_trips(20, BASE_RTT, 0);
	for (int i = 0; i < 300; i++) {
		round_trip(BASE_RTT, 400);
		least = min(least, flow.window);
		most = max(most, flow.window);
	}
	EXPECT_LE(least, 8);
	EXPECT_EQ(WEIR_WINDOW_BASE, most);

	round_trips(100, BASE_RTT, 0);
	EXPECT_LE(round_trips(200, BASE_RTT, 0), 35);
}

TEST(a_longer_route_is_learnt_even_if_the_change_loses_packets)
{
	u64 longer = 100 * BASE_RTT;

	for (int lossy = 0; lossy <= 1; lossy++) {
		start(100000, 16, WEIR_MIN_BURST_TIME);
		round_trips(20, BASE_RTT, 0);
		if (lossy)
			weir_cc_loss(&flow, &(struct weir_cc_loss){ flow.cc.sent, 3 }, now);
		round_trips(400, longer, 0);
		EXPECT_EQ(longer, flow.cc.rtt.min);
		EXPECT_GE(flow.window, 9500);
	}
}

TEST(marks_cut_once_in_a_round_trip)
{
	start_steady();
	send_window();
	for (int i = 0; i < 10; i++)
		weir_cc_cnp(&flow, now);
	EXPECT_EQ(32, flow.window);
	/* A quarter more than 32 KiB in 100 us */
	EXPECT_EQ(3276801, weir_cc_rate(&flow, now));
}

TEST(alpha_is_the_share_of_marked_packets)
{
	u32 packets = 0;

	start_steady();
	p.np_min_time_between_cnps = 0;
	for (int i = 0; i < 500; i++) {
		packets = packets % 32 + flow.window;
		marked_round_trip(packets / 32);
	}
	EXPECT_LE(abs((int)figure_alpha() - 1024 / 32), 4);

	/* Now a CNP stands for an eighth of a round trip. */
	p.np_min_time_between_cnps = 12;
	for (int i = 0; i < 500; i++)
		marked_round_trip(1);
	EXPECT_LE(abs((int)figure_alpha() - 1024 * 12 / 100), 16);

	now += 200 * BASE_RTT;
	EXPECT_EQ(0, figure_alpha());
	EXPECT_EQ(0, weir_cc_rate(&flow, now));
}

/* The window just after the first CNP, with one parameter changed */
#define FIRST_CUT(field, value) ({	\
	start_steady();			\
	p.field = (value);		\
	send_window();			\
	weir_cc_cnp(&flow, now);	\
	flow.window;			\
})

TEST(dcqcns_parameters_shape_the_cut)
{
	EXPECT_EQ(56, FIRST_CUT(rp_initial_alpha_value, 256));
	EXPECT_EQ(48, FIRST_CUT(rp_min_dec_fac, 75));
	EXPECT_EQ(48, FIRST_CUT(rp_min_rate, 4000));
	EXPECT_EQ(12, FIRST_CUT(rp_rate_to_set_on_first_cnp, 2000));
	EXPECT_EQ(12, FIRST_CUT(rp_max_rate, 2000));

	FIRST_CUT(rp_rate_reduce_monitor_period, 1000);
	deliver_all(BASE_RTT);
	EXPECT_GE(marked_round_trip(1), 32);
}

/* The growth in ten round trips after a cut, in tenths of a packet */
static u32 growth(u32 ai_rate, u32 hai_rate, u32 threshold, u32 time_reset)
{
	u32 before;

	FIRST_CUT(rp_ai_rate, ai_rate);
	p.rp_hai_rate = hai_rate;
	p.rp_threshold = threshold;
	p.rp_time_reset = time_reset;
	before = flow.cc.window;
	deliver_all(BASE_RTT);
	for (int i = 1; i < 10; i++)
		marked_round_trip(0);
	return (flow.cc.window - before) * 10 / WEIR_CC_PACKET;
}

TEST(dcqcns_parameters_shape_the_increase)
{
	/* 28 Mb/s send a packet in 300 us. */
	EXPECT_EQ(0, growth(0, 0, 31, 1));
	EXPECT_EQ(10, (growth(28, 0, 31, 1) + 5) / 10);
	EXPECT_EQ(5, (growth(28, 0, 31, 200) + 5) / 10);
	EXPECT_EQ(20, (growth(28, 5, 31, 1) + 5) / 10);
	EXPECT_GT(growth(28, 5, 3, 1), 300);
	EXPECT_GT(growth(28, 28, 3, 1), growth(28, 5, 3, 1) + 100);
}

TEST(a_cnp_slows_what_the_qp_has_sent)
{
	start_steady();
	for (int i = 0; i < 1000; i++) {
		now += BASE_RTT / 16;
		weir_cc_burst_sent(&flow, SZ_4K, 0, false, now);
	}
	weir_cc_count_new(&flow, 1, 64);
	weir_cc_cnp(&flow, now);
	EXPECT_EQ(64, flow.window);
	/* Half of 5.2 Gb/s */
	EXPECT_LE(abs((int)weir_cc_rate(&flow, now) - 2621440), 200000);
}

TEST(the_peer_hears_of_the_first_marked_response_and_then_of_few)
{
	int cnps = 0;

	start_steady();
	send_window();
	EXPECT_TRUE(weir_cc_marked(&flow, now));
	EXPECT_EQ(32, flow.window);
	for (int i = 0; i < 512; i++)
		cnps += weir_cc_marked(&flow, now);
	EXPECT_EQ(2, cnps);
}

TEST(the_first_round_trip_may_lose_two_packets)
{
	for (u32 together = 1; together <= 2; together++) {
		struct weir_cc_loss loss = { .packets = together };

		start(10000, 16, NSEC_PER_USEC);
		send_window();
		for (; loss.first < 2; loss.first += together)
			weir_cc_loss(&flow, &loss, now);
		EXPECT_EQ(16, flow.window);

		loss.packets = 1;
		weir_cc_loss(&flow, &loss, now);
		EXPECT_EQ(8, flow.window);
	}
}

TEST(a_burst_uses_up_that_allowance_and_an_undo_renews_it)
{
	struct weir_cc_loss burst = { .packets = 3, .begins = true };
	struct weir_cc_loss single = { .first = 16, .packets = 1 };

	for (int undone = 0; undone <= 1; undone++) {
		start(10000, 16, NSEC_PER_USEC);
		send_window();
		weir_cc_loss(&flow, &burst, now);
		EXPECT_EQ(8, flow.window);
		if (undone)
			weir_cc_undo(&flow, now);

		send_window();
		weir_cc_loss(&flow, &single, now);
		EXPECT_EQ(undone ? 16 : 5, flow.window);
	}
}

TEST(only_lost_retransmissions_cut_again)
{
	struct weir_cc_loss loss = { .first = 64, .packets = 3 };

	start_steady();
	send_window();
	weir_cc_loss(&flow, &loss, now);
	EXPECT_EQ(32, flow.window);

	now += 3 * BASE_RTT;
	loss.first += 10;
	weir_cc_loss(&flow, &loss, now);
	EXPECT_EQ(32, flow.window);
	loss.resent = true;
	weir_cc_loss(&flow, &loss, now);
	EXPECT_EQ(22, flow.window);
}

TEST(another_profile_carries_on_from_the_window_and_the_rate)
{
	u32 rate;

	FIRST_CUT(scale, 1);
	rate = weir_cc_rate(&flow, now);
	weir_cc_load_profile(&p, WEIR_PROFILE_PAPER);
	EXPECT_EQ(rate, weir_cc_rate(&flow, now));
	EXPECT_EQ(32, flow.window);
	weir_cc_cnp(&flow, now);
	EXPECT_EQ(rate - rate / 2, weir_cc_rate(&flow, now));
}

TEST_HARNESS_MAIN
