/* SPDX-License-Identifier: GPL-2.0 */
/* Time is the test's, which also fires a task's timer. */
#ifndef MOCK_LINUX_HRTIMER_H
#define MOCK_LINUX_HRTIMER_H

#include <linux/compiler.h>

struct hrtimer {};

u64 ktime_get_ns(void);

#endif
