/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's rate limiter. Rates are in kb/s; all zeros is a flow that nothing limits. */
#ifndef WEIR_CC_CC_H
#define WEIR_CC_CC_H

#include "cc/params.h"

/* With only ten bits of fraction, alpha would stop decaying at a quarter. */
#define WEIR_ALPHA_SHIFT	20
#define WEIR_ALPHA_ONE		((u32)BIT(WEIR_ALPHA_SHIFT))

/* One byte at one kb/s takes this many nanoseconds. */
#define WEIR_BYTE_TIME		(8 * NSEC_PER_MSEC)

/* What was sent in the last two spans of time */
struct weir_meter {
	u64 since[2];
	u64 bytes[2];
	u64 last_at;
};

struct weir_cc {
	/* The owner keeps these up to date. */
	u32 line_rate;
	u32 mtu;
	u64 rtt;		/* 0 if unknown */
	bool has_window;	/* here or at the peer, as a second brake */

	u32 rate;		/* Rc; 0 while the flow is not limited */
	u32 target;		/* Rt */
	u32 alpha;
	u32 time_stage;		/* T */
	u32 byte_stage;		/* BC */
	u32 bytes;		/* towards the next byte stage */
	bool notified;		/* in alpha's current period */
	bool cut_due;		/* at @cut_at */
	u64 stage_at;		/* when the current time stage began */
	u64 alpha_at;		/* when alpha's period began; 0 before any CNP */
	u64 cut_at;
	struct weir_meter meter;
};

void weir_cc_cnp(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
void weir_cc_sent(struct weir_cc *cc, const struct weir_cc_params *p, u32 bytes, u64 now);
u32 weir_cc_rate(struct weir_cc *cc, const struct weir_cc_params *p, u64 now);
u32 weir_cc_alpha(const struct weir_cc *cc, const struct weir_cc_params *p, u64 now);

#endif
