/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a longer route from a queue that stays. */
#ifndef WEIR_CC_DCQCN_ROUTE_H
#define WEIR_CC_DCQCN_ROUTE_H

#include "cc/dcqcn/window.h"

/* All zeros means that no longer route is suspected. */
struct weir_route_watch {
	u64 since;
	u32 floor;		/* the shortest round trip since then, in units of 16 ns */
	u32 least_window;
	u32 most_window;
	u8 hits;		/* samples at the floor */
	u8 misses;		/* samples above it, less those at it */
};

bool weir_route_watch_is_steady(const struct weir_route_watch *watch, const struct weir_cc *cc);
bool weir_route_watch_sample(struct weir_route_watch *watch, const struct weir_cc *cc);
void weir_route_accept(struct weir_route_watch *watch, struct weir_window *w, struct weir_cc *cc);

/* A mark shows that the delay is a queue's. */
static inline void weir_route_watch_mark(struct weir_route_watch *watch)
{
	watch->hits = 0;
}

#endif
