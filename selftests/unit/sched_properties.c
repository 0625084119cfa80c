// SPDX-License-Identifier: GPL-2.0
/* Properties of swdcb's scheduler, under random classes, shares and rates. */

#include <math.h>

#include "logic/sched.h"
#include "seeded.h"

#define PACKETS		300

static struct swdcb_sched_config config;
static struct swdcb_sched sched;
static u32 longest;
static u64 now;

static void choose_config(u8 ets)
{
	sched = (struct swdcb_sched){};
	config = (struct swdcb_sched_config){ .ets = ets };
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		config.prio_tc[prio] = random_below(SWDCB_PRIOS);
	for (u32 left = ets ? 100 : 0; left;) {
		u32 tc = random_below(SWDCB_PRIOS), part = random_between(1, left);

		if (ets & BIT(tc)) {
			config.share[tc] += part;
			left -= part;
		}
	}
	assert(!swdcb_sched_check_config(&config));
	longest = random_extreme(60, SZ_64K);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
}

/* Advance the clock until a priority in @ready may send, and send. Return its class. */
static int send_one(u8 ready, u32 bytes)
{
	u64 wake = TIME_NEVER;
	int prio = swdcb_sched_pick(&sched, &config, ready, now, &wake);

	/* Each class's maxrate, and the port's rate, may give a time to try again. */
	for (int waits = 0; prio < 0 && waits <= SWDCB_PRIOS; waits++) {
		assert(wake > now && wake != TIME_NEVER);
		assert(swdcb_sched_pick(&sched, &config, ready, wake - 1, &wake) < 0);
		now = wake;
		wake = TIME_NEVER;
		prio = swdcb_sched_pick(&sched, &config, ready, now, &wake);
	}
	assert(prio >= 0 && ready & BIT(prio));
	swdcb_sched_charge(&sched, &config, prio, bytes, now);
	return config.prio_tc[prio];
}

/* A leaky bucket, in ns */
struct bucket {
	double ahead;
	u64 at;
};

static void charge_bucket(struct bucket *bucket, u32 rate, u32 bytes)
{
	if (!rate)
		return;

	bucket->ahead = fmax(bucket->ahead - (now - bucket->at), 0);
	bucket->at = now;
	/* The schedule is rounded to a nanosecond, and so is this sum of doubles. */
	assert(bucket->ahead <= 250 * NSEC_PER_USEC + 2);
	bucket->ahead += bytes * 8e6 / rate;
}

static void no_span_exceeds_a_rate(void)
{
	struct bucket port = {}, classes[SWDCB_PRIOS] = {};

	choose_config(random_below(256));
	config.rate = random_extreme(0, U32_MAX);
	for (int tc = 0; tc < SWDCB_PRIOS; tc++)
		config.maxrate[tc] = random_extreme(0, U32_MAX);

	for (int i = 0; i < PACKETS; i++) {
		u32 bytes = random_between(60, longest);
		int tc = send_one(random_between(1, 255), bytes);

		charge_bucket(&port, config.rate, bytes);
		charge_bucket(&classes[tc], config.maxrate[tc], bytes);
		if (one_in(16))
			now += random_magnitude(0, NSEC_PER_SEC);
	}
}

static void a_backlog_fills_the_port(void)
{
	double bytes = 0;
	u64 began;

	choose_config(random_below(256));
	config.rate = random_extreme(1, U32_MAX);
	began = now;
	for (int i = 0; i < PACKETS; i++) {
		u32 len = random_between(60, longest);

		send_one(random_between(1, 255), len);
		assert(bytes * 8e6 / config.rate >= now - began);
		bytes += len;
	}
}

/* Busy classes send in proportion to their shares, whichever of them was idle before. */
static void busy_classes_get_their_shares(void)
{
	u8 ready = random_between(1, 255), busy = 0;
	double work[SWDCB_PRIOS] = {};

	choose_config(0xff);
	for (int i = 0; i < PACKETS / 4; i++)
		send_one(random_between(1, 255), random_between(60, longest));
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		if (ready & BIT(prio) && config.share[config.prio_tc[prio]])
			busy |= BIT(config.prio_tc[prio]);

	for (int i = 0; i < PACKETS; i++) {
		u32 bytes = random_between(60, longest);
		int tc = send_one(ready, bytes);

		if (!(busy & BIT(tc)))
			continue;
		work[tc] += (double)bytes / config.share[tc];
		for (int other = 0; other < SWDCB_PRIOS; other++)
			assert(!(busy & BIT(other)) ||
			       work[tc] - work[other] <= (longest + PACKETS) *
			       (1.0 / config.share[tc] + 1.0 / config.share[other]));
	}
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(no_span_exceeds_a_rate, 500),
		PROPERTY(a_backlog_fills_the_port, 500),
		PROPERTY(busy_classes_get_their_shares, 500),
		{}
	};

	return check_properties(properties);
}
