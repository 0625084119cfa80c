// SPDX-License-Identifier: GPL-2.0
/* The window must survive any order of events, since the peer chooses the order. */

#include "cc/window.h"
#include "seeded.h"

#define STEPS		200
#define LONGEST_RTT	(600 * NSEC_PER_SEC)

static struct weir_window w;
static u64 now, path_rtt;

static void start(void)
{
	weir_window_start(&w, one_in(2) ? WEIR_WINDOW_INITIAL : WEIR_WINDOW_BASE);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
	path_rtt = random_magnitude(0, LONGEST_RTT / 4);
}

static void acknowledge(void)
{
	u32 size = w.size, exact = w.exact;
	bool busy = !one_in(4);

	weir_window_acked(&w, random_extreme(1, 2 * WEIR_WINDOW_MAX), busy);
	assert(busy ? w.exact >= exact && w.size <= 2 * size + 1 : w.exact == exact);
}

static void meet_trouble(void)
{
	static void (*const cuts[])(struct weir_window *w) = {
		weir_window_trim, weir_window_drain, weir_window_marked, weir_window_halve,
		weir_window_collapse,
	};
	u32 exact = w.exact;
	int kind = random_below(5);

	if (one_in(2))
		weir_window_lost(&w, random_extreme(1, WEIR_WINDOW_MAX));
	cuts[kind](&w);
	assert(w.exact && w.exact <= exact);
	assert(cuts[kind] != weir_window_collapse || (w.size == 1 && w.free_at <= now));
}

static void sample(void)
{
	u32 exact = w.exact;

	if (one_in(32))
		path_rtt = random_magnitude(0, LONGEST_RTT / 4);
	weir_window_sample(&w, path_rtt + (one_in(4) ? random_magnitude(0, 3 * path_rtt) : 0), now);
	assert(w.exact <= exact && w.min_rtt && w.min_rtt <= w.rtt);
}

/* A run is exactly as long as if its packets had been allowed one by one. */
static void send_run(void)
{
	u32 most = random_magnitude(1, 32), allowed, singly = 0;
	bool blind = one_in(4);
	struct weir_window alone;

	now = max(now, w.free_at) + random_extreme(0, 2 * WEIR_WINDOW_BURST_TIME);
	for (alone = w; singly < most && alone.free_at <= now; singly++)
		weir_window_charge(&alone, 1, blind, now);

	allowed = weir_window_allowance(&w, most, blind, now);
	weir_window_charge(&w, allowed, blind, now);
	assert(allowed == singly && w.free_at == alone.free_at);
	/* Or the peer might give up. */
	assert(w.free_at <= now + NSEC_PER_SEC / 2);
}

static void every_event_keeps_it_in_bounds(void)
{
	u32 trouble = random_magnitude(2, 100);

	start();
	for (int i = 0; i < STEPS; i++) {
		now += random_magnitude(0, path_rtt);
		if (one_in(trouble))
			meet_trouble();
		else if (one_in(3))
			sample();
		else if (one_in(3))
			send_run();
		else
			acknowledge();

		assert(w.size >= 1 && w.size <= WEIR_WINDOW_MAX);
		assert(weir_window_burst(&w) >= 1 && weir_window_burst(&w) <= max(w.size / 2, 1U));
	}
}

/* After any history, and on a route that may be longer than the old one */
static void a_clean_path_opens_it_fully(void)
{
	u64 rtt = random_magnitude(NSEC_PER_MSEC, NSEC_PER_SEC);

	every_event_keeps_it_in_bounds();
	for (int trips = 0; w.size < WEIR_WINDOW_MAX; trips++) {
		assert(trips < 20000);
		now += rtt;
		weir_window_sample(&w, rtt, now);
		weir_window_acked(&w, w.size, true);
	}
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(every_event_keeps_it_in_bounds, 2000),
		PROPERTY(a_clean_path_opens_it_fully, 500),
		{}
	};

	return check_properties(properties);
}
