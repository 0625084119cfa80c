// SPDX-License-Identifier: GPL-2.0
/*
 * Passes a QP's events to its algorithm, and turns the answers into limits that are safe
 * to obey.
 *
 * A QP holds no reference to its algorithm. Each event looks it up in the device's
 * settings, under RCU, and sets up a new state if the device has changed algorithms. So a
 * change reaches every QP without a walk over them, and an idle QP pins no module.
 *
 * The window's packets are spread over the round trip, since a whole window at the line's
 * speed would overflow a small buffer, and a window below one packet has no other meaning.
 */

#include "cc/flow.h"

#define PACKET		WEIR_CC_PACKET

/* A window this small is rounded up to whole packets, and its pace keeps it to the fraction. */
#define SMALL_WINDOW	(4 * PACKET)

/* Whatever the algorithm says, a packet leaves this often, or the peer would give up. */
#define MAX_WINDOW_GAP	(500 * NSEC_PER_MSEC)

/* So many packets may always come together, unless the window is very small. */
#define SHORT_BURST	4

u32 weir_burst_time = WEIR_MAX_BURST_TIME;

/* How much unused time the window's pacer saves: a timer is set half of this late. */
static u32 window_slack(const struct weir_cc_flow *flow)
{
	return 2 * flow->cc.burst_time;
}

/* Return the time between the window's packets. */
static u64 window_gap(const struct weir_cc_flow *flow)
{
	const struct weir_cc *cc = &flow->cc;
	const struct weir_rtt *rtt = &cc->rtt;
	u64 even = min_t(u64, div_u64(rtt->latest * PACKET, cc->window), MAX_WINDOW_GAP);

	if (cc->window < SMALL_WINDOW)
		return even;

	/* With no loss, a long round trip may be a busy CPU's work, which timers would add to. */
	if (flow->has_lost && weir_rtt_is_long(cc)) {
		/* At a full buffer, many flows that follow their ACKs would lock all others out. */
		if (cc->window < WEIR_WINDOW_BASE / 2 * PACKET)
			return even;
		/* If the round trip is mostly a queue, the empty path's pace overflows it. */
		if (rtt->latest > 2 * rtt->min)
			return div_u64(even, 5) * 4;
	}

	/* A little faster than the ACKs come, so that it smooths but does not limit. */
	return div_u64(rtt->min * PACKET, cc->window + cc->window / 32 + 2 * PACKET);
}

/* A wait that was charged at a slower pace ends sooner. */
static void set_gap(struct weir_cc_flow *flow, u64 gap)
{
	struct weir_pacer *pacer = &flow->window_pacer;
	u64 now = flow->cc.now;

	if (gap < flow->gap / 2 && pacer->free_at > now) {
		u64 factor = div64_u64(flow->gap, gap + 1);

		/* It must not end now, or the requester would set no timer for it. */
		pacer->free_at = now + div64_u64(pacer->free_at - now, factor) + 1;
	}
	flow->gap = gap;
}

static void apply_window(struct weir_cc_flow *flow)
{
	struct weir_cc *cc = &flow->cc;

	cc->window = clamp_t(u32, cc->window, WEIR_CC_MIN_WINDOW, WEIR_CC_MAX_WINDOW);
	flow->applied_window = cc->window;
	flow->window = (cc->window + (cc->window < SMALL_WINDOW ? PACKET - 1 : 0)) / PACKET;
	set_gap(flow, window_gap(flow));

	/* Nothing acknowledges UC, so its requester must never wait for the window. */
	if (!cc->reliable)
		flow->window = WEIR_WINDOW_MAX;
}

/* Clamp what an operation has set. */
static __always_inline void end_event(struct weir_cc_flow *flow)
{
	struct weir_cc *cc = &flow->cc;

	if (cc->window != flow->applied_window)
		apply_window(flow);
	if (cc->rate)
		cc->rate = max(cc->rate, weir_cc_least_rate(cc->mtu));
}

static noinline void change_algorithm(struct weir_cc_flow *flow, const struct weir_cc_params *p)
{
	flow->generation = p->generation;
	memset(flow->cc.state, 0, sizeof(flow->cc.state));
	p->ops->init(&flow->cc);
	apply_window(flow);
}

/* Return the algorithm, which may be called until the QP is unlocked. */
static __always_inline const struct weir_cc_ops *
begin_event(struct weir_cc_flow *flow, u64 now)
{
	const struct weir_cc_params *p = rcu_dereference(*flow->settings);

	flow->cc.now = now;
	flow->cc.params = p->values;
	if (flow->generation != p->generation)
		change_algorithm(flow, p);
	return p->ops;
}

/* Start a flow that is all zeros, but for what its caller keeps up to date. */
void weir_cc_start(struct weir_cc_flow *flow, struct weir_cc_params __rcu **settings,
		   u32 burst_time, u64 now)
{
	flow->settings = settings;
	flow->cc.burst_time = burst_time;
	begin_event(flow, now);
	end_event(flow);
}

/* Fill @values, which has WEIR_CC_MAX_FIGURES, and return the algorithm that names them. */
const struct weir_cc_ops *weir_cc_read_figures(struct weir_cc_flow *flow, u32 *values, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	memset(values, 0, WEIR_CC_MAX_FIGURES * sizeof(*values));
	if (ops->read_figures)
		ops->read_figures(&flow->cc, values);
	end_event(flow);
	return ops;
}

/* Return the rate to keep to now, or 0 for no limit. */
u32 weir_cc_rate(struct weir_cc_flow *flow, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	if (ops->update)
		ops->update(&flow->cc);
	end_event(flow);
	return flow->cc.rate;
}

/* Return how many bytes may start to leave in one burst at @rate. */
u32 weir_cc_burst_bytes(const struct weir_cc_flow *flow, u32 rate)
{
	return div_u64((u64)rate * flow->cc.burst_time, WEIR_CC_BYTE_TIME) + 1;
}

/* A burst of @bytes has left, paced at @rate unless that is 0. */
void weir_cc_burst_sent(struct weir_cc_flow *flow, u32 bytes, u32 rate, bool windowed, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	if (rate)
		weir_pacer_charge(&flow->rate_pacer, div_u64(bytes * WEIR_CC_BYTE_TIME, rate),
				  flow->cc.burst_time, now);
	if (ops->sent)
		ops->sent(&flow->cc, bytes, windowed);
	end_event(flow);
}

/* Return how many packets may come back to back. */
u32 weir_cc_burst_packets(const struct weir_cc_flow *flow)
{
	u64 packets = flow->cc.rtt.latest ? div64_u64(window_slack(flow), flow->gap + 1) : 0;

	packets = max_t(u64, packets, min_t(u32, flow->window / 4, SHORT_BURST));
	return min_t(u64, packets, flow->window / 2) ?: 1;
}

/* One packet may leave @now. Return how many may, up to @most. */
u32 weir_cc_allowance(const struct weir_cc_flow *flow, u32 most, u64 now)
{
	u64 credit = weir_pacer_credit(&flow->window_pacer, window_slack(flow), now);

	return (most - 1) * flow->gap <= credit ? most : div64_u64(credit, flow->gap) + 1;
}

/* @packets have been sent or asked for. */
void weir_cc_charge_window(struct weir_cc_flow *flow, u32 packets, u64 now)
{
	struct weir_pacer *pacer = &flow->window_pacer;

	weir_pacer_charge(pacer, packets * flow->gap, window_slack(flow), now);
	pacer->free_at = min_t(u64, pacer->free_at, now + MAX_WINDOW_GAP);
}

/* Return when to send again: later than need be, so that a timer serves several packets. */
u64 weir_cc_resume_time(const struct weir_cc_flow *flow)
{
	return flow->window_pacer.free_at + window_slack(flow) / 2;
}

/* Count @packets as delivered, and return their share of the bytes in flight. */
static u32 count_delivered(struct weir_cc_flow *flow, u32 packets)
{
	u64 in_flight = flow->cc.sent - flow->cc.delivered;
	u64 bytes = flow->bytes_sent - flow->bytes_delivered;

	if (packets < in_flight)
		bytes = div64_u64(bytes * packets, in_flight);
	flow->cc.delivered += packets;
	flow->bytes_delivered += bytes;
	return bytes;
}

/* The peer has answered @packets more. @rtt is the sample that they gave, or 0. */
void weir_cc_acked(struct weir_cc_flow *flow, u32 packets, u64 rtt, bool window_limited, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);
	struct weir_cc_ack ack = {
		.packets	= packets,
		.bytes		= count_delivered(flow, packets),
		.rtt		= rtt,
		.window_limited	= window_limited,
	};

	if (rtt) {
		u64 bytes = flow->bytes_delivered -
			    min(flow->bytes_at_timing, flow->bytes_delivered);

		ack.delivery_rate = min_t(u64, div64_u64(bytes * WEIR_CC_BYTE_TIME, rtt), U32_MAX);
	}
	if (ops->acked)
		ops->acked(&flow->cc, &ack);
	/* The window's pace follows the round trip too. */
	if (rtt)
		apply_window(flow);
	end_event(flow);
}

void weir_cc_cnp(struct weir_cc_flow *flow, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	if (ops->cnp)
		ops->cnp(&flow->cc);
	end_event(flow);
}

/* A response has come with a mark. Return true if the peer should get a CNP for it. */
bool weir_cc_marked(struct weir_cc_flow *flow, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);
	bool notify = !ops->marked || ops->marked(&flow->cc);

	end_event(flow);
	return notify;
}

void weir_cc_loss(struct weir_cc_flow *flow, const struct weir_cc_loss *loss, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	flow->has_lost = true;
	if (ops->loss)
		ops->loss(&flow->cc, loss);
	end_event(flow);
}

void weir_cc_undo(struct weir_cc_flow *flow, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	if (ops->undo)
		ops->undo(&flow->cc);
	end_event(flow);
}

void weir_cc_timeout(struct weir_cc_flow *flow, bool expired, u64 now)
{
	const struct weir_cc_ops *ops = begin_event(flow, now);

	if (ops->timeout)
		ops->timeout(&flow->cc, expired);
	end_event(flow);

	/* A retry has been used up, so a packet must leave at once. */
	if (expired)
		flow->window_pacer.free_at = 0;
}
