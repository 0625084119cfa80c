// SPDX-License-Identifier: GPL-2.0
/*
 * A PFC deadlock and a faulty neighbour look the same to a port: packets wait, and the
 * pause never ends. Once that has lasted for the detection time, the watchdog declares
 * a storm. The storm ends when there has been no pause for the restoration time.
 *
 * Heavy congestion on a slow link can make a pause as long. A neighbour that is a swdcb
 * port then reports that its packets still move, and the detection time starts again.
 *
 * The watchdog's action applies only while a pause is running, so traffic moves again
 * as soon as dropping has broken a deadlock.
 */

#include "logic/pfc_rx.h"

/*
 * Handle a pause frame for @prio, and return a mask of events. The caller must call
 * swdcb_pfc_rx_update() next.
 */
u8 swdcb_pfc_rx_handle_pause(struct swdcb_pfc_rx *pfc_rx, const struct swdcb_config *config,
			     int prio, u16 quanta, u64 now)
{
	struct swdcb_meter *meter = &pfc_rx->meter;
	u8 events = swdcb_meter_update(meter, &config->prio[prio], 1, now);

	if (config->lossless & BIT(prio))
		swdcb_meter_set_pause(meter, now + swdcb_pause_time(config, quanta), now);
	else if (!config->boundary)
		events |= swdcb_meter_raise_event(meter, SWDCB_EVENT_MISMATCH);
	return events;
}

/* The neighbour has reported that its packets moved at @moved_at. */
void swdcb_pfc_rx_note_progress(struct swdcb_pfc_rx *pfc_rx, u64 moved_at)
{
	pfc_rx->blocked_at = max(pfc_rx->blocked_at, moved_at);
}

/* Return when the watchdog will next declare a storm, or end the current one. */
static u64 watchdog_deadline(const struct swdcb_pfc_rx *pfc_rx,
			     const struct swdcb_prio_config *config)
{
	if (config->watchdog == SWDCB_ACTION_OFF)
		return pfc_rx->storm ? 0 : TIME_NEVER;
	if (pfc_rx->storm)
		return pfc_rx->meter.until + swdcb_ms_to_ns(config->restore);
	return pfc_rx->blocked ? pfc_rx->blocked_at + swdcb_ms_to_ns(config->detect) : TIME_NEVER;
}

/*
 * Call this at the wake time, and when the settings or @backlog (whether packets wait)
 * have changed. Return a mask of events.
 */
u8 swdcb_pfc_rx_update(struct swdcb_pfc_rx *pfc_rx, const struct swdcb_config *config,
		       int prio, bool backlog, u64 now)
{
	u8 events;

	if (!(config->lossless & BIT(prio)))
		swdcb_meter_set_pause(&pfc_rx->meter, now, now);
	events = swdcb_meter_update(&pfc_rx->meter, &config->prio[prio], 0, now);

	if (!pfc_rx->blocked)
		pfc_rx->blocked_at = now;
	pfc_rx->blocked = backlog && swdcb_meter_paused(&pfc_rx->meter, now);

	if (now < watchdog_deadline(pfc_rx, &config->prio[prio]))
		return events;
	pfc_rx->storm = !pfc_rx->storm;
	return events | BIT(pfc_rx->storm ? SWDCB_EVENT_STORM : SWDCB_EVENT_RESTORED);
}

enum swdcb_pfc_rx_verdict swdcb_pfc_rx_verdict(const struct swdcb_pfc_rx *pfc_rx,
					       const struct swdcb_prio_config *config,
					       u64 now)
{
	if (!swdcb_meter_paused(&pfc_rx->meter, now))
		return SWDCB_PFC_SEND;
	if (!pfc_rx->storm || config->watchdog == SWDCB_ACTION_ALERT)
		return SWDCB_PFC_WAIT;
	return config->watchdog == SWDCB_ACTION_DROP ? SWDCB_PFC_DROP : SWDCB_PFC_SEND;
}

u64 swdcb_pfc_rx_wake_time(const struct swdcb_pfc_rx *pfc_rx,
			   const struct swdcb_prio_config *config, u64 now)
{
	return min(watchdog_deadline(pfc_rx, config),
		   swdcb_meter_wake_time(&pfc_rx->meter, config, now));
}
