// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN's reaction point (Zhu et al., SIGCOMM 2015).
 *
 * A flow starts unlimited. Alpha estimates how often the path is congested,
 * and a CNP does
 *
 *	Rt = Rc;  Rc *= 1 - alpha / 2;  alpha = (1 - g) * alpha + g
 *
 * Each period without a CNP multiplies alpha by 1 - g. A timer and a byte
 * counter each count stages since the cut, and every stage moves Rc half way
 * to Rt. For the first F stages that is all (fast recovery). After them Rt
 * grows too: by a constant (additive increase), and then by more (hyper
 * increase). At line rate the limiter is dropped.
 *
 * No timer runs here. The periods that have passed are made up for whenever
 * someone asks for the rate, so a flow with nothing to send costs nothing.
 */

#include "cc/dcqcn.h"

#define PARAM_SHIFT	10	/* of the parameters that are fractions */
#define BYTE_RESET_UNIT	64

/* After this many stages Rc has caught up with Rt, whatever it was. */
#define MAX_CATCH_UP	32

/* Whatever the settings say, a packet leaves this often, or a peer would give up. */
#define MAX_GAP		(100 * NSEC_PER_MSEC)

static const struct weir_cc_ops *ops_of(const struct weir_cc_params *p)
{
	static const struct weir_cc_ops *const ops[] = {
		[WEIR_PROFILE_AUTO]	= &weir_auto_ops,
		[WEIR_PROFILE_PAPER]	= &weir_paper_ops,
		[WEIR_PROFILE_CONNECTX]	= &weir_connectx_ops,
	};

	return ops[p->profile];
}

static u32 from_param(u32 fraction)
{
	return fraction << (WEIR_ALPHA_SHIFT - PARAM_SHIFT);
}

static u32 scale(u32 value, u32 fraction)
{
	return ((u64)value * fraction) >> WEIR_ALPHA_SHIFT;
}

/* A parameter's time as it applies to this flow */
u64 weir_dcqcn_period(const struct weir_cc *cc, const struct weir_cc_params *p, u32 us)
{
	u64 least = ops_of(p)->period ? ops_of(p)->period(cc) : 0;

	return max(weir_cc_time(p, us), least);
}

static u32 least_rate(const struct weir_cc *cc)
{
	return div_u64((u64)cc->mtu * WEIR_BYTE_TIME, MAX_GAP) + 1;
}

static u32 max_rate(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	u32 rate = weir_cc_kbps(p, p->rp_max_rate);

	return rate ? min(max(rate, least_rate(cc)), cc->line_rate) : cc->line_rate;
}

static u32 min_rate(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	return max(weir_cc_kbps(p, p->rp_min_rate), least_rate(cc));
}

/* The stages that both counts have reached, or the timer if it is alone */
u32 weir_dcqcn_stages(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	return p->rp_byte_reset ? min(cc->time_stage, cc->byte_stage) : cc->time_stage;
}

static void restart_stages(struct weir_cc *cc, u64 now)
{
	cc->time_stage = 0;
	cc->byte_stage = 0;
	cc->bytes = 0;
	cc->stage_at = now;
}

/* Start limiting, at @rate unless the settings name one; or lower a limit to @rate. */
void weir_dcqcn_limit(struct weir_cc *cc, const struct weir_cc_params *p, u32 rate, u64 now)
{
	u32 most = cc->rate ?: max_rate(cc, p);

	if (!cc->rate)
		rate = weir_cc_kbps(p, p->rp_rate_to_set_on_first_cnp) ?: rate;
	rate = max(rate, min_rate(cc, p));
	cc->rate = min(rate, most);
	cc->target = cc->rate;
	restart_stages(cc, now);
}

void weir_dcqcn_reset_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	cc->alpha = from_param(p->rp_initial_alpha_value);
	cc->alpha_at = now;
	cc->notified = false;
}

static u32 raised(u32 alpha, u32 keep)
{
	return scale(alpha, keep) + WEIR_ALPHA_ONE - keep;
}

/* Alpha, after the periods that have ended by @now. */
u32 weir_cc_alpha(const struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u64 n = div64_u64(now - cc->alpha_at, weir_dcqcn_period(cc, p, p->rp_dce_tcp_rtt));
	u32 factor = from_param(p->rp_dce_tcp_g);
	u32 alpha = cc->alpha;

	if (n && cc->notified) {
		alpha = raised(alpha, factor);
		n--;
	}
	for (; n && alpha; n >>= 1) {
		if (n & 1)
			alpha = scale(alpha, factor);
		factor = scale(factor, factor);
	}
	return alpha;
}

void weir_dcqcn_age_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u64 period = weir_dcqcn_period(cc, p, p->rp_dce_tcp_rtt);

	if (now - cc->alpha_at < period)
		return;

	cc->alpha = weir_cc_alpha(cc, p, now);
	cc->alpha_at += div64_u64(now - cc->alpha_at, period) * period;
	cc->notified = false;
}

/* Count a CNP at once, and begin a new period. */
void weir_dcqcn_raise_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	cc->alpha = raised(cc->alpha, from_param(p->rp_dce_tcp_g));
	cc->alpha_at = now;
}

/* Some NICs send a CNP for every mark, and leave it to us to merge them. */
bool weir_dcqcn_may_cut(const struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	return now - cc->cut_at >= weir_dcqcn_period(cc, p, p->rp_rate_reduce_monitor_period);
}

void weir_dcqcn_cut(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u32 rate = cc->rate - scale(cc->rate, cc->alpha >> (p->rp_gd - PARAM_SHIFT));
	u32 least = div_u64((u64)cc->rate * p->rp_min_dec_fac, 100);

	/* Unclamped, an unbroken run of cuts is one episode. */
	if (p->rp_clamp_tgt_rate || cc->byte_stage ||
	    (p->rp_clamp_tgt_rate_ati && cc->time_stage))
		cc->target = cc->rate;

	least = max(least, min_rate(cc, p));
	least = min(least, cc->rate);
	cc->rate = max(rate, least);
	cc->cut_at = now;
	restart_stages(cc, now);
}

/* Take the step of @n stages at once. */
static void increase(struct weir_cc *cc, const struct weir_cc_params *p, u32 n)
{
	u32 limit = max_rate(cc, p);
	u64 step = ops_of(p)->step(cc, p);

	cc->target = min_t(u64, cc->target + min_t(u64, step, limit) * n, limit);
	cc->rate = ((u64)cc->target + cc->rate + 1) / 2;

	/* The limiter outlasts a cut that is still to come. */
	if (cc->rate >= limit)
		cc->rate = cc->cut_due ? limit : 0;
}

static void run_timer(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u32 turns;

	for (turns = 0; cc->rate; turns++) {
		u64 period = weir_dcqcn_period(cc, p, p->rp_time_reset);
		u64 n = 1;

		if (now - cc->stage_at < period)
			break;

		/* After a long silence, only the first and last stages count singly. */
		if (turns >= MAX_CATCH_UP) {
			n = div64_u64(now - cc->stage_at, period);
			n = n > MAX_CATCH_UP ? n - MAX_CATCH_UP : 1;
		}
		cc->stage_at += n * period;
		n = min_t(u64, n, S32_MAX);
		cc->time_stage = min_t(u64, cc->time_stage + n, S32_MAX);
		increase(cc, p, n);
	}
}

/* Make the cut that was put off, if its time has come. */
static void run_monitor(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	/* The period may have shrunk since, from days. */
	if (cc->cut_at > now + weir_cc_time(p, p->rp_rate_reduce_monitor_period))
		cc->cut_at = now;
	if (now < cc->cut_at)
		return;

	run_timer(cc, p, cc->cut_at);
	weir_dcqcn_age_alpha(cc, p, cc->cut_at);
	weir_dcqcn_cut(cc, p, cc->cut_at);
	cc->cut_due = false;
}

/* The rate to keep to now, or 0 for no limit. */
u32 weir_cc_rate(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	if (!cc->rate)
		return 0;

	if (cc->cut_due)
		run_monitor(cc, p, now);
	run_timer(cc, p, now);
	return cc->rate;
}

/* @bytes have left, since weir_cc_rate() was asked at @now. */
void weir_cc_sent(struct weir_cc *cc, const struct weir_cc_params *p, u32 bytes, u64 now)
{
	u32 stage = p->rp_byte_reset * BYTE_RESET_UNIT;

	if (ops_of(p)->sent)
		ops_of(p)->sent(cc, bytes, now);
	if (!cc->rate || !stage)
		return;

	/* The setting may have shrunk. */
	cc->bytes = min(cc->bytes, stage) + bytes;
	for (; cc->bytes >= stage && cc->rate; cc->bytes -= stage) {
		cc->byte_stage += cc->byte_stage < S32_MAX;
		increase(cc, p, 1);
	}
}

void weir_cc_cnp(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	weir_cc_rate(cc, p, now);
	if (!cc->cut_due || p->profile == WEIR_PROFILE_CONNECTX)
		ops_of(p)->cnp(cc, p, now);
}
