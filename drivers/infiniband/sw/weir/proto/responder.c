// SPDX-License-Identifier: GPL-2.0
/*
 * The RC responder executes requests strictly in order and exactly once.
 * Responses leave in PSN order too: first the replies to READs and atomics,
 * which may be paced, and behind them at most one ACK or NAK, the newest. Only
 * a hole in a reply, which the peer has asked for alone, jumps that queue.
 */

#include "proto/responder.h"

void weir_resp_start(struct weir_resp_state *r, u32 psn, u8 mtu_shift)
{
	r->epsn = psn;
	r->mtu_shift = mtu_shift;
}

static struct weir_reply *reply_at(const struct weir_resp_state *r, u32 i)
{
	return &r->replies[i & (r->nr_replies - 1)];
}

/*
 * Offer room for @nr replies, a power of two. It is taken if it is more than
 * there is. Return the array that is not needed any more.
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

static void owe_ack(struct weir_resp_state *r, u32 psn, u8 syndrome)
{
	r->ack_due = true;
	r->ack_psn = psn;
	r->syndrome = syndrome;
}

static void resume_at(struct weir_resp_state *r, u32 i)
{
	if (r->head - i > r->head - r->cursor)
		r->cursor = i;
}

static void aim_read(struct weir_reply *reply, const struct weir_packet *pkt)
{
	reply->addr = pkt->addr;
	reply->rkey = pkt->rkey;
	reply->length = pkt->length;
}

static u32 psns_of(const struct weir_resp_state *r, const struct weir_packet *pkt)
{
	if (pkt->opcode != WEIR_OP_READ)
		return 1;
	return weir_psn_count(pkt->length, r->mtu_shift);
}

/* Where to repeat @npsn packets of @reply from @psn on; NULL if there is no need or room. */
static struct weir_reply *place_for_repeat(struct weir_resp_state *r, struct weir_reply *reply,
					   u32 psn, u32 npsn)
{
	bool reaches_stop = !weir_psn_before(psn + npsn, reply->stop);
	struct weir_reply *patch;

	if (reply->next == reply->stop || (reaches_stop && !weir_psn_before(reply->next, psn)))
		return reply;

	/* What was never sent is still to come. */
	if (!weir_psn_before(psn, reply->high) || !r->patches ||
	    (u8)(r->patch_head - r->patch_tail) == WEIR_MAX_PATCHES)
		return NULL;

	if (weir_psn_before(reply->patched, psn + npsn))
		reply->patched = psn + npsn;
	patch = &r->patches[r->patch_head++ % WEIR_MAX_PATCHES];
	*patch = *reply;
	patch->high = patch->end;
	return patch;
}

/* A repeat is never fatal, so it must be no way to try keys. An empty READ needs none. */
static bool has_checked_key(const struct weir_reply *reply, const struct weir_packet *pkt)
{
	return pkt->rkey == reply->rkey && !pkt->length == !reply->length;
}

/* A READ is done again, perhaps from its middle; the others are not. */
static void repeat_reply(struct weir_resp_state *r, const struct weir_packet *pkt,
			 u32 psn)
{
	u32 npsn = psns_of(r, pkt);
	u32 i;

	for (i = r->head - r->kept; i != r->head; i++) {
		struct weir_reply *reply = reply_at(r, i);

		if (psn - reply->psn >= reply->end - reply->psn)
			continue;
		if (reply->opcode != pkt->opcode || npsn > reply->end - psn)
			return;
		if (pkt->opcode == WEIR_OP_READ && !has_checked_key(reply, pkt))
			return;

		reply = place_for_repeat(r, reply, psn, npsn);
		if (!reply)
			return;

		if (pkt->opcode == WEIR_OP_READ)
			aim_read(reply, pkt);
		reply->first = psn;
		reply->next = psn;
		reply->stop = psn + npsn;
		resume_at(r, i);
		return;
	}
}

/* The first PSN of @reply that the peer cannot have had */
static u32 first_unsent(const struct weir_reply *reply)
{
	return weir_psn_before(reply->high, reply->patched) ? reply->patched : reply->high;
}

static bool has_room_for_reply(const struct weir_resp_state *r)
{
	const struct weir_reply *oldest;

	if (r->kept < r->nr_replies)
		return true;
	if (!r->nr_replies)
		return false;

	/* A peer that keeps to its limit has had all of the oldest one. */
	oldest = reply_at(r, r->head);
	return first_unsent(oldest) == oldest->end;
}

static bool has_sound_operands(const struct weir_packet *pkt)
{
	if (pkt->opcode == WEIR_OP_READ || pkt->opcode == WEIR_OP_FLUSH)
		return true;
	if (pkt->opcode == WEIR_OP_ATOMIC_WRITE &&
	    (pkt->length != sizeof(u64) || pkt->payload_len != sizeof(u64)))
		return false;
	return !(pkt->addr % sizeof(u64));
}

static bool is_valid(const struct weir_resp_state *r,
		     const struct weir_packet *pkt)
{
	unsigned int flags = weir_packet_flags(pkt);
	u32 mtu = 1U << r->mtu_shift;
	u32 len = pkt->payload_len;
	u32 left;

	if (flags & WEIR_IS_FIRST ? r->message : !(flags & r->message))
		return false;
	if ((flags & WEIR_HAS_RETH) && pkt->length > WEIR_MAX_MESSAGE)
		return false;
	if (flags & WEIR_WANTS_REPLY)
		return has_sound_operands(pkt) && has_room_for_reply(r);

	if (flags & WEIR_IS_LAST ? len > mtu : len != mtu)
		return false;
	if (!len && !(flags & WEIR_IS_FIRST))
		return false;
	if (flags & WEIR_IS_SEND)
		return len <= WEIR_MAX_MESSAGE - r->offset;

	left = flags & WEIR_IS_FIRST ? pkt->length : r->write_len - r->offset;
	return flags & WEIR_IS_LAST ? len == left : len < left;
}

static bool admit(struct weir_resp_state *r, const struct weir_packet *pkt)
{
	unsigned int flags = weir_packet_flags(pkt);

	if (!is_valid(r, pkt))
		return false;

	if ((flags & WEIR_IS_WRITE) && (flags & WEIR_IS_FIRST)) {
		r->write_addr = pkt->addr;
		r->write_rkey = pkt->rkey;
		r->write_len = pkt->length;
	}
	return true;
}

/*
 * Is a UC packet to be executed? Nothing is sent again, so any gap, or any
 * packet that is not accepted, loses the message, and the next one starts afresh.
 */
bool weir_resp_check_uc(struct weir_resp_state *r, const struct weir_packet *pkt)
{
	bool first = weir_packet_flags(pkt) & WEIR_IS_FIRST;
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (first || psn != r->epsn) {
		r->message = 0;
		r->offset = 0;
	}
	if (first)
		r->epsn = psn;
	return admit(r, pkt);
}

/* Decide what to do with an RC request. Gaps and duplicates are dealt with here. */
enum weir_resp_verdict weir_resp_check(struct weir_resp_state *r,
				       const struct weir_packet *pkt)
{
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (r->closed)
		return WEIR_RESP_CLOSED;

	if (psn == r->epsn)
		return admit(r, pkt) ? WEIR_RESP_EXECUTE : WEIR_RESP_INVALID;

	if (weir_psn_before(r->epsn, psn)) {
		if (!r->nak_sent)
			weir_resp_nak(r, WEIR_NAK_SEQUENCE);
		return WEIR_RESP_GAP;
	}

	/* The peer is behind, so it has missed our NAK. The next gap repeats it. */
	if (r->has_ooo && !(weir_packet_flags(pkt) & WEIR_WANTS_REPLY))
		r->nak_sent = false;

	if (weir_packet_flags(pkt) & WEIR_WANTS_REPLY)
		repeat_reply(r, pkt, psn);
	else if (!r->ack_due || r->syndrome == WEIR_ACK_NO_CREDITS)
		owe_ack(r, r->epsn - 1, WEIR_ACK_NO_CREDITS);
	return WEIR_RESP_DUPLICATE;
}

static void queue_reply(struct weir_resp_state *r, const struct weir_packet *pkt,
			u32 npsn, u64 original)
{
	struct weir_reply *reply = reply_at(r, r->head++);

	if (r->kept < r->nr_replies)
		r->kept++;
	if (r->head - r->cursor > r->kept)
		r->cursor = r->head - r->kept;

	reply->psn = r->epsn;
	reply->first = r->epsn;
	reply->next = r->epsn;
	reply->high = r->epsn;
	reply->patched = r->epsn;
	reply->end = r->epsn + npsn;
	reply->stop = reply->end;
	reply->msn = r->msn;
	reply->opcode = pkt->opcode;
	reply->original = original;
	reply->length = 0;
	if (pkt->opcode == WEIR_OP_READ)
		aim_read(reply, pkt);
}

/* The request was executed. @original is what an atomic found. */
void weir_resp_accept(struct weir_resp_state *r,
		      const struct weir_packet *pkt, u64 original)
{
	unsigned int flags = weir_packet_flags(pkt);
	u32 npsn = psns_of(r, pkt);

	if (flags & WEIR_IS_LAST) {
		r->message = 0;
		r->offset = 0;
		r->msn++;
	} else {
		r->message = flags & (WEIR_IS_SEND | WEIR_IS_WRITE);
		r->offset += pkt->payload_len;
	}

	/* Either response also stands for one that has not left yet. */
	if (flags & WEIR_WANTS_REPLY) {
		queue_reply(r, pkt, npsn, original);
		r->ack_due = false;
	} else if (pkt->ack_req || r->ack_due) {
		owe_ack(r, r->epsn, WEIR_ACK_NO_CREDITS);
	}

	r->epsn += npsn;
	r->nak_sent = false;
	r->rnr_sent = false;
}

/*
 * If all is in order, how many full packets the message in progress has room for
 * before its last. Those are valid, and need no weir_resp_check().
 */
u32 weir_resp_middles(const struct weir_resp_state *r)
{
	if (!r->message || r->nak_sent || r->closed)
		return 0;
	if (r->message == WEIR_IS_SEND)
		return (WEIR_MAX_MESSAGE - r->offset) >> r->mtu_shift;
	return (r->write_len - r->offset - 1) >> r->mtu_shift;
}

/* @count of those were executed, and one or more of them may have @ack_req. */
void weir_resp_accept_middles(struct weir_resp_state *r, u32 count, bool ack_req)
{
	r->offset += count << r->mtu_shift;
	r->epsn += count;
	if (ack_req || r->ack_due)
		owe_ack(r, r->epsn - 1, WEIR_ACK_NO_CREDITS);
}

/* NAK the expected request. Any NAK but RNR and sequence is final. */
void weir_resp_nak(struct weir_resp_state *r, u8 syndrome)
{
	owe_ack(r, r->epsn, syndrome);
	r->nak_sent = true;
	r->rnr_sent = syndrome < WEIR_NAK_SEQUENCE;
	r->closed = syndrome > WEIR_NAK_SEQUENCE;
}

/*
 * The held requests have been executed as far as they go. The peer has had no
 * word of them, so name the next hole if some are still @holding, or ACK them.
 */
void weir_resp_ooo_drained(struct weir_resp_state *r, bool holding)
{
	r->has_ooo = holding;
	if (r->nak_sent || r->closed)
		return;

	if (holding)
		weir_resp_nak(r, WEIR_NAK_SEQUENCE);
	else if (r->message)
		owe_ack(r, r->epsn - 1, WEIR_ACK_NO_CREDITS);
}

/* The oldest reply that has packets to send, or NULL. */
struct weir_reply *weir_resp_next_reply(struct weir_resp_state *r)
{
	for (; r->patch_tail != r->patch_head; r->patch_tail++) {
		struct weir_reply *patch = &r->patches[r->patch_tail % WEIR_MAX_PATCHES];

		if (patch->next != patch->stop)
			return patch;
	}

	for (; r->cursor != r->head; r->cursor++) {
		struct weir_reply *reply = reply_at(r, r->cursor);

		if (reply->next != reply->stop)
			return reply;
	}
	return NULL;
}

/* Describe the next packet of @reply. Return the address of its payload. */
u64 weir_resp_fill_reply(const struct weir_resp_state *r,
			 const struct weir_reply *reply,
			 struct weir_packet *pkt)
{
	u32 offset = (reply->next - reply->first) << r->mtu_shift;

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
					     reply->next == reply->first,
					     reply->next + 1 == reply->stop);
	pkt->payload_len = min(reply->length - offset, 1U << r->mtu_shift);
	return reply->addr + offset;
}

/* How many packets from the next on are alike but for their PSNs and data */
u32 weir_reply_run_length(const struct weir_reply *reply)
{
	if (reply->next == reply->first || reply->next != reply->high)
		return 1;
	return reply->stop - reply->next - 1 ?: 1;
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

/* If the next packet of @reply was sent before, skip to what was not and return true. */
bool weir_reply_skip_repeat(struct weir_reply *reply)
{
	if (!weir_psn_before(reply->next, first_unsent(reply)))
		return false;

	/* As good as sent and lost, so that the peer can ask again. */
	weir_reply_sent(reply, weir_psn_min(first_unsent(reply), reply->stop) - reply->next);
	return true;
}

/*
 * The next packet of @reply cannot be sent, now or later. If it was sent before,
 * skip to what was not, describe a NAK for it and return true. That NAK is not
 * final here, since a delayed duplicate may name a key that has rightly gone: a
 * peer that has the packet ignores it, and one that lacks it fails.
 */
bool weir_reply_refuse_repeat(struct weir_reply *reply, u8 syndrome, struct weir_packet *pkt)
{
	if (!weir_psn_before(reply->next, first_unsent(reply)))
		return false;

	weir_reply_nak(reply, syndrome, pkt);
	return weir_reply_skip_repeat(reply);
}

/* The same, for a packet that was never sent. That is final. */
void weir_resp_reply_failed(struct weir_resp_state *r, struct weir_reply *reply, u8 syndrome)
{
	owe_ack(r, reply->next, syndrome);
	weir_resp_drop_replies(r);
	r->closed = true;
}

/* The reply, of those remembered, that has sent a packet with @psn; or NULL. */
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
		    !weir_psn_before(reply->first, end))
			continue;

		reply->next = weir_psn_before(psn, reply->first) ?
			      reply->first : psn;
		resume_at(r, i);
	}
}

/* Send no more of the replies, as if the network had lost them. */
void weir_resp_drop_replies(struct weir_resp_state *r)
{
	struct weir_reply *reply;

	while ((reply = weir_resp_next_reply(r)))
		reply->next = reply->stop;
}

/* Describe the ACK or NAK that is due, if no reply must go before it. */
bool weir_resp_take_ack(struct weir_resp_state *r, struct weir_packet *pkt)
{
	if (!r->ack_due || weir_resp_next_reply(r))
		return false;

	r->ack_due = false;
	pkt->opcode = WEIR_OP_ACK;
	pkt->psn = r->ack_psn;
	pkt->syndrome = r->syndrome;
	pkt->msn = r->msn;
	pkt->payload_len = 0;
	return true;
}
