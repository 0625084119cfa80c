/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler: 802.1Qaz transmission selection, under rate limits. */
#ifndef SWDCB_LOGIC_SCHED_H
#define SWDCB_LOGIC_SCHED_H

#include "pure.h"

/* This is also the number of traffic classes, and of buffers. */
#define SWDCB_PRIOS	8

/* One byte at one kb/s takes this many nanoseconds. */
#define SWDCB_BYTE_TIME	(8 * NSEC_PER_MSEC)

/* Rates are in kb/s, with 0 for no limit. */
struct swdcb_sched_config {
	u32 rate;
	u32 maxrate[SWDCB_PRIOS];	/* by class */
	u8 share[SWDCB_PRIOS];		/* by class, per cent */
	u8 ets;				/* mask of the ETS classes; the others are strict */
	u8 prio_tc[SWDCB_PRIOS];
};

/* The scheduler's state. Zero it at the start, and whenever its settings change. */
struct swdcb_sched {
	u64 free_at;			/* when the port's rate allows the next packet */
	u64 tc_free_at[SWDCB_PRIOS];
	u64 virtual_now;
	u64 virtual_end[SWDCB_PRIOS];	/* finish time of each ETS class's last packet */
	u8 last[SWDCB_PRIOS];		/* the priority that each class last sent */
};

const char *swdcb_sched_check_config(const struct swdcb_sched_config *config);
void swdcb_shaper_charge(u64 *free_at, u32 rate, u32 bytes, u64 now);
int swdcb_sched_pick(const struct swdcb_sched *sched,
		     const struct swdcb_sched_config *config, u8 ready, u64 now,
		     u64 *wake);
void swdcb_sched_charge(struct swdcb_sched *sched,
			const struct swdcb_sched_config *config, int prio,
			u32 bytes, u64 now);

#endif
