// SPDX-License-Identifier: GPL-2.0
/* The shortest sleep of a port's timers. */

#include "clock_cost.h"
#include "timer.h"

/*
 * Sleeping for this many readings of the clock keeps timers below a tenth of the CPU's
 * time. On a slow CPU the bound applies, and with it the size of a burst. In a simulation
 * the slack is 0, and every frame leaves on time.
 */
#define CLOCK_READINGS	1000
#define MAX_SLACK	(20 * NSEC_PER_USEC)

u32 swdcb_timer_slack __read_mostly;

void __init swdcb_timer_calibrate(void)
{
	swdcb_timer_slack = clock_cost(CLOCK_READINGS, MAX_SLACK);
}
