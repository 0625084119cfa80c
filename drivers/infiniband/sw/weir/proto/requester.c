// SPDX-License-Identifier: GPL-2.0
/*
 * What an RC requester sends next: first the repairs, which are single holes,
 * and then from @snd_nxt on, as far as the window allows.
 *
 * The window holds for READ responses too, so a long READ is asked for in
 * pieces. To the peer each piece is a READ of its own.
 *
 * The standard lets any part of a piece be asked for again, but responders are
 * less free. rxe, hfi1 and qib let a repeat overwrite their record of the READ,
 * and from then on ignore one that begins earlier. So a repeat never begins
 * behind a missing response of its piece. hfi1 and qib also ignore one that stops
 * short of the piece's end, so after a silence a repeat asks for all the rest.
 */

#include "proto/requester_internal.h"

#define MAX_ACK_INTERVAL	32

/* The arguments are those of struct ib_qp_attr. */
void weir_req_set_retries(struct weir_req_state *s, u8 timeout, u8 retry_cnt, u8 rnr_retry)
{
	s->timeout = timeout;
	s->retry_cnt = retry_cnt;
	s->rnr_retry = rnr_retry;
}

/*
 * Track READs and atomics in @reads, whose @nr entries are a power of two and no fewer
 * than @max_rd_atomic. None may be outstanding. Return the old array, for freeing.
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

/* Go on from @psn with nothing in flight. UC, which gets no ACKs, does so after each burst. */
void weir_req_restart(struct weir_req_state *s, u32 psn)
{
	s->snd_una = psn;
	s->peer_epsn = psn;
	s->snd_nxt = psn;
	s->snd_max = psn;
	s->ack_req_psn = psn;
	s->wnd_limited_psn = psn;
	s->max_at_cut = psn;
	s->max_at_go_back = psn;
	s->max_at_hole = psn;
	s->max_at_probe = psn;
	s->reread_end = psn;
	s->hole_end = psn;
	s->timed_at = TIME_NEVER;
	weir_timers_stop(s);
}

/* Begin a connection at @psn, with a congestion window of @window packets. */
void weir_req_start(struct weir_req_state *s, u32 psn, u32 window)
{
	weir_req_restart(s, psn);
	weir_window_start(&s->window, window);
}

/* The first unanswered READ or atomic that ends behind @psn, or NULL. */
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

static struct weir_psn_range *repair_at(struct weir_req_state *s, u8 i)
{
	return &s->rtx_queue[i % WEIR_RTX_QUEUE_LEN];
}

void weir_req_queue_rtx(struct weir_req_state *s, u32 psn, u32 end)
{
	struct weir_psn_range *last = repair_at(s, s->rtx_head - 1);

	if ((u8)(s->rtx_head - s->rtx_tail) < WEIR_RTX_QUEUE_LEN)
		*repair_at(s, s->rtx_head++) = (struct weir_psn_range){ psn, end };
	else
		last->end = weir_psn_max(last->end, end);

	/* Its silence will count from when it leaves. */
	if (psn == s->snd_una)
		s->probe_at = TIME_NEVER;
}

/* The first PSN of the piece around @psn that has not been placed */
static u32 rest_of_piece(const struct weir_req_state *s, u32 psn)
{
	return weir_psn_max(s->snd_una, weir_req_read_from(s, psn)->psn);
}

/* May a response before @psn, in the same piece, still be missing? */
static bool follows_hole(const struct weir_req_state *s, u32 psn)
{
	u32 first = rest_of_piece(s, psn);

	return psn != first && weir_psn_before(first, s->reread_end);
}

/*
 * The responses from @psn to @end are lost. A piece's second hole would have to
 * wait until the first is filled. If they are close, it is better to ask for both.
 */
void weir_req_queue_reread(struct weir_req_state *s, u32 psn, u32 end)
{
	struct weir_psn_range *last = repair_at(s, s->rtx_head - 1);
	u32 first = rest_of_piece(s, psn);

	if (weir_req_has_rtx(s) && weir_psn_before(first, last->end) &&
	    weir_psn_before(last->psn, psn))
		last->end = weir_psn_max(last->end, end);
	else if (follows_hole(s, psn) && end - first <= s->window.size)
		weir_req_queue_rtx(s, first, end);
	else
		weir_req_queue_rtx(s, psn, end);
}

void weir_req_go_back(struct weir_req_state *s)
{
	s->peer_epsn = s->snd_una;
	s->snd_nxt = s->snd_una;
	s->ack_req_psn = s->snd_una;
	s->max_at_go_back = s->snd_max;
	s->max_at_hole = s->snd_una;
	s->reread_end = s->snd_una;
	s->rtx_tail = s->rtx_head;
	s->rereads_due = 0;
	s->testing_peer = false;
	s->recovering = true;
	s->probe_at = TIME_NEVER;
	/* An ACK could now be for either copy (Karn). */
	s->timed_at = TIME_NEVER;
}

/* Of what the peer has executed, only responses can be missing. */
static u32 first_needed(const struct weir_req_state *s, u32 psn)
{
	const struct weir_psn_range *read;

	psn = weir_psn_max(psn, s->snd_una);
	if (!weir_psn_before(psn, s->peer_epsn))
		return psn;

	read = weir_req_read_from(s, psn);
	return read && weir_psn_before(read->psn, s->peer_epsn) ? weir_psn_max(psn, read->psn) :
								  s->peer_epsn;
}

/* The PSN that the calls below are about, up to weir_req_sent(). */
u32 weir_req_next_psn(struct weir_req_state *s)
{
	for (; weir_req_has_rtx(s); s->rtx_tail++) {
		struct weir_psn_range *repair = repair_at(s, s->rtx_tail);

		repair->psn = first_needed(s, repair->psn);
		if (weir_psn_before(repair->psn, repair->end))
			return repair->psn;
	}
	return s->snd_nxt;
}

/* A peer that is holding packets behind a hole acknowledges none of them. */
static bool is_blind(const struct weir_req_state *s)
{
	return s->peer_queues_ooo && weir_psn_before(s->peer_epsn, s->max_at_hole);
}

/*
 * Silence may mean that a short repeat was ignored, or that a long one was too
 * much for the path, so they take turns. A QP without timers would never notice.
 */
static bool must_ask_to_end(const struct weir_req_state *s)
{
	return (s->probes + s->retries) % 2 || !s->timeout;
}

/*
 * How much of a piece to ask for again from @psn on, if @wanted would do. One
 * that the peer may not have had must come again as it was.
 */
static u32 repeat(const struct weir_req_state *s, u32 psn, u32 wanted)
{
	const struct weir_psn_range *read = weir_req_read_from(s, psn);
	u32 npsn = read->end - psn;

	if (!weir_psn_before(read->psn, s->peer_epsn) || must_ask_to_end(s))
		return npsn;

	npsn = min(npsn, wanted);
	return min(npsn, s->window.size);
}

static u32 grant_repair(struct weir_req_state *s, u32 responses)
{
	const struct weir_psn_range *repair = repair_at(s, s->rtx_tail);
	u32 npsn;

	if (!responses)
		return 1;
	if (follows_hole(s, repair->psn))
		return 0;

	npsn = repeat(s, repair->psn, repair->end - repair->psn);
	if (repair->psn == s->snd_una || !s->rereads_due || s->rereads_due + npsn <= s->window.size)
		return npsn;
	return 0;
}

/* The length of the next piece, or 0 if there may not be one. */
static u32 piece(const struct weir_req_state *s, u32 responses, u64 now)
{
	u32 depth = s->max_rd_atomic ?: 1U;
	u32 npsn = weir_window_burst(&s->window);
	u32 least;

	/* The middle of a piece waits for all that is before it. */
	if (s->snd_nxt != s->snd_max)
		return s->snd_nxt == rest_of_piece(s, s->snd_nxt) ? repeat(s, s->snd_nxt, responses) : 0;
	if (weir_req_nr_reads(s) >= depth)
		return 0;

	/* However few may be outstanding, they must fill the window, behind a hole too. */
	if (depth > 4 && now < s->lossy_until)
		depth /= 2;
	least = (s->window.size + depth - 1) / depth;
	npsn = max(npsn, least);

	/* A short rest would take up a place of its own. */
	if (responses < npsn + least && responses <= s->window.size)
		return responses;
	return min(npsn, responses);
}

/* How many PSNs from @snd_nxt on the window has room for */
static u32 window_room(const struct weir_req_state *s)
{
	s32 room = (s->window.size << is_blind(s)) - (s->snd_nxt - s->peer_epsn + s->rereads_due);

	room = min_t(s32, room, WEIR_WINDOW_MAX - (s->snd_nxt - s->snd_una));
	return max(room, 0);
}

static u32 grant_next(struct weir_req_state *s, u32 responses, u64 now)
{
	u32 npsn = responses ? piece(s, responses, now) : 1;
	u32 size = s->window.size << is_blind(s);

	if (!npsn)
		return 0;

	/* A small window holds a READ back by cutting it up, too. */
	if (npsn < responses && s->snd_nxt == s->snd_max && size < WEIR_WINDOW_BASE)
		s->wnd_limited_psn = s->snd_max + npsn;

	/* If no answer is due, only another packet can open the window. */
	if (!weir_req_awaits_ack(s) || npsn <= window_room(s))
		return npsn;

	s->wnd_limited_psn = s->snd_max;
	return 0;
}

/*
 * How many PSNs the next packet takes, or 0 if it must wait. For a READ or an
 * atomic, @responses is how many its request has left from that PSN on.
 */
u32 weir_req_grant(struct weir_req_state *s, u32 responses, u64 now)
{
	bool repair = weir_req_has_rtx(s);

	if (now < s->window.free_at && !(repair && repair_at(s, s->rtx_tail)->psn == s->snd_una)) {
		s->wnd_limited_psn = s->snd_max;
		return 0;
	}
	return repair ? grant_repair(s, responses) : grant_next(s, responses, now);
}

/* Ask for ACKs often enough that the window keeps moving. */
static u32 ack_interval(const struct weir_req_state *s)
{
	return min_t(u32, s->window.size / 4, MAX_ACK_INTERVAL);
}

/* Should the last of the next @npsn packets ask for one? */
bool weir_req_wants_ack(const struct weir_req_state *s, u32 npsn)
{
	return weir_req_has_rtx(s) || s->snd_nxt + npsn - s->ack_req_psn >= ack_interval(s);
}

/*
 * A packet of data has been granted. How many in a row, up to @most, would be if
 * each were asked for in turn? Only the last of them may have to ask for an ACK.
 */
u32 weir_req_grant_run(const struct weir_req_state *s, u32 most, u64 now)
{
	u32 unasked = s->snd_nxt - s->ack_req_psn, n;

	if (weir_req_has_rtx(s) || s->snd_nxt != s->snd_max || unasked >= ack_interval(s))
		return 1;

	n = min(most, ack_interval(s) - unasked);
	if (weir_req_awaits_ack(s))
		n = min(n, window_room(s));
	return weir_window_allowance(&s->window, n, is_blind(s), now);
}

static void sent_repair(struct weir_req_state *s, u32 npsn, u64 now)
{
	struct weir_psn_range *repair = repair_at(s, s->rtx_tail);

	if (weir_psn_before(repair->psn, s->peer_epsn)) {
		s->rereads_due += npsn;
		s->reread_end = weir_psn_max(s->reread_end, repair->psn + npsn);
	}
	if (repair->psn == s->snd_una)
		weir_timers_start_probe(s, now);

	repair->psn += npsn;
	s->snd_nxt = weir_psn_max(s->snd_nxt, repair->psn);
	s->ack_req_psn = weir_psn_max(s->ack_req_psn, repair->psn);
	if (!weir_psn_before(repair->psn, repair->end))
		s->rtx_tail++;
}

static void sent_next(struct weir_req_state *s, u32 npsn, bool read, bool ack_req, u64 now)
{
	if (s->snd_nxt == s->snd_max) {
		if (read)
			*weir_req_read_at(s, s->read_head++) =
				(struct weir_psn_range){ s->snd_nxt, s->snd_nxt + npsn };
		if (ack_req && s->timed_at == TIME_NEVER) {
			s->timed_psn = read ? s->snd_nxt : s->snd_nxt + npsn - 1;
			s->timed_at = now;
			s->timed_twice = false;
		}
		s->first_sent_at = s->first_sent_at ?: now;
		s->snd_max += npsn;
	}
	s->snd_nxt += npsn;
	if (ack_req)
		s->ack_req_psn = s->snd_nxt;
}

/* The packet or the train that was granted has left. */
void weir_req_sent(struct weir_req_state *s, u32 npsn, bool read, bool ack_req, u64 now)
{
	if (weir_req_has_rtx(s))
		sent_repair(s, npsn, now);
	else
		sent_next(s, npsn, read, ack_req, now);
	weir_window_charge(&s->window, npsn, is_blind(s), now);

	if (!ack_req)
		return;
	if (s->deadline == TIME_NEVER)
		weir_timers_start_deadline(s, now);
	if (s->probe_at == TIME_NEVER)
		weir_timers_start_probe(s, now);
}

/* The packet with @psn was granted but must wait. Is no answer to be expected meanwhile? */
bool weir_req_depends_on(const struct weir_req_state *s, u32 psn)
{
	return psn == s->snd_una || weir_req_has_rtx(s) || !weir_req_awaits_ack(s);
}

/*
 * This host could not send from @psn on. Try again after @delay, free of
 * charge; the timeout keeps running, in case it never can.
 */
void weir_req_send_failed(struct weir_req_state *s, u32 psn, u64 now, u64 delay)
{
	if (weir_psn_before(psn, s->peer_epsn) || weir_req_has_rtx(s)) {
		weir_req_go_back(s);
	} else if (weir_psn_before(psn, s->snd_nxt)) {
		s->snd_nxt = psn;
		/* Which of those that did leave will be answered is forgotten. */
		if (weir_psn_before(psn, s->ack_req_psn))
			s->ack_req_psn = s->snd_una;
	}

	s->defer_until = now + delay;
	s->timed_at = TIME_NEVER;
	if (s->deadline == TIME_NEVER)
		weir_timers_start_deadline(s, now);
}
