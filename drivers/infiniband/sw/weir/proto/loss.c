// SPDX-License-Identifier: GPL-2.0
/*
 * How an RC requester decides that a hole is a loss, and finds out that it was wrong.
 *
 * The losses among packets that were in flight together are one episode. If each packet
 * that was resent in an episode arrives twice, then nothing was lost, and congestion
 * control may undo its cut.
 */

#include "proto/requester_internal.h"

/*
 * A path counts as lossy for this long after a loss, plus 16 round trips so that the
 * time suits a long path too. Probes are sent sooner on a lossy path.
 */
#define LOSSY_TIME		NSEC_PER_SEC

/* Tell congestion control that @packets packets from @psn on were lost. */
void weir_loss_report(struct weir_req_state *s, u32 psn, u32 packets, unsigned int flags, u64 now)
{
	struct weir_cc_loss loss = {
		.first		= s->flow->cc.sent - (s->snd_max - psn),
		.packets	= packets,
		.resent		= (flags & WEIR_LOSS_RESENT) ||
				  (weir_req_in_go_back(s) && weir_psn_before(psn, s->snd_nxt)) ||
				  (psn == s->snd_una && (s->recovering || s->probes)),
		.responses	= flags & WEIR_LOSS_RESPONSES,
		.goes_back	= (flags & WEIR_LOSS_GOES_BACK) || !s->advisor.peer_listens,
		.begins		= !weir_psn_before(psn, s->episode.end),
	};

	if (loss.begins)
		s->episode = (struct weir_loss_episode) {
			.psn = psn, .end = s->snd_max,
			/* The duplicates of earlier retransmissions would pass for proof. */
			.may_undo = !weir_psn_before(psn, s->resent_end),
		};
	else if (weir_psn_before(psn, s->episode.psn))
		s->episode.may_undo = false;
	weir_cc_loss(s->flow, &loss, now);
}

/* A loss was detected before the probe timer fired, so the timer is not too short. */
static void relax_probe_backoff(struct weir_req_state *s)
{
	/*
	 * If the timer has already fired for these packets and the path shows no queue,
	 * an earlier loss explains one probe. Further probes may mean that the path has
	 * become longer, so their backoff stays.
	 */
	if (s->max_at_probe == s->snd_una)
		s->probe_backoff = 0;
	else if (s->probe_backoff && weir_rtt_is_clear(&s->flow->cc))
		s->probe_backoff--;
}

/* Record a loss that the peer's packets have revealed. */
void weir_loss_record(struct weir_req_state *s, u32 psn, u32 packets, unsigned int flags, u64 now)
{
	if (!s->lossy_until)
		weir_timers_first_loss(s);
	s->lossy_until = now + LOSSY_TIME + 16 * s->flow->cc.rtt.smoothed;
	if (!s->probes)
		relax_probe_backoff(s);
	if (!s->advisor.peer_listens)
		weir_advisor_ask(&s->advisor);
	weir_loss_report(s, psn, packets, flags, now);
}

/* Return how many of the PSNs from @psn up to @end the episode may have resent. */
static u32 count_in_episode(const struct weir_req_state *s, u32 psn, u32 end)
{
	psn = weir_psn_max(psn, s->episode.psn);
	end = weir_psn_min(end, s->snd_max);
	return s->episode.may_undo && weir_psn_before(psn, end) ? end - psn : 0;
}

void weir_loss_resent(struct weir_req_state *s, u32 psn, u32 end)
{
	s->episode.unproven += count_in_episode(s, psn, end);
}

/* The PSNs from @psn up to @end have arrived twice. @sb is their scoreboard. */
void weir_loss_duplicate(struct weir_req_state *s, struct weir_scoreboard *sb, u32 psn, u32 end,
			 u64 now)
{
	struct weir_loss_episode *episode = &s->episode;
	u32 count = min(count_in_episode(s, psn, end), episode->unproven);

	weir_scoreboard_duplicate(sb, psn, end);
	episode->unproven -= count;
	if (!count || episode->unproven || s->requests.lost || s->responses.lost)
		return;

	episode->may_undo = false;
	episode->end = s->snd_una;
	weir_cc_undo(s->flow, now);
}

static u64 scoreboard_due_at(const struct weir_req_state *s, const struct weir_scoreboard *sb)
{
	return sb->has_late ? sb->late_since + weir_req_reorder_window(s, sb) : TIME_NEVER;
}

/* Return when weir_req_detect_loss() must next be called, or TIME_NEVER. */
u64 weir_loss_due_at(const struct weir_req_state *s)
{
	return min(scoreboard_due_at(s, &s->requests), scoreboard_due_at(s, &s->responses));
}

/* Record the loss of @hole, which is in either scoreboard. */
void weir_loss_record_hole(struct weir_req_state *s, const struct weir_hole *hole,
			   unsigned int flags, u64 now)
{
	const struct weir_psn_range *read = weir_req_read_from(s, hole->psn);
	u32 packets = hole->end - hole->psn;

	/* A READ is one packet on its way out, however many PSNs it takes. */
	if (!weir_psn_before(hole->psn, s->peer_epsn) && read &&
	    weir_psn_before(read->psn, hole->end))
		packets = 1;
	/* After a go-back, most of a hole is packets that were discarded or not reported. */
	if (weir_psn_before(hole->psn, s->max_at_go_back))
		packets = 1;
	weir_loss_record(s, hole->psn, packets, flags | (hole->copies ? WEIR_LOSS_RESENT : 0), now);
}

/*
 * Declare the next overdue hole lost, so that it will be sent again. Return WEIR_REQ_OK if
 * there is none; otherwise call again.
 */
enum weir_req_verdict weir_req_detect_loss(struct weir_req_state *s, u64 now)
{
	bool responses = now >= scoreboard_due_at(s, &s->responses);
	const struct weir_hole *hole;

	if (!responses && now < scoreboard_due_at(s, &s->requests))
		return WEIR_REQ_OK;
	if (!s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	hole = weir_scoreboard_expire(responses ? &s->responses : &s->requests,
				      s->flow->cc.rtt.smoothed, now);
	weir_loss_record_hole(s, hole, responses ? WEIR_LOSS_RESPONSES : 0, now);
	return responses ? WEIR_REQ_IMPLIED_NAK : WEIR_REQ_NAK;
}
