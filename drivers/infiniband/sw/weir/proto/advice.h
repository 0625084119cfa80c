/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Advice is what one weir tells another beyond standard RoCE. It travels in packets with a
 * manufacturer's opcode, from an RC requester to its responder or back. It never completes
 * or executes anything, and a connection works without it.
 *
 * A QP cannot know what its peer is, so its first advice asks for an answer. A peer that
 * has sent advice is said to listen. A peer that ignores WEIR_MAX_ASKS of them gets no more.
 */
#ifndef WEIR_PROTO_ADVICE_H
#define WEIR_PROTO_ADVICE_H

#include "proto/packet.h"
#include "proto/psn.h"

/* Enough that a lossy path is unlikely to take them all, or all their answers */
#define WEIR_MAX_ASKS		8

/* Each block is repeated until this many newer ones have replaced it. */
#define WEIR_SACK_BLOCKS	8

/* A QP that sprays asks after this many packets, to learn that the peer still holds them. */
#define WEIR_ASK_INTERVAL	256

enum weir_advice_flags {
	WEIR_ADVICE_ASKS	= BIT(0),	/* an answer is wanted */
	WEIR_ADVICE_SPRAYS	= BIT(1),	/* the sender wants to hear of slow paths */
	WEIR_ADVICE_SLOW	= BIT(2),	/* @slow_psn is valid */
};

/* A responder's selective acknowledgment: the requests that it has received */
struct weir_sack {
	struct weir_psn_range duplicates;	/* came twice; may be empty */
	u32 nr_blocks;
	struct weir_psn_range blocks[WEIR_SACK_BLOCKS];	/* held out of order; the newest first */
};

struct weir_advice {
	u8 flags;
	u32 psn;		/* a responder's @epsn, or a requester's @snd_nxt */
	u32 slow_psn;		/* a packet of the other side's that took a congested path */
	struct weir_sack sack;	/* empty from a requester */
};

/* A requester's or a responder's side of the exchange */
struct weir_advisor {
	bool peer_listens;
	bool peer_sprays;
	bool due;		/* advice is waiting to be sent */
	u8 flags;		/* of that advice */
	u8 unanswered;		/* asks since the peer's last advice */
	u16 until_ask;		/* packets, if the QP wants to spray */
	u32 slow_psn;
};

/* Has the peer answered lately? It does so only while it keeps out-of-order packets. */
static inline bool weir_advisor_peer_holds(const struct weir_advisor *a)
{
	return a->peer_listens && a->unanswered < WEIR_MAX_ASKS;
}

static inline void weir_advisor_cancel(struct weir_advisor *a)
{
	a->due = false;
	a->flags = 0;
}

u32 weir_advice_len(const struct weir_advice *advice);
void weir_advice_build(const struct weir_advice *advice, u8 *buf);
int weir_advice_parse(struct weir_advice *advice, const struct weir_packet *pkt, u32 near);

void weir_advisor_ask(struct weir_advisor *a);
void weir_advisor_ask_to_spray(struct weir_advisor *a, u32 packets);
void weir_advisor_silence(struct weir_advisor *a, bool from_the_start);
void weir_advisor_tell(struct weir_advisor *a);
void weir_advisor_report_slow(struct weir_advisor *a, u32 psn);
void weir_advisor_note_late(struct weir_advisor *a, u32 psn, u32 end);
void weir_advisor_heard(struct weir_advisor *a, const struct weir_advice *advice);
void weir_advisor_take(struct weir_advisor *a, u32 psn, struct weir_advice *advice);

#endif
