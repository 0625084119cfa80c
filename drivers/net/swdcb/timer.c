// SPDX-License-Identifier: GPL-2.0
/* How finely this CPU can afford to keep time. */

#include <linux/ktime.h>

#include "timer.h"

/*
 * A timer interrupt costs about as much as a hundred readings of the clock. Sleeping for
 * a thousand therefore keeps timers below a tenth of the CPU's time. On a slow CPU the
 * bound applies, and with it the size of a burst. In a simulation, where computing takes
 * no time, the slack is 0 and every frame leaves on time.
 */
#define CLOCK_READINGS	1000
#define MAX_SLACK	(20 * NSEC_PER_USEC)

u32 swdcb_timer_slack __read_mostly;

void __init swdcb_timer_calibrate(void)
{
	u64 start, elapsed = 0;
	int i;

	local_bh_disable();
	start = ktime_get_ns();
	for (i = 0; i < CLOCK_READINGS && elapsed < MAX_SLACK; i++)
		elapsed = ktime_get_ns() - start;
	local_bh_enable();

	swdcb_timer_slack = min_t(u64, elapsed, MAX_SLACK);
}
