/* SPDX-License-Identifier: GPL-2.0 */
/* An RC requester's sequence numbers, recovery and timers. */
#ifndef WEIR_PROTO_SENDER_H
#define WEIR_PROTO_SENDER_H

#include "cc/window.h"
#include "proto/psn.h"

#define WEIR_MAX_RD_ATOMIC	128
#define WEIR_MAX_REPAIRS	16
#define WEIR_RNR_FOREVER	7
#define WEIR_HELD_CHECK		(10 * NSEC_PER_MSEC)	/* see weir_sender_held() */

enum weir_sender_verdict {
	WEIR_SENDER_OK,
	WEIR_SENDER_STALE,	/* nothing new: ignore the packet */
	WEIR_SENDER_EXPECTED,	/* place it, then weir_sender_answered() */
	WEIR_SENDER_EARLY,	/* hold it until @una comes to it */

	/* Something will be sent again. */
	WEIR_SENDER_NAK,
	WEIR_SENDER_IMPLIED_NAK,	/* if selective, a response is also early */
	WEIR_SENDER_RNR,
	WEIR_SENDER_PROBE,
	WEIR_SENDER_TIMEOUT,

	/* The request that holds the oldest unacknowledged PSN has failed. */
	WEIR_SENDER_REFUSED,
	WEIR_SENDER_NO_RETRIES,
	WEIR_SENDER_NO_RNR_RETRIES,
};

struct weir_span {
	u32 psn;
	u32 end;
};

/* No PSN here is ever behind @una, so none can be left behind by a wrap. */
struct weir_sender {
	/* Settings, as in ib_qp_attr */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 max_rd_atomic;
	bool selective;		/* may change at any time */

	u32 una;		/* oldest unacknowledged PSN */
	u32 seen;		/* all before it was executed; responses may be missing */
	u32 next;		/* next to send in order; may go back */
	u32 high;		/* first never sent */
	u32 asked;		/* behind the last packet that will be answered */
	u32 busy;		/* @high when the window last held us back */
	struct weir_window window;

	/* Recovery */
	u32 cut_mark;		/* losses before it have shrunk the window already */
	u64 trimmed_at;
	u32 back_mark;		/* @high when we last went back */
	u32 hole_mark;		/* @high when a lone request was last resent */
	u32 probe_mark;		/* @high at the last probe */
	u32 hole_end;		/* behind that request */
	u32 repeat_mark;	/* behind the responses that were asked for again */
	u16 spacing;		/* between recent holes */
	u16 since_hole;
	u32 in_repair;		/* responses asked for again, and yet to come */
	bool recovering;	/* a loss was acted on, and @seen has not moved since */
	bool testing;		/* the answer to that request will show what the peer is */
	bool peer_holds;	/* it keeps what comes after a hole */
	u8 refusal;		/* the syndrome of a fatal NAK for @refused, or 0 */
	u32 refused;
	u8 go_backs;		/* left, before an ordinary peer is tested again */
	u8 repair_head;
	u8 repair_tail;
	struct weir_span repairs[WEIR_MAX_REPAIRS];	/* to be sent before @next */

	/* Timers */
	u8 retries;		/* since the last progress */
	u8 rnr_retries;
	u8 silences;		/* probes since the last progress */
	u8 backoff;		/* probes since their timer last proved long enough */
	u8 extra_copies;	/* of @una, sent as probes */
	bool was_held;		/* by this host, when we last looked */
	bool may_be_held;	/* what left at @waiting_since was, and we must look again */
	bool timed_twice;	/* a timeout has sent @timed_psn again */
	u64 waiting_since;
	u64 deadline;		/* of the QP's own timeout */
	u64 probe_at;
	u64 hold_until;		/* send nothing before this */
	u64 lossy_until;

	u64 first_sent_at;
	u64 srtt;
	u64 rtt_var;
	u64 timed_at;		/* when @timed_psn left, or TIME_NEVER */
	u32 timed_psn;

	/* READs and atomics sent and not yet answered in full */
	u32 read_head;
	u32 read_tail;
	u32 read_mask;
	struct weir_span *reads;	/* the owner's: room for @max_rd_atomic, and at least one */
};

static inline struct weir_span *weir_sender_read_at(const struct weir_sender *s, u32 i)
{
	return &s->reads[i & s->read_mask];
}

static inline u32 weir_sender_reads(const struct weir_sender *s)
{
	return s->read_head - s->read_tail;
}

/* The round trip of the responses that are under way, or 0 */
static inline u64 weir_sender_read_rtt(const struct weir_sender *s)
{
	return weir_sender_reads(s) ? s->srtt : 0;
}

static inline bool weir_sender_in_flight(const struct weir_sender *s)
{
	return s->una != s->high;
}

/* Is more waiting behind a large window, with all in order? */
static inline bool weir_sender_is_full(const struct weir_sender *s)
{
	return s->busy == s->high && s->next == s->high && s->seen == s->una &&
	       s->high - s->una >= WEIR_WINDOW_BASE / 4;
}

static inline bool weir_sender_has_repairs(const struct weir_sender *s)
{
	return s->repair_head != s->repair_tail;
}

/* The first repair is for a request that has failed. */
static inline void weir_sender_drop_repair(struct weir_sender *s)
{
	s->repair_tail++;
}

static inline u64 weir_sender_due_at(const struct weir_sender *s)
{
	u64 when = min(s->deadline, s->probe_at);

	return s->may_be_held ? min_t(u64, when, s->waiting_since + WEIR_HELD_CHECK) : when;
}

static inline bool weir_sender_is_due(const struct weir_sender *s, u64 now)
{
	return now >= weir_sender_due_at(s);
}

/* No answer can be had before this host has a page. It is good for the next timer. */
static inline void weir_sender_starved(struct weir_sender *s)
{
	s->was_held = true;
}

/* sender.c: what to send */
void weir_sender_start(struct weir_sender *s, u32 psn);
u32 weir_sender_next_psn(struct weir_sender *s);
u32 weir_sender_grant(struct weir_sender *s, u32 responses, u64 now);
u32 weir_sender_train(const struct weir_sender *s, u32 most, u64 now);
bool weir_sender_wants_ack(const struct weir_sender *s, u32 npsn);
void weir_sender_sent(struct weir_sender *s, u32 npsn, bool read, bool ack_req, u64 now);
bool weir_sender_hangs_on(const struct weir_sender *s, u32 psn);
void weir_sender_stall(struct weir_sender *s, u32 psn, u64 now, u64 delay);

/* recovery.c: what comes back */
enum weir_sender_verdict weir_sender_ack(struct weir_sender *s, u32 psn,
					 u8 syndrome, u64 now);
enum weir_sender_verdict weir_sender_response(struct weir_sender *s, u32 psn,
					      u64 now);
u32 weir_sender_middles(const struct weir_sender *s);
void weir_sender_answered(struct weir_sender *s, u32 count, u64 now);
void weir_sender_not_held(struct weir_sender *s);
void weir_sender_marked(struct weir_sender *s);
u64 weir_rnr_delay(u8 code);
u8 weir_rnr_code(u64 delay);

/* timers.c: when nothing does */
void weir_sender_held(struct weir_sender *s, u64 now);
enum weir_sender_verdict weir_sender_expire(struct weir_sender *s, bool held,
					    u64 now);
u64 weir_sender_wake_time(const struct weir_sender *s, u64 now);

#endif
