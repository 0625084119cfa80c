// SPDX-License-Identifier: GPL-2.0
/*
 * What an RC requester makes of ACKs, NAKs and responses.
 *
 * An ACK covers all earlier SENDs and WRITEs, but never a READ or an atomic:
 * only their own responses move @snd_una over those. An ACK or a response from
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
#include "proto/requester_internal.h"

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

static bool is_outstanding(const struct weir_req_state *s, u32 psn)
{
	return psn - s->snd_una < s->snd_max - s->snd_una;
}

/* The first response from @psn on that has not been placed, or @limit. */
static u32 first_response(const struct weir_req_state *s, u32 psn, u32 limit)
{
	const struct weir_psn_range *read = weir_req_read_from(s, psn);

	if (!read)
		return limit;
	return weir_psn_min(weir_psn_max(psn, read->psn), limit);
}

/* Move @snd_una from @from up to @peer_epsn, or to a response that is in the way. */
static void advance(struct weir_req_state *s, u32 from, u64 now)
{
	u32 snd_una = first_response(s, from, s->peer_epsn);

	if (snd_una == s->snd_una)
		return;

	s->snd_una = snd_una;
	s->ack_req_psn = weir_psn_max(s->ack_req_psn, snd_una);
	s->wnd_limited_psn = weir_psn_max(s->wnd_limited_psn, snd_una);
	s->max_at_cut = weir_psn_max(s->max_at_cut, snd_una);
	s->max_at_go_back = weir_psn_max(s->max_at_go_back, snd_una);
	s->max_at_hole = weir_psn_max(s->max_at_hole, snd_una);
	s->max_at_probe = weir_psn_max(s->max_at_probe, snd_una);
	s->reread_end = weir_psn_max(s->reread_end, snd_una);
	if (weir_psn_before(s->fatal_psn, snd_una))
		s->fatal_nak = 0;
	if (snd_una == s->peer_epsn)
		s->rereads_due = 0;
	weir_timers_progress(s, now);
}

/* The peer has executed all before @psn. */
static void see(struct weir_req_state *s, u32 psn, u64 now)
{
	u32 count = psn - s->peer_epsn;

	if (!weir_psn_before(s->peer_epsn, psn))
		return;

	if (s->timed_at != TIME_NEVER && weir_psn_before(s->timed_psn, psn))
		weir_timers_sample(s, now);
	weir_window_acked(&s->window, count, weir_psn_before(s->peer_epsn, s->wnd_limited_psn));
	if (s->testing_peer && weir_psn_before(s->hole_end, psn)) {
		s->testing_peer = false;
		s->peer_queues_ooo = true;
	}

	s->since_hole = min_t(u32, s->since_hole + count, WEIR_WINDOW_MAX);
	s->peer_epsn = psn;
	s->snd_nxt = weir_psn_max(s->snd_nxt, psn);
	s->recovering = false;
}

/* One cut serves for all that was in flight with @psn. */
static bool may_cut(struct weir_req_state *s, u32 psn)
{
	if (weir_psn_before(psn, s->max_at_cut))
		return false;

	s->max_at_cut = s->snd_max;
	return true;
}

/* Some of what is in flight was marked CE. */
void weir_req_ce_marked(struct weir_req_state *s)
{
	if (weir_req_in_flight(s) && may_cut(s, s->peer_epsn))
		weir_window_marked(&s->window);
}

/* So many @packets from @psn on */
void weir_req_on_loss(struct weir_req_state *s, u32 psn, u32 packets, u64 now)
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
static void relax_backoff(struct weir_req_state *s)
{
	/*
	 * If it has fired for this flight, with no queue in sight, another loss explains
	 * one probe. More may mean that the path has become longer.
	 */
	if (s->max_at_probe == s->snd_una)
		s->probe_backoff = 0;
	else if (s->probe_backoff && weir_window_is_clear(&s->window))
		s->probe_backoff--;
}

static void lost(struct weir_req_state *s, u32 psn, u32 packets, u64 now)
{
	s->lossy_until = now + LOSSY_TIME + 16 * s->srtt;
	if (!s->probes)
		relax_backoff(s);
	weir_req_on_loss(s, psn, packets, now);
}

static bool has_gone_back(const struct weir_req_state *s)
{
	return weir_psn_before(s->peer_epsn, s->max_at_go_back);
}

/* The peer has sent all its responses before @psn. Say OK if none has gone missing. */
static enum weir_req_verdict hear(struct weir_req_state *s, u32 psn, bool selective, u64 now)
{
	u32 missing = first_response(s, s->peer_epsn, psn);

	see(s, missing, now);
	advance(s, s->snd_una, now);
	if (missing == psn)
		return WEIR_REQ_OK;

	/* Every old copy behind a hole reports it again. */
	if (s->recovering && has_gone_back(s))
		return WEIR_REQ_STALE;
	if (!s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	/* After going back, most of a hole is what we discarded ourselves. */
	lost(s, missing, has_gone_back(s) ? 1 : psn - missing, now);
	if (may_cut(s, missing))
		weir_window_drain(&s->window);
	if (selective) {
		weir_req_queue_reread(s, missing, psn);
		see(s, psn, now);
	} else {
		weir_req_go_back(s);
	}
	return WEIR_REQ_IMPLIED_NAK;
}

static void peer_is_ordinary(struct weir_req_state *s)
{
	s->peer_queues_ooo = false;
	s->go_backs_left = GO_BACKS;
	weir_req_go_back(s);
}

static bool holes_are_dense(struct weir_req_state *s)
{
	u32 size = s->window.size;

	/* Only a hole that was in flight with the last one has waited for it. */
	if (!weir_psn_before(s->peer_epsn, s->max_at_hole)) {
		s->hole_spacing = (s->hole_spacing ? s->hole_spacing + size : 2 * size) / 2;
		return false;
	}
	s->hole_spacing = (s->hole_spacing + min_t(u32, s->since_hole, size) + 1) / 2;
	return s->hole_spacing <= size / DENSE;
}

static void resend_hole(struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->peer_epsn);

	s->hole_end = read && !weir_psn_before(s->peer_epsn, read->psn) ? read->end : s->peer_epsn + 1;
	s->max_at_hole = s->snd_max;
	s->testing_peer = true;
	s->recovering = true;
	s->timed_at = TIME_NEVER;
	weir_req_queue_rtx(s, s->peer_epsn, s->hole_end);
}

/* The request at @peer_epsn was lost. */
static enum weir_req_verdict out_of_sequence(struct weir_req_state *s, u64 now)
{
	bool dense;

	if (s->recovering)
		return WEIR_REQ_STALE;
	if (!s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	/* Its second copy is on the way, and such a peer will not name it twice. */
	if (s->selective && s->peer_queues_ooo && has_gone_back(s)) {
		s->recovering = true;
		return WEIR_REQ_NAK;
	}

	dense = holes_are_dense(s);
	lost(s, s->peer_epsn, dense ? DENSE : 1, now);
	if (s->testing_peer && !s->peer_queues_ooo) {
		peer_is_ordinary(s);
	} else if (!s->selective || s->go_backs_left || dense || !s->timeout) {
		s->go_backs_left -= s->go_backs_left > 0;
		weir_req_go_back(s);
	} else {
		resend_hole(s);
	}
	s->since_hole = 0;
	return WEIR_REQ_NAK;
}

static enum weir_req_verdict not_ready(struct weir_req_state *s, u8 code,
				       u64 now)
{
	/* Nothing has left since we went back, so this answers an old copy. */
	if (s->snd_nxt == s->snd_una)
		return WEIR_REQ_STALE;

	/* A probe's copy is refused as well, but was not the QP's retry. */
	if (s->probe_copies)
		s->probe_copies--;
	else if (s->rnr_retry != WEIR_RNR_FOREVER &&
		 s->rnr_retries++ >= s->rnr_retry)
		return WEIR_REQ_NO_RNR_RETRIES;

	weir_req_go_back(s);
	weir_timers_stop(s);
	/* The peer holds nothing behind it, so any later NAK is news. */
	s->max_at_go_back = s->snd_una;
	s->recovering = false;
	s->retries = 0;
	s->probes = 0;
	s->defer_until = now + weir_rnr_delay(code);
	return WEIR_REQ_RNR;
}

static enum weir_req_verdict take_ack(struct weir_req_state *s, u32 psn, u64 now)
{
	enum weir_req_verdict verdict = hear(s, psn + 1, s->selective, now);

	if (s->testing_peer && s->peer_epsn == s->hole_end) {
		s->testing_peer = false;
		if (weir_psn_before(s->peer_epsn, s->max_at_hole))
			peer_is_ordinary(s);
	}
	return verdict;
}

/* It may have overtaken responses, and a peer that has failed will not say it again. */
static void note_refusal(struct weir_req_state *s, u32 psn, u8 syndrome)
{
	if (s->fatal_nak && weir_psn_before(s->fatal_psn, psn))
		return;

	s->fatal_nak = syndrome;
	s->fatal_psn = psn;
}

/* Move up to a refused request, if there is one, and no response is missing before it. */
bool weir_req_reach_fatal_nak(struct weir_req_state *s, u64 now)
{
	if (!s->fatal_nak || first_response(s, s->snd_una, s->fatal_psn) != s->fatal_psn)
		return false;

	see(s, s->fatal_psn, now);
	advance(s, s->snd_una, now);
	return s->fatal_nak;
}

/* An ACK or a NAK has come for @psn, as it stood on the wire. */
enum weir_req_verdict weir_req_on_ack(struct weir_req_state *s, u32 psn,
				      u8 syndrome, u64 now)
{
	bool sequence = syndrome == WEIR_NAK_SEQUENCE;
	u8 kind = syndrome & WEIR_AETH_KIND;
	enum weir_req_verdict verdict;

	psn = weir_psn_expand(psn, s->snd_una);
	/* A peer that holds a stray packet names a hole behind all that we sent. */
	if (sequence && psn == s->snd_max) {
		kind = WEIR_AETH_ACK;
		psn--;
	}
	if (!is_outstanding(s, psn))
		return WEIR_REQ_STALE;
	if (kind == WEIR_AETH_ACK)
		return take_ack(s, psn, now);
	if (kind != WEIR_AETH_RNR && kind != WEIR_AETH_NAK)
		return WEIR_REQ_STALE;

	if (kind == WEIR_AETH_NAK && !sequence)
		note_refusal(s, psn, syndrome);

	verdict = hear(s, psn, sequence && s->selective, now);
	if (sequence && psn == s->peer_epsn)
		return out_of_sequence(s, now);
	if (verdict != WEIR_REQ_OK)
		return verdict;

	/* Its turn comes when the responses before it have. */
	if (sequence || psn != s->snd_una)
		return WEIR_REQ_STALE;
	if (kind == WEIR_AETH_RNR)
		return not_ready(s, syndrome & WEIR_AETH_CODE, now);
	return WEIR_REQ_FATAL_NAK;
}

/* A READ response or an atomic's result has come for @psn. */
enum weir_req_verdict weir_req_on_response(struct weir_req_state *s, u32 psn,
					   u64 now)
{
	enum weir_req_verdict verdict;

	psn = weir_psn_expand(psn, s->snd_una);
	if (!is_outstanding(s, psn))
		return WEIR_REQ_STALE;
	if (s->rereads_due && weir_psn_before(psn, s->peer_epsn))
		s->rereads_due--;

	verdict = hear(s, psn, s->selective, now);
	if (psn == s->snd_una)
		return WEIR_REQ_EXPECTED;
	if (!s->selective || verdict == WEIR_REQ_NO_RETRIES)
		return verdict == WEIR_REQ_OK ? WEIR_REQ_OUT_OF_ORDER : verdict;

	if (verdict != WEIR_REQ_STALE)
		see(s, psn + 1, now);
	return verdict == WEIR_REQ_IMPLIED_NAK ? verdict : WEIR_REQ_OUT_OF_ORDER;
}

/*
 * If all is in order, how many responses from @snd_una on lie in the middle of one
 * READ. Those are expected, and need no weir_req_on_response().
 */
u32 weir_req_middles(const struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_una);

	if (!read || s->peer_epsn != s->snd_una || !weir_psn_before(read->psn, s->snd_una))
		return 0;
	return read->end - s->snd_una - 1;
}

/* So many responses from @snd_una on, which must be to one READ or atomic, are in place. */
void weir_req_responses_placed(struct weir_req_state *s, u32 count, u64 now)
{
	if (s->snd_una + count == weir_req_read_at(s, s->read_tail)->end)
		s->read_tail++;
	see(s, s->snd_una + count, now);
	advance(s, s->snd_una + count, now);
}

/* An early response was not kept. */
void weir_req_ooo_dropped(struct weir_req_state *s)
{
	if (s->peer_epsn != s->snd_una)
		weir_req_go_back(s);
}
