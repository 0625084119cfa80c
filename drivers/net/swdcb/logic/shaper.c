// SPDX-License-Identifier: GPL-2.0
/*
 * A shaper keeps the schedule of a real link: each frame begins when the one before it
 * ends, or when it arrives if the link is idle. Time for which the link is idle is lost,
 * so no burst can beat the rate.
 *
 * Timers are late, however, and the shaper then lags behind its schedule. Frames leave
 * back to back until it has caught up. If they run out first, their sender was probably
 * waiting for them to leave, and is about to send more. So the lag is kept for a moment:
 * it shrinks by as long as the link stays idle.
 */

#include "logic/shaper.h"

static void limit_lag(struct swdcb_shaper *shaper, u64 now)
{
	if (shaper->free_at + SWDCB_MAX_LAG < now)
		shaper->free_at = now - SWDCB_MAX_LAG;
}

/* Say whether any frame is @busy waiting for this shaper. Call this before a charge. */
void swdcb_shaper_set_busy(struct swdcb_shaper *shaper, bool busy, u64 now)
{
	if (busy == shaper->busy)
		return;

	shaper->busy = busy;
	if (!busy) {
		limit_lag(shaper, now);
		shaper->idle_since = now;
	} else if (shaper->free_at < now) {
		/* The idle time counts twice: it is lost itself, and shrinks the lag. */
		shaper->free_at = min(now, shaper->free_at + 2 * (now - shaper->idle_since));
	}
}

/* Add a frame of @bytes to the schedule, at @rate kb/s. A rate of 0 is no limit. */
void swdcb_shaper_charge(struct swdcb_shaper *shaper, u32 rate, u32 bytes, u64 now)
{
	if (!rate)
		return;

	limit_lag(shaper, now);
	/* At 800 Gb/s a short frame takes less than a nanosecond. */
	shaper->free_at += div_u64_rem((u64)bytes * SWDCB_BYTE_TIME + shaper->remainder, rate,
				       &shaper->remainder);
}
