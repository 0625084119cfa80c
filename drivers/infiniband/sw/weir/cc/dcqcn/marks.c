// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN's reaction, applied to the window. As in rate.c, and with the same parameters,
 *
 *	W *= 1 - alpha / 2;  alpha = (1 - g) * alpha + g * F
 *
 * but the cut comes at most once in a round trip, and a parameter's rate stands for the
 * window that gives that rate. A cut in the window shortens the queue and leaves the link
 * full, where a cut in the rate would soon leave it idle.
 *
 * DCQCN's F is 1 for any period with a CNP. A DCTCP flow draws a mark or two in every round
 * trip, so beside it that would mean endless halving. Here F is the share of the packets
 * that were marked, as it is in DCTCP. For the same reason the window keeps growing between
 * cuts, by about a packet in each round trip, and has no fast recovery.
 */

#include "cc/dcqcn/marks.h"
#include "cc/dcqcn/rate.h"

#define PACKET		WEIR_CC_PACKET

/* Once alpha is too small to show, the marks are forgotten, and the next one is a first. */
#define LEAST_ALPHA	(WEIR_ALPHA_ONE >> WEIR_PARAM_SHIFT)

/* The marks of a huge window would take for ever to count off once that has collapsed. */
#define MAX_DEBT_PERIODS	256

/* Below this many packets, the step of a packet shrinks with the window. */
#define FULL_STEP_AT	8

/* CNPs this many round trips apart leave the peer time for its hyper increase between them. */
#define REPORT_WINDOWS	8

/* Windows below this size suggest that many flows share the path. */
#define CROWD_SIZE	(16 * PACKET)

/* Return the time of the parameter @us, but at least a round trip. */
static u64 period_of(const struct weir_cc *cc, u32 us)
{
	return max(weir_cc_time(weir_cc_settings(cc), us), cc->rtt.smoothed) ?: 1;
}

/* Return the window that sends at the parameter @mbps, if a round trip takes @time. */
static u32 size_at(const struct weir_cc *cc, u32 mbps, u64 time)
{
	return weir_cc_window_for(cc, weir_cc_kbps(weir_cc_settings(cc), mbps), time);
}

/* Marks beyond the packets that were acknowledged count in the next period. */
static void end_period(struct weir_marks *m, const struct weir_cc_params *p)
{
	u32 marked = min(m->marked, m->acked);
	u32 share = div_u64((u64)marked << WEIR_ALPHA_SHIFT, m->acked);
	u32 gain = (1U << WEIR_PARAM_SHIFT) - p->rp_dce_tcp_g;

	m->alpha = (m->alpha * p->rp_dce_tcp_g + share * gain) >> WEIR_PARAM_SHIFT;
	m->marked = min_t(u64, m->marked - marked, (u64)m->acked * MAX_DEBT_PERIODS);
	m->acked = 0;
}

/* Count @packets, perhaps none, as acknowledged, and bring alpha up to date. */
void weir_marks_count_acked(struct weir_marks *m, const struct weir_cc *cc, u32 packets)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u64 period, elapsed = cc->now - m->period_at;

	if (!m->alpha)
		return;

	m->acked = min_t(u64, m->acked + (u64)packets * PACKET, U32_MAX);
	period = period_of(cc, p->rp_dce_tcp_rtt);
	if (elapsed < period)
		return;

	/* An idle flow forgets with time. One that is waiting for its ACKs has learnt nothing. */
	if (m->acked)
		end_period(m, p);
	else if (cc->sent == cc->delivered)
		m->alpha = weir_dcqcn_decay(m->alpha, p, div64_u64(elapsed, period));
	else
		return;

	m->period_at = cc->now;
	if (m->alpha < LEAST_ALPHA)
		*m = (struct weir_marks){};
}

/* Is the mark for a packet that left after the last cut? */
static bool may_cut(const struct weir_marks *m, const struct weir_window *w,
		    const struct weir_cc *cc)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);

	return cc->delivered >= w->sent_at_cut && cc->sent > w->sent_at_cut &&
	       cc->now - m->cut_at >= weir_cc_time(p, p->rp_rate_reduce_monitor_period);
}

/* The first cut starts from the window as it is, unless the settings name a lower rate. */
static u32 first_size(const struct weir_window *w, const struct weir_cc *cc)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u32 mbps = min_not_zero(p->rp_rate_to_set_on_first_cnp, p->rp_max_rate);

	return mbps && cc->rtt.latest ? min(w->size, size_at(cc, mbps, cc->rtt.latest)) : w->size;
}

static u32 size_after_cut(const struct weir_marks *m, const struct weir_cc *cc, u32 size)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u32 cut = (u64)size * m->alpha >> (WEIR_ALPHA_SHIFT + p->rp_gd - WEIR_PARAM_SHIFT);

	return max3(size - cut, (u32)div_u64((u64)size * p->rp_min_dec_fac, 100),
		    size_at(cc, p->rp_min_rate, cc->rtt.latest));
}

static void react_to_marks(struct weir_marks *m, struct weir_window *w, const struct weir_cc *cc,
			   u32 marked)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u32 size = w->size;

	weir_marks_count_acked(m, cc, 0);
	if (!m->alpha) {
		m->alpha = p->rp_initial_alpha_value << (WEIR_ALPHA_SHIFT - WEIR_PARAM_SHIFT);
		m->period_at = cc->now;
		m->unreported = REPORT_WINDOWS * WEIR_CC_MAX_WINDOW;
		size = first_size(w, cc);
	}

	/* A flood of CNPs must not run up a debt that outlasts it. */
	m->marked = min(m->marked + marked, max3(marked, 2 * w->size, 2 * PACKET));
	if (!may_cut(m, w, cc))
		return;

	weir_window_cut(w, size_after_cut(m, cc, size), WEIR_CUT_MARK);
	w->sent_at_cut = cc->sent;
	m->cut_at = cc->now;
}

/*
 * The peer sends at most one CNP in an interval, so a CNP stands for all the packets of that
 * time. Its interval is taken to be the same as ours.
 */
void weir_marks_cnp(struct weir_marks *m, struct weir_window *w, const struct weir_cc *cc)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u64 interval = weir_cc_time(p, p->np_min_time_between_cnps);
	u64 marked = cc->rtt.latest ? div64_u64(w->size * interval, cc->rtt.latest) : w->size;

	react_to_marks(m, w, cc, clamp_t(u64, marked, PACKET, WEIR_CC_MAX_WINDOW));
}

/*
 * A response was marked. Return true if the peer should get a CNP. The window has already
 * slowed the responses, and the peer's cut would come on top of that. So it hears of the
 * first mark, and then of one in each REPORT_WINDOWS windows of marks. A small window
 * counts as a larger one, or the peer's rate would starve some of a crowd.
 */
bool weir_marks_response(struct weir_marks *m, struct weir_window *w, const struct weir_cc *cc)
{
	react_to_marks(m, w, cc, PACKET);

	m->unreported += PACKET;
	if (m->unreported < REPORT_WINDOWS * max(w->size, CROWD_SIZE))
		return false;

	m->unreported = 0;
	return true;
}

/*
 * Very many flows would hold the queue where every packet is marked, and there RED drops all
 * that is not ECN-capable, such as ARP. So a window of one packet slows its growth when a
 * quarter of its packets are marked, and all but stops at a half. Larger ones slow less, with
 * no edge at which some flows could outgrow the rest.
 */
static u64 slow_for_crowd(const struct weir_marks *m, const struct weir_window *w, u64 step)
{
	u32 excess = clamp_t(u32, m->alpha >> (WEIR_ALPHA_SHIFT - 6), 16, 31) - 16;
	u32 smallness = CROWD_SIZE - clamp_t(u32, w->size, PACKET, CROWD_SIZE);

	step -= div_u64(step * excess * smallness, 16 * (CROWD_SIZE - PACKET));

	/* Below a packet, the step is for each packet and not for each round trip. */
	return step * min(w->size, PACKET) / PACKET;
}

/*
 * Return the growth in one round trip of a flow that has met marks. The additive step is
 * what rp_ai_rate sends in WEIR_AUTO_STEP_TIME. All the rest is hyper increase: up to a
 * packet, and more once rp_threshold round trips have been calm.
 */
u32 weir_marks_step(const struct weir_marks *m, const struct weir_window *w,
		    const struct weir_cc *cc)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u64 step = size_at(cc, p->rp_ai_rate, WEIR_AUTO_STEP_TIME);
	u32 hyper = min((w->size + PACKET / 2) / FULL_STEP_AT, PACKET);

	if (p->rp_hai_rate && w->calm > p->rp_threshold)
		step += weir_window_calm_step(w, hyper) + (u64)(w->calm - p->rp_threshold) *
			size_at(cc, p->rp_hai_rate, WEIR_AUTO_STEP_TIME);
	else if (p->rp_hai_rate)
		step += hyper;

	step = min_t(u64, slow_for_crowd(m, w, step), WEIR_CC_MAX_WINDOW);
	return mul_u64_u64_div_u64(step, cc->rtt.smoothed ?: 1, period_of(cc, p->rp_time_reset));
}

/*
 * Return the rate at which a flow that has met marks is paced, or 0. It is a quarter more
 * than the window allows, so that it covers the headers and leaves the window in charge.
 */
u32 weir_marks_rate(const struct weir_marks *m, const struct weir_window *w,
		    const struct weir_cc *cc)
{
	const struct weir_cc_params *p = weir_cc_settings(cc);
	u64 rate, rtt = cc->rtt.latest ?: cc->rtt.smoothed;

	if (!m->alpha || !rtt)
		return 0;

	rate = div64_u64((u64)w->size * cc->mtu / PACKET * WEIR_CC_BYTE_TIME, rtt);
	rate = max_t(u64, rate + rate / 4 + 1, weir_cc_kbps(p, p->rp_min_rate));
	return rate < min_not_zero(cc->line_rate, weir_cc_kbps(p, p->rp_max_rate)) ? rate : 0;
}
