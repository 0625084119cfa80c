// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN as NVIDIA describes it for ConnectX. A CNP only leaves two notes: one
 * for the end of alpha's period, and one for the end of the monitor period.
 */

#include "cc/dcqcn.h"

#define FIRST_RATE_PERCENT	85

static void connectx_cnp(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	u64 period = weir_cc_time(p, p->rp_rate_reduce_monitor_period) ?: 1;

	if (cc->rate) {
		weir_dcqcn_age_alpha(cc, p, now);
		cc->notified = true;
	} else {
		weir_dcqcn_limit(cc, p, cc->line_rate / 100 * FIRST_RATE_PERCENT, now);
		weir_dcqcn_reset_alpha(cc, p, now);
		cc->cut_at = now;
	}

	if (!cc->cut_due)
		cc->cut_at += (div64_u64(now - cc->cut_at, period) + 1) * period;
	cc->cut_due = true;
}

/* F whole stages of fast recovery, at least one additive, and a constant hyper step */
static u64 connectx_step(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	if (weir_dcqcn_stages(cc, p) > p->rp_threshold + 1)
		return weir_cc_kbps(p, p->rp_hai_rate);
	if (max(cc->time_stage, cc->byte_stage) > p->rp_threshold)
		return weir_cc_kbps(p, p->rp_ai_rate);
	return 0;
}

const struct weir_cc_ops weir_connectx_ops = {
	.cnp	= connectx_cnp,
	.step	= connectx_step,
};
