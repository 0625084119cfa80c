/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler: 802.1Qaz transmission selection, under rate limits. */
#ifndef SWDCB_LOGIC_SCHED_H
#define SWDCB_LOGIC_SCHED_H

#include "logic/shaper.h"

/* This is also the number of traffic classes, and of buffers. */
#define SWDCB_PRIOS	8

/* Rates are in kb/s, with 0 for no limit. */
struct swdcb_sched_config {
	u32 rate;
	u32 maxrate[SWDCB_PRIOS];	/* by class */
	u8 share[SWDCB_PRIOS];		/* by class, per cent */
	u8 ets;				/* mask of the ETS classes; the others are strict */
	u8 prio_tc[SWDCB_PRIOS];
};

/* The scheduler's state. Zero it, but for @slack, at the start and when its settings change. */
struct swdcb_sched {
	struct swdcb_shaper link;
	struct swdcb_shaper tc[SWDCB_PRIOS];
	u32 slack;			/* ns by which a packet may be early */
	u8 waiting;			/* the classes that had packets at the last pick */
	u64 virtual_now;
	u64 virtual_end[SWDCB_PRIOS];	/* finish time of each ETS class's last packet */
	u8 last[SWDCB_PRIOS];		/* the priority that each class last sent */
};

/* Is it time to send what @shaper allows next? If not, lower *@wake to that time. */
static inline bool swdcb_sched_is_due(const struct swdcb_sched *sched,
				      const struct swdcb_shaper *shaper, u64 now, u64 *wake)
{
	if (shaper->free_at <= now + sched->slack)
		return true;

	*wake = min(*wake, shaper->free_at);
	return false;
}

const char *swdcb_sched_check_config(const struct swdcb_sched_config *config);
int swdcb_sched_pick(struct swdcb_sched *sched,
		     const struct swdcb_sched_config *config, u8 ready, u64 now,
		     u64 *wake);
void swdcb_sched_charge(struct swdcb_sched *sched,
			const struct swdcb_sched_config *config, int prio,
			u32 bytes, u64 now);

#endif
