/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pacer spaces out what is sent. Each burst is charged the time that it should take,
 * and the next may leave when that time has passed. A burst is a fixed time's worth, so a
 * slow flow sends single packets, which a switch can mark one by one, and a fast one
 * still sends large batches. That time follows the cost of the CPU's work: at 40 Gb/s,
 * bursts of 100 us would fill a switch's queue by themselves.
 */
#ifndef WEIR_CC_PACER_H
#define WEIR_CC_PACER_H

#include "pure.h"

/*
 * The bounds of a burst's time. The lower one covers the lateness of a simulation's
 * timers, which the pacer can make up for only within a burst's time.
 */
#define WEIR_MIN_BURST_TIME	NSEC_PER_USEC
#define WEIR_MAX_BURST_TIME	(100 * NSEC_PER_USEC)

/* How long a paced burst is, in ns at its rate. It is set as the module loads. */
extern u32 weir_burst_time;

/* Does the CPU's work take time, so that larger batches make it faster? */
static inline bool weir_batches_pay(u32 burst_time)
{
	return burst_time > WEIR_MIN_BURST_TIME;
}

struct weir_pacer {
	u64 free_at;		/* when all that was sent has had its time */
};

/* Return the time that has gone unused. Of an idle time, no more than @slack is saved. */
static inline u64 weir_pacer_credit(const struct weir_pacer *pacer, u32 slack, u64 now)
{
	return now > pacer->free_at ? min_t(u64, now - pacer->free_at, slack) : 0;
}

static inline void weir_pacer_charge(struct weir_pacer *pacer, u64 time, u32 slack, u64 now)
{
	if (pacer->free_at + slack < now)
		pacer->free_at = now - slack;
	pacer->free_at += time;
}

/*
 * May one of several users of @pacer send now? If not, it must try again at *@turn. That
 * is its place in the queue, which it keeps so that the others cannot starve it, and is
 * 0 while it does not wait.
 */
static inline bool weir_pacer_take_turn(const struct weir_pacer *pacer, u64 *turn, u64 now)
{
	if (!*turn)
		*turn = pacer->free_at;
	if (now < *turn)
		return false;

	*turn = 0;
	return true;
}

#endif
