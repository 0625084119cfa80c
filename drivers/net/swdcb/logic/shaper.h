/* SPDX-License-Identifier: GPL-2.0 */
/* A shaper holds a stream of frames to a rate. */
#ifndef SWDCB_LOGIC_SHAPER_H
#define SWDCB_LOGIC_SHAPER_H

#include "pure.h"

/* One byte at one kb/s takes this many nanoseconds. */
#define SWDCB_BYTE_TIME	(8 * NSEC_PER_MSEC)

/* The most that a shaper makes up for after a late timer */
#define SWDCB_MAX_LAG	(250 * NSEC_PER_USEC)

/* A zeroed shaper is idle. */
struct swdcb_shaper {
	u64 free_at;		/* when the frames that were charged have had their time */
	u64 idle_since;
	u32 remainder;		/* of @free_at: this many ns, divided by the rate */
	bool busy;
};

void swdcb_shaper_set_busy(struct swdcb_shaper *shaper, bool busy, u64 now);
void swdcb_shaper_charge(struct swdcb_shaper *shaper, u32 rate, u32 bytes, u64 now);

#endif
