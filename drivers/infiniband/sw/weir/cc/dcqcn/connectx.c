// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN as NVIDIA describes it for ConnectX. A CNP only leaves two notes: one
 * for the end of alpha's period, and one for the end of the monitor period.
 */

#include "cc/dcqcn/profile.h"

#define FIRST_RATE_PERCENT	85

static void connectx_cnp(struct weir_dcqcn *d, const struct weir_cc_params *p, u64 now)
{
	u64 period = weir_cc_time(p, p->rp_rate_reduce_monitor_period) ?: 1;

	if (d->rate) {
		weir_dcqcn_age_alpha(d, p, now);
		d->notified = true;
	} else {
		weir_dcqcn_limit(d, p, d->line_rate / 100 * FIRST_RATE_PERCENT, now);
		weir_dcqcn_reset_alpha(d, p, now);
		d->cut_at = now;
	}

	if (!d->cut_due)
		d->cut_at += (div64_u64(now - d->cut_at, period) + 1) * period;
	d->cut_due = true;
}

/* F whole stages of fast recovery, at least one additive, and a constant hyper step */
static u64 connectx_step(const struct weir_dcqcn *d, const struct weir_cc_params *p)
{
	if (weir_dcqcn_stages(d, p) > p->rp_threshold + 1)
		return weir_cc_kbps(p, p->rp_hai_rate);
	if (max(d->time_stage, d->byte_stage) > p->rp_threshold)
		return weir_cc_kbps(p, p->rp_ai_rate);
	return 0;
}

static const struct weir_dcqcn_variant connectx_variant = {
	.cnp	= connectx_cnp,
	.step	= connectx_step,
};

static void connectx_init(struct weir_cc *cc)
{
	weir_profile_init(cc, &connectx_variant, WEIR_NIC_WINDOW_TIME, WEIR_WINDOW_BASE);
}

const struct weir_cc_ops weir_connectx_ops = {
	.name		= "connectx",
	.figures	= weir_profile_figures,
	.init		= connectx_init,
	.update		= weir_profile_update,
	.sent		= weir_profile_sent,
	.acked		= weir_profile_acked,
	.cnp		= weir_profile_cnp,
	.loss		= weir_profile_loss,
	.undo		= weir_profile_undo,
	.timeout	= weir_profile_timeout,
	.read_figures	= weir_profile_read_figures,
};
