// SPDX-License-Identifier: GPL-2.0
/* swdcb's scheduler, under any classes, shares and rates. */

#include <math.h>

#include "logic/sched.h"
#include "seeded.h"

#define PACKETS		300
#define CREDIT		(250 * NSEC_PER_USEC)

static struct swdcb_schedule schedule;
static struct swdcb_sched sched;
static u32 longest;
static u64 now;

static void start(u8 ets)
{
	sched = (struct swdcb_sched){};
	schedule = (struct swdcb_schedule){ .ets = ets };
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		schedule.prio_tc[prio] = random_below(SWDCB_PRIOS);
	for (u32 left = ets ? 100 : 0; left;) {
		u32 tc = random_below(SWDCB_PRIOS), part = random_between(1, left);

		if (ets & BIT(tc)) {
			schedule.share[tc] += part;
			left -= part;
		}
	}
	assert(!swdcb_schedule_check(&schedule));
	longest = random_extreme(60, SZ_64K);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
}

/* Wait until one of @ready may send, and have it do so. Return its class. */
static int send_one(u8 ready, u32 bytes)
{
	u64 wake = TIME_NEVER;
	int prio = swdcb_sched_pick(&sched, &schedule, ready, now, &wake);

	if (prio < 0) {
		assert(wake > now && wake != TIME_NEVER);
		assert(swdcb_sched_pick(&sched, &schedule, ready, wake - 1, &wake) < 0);
		now = wake;
		prio = swdcb_sched_pick(&sched, &schedule, ready, now, &wake);
	}
	assert(prio >= 0 && ready & BIT(prio));
	swdcb_sched_charge(&sched, &schedule, prio, bytes, now);
	return schedule.prio_tc[prio];
}

/* A leaky bucket, in ns */
struct bucket {
	double ahead;
	u64 at;
};

static void pour(struct bucket *bucket, u32 rate, u32 bytes)
{
	if (!rate)
		return;

	bucket->ahead = fmax(bucket->ahead - (now - bucket->at), 0);
	bucket->at = now;
	assert(bucket->ahead <= CREDIT);
	/* Each charge is rounded down to a nanosecond. */
	bucket->ahead += bytes * 8e6 / rate - 1;
}

static void no_span_exceeds_a_rate(void)
{
	struct bucket port = {}, classes[SWDCB_PRIOS] = {};

	start(random_below(256));
	schedule.rate = random_extreme(0, U32_MAX);
	for (int tc = 0; tc < SWDCB_PRIOS; tc++)
		schedule.maxrate[tc] = random_extreme(0, U32_MAX);

	for (int i = 0; i < PACKETS; i++) {
		u32 bytes = random_between(60, longest);
		int tc = send_one(random_between(1, 255), bytes);

		pour(&port, schedule.rate, bytes);
		pour(&classes[tc], schedule.maxrate[tc], bytes);
		if (one_in(16))
			now += random_magnitude(0, NSEC_PER_SEC);
	}
}

static void a_backlog_fills_the_port(void)
{
	double bytes = 0;
	u64 began;

	start(random_below(256));
	schedule.rate = random_extreme(1, U32_MAX);
	began = now;
	for (int i = 0; i < PACKETS; i++) {
		u32 len = random_between(60, longest);

		send_one(random_between(1, 255), len);
		assert(bytes * 8e6 / schedule.rate >= now - began);
		bytes += len;
	}
}

/* Whoever was idle before, two busy classes' bytes stay in step with their shares. */
static void busy_classes_get_their_shares(void)
{
	u8 ready = random_between(1, 255), busy = 0;
	double work[SWDCB_PRIOS] = {};

	start(0xff);
	for (int i = 0; i < PACKETS / 4; i++)
		send_one(random_between(1, 255), random_between(60, longest));
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		if (ready & BIT(prio) && schedule.share[schedule.prio_tc[prio]])
			busy |= BIT(schedule.prio_tc[prio]);

	for (int i = 0; i < PACKETS; i++) {
		u32 bytes = random_between(60, longest);
		int tc = send_one(ready, bytes);

		if (!(busy & BIT(tc)))
			continue;
		work[tc] += (double)bytes / schedule.share[tc];
		for (int other = 0; other < SWDCB_PRIOS; other++)
			assert(!(busy & BIT(other)) ||
			       work[tc] - work[other] <= (longest + PACKETS) *
			       (1.0 / schedule.share[tc] + 1.0 / schedule.share[other]));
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
