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

TEST_HARNESS_MAIN
