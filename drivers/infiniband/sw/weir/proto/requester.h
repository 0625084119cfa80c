/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RC requester's sequence numbers, loss recovery and timers.
 *
 * Every request packet takes one PSN, but a READ takes one for each of its responses.
 * Five pointers divide the PSNs:
 *
 *       snd_una           peer_epsn          sack_end      snd_nxt           snd_max
 *          |                  |                 |             |                 |
 *   -------+------------------+-----------------+-------------+-----------------+------->
 *   complete  executed, but a | received by the |  in flight  | sent before, to | never
 *          | response is lost | peer, but holes |             | be sent again   | sent
 *
 * An ACK cannot stand in for the response to a READ or an atomic, so snd_una stops at a
 * missing response while peer_epsn moves on. Only a peer's advice moves sack_end beyond
 * peer_epsn. Without loss, the first three are equal, and so are the last two. Where only
 * responses matter, "read" includes atomics.
 *
 * A chunk is the part of a READ work request that one READ packet asks for. Long READs
 * are cut into chunks so that the congestion window limits their responses too.
 *
 * Go-back-N recovers from a loss by moving snd_nxt back to snd_una, which sends everything
 * again. Selective recovery leaves snd_nxt alone, and keeps the holes in two scoreboards:
 * of the responses before peer_epsn, and of the requests from there to sack_end. Lost holes
 * are resent before snd_nxt. To reread is to ask again for responses that were lost.
 *
 * A probe is an early retransmission of the oldest and the newest packet, sent when an
 * answer is overdue. Unlike the QP's timeout, a probe uses up no retry.
 *
 * For each packet the engine calls weir_req_next_psn(), weir_req_grant() and
 * weir_req_sent(). It reports responses and timers to weir_req_on_*(), and acts on the
 * verdict that they return.
 */
#ifndef WEIR_PROTO_REQUESTER_H
#define WEIR_PROTO_REQUESTER_H

#include "cc/flow.h"
#include "proto/advice.h"
#include "proto/scoreboard.h"

#define WEIR_MAX_RD_ATOMIC	128

/*
 * New packets keep flowing while a hole is repaired, and the receiver must hold them all. So
 * @snd_nxt stays within this many windows of @snd_una, which allows for a second repair.
 */
#define WEIR_SPAN_WINDOWS	4
#define WEIR_SPAN_MAX		(WEIR_SPAN_WINDOWS * WEIR_WINDOW_MAX)

/* The specification's value of rnr_retry for "no limit" */
#define WEIR_RNR_FOREVER	7

/* Longer than a NIC normally keeps a packet; see weir_req_queued_locally(). */
#define WEIR_LOCAL_QUEUE_RECHECK	(10 * NSEC_PER_MSEC)

enum weir_req_verdict {
	WEIR_REQ_OK,
	WEIR_REQ_STALE,		/* the packet says nothing new: ignore it */
	WEIR_REQ_EXPECTED,	/* place the response, then call weir_req_responses_placed() */
	WEIR_REQ_OUT_OF_ORDER,	/* ask weir_req_may_hold() whether to queue the response */

	/* Something will be sent again. */
	WEIR_REQ_NAK,
	WEIR_REQ_IMPLIED_NAK,
	WEIR_REQ_RNR,
	WEIR_REQ_PROBE,
	WEIR_REQ_TIMEOUT,

	/* The request that contains @snd_una has failed. */
	WEIR_REQ_FATAL_NAK,
	WEIR_REQ_NO_RETRIES,
	WEIR_REQ_NO_RNR_RETRIES,
};

/* The losses of packets that were in flight together; see loss.c. */
struct weir_loss_episode {
	u32 psn;		/* the first that was lost */
	u32 end;		/* @snd_max at that time */
	u32 unproven;		/* retransmissions that are not known to have been needless */
	bool may_undo;
};

/*
 * The PSNs that mark past events are pulled along with @snd_una, so that a wrap cannot make
 * an old mark look new. A mark that equals @snd_una has expired. Times are in ns.
 */
struct weir_req_state {
	/* Settings; the first four are as in struct ib_qp_attr. */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 max_rd_atomic;
	bool selective;		/* selective recovery is allowed; may change at any time */
	u32 jitter_seed;	/* differs among a device's QPs, which may share a time */

	u32 snd_una;		/* the oldest unacknowledged PSN */
	u32 peer_epsn;		/* the peer has executed every request before this PSN */
	u32 sack_end;		/* the end of the furthest request that it has received */
	u32 snd_nxt;		/* the next PSN to send in order; go-back-N moves it back */
	u32 snd_max;		/* the first PSN that was never sent */
	u32 ack_req_psn;	/* the end of the last packet that the peer must answer */
	u32 wnd_limited_psn;	/* @snd_max when the window last delayed a packet */
	struct weir_cc_flow *flow;	/* the caller's: the window, and the round trip */

	/* Recovery */
	u32 max_at_go_back;	/* @snd_max at the last go-back-N */
	u32 max_at_probe;	/* @snd_max at the last probe */
	u32 resent_end;		/* no PSN from here on was sent twice, or is about to be */
	u32 newest_read;	/* where the newest work request that awaits responses begins */
	u32 newest_held;	/* the same, of those that have a response queued */
	u32 outdated_end;	/* the first copies of the responses before this are too old */
	u32 doubled_psns;	/* see weir_req_doubles_read() */
	bool recovering;	/* it has gone back, and @peer_epsn has not moved since */
	bool held_are_stale;	/* see weir_req_take_stale() */
	u8 fatal_nak;		/* the syndrome of the earliest fatal NAK, or 0 */
	u32 fatal_psn;		/* the PSN that @fatal_nak names */
	struct weir_psn_range rtx;	/* what weir_req_next_psn() chose to resend, if any */
	struct weir_psn_range probe[2];	/* what the last probe has yet to resend */
	struct weir_scoreboard requests;
	struct weir_scoreboard responses;
	struct weir_loss_episode episode;
	struct weir_advisor advisor;

	/* Timers. Progress means that @snd_una has moved. */
	u8 retries;		/* timeouts since the last progress */
	u8 rnr_retries;		/* RNR NAKs since the last progress */
	u8 probes;		/* probes since the last progress */
	u8 probe_backoff;	/* doublings of the probe timer since it last proved long enough */
	u8 probe_copies;	/* copies of @snd_una sent by probes, whose RNR NAKs are free */
	bool was_local;		/* at the last check, this host itself was causing the silence */
	bool recheck_local;	/* check soon if the packets sent at @waiting_since have left */
	u64 waiting_since;	/* when the probe timer was last started */
	u64 deadline;		/* when the QP's timeout expires, or TIME_NEVER */
	u64 probe_at;		/* when the next probe is due, or TIME_NEVER */
	u64 defer_until;	/* nothing is sent before this time */
	u64 lossy_until;	/* the path counts as lossy until this time */

	/* The round trip, which is measured on one packet at a time */
	u64 timed_at;		/* when @timed_psn left, or TIME_NEVER */
	u32 timed_psn;		/* the PSN whose answer gives the next sample */
	bool timed_read;	/* that answer is a response, so a SACK does not count */
	bool timed_twice;	/* a timeout has sent another copy, which the answer may be for */

	/* A ring of the chunks and atomics that were sent and are not yet fully answered */
	u32 read_head;		/* where the next one is added; runs freely */
	u32 read_tail;		/* the oldest; runs freely */
	u32 read_psns;		/* how many PSNs they take */
	u32 read_mask;		/* the size of @reads, less one */
	struct weir_psn_range *reads;	/* the caller's array; see weir_req_set_reads() */
};

static inline struct weir_psn_range *weir_req_read_at(const struct weir_req_state *s, u32 i)
{
	return &s->reads[i & s->read_mask];
}

static inline u32 weir_req_nr_reads(const struct weir_req_state *s)
{
	return s->read_head - s->read_tail;
}

static inline bool weir_req_in_flight(const struct weir_req_state *s)
{
	return s->snd_una != s->snd_max;
}

/* Is more data waiting for a large window to open, with no recovery under way? */
static inline bool weir_req_window_is_full(const struct weir_req_state *s)
{
	return s->wnd_limited_psn == s->snd_max && s->snd_nxt == s->snd_max &&
	       s->sack_end == s->snd_una && s->snd_max - s->snd_una >= WEIR_WINDOW_BASE / 4;
}

static inline bool weir_req_has_rtx(const struct weir_req_state *s)
{
	return s->rtx.psn != s->rtx.end;
}

static inline bool weir_req_has_holes(const struct weir_req_state *s)
{
	return s->requests.nr || s->responses.nr;
}

/*
 * A lost or late READ request holds up all those behind it, and their responses then come in
 * one burst. A request is small, so on such a path each new one is sent twice. Both copies
 * have AckReq clear, which tells a weir to ignore whichever comes second.
 */
static inline bool weir_req_doubles_read(const struct weir_req_state *s, u32 psn)
{
	return s->doubled_psns && psn == s->snd_max && s->selective;
}

/* Return true, once, if the responses in the out-of-order queue must be discarded. */
static inline bool weir_req_take_stale(struct weir_req_state *s)
{
	bool stale = s->held_are_stale;

	s->held_are_stale = false;
	return stale;
}

/* Return when weir_req_on_timer() must next be called, or TIME_NEVER. */
static inline u64 weir_req_due_at(const struct weir_req_state *s)
{
	u64 when = min(s->deadline, s->probe_at);

	if (s->recheck_local)
		return min_t(u64, when, s->waiting_since + WEIR_LOCAL_QUEUE_RECHECK);
	return when;
}

static inline bool weir_req_is_due(const struct weir_req_state *s, u64 now)
{
	return now >= weir_req_due_at(s);
}

/*
 * No progress is possible until this host has faulted in a page, so the silence is not
 * the peer's fault. Each call excuses one expiry of the timer.
 */
static inline void weir_req_page_missing(struct weir_req_state *s)
{
	s->was_local = true;
}

static inline void weir_req_set_selective(struct weir_req_state *s, bool selective)
{
	s->selective = selective;
}

/* The packet at @snd_max is the first of a work request that gets responses. */
static inline void weir_req_read_begins(struct weir_req_state *s)
{
	s->newest_read = s->snd_max;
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
void weir_req_start(struct weir_req_state *s, u32 psn, struct weir_cc_flow *flow);
void weir_req_restart(struct weir_req_state *s, u32 psn);
u32 weir_req_next_psn(struct weir_req_state *s);
void weir_req_drop_rtx(struct weir_req_state *s, u64 now);
u32 weir_req_grant(struct weir_req_state *s, u32 responses, u64 now);
u32 weir_req_grant_run(const struct weir_req_state *s, u32 limit, u64 now);
bool weir_req_wants_ack(const struct weir_req_state *s, u32 npsn);
void weir_req_sent(struct weir_req_state *s, u32 npsn, u32 bytes, bool read, bool ack_req,
		   u64 now);
bool weir_req_depends_on(const struct weir_req_state *s, u32 psn);
void weir_req_send_failed(struct weir_req_state *s, u32 psn, u64 now, u64 delay);

/* recovery.c: ACKs, NAKs, SACKs and responses */
enum weir_req_verdict weir_req_on_ack(struct weir_req_state *s, u32 psn,
				      u8 syndrome, u64 now);
enum weir_req_verdict weir_req_on_sack(struct weir_req_state *s, const struct weir_advice *advice,
				       bool listens, u64 now);
enum weir_req_verdict weir_req_on_response(struct weir_req_state *s, u32 psn,
					   enum weir_copy copy, u64 now);
bool weir_req_may_hold(struct weir_req_state *s, u32 psn, u32 first, enum weir_copy copy);
u32 weir_req_middles(const struct weir_req_state *s);
void weir_req_responses_placed(struct weir_req_state *s, u32 count, u64 now);
enum weir_req_verdict weir_req_ooo_dropped(struct weir_req_state *s, u64 now);
u64 weir_rnr_delay(u8 code);
u8 weir_rnr_code(u64 delay);

/* loss.c: telling loss from reordering */
enum weir_req_verdict weir_req_detect_loss(struct weir_req_state *s, u64 now);

/* timers.c: probes and timeouts */
void weir_req_queued_locally(struct weir_req_state *s, u64 now);
enum weir_req_verdict weir_req_on_timer(struct weir_req_state *s, bool queued_locally,
					u64 now);
u64 weir_req_wake_time(const struct weir_req_state *s, u64 now);

#endif
