// SPDX-License-Identifier: GPL-2.0
/* Pause time accounting, and the alarms. */

#include "logic/meter.h"

/* Replace the running pause, if any, by one that ends at @until. */
void swdcb_meter_set_pause(struct swdcb_meter *meter, u64 until, u64 now)
{
	if (until <= now && !swdcb_meter_paused(meter, now))
		return;

	meter->earlier = swdcb_meter_total_time(meter, now);
	meter->since = now;
	meter->until = max(until, now);
}

/* Return @event's bit, or 0 if the event has already been raised in this window. */
u8 swdcb_meter_raise_event(struct swdcb_meter *meter, enum swdcb_event event)
{
	u8 fresh = BIT(event) & ~meter->raised;

	meter->raised |= fresh;
	return fresh;
}

static u64 time_this_second(const struct swdcb_meter *meter, u64 now)
{
	return swdcb_meter_total_time(meter, now) - meter->total_at_start;
}

/* Count @frames more pause frames, and return the alarms that are due. */
u8 swdcb_meter_update(struct swdcb_meter *meter,
		      const struct swdcb_prio_config *config, u32 frames, u64 now)
{
	u8 events = 0;

	if (config->alarm_time &&
	    time_this_second(meter, now) >= swdcb_ms_to_ns(config->alarm_time))
		events |= swdcb_meter_raise_event(meter, SWDCB_EVENT_ALARM_TIME);

	/* After an idle period, the next window starts with the next pause. */
	if (now >= meter->second_ends && (frames || swdcb_meter_paused(meter, now))) {
		meter->second_ends = now + NSEC_PER_SEC;
		meter->total_at_start = swdcb_meter_total_time(meter, now);
		meter->frames = 0;
		meter->raised = 0;
	}

	meter->frames += frames;
	if (frames && config->alarm_rate && meter->frames > config->alarm_rate)
		events |= swdcb_meter_raise_event(meter, SWDCB_EVENT_ALARM_RATE);
	return events;
}

/* Return when the pause ends or an alarm may be due. Call swdcb_meter_update() first. */
u64 swdcb_meter_wake_time(const struct swdcb_meter *meter,
			  const struct swdcb_prio_config *config, u64 now)
{
	u64 when = min(meter->until, meter->second_ends);

	if (!swdcb_meter_paused(meter, now))
		return TIME_NEVER;
	if (!config->alarm_time || meter->raised & BIT(SWDCB_EVENT_ALARM_TIME))
		return when;
	return min(when, now + swdcb_ms_to_ns(config->alarm_time) -
			 time_this_second(meter, now));
}
