/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that responder.c, replies.c and sack.c share. */
#ifndef WEIR_PROTO_RESPONDER_INTERNAL_H
#define WEIR_PROTO_RESPONDER_INTERNAL_H

#include "proto/responder.h"

/* Schedule an ACK or a NAK, in place of any that has not been sent yet. */
static inline void weir_resp_schedule_ack(struct weir_resp_state *r, u32 psn, u8 syndrome)
{
	r->ack_due = true;
	r->ack_psn = psn;
	r->syndrome = syndrome;
}

/* Return how many PSNs the request packet @pkt takes. */
static inline u32 weir_resp_request_psns(const struct weir_resp_state *r,
					 const struct weir_packet *pkt)
{
	if (pkt->opcode != WEIR_OP_READ)
		return 1;
	return weir_psn_count(pkt->length, r->mtu_shift);
}

void weir_sack_duplicate(struct weir_resp_state *r, const struct weir_packet *pkt);

bool weir_replies_have_room(const struct weir_resp_state *r);
void weir_replies_add(struct weir_resp_state *r, const struct weir_packet *pkt, u32 npsn,
		      u64 original);
void weir_replies_repeat(struct weir_resp_state *r, const struct weir_packet *pkt, u32 psn);

#endif
