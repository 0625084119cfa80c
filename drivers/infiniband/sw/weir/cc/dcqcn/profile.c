// SPDX-License-Identifier: GPL-2.0
/*
 * Passes events to DCQCN's reaction point, which sets the rate, and to the window. A NIC has
 * no window, so for the profiles that model one it answers only losses.
 */

#include "cc/dcqcn/profile.h"

const char *const weir_profile_figures[] = {
	[WEIR_FIGURE_ALPHA]	= "alpha",
	[WEIR_FIGURE_TARGET]	= "target_kbps",
	NULL
};

/* Return the reaction point, with what it knows of the path brought up to date. */
struct weir_dcqcn *weir_profile_dcqcn(struct weir_cc *cc)
{
	struct weir_dcqcn *d = &weir_cc_state(cc, struct weir_profile_state)->dcqcn;

	if (d->line_rate != cc->line_rate)
		d->long_rtt = weir_rtt_long(cc);
	d->line_rate = cc->line_rate;
	d->mtu = cc->mtu;
	d->burst_time = cc->burst_time;
	d->rtt = cc->rtt.smoothed;
	d->has_window = cc->reliable;
	return d;
}

static struct weir_route_watch *profile_route(struct weir_cc *cc)
{
	return &weir_cc_state(cc, struct weir_profile_state)->route;
}

/*
 * A new QP's window is what the line sends in @time, but at least @packets. A running QP
 * carries on from where its previous algorithm left it.
 */
void weir_profile_init(struct weir_cc *cc, const struct weir_dcqcn_variant *variant,
		       u32 time, u32 packets)
{
	struct weir_dcqcn *d = weir_profile_dcqcn(cc);

	d->variant = variant;
	if (cc->rate)
		weir_dcqcn_take_over(d, weir_cc_settings(cc), cc->rate, cc->now);
	cc->rate = d->rate;

	if (!cc->window)
		cc->window = max(weir_cc_window_for(cc, cc->line_rate, time),
				 packets * WEIR_CC_PACKET);
	weir_window_start(weir_profile_window(cc), cc);
}

void weir_profile_update(struct weir_cc *cc)
{
	u32 rate = weir_dcqcn_rate(weir_profile_dcqcn(cc), weir_cc_settings(cc), cc->now);

	cc->rate = cc->ecn ? rate : 0;
}

void weir_profile_sent(struct weir_cc *cc, u32 bytes, bool windowed)
{
	weir_dcqcn_sent(weir_profile_dcqcn(cc), weir_cc_settings(cc), bytes, cc->now);
}

void weir_profile_acked(struct weir_cc *cc, const struct weir_cc_ack *ack)
{
	struct weir_window *w = weir_profile_window(cc);

	weir_window_count_ack(w, cc, ack);
	if (ack->rtt && weir_route_watch_sample(profile_route(cc), cc))
		weir_route_accept(profile_route(cc), w, cc);
	if (ack->window_limited)
		weir_window_grow(w, ack->packets, weir_window_loss_step(w, cc), WEIR_CC_MAX_WINDOW);
	cc->window = w->size;
}

void weir_profile_cnp(struct weir_cc *cc)
{
	struct weir_dcqcn *d = weir_profile_dcqcn(cc);

	weir_route_watch_mark(profile_route(cc));
	weir_dcqcn_cnp(d, weir_cc_settings(cc), cc->now);
	cc->rate = d->rate;
}

void weir_profile_loss(struct weir_cc *cc, const struct weir_cc_loss *loss)
{
	weir_window_loss(weir_profile_window(cc), cc, loss);
	cc->window = weir_profile_window(cc)->size;
}

void weir_profile_undo(struct weir_cc *cc)
{
	weir_window_undo(weir_profile_window(cc));
	cc->window = weir_profile_window(cc)->size;
}

void weir_profile_timeout(struct weir_cc *cc, bool expired)
{
	weir_window_timeout(weir_profile_window(cc), cc, expired);
	cc->window = weir_profile_window(cc)->size;
}

void weir_profile_read_figures(struct weir_cc *cc, u32 *values)
{
	struct weir_dcqcn *d = weir_profile_dcqcn(cc);

	/* Alpha is shown in the unit of its parameters. */
	values[WEIR_FIGURE_ALPHA] = weir_dcqcn_alpha(d, weir_cc_settings(cc), cc->now) >>
			       (WEIR_ALPHA_SHIFT - WEIR_PARAM_SHIFT);
	values[WEIR_FIGURE_TARGET] = d->target;
}
