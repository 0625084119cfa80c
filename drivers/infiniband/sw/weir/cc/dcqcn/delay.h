/* SPDX-License-Identifier: GPL-2.0 */
/* How auto's window answers a growing round trip. */
#ifndef WEIR_CC_DCQCN_DELAY_H
#define WEIR_CC_DCQCN_DELAY_H

#include "cc/dcqcn/window.h"

enum weir_delay_mode {
	WEIR_DELAY_YIELDING,	/* a long queue cuts the window */
	WEIR_DELAY_COMPETING,	/* only marks and losses do */
	WEIR_DELAY_DRAINING,	/* finding out whose the queue is */
};

struct weir_delay {
	u8 mode;		/* enum weir_delay_mode */
	u8 failed_drains;	/* while @contested, less the round trips with a short queue */
	u8 doubt;		/* round trips in which the last drain's success may be undone */
	u16 rounds;		/* round trips in this mode */
	bool contested;		/* a mark or a loss has come since it last yielded with success */
	bool drain_failed;	/* the last one did */
	bool route_in_doubt;	/* set by the owner: a drain would show whether it is longer */
	u32 drain_size;		/* the window while draining */
	u32 given_up;		/* the window before that success */
	u64 longest_queue;	/* while competing; while draining, the queue at the start */
};

bool weir_delay_sample(struct weir_delay *d, struct weir_window *w, const struct weir_cc *cc);
void weir_delay_mark(struct weir_delay *d);
void weir_delay_loss(struct weir_delay *d);
u32 weir_delay_step(const struct weir_delay *d, const struct weir_window *w,
		    const struct weir_cc *cc);
u32 weir_delay_growth_limit(const struct weir_delay *d, const struct weir_window *w,
			    const struct weir_cc *cc);

/* Return the window that the QP may use. */
static inline u32 weir_delay_window(const struct weir_delay *d, const struct weir_window *w)
{
	return d->mode == WEIR_DELAY_DRAINING ? min(w->size, d->drain_size) : w->size;
}

#endif
