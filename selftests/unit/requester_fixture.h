/* SPDX-License-Identifier: GPL-2.0 */
/* A requester for tests. PSNs are given relative to BASE, which is just before the wrap. */
#ifndef REQUESTER_FIXTURE_H
#define REQUESTER_FIXTURE_H

#include "proto/packet.h"
#include "proto/requester.h"

#define BASE	0xfffffe
#define MTU	1024
#define TIMEOUT	(4096ULL << 14)

/* Send the next packet, or a READ if it has @responses. Return its PSN, less BASE. */
static inline int send_at(struct weir_req_state *s, u32 responses, u64 now)
{
	u32 psn = weir_req_next_psn(s);
	u32 npsn = weir_req_grant(s, responses, now);

	if (!npsn)
		return -1;
	weir_req_sent(s, npsn, npsn * MTU, responses, true, now);
	return psn - BASE;
}

static inline int send_one(struct weir_req_state *s)
{
	return send_at(s, 0, 0);
}

/* The algorithm keeps the window that it finds as it takes over. */
static inline void set_window(struct weir_req_state *s, u32 packets)
{
	s->flow->cc.window = packets * WEIR_CC_PACKET;
	s->flow->generation = 0;
	weir_cc_rate(s->flow, 0);
}

static inline struct weir_cc_flow *new_flow(void)
{
	static struct weir_cc_params params, *settings = &params;
	static struct weir_cc_flow flow;

	weir_cc_set_defaults(&params);
	flow = (struct weir_cc_flow) {
		.cc = {
			.window = WEIR_WINDOW_BASE * WEIR_CC_PACKET,
			.line_rate = 10000000, .mtu = MTU, .reliable = true, .ecn = true,
		},
	};
	weir_cc_start(&flow, &settings, WEIR_MAX_BURST_TIME, 0);
	return &flow;
}

/* Return a new requester that has sent @n packets. It replaces the previous one. */
static inline struct weir_req_state after_sends(int n)
{
	static struct weir_psn_range reads[WEIR_MAX_RD_ATOMIC];
	static struct weir_hole holes[2][16];
	struct weir_req_state s = {
		.timeout = 14, .retry_cnt = 2, .rnr_retry = 1, .max_rd_atomic = 1,
		.reads = reads, .read_mask = WEIR_MAX_RD_ATOMIC - 1,
	};

	weir_scoreboard_grow(&s.requests, holes[0], 16);
	weir_scoreboard_grow(&s.responses, holes[1], 16);
	weir_req_start(&s, BASE, new_flow());
	while (n--)
		send_one(&s);
	return s;
}

static inline int ack(struct weir_req_state *s, u32 n, u8 syndrome)
{
	return weir_req_on_ack(s, (BASE + n) & WEIR_PSN_MASK, syndrome, 0);
}

static inline int response(struct weir_req_state *s, u32 n)
{
	return weir_req_on_response(s, (BASE + n) & WEIR_PSN_MASK, WEIR_COPY_UNKNOWN, 0);
}

#endif
