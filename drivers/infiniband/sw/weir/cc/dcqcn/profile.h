/* SPDX-License-Identifier: GPL-2.0 */
/* The operations that the three profiles of DCQCN share. Each has a rate and a window. */
#ifndef WEIR_CC_DCQCN_PROFILE_H
#define WEIR_CC_DCQCN_PROFILE_H

#include "cc/dcqcn/rate.h"
#include "cc/dcqcn/route.h"

struct weir_profile_state {
	struct weir_dcqcn dcqcn;
	struct weir_window window;
	struct weir_route_watch route;
};

static inline struct weir_window *weir_profile_window(struct weir_cc *cc)
{
	return &weir_cc_state(cc, struct weir_profile_state)->window;
}

/*
 * A NIC starts at the line's speed. Its models may do so for a longer time than any queue
 * takes to bring a CNP, and slow start then keeps ahead of them.
 */
#define WEIR_NIC_WINDOW_TIME	(100 * NSEC_PER_USEC)

enum { WEIR_FIGURE_ALPHA, WEIR_FIGURE_TARGET };

extern const char *const weir_profile_figures[];

struct weir_dcqcn *weir_profile_dcqcn(struct weir_cc *cc);
void weir_profile_init(struct weir_cc *cc, const struct weir_dcqcn_variant *variant,
		       u32 time, u32 packets);
void weir_profile_update(struct weir_cc *cc);
void weir_profile_sent(struct weir_cc *cc, u32 bytes, bool windowed);
void weir_profile_acked(struct weir_cc *cc, const struct weir_cc_ack *ack);
void weir_profile_cnp(struct weir_cc *cc);
void weir_profile_loss(struct weir_cc *cc, const struct weir_cc_loss *loss);
void weir_profile_undo(struct weir_cc *cc);
void weir_profile_timeout(struct weir_cc *cc, bool expired);
void weir_profile_read_figures(struct weir_cc *cc, u32 *values);

#endif
