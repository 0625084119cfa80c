/* SPDX-License-Identifier: GPL-2.0 */
/* A QP as the network layer knows it. */
#ifndef WEIR_NET_FLOW_STATE_H
#define WEIR_NET_FLOW_STATE_H

#include "net/path.h"

/* What a QP remembers from one burst to the next. */
struct weir_flow {
	struct weir_route route;
	struct weir_counters __percpu *counters;	/* the port's, or a bound set */
	struct weir_totals totals;
	u16 ip_id;
	u16 icmp_mtu;		/* from the last ICMP error that was accepted, or 0 */
	u8 drops;		/* recent batches that our own host dropped */
};

/* Forget what was known of the path. */
static inline void weir_flow_reset(struct weir_flow *flow)
{
	weir_route_reset(&flow->route);
	flow->icmp_mtu = 0;
	flow->drops = 0;
}

#endif
