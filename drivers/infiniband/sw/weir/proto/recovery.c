// SPDX-License-Identifier: GPL-2.0
/*
 * What an RC requester makes of ACKs, NAKs and responses.
 *
 * An ACK covers all earlier SENDs and WRITEs, but never a READ or an atomic:
 * only their own responses move @una over those. An ACK or a response from
 * beyond an unanswered one therefore implies that its response was lost.
 *
 * Selective recovery needs nothing new on the wire. Lost responses are known
 * exactly, and a responder repeats a part of a READ. Of lost requests a NAK
 * names only the first, which is resent alone. A peer that held what came after
 * it then acknowledges that too, or names the next hole. One that acknowledges
 * just that request is an ordinary one, and we go back N.
 *
 * That mends one hole in a round trip. Where they lie closer than is worth it,
 * we go back N as well. So does a QP without timers, since behind a READ only
 * silence may show that the peer is an ordinary one.
 */

#include "proto/packet.h"
#include "proto/sender_parts.h"

#define GO_BACKS	16
#define DENSE		4	/* holes in a window */
#define LOSSY_TIME	NSEC_PER_SEC

u64 weir_rnr_delay(u8 code)
{
	u64 unit = 10 * NSEC_PER_USEC;

	/* 1, 2, 3, 4, 6, 8, 12, 16 ... units; code 0 stands for 32. */
	if (code == 1)
		return unit;
	code = code ?: 32;
	return (unit * (2 + code % 2)) << (code / 2 - 1);
}

/* The code of the shortest delay that is at least @delay, or else of the longest */
u8 weir_rnr_code(u64 delay)
{
	u8 code;

	for (code = 1; code <= WEIR_AETH_CODE; code++)
		if (weir_rnr_delay(code) >= delay)
			return code;
	return 0;
}

static bool is_outstanding(const struct weir_sender *s, u32 psn)
{
	return psn - s->una < s->high - s->una;
}

/* The first response from @psn on that has not been placed, or @limit. */
static u32 first_response(const struct weir_sender *s, u32 psn, u32 limit)
{
	const struct weir_span *read = weir_sender_read_from(s, psn);

	if (!read)
		return limit;
	return weir_psn_min(weir_psn_max(psn, read->psn), limit);
}

/* Move @una from @from up to @seen, or to a response that is in the way. */
static void advance(struct weir_sender *s, u32 from, u64 now)
{
	u32 una = first_response(s, from, s->seen);

	if (una == s->una)
		return;

	s->una = una;
	s->asked = weir_psn_max(s->asked, una);
	s->busy = weir_psn_max(s->busy, una);
	s->cut_mark = weir_psn_max(s->cut_mark, una);
	s->back_mark = weir_psn_max(s->back_mark, una);
	s->hole_mark = weir_psn_max(s->hole_mark, una);
	s->probe_mark = weir_psn_max(s->probe_mark, una);
	s->repeat_mark = weir_psn_max(s->repeat_mark, una);
	if (weir_psn_before(s->refused, una))
		s->refusal = 0;
	if (una == s->seen)
		s->in_repair = 0;
	weir_timers_progress(s, now);
}

/* The peer has executed all before @psn. */
static void see(struct weir_sender *s, u32 psn, u64 now)
{
	u32 count = psn - s->seen;

	if (!weir_psn_before(s->seen, psn))
		return;

	if (s->timed_at != TIME_NEVER && weir_psn_before(s->timed_psn, psn))
		weir_timers_sample(s, now);
	weir_window_acked(&s->window, count, weir_psn_before(s->seen, s->busy));
	if (s->testing && weir_psn_before(s->hole_end, psn)) {
		s->testing = false;
		s->peer_holds = true;
	}

	s->since_hole = min_t(u32, s->since_hole + count, WEIR_WINDOW_MAX);
	s->seen = psn;
	s->next = weir_psn_max(s->next, psn);
	s->recovering = false;
}

/* One cut serves for all that was in flight with @psn. */
static bool may_cut(struct weir_sender *s, u32 psn)
{
	if (weir_psn_before(psn, s->cut_mark))
		return false;

	s->cut_mark = s->high;
	return true;
}

/* Some of what is in flight was marked CE. */
void weir_sender_marked(struct weir_sender *s)
{
	if (weir_sender_in_flight(s) && may_cut(s, s->seen))
		weir_window_marked(&s->window);
}

/* So many @packets from @psn on */
void weir_sender_lost(struct weir_sender *s, u32 psn, u32 packets, u64 now)
{
	if (!weir_window_lost(&s->window, packets))
		return;

	/* A flight that takes two round trips is losing its second copies too. */
	if (may_cut(s, psn) || now - s->trimmed_at > 2 * (s->window.rtt ?: s->srtt)) {
		s->trimmed_at = now;
		weir_window_trim(&s->window);
	}
}

/* A loss was found without the probe timer, which thus was not too short for it. */
static void relax_backoff(struct weir_sender *s)
{
	/*
	 * If it has fired for this flight, with no queue in sight, another loss explains
	 * one probe. More may mean that the path has become longer.
	 */
	if (s->probe_mark == s->una)
		s->backoff = 0;
	else if (s->backoff && weir_window_is_clear(&s->window))
		s->backoff--;
}

static void lost(struct weir_sender *s, u32 psn, u32 packets, u64 now)
{
	s->lossy_until = now + LOSSY_TIME + 16 * s->srtt;
	if (!s->silences)
		relax_backoff(s);
	weir_sender_lost(s, psn, packets, now);
}

static bool has_gone_back(const struct weir_sender *s)
{
	return weir_psn_before(s->seen, s->back_mark);
}

/* The peer has sent all its responses before @psn. Say OK if none has gone missing. */
static enum weir_sender_verdict hear(struct weir_sender *s, u32 psn, bool selective, u64 now)
{
	u32 missing = first_response(s, s->seen, psn);

	see(s, missing, now);
	advance(s, s->una, now);
	if (missing == psn)
		return WEIR_SENDER_OK;

	/* Every old copy behind a hole reports it again. */
	if (s->recovering && has_gone_back(s))
		return WEIR_SENDER_STALE;
	if (!s->retry_cnt)
		return WEIR_SENDER_NO_RETRIES;

	/* After going back, most of a hole is what we discarded ourselves. */
	lost(s, missing, has_gone_back(s) ? 1 : psn - missing, now);
	if (may_cut(s, missing))
		weir_window_drain(&s->window);
	if (selective) {
		weir_sender_repair_responses(s, missing, psn);
		see(s, psn, now);
	} else {
		weir_sender_go_back(s);
	}
	return WEIR_SENDER_IMPLIED_NAK;
}

static void peer_is_ordinary(struct weir_sender *s)
{
	s->peer_holds = false;
	s->go_backs = GO_BACKS;
	weir_sender_go_back(s);
}

static bool holes_are_dense(struct weir_sender *s)
{
	u32 size = s->window.size;

	/* Only a hole that was in flight with the last one has waited for it. */
	if (!weir_psn_before(s->seen, s->hole_mark)) {
		s->spacing = (s->spacing ? s->spacing + size : 2 * size) / 2;
		return false;
	}
	s->spacing = (s->spacing + min_t(u32, s->since_hole, size) + 1) / 2;
	return s->spacing <= size / DENSE;
}

static void resend_hole(struct weir_sender *s)
{
	const struct weir_span *read = weir_sender_read_from(s, s->seen);

	s->hole_end = read && !weir_psn_before(s->seen, read->psn) ? read->end : s->seen + 1;
	s->hole_mark = s->high;
	s->testing = true;
	s->recovering = true;
	s->timed_at = TIME_NEVER;
	weir_sender_repair(s, s->seen, s->hole_end);
}

/* The request at @seen was lost. */
static enum weir_sender_verdict out_of_sequence(struct weir_sender *s, u64 now)
{
	bool dense;

	if (s->recovering)
		return WEIR_SENDER_STALE;
	if (!s->retry_cnt)
		return WEIR_SENDER_NO_RETRIES;

	/* Its second copy is on the way, and such a peer will not name it twice. */
	if (s->selective && s->peer_holds && has_gone_back(s)) {
		s->recovering = true;
		return WEIR_SENDER_NAK;
	}

	dense = holes_are_dense(s);
	lost(s, s->seen, dense ? DENSE : 1, now);
	if (s->testing && !s->peer_holds) {
		peer_is_ordinary(s);
	} else if (!s->selective || s->go_backs || dense || !s->timeout) {
		s->go_backs -= s->go_backs > 0;
		weir_sender_go_back(s);
	} else {
		resend_hole(s);
	}
	s->since_hole = 0;
	return WEIR_SENDER_NAK;
}

static enum weir_sender_verdict not_ready(struct weir_sender *s, u8 code,
					  u64 now)
{
	/* Nothing has left since we went back, so this answers an old copy. */
	if (s->next == s->una)
		return WEIR_SENDER_STALE;

	/* A probe's copy is refused as well, but was not the QP's retry. */
	if (s->extra_copies)
		s->extra_copies--;
	else if (s->rnr_retry != WEIR_RNR_FOREVER &&
		 s->rnr_retries++ >= s->rnr_retry)
		return WEIR_SENDER_NO_RNR_RETRIES;

	weir_sender_go_back(s);
	weir_timers_stop(s);
	/* The peer holds nothing behind it, so any later NAK is news. */
	s->back_mark = s->una;
	s->recovering = false;
	s->retries = 0;
	s->silences = 0;
	s->hold_until = now + weir_rnr_delay(code);
	return WEIR_SENDER_RNR;
}

static enum weir_sender_verdict take_ack(struct weir_sender *s, u32 psn, u64 now)
{
	enum weir_sender_verdict verdict = hear(s, psn + 1, s->selective, now);

	if (s->testing && s->seen == s->hole_end) {
		s->testing = false;
		if (weir_psn_before(s->seen, s->hole_mark))
			peer_is_ordinary(s);
	}
	return verdict;
}

/* It may have overtaken responses, and a peer that has failed will not say it again. */
static void note_refusal(struct weir_sender *s, u32 psn, u8 syndrome)
{
	if (s->refusal && weir_psn_before(s->refused, psn))
		return;

	s->refusal = syndrome;
	s->refused = psn;
}

/* Move up to a refused request, if there is one, and no response is missing before it. */
bool weir_sender_reach_refusal(struct weir_sender *s, u64 now)
{
	if (!s->refusal || first_response(s, s->una, s->refused) != s->refused)
		return false;

	see(s, s->refused, now);
	advance(s, s->una, now);
	return s->refusal;
}

/* An ACK or a NAK has come for @psn, as it stood on the wire. */
enum weir_sender_verdict weir_sender_ack(struct weir_sender *s, u32 psn,
					 u8 syndrome, u64 now)
{
	bool sequence = syndrome == WEIR_NAK_SEQUENCE;
	u8 kind = syndrome & WEIR_AETH_KIND;
	enum weir_sender_verdict verdict;

	psn = weir_psn_expand(psn, s->una);
	/* A peer that holds a stray packet names a hole behind all that we sent. */
	if (sequence && psn == s->high) {
		kind = WEIR_AETH_ACK;
		psn--;
	}
	if (!is_outstanding(s, psn))
		return WEIR_SENDER_STALE;
	if (kind == WEIR_AETH_ACK)
		return take_ack(s, psn, now);
	if (kind != WEIR_AETH_RNR && kind != WEIR_AETH_NAK)
		return WEIR_SENDER_STALE;

	if (kind == WEIR_AETH_NAK && !sequence)
		note_refusal(s, psn, syndrome);

	verdict = hear(s, psn, sequence && s->selective, now);
	if (sequence && psn == s->seen)
		return out_of_sequence(s, now);
	if (verdict != WEIR_SENDER_OK)
		return verdict;

	/* Its turn comes when the responses before it have. */
	if (sequence || psn != s->una)
		return WEIR_SENDER_STALE;
	if (kind == WEIR_AETH_RNR)
		return not_ready(s, syndrome & WEIR_AETH_CODE, now);
	return WEIR_SENDER_REFUSED;
}

/* A READ response or an atomic's result has come for @psn. */
enum weir_sender_verdict weir_sender_response(struct weir_sender *s, u32 psn,
					      u64 now)
{
	enum weir_sender_verdict verdict;

	psn = weir_psn_expand(psn, s->una);
	if (!is_outstanding(s, psn))
		return WEIR_SENDER_STALE;
	if (s->in_repair && weir_psn_before(psn, s->seen))
		s->in_repair--;

	verdict = hear(s, psn, s->selective, now);
	if (psn == s->una)
		return WEIR_SENDER_EXPECTED;
	if (!s->selective || verdict == WEIR_SENDER_NO_RETRIES)
		return verdict == WEIR_SENDER_OK ? WEIR_SENDER_EARLY : verdict;

	if (verdict != WEIR_SENDER_STALE)
		see(s, psn + 1, now);
	return verdict == WEIR_SENDER_IMPLIED_NAK ? verdict : WEIR_SENDER_EARLY;
}

/*
 * If all is in order, how many responses from @una on lie in the middle of one
 * READ. Those are expected, and need no weir_sender_response().
 */
u32 weir_sender_middles(const struct weir_sender *s)
{
	const struct weir_span *read = weir_sender_read_from(s, s->una);

	if (!read || s->seen != s->una || !weir_psn_before(read->psn, s->una))
		return 0;
	return read->end - s->una - 1;
}

/* So many responses from @una on, which must be to one READ or atomic, are in place. */
void weir_sender_answered(struct weir_sender *s, u32 count, u64 now)
{
	if (s->una + count == weir_sender_read_at(s, s->read_tail)->end)
		s->read_tail++;
	see(s, s->una + count, now);
	advance(s, s->una + count, now);
}

/* An early response was not kept. */
void weir_sender_not_held(struct weir_sender *s)
{
	if (s->seen != s->una)
		weir_sender_go_back(s);
}
