/* SPDX-License-Identifier: GPL-2.0 */
/* What the profiles of DCQCN differ in, and what they share. */
#ifndef WEIR_CC_DCQCN_H
#define WEIR_CC_DCQCN_H

#include "cc/cc.h"

struct weir_cc_ops {
	/* The limiter is up to date, and the peer has seen congestion. */
	void (*cnp)(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
	/* What a stage adds to Rt, with the counts that include it */
	u64 (*step)(const struct weir_cc *cc, const struct weir_cc_params *p);
	/* Optional: the least that any period lasts */
	u64 (*period)(const struct weir_cc *cc);
	/* Optional: @bytes have left, whether or not the flow is limited. */
	void (*sent)(struct weir_cc *cc, u32 bytes, u64 now);
};

extern const struct weir_cc_ops weir_auto_ops;
extern const struct weir_cc_ops weir_paper_ops;
extern const struct weir_cc_ops weir_connectx_ops;

u64 weir_dcqcn_period(const struct weir_cc *cc, const struct weir_cc_params *p, u32 us);
u32 weir_dcqcn_stages(const struct weir_cc *cc, const struct weir_cc_params *p);
void weir_dcqcn_limit(struct weir_cc *cc, const struct weir_cc_params *p, u32 rate, u64 now);
void weir_dcqcn_reset_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
void weir_dcqcn_age_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
void weir_dcqcn_raise_alpha(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
bool weir_dcqcn_may_cut(const struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
void weir_dcqcn_cut(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);

#endif
