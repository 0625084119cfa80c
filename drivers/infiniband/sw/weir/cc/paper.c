// SPDX-License-Identifier: GPL-2.0
/* DCQCN as section 3.1 of the paper has it. */

#include "cc/dcqcn.h"

static void paper_cnp(struct weir_cc *cc, const struct weir_cc_params *p, u64 now)
{
	/* Alpha outlives the limiter, which the paper never drops. */
	if (!cc->alpha_at)
		weir_dcqcn_reset_alpha(cc, p, now);
	if (!cc->rate)
		weir_dcqcn_limit(cc, p, cc->line_rate, now);
	else if (!weir_dcqcn_may_cut(cc, p, now))
		return;

	weir_dcqcn_age_alpha(cc, p, now);
	weir_dcqcn_cut(cc, p, now);
	weir_dcqcn_raise_alpha(cc, p, now);
}

/* The flow chart counts a stage before it tests it. The hyper step is QCN's. */
static u64 paper_step(const struct weir_cc *cc, const struct weir_cc_params *p)
{
	u32 both = weir_dcqcn_stages(cc, p);

	if (both > p->rp_threshold)
		return (u64)(both - p->rp_threshold) * weir_cc_kbps(p, p->rp_hai_rate);
	if (max(cc->time_stage, cc->byte_stage) >= p->rp_threshold)
		return weir_cc_kbps(p, p->rp_ai_rate);
	return 0;
}

const struct weir_cc_ops weir_paper_ops = {
	.cnp	= paper_cnp,
	.step	= paper_step,
};
