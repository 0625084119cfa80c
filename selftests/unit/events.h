/* SPDX-License-Identifier: GPL-2.0 */
/* A simulation's queue of events: by time, and then in the order of scheduling. */
#ifndef WEIR_EVENTS_H
#define WEIR_EVENTS_H

#include "pure.h"

struct event {
	u64 at;
	u64 order;

	/* The simulation's own */
	void *owner;
	void *data;
	int kind;
	bool marked;
};

void schedule(struct event event);
u64 next_event_time(void);	/* TIME_NEVER if there is none */
struct event next_event(void);

#endif
