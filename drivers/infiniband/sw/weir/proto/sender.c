// SPDX-License-Identifier: GPL-2.0
/*
 * What an RC requester sends next: first the repairs, which are single holes,
 * and then from @next on, as far as the window allows.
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

#include "proto/sender_parts.h"

#define MAX_ACK_INTERVAL	32

void weir_sender_start(struct weir_sender *s, u32 psn)
{
	s->una = psn;
	s->seen = psn;
	s->next = psn;
	s->high = psn;
	s->asked = psn;
	s->busy = psn;
	s->cut_mark = psn;
	s->back_mark = psn;
	s->hole_mark = psn;
	s->probe_mark = psn;
	s->repeat_mark = psn;
	s->hole_end = psn;
	s->timed_at = TIME_NEVER;
	weir_timers_stop(s);
}

/* The first unanswered READ or atomic that ends behind @psn, or NULL. */
const struct weir_span *weir_sender_read_from(const struct weir_sender *s, u32 psn)
{
	u32 i;

	for (i = s->read_tail; i != s->read_head; i++) {
		const struct weir_span *read = weir_sender_read_at(s, i);

		if (weir_psn_before(psn, read->end))
			return read;
	}
	return NULL;
}

static struct weir_span *repair_at(struct weir_sender *s, u8 i)
{
	return &s->repairs[i % WEIR_MAX_REPAIRS];
}

void weir_sender_repair(struct weir_sender *s, u32 psn, u32 end)
{
	struct weir_span *last = repair_at(s, s->repair_head - 1);

	if ((u8)(s->repair_head - s->repair_tail) < WEIR_MAX_REPAIRS)
		*repair_at(s, s->repair_head++) = (struct weir_span){ psn, end };
	else
		last->end = weir_psn_max(last->end, end);

	/* Its silence will count from when it leaves. */
	if (psn == s->una)
		s->probe_at = TIME_NEVER;
}

/* The first PSN of the piece around @psn that has not been placed */
static u32 rest_of_piece(const struct weir_sender *s, u32 psn)
{
	return weir_psn_max(s->una, weir_sender_read_from(s, psn)->psn);
}

/* May a response before @psn, in the same piece, still be missing? */
static bool follows_hole(const struct weir_sender *s, u32 psn)
{
	u32 first = rest_of_piece(s, psn);

	return psn != first && weir_psn_before(first, s->repeat_mark);
}

/*
 * The responses from @psn to @end are lost. A piece's second hole would have to
 * wait until the first is filled. If they are close, it is better to ask for both.
 */
void weir_sender_repair_responses(struct weir_sender *s, u32 psn, u32 end)
{
	struct weir_span *last = repair_at(s, s->repair_head - 1);
	u32 first = rest_of_piece(s, psn);

	if (weir_sender_has_repairs(s) && weir_psn_before(first, last->end) &&
	    weir_psn_before(last->psn, psn))
		last->end = weir_psn_max(last->end, end);
	else if (follows_hole(s, psn) && end - first <= s->window.size)
		weir_sender_repair(s, first, end);
	else
		weir_sender_repair(s, psn, end);
}

void weir_sender_go_back(struct weir_sender *s)
{
	s->seen = s->una;
	s->next = s->una;
	s->asked = s->una;
	s->back_mark = s->high;
	s->hole_mark = s->una;
	s->repeat_mark = s->una;
	s->repair_tail = s->repair_head;
	s->in_repair = 0;
	s->testing = false;
	s->recovering = true;
	s->probe_at = TIME_NEVER;
	/* An ACK could now be for either copy (Karn). */
	s->timed_at = TIME_NEVER;
}

/* Of what the peer has executed, only responses can be missing. */
static u32 first_needed(const struct weir_sender *s, u32 psn)
{
	const struct weir_span *read;

	psn = weir_psn_max(psn, s->una);
	if (!weir_psn_before(psn, s->seen))
		return psn;

	read = weir_sender_read_from(s, psn);
	return read && weir_psn_before(read->psn, s->seen) ? weir_psn_max(psn, read->psn) :
							     s->seen;
}

/* The PSN that the calls below are about, up to weir_sender_sent(). */
u32 weir_sender_next_psn(struct weir_sender *s)
{
	for (; weir_sender_has_repairs(s); s->repair_tail++) {
		struct weir_span *repair = repair_at(s, s->repair_tail);

		repair->psn = first_needed(s, repair->psn);
		if (weir_psn_before(repair->psn, repair->end))
			return repair->psn;
	}
	return s->next;
}

/* A peer that is holding packets behind a hole acknowledges none of them. */
static bool is_blind(const struct weir_sender *s)
{
	return s->peer_holds && weir_psn_before(s->seen, s->hole_mark);
}

/*
 * Silence may mean that a short repeat was ignored, or that a long one was too
 * much for the path, so they take turns. A QP without timers would never notice.
 */
static bool must_ask_to_end(const struct weir_sender *s)
{
	return (s->silences + s->retries) % 2 || !s->timeout;
}

/*
 * How much of a piece to ask for again from @psn on, if @wanted would do. One
 * that the peer may not have had must come again as it was.
 */
static u32 repeat(const struct weir_sender *s, u32 psn, u32 wanted)
{
	const struct weir_span *read = weir_sender_read_from(s, psn);
	u32 npsn = read->end - psn;

	if (!weir_psn_before(read->psn, s->seen) || must_ask_to_end(s))
		return npsn;

	npsn = min(npsn, wanted);
	return min(npsn, s->window.size);
}

static u32 grant_repair(struct weir_sender *s, u32 responses)
{
	const struct weir_span *repair = repair_at(s, s->repair_tail);
	u32 npsn;

	if (!responses)
		return 1;
	if (follows_hole(s, repair->psn))
		return 0;

	npsn = repeat(s, repair->psn, repair->end - repair->psn);
	if (repair->psn == s->una || !s->in_repair || s->in_repair + npsn <= s->window.size)
		return npsn;
	return 0;
}

/* The length of the next piece, or 0 if there may not be one. */
static u32 piece(const struct weir_sender *s, u32 responses, u64 now)
{
	u32 depth = s->max_rd_atomic ?: 1U;
	u32 npsn = weir_window_burst(&s->window);
	u32 least;

	/* The middle of a piece waits for all that is before it. */
	if (s->next != s->high)
		return s->next == rest_of_piece(s, s->next) ? repeat(s, s->next, responses) : 0;
	if (weir_sender_reads(s) >= depth)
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

/* How many PSNs from @next on the window has room for */
static u32 window_room(const struct weir_sender *s)
{
	s32 room = (s->window.size << is_blind(s)) - (s->next - s->seen + s->in_repair);

	room = min_t(s32, room, WEIR_WINDOW_MAX - (s->next - s->una));
	return max(room, 0);
}

static u32 grant_next(struct weir_sender *s, u32 responses, u64 now)
{
	u32 npsn = responses ? piece(s, responses, now) : 1;
	u32 size = s->window.size << is_blind(s);

	if (!npsn)
		return 0;

	/* A small window holds a READ back by cutting it up, too. */
	if (npsn < responses && s->next == s->high && size < WEIR_WINDOW_BASE)
		s->busy = s->high + npsn;

	/* If no answer is due, only another packet can open the window. */
	if (!weir_sender_awaits(s) || npsn <= window_room(s))
		return npsn;

	s->busy = s->high;
	return 0;
}

/*
 * How many PSNs the next packet takes, or 0 if it must wait. For a READ or an
 * atomic, @responses is how many its request has left from that PSN on.
 */
u32 weir_sender_grant(struct weir_sender *s, u32 responses, u64 now)
{
	bool repair = weir_sender_has_repairs(s);

	if (now < s->window.free_at && !(repair && repair_at(s, s->repair_tail)->psn == s->una)) {
		s->busy = s->high;
		return 0;
	}
	return repair ? grant_repair(s, responses) : grant_next(s, responses, now);
}

/* Ask for ACKs often enough that the window keeps moving. */
static u32 ack_interval(const struct weir_sender *s)
{
	return min_t(u32, s->window.size / 4, MAX_ACK_INTERVAL);
}

/* Should the last of the next @npsn packets ask for one? */
bool weir_sender_wants_ack(const struct weir_sender *s, u32 npsn)
{
	return weir_sender_has_repairs(s) || s->next + npsn - s->asked >= ack_interval(s);
}

/*
 * A packet of data has been granted. How many in a row, up to @most, would be if
 * each were asked for in turn? Only the last of them may have to ask for an ACK.
 */
u32 weir_sender_train(const struct weir_sender *s, u32 most, u64 now)
{
	u32 unasked = s->next - s->asked, n;

	if (weir_sender_has_repairs(s) || s->next != s->high || unasked >= ack_interval(s))
		return 1;

	n = min(most, ack_interval(s) - unasked);
	if (weir_sender_awaits(s))
		n = min(n, window_room(s));
	return weir_window_allowance(&s->window, n, is_blind(s), now);
}

static void sent_repair(struct weir_sender *s, u32 npsn, u64 now)
{
	struct weir_span *repair = repair_at(s, s->repair_tail);

	if (weir_psn_before(repair->psn, s->seen)) {
		s->in_repair += npsn;
		s->repeat_mark = weir_psn_max(s->repeat_mark, repair->psn + npsn);
	}
	if (repair->psn == s->una)
		weir_timers_start_probe(s, now);

	repair->psn += npsn;
	s->next = weir_psn_max(s->next, repair->psn);
	s->asked = weir_psn_max(s->asked, repair->psn);
	if (!weir_psn_before(repair->psn, repair->end))
		s->repair_tail++;
}

static void sent_next(struct weir_sender *s, u32 npsn, bool read, bool ack_req, u64 now)
{
	if (s->next == s->high) {
		if (read)
			*weir_sender_read_at(s, s->read_head++) =
				(struct weir_span){ s->next, s->next + npsn };
		if (ack_req && s->timed_at == TIME_NEVER) {
			s->timed_psn = read ? s->next : s->next + npsn - 1;
			s->timed_at = now;
			s->timed_twice = false;
		}
		s->first_sent_at = s->first_sent_at ?: now;
		s->high += npsn;
	}
	s->next += npsn;
	if (ack_req)
		s->asked = s->next;
}

/* The packet or the train that was granted has left. */
void weir_sender_sent(struct weir_sender *s, u32 npsn, bool read, bool ack_req, u64 now)
{
	if (weir_sender_has_repairs(s))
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
bool weir_sender_hangs_on(const struct weir_sender *s, u32 psn)
{
	return psn == s->una || weir_sender_has_repairs(s) || !weir_sender_awaits(s);
}

/*
 * This host could not send from @psn on. Try again after @delay, free of
 * charge; the timeout keeps running, in case it never can.
 */
void weir_sender_stall(struct weir_sender *s, u32 psn, u64 now, u64 delay)
{
	if (weir_psn_before(psn, s->seen) || weir_sender_has_repairs(s)) {
		weir_sender_go_back(s);
	} else if (weir_psn_before(psn, s->next)) {
		s->next = psn;
		/* Which of those that did leave will be answered is forgotten. */
		if (weir_psn_before(psn, s->asked))
			s->asked = s->una;
	}

	s->hold_until = now + delay;
	s->timed_at = TIME_NEVER;
	if (s->deadline == TIME_NEVER)
		weir_timers_start_deadline(s, now);
}
