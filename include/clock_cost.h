/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How finely this CPU can afford to keep time. A timer interrupt costs about as much as
 * a hundred readings of the clock, so each module sizes its shortest sleep in such
 * readings. In a simulation, where computing takes no time, they cost nothing.
 */
#ifndef CLOCK_COST_H
#define CLOCK_COST_H

#include <linux/bottom_half.h>
#include <linux/ktime.h>
#include <linux/minmax.h>

/* Return the ns that so many @readings of the clock take, or @most if that is less. */
static inline u32 clock_cost(unsigned int readings, u32 most)
{
	u64 start, elapsed = 0;

	local_bh_disable();
	start = ktime_get_ns();
	while (readings-- && elapsed < most)
		elapsed = ktime_get_ns() - start;
	local_bh_enable();

	return min_t(u64, elapsed, most);
}

#endif
