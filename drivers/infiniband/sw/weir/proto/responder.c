// SPDX-License-Identifier: GPL-2.0
/*
 * Which requests a responder executes, and the ACK or NAK that it owes for them.
 * responder.h describes the model.
 */

#include "proto/responder_internal.h"

void weir_resp_start(struct weir_resp_state *r, u32 psn, u8 mtu_shift)
{
	r->epsn = psn;
	r->mtu_shift = mtu_shift;
}

static bool has_valid_operands(const struct weir_packet *pkt)
{
	if (pkt->opcode == WEIR_OP_READ || pkt->opcode == WEIR_OP_FLUSH)
		return true;
	if (pkt->opcode == WEIR_OP_ATOMIC_WRITE &&
	    (pkt->length != sizeof(u64) || pkt->payload_len != sizeof(u64)))
		return false;
	return !(pkt->addr % sizeof(u64));
}

/* Does @pkt fit the message in progress, with valid lengths and operands? */
static bool request_is_valid(const struct weir_resp_state *r,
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
		return has_valid_operands(pkt) && weir_replies_have_room(r);

	if (flags & WEIR_IS_LAST ? len > mtu : len != mtu)
		return false;
	if (!len && !(flags & WEIR_IS_FIRST))
		return false;
	if (flags & WEIR_IS_SEND)
		return len <= WEIR_MAX_MESSAGE - r->offset;

	left = flags & WEIR_IS_FIRST ? pkt->length : r->write_len - r->offset;
	return flags & WEIR_IS_LAST ? len == left : len < left;
}

/* Validate a request that is in sequence, and save the RETH if it begins a WRITE. */
static bool prepare_request(struct weir_resp_state *r, const struct weir_packet *pkt)
{
	unsigned int flags = weir_packet_flags(pkt);

	if (!request_is_valid(r, pkt))
		return false;

	if ((flags & WEIR_IS_WRITE) && (flags & WEIR_IS_FIRST)) {
		r->write_addr = pkt->addr;
		r->write_rkey = pkt->rkey;
		r->write_len = pkt->length;
	}
	return true;
}

/*
 * Return true if a UC packet is to be executed. UC never retransmits, so a gap or a
 * rejected packet loses its whole message, and the next message starts afresh.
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
	return prepare_request(r, pkt);
}

/*
 * A SEND or a WRITE has repeated @psn. The ACK names the latest SEND or WRITE, and never a
 * reply that followed it: rxe would complete that READ or atomic without its data.
 */
static void ack_duplicate(struct weir_resp_state *r, u32 psn)
{
	/* No SEND or WRITE had @psn. The latest may be so old that its PSN would look new. */
	if (r->epsn - psn <= r->reply_psns)
		return;

	if (!r->ack_due || r->syndrome == WEIR_ACK_NO_CREDITS)
		weir_resp_schedule_ack(r, r->epsn - r->reply_psns - 1, WEIR_ACK_NO_CREDITS);
}

/* Decide what to do with an RC request. Gaps and duplicates are dealt with here. */
enum weir_resp_verdict weir_resp_check(struct weir_resp_state *r,
				       const struct weir_packet *pkt)
{
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (r->closed)
		return WEIR_RESP_CLOSED;

	/* A NAK that has left sends the peer back. */
	if (r->nak_sent && !r->ack_due)
		r->peer_psn = r->epsn - 1;

	if (psn == r->epsn)
		return prepare_request(r, pkt) ? WEIR_RESP_EXECUTE : WEIR_RESP_INVALID;

	if (weir_psn_before(r->epsn, psn)) {
		if (!r->nak_sent && !r->advisor.peer_listens)
			weir_resp_nak(r, WEIR_NAK_SEQUENCE);
		return WEIR_RESP_GAP;
	}

	if (weir_resp_is_doubled(r, pkt))
		return WEIR_RESP_DOUBLE;

	/* A duplicate shows that the peer missed our NAK, so let the next gap repeat it. */
	if (r->has_ooo && !(weir_packet_flags(pkt) & WEIR_WANTS_REPLY))
		r->nak_sent = false;

	if (weir_packet_flags(pkt) & WEIR_WANTS_REPLY) {
		weir_replies_repeat(r, pkt, psn);
		return WEIR_RESP_DUPLICATE;
	}

	weir_sack_duplicate(r, pkt);
	ack_duplicate(r, psn);
	return WEIR_RESP_DUPLICATE;
}

/* Record that the request was executed. For an atomic, @original is the value that it found. */
void weir_resp_accept(struct weir_resp_state *r,
		      const struct weir_packet *pkt, u64 original)
{
	unsigned int flags = weir_packet_flags(pkt);
	u32 npsn = weir_resp_request_psns(r, pkt);

	if (flags & WEIR_IS_LAST) {
		r->message = 0;
		r->offset = 0;
		r->msn++;
	} else {
		r->message = flags & (WEIR_IS_SEND | WEIR_IS_WRITE);
		r->offset += pkt->payload_len;
	}

	/* A reply or a newer ACK also stands for an ACK that has not been sent yet. */
	if (flags & WEIR_WANTS_REPLY) {
		weir_replies_add(r, pkt, npsn, original);
		r->ack_due = false;
		/* The reply may have to wait, and the peer must hear that a hole is filled. */
		r->advisor.due |= r->has_ooo && r->advisor.peer_listens;
	} else if (pkt->ack_req || r->ack_due) {
		weir_resp_schedule_ack(r, r->epsn, WEIR_ACK_NO_CREDITS);
	}

	r->epsn += npsn;
	r->reply_psns = flags & WEIR_WANTS_REPLY ? r->reply_psns + npsn : 0;
	r->nak_sent = false;
	r->rnr_sent = false;
}

/*
 * Return how many middle packets the message in progress has room for, or 0 after a
 * NAK. The caller may execute that many full packets in sequence without calling
 * weir_resp_check().
 */
u32 weir_resp_middles(const struct weir_resp_state *r)
{
	if (!r->message || r->nak_sent || r->closed)
		return 0;
	if (r->message == WEIR_IS_SEND)
		return (WEIR_MAX_MESSAGE - r->offset) >> r->mtu_shift;
	return (r->write_len - r->offset - 1) >> r->mtu_shift;
}

/* Record that @count middle packets were executed. @ack_req is set if any asked for an ACK. */
void weir_resp_accept_middles(struct weir_resp_state *r, u32 count, bool ack_req)
{
	r->offset += count << r->mtu_shift;
	r->epsn += count;
	if (ack_req || r->ack_due)
		weir_resp_schedule_ack(r, r->epsn - 1, WEIR_ACK_NO_CREDITS);
}

/* NAK the expected request. Any NAK but an RNR or a sequence NAK closes the responder. */
void weir_resp_nak(struct weir_resp_state *r, u8 syndrome)
{
	weir_resp_schedule_ack(r, r->epsn, syndrome);
	r->nak_sent = true;
	r->rnr_sent = syndrome < WEIR_NAK_SEQUENCE;
	r->closed = syndrome > WEIR_NAK_SEQUENCE;
}

/* A request from beyond @epsn was not queued. If none is, no SACK will tell the peer of the gap. */
void weir_resp_ooo_refused(struct weir_resp_state *r)
{
	if (!r->nak_sent && !r->has_ooo)
		weir_resp_nak(r, WEIR_NAK_SEQUENCE);
}

/*
 * May @pkt, which is next in sequence, be executed from the out-of-order queue? A peer that takes
 * no advice repeats every READ after a hole. An earlier answer would send the data twice, and an
 * ACK between the copies can fail rxe's QP. So a READ waits until the peer has come to it again.
 */
bool weir_resp_may_dequeue(const struct weir_resp_state *r, const struct weir_packet *pkt)
{
	return pkt->opcode != WEIR_OP_READ || r->advisor.peer_listens ||
	       !weir_psn_before(r->peer_psn, r->epsn);
}

/*
 * The out-of-order queue has been executed up to a hole, a READ that must wait, or its end. A
 * peer that takes no advice has heard nothing of an unfinished message in it, so ACK that.
 *
 * Such a peer is going back N, and will fill the next hole unasked. Each NAK may cost it a
 * retry, so that hole gets one only if the peer has already passed it again.
 */
void weir_resp_ooo_drained(struct weir_resp_state *r, bool has_ooo)
{
	bool passed_hole = has_ooo && weir_psn_before(r->epsn, r->peer_psn);

	r->has_ooo = has_ooo;
	if (!has_ooo)
		r->sack.nr_blocks = 0;
	if (r->nak_sent || r->closed || r->advisor.peer_listens)
		return;

	if (passed_hole)
		weir_resp_nak(r, WEIR_NAK_SEQUENCE);
	else if (r->message)
		weir_resp_schedule_ack(r, r->epsn - 1, WEIR_ACK_NO_CREDITS);
}

/* Is an ACK due, and neither a NAK nor a reply? */
bool weir_resp_owes_only_ack(struct weir_resp_state *r)
{
	return r->ack_due && !r->nak_sent && !weir_resp_next_reply(r);
}

/* If an ACK or a NAK is due and no reply must go first, describe it in @pkt and return true. */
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
