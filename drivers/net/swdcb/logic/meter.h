/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A meter times the pauses of one priority in one direction, and raises the alarms on
 * their rate and duration. Here and in its users, a mask of events has a bit for each
 * enum swdcb_event.
 */
#ifndef SWDCB_LOGIC_METER_H
#define SWDCB_LOGIC_METER_H

#include "logic/config.h"

/* All times are in ns. */
struct swdcb_meter {
	u64 since;		/* the start of the latest pause */
	u64 until;
	u64 earlier;		/* the total length of all earlier pauses */

	/* Alarms are judged over windows of one second, and raised once in each. */
	u64 second_ends;
	u64 total_at_start;
	u32 frames;
	u8 raised;
};

static inline bool swdcb_meter_paused(const struct swdcb_meter *meter, u64 now)
{
	return now < meter->until;
}

static inline u64 swdcb_meter_total_time(const struct swdcb_meter *meter, u64 now)
{
	return meter->earlier + min(now, meter->until) - meter->since;
}

void swdcb_meter_set_pause(struct swdcb_meter *meter, u64 until, u64 now);
u8 swdcb_meter_update(struct swdcb_meter *meter,
		      const struct swdcb_prio_config *config, u32 frames, u64 now);
u8 swdcb_meter_raise_event(struct swdcb_meter *meter, enum swdcb_event event);
u64 swdcb_meter_wake_time(const struct swdcb_meter *meter,
			  const struct swdcb_prio_config *config, u64 now);

#endif
