// SPDX-License-Identifier: GPL-2.0
/*
 * What an RC requester sends next: first a probe, then the lost holes, and then the PSNs
 * from @snd_nxt on, as far as the window allows. requester.h defines the terms.
 *
 * The window limits READ responses too, so a long READ is asked for in chunks. To the
 * peer, each chunk is a READ of its own.
 *
 * The specification lets any part of a chunk be asked for again, but real responders
 * are stricter. rxe, hfi1 and qib let a repeated READ overwrite their record of the
 * original, and from then on ignore a repeat that begins earlier. Unless the peer is a
 * weir, a reread therefore never begins after a missing response of the same chunk. hfi1
 * and qib also ignore a repeat that stops short of the chunk's end, so after a silence a
 * reread asks for all the rest of the chunk.
 */

#include "proto/requester_internal.h"

/*
 * However large the window, ask for an ACK at least once in this many packets. This is
 * a quarter of WEIR_WINDOW_BASE, and limits the burst that one ACK releases.
 */
#define MAX_ACK_INTERVAL	32

/* The arguments are those of struct ib_qp_attr. */
void weir_req_set_retries(struct weir_req_state *s, u8 timeout, u8 retry_cnt, u8 rnr_retry)
{
	s->timeout = timeout;
	s->retry_cnt = retry_cnt;
	s->rnr_retry = rnr_retry;
}

/*
 * Track chunks and atomics in the array @reads. Its size @nr must be a power of two,
 * and at least @max_rd_atomic. No READ or atomic may be outstanding. Return the old
 * array, for the caller to free.
 */
struct weir_psn_range *weir_req_set_reads(struct weir_req_state *s, u8 max_rd_atomic,
					  struct weir_psn_range *reads, u32 nr)
{
	struct weir_psn_range *old = s->reads;

	s->max_rd_atomic = max_rd_atomic;
	s->reads = reads;
	s->read_mask = nr - 1;
	return old;
}

/* Continue from @psn with nothing in flight. UC gets no ACKs, so it does this after each burst. */
void weir_req_restart(struct weir_req_state *s, u32 psn)
{
	s->snd_una = psn;
	s->peer_epsn = psn;
	s->sack_end = psn;
	s->snd_nxt = psn;
	s->snd_max = psn;
	s->ack_req_psn = psn;
	s->wnd_limited_psn = psn;
	s->max_at_go_back = psn;
	s->max_at_probe = psn;
	s->resent_end = psn;
	s->newest_read = psn;
	s->newest_held = psn;
	s->outdated_end = psn;
	s->episode.end = psn;
	s->timed_at = TIME_NEVER;
	weir_timers_stop(s);
}

/* Begin a connection at @psn, within the limits that @flow sets. */
void weir_req_start(struct weir_req_state *s, u32 psn, struct weir_cc_flow *flow)
{
	weir_req_restart(s, psn);
	s->flow = flow;
}

/* Return the unanswered chunk or atomic that contains @psn, or else the next one, or NULL. */
const struct weir_psn_range *weir_req_read_from(const struct weir_req_state *s, u32 psn)
{
	u32 i;

	for (i = s->read_tail; i != s->read_head; i++) {
		const struct weir_psn_range *read = weir_req_read_at(s, i);

		if (weir_psn_before(psn, read->end))
			return read;
	}
	return NULL;
}

/* Return the first PSN whose response is still missing, in the chunk that contains @psn. */
static u32 first_missing_in_chunk(const struct weir_req_state *s, u32 psn)
{
	u32 first = weir_psn_max(s->snd_una, weir_req_read_from(s, psn)->psn);
	const struct weir_hole *hole = weir_scoreboard_from(&s->responses, first);

	if (!weir_psn_before(first, s->peer_epsn))
		return first;
	return weir_psn_min(psn, hole ? weir_psn_max(first, hole->psn) : s->peer_epsn);
}

/* Would a reread from @psn on make the peer ignore one for an earlier hole? */
static bool must_wait_for_chunk(const struct weir_req_state *s, u32 psn)
{
	return !s->advisor.peer_listens && psn != first_missing_in_chunk(s, psn);
}

/* Start go-back-N: send everything from @snd_una again, and abandon selective recovery. */
void weir_req_go_back(struct weir_req_state *s)
{
	s->peer_epsn = s->snd_una;
	s->sack_end = s->snd_una;
	s->snd_nxt = s->snd_una;
	s->ack_req_psn = s->snd_una;
	s->max_at_go_back = s->snd_max;
	s->resent_end = s->snd_max;
	s->held_are_stale |= s->newest_held != s->snd_una;
	s->newest_held = s->snd_una;
	weir_scoreboard_clear(&s->requests);
	weir_scoreboard_clear(&s->responses);
	weir_cc_uncount_delivered(s->flow, s->snd_max - s->snd_una);
	memset(s->probe, 0, sizeof(s->probe));
	s->rtx.end = s->rtx.psn;
	s->episode.may_undo = false;
	s->recovering = true;
	s->probe_at = TIME_NEVER;
	/* An ACK could now be for either copy, so it gives no RTT sample (Karn's rule). */
	s->timed_at = TIME_NEVER;
}

/*
 * Return the first PSN from @psn on that is still worth retransmitting. Of the requests
 * that the peer has executed, only those with missing responses are.
 */
static u32 first_psn_to_resend(const struct weir_req_state *s, u32 psn)
{
	const struct weir_psn_range *read;

	psn = weir_psn_max(psn, s->snd_una);
	if (!weir_psn_before(psn, s->peer_epsn))
		return psn;

	read = weir_req_read_from(s, psn);
	if (read && weir_psn_before(read->psn, s->peer_epsn))
		return weir_psn_max(psn, read->psn);
	return s->peer_epsn;
}

/* Return true if something is left of @probe, after dropping what is no longer needed. */
static bool probe_is_pending(const struct weir_req_state *s, struct weir_psn_range *probe)
{
	if (probe->psn != probe->end)
		probe->psn = weir_psn_min(first_psn_to_resend(s, probe->psn), probe->end);
	return probe->psn != probe->end;
}

/* Rather than make one hole of a chunk wait for another, one reread covers them if it can. */
static struct weir_psn_range next_reread(const struct weir_req_state *s)
{
	struct weir_psn_range rtx = weir_scoreboard_next_lost(&s->responses);
	u32 first = first_missing_in_chunk(s, rtx.psn);
	u32 limit = weir_psn_min(weir_req_read_from(s, rtx.psn)->end, first + s->flow->window);
	const struct weir_hole *hole;

	if (s->advisor.peer_listens || weir_psn_before(limit, rtx.end))
		return rtx;

	rtx.psn = first;
	while ((hole = weir_scoreboard_from(&s->responses, rtx.end)) &&
	       !weir_psn_before(limit, hole->end))
		rtx.end = hole->end;
	return rtx;
}

/* Return the next PSN to send. The calls that follow, up to weir_req_sent(), refer to it. */
u32 weir_req_next_psn(struct weir_req_state *s)
{
	if (probe_is_pending(s, &s->probe[0]))
		s->rtx = s->probe[0];
	else if (probe_is_pending(s, &s->probe[1]))
		s->rtx = s->probe[1];
	else if (s->responses.lost)
		s->rtx = next_reread(s);
	else if (s->requests.lost)
		s->rtx = weir_scoreboard_next_lost(&s->requests);
	else
		s->rtx = (struct weir_psn_range){ s->snd_nxt, s->snd_nxt };
	return s->rtx.psn;
}

/*
 * Must a reread extend to the end of its chunk? Silence may mean that the peer ignored
 * a short reread, or that a long one was too much for the path, so the two alternate. A
 * QP without a timeout would never notice that it was ignored, and always asks for all.
 */
static bool must_reread_to_end(const struct weir_req_state *s)
{
	return !s->advisor.peer_listens && ((s->probes + s->retries) % 2 || !s->timeout);
}

/*
 * Return how many responses to ask for again from @psn on, when @wanted would be
 * enough. A chunk that the peer may never have received must be repeated unchanged.
 */
static u32 reread_length(const struct weir_req_state *s, u32 psn, u32 wanted)
{
	const struct weir_psn_range *read = weir_req_read_from(s, psn);
	u32 npsn = read->end - psn;

	if (!weir_psn_before(read->psn, s->peer_epsn) || must_reread_to_end(s))
		return npsn;

	npsn = min(npsn, wanted);
	return min(npsn, s->flow->window);
}

/* Return how many more PSNs the window has room for. */
static u32 window_room(const struct weir_req_state *s)
{
	u32 gone = s->snd_max - s->snd_nxt + s->requests.lost + s->responses.lost;
	s32 room;

	/*
	 * Rereads go before lost requests, and until then the READs behind those send nothing.
	 * They could fill a window that was cut, and leave room for one hole in a round trip.
	 */
	if (s->responses.lost && s->requests.lost)
		gone += weir_req_held_reads(s);
	room = s->flow->window - (weir_req_undelivered(s) - gone);
	return max(room, 0);
}

/* Return how many PSNs from @snd_nxt on may be sent. */
static u32 room_at_snd_nxt(const struct weir_req_state *s)
{
	u32 span = WEIR_SPAN_WINDOWS * max_t(u32, s->flow->window, WEIR_WINDOW_BASE);

	return min(window_room(s), span - min(span, s->snd_nxt - s->snd_una));
}

static bool is_probing(const struct weir_req_state *s)
{
	return s->probe[0].psn != s->probe[0].end || s->probe[1].psn != s->probe[1].end;
}

/* All waits for the oldest hole, so the window does not hold it back, nor a probe. */
static u32 grant_rtx(struct weir_req_state *s, u32 responses)
{
	u32 psn = s->rtx.psn, wanted = s->rtx.end - psn;
	bool urgent = psn == s->snd_una || is_probing(s);
	u32 room = window_room(s);

	if (!urgent && !room)
		return 0;
	if (!responses)
		return 1;
	if (must_wait_for_chunk(s, psn))
		return 0;

	if (s->advisor.peer_listens && !is_probing(s))
		wanted = min(wanted, max(room, weir_cc_burst_packets(s->flow)));
	return reread_length(s, psn, wanted);
}

/* Return how many responses the READ at @snd_nxt may ask for, or 0 if it must wait. */
static u32 next_chunk_length(const struct weir_req_state *s, u32 responses, u64 now)
{
	u32 depth = s->max_rd_atomic ?: 1U;
	u32 npsn = weir_cc_burst_packets(s->flow);
	u32 min_npsn;

	/* When going back, a reread from the middle of a chunk waits for all earlier PSNs. */
	if (s->snd_nxt != s->snd_max) {
		if (must_wait_for_chunk(s, s->snd_nxt))
			return 0;
		return reread_length(s, s->snd_nxt, responses);
	}
	if (weir_req_nr_reads(s) >= depth)
		return 0;

	/*
	 * Chunks must be long enough for @depth of them to fill the window. On a lossy
	 * path half as many must do, because those behind a hole stay outstanding.
	 */
	if (depth > 4 && now < s->lossy_until)
		depth /= 2;
	min_npsn = (s->flow->window + depth - 1) / depth;
	npsn = max(npsn, min_npsn);

	/* Include a short remainder, which would otherwise use up one of @max_rd_atomic. */
	if (responses < npsn + min_npsn && responses <= s->flow->window)
		return responses;
	return min(npsn, responses);
}

static u32 grant_next(struct weir_req_state *s, u32 responses, u64 now)
{
	u32 npsn = responses ? next_chunk_length(s, responses, now) : 1;

	/* When going back, it is the window that has cut short the reread to be waited for. */
	if (!npsn && s->snd_nxt != s->snd_max)
		s->wnd_limited_psn = s->snd_max;
	if (!npsn)
		return 0;

	/* A READ that a small window cuts into chunks also counts as limited by the window. */
	if (npsn < responses && s->snd_nxt == s->snd_max && s->flow->window < WEIR_WINDOW_BASE)
		s->wnd_limited_psn = s->snd_max + npsn;

	/* If no answer is due, only another packet can open the window. */
	if (!weir_req_awaits_ack(s) || npsn <= room_at_snd_nxt(s))
		return npsn;

	s->wnd_limited_psn = s->snd_max;
	return 0;
}

/*
 * Return how many PSNs the next packet may take, or 0 if it must wait. For a READ or an
 * atomic, @responses is how many responses its work request has left from that PSN on;
 * for other requests it is 0. Pacing never delays a retransmission of @snd_una.
 */
u32 weir_req_grant(struct weir_req_state *s, u32 responses, u64 now)
{
	bool rtx = weir_req_has_rtx(s);

	if (weir_cc_window_is_paced(s->flow, now) && !(rtx && s->rtx.psn == s->snd_una)) {
		s->wnd_limited_psn = s->snd_max;
		return 0;
	}
	return rtx ? grant_rtx(s, responses) : grant_next(s, responses, now);
}

/* Ask for ACKs often enough that the window keeps moving. */
static u32 ack_interval(const struct weir_req_state *s)
{
	return min_t(u32, s->flow->window / 4, MAX_ACK_INTERVAL);
}

/* Should the last of the next @npsn packets ask for an ACK? */
bool weir_req_wants_ack(const struct weir_req_state *s, u32 npsn)
{
	return weir_req_has_rtx(s) || s->snd_nxt + npsn - s->ack_req_psn >= ack_interval(s);
}

/*
 * Extend the grant of one data packet to a run of at most @limit. Return as many
 * packets as weir_req_grant() would allow one by one, but end the run at the first
 * packet that must ask for an ACK.
 */
u32 weir_req_grant_run(const struct weir_req_state *s, u32 limit, u64 now)
{
	u32 since_ack_req = s->snd_nxt - s->ack_req_psn, n;

	if (weir_req_has_rtx(s) || s->snd_nxt != s->snd_max || since_ack_req >= ack_interval(s))
		return 1;

	n = min(limit, ack_interval(s) - since_ack_req);
	if (weir_req_awaits_ack(s))
		n = min(n, room_at_snd_nxt(s));
	return weir_cc_allowance(s->flow, n, now);
}

static void start_timing(struct weir_req_state *s, u32 psn, bool read, u64 now)
{
	s->timed_psn = psn;
	s->timed_read = read;
	s->timed_twice = false;
	s->timed_at = now;
	weir_cc_timing_begins(s->flow);
}

/* Take the PSNs of @rtx before @end off whatever list they came from. */
static void finish_rtx(struct weir_req_state *s, u32 end, u64 now)
{
	struct weir_psn_range *probe = &s->probe[s->probe[0].psn == s->probe[0].end];

	if (is_probing(s))
		probe->psn = weir_psn_min(end, probe->end);
	weir_scoreboard_resent(&s->requests, s->rtx.psn, end, s->snd_nxt, now);
	weir_scoreboard_resent(&s->responses, s->rtx.psn, end, s->snd_nxt, now);
	s->rtx.end = s->rtx.psn;
}

/* Give up the retransmission, because its work request has failed. */
void weir_req_drop_rtx(struct weir_req_state *s, u64 now)
{
	finish_rtx(s, s->rtx.end, now);
}

static void record_rtx_sent(struct weir_req_state *s, u32 npsn, u64 now)
{
	u32 psn = s->rtx.psn, end = psn + npsn;

	if (psn == s->snd_una)
		weir_timers_start_probe(s, now);

	/* A READ that follows a lost request is not executed until that has been resent. */
	if (!s->timed_twice && !weir_psn_before(s->timed_psn, psn) &&
	    (weir_psn_before(s->timed_psn, end) ||
	     (s->timed_read && !weir_psn_before(psn, s->peer_epsn))))
		s->timed_at = TIME_NEVER;

	s->snd_nxt = weir_psn_max(s->snd_nxt, end);
	s->ack_req_psn = weir_psn_max(s->ack_req_psn, end);
	s->resent_end = weir_psn_max(s->resent_end, end);
	weir_loss_resent(s, psn, end);
	finish_rtx(s, end, now);
}

static void record_next_sent(struct weir_req_state *s, u32 npsn, u32 bytes, bool read,
			     bool ack_req, u64 now)
{
	if (s->snd_nxt == s->snd_max) {
		if (read) {
			*weir_req_read_at(s, s->read_head++) =
				(struct weir_psn_range){ s->snd_nxt, s->snd_nxt + npsn };
			s->read_psns += npsn;
			s->doubled_psns -= min(s->doubled_psns, npsn);
			s->flow->cc.reading = true;
		}
		if (ack_req && s->timed_at == TIME_NEVER && !(read && s->requests.has_resent))
			start_timing(s, read ? s->snd_nxt : s->snd_nxt + npsn - 1, read, now);
		s->snd_max += npsn;
		weir_cc_count_new(s->flow, npsn, bytes);
	}
	s->snd_nxt += npsn;
	if (ack_req)
		s->ack_req_psn = s->snd_nxt;
}

/* Record that the granted packet, or run of packets, has left. It carries or asks for @bytes. */
void weir_req_sent(struct weir_req_state *s, u32 npsn, u32 bytes, bool read, bool ack_req,
		   u64 now)
{
	if (weir_req_has_rtx(s))
		record_rtx_sent(s, npsn, now);
	else
		record_next_sent(s, npsn, bytes, read, ack_req, now);
	weir_cc_charge_window(s->flow, npsn, now);

	if (!ack_req)
		return;
	if (s->deadline == TIME_NEVER)
		weir_timers_start_deadline(s, now);
	if (s->probe_at == TIME_NEVER)
		weir_timers_start_probe(s, now);
}

/*
 * The packet with @psn was granted but cannot be sent yet. Return true if no progress
 * can be expected until it is sent.
 */
bool weir_req_depends_on(const struct weir_req_state *s, u32 psn)
{
	return psn == s->snd_una || weir_req_has_rtx(s) || !weir_req_awaits_ack(s);
}

/*
 * This host could not send the packets from @psn on. Try again after @delay, without
 * using up a retry. The timeout keeps running, in case the host can never send them.
 */
void weir_req_send_failed(struct weir_req_state *s, u32 psn, u64 now, u64 delay)
{
	if (weir_psn_before(psn, s->sack_end) || weir_req_has_rtx(s) || is_probing(s)) {
		weir_req_go_back(s);
	} else if (weir_psn_before(psn, s->snd_nxt)) {
		s->snd_nxt = psn;
		s->resent_end = s->snd_max;
		/* There is no record of which earlier packets asked for an ACK. */
		if (weir_psn_before(psn, s->ack_req_psn))
			s->ack_req_psn = s->snd_una;
	}

	s->defer_until = now + delay;
	s->timed_at = TIME_NEVER;
	if (s->deadline == TIME_NEVER)
		weir_timers_start_deadline(s, now);
}
