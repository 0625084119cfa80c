/* SPDX-License-Identifier: GPL-2.0 */
/* How many packets an RC requester may have in flight, and how closely they follow. */
#ifndef WEIR_CC_WINDOW_H
#define WEIR_CC_WINDOW_H

#include "pure.h"

#define WEIR_WINDOW_INITIAL	16
#define WEIR_WINDOW_BASE	128	/* only congestion keeps it below this */
#define WEIR_WINDOW_MAX		16384
#define WEIR_WINDOW_BURST_TIME	(200 * NSEC_PER_USEC)

struct weir_window {
	u32 size;		/* whole packets, at least one */
	u32 exact;		/* in fractions of a packet */
	u32 threshold;		/* of slow start, likewise */
	u32 peak;		/* before the last cut, likewise */
	u32 alpha;		/* the share of round trips with a mark */
	bool marked;		/* the last cut was for a mark */
	u32 calm;		/* round trips without a queue or a cut */
	u32 run;		/* packets since the last loss */
	u32 mean_run;
	u64 rtt;		/* the latest */
	u64 min_rtt;
	u64 min_rtt_at;
	u64 gap;		/* between packets, ns */
	u64 free_at;		/* when all that was sent has had its time */
};

/* Later than need be, so that a timer serves several packets */
static inline u64 weir_window_resume_time(const struct weir_window *w)
{
	return w->free_at + WEIR_WINDOW_BURST_TIME / 2;
}

void weir_window_start(struct weir_window *w, u32 size);
void weir_window_sample(struct weir_window *w, u64 rtt, u64 now);
void weir_window_acked(struct weir_window *w, u32 packets, bool busy);
bool weir_window_is_clear(const struct weir_window *w);
bool weir_window_lost(struct weir_window *w, u32 packets);
void weir_window_trim(struct weir_window *w);
void weir_window_drain(struct weir_window *w);
void weir_window_marked(struct weir_window *w);
void weir_window_halve(struct weir_window *w);
void weir_window_collapse(struct weir_window *w);
u32 weir_window_burst(const struct weir_window *w);
u32 weir_window_allowance(const struct weir_window *w, u32 most, bool blind, u64 now);
void weir_window_charge(struct weir_window *w, u32 packets, bool blind, u64 now);

#endif
