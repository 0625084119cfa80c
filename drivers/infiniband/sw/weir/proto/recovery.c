// SPDX-License-Identifier: GPL-2.0
/*
 * How an RC requester handles ACKs, NAKs, SACKs and responses. requester.h defines the terms.
 *
 * An ACK covers all earlier SENDs and WRITEs, but never a READ or an atomic: only their
 * own responses move @snd_una over those. An ACK or a response for a PSN beyond an
 * unanswered READ or atomic therefore implies that a response was lost.
 *
 * The requester knows exactly which responses are missing, and any responder repeats a part
 * of a READ. Which requests are missing it can learn only from a SACK. A NAK means that the
 * peer has discarded all that followed, or cannot say what it holds, and brings go-back-N.
 *
 * READs must see memory in the order in which they were posted, and a reread sees it later
 * than the READs behind it did. So their responses can be kept only if the reread data is
 * unchanged. A weir says so in each response; see enum weir_copy. With any other
 * peer, only the oldest READ's responses are kept.
 */

#include "proto/requester_internal.h"

/* After a hole among them, READ requests leave twice for this many windows. */
#define DOUBLED_WINDOWS	64

/* Return the delay, in ns, that the timer code of an RNR NAK stands for. */
u64 weir_rnr_delay(u8 code)
{
	u64 unit = 10 * NSEC_PER_USEC;

	/* 1, 2, 3, 4, 6, 8, 12, 16 ... units; code 0 stands for 32. */
	if (code == 1)
		return unit;
	code = code ?: 32;
	return (unit * (2 + code % 2)) << (code / 2 - 1);
}

/* Return the code of the shortest RNR delay of at least @delay, or else of the longest. */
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

/* Return the first PSN from @psn on whose response is not yet placed, but at most @limit. */
static u32 first_missing_response(const struct weir_req_state *s, u32 psn, u32 limit)
{
	const struct weir_psn_range *read = weir_req_read_from(s, psn);

	if (!read)
		return limit;
	return weir_psn_min(weir_psn_max(psn, read->psn), limit);
}

/* Move @snd_una up to @peer_epsn, but stop at the first response from @from on that is missing. */
static void advance_snd_una(struct weir_req_state *s, u32 from, u64 now)
{
	u32 snd_una = first_missing_response(s, from, s->peer_epsn);

	if (snd_una == s->snd_una)
		return;

	s->snd_una = snd_una;
	s->ack_req_psn = weir_psn_max(s->ack_req_psn, snd_una);
	s->wnd_limited_psn = weir_psn_max(s->wnd_limited_psn, snd_una);
	s->max_at_go_back = weir_psn_max(s->max_at_go_back, snd_una);
	s->max_at_probe = weir_psn_max(s->max_at_probe, snd_una);
	s->resent_end = weir_psn_max(s->resent_end, snd_una);
	s->newest_read = weir_psn_max(s->newest_read, snd_una);
	s->newest_held = weir_psn_max(s->newest_held, snd_una);
	s->outdated_end = weir_psn_max(s->outdated_end, snd_una);
	s->episode.end = weir_psn_max(s->episode.end, snd_una);
	s->episode.may_undo &= snd_una - s->episode.psn < WEIR_SPAN_MAX;
	if (weir_psn_before(s->fatal_psn, snd_una))
		s->fatal_nak = 0;
	weir_timers_progress(s, now);
}

/*
 * The answer to any later packet will do. Where packets take paths of several lengths, the
 * samples are then of the quickest, and the others do not pass for a queue.
 */
static bool timed_packet_is_answered(const struct weir_req_state *s)
{
	return s->timed_at != TIME_NEVER &&
	       weir_psn_before(s->timed_psn, s->timed_read ? s->peer_epsn : s->sack_end);
}

/* Tell congestion control what has been delivered since the last call, from about @psn on. */
static void report_delivery(struct weir_req_state *s, u32 psn, u64 now)
{
	u32 before = s->flow->cc.sent - s->flow->cc.delivered, after = weir_req_undelivered(s);
	u64 rtt = timed_packet_is_answered(s) ? weir_timers_sample(s, now) : 0;

	if (after >= before) {
		weir_cc_uncount_delivered(s->flow, after);
		return;
	}

	weir_cc_acked(s->flow, before - after, rtt, weir_psn_before(psn, s->wnd_limited_psn), now);
	/* While packets arrive, they reveal any loss, and a probe has nothing to add. */
	if (weir_req_has_holes(s) && s->probe_at != TIME_NEVER)
		weir_timers_start_probe(s, now);
}

static void fill_holes(struct weir_req_state *s, struct weir_scoreboard *sb, u32 psn, u32 end,
		       u64 now)
{
	if (sb->nr)
		weir_scoreboard_fill(sb, psn, end, s->flow->cc.rtt.latest, now);
}

/* A request arrives whole, so if one PSN of a chunk has, then all have. */
static u32 end_of_request(const struct weir_req_state *s, u32 psn)
{
	const struct weir_psn_range *read = weir_req_read_from(s, psn);

	return read && !weir_psn_before(psn, read->psn) ? read->end : psn + 1;
}

/* Record that the peer has executed every request before @psn, and has sent its responses. */
static void advance_peer_epsn(struct weir_req_state *s, u32 psn, u64 now)
{
	if (!weir_psn_before(s->peer_epsn, psn))
		return;

	if (s->requests.nr)
		fill_holes(s, &s->requests, s->peer_epsn, end_of_request(s, psn - 1), now);
	s->peer_epsn = psn;
	s->sack_end = weir_psn_max(s->sack_end, psn);
	s->snd_nxt = weir_psn_max(s->snd_nxt, psn);
	s->recovering = false;
	if (s->responses.nr)
		weir_scoreboard_passed(&s->responses, psn, s->flow->cc.rtt.latest, now);
}

/* Note that all responses from @psn up to @end are missing. Return false if there is no room. */
static bool open_response_holes(struct weir_req_state *s, u32 psn, u32 end, u64 now)
{
	while ((psn = first_missing_response(s, psn, end)) != end) {
		u32 next = weir_psn_min(end_of_request(s, psn), end);

		if (!weir_scoreboard_open(&s->responses, psn, next,
					  weir_psn_before(psn, s->resent_end), now))
			return false;
		psn = next;
	}
	return true;
}

/*
 * A packet from the peer shows that it has sent all its responses before @psn. Advance over
 * those that arrived, and note or go back for the others. Return WEIR_REQ_OK if @peer_epsn
 * has reached @psn.
 */
static enum weir_req_verdict ack_up_to(struct weir_req_state *s, u32 psn, bool selective, u64 now)
{
	u32 from = s->peer_epsn, missing = first_missing_response(s, from, psn);

	advance_peer_epsn(s, missing, now);
	report_delivery(s, from, now);
	advance_snd_una(s, s->snd_una, now);
	if (missing == psn)
		return WEIR_REQ_OK;

	/* Each packet that was in flight before the go-back reports the same hole again. */
	if (s->recovering && weir_req_in_go_back(s))
		return WEIR_REQ_STALE;
	if (!s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	if (selective && open_response_holes(s, missing, psn, now)) {
		advance_peer_epsn(s, psn, now);
		report_delivery(s, from, now);
		return WEIR_REQ_OK;
	}

	/* During go-back-N, most of a hole is responses that we discarded ourselves. */
	weir_loss_record(s, missing, weir_req_in_go_back(s) ? 1 : psn - missing,
			 WEIR_LOSS_RESPONSES | WEIR_LOSS_GOES_BACK, now);
	weir_req_go_back(s);
	return WEIR_REQ_IMPLIED_NAK;
}

/* The request at @psn was lost, and those behind it are lost too or cannot be kept track of. */
static enum weir_req_verdict go_back_for_request(struct weir_req_state *s, u32 psn, u64 now)
{
	if (s->recovering)
		return WEIR_REQ_STALE;
	if (!s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	weir_loss_record(s, psn, 1, WEIR_LOSS_GOES_BACK, now);
	weir_req_go_back(s);
	return WEIR_REQ_NAK;
}

/* A weir also sends NAKs until it knows that we listen, but its SACK has then said more. */
static enum weir_req_verdict handle_sequence_nak(struct weir_req_state *s, u64 now)
{
	if (weir_scoreboard_lacks(&s->requests, s->peer_epsn))
		return WEIR_REQ_OK;
	return go_back_for_request(s, s->peer_epsn, now);
}

static enum weir_req_verdict handle_rnr_nak(struct weir_req_state *s, u8 code, u64 now)
{
	/* Nothing was sent since the go-back, so this NAK answers an older copy. */
	if (s->snd_nxt == s->snd_una)
		return WEIR_REQ_STALE;

	/* The peer refuses a probe's copy too, but that must not use up an RNR retry. */
	if (s->probe_copies)
		s->probe_copies--;
	else if (s->rnr_retry != WEIR_RNR_FOREVER &&
		 s->rnr_retries++ >= s->rnr_retry)
		return WEIR_REQ_NO_RNR_RETRIES;

	weir_req_go_back(s);
	weir_timers_stop(s);
	/* The peer queues nothing after an RNR NAK, so any later NAK reports a new loss. */
	s->max_at_go_back = s->snd_una;
	s->recovering = false;
	s->retries = 0;
	s->probes = 0;
	s->defer_until = now + weir_rnr_delay(code);
	return WEIR_REQ_RNR;
}

/*
 * Remember the earliest fatal NAK. It may have overtaken responses to earlier requests,
 * and a peer that has failed will not send it again.
 */
static void record_fatal_nak(struct weir_req_state *s, u32 psn, u8 syndrome)
{
	if (s->fatal_nak && weir_psn_before(s->fatal_psn, psn))
		return;

	s->fatal_nak = syndrome;
	s->fatal_psn = psn;
}

/*
 * If a fatal NAK is remembered and no response is missing before it, move @snd_una up
 * to the refused request. Return true if that request must now fail.
 */
bool weir_req_reach_fatal_nak(struct weir_req_state *s, u64 now)
{
	if (!s->fatal_nak || first_missing_response(s, s->snd_una, s->fatal_psn) != s->fatal_psn)
		return false;

	ack_up_to(s, s->fatal_psn, false, now);
	return s->fatal_nak;
}

/* Handle an ACK or a NAK. @psn has the 24 bits that were on the wire. */
enum weir_req_verdict weir_req_on_ack(struct weir_req_state *s, u32 psn,
				      u8 syndrome, u64 now)
{
	bool sequence = syndrome == WEIR_NAK_SEQUENCE;
	u8 kind = syndrome & WEIR_AETH_KIND;
	enum weir_req_verdict verdict;

	psn = weir_psn_expand(psn, s->snd_una);
	/*
	 * A peer with a stray packet in its out-of-order queue NAKs the PSN after all
	 * that we sent. That acknowledges everything.
	 */
	if (sequence && psn == s->snd_max) {
		kind = WEIR_AETH_ACK;
		psn--;
	}
	if (!is_outstanding(s, psn))
		return WEIR_REQ_STALE;
	if (kind == WEIR_AETH_ACK)
		return ack_up_to(s, psn + 1, s->selective, now);
	if (kind != WEIR_AETH_RNR && kind != WEIR_AETH_NAK)
		return WEIR_REQ_STALE;

	if (kind == WEIR_AETH_NAK && !sequence)
		record_fatal_nak(s, psn, syndrome);

	verdict = ack_up_to(s, psn, sequence && s->selective, now);
	if (sequence && psn == s->peer_epsn)
		return handle_sequence_nak(s, now);
	if (verdict != WEIR_REQ_OK)
		return verdict;

	/* A NAK takes effect only when all the responses before it have arrived. */
	if (sequence || psn != s->snd_una)
		return WEIR_REQ_STALE;
	if (kind == WEIR_AETH_RNR)
		return handle_rnr_nak(s, syndrome & WEIR_AETH_CODE, now);
	return WEIR_REQ_FATAL_NAK;
}

/* The peer has the requests from @psn up to @end. Return false if a new hole finds no room. */
static bool record_block(struct weir_req_state *s, u32 psn, u32 end, u64 now)
{
	u32 gap = s->sack_end;

	/* What go-back-N has yet to send again is not in flight, and so has no holes. */
	psn = weir_psn_max(psn, s->peer_epsn);
	end = weir_psn_min(end, s->snd_nxt);
	if (!weir_psn_before(psn, end))
		return true;

	fill_holes(s, &s->requests, psn, end, now);
	if (weir_psn_before(gap, psn)) {
		if (!weir_scoreboard_open(&s->requests, gap, psn,
					  weir_psn_before(gap, s->resent_end), now))
			return false;
		if (weir_req_nr_reads(s))
			s->doubled_psns = DOUBLED_WINDOWS * s->flow->window;
		/* The block may be of the first copies, with the second ones still on their way. */
		if (weir_psn_before(gap, s->max_at_go_back))
			weir_scoreboard_resent(&s->requests, gap, psn, psn, now);
	}
	s->sack_end = weir_psn_max(gap, end);
	return true;
}

/* Take the oldest block first, so that few holes are opened only to be filled again. */
static bool record_blocks(struct weir_req_state *s, const struct weir_advice *advice, u64 now)
{
	const struct weir_sack *sack = &advice->sack;
	u32 i = sack->nr_blocks;

	record_block(s, s->peer_epsn, advice->psn, now);
	while (i--)
		if (!record_block(s, sack->blocks[i].psn, sack->blocks[i].end, now))
			return false;

	weir_scoreboard_passed(&s->requests, s->sack_end, s->flow->cc.rtt.latest, now);
	return true;
}

/*
 * Handle a responder's advice. It acknowledges nothing, so false advice can only delay a
 * request or have it sent twice. Return WEIR_REQ_STALE unless it fits this connection.
 * A QP @listens only if it would also answer.
 */
enum weir_req_verdict weir_req_on_sack(struct weir_req_state *s, const struct weir_advice *advice,
				       bool listens, u64 now)
{
	const struct weir_sack *sack = &advice->sack;
	u32 from = s->peer_epsn;
	bool recorded;

	if (weir_psn_before(advice->psn, s->snd_una - WEIR_OOO_REACH / 2) ||
	    weir_psn_before(s->snd_max, advice->psn))
		return WEIR_REQ_STALE;

	if (listens) {
		/* Until it hears from us the peer reports only new holes, and so late. */
		if (!s->advisor.peer_listens && sack->nr_blocks)
			s->timed_at = TIME_NEVER;
		weir_advisor_heard(&s->advisor, advice);
		recorded = record_blocks(s, advice, now);
		report_delivery(s, from, now);
		weir_loss_duplicate(s, &s->requests, sack->duplicates.psn, sack->duplicates.end,
				    now);
		if (recorded)
			return WEIR_REQ_OK;
	}

	/* The peer sends no NAK while it believes that we use its SACKs. */
	if (!sack->nr_blocks || !is_outstanding(s, advice->psn) || weir_req_in_go_back(s) ||
	    !s->advisor.peer_listens)
		return WEIR_REQ_OK;
	return go_back_for_request(s, advice->psn, now);
}

/*
 * The response for @psn may have seen newer memory than those of later READs did. Discard
 * those, whether they are queued or still on their way.
 */
static void keep_reads_in_order(struct weir_req_state *s, u32 psn, enum weir_copy copy)
{
	bool changed = copy == WEIR_COPY_CHANGED && weir_psn_before(psn, s->newest_read);

	if (copy == WEIR_COPY_FIRST || copy == WEIR_COPY_UNCHANGED)
		return;

	if (weir_psn_before(psn, s->newest_held) || (changed && !weir_req_in_go_back(s)))
		weir_req_go_back(s);
	if (changed)
		s->outdated_end = s->max_at_go_back;
}

/* A response has come for a hole. */
static enum weir_req_verdict handle_late_response(struct weir_req_state *s, u32 psn, u64 now)
{
	weir_advisor_note_late(&s->advisor, psn, s->peer_epsn);
	if (psn == s->snd_una)
		return WEIR_REQ_EXPECTED;

	fill_holes(s, &s->responses, psn, psn + 1, now);
	report_delivery(s, psn, now);
	return WEIR_REQ_OUT_OF_ORDER;
}

/* Handle a READ response or an atomic's result. @psn has the 24 bits that were on the wire. */
enum weir_req_verdict weir_req_on_response(struct weir_req_state *s, u32 psn,
					   enum weir_copy copy, u64 now)
{
	enum weir_req_verdict verdict;

	psn = weir_psn_expand(psn, s->snd_una);
	if (weir_psn_before(psn, s->peer_epsn) && !weir_scoreboard_lacks(&s->responses, psn)) {
		weir_loss_duplicate(s, &s->responses, psn, psn + 1, now);
		return WEIR_REQ_STALE;
	}
	if (!is_outstanding(s, psn))
		return WEIR_REQ_STALE;

	if (!s->advisor.peer_listens)
		copy = WEIR_COPY_UNKNOWN;
	if (copy == WEIR_COPY_FIRST && weir_psn_before(psn, s->outdated_end))
		return WEIR_REQ_STALE;
	keep_reads_in_order(s, psn, copy);
	if (weir_psn_before(psn, s->peer_epsn))
		return handle_late_response(s, psn, now);

	verdict = ack_up_to(s, psn, s->selective, now);
	if (psn == s->snd_una)
		return WEIR_REQ_EXPECTED;
	if (verdict != WEIR_REQ_OK && verdict != WEIR_REQ_STALE)
		return verdict;

	if (verdict == WEIR_REQ_OK && s->selective) {
		advance_peer_epsn(s, psn + 1, now);
		report_delivery(s, psn, now);
	}
	return WEIR_REQ_OUT_OF_ORDER;
}

/*
 * May the out-of-order response with the extended @psn be queued? Its work request begins at
 * @first. If it is not queued, for any reason, call weir_req_ooo_dropped().
 */
bool weir_req_may_hold(struct weir_req_state *s, u32 psn, u32 first, enum weir_copy copy)
{
	if (!s->selective)
		return false;
	if (!weir_psn_before(s->snd_una, first))
		return true;
	if (!s->advisor.peer_listens || !weir_psn_before(psn, s->peer_epsn))
		return false;
	/* The hole's reread would be changed too, and going back now is sooner and cleaner. */
	if (copy == WEIR_COPY_CHANGED || copy == WEIR_COPY_UNKNOWN)
		return false;

	s->newest_held = weir_psn_max(s->newest_held, first);
	return true;
}

/*
 * Return how many responses from @snd_una on are middle packets of one chunk, or 0
 * during recovery. The caller may place those without calling weir_req_on_response().
 */
u32 weir_req_middles(const struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_una);

	if (!read || s->peer_epsn != s->snd_una || s->outdated_end != s->snd_una ||
	    !weir_psn_before(read->psn, s->snd_una))
		return 0;
	return read->end - s->snd_una - 1;
}

/* Record that @count responses from @snd_una on, all of one chunk or atomic, are in place. */
void weir_req_responses_placed(struct weir_req_state *s, u32 count, u64 now)
{
	const struct weir_psn_range *read = weir_req_read_at(s, s->read_tail);
	u32 psn = s->snd_una, end = psn + count;

	fill_holes(s, &s->responses, psn, end, now);
	advance_peer_epsn(s, end, now);
	if (end == read->end) {
		s->read_psns -= read->end - read->psn;
		s->read_tail++;
	}
	s->flow->cc.reading = weir_req_nr_reads(s);
	report_delivery(s, psn, now);
	advance_snd_una(s, end, now);
}

/* An out-of-order response was not queued, so selective recovery cannot finish. */
enum weir_req_verdict weir_req_ooo_dropped(struct weir_req_state *s, u64 now)
{
	const struct weir_hole *hole = weir_scoreboard_from(&s->responses, s->snd_una);
	bool unreported = hole && hole->state == WEIR_HOLE_LATE;

	if (s->peer_epsn == s->snd_una)
		return WEIR_REQ_OK;

	if (unreported)
		weir_loss_record_hole(s, hole, WEIR_LOSS_RESPONSES | WEIR_LOSS_GOES_BACK, now);
	weir_req_go_back(s);
	return unreported ? WEIR_REQ_IMPLIED_NAK : WEIR_REQ_OK;
}
