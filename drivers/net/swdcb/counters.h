/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's counters. To add one, extend an enum here, name the counter in ethtool.c,
 * and call swdcb_count() or swdcb_count_prio().
 */
#ifndef SWDCB_COUNTERS_H
#define SWDCB_COUNTERS_H

#include "logic/sched.h"

enum swdcb_prio_counter {
	SWDCB_RX_PACKETS,
	SWDCB_RX_BYTES,
	SWDCB_RX_PAUSE,
	SWDCB_RX_TRANSITION,
	SWDCB_RX_MISMATCH,
	SWDCB_RX_DISCARD,
	SWDCB_RX_OVERRUN,
	SWDCB_TX_PACKETS,
	SWDCB_TX_BYTES,
	SWDCB_TX_PAUSE,
	SWDCB_TX_MARKED,
	SWDCB_TX_DISCARD,
	SWDCB_TX_STORM_DISCARD,
	SWDCB_STORMS_DETECTED,
	SWDCB_STORMS_RESTORED,
	SWDCB_STALLS_DETECTED,
	SWDCB_STALLS_RESTORED,
	SWDCB_RATE_ALARMS,
	SWDCB_TIME_ALARMS,
	SWDCB_NR_PRIO_COUNTERS
};

enum swdcb_counter {
	SWDCB_RX_PAUSE_FRAMES,
	SWDCB_RX_PAUSE_BOUNDARY,
	SWDCB_RX_PAUSE_MALFORMED,
	SWDCB_RX_PAUSE_UNSUPPORTED,
	SWDCB_RX_OTHER_DISCARD,
	SWDCB_TX_PAUSE_FRAMES,
	SWDCB_TX_OTHER_DISCARD,
	SWDCB_NR_COUNTERS
};

struct swdcb_counters {
	u64 prio[SWDCB_PRIOS][SWDCB_NR_PRIO_COUNTERS];
	u64 port[SWDCB_NR_COUNTERS];
};

/* A snapshot of one priority's state */
struct swdcb_status {
	u64 paused;		/* total ns paused by the neighbour */
	u64 pausing;		/* total ns pausing the neighbour */
	u32 queued;		/* bytes in the egress */
	u32 held;		/* bytes in the ingress account */
	u32 queued_peak;
	u32 held_peak;
	u32 xoff;		/* the thresholds in force */
	u32 xon;
	u32 state;		/* SWDCB_STATE_* */
};

#endif
