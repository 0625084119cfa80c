/* SPDX-License-Identifier: GPL-2.0 */
/* Backpressure from the lower device's qdisc. */
#ifndef SWDCB_LOWER_H
#define SWDCB_LOWER_H

#include <linux/netdevice.h>

enum swdcb_lower_queue {
	SWDCB_LOWER_NO_QUEUE,
	SWDCB_LOWER_PLAIN,	/* a qdisc that queues only while the driver is busy */
	SWDCB_LOWER_SHAPES,	/* any other, such as tbf or netem */
};

/* The state of a wait for room. The egress's lock protects it. */
struct swdcb_lower_poll {
	u64 at;			/* 0 if there is no wait */
	u32 interval;
};

/* Call these with bottom halves off. */
enum swdcb_lower_queue swdcb_lower_queue(struct net_device *lower);
int swdcb_lower_room(struct net_device *lower);
bool swdcb_lower_poll(struct swdcb_lower_poll *poll, struct net_device *lower, u64 now,
		      u64 *wake);

#endif
