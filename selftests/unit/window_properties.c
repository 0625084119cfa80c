// SPDX-License-Identifier: GPL-2.0
/* Each algorithm must survive any order of events, since the peer chooses the order. */

#include "cc/flow.h"
#include "seeded.h"
#include "settings.h"

#define STEPS		200
#define LONGEST_RTT	(600 * NSEC_PER_SEC)
#define MAX_SPEED	(U32_MAX / 1000)	/* Mb/s */

static const struct weir_cc_ops *const algorithms[] = {
	&weir_auto_ops, &weir_paper_ops, &weir_connectx_ops, &weir_timely_ops,
};

#define NR_ALGORITHMS	(sizeof(algorithms) / sizeof(*algorithms))

static struct weir_cc_params params, *settings = &params;
static struct weir_cc_flow flow;
static u64 now, path_rtt;

static void start(void)
{
	params = (struct weir_cc_params){};
	weir_cc_load_algorithm(&params, algorithms[random_below(NR_ALGORITHMS)]);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
	path_rtt = random_magnitude(0, LONGEST_RTT / 4);

	flow = (struct weir_cc_flow){};
	flow.cc.line_rate = 1000 * random_extreme(1, MAX_SPEED);
	flow.cc.mtu = 256 << random_below(5);
	flow.cc.reliable = true;
	flow.cc.ecn = !one_in(4);
	weir_cc_start(&flow, &settings, random_extreme(WEIR_MIN_BURST_TIME, WEIR_MAX_BURST_TIME),
		      now);
}

static void change_settings(void)
{
	const struct weir_cc_param *own = params.ops->params;
	const struct setting *s = &all_settings[random_below(NR_SETTINGS)];

	if (one_in(8))
		weir_cc_load_algorithm(&params, algorithms[random_below(NR_ALGORITHMS)]);
	else if (!own)
		*field_of(&params, s) = random_extreme(s->least, s->most);
	else
		for (int i = 0; own[i].name; i++)
			params.values[i] = random_extreme(own[i].min, own[i].max);
	weir_cc_rate(&flow, now);
}

/* The peer answers @packets, which gives the sample @rtt unless that is 0. */
static void deliver(u32 packets, u64 rtt, bool window_limited)
{
	u64 in_flight = flow.cc.sent - flow.cc.delivered;

	if (packets > in_flight)
		weir_cc_count_new(&flow, packets - in_flight, (packets - in_flight) * flow.cc.mtu);
	if (rtt)
		weir_rtt_add_sample(&flow.cc.rtt, rtt);
	weir_cc_acked(&flow, packets, rtt, window_limited, now);
	if (rtt)
		weir_cc_timing_begins(&flow);
}

static void acknowledge(void)
{
	u32 size = flow.window, exact = flow.cc.window;
	bool limited = !one_in(4);

	deliver(random_extreme(1, 2 * WEIR_WINDOW_MAX), 0, limited);
	assert(flow.cc.window >= exact && flow.window <= 2 * size + 1);
	/* After a mark, auto cannot tell the window's limit from that of its rate. */
	assert(limited || flow.cc.window == exact || params.ops == &weir_auto_ops);
}

static void meet_trouble(void)
{
	struct weir_cc_loss loss = {
		.first		= flow.cc.delivered,
		.packets	= random_extreme(1, WEIR_WINDOW_MAX),
		.responses	= one_in(2),
		.goes_back	= one_in(2),
		.begins		= one_in(2),
	};
	u32 exact = flow.cc.window;
	bool expired = one_in(2);

	flow.cc.reading = one_in(2);
	if (one_in(4)) {
		weir_cc_timeout(&flow, expired, now);
		assert(!expired || !weir_cc_window_is_paced(&flow, now));
	} else if (one_in(3)) {
		weir_cc_loss(&flow, &loss, now);
	} else if (one_in(2)) {
		weir_cc_cnp(&flow, now);
	} else {
		weir_cc_marked(&flow, now);
	}
	assert(flow.cc.window <= exact);
}

static void sample(void)
{
	if (one_in(32))
		path_rtt = random_magnitude(0, LONGEST_RTT / 4);
	deliver(1, 1 + path_rtt + (one_in(4) ? random_magnitude(0, 3 * path_rtt) : 0), one_in(2));
	assert(flow.cc.rtt.min && flow.cc.rtt.min <= flow.cc.rtt.latest);
}

/* A run is exactly as long as if its packets had been allowed one by one. */
static void send_run(void)
{
	u32 most = random_magnitude(1, 32), allowed, singly = 0;
	struct weir_cc_flow alone;

	now = max(now, flow.window_pacer.free_at) + random_extreme(0, 4 * flow.cc.burst_time);
	for (alone = flow; singly < most && !weir_cc_window_is_paced(&alone, now); singly++)
		weir_cc_charge_window(&alone, 1, now);

	allowed = weir_cc_allowance(&flow, most, now);
	weir_cc_charge_window(&flow, allowed, now);
	assert(allowed == singly && flow.window_pacer.free_at == alone.window_pacer.free_at);
	/* Or the peer might give up. */
	assert(flow.window_pacer.free_at <= now + NSEC_PER_SEC / 2);

	if (flow.cc.sent - flow.cc.delivered < WEIR_WINDOW_MAX)
		weir_cc_count_new(&flow, allowed, allowed * flow.cc.mtu);
	weir_cc_burst_sent(&flow, allowed * flow.cc.mtu, weir_cc_rate(&flow, now), !one_in(8), now);
}

static void every_event_keeps_it_in_bounds(void)
{
	u32 trouble = random_magnitude(2, 100), figures[WEIR_CC_MAX_FIGURES];

	start();
	for (int i = 0; i < STEPS; i++) {
		now += random_magnitude(0, path_rtt);
		if (one_in(trouble))
			meet_trouble();
		else if (one_in(32))
			weir_cc_undo(&flow, now);
		else if (one_in(16))
			change_settings();
		else if (one_in(3))
			sample();
		else if (one_in(3))
			send_run();
		else
			acknowledge();

		weir_cc_read_figures(&flow, figures, now);
		assert(flow.window >= 1 && flow.window <= WEIR_WINDOW_MAX);
		assert(weir_cc_burst_packets(&flow) >= 1 &&
		       weir_cc_burst_packets(&flow) <= max(flow.window / 2, 1U));
	}
}

/* After any history, and on a route that may be longer than the old one */
static void a_clean_path_opens_it_fully(void)
{
	u64 rtt = random_magnitude(NSEC_PER_MSEC, NSEC_PER_SEC);

	every_event_keeps_it_in_bounds();
	weir_cc_load_profile(&params, random_between(0, WEIR_PROFILE_CONNECTX));
	for (int trips = 0; flow.window < WEIR_WINDOW_MAX; trips++) {
		assert(trips < 20000);
		now += rtt;
		deliver(flow.window, rtt, true);
	}
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(every_event_keeps_it_in_bounds, 20000),
		PROPERTY(a_clean_path_opens_it_fully, 5000),
		{}
	};

	return check_properties(properties);
}
