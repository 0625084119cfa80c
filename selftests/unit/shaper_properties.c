// SPDX-License-Identifier: GPL-2.0
/* Properties of swdcb's shapers, as the scheduler uses them for a port's rate and a maxrate. */

#include <stdlib.h>

#include "logic/sched.h"
#include "seeded.h"

#define SLOWEST		10000		/* kb/s */
#define FASTEST		800000000
#define MAX_SLACK	(20 * NSEC_PER_USEC)
#define SHORTEST	60
#define FRAMES		2000
#define BURSTS		8

/* Each of these priorities is in the class of the same number. */
#define BULK		0
#define PRIO		1

static struct swdcb_sched_config config;
static struct swdcb_sched sched;
static u32 rate, shortest, longest;
static u64 now, wake;

/* In ns, rounded down */
static u64 wire_time(u64 bytes, u32 kbps)
{
	return bytes * 8 * NSEC_PER_MSEC / kbps;
}

static u64 bytes_in(u64 time)
{
	return time * rate / (8 * NSEC_PER_MSEC);
}

static void choose_rate(void)
{
	sched = (struct swdcb_sched){};
	config = (struct swdcb_sched_config){ .prio_tc[PRIO] = PRIO };
	rate = random_extreme(SLOWEST, FASTEST);
	if (one_in(2))
		config.rate = rate;
	else
		config.maxrate[PRIO] = rate;
	shortest = SHORTEST;
	longest = random_extreme(shortest, SZ_64K);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
}

static int pick(u8 ready)
{
	wake = TIME_NEVER;
	return swdcb_sched_pick(&sched, &config, ready, now, &wake);
}

static u32 send_frame(int prio)
{
	u32 bytes = random_between(shortest, longest);

	swdcb_sched_charge(&sched, &config, prio, bytes, now);
	return bytes;
}

/* A frame may leave if, and only if, those before it have had their time but for the slack. */
static void send_backlog(void)
{
	u64 began = now, bytes = 0;

	for (int frames = 0; frames < FRAMES;) {
		u64 due = began + wire_time(bytes, rate);
		int prio = pick(BIT(PRIO));

		assert((prio == PRIO) == (now + sched.slack >= due));
		if (prio == PRIO) {
			bytes += send_frame(prio);
			frames++;
			continue;
		}
		assert(wake == due);
		if (one_in(2))
			now = max(now, due - sched.slack - random_below(2));
		else
			now = due + (one_in(64) ? random_extreme(0, SWDCB_MAX_LAG) : 0);
	}
}

static void a_backlog_takes_exactly_its_time(void)
{
	choose_rate();
	send_backlog();
}

static void no_frame_is_earlier_than_the_slack(void)
{
	choose_rate();
	sched.slack = random_extreme(1, MAX_SLACK);
	send_backlog();
}

/* Send all that may leave at once, and check that this makes up for @lag ns. */
static void expect_lag(u64 lag)
{
	u64 bytes = 0;

	while (pick(BIT(PRIO)) == PRIO)
		bytes += send_frame(PRIO);
	/* Earlier frames may have left a fraction of a nanosecond. */
	assert(llabs((long long)(wake + lag) - (long long)(now + wire_time(bytes, rate))) <= 1);
}

static void start_bursts(void)
{
	choose_rate();
	/* With shorter frames, a fast link would need too many to catch up. */
	shortest = max_t(u64, shortest, bytes_in(SWDCB_MAX_LAG) / FRAMES);
	longest = max(longest, shortest);
	expect_lag(0);
}

static void idle_time_earns_nothing(void)
{
	start_bursts();
	for (int i = 0; i < BURSTS; i++) {
		u64 end = wake;

		/* An rxq finds itself empty as its last frame begins, and an egress as it ends. */
		now = random_extreme(now, end);
		assert(pick(0) < 0 && wake == TIME_NEVER);
		now = end + random_magnitude(0, 100 * NSEC_PER_SEC);
		expect_lag(0);
	}
}

/* Return the lag that the shaper may make up for. */
static u64 wake_late(void)
{
	u64 late = random_magnitude(0, one_in(2) ? 2 * SWDCB_MAX_LAG : NSEC_PER_SEC);

	now = wake + late;
	return min_t(u64, late, SWDCB_MAX_LAG);
}

static void a_late_timer_is_made_up_for_within_a_bound(void)
{
	start_bursts();
	for (int i = 0; i < BURSTS; i++)
		expect_lag(wake_late());
}

/* The sender has one frame queued when the timer is late, and more after an @idle time. */
static void refill_after(u64 idle)
{
	const struct swdcb_shaper *shaper = config.rate ? &sched.link : &sched.tc[PRIO];
	u64 lag = wake_late(), spent;

	assert(pick(BIT(PRIO)) == PRIO);
	send_frame(PRIO);
	spent = shaper->free_at - (now - lag);
	assert(pick(0) < 0);
	now += idle + (spent - min(spent, lag));
	expect_lag(lag - min(lag, spent + idle));
}

static void a_sender_that_refills_at_once_keeps_the_lag(void)
{
	start_bursts();
	for (int i = 0; i < BURSTS; i++)
		refill_after(0);
}

static void the_lag_shrinks_by_the_idle_time(void)
{
	start_bursts();
	for (int i = 0; i < BURSTS; i++)
		refill_after(random_magnitude(1, 2 * SWDCB_MAX_LAG));
}

/*
 * The class is strict, or has a share above its maxrate. It waits for one bulk frame, or
 * under ETS for a few, and makes up for that wait as long as it is within SWDCB_MAX_LAG.
 */
static void a_class_gets_its_maxrate_beside_bulk_traffic(void)
{
	u64 sent[2] = {}, began, wait;
	int waits_for = 1;
	u32 maxrate;

	choose_rate();
	maxrate = random_between(rate / 50, rate / 2);
	config.rate = rate;
	config.maxrate[PRIO] = maxrate;
	if (one_in(2)) {
		config.ets = BIT(BULK) | BIT(PRIO);
		config.share[BULK] = 25;
		config.share[PRIO] = 75;
		waits_for = 4;
	}
	longest = min_t(u64, longest, bytes_in(SWDCB_MAX_LAG / waits_for));
	wait = wire_time(waits_for * longest, rate) + 2;

	for (began = now; sent[BULK] + sent[PRIO] < FRAMES * longest / 2;) {
		u64 due = began + wire_time(sent[PRIO], maxrate);
		int prio = pick(BIT(BULK) | BIT(PRIO));

		if (prio < 0) {
			now = wake;
			continue;
		}
		assert(now <= due + wait);
		assert(prio == BULK || now >= due);
		/* The bulk traffic takes all the rest. */
		assert(now == began + wire_time(sent[BULK] + sent[PRIO], rate));
		sent[prio] += send_frame(prio);
	}
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(a_backlog_takes_exactly_its_time, 200),
		PROPERTY(no_frame_is_earlier_than_the_slack, 200),
		PROPERTY(idle_time_earns_nothing, 500),
		PROPERTY(a_late_timer_is_made_up_for_within_a_bound, 200),
		PROPERTY(a_sender_that_refills_at_once_keeps_the_lag, 200),
		PROPERTY(the_lag_shrinks_by_the_idle_time, 200),
		PROPERTY(a_class_gets_its_maxrate_beside_bulk_traffic, 200),
		{}
	};

	return check_properties(properties);
}
