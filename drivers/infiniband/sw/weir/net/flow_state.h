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
	u8 drops;		/* recent batches that our own host dropped */
};

#endif
