// SPDX-License-Identifier: GPL-2.0
/* DCQCN's reaction and notification points. */

#include "cc/notifier.h"
#include "flow.h"
#include "settings.h"

/* Rc is a quarter of the line, and Rt half. */
static struct flow paper_cut_twice(void)
{
	struct flow f = flow_of(WEIR_PROFILE_PAPER);

	cnp(&f);
	cnp(&f);
	return f;
}

TEST(paper_cnps_halve_the_rate_down_to_the_floor)
{
	struct flow f = flow_of(WEIR_PROFILE_PAPER);

	EXPECT_EQ(0, after(&f, 1000));
	EXPECT_EQ(LINE / 2, cnp(&f));
	EXPECT_EQ(LINE / 4, cnp(&f));
	for (int i = 0; i < 10; i++)
		cnp(&f);
	EXPECT_EQ(100000, cnp(&f));
}

TEST(paper_cuts_by_the_alpha_from_before)
{
	struct flow f = flow_of(WEIR_PROFILE_PAPER);

	f.p.rp_initial_alpha_value = 512;
	EXPECT_EQ(LINE / 4 * 3, cnp(&f));
	ASSERT_NEAR(0.5 * 255 / 256 + 1.0 / 256, alpha(&f), 0);
}

TEST(paper_fast_recovery_then_additive_increase)
{
	struct flow f = paper_cut_twice();

	EXPECT_EQ(10000000, after(&f, 54));
	EXPECT_EQ(15000000, after(&f, 1));
	EXPECT_EQ(19375000, after(&f, 3 * 55));
	EXPECT_EQ(20000000, f.cc.target);
	EXPECT_EQ((19375000 + 20040000) / 2, after(&f, 55));
}

TEST(paper_hyper_increase_needs_both_counts)
{
	struct flow f = paper_cut_twice();

	after(&f, 7 * 55);
	sent(&f, 5 * PAPER_B);
	EXPECT_EQ(20000000 + 8 * 40000, f.cc.target);
	sent(&f, 2 * PAPER_B);
	EXPECT_EQ(20000000 + 8 * 40000 + 200000 + 400000, f.cc.target);
}

TEST(paper_alpha_decays_to_nothing)
{
	struct flow f = paper_cut_twice();

	/* (255/256)^177 */
	after(&f, 177 * 55);
	ASSERT_NEAR(0.5002, alpha(&f), 0.0002);
	after(&f, 1000000);
	ASSERT_NEAR(0, alpha(&f), 0);
}

TEST(catching_up_equals_keeping_up)
{
	struct flow eager = paper_cut_twice(), lazy = eager;

	for (int i = 0; i < 200; i++)
		after(&eager, 55);
	/* Halving the gap rounds, so the two may settle 1 kb/s apart. */
	ASSERT_NEAR(eager.cc.rate, after(&lazy, 200 * 55), 1);
	EXPECT_EQ(eager.cc.target, lazy.cc.target);
	EXPECT_NE(0, lazy.cc.rate);
	EXPECT_EQ(0, after(&lazy, 1000000000000));
}

TEST(connectx_cuts_once_at_the_end_of_a_period)
{
	struct flow f = flow_of(WEIR_PROFILE_CONNECTX);

	/* So that each cut is the same */
	f.p.rp_min_dec_fac = 75;
	EXPECT_EQ(34000000, cnp(&f));
	after(&f, 1);
	cnp(&f);
	EXPECT_EQ(34000000, after(&f, 2));
	EXPECT_EQ(25500000, after(&f, 1));
	EXPECT_EQ(25500000, after(&f, 6));
	cnp(&f);
	EXPECT_EQ(25500000, after(&f, 1));
	EXPECT_EQ(19125000, after(&f, 1));
	EXPECT_EQ(34000000, f.cc.target);
}

TEST(connectx_counts_bytes_while_a_cut_is_due)
{
	struct flow f = flow_of(WEIR_PROFILE_CONNECTX);

	f.p.rp_min_dec_fac = 75;
	cnp(&f);
	after(&f, 4);
	cnp(&f);
	EXPECT_EQ((25500000 + 34000000) / 2, sent(&f, 32767 * 64));

	/* However far that takes it, the cut is made. */
	f.p.rp_ai_rate = 40000;
	EXPECT_EQ(LINE, sent(&f, 100 * 32767 * 64));
	EXPECT_EQ(LINE / 4 * 3, after(&f, 4));
}

TEST(connectx_starts_afresh_after_release)
{
	struct flow f = flow_of(WEIR_PROFILE_CONNECTX);

	cnp(&f);
	EXPECT_EQ(0, after(&f, 1000000));
	EXPECT_EQ(34000000, cnp(&f));
	ASSERT_NEAR(1023 / 1024.0, alpha(&f), 0);
}

/* A flow that is 100 times slower does the same, 100 times later. */
TEST(scale_stretches_time_and_shrinks_rates)
{
	srandom(3);
	for (int profile = WEIR_PROFILE_PAPER; profile <= WEIR_PROFILE_CONNECTX; profile++) {
		struct flow fast = flow_of(profile), slow;

		fast.p.rp_min_rate = 1000;
		slow = fast;
		slow.p.scale = 100;
		slow.cc.line_rate /= 100;
		for (int i = 0; i < 100000; i++) {
			u32 bytes = random_below(SZ_256K * 16);
			u64 ns = random_below(200 * US);
			double rate;

			/* Stay limited: rounding would decide which is released first. */
			if (!random_below(i & 1024 ? 4 : 64) || fast.cc.rate > LINE / 2) {
				cnp(&fast);
				cnp(&slow);
			}
			sent(&fast, bytes);
			sent(&slow, bytes);
			rate = after_ns(&fast, ns) ?: LINE;
			ASSERT_NEAR(rate, 100.0 * (after_ns(&slow, 100 * ns) ?: LINE / 100),
				    rate * 0.005);
			ASSERT_NEAR(alpha(&fast), alpha(&slow), 0);
		}
	}
}

/* The rate that the first CNP leaves, with one of the paper's parameters changed */
#define FIRST_CUT(field, value) ({			\
	struct flow f_ = flow_of(WEIR_PROFILE_PAPER);	\
	f_.p.field = (value);				\
	cnp(&f_);					\
})

TEST(parameters_of_the_cut)
{
	struct flow f = flow_of(WEIR_PROFILE_PAPER);

	EXPECT_EQ(LINE / 8 * 7, FIRST_CUT(rp_initial_alpha_value, 256));
	EXPECT_EQ(500000, FIRST_CUT(rp_rate_to_set_on_first_cnp, 1000));
	EXPECT_EQ(100000, FIRST_CUT(rp_gd, 10));
	EXPECT_EQ(LINE / 10 * 8, FIRST_CUT(rp_min_dec_fac, 80));
	EXPECT_EQ(30000000, FIRST_CUT(rp_min_rate, 30000));
	EXPECT_EQ(4000000, FIRST_CUT(rp_max_rate, 8000));

	f.p.rp_rate_reduce_monitor_period = 10;
	cnp(&f);
	after(&f, 9);
	EXPECT_EQ(LINE / 2, cnp(&f));
	after(&f, 1);
	EXPECT_EQ(LINE / 4, cnp(&f));
}

TEST(parameters_of_alpha)
{
	struct flow f = paper_cut_twice();

	f.p.rp_dce_tcp_g = 512;
	f.p.rp_dce_tcp_rtt = 10;
	after(&f, 29);
	ASSERT_NEAR(0.25, alpha(&f), 0);
	cnp(&f);
	ASSERT_NEAR(0.625, alpha(&f), 0);
}

/* Rt after a third cut, which comes @us and @bytes after the second */
static u32 target_after(bool clamp, bool after_time, u64 us, u32 bytes)
{
	struct flow f = paper_cut_twice();

	f.p.rp_clamp_tgt_rate = clamp;
	f.p.rp_clamp_tgt_rate_ati = after_time;
	after(&f, us);
	sent(&f, bytes);
	cnp(&f);
	return f.cc.target;
}

TEST(parameters_of_the_target)
{
	EXPECT_EQ(10000000, target_after(true, false, 0, 0));
	EXPECT_EQ(20000000, target_after(false, true, 0, 0));
	EXPECT_EQ(20000000, target_after(false, false, 55, 0));
	EXPECT_EQ(15000000, target_after(false, true, 55, 0));
	EXPECT_EQ(15000000, target_after(false, false, 0, PAPER_B));
}

TEST(parameters_of_the_increase)
{
	struct flow f = paper_cut_twice();

	f.p.rp_time_reset = 1000;
	f.p.rp_byte_reset = 10;
	f.p.rp_threshold = 1;
	f.p.rp_ai_rate = 7;
	f.p.rp_hai_rate = 300;
	EXPECT_EQ(10000000, after(&f, 999));
	EXPECT_EQ(10000000, sent(&f, 639));
	EXPECT_EQ(15003500, sent(&f, 1));
	after(&f, 1001);
	EXPECT_EQ(20021000, f.cc.target);
	sent(&f, 640);
	EXPECT_EQ(20321000, f.cc.target);

	/* Without a byte counter, the timer alone brings hyper increase. */
	f.p.rp_byte_reset = 0;
	sent(&f, PAPER_B);
	after(&f, 1000);
	EXPECT_EQ(20921000, f.cc.target);

	f.p.rp_max_rate = 15000;
	EXPECT_EQ(0, after(&f, 1000));
}

/* It has been sending at 80 Mb/s over a round trip of 10 ms, and is cut once. */
static struct flow auto_cut_once(void)
{
	struct flow f = flow_of(WEIR_PROFILE_AUTO);

	f.cc.rtt = 10000 * US;
	for (int i = 0; i < 1000; i++) {
		sent(&f, 1000);
		after(&f, 100);
	}
	cnp(&f);
	return f;
}

TEST(auto_cuts_the_rate_achieved_and_not_the_line_rate)
{
	ASSERT_NEAR(40000, auto_cut_once().cc.rate, 400);
}

TEST(auto_waits_a_round_trip_to_cut_or_to_rise)
{
	struct flow f = auto_cut_once();
	u32 rate = f.cc.rate;

	EXPECT_EQ(rate, after(&f, 9999));
	EXPECT_EQ(rate, cnp(&f));
	ASSERT_NEAR(rate * 1.5, after(&f, 1), 1);
	EXPECT_GT(rate, cnp(&f));
}

TEST(a_shorter_monitor_period_applies_at_once)
{
	struct flow f = flow_of(WEIR_PROFILE_CONNECTX);

	f.p.rp_rate_reduce_monitor_period = U32_MAX;
	cnp(&f);
	after(&f, 10);
	f.p.rp_rate_reduce_monitor_period = 4;
	f.p.rp_min_dec_fac = 75;
	EXPECT_EQ(25500000, after(&f, 1));
}

TEST(the_profiles_are_in_range)
{
	for (int profile = 0; profile <= WEIR_PROFILE_CONNECTX; profile++) {
		struct flow f = flow_of(profile);

		for (const struct setting *s = all_settings; s < all_settings + NR_SETTINGS; s++) {
			EXPECT_LE(s->least, *field_of(&f.p, s));
			EXPECT_GE(s->most, *field_of(&f.p, s));
		}
	}
}

TEST(a_mark_inside_the_interval_is_remembered)
{
	struct weir_cc_params p = flow_of(WEIR_PROFILE_PAPER).p;
	struct weir_notifier np = { .marked = true };

	EXPECT_TRUE(weir_notifier_take(&np, &p, START));
	np.marked = true;
	EXPECT_FALSE(weir_notifier_take(&np, &p, START + 49 * US));
	EXPECT_EQ(START + 50 * US, weir_notifier_wake_time(&np));
	EXPECT_TRUE(weir_notifier_take(&np, &p, START + 50 * US));
	EXPECT_FALSE(weir_notifier_take(&np, &p, 2 * START));
}

TEST(the_interval_is_set_and_scaled)
{
	struct weir_cc_params p = flow_of(WEIR_PROFILE_PAPER).p;
	struct weir_notifier np = { .marked = true };

	p.np_min_time_between_cnps = 7;
	p.scale = 100;
	weir_notifier_take(&np, &p, START);
	np.marked = true;
	EXPECT_EQ(START + 700 * US, weir_notifier_wake_time(&np));
}

TEST_HARNESS_MAIN
