// SPDX-License-Identifier: GPL-2.0
/*
 * Each priority belongs to a traffic class. Strict classes go first, in descending
 * order. ETS classes share the remaining bandwidth by start-time fair queueing: a
 * packet advances its class's virtual time by its length divided by the class's share,
 * and the class with the earliest virtual time sends next. Within a class, the
 * priorities are served round robin.
 */

#include "logic/sched.h"

/* A shaper catches up by at most this much after a late timer. Idle time earns no more. */
#define MAX_CREDIT	(250 * NSEC_PER_USEC)

/* A class whose share is 0 is treated as having 1 / SHARE_SCALE per cent. */
#define SHARE_SCALE	100

const char *swdcb_sched_check_config(const struct swdcb_sched_config *config)
{
	u32 sum = 0;
	int i;

	for (i = 0; i < SWDCB_PRIOS; i++) {
		if (config->prio_tc[i] >= SWDCB_PRIOS)
			return "There are only traffic classes 0 to 7";
		if (config->ets & BIT(i))
			sum += config->share[i];
	}
	if (config->ets && sum != 100)
		return "The shares of the ETS classes must add up to 100";
	return NULL;
}

/* Advance *@free_at, the earliest time for the next packet, by @bytes at @rate kb/s. */
void swdcb_shaper_charge(u64 *free_at, u32 rate, u32 bytes, u64 now)
{
	if (!rate)
		return;
	if (*free_at + MAX_CREDIT < now)
		*free_at = now - MAX_CREDIT;
	*free_at += div_u64((u64)bytes * SWDCB_BYTE_TIME, rate);
}

static int pick_class(const struct swdcb_sched *sched,
		      const struct swdcb_sched_config *config, u8 classes)
{
	int tc, best = -1;

	for (tc = SWDCB_PRIOS - 1; tc >= 0; tc--) {
		if (!(classes & BIT(tc)))
			continue;
		if (!(config->ets & BIT(tc)))
			return tc;
		if (best < 0 || sched->virtual_end[tc] < sched->virtual_end[best])
			best = tc;
	}
	return best;
}

/*
 * Return the priority in the mask @ready that sends next. If the rate limits let none
 * send now, return -1, and lower *@wake to the time when one may.
 */
int swdcb_sched_pick(const struct swdcb_sched *sched,
		     const struct swdcb_sched_config *config, u8 ready, u64 now,
		     u64 *wake)
{
	u8 classes = 0;
	int prio, tc;

	for (prio = 0; ready >> prio; prio++) {
		u64 when;

		if (!(ready & BIT(prio)))
			continue;
		tc = config->prio_tc[prio];
		when = max(sched->free_at, sched->tc_free_at[tc]);
		if (when <= now)
			classes |= BIT(tc);
		else
			*wake = min(*wake, when);
	}
	if (!classes)
		return -1;

	tc = pick_class(sched, config, classes);
	prio = sched->last[tc];
	do
		prio = (prio + 1) % SWDCB_PRIOS;
	while (!(ready & BIT(prio)) || config->prio_tc[prio] != tc);
	return prio;
}

void swdcb_sched_charge(struct swdcb_sched *sched,
			const struct swdcb_sched_config *config, int prio,
			u32 bytes, u64 now)
{
	u8 tc = config->prio_tc[prio];

	sched->last[tc] = prio;
	swdcb_shaper_charge(&sched->free_at, config->rate, bytes, now);
	swdcb_shaper_charge(&sched->tc_free_at[tc], config->maxrate[tc], bytes, now);
	if (!(config->ets & BIT(tc)))
		return;

	sched->virtual_now = max(sched->virtual_now, sched->virtual_end[tc]);
	sched->virtual_end[tc] = sched->virtual_now +
				 div_u64((u64)bytes * 100 * SHARE_SCALE,
					 max(config->share[tc] * SHARE_SCALE, 1));
}
