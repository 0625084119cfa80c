// SPDX-License-Identifier: GPL-2.0
/* Unit tests of swdcb's logic/, for cases that a guest would reach only by luck or slowly. */

#include <kselftest_harness.h>

#include "logic/frame.h"
#include "logic/pfc_rx.h"
#include "logic/pfc_tx.h"

#define PRIO		3
#define MS		NSEC_PER_MSEC
#define START		(1000 * MS)
#define STORM		BIT(SWDCB_EVENT_STORM)
#define RESTORED	BIT(SWDCB_EVENT_RESTORED)

/* At 512 Mb/s a quantum is a microsecond. */
static struct swdcb_config lossless_config(void)
{
	struct swdcb_config config;

	swdcb_config_init(&config);
	config.pfc = BIT(PRIO);
	config.tx.rate = 512000;
	swdcb_config_derive(&config);
	return config;
}

TEST(headroom_covers_a_round_trip)
{
	struct swdcb_config config = lossless_config();
	u32 near = config.headroom;

	config.delay = 5000;
	config.pfc_delay = 800;
	ASSERT_EQ(NULL, swdcb_config_derive(&config));
	EXPECT_EQ(near + 640000 + 100, config.headroom);
	EXPECT_EQ(config.limits[PRIO].xoff + config.headroom, config.limits[PRIO].overrun);

	config.tx.rate = UINT32_MAX;
	config.delay = 1000000;
	ASSERT_EQ(NULL, swdcb_config_derive(&config));
	EXPECT_EQ(SZ_1G, config.headroom);
}

TEST(indices_out_of_range_are_refused)
{
	struct swdcb_config config = lossless_config();
	struct dcb_app bad[] = {
		{ IEEE_8021QAZ_APP_SEL_DSCP, 8, 26 },
		{ IEEE_8021QAZ_APP_SEL_DSCP, 3, 64 },
		{ IEEE_8021QAZ_APP_SEL_ETHERTYPE, 3, 0x5ff },
		{ DCB_APP_SEL_PCP, 3, 16 },
		{ 0, 3, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, swdcb_apps_add(&config.apps, &bad[i]));

	config.tx.prio_tc[7] = 8;
	EXPECT_NE(NULL, swdcb_config_derive(&config));
	config = lossless_config();
	config.prio_buffer[7] = 8;
	EXPECT_NE(NULL, swdcb_config_derive(&config));
}

TEST(the_app_table_is_bounded)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_ANY, 1, 1 };
	struct swdcb_apps apps;

	swdcb_apps_init(&apps);
	for (; app.protocol <= SWDCB_MAX_APPS; app.protocol++)
		ASSERT_EQ(0, swdcb_apps_add(&apps, &app));
	EXPECT_EQ(-ENOSPC, swdcb_apps_add(&apps, &app));
	EXPECT_EQ(-ENOENT, swdcb_apps_del(&apps, &app));
}

TEST(the_most_exact_entry_wins)
{
	struct swdcb_headers frame = { .pcp = 7, .ethertype = ETH_P_IP, .dscp = 26, .port = 4791 };
	struct dcb_app entries[] = {
		{ DCB_APP_SEL_PCP, 5, 7 },
		{ IEEE_8021QAZ_APP_SEL_ETHERTYPE, 4, ETH_P_IP },
		{ IEEE_8021QAZ_APP_SEL_DGRAM, 3, 4791 },
		{ IEEE_8021QAZ_APP_SEL_DSCP, 1, 26 },
		{ IEEE_8021QAZ_APP_SEL_DSCP, 2, 26 },
	};
	struct swdcb_apps apps;

	swdcb_apps_init(&apps);
	EXPECT_EQ(7, swdcb_apps_match(&apps, &frame));
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		ASSERT_EQ(0, swdcb_apps_add(&apps, &entries[i]));
		EXPECT_EQ(entries[i].priority, swdcb_apps_match(&apps, &frame));
	}
}

/* Each selector but STREAM has an entry that matches this frame, with its own priority. */
static const struct swdcb_headers roce_frame = {
	.pcp = 7, .ethertype = ETH_P_IP, .dscp = 26, .port = 4791,
};

static const struct dcb_app roce_entries[] = {
	{ DCB_APP_SEL_PCP, 1, 7 },
	{ IEEE_8021QAZ_APP_SEL_ETHERTYPE, 2, ETH_P_IP },
	{ IEEE_8021QAZ_APP_SEL_ANY, 3, 4791 },
	{ IEEE_8021QAZ_APP_SEL_DGRAM, 4, 4791 },
	{ IEEE_8021QAZ_APP_SEL_DSCP, 5, 26 },
};

FIXTURE(trust) {
	struct swdcb_apps apps;
};

FIXTURE_SETUP(trust)
{
	struct dcb_app tcp = { IEEE_8021QAZ_APP_SEL_STREAM, 7, 4791 };

	swdcb_apps_init(&self->apps);
	ASSERT_EQ(0, swdcb_apps_add(&self->apps, &tcp));
	for (size_t i = 0; i < ARRAY_SIZE(roce_entries); i++)
		ASSERT_EQ(0, swdcb_apps_add(&self->apps, &roce_entries[i]));
}

FIXTURE_TEARDOWN(trust)
{
}

TEST_F(trust, the_first_selector_that_matches_wins)
{
	for (size_t i = 0; i < ARRAY_SIZE(roce_entries); i++) {
		for (size_t step = 1; step < ARRAY_SIZE(roce_entries); step++) {
			size_t next = (i + step) % ARRAY_SIZE(roce_entries);
			u8 order[] = { IEEE_8021QAZ_APP_SEL_STREAM, roce_entries[i].selector,
				       roce_entries[next].selector };

			ASSERT_EQ(0, swdcb_apps_trust(&self->apps, order, sizeof(order)));
			EXPECT_EQ(roce_entries[i].priority,
				  swdcb_apps_match(&self->apps, &roce_frame));
		}
	}
}

TEST_F(trust, an_empty_order_leaves_only_the_default)
{
	struct dcb_app fallback = { IEEE_8021QAZ_APP_SEL_ETHERTYPE, 6, 0 };
	u8 unused = IEEE_8021QAZ_APP_SEL_DSCP;

	ASSERT_EQ(0, swdcb_apps_trust(&self->apps, &unused, 0));
	EXPECT_EQ(0, swdcb_apps_match(&self->apps, &roce_frame));
	ASSERT_EQ(0, swdcb_apps_add(&self->apps, &fallback));
	EXPECT_EQ(6, swdcb_apps_match(&self->apps, &roce_frame));
}

TEST_F(trust, a_refused_order_changes_nothing)
{
	static const u8 unknown[] = { 0, IEEE_8021QAZ_APP_SEL_DSCP + 1, DCB_APP_SEL_PCP - 1 };
	struct swdcb_apps before = self->apps;
	u8 order[SWDCB_SELECTORS + 1];

	memset(order, DCB_APP_SEL_PCP, sizeof(order));
	EXPECT_EQ(-EINVAL, swdcb_apps_trust(&self->apps, order, sizeof(order)));
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		order[1] = unknown[i];
		EXPECT_EQ(-EINVAL, swdcb_apps_trust(&self->apps, order, 2));
	}
	EXPECT_EQ(before.nr_trusted, self->apps.nr_trusted);
	EXPECT_EQ(0, memcmp(before.trusted, self->apps.trusted, sizeof(before.trusted)));
}

TEST(ets_shares_bytes_and_saves_no_idle_time)
{
	struct swdcb_sched_config config = { .ets = 3, .share = { 25, 75 }, .prio_tc = { 0, 1 } };
	static const u32 size[] = { 9000, 100 };
	struct swdcb_sched sched = {};
	u64 sent[2] = {}, wake;

	for (int i = 0; i < 10000; i++)
		swdcb_sched_charge(&sched, &config, 0, size[0], START);
	for (int i = 0; i < 100000; i++) {
		int prio = swdcb_sched_pick(&sched, &config, 3, START, &wake);

		swdcb_sched_charge(&sched, &config, prio, size[prio], START);
		sent[prio] += size[prio];
	}
	EXPECT_EQ(25, (1000 * sent[0] / (sent[0] + sent[1]) + 5) / 10);
}

/* Receive the longest pause while packets wait. Return the watchdog's events. */
static u8 pause_at(struct swdcb_pfc_rx *pfc_rx, const struct swdcb_config *config, u64 now)
{
	swdcb_pfc_rx_handle_pause(pfc_rx, config, PRIO, SWDCB_MAX_QUANTA, now);
	return swdcb_pfc_rx_update(pfc_rx, config, PRIO, true, now) & (STORM | RESTORED);
}

TEST(only_an_unbroken_pause_is_a_storm)
{
	struct swdcb_config config = lossless_config();
	struct swdcb_pfc_rx pfc_rx = {};
	u64 now = START;

	for (; now < START + 2000 * MS; now += 66 * MS) {
		ASSERT_EQ(0, pause_at(&pfc_rx, &config, now));
		swdcb_pfc_rx_update(&pfc_rx, &config, PRIO, true, pfc_rx.meter.until);
	}
	for (int i = 0; i < 4; i++, now += 50 * MS)
		ASSERT_EQ(0, pause_at(&pfc_rx, &config, now));
	EXPECT_EQ(now, swdcb_pfc_rx_wake_time(&pfc_rx, &config.prio[PRIO], now - 1));
	EXPECT_EQ(STORM, pause_at(&pfc_rx, &config, now));
	EXPECT_EQ(SWDCB_PFC_DROP, swdcb_pfc_rx_verdict(&pfc_rx, &config.prio[PRIO], now));

	now = pfc_rx.meter.until;
	EXPECT_EQ(SWDCB_PFC_SEND, swdcb_pfc_rx_verdict(&pfc_rx, &config.prio[PRIO], now));
	EXPECT_EQ(0, swdcb_pfc_rx_update(&pfc_rx, &config, PRIO, false, now + 199 * MS) & RESTORED);
	EXPECT_EQ(RESTORED, swdcb_pfc_rx_update(&pfc_rx, &config, PRIO, false, now + 200 * MS));
}

static bool sends_frame(struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
			u32 level, u64 now)
{
	struct swdcb_usage usage = { .held[PRIO] = level };

	pfc_tx->frame_due = false;
	swdcb_pfc_tx_update(pfc_tx, config, PRIO, swdcb_usage_level(&usage, config, PRIO, 0), now);
	return pfc_tx->frame_due;
}

TEST(pfc_tx_has_hysteresis_and_repeats_its_pause)
{
	struct swdcb_config config = lossless_config();
	const struct swdcb_limits *limits = &config.limits[PRIO];
	struct swdcb_pfc_tx pfc_tx = {};

	/* With a shorter detection time, a progress report would be due first. */
	config.prio[PRIO].detect = 1000;
	EXPECT_FALSE(sends_frame(&pfc_tx, &config, limits->xoff - 1, START));
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, limits->xoff, START));
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, limits->xoff + config.headroom / 2, START));
	EXPECT_FALSE(sends_frame(&pfc_tx, &config, limits->xon + 1, START + 32 * MS));
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, limits->xon + 1, START + 33 * MS));
	EXPECT_TRUE(swdcb_pfc_tx_pausing(&pfc_tx));
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, limits->xon, START + 34 * MS));
	EXPECT_FALSE(swdcb_pfc_tx_pausing(&pfc_tx));
	EXPECT_EQ(TIME_NEVER, swdcb_pfc_tx_wake_time(&pfc_tx, &config, PRIO, START + 34 * MS));
}

TEST(a_buffer_that_drains_slowly_is_not_stalled)
{
	struct swdcb_config config = lossless_config();
	u32 full = config.limits[PRIO].buffer;
	struct swdcb_pfc_tx pfc_tx = {};
	u64 now;

	for (now = START; now < START + 2000 * MS; now += 199 * MS) {
		sends_frame(&pfc_tx, &config, full, now);
		ASSERT_FALSE(pfc_tx.stalled);
		swdcb_pfc_tx_note_progress(&pfc_tx, now);
	}
	pfc_tx.forwarding = true;
	sends_frame(&pfc_tx, &config, full, now + MS);
	EXPECT_FALSE(pfc_tx.stalled);

	pfc_tx.forwarding = false;
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, full, now + MS));
	EXPECT_TRUE(pfc_tx.stalled);
	EXPECT_FALSE(swdcb_pfc_tx_pausing(&pfc_tx));
}

/* Return the ms after which a full buffer that never moves is stalled, or -1 if it is not. */
static int ms_to_stall(u32 stall_timeout, u32 detect, bool forwarding)
{
	struct swdcb_config config = lossless_config();
	struct swdcb_pfc_tx pfc_tx = { .forwarding = forwarding };

	config.stall_timeout = stall_timeout;
	config.prio[PRIO].detect = detect;
	for (u64 now = START; now < START + 200000 * MS;
	     now = swdcb_pfc_tx_wake_time(&pfc_tx, &config, PRIO, now)) {
		sends_frame(&pfc_tx, &config, config.limits[PRIO].buffer, now);
		if (pfc_tx.stalled)
			return (now - START) / MS;
	}
	return -1;
}

TEST(the_stall_timeout_is_off_automatic_or_a_value)
{
	EXPECT_EQ(SWDCB_STALL_AUTO, lossless_config().stall_timeout);
	EXPECT_EQ(-1, ms_to_stall(SWDCB_STALL_OFF, 200, false));
	EXPECT_EQ(300, ms_to_stall(SWDCB_STALL_AUTO, 300, false));
	EXPECT_EQ(600, ms_to_stall(SWDCB_STALL_AUTO, 300, true));
	EXPECT_EQ(7, ms_to_stall(7, 200, false));
	EXPECT_EQ(65534, ms_to_stall(65534, 200, false));
	EXPECT_EQ(2 * 65534, ms_to_stall(65534, 200, true));
}

TEST(turning_the_stall_timeout_off_ends_a_stall)
{
	struct swdcb_config config = lossless_config();
	u32 full = config.limits[PRIO].buffer;
	struct swdcb_pfc_tx pfc_tx = {};

	sends_frame(&pfc_tx, &config, full, START);
	sends_frame(&pfc_tx, &config, full, START + 200 * MS);
	ASSERT_TRUE(pfc_tx.stalled);

	config.stall_timeout = SWDCB_STALL_OFF;
	EXPECT_TRUE(sends_frame(&pfc_tx, &config, full, START + 201 * MS));
	EXPECT_FALSE(pfc_tx.stalled);
	EXPECT_TRUE(swdcb_pfc_tx_pausing(&pfc_tx));
}

static bool padding_is_zero(const struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
			    u64 now)
{
	struct swdcb_pause pause = { .prios = BIT(PRIO), .quanta[PRIO] = SWDCB_MAX_QUANTA };
	static const u8 zeros[ETH_ZLEN - SWDCB_FRAME_LEN];
	u8 frame[ETH_ZLEN];

	pause.moved_ms[PRIO] = swdcb_pfc_tx_moved_ms(pfc_tx, config, PRIO, now);
	memset(frame, 0xa5, sizeof(frame));
	swdcb_frame_build(&pause, frame);
	return !memcmp(frame + SWDCB_FRAME_LEN, zeros, sizeof(zeros));
}

TEST(only_a_long_pause_in_which_packets_moved_has_a_report)
{
	struct swdcb_config config = lossless_config();
	struct swdcb_pfc_tx pfc_tx = {};

	swdcb_pfc_tx_note_progress(&pfc_tx, START - MS);
	sends_frame(&pfc_tx, &config, config.limits[PRIO].buffer, START);
	EXPECT_TRUE(padding_is_zero(&pfc_tx, &config, START));
	EXPECT_TRUE(padding_is_zero(&pfc_tx, &config, START + 100 * MS));

	swdcb_pfc_tx_note_progress(&pfc_tx, START + MS);
	EXPECT_TRUE(padding_is_zero(&pfc_tx, &config, START + 25 * MS - 1));
	EXPECT_FALSE(padding_is_zero(&pfc_tx, &config, START + 25 * MS));
	EXPECT_EQ(25, swdcb_pfc_tx_moved_ms(&pfc_tx, &config, PRIO, START + 25 * MS));
	EXPECT_EQ(0, swdcb_pfc_tx_moved_ms(&pfc_tx, &config, PRIO, START + 70000 * MS));
}

TEST(a_long_stall_leaves_no_more_lag_than_a_short_one)
{
	struct swdcb_shaper shaper = { .free_at = START, .busy = true };

	swdcb_shaper_set_busy(&shaper, false, START + 10 * MS);
	swdcb_shaper_set_busy(&shaper, true, START + 11 * MS);
	EXPECT_EQ(START + 11 * MS, shaper.free_at);
}

TEST(a_shared_buffer_pauses_with_any_headroom_and_one_threshold)
{
	struct swdcb_config config = lossless_config();
	struct swdcb_usage usage = {};

	config.shared = true;
	config.fixed_headroom = 1;
	config.prio[PRIO].xoff = 1000;
	EXPECT_EQ(NULL, swdcb_config_derive(&config));
	EXPECT_TRUE(swdcb_usage_add(&usage, &config, PRIO, 1500, SZ_16M));
	EXPECT_TRUE(swdcb_usage_level(&usage, &config, PRIO, SZ_16M).xoff);
	EXPECT_FALSE(swdcb_usage_add(&usage, &config, PRIO, 1500, SZ_16M));
}

TEST_HARNESS_MAIN
