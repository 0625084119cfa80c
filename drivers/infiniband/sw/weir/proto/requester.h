/* SPDX-License-Identifier: GPL-2.0 */
/* An RC requester's sequence numbers, recovery and timers. */
#ifndef WEIR_PROTO_REQUESTER_H
#define WEIR_PROTO_REQUESTER_H

#include "cc/window.h"
#include "proto/psn.h"

#define WEIR_MAX_RD_ATOMIC	128
#define WEIR_RTX_QUEUE_LEN	16
#define WEIR_RNR_FOREVER	7
#define WEIR_LOCAL_QUEUE_RECHECK		(10 * NSEC_PER_MSEC)	/* see weir_req_queued_locally() */

enum weir_req_verdict {
	WEIR_REQ_OK,
	WEIR_REQ_STALE,	/* nothing new: ignore the packet */
	WEIR_REQ_EXPECTED,	/* place it, then weir_req_responses_placed() */
	WEIR_REQ_OUT_OF_ORDER,	/* hold it until @snd_una comes to it */

	/* Something will be sent again. */
	WEIR_REQ_NAK,
	WEIR_REQ_IMPLIED_NAK,	/* if selective, a response is also early */
	WEIR_REQ_RNR,
	WEIR_REQ_PROBE,
	WEIR_REQ_TIMEOUT,

	/* The request that holds the oldest unacknowledged PSN has failed. */
	WEIR_REQ_FATAL_NAK,
	WEIR_REQ_NO_RETRIES,
	WEIR_REQ_NO_RNR_RETRIES,
};

struct weir_psn_range {
	u32 psn;
	u32 end;
};

/* No PSN here is ever behind @snd_una, so none can be left behind by a wrap. */
struct weir_req_state {
	/* Settings, as in ib_qp_attr */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 max_rd_atomic;
	bool selective;		/* may change at any time */

	u32 snd_una;		/* oldest unacknowledged PSN */
	u32 peer_epsn;		/* all before it was executed; responses may be missing */
	u32 snd_nxt;		/* next to send in order; may go back */
	u32 snd_max;		/* first never sent */
	u32 ack_req_psn;		/* behind the last packet that will be answered */
	u32 wnd_limited_psn;		/* @snd_max when the window last held us back */
	struct weir_window window;

	/* Recovery */
	u32 max_at_cut;		/* losses before it have shrunk the window already */
	u64 trimmed_at;
	u32 max_at_go_back;		/* @snd_max when we last went back */
	u32 max_at_hole;		/* @snd_max when a lone request was last resent */
	u32 max_at_probe;		/* @snd_max at the last probe */
	u32 hole_end;		/* behind that request */
	u32 reread_end;	/* behind the responses that were asked for again */
	u16 hole_spacing;		/* between recent holes */
	u16 since_hole;
	u32 rereads_due;		/* responses asked for again, and yet to come */
	bool recovering;	/* a loss was acted on, and @peer_epsn has not moved since */
	bool testing_peer;		/* the answer to that request will show what the peer is */
	bool peer_queues_ooo;	/* it keeps what comes after a hole */
	u8 fatal_nak;		/* the syndrome of a fatal NAK for @fatal_psn, or 0 */
	u32 fatal_psn;
	u8 go_backs_left;		/* left, before an ordinary peer is tested again */
	u8 rtx_head;
	u8 rtx_tail;
	struct weir_psn_range rtx_queue[WEIR_RTX_QUEUE_LEN];	/* to be sent before @snd_nxt */

	/* Timers */
	u8 retries;		/* since the last progress */
	u8 rnr_retries;
	u8 probes;		/* probes since the last progress */
	u8 probe_backoff;		/* probes since their timer last proved long enough */
	u8 probe_copies;	/* of @snd_una, sent as probes */
	bool was_local;		/* by this host, when we last looked */
	bool recheck_local;	/* what left at @waiting_since was, and we must look again */
	bool timed_twice;	/* a timeout has sent @timed_psn again */
	u64 waiting_since;
	u64 deadline;		/* of the QP's own timeout */
	u64 probe_at;
	u64 defer_until;		/* send nothing before this */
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
	struct weir_psn_range *reads;	/* the owner's: room for @max_rd_atomic, and at least one */
};

static inline struct weir_psn_range *weir_req_read_at(const struct weir_req_state *s, u32 i)
{
	return &s->reads[i & s->read_mask];
}

static inline u32 weir_req_nr_reads(const struct weir_req_state *s)
{
	return s->read_head - s->read_tail;
}

/* The round trip of the responses that are under way, or 0 */
static inline u64 weir_req_read_rtt(const struct weir_req_state *s)
{
	return weir_req_nr_reads(s) ? s->srtt : 0;
}

static inline bool weir_req_in_flight(const struct weir_req_state *s)
{
	return s->snd_una != s->snd_max;
}

/* Is more waiting behind a large window, with all in order? */
static inline bool weir_req_window_is_full(const struct weir_req_state *s)
{
	return s->wnd_limited_psn == s->snd_max && s->snd_nxt == s->snd_max && s->peer_epsn == s->snd_una &&
	       s->snd_max - s->snd_una >= WEIR_WINDOW_BASE / 4;
}

static inline bool weir_req_has_rtx(const struct weir_req_state *s)
{
	return s->rtx_head != s->rtx_tail;
}

/* The first repair is for a request that has failed. */
static inline void weir_req_drop_rtx(struct weir_req_state *s)
{
	s->rtx_tail++;
}

static inline u64 weir_req_due_at(const struct weir_req_state *s)
{
	u64 when = min(s->deadline, s->probe_at);

	return s->recheck_local ? min_t(u64, when, s->waiting_since + WEIR_LOCAL_QUEUE_RECHECK) : when;
}

static inline bool weir_req_is_due(const struct weir_req_state *s, u64 now)
{
	return now >= weir_req_due_at(s);
}

/* No answer can be had before this host has a page. It is good for the next timer. */
static inline void weir_req_page_missing(struct weir_req_state *s)
{
	s->was_local = true;
}

static inline void weir_req_set_selective(struct weir_req_state *s, bool selective)
{
	s->selective = selective;
}

/* Send nothing before @when. */
static inline void weir_req_defer(struct weir_req_state *s, u64 when)
{
	s->defer_until = when;
}

/* A datagram takes one PSN, and needs nothing else of the protocol. */
static inline void weir_req_datagram_sent(struct weir_req_state *s)
{
	s->snd_nxt++;
}

/* requester.c: settings, and what to send */
void weir_req_set_retries(struct weir_req_state *s, u8 timeout, u8 retry_cnt, u8 rnr_retry);
struct weir_psn_range *weir_req_set_reads(struct weir_req_state *s, u8 max_rd_atomic,
					  struct weir_psn_range *reads, u32 nr);
void weir_req_start(struct weir_req_state *s, u32 psn, u32 window);
void weir_req_restart(struct weir_req_state *s, u32 psn);
u32 weir_req_next_psn(struct weir_req_state *s);
u32 weir_req_grant(struct weir_req_state *s, u32 responses, u64 now);
u32 weir_req_grant_run(const struct weir_req_state *s, u32 most, u64 now);
bool weir_req_wants_ack(const struct weir_req_state *s, u32 npsn);
void weir_req_sent(struct weir_req_state *s, u32 npsn, bool read, bool ack_req, u64 now);
bool weir_req_depends_on(const struct weir_req_state *s, u32 psn);
void weir_req_send_failed(struct weir_req_state *s, u32 psn, u64 now, u64 delay);

/* recovery.c: what comes back */
enum weir_req_verdict weir_req_on_ack(struct weir_req_state *s, u32 psn,
				      u8 syndrome, u64 now);
enum weir_req_verdict weir_req_on_response(struct weir_req_state *s, u32 psn,
					   u64 now);
u32 weir_req_middles(const struct weir_req_state *s);
void weir_req_responses_placed(struct weir_req_state *s, u32 count, u64 now);
void weir_req_ooo_dropped(struct weir_req_state *s);
void weir_req_ce_marked(struct weir_req_state *s);
u64 weir_rnr_delay(u8 code);
u8 weir_rnr_code(u64 delay);

/* timers.c: when nothing does */
void weir_req_queued_locally(struct weir_req_state *s, u64 now);
enum weir_req_verdict weir_req_on_timer(struct weir_req_state *s, bool held,
					u64 now);
u64 weir_req_wake_time(const struct weir_req_state *s, u64 now);

#endif
