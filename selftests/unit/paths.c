// SPDX-License-Identifier: GPL-2.0
/* Congestion control and recovery together, on simulated paths. */

#include <kselftest_harness.h>

#include "proto/advice.h"
#include "sim.h"

/* The harness's 30 s would test how busy the host is. The lab has a limit of its own. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	3600

#define KB	1024

static int percent(double share)
{
	return share * 100;
}

/*
 * For a rate that depends on a few chance events. Return the mean of @used, and the worst
 * of @least and @failed.
 */
static struct sim_result simulate_runs(unsigned int runs, struct sim_setup setup)
{
	struct sim_result all = { .least = 1 };

	for (setup.seed = 0; setup.seed < runs; setup.seed++) {
		struct sim_result one = simulate(&setup);

		all.used += one.used / runs;
		all.least = min(all.least, one.least);
		all.failed = max(all.failed, one.failed);
	}
	return all;
}

FIXTURE(reliable) {};

FIXTURE_VARIANT(reliable) {
	enum sim_work work;
};

FIXTURE_VARIANT_ADD(reliable, send) { SIM_SEND };
FIXTURE_VARIANT_ADD(reliable, read) { SIM_READ };

FIXTURE_SETUP(reliable)
{
}

FIXTURE_TEARDOWN(reliable)
{
}

TEST_F(reliable, an_incast_is_fair_and_full)
{
	struct sim_setup setup = {
		.work = variant->work, .flows = 8, .mbps = 200, .rtt_us = 60, .buffer = 256 * KB,
		.red = true, .settle_ms = 300, .measure_ms = 1500,
	};
	struct sim_result marking = simulate(&setup), dropping;

	EXPECT_GE(percent(marking.used), 90);
	EXPECT_GE(percent(marking.jain), 98);
	/* RED marks everything from 128 KB on. */
	EXPECT_LE((int)marking.queue, 112 * KB);

	setup.red = false;
	dropping = simulate(&setup);
	EXPECT_GE(percent(dropping.used), 90);
	EXPECT_LE(percent(dropping.dropped), 1);
	EXPECT_GE(percent(dropping.least), 25);
}

TEST_F(reliable, delay_keeps_a_deep_buffer_short_where_computing_is_free)
{
	struct sim_result result = simulate(&(struct sim_setup) {
		.work = variant->work, .flows = 4, .mbps = 1000, .rtt_us = 1000,
		.buffer = 4096 * KB, .burst_time = NSEC_PER_USEC, .settle_ms = 200,
		.measure_ms = 300,
	});

	EXPECT_GE(percent(result.used), 90);
	EXPECT_GE(percent(result.jain), 95);
	EXPECT_LE((int)result.queue, 48 * KB);
}

TEST_F(reliable, only_holes_are_resent_unless_told_otherwise)
{
	struct sim_setup setup = {
		.work = variant->work, .flows = 1, .mbps = 500, .rtt_us = 250, .buffer = 4096 * KB,
		.loss = 0.01, .settle_ms = 20, .measure_ms = 10000,
	};
	struct sim_result selective = simulate(&setup), go_back_n;

	setup.go_back_n = true;
	setup.measure_ms = 500;
	go_back_n = simulate(&setup);
	EXPECT_GE(percent(selective.used), 80);
	EXPECT_LE(percent(selective.resent), 2);
	EXPECT_GE(percent(go_back_n.resent), percent(selective.resent) + 5);
}

TEST_F(reliable, an_ordinary_peer_costs_no_more_than_going_back)
{
	struct sim_setup setup = {
		.work = variant->work, .flows = 1, .mbps = 500, .rtt_us = 250, .buffer = 4096 * KB,
		.loss = 0.02, .ordinary_peer = true, .settle_ms = 20, .measure_ms = 1000,
	};
	struct sim_result trying = simulate(&setup);

	setup.go_back_n = true;
	EXPECT_GE(percent(trying.used), percent(simulate(&setup).used) - 5);
	EXPECT_LE(trying.advice, 2 * WEIR_MAX_ASKS);
}

TEST_F(reliable, nor_does_a_long_lossy_path)
{
	struct sim_setup setup = {
		.work = variant->work, .flows = 1, .mbps = 1000, .rtt_us = 2000,
		.buffer = 4096 * KB, .loss = 0.01, .settle_ms = 500, .measure_ms = 1500,
	};
	struct sim_result selective = simulate_runs(2, setup);

	setup.go_back_n = true;
	EXPECT_GE(percent(selective.used), percent(simulate_runs(2, setup).used) - 3);
}

/* One flow must get @least per cent of the path. */
#define EXPECT_USED(least, ...) do {								\
	struct sim_result result = simulate_runs(2, (struct sim_setup) {			\
		.work = variant->work, .flows = 1, __VA_ARGS__					\
	});											\
												\
	EXPECT_GE(percent(result.used), least);							\
	EXPECT_EQ(0, result.failed);								\
} while (0)

TEST_F(reliable, random_loss_costs_little_on_a_long_path)
{
	EXPECT_USED(70, .mbps = 100, .rtt_us = 50000, .buffer = 256 * KB, .loss = 0.01,
		    .settle_ms = 4000, .measure_ms = 4000);
	EXPECT_USED(80, .mbps = 100, .rtt_us = 5000, .buffer = 256 * KB, .loss = 0.01, .message = 4,
		    .settle_ms = 500, .measure_ms = 1000);
	EXPECT_USED(80, .mbps = 25000, .line_mbps = 25000, .rtt_us = 1000, .buffer = 1024 * KB,
		    .loss = 0.001, .mtu_shift = 12, .burst_time = NSEC_PER_USEC, .settle_ms = 50,
		    .measure_ms = 20);
}

/* One QP in twenty loses a packet before it has measured a round trip. 1 % may be slow. */
TEST_F(reliable, even_if_it_comes_at_once)
{
	int slow = 0;

	for (unsigned int seed = 0; seed < 400; seed++)
		slow += simulate(&(struct sim_setup) {
			.work = variant->work, .flows = 1, .mbps = 100, .rtt_us = 10000,
			.buffer = 256 * KB, .loss = 0.01, .seed = seed, .settle_ms = 400,
			.measure_ms = 300,
		}).used < 0.5;
	EXPECT_LE(slow, 4);
}

TEST_F(reliable, so_does_reordering)
{
	EXPECT_USED(80, .mbps = 100, .rtt_us = 10000, .bond_rtt_us = 20000, .buffer = 1024 * KB,
		    .settle_ms = 1000, .measure_ms = 1000);
	EXPECT_USED(80, .mbps = 100, .rtt_us = 200, .bond_rtt_us = 400, .buffer = 1024 * KB,
		    .loss = 0.001, .settle_ms = 200, .measure_ms = 500);
	EXPECT_USED(80, .mbps = 100, .rtt_us = 10000, .disorder = 0.01, .buffer = 1024 * KB,
		    .settle_ms = 1000, .measure_ms = 1000);
}

TEST_F(reliable, a_new_route_is_soon_filled)
{
	EXPECT_USED(80, .mbps = 50, .rtt_us = 200, .new_rtt_us = 30000, .buffer = 1024 * KB,
		    .settle_ms = 500, .recover_ms = 4000, .measure_ms = 1000);
	EXPECT_USED(80, .mbps = 200, .rtt_us = 10000, .new_rtt_us = 14000, .buffer = 1024 * KB,
		    .loss = 0.005, .settle_ms = 500, .recover_ms = 3000, .measure_ms = 1000);
	EXPECT_USED(80, .mbps = 50, .rtt_us = 30000, .new_rtt_us = 200, .buffer = 256 * KB,
		    .loss = 0.001, .settle_ms = 1000, .recover_ms = 500, .measure_ms = 500);
}

TEST_F(reliable, and_the_old_one_after_an_outage)
{
	EXPECT_USED(50, .mbps = 40, .rtt_us = 50000, .buffer = 1024 * KB, .settle_ms = 2000,
		    .stall_ms = 1000, .recover_ms = 1300, .measure_ms = 200);
	EXPECT_USED(50, .mbps = 200, .rtt_us = 10000, .buffer = 256 * KB, .settle_ms = 300,
		    .stall_ms = 2200, .recover_ms = 1300, .measure_ms = 200);
}

TEST_F(reliable, nothing_depends_on_advice)
{
	EXPECT_USED(10, .mbps = 100, .rtt_us = 500, .buffer = 256 * KB, .loss = 0.01,
		    .loses_advice = true, .settle_ms = 200, .recover_ms = 200, .measure_ms = 2000);
}

TEST_F(reliable, a_deep_buffer_holds_one_product_at_most)
{
	struct sim_result result = simulate(&(struct sim_setup) {
		.work = variant->work, .flows = 1, .mbps = 500, .rtt_us = 10000,
		.buffer = 65536 * KB, .max_rd_atomic = 16, .settle_ms = 200, .measure_ms = 2000,
	});

	EXPECT_GE(percent(result.used), 90);
	EXPECT_LE((int)result.queue, 700 * KB);
}

TEST_F(reliable, a_stall_fails_no_qp)
{
	for (int keeps = 0; keeps <= 1; keeps++) {
		struct sim_result result = simulate_runs(5, (struct sim_setup) {
			.work = variant->work, .flows = 8, .mbps = 100, .rtt_us = 200,
			.buffer = 128 * KB, .settle_ms = 200, .stall_ms = 1500,
			.stall_keeps = keeps, .measure_ms = 1000,
		});

		EXPECT_EQ(0, result.failed);
		EXPECT_GE(percent(result.used), 70);
		EXPECT_GE(percent(result.least), 10);
	}
}

TEST_F(reliable, nor_do_a_thousand_that_start_at_once)
{
	struct sim_result result = simulate(&(struct sim_setup) {
		.work = variant->work, .flows = 1000, .mbps = 100, .rtt_us = 50, .buffer = 128 * KB,
		.message = 16, .messages = 1, .max_rd_atomic = 16, .measure_ms = 5000,
	});

	EXPECT_EQ(0, result.failed);
	EXPECT_EQ(1000, result.finished);
}

/* The buffer stays full for seconds, and drops about half of the retries. */
TEST_F(reliable, nor_does_a_crowd_on_a_slow_link)
{
	for (unsigned int run = 0; run < 64; run++)
		EXPECT_EQ(0, simulate(&(struct sim_setup) {
			.work = variant->work, .flows = 100 + run / 4 * 4, .mbps = 10,
			.rtt_us = 50 + run % 4 * 7, .buffer = 256 * KB, .message = 4,
			.seed = run % 4, .burst_time = NSEC_PER_USEC, .measure_ms = 6000,
		}).failed);
}

static void check_point(struct __test_metadata *_metadata, struct sim_setup setup)
{
	u32 full_ms;
	struct sim_result result;

	setup.mtu_shift = setup.mbps > 100 ? 12 : 10;
	setup.message = setup.flows > 16 ? 4 : 32;
	setup.buffer = max(setup.mbps * setup.rtt_us / 32, 256U << setup.mtu_shift);
	full_ms = (setup.rtt_us + setup.buffer * 8 / setup.mbps) / 1000;
	setup.settle_ms = 60 * full_ms;
	/* One of many flows may lose a packet twice, and then rightly waits for 200 ms. */
	setup.measure_ms = max(40 * full_ms, setup.flows > 16 && !setup.red ? 750 : 300);

	result = simulate(&setup);
	EXPECT_TRUE(result.used >= 0.8 && result.least >= 0.02 && !result.failed)
		TH_LOG("%u Mb/s, %u us, %d flows, red %d: used %.2f, least %.2f, %d failed",
		       setup.mbps, setup.rtt_us, setup.flows, setup.red, result.used,
		       result.least, result.failed);
}

TEST_F(reliable, any_path_is_filled)
{
	static const u32 rtts[] = { 50, 2000, 50000 }, flows[] = { 1, 12, 128 };

	for (u32 mbps = 10; mbps <= 1000; mbps *= 10)
		for (int i = 0; i < 18; i++)
			check_point(_metadata, (struct sim_setup) {
				.work = variant->work, .mbps = mbps, .rtt_us = rtts[i % 3],
				.flows = flows[i / 3 % 3], .red = i / 9,
			});
}

TEST(reads_recover_from_responders_that_ignore_some_repeats)
{
	for (unsigned int kind = 0; kind < 16; kind++) {
		/* Heavy loss may pass for congestion for seconds on end. */
		struct sim_result result = simulate_runs(kind & 1 ? 6 : 1, (struct sim_setup) {
			.work = SIM_READ, .flows = 1, .mbps = 500, .rtt_us = 250,
			.buffer = 4096 * KB, .loss = kind & 1 ? 0.05 : 0.01, .ordinary_peer = true,
			.repeats = kind & 2 ? SIM_TO_THE_END : SIM_NO_EARLIER,
			.go_back_n = kind & 4, .max_rd_atomic = kind & 8 ? 16 : 1,
			.settle_ms = 500, .measure_ms = 200,
		});

		EXPECT_TRUE(!result.failed && result.least > 0 &&
			    percent(result.used) >= (kind & 1 ? 8 : 40))
			TH_LOG("kind %u: used %.2f, %d failed", kind, result.used, result.failed);
	}
}

TEST(datagrams_hold_a_marking_bottleneck)
{
	struct sim_result result = simulate(&(struct sim_setup) {
		.work = SIM_DATAGRAMS, .flows = 2, .mbps = 200, .rtt_us = 50, .buffer = 256 * KB,
		.red = true, .settle_ms = 200, .measure_ms = 600,
	});

	EXPECT_GE(percent(result.used), 85);
	EXPECT_EQ(0, percent(result.dropped));
}

/* The simulation itself asserts that all is executed and placed once, in order. */
TEST(any_mix_survives_any_mishap)
{
	for (unsigned int seed = 0; seed < 256; seed++) {
		struct sim_result result = simulate(&(struct sim_setup) {
			.work = SIM_MIXED, .flows = 1, .mbps = 200, .rtt_us = 200,
			.buffer = 64 * KB, .red = seed & 1, .loss = seed & 2 ? 0.1 : 0.01,
			.disorder = seed & 4 ? 0.05 : 0, .go_back_n = seed & 8,
			.ordinary_peer = seed & 16, .ooo_limit = seed & 32 ? 5 : 0,
			.max_rd_atomic = 1 << (seed >> 6) * 2,
			.repeats = seed & 16 ? seed % 3 : SIM_ANY_PART,
			.changing = seed % 5 / 4.0, .bond_rtt_us = seed % 7 ? 0 : 500,
			.messages = 200, .measure_ms = 60000, .seed = seed,
		});

		ASSERT_TRUE(!result.failed && result.finished)
			TH_LOG("seed %u", seed);
	}
}

TEST_HARNESS_MAIN
