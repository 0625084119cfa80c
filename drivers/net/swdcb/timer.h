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

/*
 * The shortest sleep, in ns. A frame that is due sooner than this leaves at once, so at
 * high rates each interrupt sends several.
 */
extern u32 swdcb_timer_slack;

void swdcb_timer_calibrate(void);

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
	/* A handler that armed its timer for @now would run again before anything else. */
	when = max(when, now + (swdcb_timer_slack ?: 1));
	if (when < timer->at) {
		timer->at = when;
		hrtimer_start(&timer->hrtimer, ns_to_ktime(when), SWDCB_TIMER_MODE);
	}
}

#endif
