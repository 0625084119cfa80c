/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that requester.c, recovery.c, loss.c and timers.c share. */
#ifndef WEIR_PROTO_REQUESTER_INTERNAL_H
#define WEIR_PROTO_REQUESTER_INTERNAL_H

#include "proto/requester.h"

/* Does the peer owe an ACK or a response? */
static inline bool weir_req_awaits_ack(const struct weir_req_state *s)
{
	return s->ack_req_psn != s->snd_una;
}

/* Are some of the packets that the last go-back-N repeats not yet known to be executed? */
static inline bool weir_req_in_go_back(const struct weir_req_state *s)
{
	return weir_psn_before(s->peer_epsn, s->max_at_go_back);
}

static inline u32 weir_req_sacked(const struct weir_req_state *s)
{
	return s->sack_end - s->peer_epsn - s->requests.missing;
}

/*
 * Return the PSNs of the READs that the peer holds behind a missing request. Where other
 * requests are mixed in, this may count too many.
 */
static inline u32 weir_req_held_reads(const struct weir_req_state *s)
{
	return min(weir_req_sacked(s), s->read_psns);
}

/*
 * Return how many PSNs the peer is not known to have received or answered. A READ that it has
 * received is still unanswered.
 */
static inline u32 weir_req_undelivered(const struct weir_req_state *s)
{
	return s->snd_max - s->peer_epsn - weir_req_sacked(s) + weir_req_held_reads(s) +
	       s->responses.missing;
}

/* Paths differ by no more than a few times their length and a full buffer, whatever was seen. */
static inline u64 weir_req_reorder_window(const struct weir_req_state *s,
					  const struct weir_scoreboard *sb)
{
	const struct weir_cc *cc = &s->flow->cc;

	if (!sb->reorder_window)
		return 0;
	return min(sb->reorder_window,
		   2 * weir_rtt_upper_bound(&cc->rtt) + weir_rtt_full_buffer(cc));
}

/* As in struct weir_cc_loss */
enum weir_loss_flags {
	WEIR_LOSS_RESENT	= BIT(0),
	WEIR_LOSS_RESPONSES	= BIT(1),
	WEIR_LOSS_GOES_BACK	= BIT(2),
};

const struct weir_psn_range *weir_req_read_from(const struct weir_req_state *s, u32 psn);
void weir_req_go_back(struct weir_req_state *s);
bool weir_req_reach_fatal_nak(struct weir_req_state *s, u64 now);

void weir_loss_report(struct weir_req_state *s, u32 psn, u32 packets, unsigned int flags, u64 now);
void weir_loss_record(struct weir_req_state *s, u32 psn, u32 packets, unsigned int flags, u64 now);
void weir_loss_record_hole(struct weir_req_state *s, const struct weir_hole *hole,
			   unsigned int flags, u64 now);
void weir_loss_resent(struct weir_req_state *s, u32 psn, u32 end);
void weir_loss_duplicate(struct weir_req_state *s, struct weir_scoreboard *sb, u32 psn, u32 end,
			 u64 now);
u64 weir_loss_due_at(const struct weir_req_state *s);

void weir_timers_stop(struct weir_req_state *s);
void weir_timers_start_deadline(struct weir_req_state *s, u64 now);
void weir_timers_start_probe(struct weir_req_state *s, u64 now);
void weir_timers_progress(struct weir_req_state *s, u64 now);
u64 weir_timers_sample(struct weir_req_state *s, u64 now);
void weir_timers_first_loss(struct weir_req_state *s);

#endif
