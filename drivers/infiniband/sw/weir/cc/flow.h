/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core of congestion control: what the engine and the requester see of it. They report
 * events here and obey the limits, and know no algorithm. Callers hold the QP's lock, and
 * so are in an RCU read-side critical section.
 */
#ifndef WEIR_CC_FLOW_H
#define WEIR_CC_FLOW_H

#include "cc/pacer.h"
#include "cc/params.h"
#include "cc/rtt.h"

/* In packets */
#define WEIR_WINDOW_MAX		(WEIR_CC_MAX_WINDOW / WEIR_CC_PACKET)
#define WEIR_WINDOW_BASE	128	/* two whole batches, which keep a real CPU busy */

struct weir_cc_flow {
	struct weir_cc_params __rcu **settings;	/* the device's */
	u64 generation;		/* of the settings whose algorithm has set up @cc.state */

	u32 applied_window;	/* @cc.window when the next two were derived from it */
	u32 window;		/* @cc.window in whole packets, at least one */
	bool has_lost;		/* some packet, at any time */
	u64 gap;		/* between the window's packets */
	/*
	 * The rate limits the bytes that leave, and the window's pace the packets that
	 * are sent or asked for. For READs these go in opposite directions.
	 */
	struct weir_pacer rate_pacer;
	struct weir_pacer window_pacer;

	u64 bytes_sent;		/* the payload of @cc.sent */
	u64 bytes_delivered;
	u64 bytes_at_timing;	/* @bytes_delivered when the timed packet left */

	/* The engine and the requester keep up to date what this says of the QP. */
	struct weir_cc cc;
};

void weir_cc_start(struct weir_cc_flow *flow, struct weir_cc_params __rcu **settings,
		   u32 burst_time, u64 now);
const struct weir_cc_ops *weir_cc_read_figures(struct weir_cc_flow *flow, u32 *values, u64 now);

/* The rate */
u32 weir_cc_rate(struct weir_cc_flow *flow, u64 now);
u32 weir_cc_burst_bytes(const struct weir_cc_flow *flow, u32 rate);
void weir_cc_burst_sent(struct weir_cc_flow *flow, u32 bytes, u32 rate, bool windowed, u64 now);

/* The window's pace */
u32 weir_cc_burst_packets(const struct weir_cc_flow *flow);
u32 weir_cc_allowance(const struct weir_cc_flow *flow, u32 most, u64 now);
void weir_cc_charge_window(struct weir_cc_flow *flow, u32 packets, u64 now);
u64 weir_cc_resume_time(const struct weir_cc_flow *flow);

/* Events */
void weir_cc_acked(struct weir_cc_flow *flow, u32 packets, u64 rtt, bool window_limited, u64 now);
void weir_cc_cnp(struct weir_cc_flow *flow, u64 now);
bool weir_cc_marked(struct weir_cc_flow *flow, u64 now);
void weir_cc_loss(struct weir_cc_flow *flow, const struct weir_cc_loss *loss, u64 now);
void weir_cc_undo(struct weir_cc_flow *flow, u64 now);
void weir_cc_timeout(struct weir_cc_flow *flow, bool expired, u64 now);

/* Return the window that sends at @rate if a round trip takes @time. */
static inline u32 weir_cc_window_for(const struct weir_cc *cc, u32 rate, u64 time)
{
	u64 bytes = div_u64(rate * min_t(u64, time, 4 * NSEC_PER_SEC), WEIR_CC_BYTE_TIME);

	return min_t(u64, div_u64(bytes * WEIR_CC_PACKET, cc->mtu), WEIR_CC_MAX_WINDOW);
}

static inline bool weir_cc_is_started(const struct weir_cc_flow *flow)
{
	return flow->settings;
}

/* The requester has sent, or asked for, @packets for the first time. */
static inline void weir_cc_count_new(struct weir_cc_flow *flow, u32 packets, u32 bytes)
{
	if (!flow->cc.reliable)
		return;
	flow->cc.sent += packets;
	flow->bytes_sent += bytes;
}

/* Packets must be sent again, so that @undelivered now are. Their size is not on record. */
static inline void weir_cc_uncount_delivered(struct weir_cc_flow *flow, u32 undelivered)
{
	u32 packets = undelivered - (flow->cc.sent - flow->cc.delivered);

	flow->cc.delivered -= packets;
	flow->bytes_delivered -= min((u64)packets * flow->cc.mtu, flow->bytes_delivered);
}

/* The requester has sent the packet that will give the next round-trip sample. */
static inline void weir_cc_timing_begins(struct weir_cc_flow *flow)
{
	flow->bytes_at_timing = flow->bytes_delivered;
}

static inline bool weir_cc_window_is_paced(const struct weir_cc_flow *flow, u64 now)
{
	return now < flow->window_pacer.free_at;
}

#endif
