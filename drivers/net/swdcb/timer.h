/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An hrtimer whose expiry is only ever moved earlier. If it fires too early, its
 * handler finds nothing due and arms it again. The lock of the structure that embeds
 * the timer protects it.
 */
#ifndef SWDCB_TIMER_H
#define SWDCB_TIMER_H

#include "compat/compat.h"
#include "pure.h"

#define SWDCB_TIMER_MODE	HRTIMER_MODE_ABS_PINNED_SOFT

/* The shortest timeout, so that at high rates each interrupt sends several packets */
#define SWDCB_MIN_SLEEP		(20 * NSEC_PER_USEC)

struct swdcb_timer {
	struct hrtimer hrtimer;
	u64 at;
};

static inline void swdcb_timer_clear(struct swdcb_timer *timer)
{
	timer->at = TIME_NEVER;
}

/* The handler @fn must call swdcb_timer_clear(), as must the owner before its first use. */
static inline void swdcb_timer_init(struct swdcb_timer *timer,
				    enum hrtimer_restart (*fn)(struct hrtimer *))
{
	hrtimer_setup(&timer->hrtimer, fn, CLOCK_MONOTONIC, SWDCB_TIMER_MODE);
}

static inline void swdcb_timer_arm(struct swdcb_timer *timer, u64 when, u64 now)
{
	when = max_t(u64, when, now + SWDCB_MIN_SLEEP);
	if (when < timer->at) {
		timer->at = when;
		hrtimer_start(&timer->hrtimer, ns_to_ktime(when), SWDCB_TIMER_MODE);
	}
}

#endif
