// SPDX-License-Identifier: GPL-2.0
/*
 * When the buffer reaches XOFF, the port sends the longest possible pause, and repeats
 * it whenever half of that time has passed. When the buffer has drained to XON, the
 * port sends a pause of zero.
 *
 * A watchdog guards these pauses, as the one in pfc_rx.c guards those received. If the
 * port has paused its neighbour for the detection time and the buffer's packets have not
 * moved, the priority is stalled. The fault is then local, so the port stops sending
 * pauses, which would spread it. The stall ends the restoration time after a packet
 * does leave.
 *
 * If packets wait in an egress, detection takes twice as long, so that the egress's
 * watchdog acts first. Declaring a stall would not break a deadlock, and the few
 * packets that it let in would restart every other watchdog in the cycle.
 *
 * Packets move when one of them leaves, and also when the queue in which they wait sends
 * others ahead of them. The neighbour can see neither, so the repeats of a long pause tell
 * it how long ago that last happened. For the neighbour's own queue that counts as
 * movement, which it reports in turn. A report carries an age, and is not itself news, so
 * reports that go round a deadlocked cycle only grow older.
 */

#include "logic/frame.h"
#include "logic/pfc_tx.h"

/* The longest interval between XOFFs, which bounds the harm of a lost one on a slow link */
#define MAX_REFRESH	(100 * NSEC_PER_MSEC)

/* Reports in each detection time. Each hop may delay one, so they reach seven hops back. */
#define REPORTS		8

/* Record that a packet has left the buffer. Call swdcb_pfc_tx_update() next. */
void swdcb_pfc_tx_note_progress(struct swdcb_pfc_tx *pfc_tx, u64 now)
{
	pfc_tx->moved_at = now;
	if (!pfc_tx->recovering)
		pfc_tx->progress_at = now;
	pfc_tx->recovering = pfc_tx->stalled;
}

/* The queue in which the buffer's oldest packet waits last moved at @moved_at. */
void swdcb_pfc_tx_note_movement(struct swdcb_pfc_tx *pfc_tx, u64 moved_at)
{
	pfc_tx->moved_at = max(pfc_tx->moved_at, moved_at);
	if (!pfc_tx->stalled)
		pfc_tx->progress_at = max(pfc_tx->progress_at, moved_at);
}

static u64 report_interval(const struct swdcb_config *config, int prio)
{
	return min_t(u64, swdcb_ms_to_ns(config->prio[prio].detect) / REPORTS, MAX_REFRESH);
}

/*
 * Return the report for an XOFF: an upper bound on the ms since the packets last moved,
 * as of the frame's arrival. Return 0 if the pause is too young to need one, or if
 * nothing has moved in it for as long as a report can say.
 */
u16 swdcb_pfc_tx_moved_ms(const struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
			  int prio, u64 now)
{
	u64 age = now - min(pfc_tx->moved_at, now) + (u64)config->delay * NSEC_PER_USEC;

	if (!swdcb_pfc_tx_pausing(pfc_tx) || pfc_tx->moved_at <= pfc_tx->meter.since ||
	    now < pfc_tx->meter.since + report_interval(config, prio))
		return 0;

	age = div_u64(age, NSEC_PER_MSEC) + 1;
	return age <= U16_MAX ? age : 0;
}

/* End any pause now, and let the watchdog recover as if the buffer had drained. */
void swdcb_pfc_tx_reset(struct swdcb_pfc_tx *pfc_tx, u64 now)
{
	pfc_tx->frame_due |= swdcb_pfc_tx_pausing(pfc_tx);
	swdcb_meter_set_pause(&pfc_tx->meter, now, now);
	swdcb_pfc_tx_note_progress(pfc_tx, now);
}

/* Return when the watchdog will next declare a stall, or end the current one. */
static u64 watchdog_deadline(const struct swdcb_pfc_tx *pfc_tx,
			     const struct swdcb_config *config, int prio)
{
	const struct swdcb_prio_config *settings = &config->prio[prio];
	u32 timeout = config->stall_timeout;

	if (settings->watchdog == SWDCB_ACTION_OFF || timeout == SWDCB_STALL_OFF)
		return pfc_tx->stalled ? 0 : TIME_NEVER;
	if (timeout == SWDCB_STALL_AUTO)
		timeout = settings->detect;

	if (pfc_tx->recovering)
		return pfc_tx->progress_at + swdcb_ms_to_ns(settings->restore);
	if (swdcb_pfc_tx_pausing(pfc_tx) && !pfc_tx->stalled)
		return pfc_tx->progress_at + swdcb_ms_to_ns(timeout) * (pfc_tx->forwarding ? 2 : 1);
	return TIME_NEVER;
}

static u8 run_watchdog(struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
		       int prio, u64 now)
{
	if (now < watchdog_deadline(pfc_tx, config, prio))
		return 0;

	pfc_tx->stalled = !pfc_tx->stalled;
	pfc_tx->recovering = false;
	pfc_tx->progress_at = now;
	return BIT(pfc_tx->stalled ? SWDCB_EVENT_STORM : SWDCB_EVENT_RESTORED);
}

static bool should_pause(const struct swdcb_pfc_tx *pfc_tx,
			 const struct swdcb_config *config, int prio, struct swdcb_level level)
{
	if (!(config->lossless & BIT(prio)))
		return false;
	if (pfc_tx->stalled && config->prio[prio].watchdog != SWDCB_ACTION_ALERT)
		return false;
	return swdcb_pfc_tx_pausing(pfc_tx) ? !level.xon : level.xoff;
}

/* If much more has arrived since the last XOFF, that frame may have been lost. */
static bool should_repeat(const struct swdcb_pfc_tx *pfc_tx,
			  const struct swdcb_config *config, u32 level, u64 now)
{
	return now >= pfc_tx->refresh_at ||
	       level > (u64)pfc_tx->level_at_frame + config->headroom / 4;
}

/* Decide whether to pause, given the buffer's @level. Return a mask of events. */
u8 swdcb_pfc_tx_update(struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
		       int prio, struct swdcb_level level, u64 now)
{
	const struct swdcb_prio_config *settings = &config->prio[prio];
	u8 events = run_watchdog(pfc_tx, config, prio, now);
	bool pause = should_pause(pfc_tx, config, prio, level);
	bool change = pause != swdcb_pfc_tx_pausing(pfc_tx);
	bool frame_due = change || (pause && should_repeat(pfc_tx, config, level.bytes, now));

	events |= swdcb_meter_update(&pfc_tx->meter, settings, frame_due, now);
	if (change) {
		swdcb_meter_set_pause(&pfc_tx->meter, pause ? TIME_NEVER : now, now);
		if (!pfc_tx->stalled)
			pfc_tx->progress_at = now;
	}
	if (frame_due) {
		u64 half = swdcb_pause_time(config, SWDCB_MAX_QUANTA / 2);

		pfc_tx->frame_due = true;
		pfc_tx->level_at_frame = level.bytes;
		pfc_tx->refresh_at = now + min(half, report_interval(config, prio));
	}
	return events;
}

u64 swdcb_pfc_tx_wake_time(const struct swdcb_pfc_tx *pfc_tx,
			   const struct swdcb_config *config, int prio, u64 now)
{
	u64 when = min(watchdog_deadline(pfc_tx, config, prio),
		       swdcb_meter_wake_time(&pfc_tx->meter, &config->prio[prio], now));

	return swdcb_pfc_tx_pausing(pfc_tx) ? min(when, pfc_tx->refresh_at) : when;
}
