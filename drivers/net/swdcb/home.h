/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A veth delivers through the sending CPU's backlog, so frames sent from two CPUs
 * can overtake each other, lock or no lock. On a lossless link that would look
 * like a loss, and an XON that passed its XOFF would end nothing. So a sender
 * moves only when its last CPU's backlog is idle. The owner's lock covers this.
 */
#ifndef SWDCB_HOME_H
#define SWDCB_HOME_H

#include <linux/netdevice.h>
#include <linux/workqueue.h>

#include "compat/compat.h"

struct swdcb_home {
	int cpu;
	struct work_struct work;
};

static inline void swdcb_home_init(struct swdcb_home *home, work_func_t send)
{
	home->cpu = raw_smp_processor_id();
	INIT_WORK(&home->work, send);
}

static inline bool swdcb_home_is_idle(const struct swdcb_home *home)
{
	return !test_bit(NAPI_STATE_SCHED, &per_cpu(softnet_data, home->cpu).backlog.state);
}

/* May this CPU send? If not, the work runs on the one that may. */
static inline bool swdcb_home_claim(struct swdcb_home *home)
{
	int cpu = smp_processor_id();

	if (home->cpu != cpu && cpu_online(home->cpu) && !swdcb_home_is_idle(home)) {
		queue_work_on(home->cpu, system_bh_wq, &home->work);
		return false;
	}
	home->cpu = cpu;
	return true;
}

#endif
