/* SPDX-License-Identifier: GPL-2.0 */
/* The window that DCQCN's profiles give an RC requester: how it grows, and what a loss does. */
#ifndef WEIR_CC_DCQCN_WINDOW_H
#define WEIR_CC_DCQCN_WINDOW_H

#include "cc/flow.h"

enum weir_cut_cause {
	WEIR_CUT_LOSS,
	WEIR_CUT_MARK,
	WEIR_CUT_DELAY,
};

/* Sizes and steps are in units of WEIR_CC_PACKET. The owner copies @size to the QP. */
struct weir_window {
	u32 size;
	u32 threshold;		/* slow start ends at this size */
	u32 peak;		/* the size before the last cut, or 0 if that says nothing */
	u8 cause;		/* of the last cut: enum weir_cut_cause */
	u8 rounds;		/* round trips since the last cut */
	u8 calm;		/* round trips since a cut or a queue */
	u8 run;			/* packets since the last loss */
	bool silent;		/* nothing has arrived since the last timeout */
	u8 lost;		/* packets lost since the start or an undo, up to U8_MAX */
	u16 mean_run;		/* the moving average of @run at losses, in 1/64; 0 before any */
	u32 undo_size;		/* before the losses that may prove false, or 0 */
	u32 undo_threshold;
	u8 undo_cause;
	u64 sent_at_cut;	/* the last cut has answered the packets before this one */
	u64 loss_cut_at;	/* when a loss or a timeout last cut it */
};

static inline bool weir_window_in_slow_start(const struct weir_window *w)
{
	return w->size < w->threshold;
}

void weir_window_start(struct weir_window *w, const struct weir_cc *cc);
void weir_window_restart(struct weir_window *w);
u32 weir_window_on_links(const struct weir_window *w, const struct weir_cc *cc);
void weir_window_cut(struct weir_window *w, u32 size, enum weir_cut_cause cause);
void weir_window_restore(struct weir_window *w, u32 size);

void weir_window_count_ack(struct weir_window *w, const struct weir_cc *cc,
			   const struct weir_cc_ack *ack);
u32 weir_window_calm_step(const struct weir_window *w, u32 step);
u32 weir_window_loss_step(const struct weir_window *w, const struct weir_cc *cc);
void weir_window_grow(struct weir_window *w, u32 packets, u32 step, u32 limit);

bool weir_window_loss(struct weir_window *w, const struct weir_cc *cc,
		      const struct weir_cc_loss *loss);
bool weir_window_undo(struct weir_window *w);
void weir_window_timeout(struct weir_window *w, const struct weir_cc *cc, bool expired);

#endif
