// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN for a path of unknown speed and length.
 *
 * The published constants suit one rate and one feedback delay. Here no period
 * is shorter than the flow's round trip, so that a cut or a step has been seen
 * at the bottleneck before the next one. The steps shrink as the periods grow,
 * so each adds the same bytes to what is in flight. And a cut starts from the
 * rate that the flow achieves, where the netdev may claim any speed.
 */

#include "cc/dcqcn.h"

/*
 * UC, UD and READ responses have no ACKs to time. Their period lies between this
 * and the gap between packets, so a slow flow waits for its marks but still gains.
 */
#define GUESSED_RTT		(2 * NSEC_PER_MSEC)

/* From this stage of hyper increase on, each adds a quarter. */
#define MAX_HYPER		32

/* A limiter may be dropped between two CNPs of a long path. Alpha lasts longer. */
#define MEMORY			(2 * NSEC_PER_SEC)

#define METER_SPAN		NSEC_PER_MSEC
#define METER_PACKETS		8
#define METER_IDLE		(200 * NSEC_PER_MSEC)

static u64 auto_period(const struct weir_cc *cc)
{
	if (cc->rtt || !cc->rate)
		return cc->rtt;
	return int_sqrt64(div_u64((u64)cc->mtu * WEIR_BYTE_TIME, cc->rate) * GUESSED_RTT);
}

static void auto_sent(struct weir_cc *cc, u32 bytes, u64 now)
{
	u64 span = max_t(u64, cc->rtt, METER_SPAN);
	struct weir_meter *m = &cc->meter;

	if (!m->last_at || now - m->last_at > METER_IDLE + span) {
		*m = (struct weir_meter){ .since = { now, now } };
	} else if (now - m->since[1] >= span && m->bytes[1] >= METER_PACKETS * cc->mtu) {
		m->since[0] = m->since[1];
		m->bytes[0] = m->bytes[1];
		m->since[1] = now;
		m->bytes[1] = 0;
	}
	m->bytes[1] += bytes;
	m->last_at = now;
}

static u32 measured_rate(const struct weir_cc *cc, u64 now)
{
	const struct weir_meter *m = &cc->meter;
	u64 rate = div64_u64((m->bytes[0] + m->bytes[1]) * WEIR_BYTE_TIME,
			     now - m->since[0] + 1);

	return m->last_at ? min_t(u64, rate, cc->line_rate) : cc->line_rate;
}

static void auto_cnp(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u32 measured = measured_rate(cc, now);

	if (!cc->rate) {
		weir_dcqcn_limit(cc, p, measured, now);
		if (!cc->alpha_at || now - cc->cut_at > MEMORY)
			weir_dcqcn_reset_alpha(cc, p, now);
	} else if (!weir_dcqcn_may_cut(cc, p, now)) {
		return;
	} else if (cc->rate / 2 > measured) {
		/* Something else holds the flow, and cutting Rc would do nothing. */
		weir_dcqcn_limit(cc, p, 2 * measured, now);
	}

	weir_dcqcn_age_alpha(cc, p, now);
	weir_dcqcn_raise_alpha(cc, p, now);
	weir_dcqcn_cut(cc, p, now);
}

/*
 * F stages each of fast recovery and of additive increase. Hyper increase also
 * grows with the rate, or a fast path would take minutes to fill.
 */
static u64 auto_step(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	u32 both = weir_dcqcn_stages(cc, p);
	u32 hyper = both > 2 * p->rp_threshold ? both - 2 * p->rp_threshold : 0;
	u64 step, stretch;

	if (max(cc->time_stage, cc->byte_stage) <= p->rp_threshold)
		return 0;

	hyper = min_t(u32, hyper, MAX_HYPER);
	step = weir_cc_kbps(p, p->rp_ai_rate) + (u64)hyper * weir_cc_kbps(p, p->rp_hai_rate);
	stretch = div64_u64(weir_dcqcn_period(cc, p, p->rp_time_reset) * 16,
			    weir_cc_time(p, p->rp_time_reset));
	step = div64_u64(step * 16 + stretch - 1, stretch);
	return hyper && p->rp_hai_rate ? step + (u64)cc->target * hyper / (4 * MAX_HYPER) : step;
}

const struct weir_cc_ops weir_auto_ops = {
	.cnp	= auto_cnp,
	.step	= auto_step,
	.period	= auto_period,
	.sent	= auto_sent,
};
