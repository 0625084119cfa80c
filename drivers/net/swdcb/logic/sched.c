// SPDX-License-Identifier: GPL-2.0
/*
 * Each priority belongs to a traffic class. Strict classes go first, in descending
 * order. ETS classes share the remaining bandwidth by start-time fair queueing: a
 * packet advances its class's virtual time by its length divided by the class's share,
 * and the class with the earliest virtual time sends next. Within a class, the
 * priorities are served round robin.
 */

#include "logic/sched.h"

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

/* Return the classes that have a priority in @ready, and whose maxrate lets them send. */
static u8 due_classes(struct swdcb_sched *sched, const struct swdcb_sched_config *config,
		      u8 ready, u64 now, u64 *wake)
{
	u8 waiting = 0, due = 0;
	int i;

	for (i = 0; ready >> i; i++)
		if (ready & BIT(i))
			waiting |= BIT(config->prio_tc[i]);

	for (i = 0; (waiting | sched->waiting) >> i; i++) {
		swdcb_shaper_set_busy(&sched->tc[i], waiting & BIT(i), now);
		if (waiting & BIT(i) && swdcb_sched_is_due(sched, &sched->tc[i], now, wake))
			due |= BIT(i);
	}
	sched->waiting = waiting;
	return due;
}

/*
 * Return the priority in the mask @ready that sends next. If the rate limits let none
 * send now, return -1, and lower *@wake to the time to try again. Call this with an empty
 * mask too: that is how the shapers learn that they are idle.
 */
int swdcb_sched_pick(struct swdcb_sched *sched,
		     const struct swdcb_sched_config *config, u8 ready, u64 now,
		     u64 *wake)
{
	u8 classes = due_classes(sched, config, ready, now, wake);
	int prio, tc;

	swdcb_shaper_set_busy(&sched->link, classes, now);
	if (!classes || !swdcb_sched_is_due(sched, &sched->link, now, wake))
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
	swdcb_shaper_charge(&sched->link, config->rate, bytes, now);
	swdcb_shaper_charge(&sched->tc[tc], config->maxrate[tc], bytes, now);
	if (!(config->ets & BIT(tc)))
		return;

	sched->virtual_now = max(sched->virtual_now, sched->virtual_end[tc]);
	sched->virtual_end[tc] = sched->virtual_now +
				 div_u64((u64)bytes * 100 * SHARE_SCALE,
					 max(config->share[tc] * SHARE_SCALE, 1));
}
