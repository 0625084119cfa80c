// SPDX-License-Identifier: GPL-2.0
/* DCQCN as section 3.1 of the paper has it. */

#include "cc/dcqcn/profile.h"

static void paper_cnp(struct weir_dcqcn *d, const struct weir_cc_params *p, u64 now)
{
	/* Alpha outlives the limiter, which the paper never drops. */
	if (!d->alpha_at)
		weir_dcqcn_reset_alpha(d, p, now);
	if (!d->rate)
		weir_dcqcn_limit(d, p, d->line_rate, now);
	else if (!weir_dcqcn_may_cut(d, p, now))
		return;

	weir_dcqcn_age_alpha(d, p, now);
	weir_dcqcn_cut(d, p, now);
	weir_dcqcn_raise_alpha(d, p, now);
}

/* The flow chart counts a stage before it tests it. The hyper step is QCN's. */
static u64 paper_step(const struct weir_dcqcn *d, const struct weir_cc_params *p)
{
	u32 both = weir_dcqcn_stages(d, p);

	if (both > p->rp_threshold)
		return (u64)(both - p->rp_threshold) * weir_cc_kbps(p, p->rp_hai_rate);
	if (max(d->time_stage, d->byte_stage) >= p->rp_threshold)
		return weir_cc_kbps(p, p->rp_ai_rate);
	return 0;
}

static const struct weir_dcqcn_variant paper_variant = {
	.cnp	= paper_cnp,
	.step	= paper_step,
};

static void paper_init(struct weir_cc *cc)
{
	weir_profile_init(cc, &paper_variant, WEIR_NIC_WINDOW_TIME, WEIR_WINDOW_BASE);
}

const struct weir_cc_ops weir_paper_ops = {
	.name		= "paper",
	.figures	= weir_profile_figures,
	.init		= paper_init,
	.update		= weir_profile_update,
	.sent		= weir_profile_sent,
	.acked		= weir_profile_acked,
	.cnp		= weir_profile_cnp,
	.loss		= weir_profile_loss,
	.undo		= weir_profile_undo,
	.timeout	= weir_profile_timeout,
	.read_figures	= weir_profile_read_figures,
};
