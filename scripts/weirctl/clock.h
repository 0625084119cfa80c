/* SPDX-License-Identifier: GPL-2.0 */
/* Times are in microseconds. */
#ifndef WEIRCTL_CLOCK_H
#define WEIRCTL_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MSEC	1000
#define SECOND	1000000

static inline uint64_t read_clock_us(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND + time.tv_nsec / 1000;
}

static inline uint64_t now_us(void)
{
	return read_clock_us(CLOCK_MONOTONIC);
}

#endif
