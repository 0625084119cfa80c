/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pacer turns a rate into bursts. A burst is a fixed time's worth of bytes,
 * so a slow flow sends single packets, which a switch can mark one by one, and
 * a fast one still sends large batches. That time follows the cost of the CPU's
 * work: at 40 Gb/s, bursts of 100 us would fill a switch's queue by themselves.
 *
 * A QP's requests and its READ responses share a pacer. Each of the two has a
 * turn: a place in the queue that it keeps while it waits, so that neither
 * can starve the other.
 */
#ifndef WEIR_CC_PACER_H
#define WEIR_CC_PACER_H

#include "cc/cc.h"

/*
 * The bounds of a burst's time. The lower one covers the lateness of a simulation's
 * timers, which the pacer can make up for only within a burst's time.
 */
#define WEIR_MIN_BURST_TIME	NSEC_PER_USEC
#define WEIR_MAX_BURST_TIME	(100 * NSEC_PER_USEC)

struct weir_pacer {
	u64 free_at;		/* when all that was sent has had its time */
};

/*
 * How many bytes may start to leave now at @rate kb/s. If none, try again at
 * *@turn, which is 0 for one who is not waiting.
 */
static inline u32 weir_pacer_grant(const struct weir_pacer *pacer, u64 *turn,
				   u32 rate, u32 burst_time, u64 now)
{
	if (!*turn)
		*turn = pacer->free_at;
	if (now < *turn)
		return 0;

	*turn = 0;
	return div_u64((u64)rate * burst_time, WEIR_BYTE_TIME) + 1;
}

static inline void weir_pacer_charge(struct weir_pacer *pacer, u32 bytes,
				     u32 rate, u32 burst_time, u64 now)
{
	/* A late timer may be made up for, but idle time is not saved. */
	if (pacer->free_at + burst_time < now)
		pacer->free_at = now - burst_time;
	pacer->free_at += div_u64((u64)bytes * WEIR_BYTE_TIME, rate);
}

#endif
