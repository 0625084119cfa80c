// SPDX-License-Identifier: GPL-2.0
/*
 * When a route becomes longer, the shortest round trip is out of date, and the difference
 * looks like a queue. Every loss then passes for congestion, and the window stays small.
 *
 * A route gives itself away by its floor. Sample after sample is the same, whatever the
 * window does. A queue follows the window, or other flows' windows, and touches its lowest
 * point only now and then.
 */

#include "cc/dcqcn/route.h"

/* Routes change rarely, and a wrong shortest round trip lets a queue stand. So wait this long. */
#define ROUTE_TIME	NSEC_PER_SEC

/* So many samples must be at the floor, and those above it must never lead by MAX_MISSES. */
#define MIN_HITS	12
#define MAX_MISSES	8

/* A sample is at the floor if it is within one part in so many, or within the hosts' jitter. */
#define FLOOR_PARTS	256

/* The window must have changed by one part in so many. */
#define WINDOW_PARTS	4

#define FLOOR_SHIFT	4

static void start_watch(struct weir_route_watch *watch, const struct weir_cc *cc)
{
	*watch = (struct weir_route_watch) {
		.since		= cc->now,
		.floor		= min_t(u64, cc->rtt.latest >> FLOOR_SHIFT, U32_MAX),
		.least_window	= cc->window,
		.most_window	= cc->window,
		.hits		= 1,
	};
}

/* Has the round trip kept to its floor for long enough? The window may not have changed yet. */
bool weir_route_watch_is_steady(const struct weir_route_watch *watch, const struct weir_cc *cc)
{
	return watch->hits == MIN_HITS && cc->now - watch->since > ROUTE_TIME;
}

static bool route_is_longer(const struct weir_route_watch *watch, const struct weir_cc *cc)
{
	return weir_route_watch_is_steady(watch, cc) &&
	       watch->most_window - watch->least_window >= watch->least_window / WINDOW_PARTS;
}

/* There is a new sample. Return true if it completes the evidence for a longer route. */
bool weir_route_watch_sample(struct weir_route_watch *watch, const struct weir_cc *cc)
{
	u64 floor = (u64)watch->floor << FLOOR_SHIFT, rtt = cc->rtt.latest;
	u64 margin = max(floor / FLOOR_PARTS, weir_rtt_jitter(cc));

	if (!weir_rtt_may_overflow(cc) && !weir_rtt_shows_queue(cc, 8)) {
		watch->hits = 0;
		return false;
	}
	if (!watch->hits || rtt + margin < floor || watch->misses == MAX_MISSES) {
		start_watch(watch, cc);
		return false;
	}
	if (rtt > floor + margin) {
		watch->misses++;
		return false;
	}

	watch->hits += watch->hits < MIN_HITS;
	watch->misses -= watch->misses > 0;
	watch->least_window = min(watch->least_window, cc->window);
	watch->most_window = max(watch->most_window, cc->window);
	return route_is_longer(watch, cc);
}

/* The last sample is of a new route. Nothing is known of its capacity, so begin slow start. */
void weir_route_accept(struct weir_route_watch *watch, struct weir_window *w, struct weir_cc *cc)
{
	cc->rtt.min = cc->rtt.latest;
	watch->hits = 0;
	weir_window_restart(w);
}
