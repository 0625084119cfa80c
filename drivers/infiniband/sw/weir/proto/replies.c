// SPDX-License-Identifier: GPL-2.0
/*
 * An RC responder's replies to READs, atomics and flushes: which packet to send next,
 * and how to answer a repeated request. responder.h defines replies and patches.
 */

#include "proto/responder_internal.h"

static struct weir_reply *reply_at(const struct weir_resp_state *r, u32 i)
{
	return &r->replies[i & (r->nr_replies - 1)];
}

/*
 * Offer an array of @nr replies, where @nr is a power of two. It replaces the current
 * array if it is larger. Return whichever array is not in use, for the caller to free.
 */
struct weir_reply *weir_resp_grow_replies(struct weir_resp_state *r,
					  struct weir_reply *replies, u32 nr)
{
	struct weir_reply *old = r->replies;
	u32 i;

	if (nr <= r->nr_replies)
		return replies;

	for (i = r->head - r->kept; i != r->head; i++)
		replies[i & (nr - 1)] = *reply_at(r, i);
	r->replies = replies;
	r->nr_replies = nr;
	return old;
}

/* Move @cursor back to reply @i, which has packets to send again. */
static void rewind_cursor(struct weir_resp_state *r, u32 i)
{
	if (r->head - i > r->head - r->cursor)
		r->cursor = i;
}

static void set_read_source(struct weir_reply *reply, const struct weir_packet *pkt)
{
	reply->addr = pkt->addr;
	reply->rkey = pkt->rkey;
	reply->length = pkt->length;
}

/* Return the first PSN of @reply that the peer cannot have received. */
static u32 first_unsent(const struct weir_reply *reply)
{
	return weir_psn_before(reply->high, reply->patch_end) ? reply->patch_end : reply->high;
}

bool weir_reply_has_sent(const struct weir_reply *reply, u32 psn)
{
	return weir_psn_before(psn, first_unsent(reply));
}

/*
 * Give @digests to reply @i, and return those that it had, for the caller to free. A new reply
 * has those of the one that it replaced, until the caller has done this.
 */
struct weir_digests *weir_resp_swap_digests(struct weir_resp_state *r, u32 i,
					    struct weir_digests *digests)
{
	struct weir_digests *old = reply_at(r, i)->digests;
	u8 n;

	reply_at(r, i)->digests = digests;
	for (n = r->patch_tail; old && n != r->patch_head; n++)
		if (r->patches[n % WEIR_MAX_PATCHES].digests == old)
			r->patches[n % WEIR_MAX_PATCHES].digests = NULL;
	return old;
}

bool weir_replies_have_room(const struct weir_resp_state *r)
{
	const struct weir_reply *oldest;

	if (r->kept < r->nr_replies)
		return true;
	if (!r->nr_replies)
		return false;

	/* A peer that keeps to its max_rd_atomic has received all of the oldest reply. */
	oldest = reply_at(r, r->head);
	return first_unsent(oldest) == oldest->end;
}

/* Add the reply to the request at @epsn, in place of the oldest if the ring is full. */
void weir_replies_add(struct weir_resp_state *r, const struct weir_packet *pkt, u32 npsn,
		      u64 original)
{
	struct weir_reply *reply = reply_at(r, r->head++);

	if (r->kept < r->nr_replies)
		r->kept++;
	if (r->head - r->cursor > r->kept)
		r->cursor = r->head - r->kept;

	reply->psn = r->epsn;
	reply->asked_psn = r->epsn;
	reply->next = r->epsn;
	reply->high = r->epsn;
	reply->patch_end = r->epsn;
	reply->end = r->epsn + npsn;
	reply->asked_end = reply->end;
	reply->msn = r->msn;
	reply->opcode = pkt->opcode;
	reply->original = original;
	reply->length = 0;
	reply->overtaken = false;
	if (pkt->opcode == WEIR_OP_READ)
		set_read_source(reply, pkt);
}

/*
 * Choose what will send @npsn packets of @reply again from @psn on: @reply itself if it
 * can be rewound without losing anything, or else a new patch. Return NULL if the
 * packets need no repeat, or if no patch is free.
 */
static struct weir_reply *reply_or_new_patch(struct weir_resp_state *r, struct weir_reply *reply,
					     u32 psn, u32 npsn)
{
	bool reaches_end = !weir_psn_before(psn + npsn, reply->asked_end);
	struct weir_reply *patch;

	if (reply->next == reply->asked_end ||
	    (reaches_end && !weir_psn_before(reply->next, psn)))
		return reply;

	/* Packets that were never sent need no patch: the reply will come to them. */
	if (!weir_psn_before(psn, reply->high) || !r->patches ||
	    (u8)(r->patch_head - r->patch_tail) == WEIR_MAX_PATCHES)
		return NULL;

	reply->overtaken |= weir_psn_before(reply->high, psn + npsn);
	if (weir_psn_before(reply->patch_end, psn + npsn))
		reply->patch_end = psn + npsn;
	patch = &r->patches[r->patch_head++ % WEIR_MAX_PATCHES];
	*patch = *reply;
	patch->high = patch->end;
	return patch;
}

/*
 * Does the repeat use the key that was checked for the original READ? A bad key in a
 * repeat is never fatal, so repeats must not offer a way to guess keys. The key of an
 * empty READ was not checked.
 */
static bool repeats_checked_key(const struct weir_reply *reply, const struct weir_packet *pkt)
{
	return pkt->rkey == reply->rkey && !pkt->length == !reply->length;
}

/*
 * Answer a duplicate request. A READ is executed again, perhaps from its middle. Other
 * requests only have their saved answer sent again.
 */
void weir_replies_repeat(struct weir_resp_state *r, const struct weir_packet *pkt, u32 psn)
{
	u32 npsn = weir_resp_request_psns(r, pkt);
	u32 i;

	for (i = r->head - r->kept; i != r->head; i++) {
		struct weir_reply *reply = reply_at(r, i);

		if (psn - reply->psn >= reply->end - reply->psn)
			continue;
		if (reply->opcode != pkt->opcode || npsn > reply->end - psn)
			return;
		if (pkt->opcode == WEIR_OP_READ && !repeats_checked_key(reply, pkt))
			return;

		reply = reply_or_new_patch(r, reply, psn, npsn);
		if (!reply)
			return;

		if (pkt->opcode == WEIR_OP_READ)
			set_read_source(reply, pkt);
		reply->asked_psn = psn;
		reply->next = psn;
		reply->asked_end = psn + npsn;
		rewind_cursor(r, i);
		return;
	}
}

/* Return the oldest patch, or else the oldest reply, that has packets to send; or NULL. */
struct weir_reply *weir_resp_next_reply(struct weir_resp_state *r)
{
	for (; r->patch_tail != r->patch_head; r->patch_tail++) {
		struct weir_reply *patch = &r->patches[r->patch_tail % WEIR_MAX_PATCHES];

		if (patch->next != patch->asked_end)
			return patch;
	}

	for (; r->cursor != r->head; r->cursor++) {
		struct weir_reply *reply = reply_at(r, r->cursor);

		if (reply->next != reply->asked_end)
			return reply;
	}
	return NULL;
}

/* Describe the next packet of @reply. Return the address of its payload. */
u64 weir_resp_fill_reply(const struct weir_resp_state *r,
			 const struct weir_reply *reply,
			 struct weir_packet *pkt)
{
	u32 offset = (reply->next - reply->asked_psn) << r->mtu_shift;

	pkt->psn = reply->next;
	pkt->syndrome = WEIR_ACK_NO_CREDITS;
	pkt->msn = reply->msn;
	if (weir_opcodes[reply->opcode].flags & WEIR_HAS_ATOMIC) {
		pkt->opcode = WEIR_OP_ATOMIC_ACK;
		pkt->original = reply->original;
		pkt->payload_len = 0;
		return 0;
	}

	/* A flush or an atomic write is answered like an empty READ. */
	pkt->opcode = weir_opcode_in_message(WEIR_OP_READ_ONLY,
					     reply->next == reply->asked_psn,
					     reply->next + 1 == reply->asked_end);
	pkt->payload_len = min(reply->length - offset, 1U << r->mtu_shift);
	return reply->addr + offset;
}

/* Return how many of the next packets of @reply differ only in their PSN and data. */
u32 weir_reply_run_length(const struct weir_reply *reply)
{
	if (reply->next == reply->asked_psn || reply->next != reply->high)
		return 1;
	return reply->asked_end - reply->next - 1 ?: 1;
}

void weir_reply_sent(struct weir_reply *reply, u32 count)
{
	reply->next += count;
	if (weir_psn_before(reply->high, reply->next))
		reply->high = reply->next;
}

/* Describe a NAK in place of the next packet of @reply. */
void weir_reply_nak(const struct weir_reply *reply, u8 syndrome, struct weir_packet *pkt)
{
	pkt->opcode = WEIR_OP_ACK;
	pkt->psn = reply->next;
	pkt->syndrome = syndrome;
	pkt->msn = reply->msn;
	pkt->payload_len = 0;
}

/* If the next packet of @reply was sent before, skip to the first that was not, and return true. */
bool weir_reply_skip_repeat(struct weir_reply *reply)
{
	if (!weir_reply_has_sent(reply, reply->next))
		return false;

	/* Treat the packets as sent and lost, so that the peer can ask for them again. */
	weir_reply_sent(reply,
			weir_psn_min(first_unsent(reply), reply->asked_end) - reply->next);
	return true;
}

/*
 * The next packet of @reply cannot be sent, now or later. If it was sent before,
 * describe a NAK for it in @pkt, skip to the first packet that was not, and return
 * true. This NAK does not close the responder, because a delayed duplicate may name a
 * key that has rightly been revoked. A peer that has the packet ignores the NAK, and a
 * peer that lacks it fails.
 */
bool weir_reply_refuse_repeat(struct weir_reply *reply, u8 syndrome, struct weir_packet *pkt)
{
	if (!weir_reply_has_sent(reply, reply->next))
		return false;

	weir_reply_nak(reply, syndrome, pkt);
	return weir_reply_skip_repeat(reply);
}

/* The next packet of @reply cannot be sent, and never was. NAK it and close the responder. */
void weir_resp_reply_failed(struct weir_resp_state *r, struct weir_reply *reply, u8 syndrome)
{
	weir_resp_schedule_ack(r, reply->next, syndrome);
	weir_resp_drop_replies(r);
	r->closed = true;
}

/* Return the remembered reply that has sent a packet with @psn, or NULL. */
const struct weir_reply *weir_resp_find_sent(const struct weir_resp_state *r, u32 psn)
{
	u32 i;

	for (i = r->head - r->kept; i != r->head; i++) {
		const struct weir_reply *reply = reply_at(r, i);

		if (psn - reply->psn < first_unsent(reply) - reply->psn)
			return reply;
	}
	return NULL;
}

/* This host dropped the responses from @psn up to @end: send them again. */
void weir_resp_rewind_replies(struct weir_resp_state *r, u32 psn, u32 end)
{
	u32 i;

	for (i = r->head - r->kept; i != r->head; i++) {
		struct weir_reply *reply = reply_at(r, i);

		if (!weir_psn_before(psn, reply->next) ||
		    !weir_psn_before(reply->asked_psn, end))
			continue;

		reply->next = weir_psn_before(psn, reply->asked_psn) ?
			      reply->asked_psn : psn;
		rewind_cursor(r, i);
	}
}

/* Send no more of the replies, as if the network had lost them. */
void weir_resp_drop_replies(struct weir_resp_state *r)
{
	struct weir_reply *reply;

	while ((reply = weir_resp_next_reply(r))) {
		reply->next = reply->asked_end;
		reply->overtaken = true;
	}
}
