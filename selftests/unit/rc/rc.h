/* SPDX-License-Identifier: GPL-2.0 */
/* Two RC endpoints, each with work for the other, and a channel between them. */
#ifndef WEIR_RC_H
#define WEIR_RC_H

#include <stdio.h>

#include "events.h"
#include "mock/mock.h"
#include "seeded.h"

#define MAX_REQUESTS	(MOCK_SQ_SIZE - 1)
#define MAX_LENGTH	SZ_256K
#define CPU_DELAY	(20 * NSEC_PER_USEC)	/* before a work item or a timer runs */

/* A request's local key is its index, and its remote key is REGION_KEY plus its index. */
#define REGION_KEY	0x5e610000
#define WRONG_KEY	0xbad00000
#define REGION_ADDR	0xfffff000ULL	/* so that offsets carry into the high word */

#define trace(end, format, ...)								\
	(replaying ? printf("# %14.3f us  %c: " format "\n", mock_now / 1e3, (end)->name,	\
			    ##__VA_ARGS__) : 0)

enum event_kind {
	ARRIVAL, WORK, TIMER, POST_SEND, POST_RECV, PAUSE, SWITCH_SELECTIVE, FAULT_ENDS,
};

struct request {
	enum ib_wr_opcode opcode;
	u8 flags;
	bool forbidden;		/* it has the wrong key */
	u32 offset;		/* in the peer's region */
	u32 length;
	u32 imm;
	u64 operand;
	u64 compare;
	const u8 *data;		/* what it carries */
	u8 *answer;		/* what the model says it brings back */
	u32 placed;		/* bytes of @answer placed so far */
};

struct end {
	struct mock mock;
	struct end *peer;
	char name;

	u8 *region;
	const u8 *region_at_first;
	u32 region_len;

	/* Its requests: completed <= executed <= posted <= count, while all is well */
	u32 count;
	u32 posted;
	u32 executed;
	u32 executed_bytes;	/* of the request being executed */
	u32 completed;
	u32 succeeded;
	u32 revoked;		/* requests whose keys the peer has revoked */
	const struct request *to_announce;	/* executed, but for the peer's completion */
	enum ib_wc_status failure;		/* the first failed status */
	u32 receives_to_post;

	u32 snd_una;		/* as last seen */
	u64 progress_at;	/* when that moved, or there was nothing to do */
	u32 rnr_naks;		/* RNR NAKs received since @progress_at */
	u64 last_arrival;	/* when its last in-order packet arrives */

	struct request requests[MAX_REQUESTS];
};

/* Odds are given as N for one in N, or 0 for never. */
struct odds {
	u32 loss;
	u32 copy;
	u32 delay;
	u32 mark;
	u32 split;		/* of a batch into its packets */
	u32 host_drop;
	u32 no_route;
	u32 no_memory;
	u32 no_page;
};

struct channel {
	struct odds odds;
	u64 latency;		/* one way */
	u64 longest_delay;
	u32 dirty_packets;	/* packets left before the channel becomes clean */
	u64 outage[2];		/* from and until */
	u8 outage_ends;		/* a bit for each end that the outage cuts off */
	u64 harm_until;		/* when the last fault was over, or 0 if there was none */

	u64 packets;
	u64 lost;
	u64 copied;
	u64 delayed;
	u64 page_faults;
};

extern struct channel channel;

static inline struct end *end_of(struct mock *mock)
{
	return container_of(mock, struct end, mock);
}

static inline bool has_failed(const struct end *end)
{
	return end->mock.qp.state == IB_QPS_ERR;
}

static inline u64 timeout_of(u8 code)
{
	return 4096ULL << code;
}

/* Return the documented timeout after @retries retries. */
static inline u64 period_of(u8 code, u8 retries)
{
	return max(timeout_of(code), timeout_of(min(14 + retries, 17)));
}

static inline u64 patience_of(const struct weir_req_state *s)
{
	u64 sum = 0;

	for (u8 retries = 0; retries <= s->retry_cnt; retries++)
		sum += period_of(s->timeout, retries);
	return sum;
}

/* work.c: the requests, and the model of what they do */
void make_region(struct end *end, u32 len);
void make_work(struct end *end, u32 packets, u32 longest);
void post(struct end *end);
void free_work(struct end *end);
bool is_local(const struct request *request);
bool takes_receive(const struct request *request);
void model(u8 *region, const struct request *request, u32 len);

/* channel.c */
void make_channel(u32 packets);
void note_harm(u64 until);
void deliver(const struct event *arrival);

/* oracle.c */
void observe(struct end *end);
void check_outcome(struct end *end);

#endif
