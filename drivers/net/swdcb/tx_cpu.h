/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The choice of the CPU that transmits, which keeps frames in order.
 *
 * A veth delivers through the sending CPU's backlog, so frames sent from two CPUs can
 * overtake each other even if they were sent under one lock. On a lossless link,
 * reordered data would look like a loss, and an XON that overtook its XOFF would leave
 * the neighbour paused. So transmission moves to another CPU only when the previous
 * CPU's backlog is idle.
 *
 * The lock of the structure that embeds a swdcb_tx_cpu protects it.
 */
#ifndef SWDCB_TX_CPU_H
#define SWDCB_TX_CPU_H

#include <linux/netdevice.h>
#include <linux/workqueue.h>

#include "compat/compat.h"

struct swdcb_tx_cpu {
	int cpu;
	struct work_struct work;
};

static inline void swdcb_tx_cpu_init(struct swdcb_tx_cpu *tx_cpu, work_func_t send)
{
	tx_cpu->cpu = raw_smp_processor_id();
	INIT_WORK(&tx_cpu->work, send);
}

static inline bool swdcb_tx_cpu_is_idle(const struct swdcb_tx_cpu *tx_cpu)
{
	return !test_bit(NAPI_STATE_SCHED, &per_cpu(softnet_data, tx_cpu->cpu).backlog.state);
}

/* Return true if this CPU may send. Otherwise queue the work item on the CPU that may. */
static inline bool swdcb_tx_cpu_claim(struct swdcb_tx_cpu *tx_cpu)
{
	int cpu = smp_processor_id();

	if (tx_cpu->cpu != cpu && cpu_online(tx_cpu->cpu) && !swdcb_tx_cpu_is_idle(tx_cpu)) {
		queue_work_on(tx_cpu->cpu, system_bh_wq, &tx_cpu->work);
		return false;
	}
	tx_cpu->cpu = cpu;
	return true;
}

#endif
