// SPDX-License-Identifier: GPL-2.0
/*
 * What a responder says of the requests that it holds out of order.
 *
 * Like TCP's receiver, it remembers only the blocks that changed last, and the requester
 * keeps the whole picture. A SACK is sent when the holes change, and wherever an ACK would
 * have been sent had the request come in order.
 */

#include "proto/responder_internal.h"

static bool ranges_touch(const struct weir_psn_range *a, const struct weir_psn_range *b)
{
	return !weir_psn_before(a->end, b->psn) && !weir_psn_before(b->end, a->psn);
}

static void join_ranges(struct weir_psn_range *a, const struct weir_psn_range *b)
{
	a->psn = weir_psn_min(a->psn, b->psn);
	a->end = weir_psn_max(a->end, b->end);
}

static struct weir_psn_range request_range(const struct weir_resp_state *r,
					   const struct weir_packet *pkt)
{
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	return (struct weir_psn_range){ psn, psn + weir_resp_request_psns(r, pkt) };
}

/* Make @new the first block, joined with those that it touches. Drop those that are executed. */
static void add_block(struct weir_resp_state *r, struct weir_psn_range new)
{
	struct weir_sack *sack = &r->sack;
	u32 i, kept = 0;

	for (i = 0; i < sack->nr_blocks; i++) {
		if (ranges_touch(&new, &sack->blocks[i]))
			join_ranges(&new, &sack->blocks[i]);
		else if (weir_psn_before(r->epsn, sack->blocks[i].end))
			sack->blocks[kept++] = sack->blocks[i];
	}

	kept = min_t(u32, kept, WEIR_SACK_BLOCKS - 1);
	memmove(sack->blocks + 1, sack->blocks, kept * sizeof(new));
	sack->blocks[0] = new;
	sack->nr_blocks = kept + 1;
}

/* @pkt has come for the second time, so the peer may have cut its window for nothing. */
void weir_sack_duplicate(struct weir_resp_state *r, const struct weir_packet *pkt)
{
	struct weir_psn_range *run = &r->sack.duplicates, new = request_range(r, pkt);

	if (!r->advisor.peer_listens || weir_resp_is_doubled(r, pkt))
		return;

	if (run->psn != run->end && ranges_touch(run, &new))
		join_ranges(run, &new);
	else
		*run = new;
	weir_advisor_tell(&r->advisor);
}

/*
 * Each ask must count, so a peer that may not listen hears only of new holes. One that sprays
 * makes holes all the time, and hears of several at once, while there is room to repeat them.
 */
static bool sack_is_due(struct weir_resp_state *r, const struct weir_packet *pkt, bool continues)
{
	r->new_blocks += !continues;
	if (r->advisor.peer_listens && (pkt->ack_req || pkt->opcode == WEIR_OP_READ))
		return true;
	return !continues && (!r->advisor.peer_sprays || r->new_blocks >= WEIR_SACK_BLOCKS / 2);
}

/* @pkt, from beyond @epsn, is in the out-of-order queue. If @again, it was there already. */
void weir_resp_ooo_queued(struct weir_resp_state *r, const struct weir_packet *pkt, bool again)
{
	struct weir_psn_range new = request_range(r, pkt);
	bool continues = r->has_ooo && new.psn == r->ooo_end;

	if (!r->has_ooo || weir_psn_before(r->ooo_end, new.end))
		r->ooo_end = new.end;
	r->has_ooo = true;
	r->peer_psn = new.psn;
	add_block(r, new);

	if (again)
		weir_sack_duplicate(r, pkt);
	else if (sack_is_due(r, pkt, continues))
		weir_advisor_tell(&r->advisor);
}

/* Is @advice from a requester that knows where this responder is? If so, take note of it. */
bool weir_resp_on_advice(struct weir_resp_state *r, const struct weir_advice *advice)
{
	u32 end = r->has_ooo ? weir_psn_max(r->ooo_end, r->epsn) : r->epsn;

	if (weir_psn_before(advice->psn, r->epsn - WEIR_OOO_REACH / 2) ||
	    weir_psn_before(end + WEIR_OOO_REACH / 2, advice->psn))
		return false;

	weir_advisor_heard(&r->advisor, advice);
	return true;
}

/* Describe the advice that is due. Duplicates are reported once, so that they can be counted. */
void weir_resp_take_advice(struct weir_resp_state *r, struct weir_advice *advice)
{
	weir_advisor_take(&r->advisor, r->epsn, advice);
	advice->sack = r->sack;
	r->new_blocks = 0;
	r->sack.duplicates.end = r->sack.duplicates.psn;
}
