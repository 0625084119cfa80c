// SPDX-License-Identifier: GPL-2.0
/* DCQCN under any settings that netlink accepts. The sanitizers watch the arithmetic. */

#include "cc/notifier.h"
#include "seeded.h"
#include "settings.h"
#include "variant.h"

#define STEPS		100
#define HOUR		(3600 * NSEC_PER_SEC)
#define MAX_SPEED	(U32_MAX / 1000)	/* Mb/s */

static struct weir_cc_params p;
static struct weir_dcqcn cc;
static u64 now;

static void change_setting(void)
{
	const struct setting *s = &all_settings[random_below(NR_SETTINGS)];

	*field_of(&p, s) = random_extreme(s->least, s->most);
}

static void change_path(void)
{
	cc.line_rate = 1000 * random_extreme(1, MAX_SPEED);
	cc.rtt = random_extreme(0, 10 * NSEC_PER_SEC);
}

static void start(u32 changes)
{
	p = (struct weir_cc_params){};
	weir_cc_load_profile(&p, random_between(0, WEIR_PROFILE_CONNECTX));
	for (; changes; changes--)
		change_setting();

	cc = (struct weir_dcqcn){ .mtu = 256 << random_below(5), .has_window = one_in(2) };
	cc.burst_time = random_extreme(WEIR_MIN_BURST_TIME, WEIR_MAX_BURST_TIME);
	cc.long_rtt = random_extreme(12 * cc.burst_time, 2 * NSEC_PER_MSEC);
	cc.variant = variant_of(&p);
	change_path();
	now = random_magnitude(1, 10000 * HOUR);
}

/* Return the rate, with the line's for none. */
static u32 pass_time(void)
{
	now += random_magnitude(0, one_in(16) ? 1000 * HOUR : 20 * NSEC_PER_MSEC);
	return weir_dcqcn_rate(&cc, &p, now) ?: cc.line_rate;
}

static void send_some(void)
{
	weir_dcqcn_sent(&cc, &p, random_magnitude(0, one_in(16) ? SZ_256K : SZ_4K), now);
}

/* In kb/s: a packet in 100 ms */
static u32 trickle(void)
{
	return cc.mtu * 8 / 100;
}

static void rate_stays_between_its_limits(void)
{
	u32 most, least;

	start(random_below(NR_SETTINGS));
	most = p.rp_max_rate ? max(weir_cc_kbps(&p, p.rp_max_rate), trickle() + 1) : U32_MAX;
	most = min(most, cc.line_rate);
	least = min(max(weir_cc_kbps(&p, p.rp_min_rate), trickle()), most);

	for (int i = 0; i < STEPS; i++) {
		pass_time();
		if (one_in(2))
			weir_dcqcn_cnp(&cc, &p, now);
		else
			send_some();

		assert(weir_dcqcn_alpha(&cc, &p, now) <= WEIR_ALPHA_ONE);
		assert(!cc.rate || (least <= cc.rate && cc.rate <= cc.target && cc.target <= most));
	}
}

static void only_a_cnp_slows_a_flow(void)
{
	start(random_below(NR_SETTINGS));
	for (int i = 0; i < STEPS; i++) {
		u32 before = cc.rate, alpha = weir_dcqcn_alpha(&cc, &p, now);
		bool pending = cc.cut_due, notified = cc.notified;
		u64 period = weir_dcqcn_period(&cc, &p, p.rp_dce_tcp_rtt);

		pass_time();
		send_some();
		assert(pending || !cc.rate || (before && cc.rate >= before));
		/* Alpha only decays, but for rounding, and for a period that follows the rate. */
		if (!notified && period == weir_dcqcn_period(&cc, &p, p.rp_dce_tcp_rtt))
			assert(weir_dcqcn_alpha(&cc, &p, now) <= alpha + WEIR_ALPHA_ONE / 1024);

		if (one_in(4))
			weir_dcqcn_cnp(&cc, &p, now);
	}
}

static void changes_under_way_stop_no_flow(void)
{
	start(0);
	for (int i = 0; i < STEPS; i++) {
		u32 before;

		change_setting();
		if (one_in(20))
			change_path();
		pass_time();
		send_some();
		before = weir_dcqcn_rate(&cc, &p, now) ?: cc.line_rate;
		if (one_in(2))
			weir_dcqcn_cnp(&cc, &p, now);

		assert(weir_dcqcn_alpha(&cc, &p, now) <= WEIR_ALPHA_ONE);
		assert(!cc.rate || (cc.rate >= trickle() && cc.rate <= before));
	}
}

/* Whatever settings got it there, a profile's own get a flow out again. */
static void a_calm_path_lifts_the_limit(void)
{
	changes_under_way_stop_no_flow();
	weir_dcqcn_cnp(&cc, &p, now);
	assert(cc.rate);

	weir_cc_load_algorithm(&p, p.ops);
	for (int hours = 0; weir_dcqcn_rate(&cc, &p, now); hours++) {
		assert(hours < 24);
		now += HOUR;
	}
}

static void every_mark_is_answered_but_not_too_often(void)
{
	u64 last_cnp = 0, owed_since = 0, interval;
	struct weir_notifier np = {};

	start(NR_SETTINGS);
	interval = (u64)p.np_min_time_between_cnps * p.scale * NSEC_PER_USEC;

	for (int i = 0; i < STEPS; i++) {
		u64 mark_at = now + random_magnitude(0, 3 * interval + 1);

		now = min(mark_at, weir_notifier_wake_time(&np));
		if (now == mark_at) {
			np.marked = true;
			owed_since = owed_since ?: now;
		}
		if (weir_notifier_take(&np, &p, now)) {
			assert(owed_since && (!last_cnp || now - last_cnp >= interval));
			last_cnp = now;
			owed_since = 0;
		}
		assert(!owed_since || (last_cnp && now - last_cnp < interval));
	}
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(rate_stays_between_its_limits, 1000),
		PROPERTY(only_a_cnp_slows_a_flow, 1000),
		PROPERTY(changes_under_way_stop_no_flow, 1000),
		PROPERTY(a_calm_path_lifts_the_limit, 500),
		PROPERTY(every_mark_is_answered_but_not_too_often, 500),
		{}
	};

	return check_properties(properties);
}
