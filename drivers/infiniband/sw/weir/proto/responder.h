/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The responder's sequence numbers, and the responses that it owes.
 *
 * The responder executes requests strictly in PSN order, and exactly once. A request
 * before @epsn is a duplicate. A request beyond @epsn reveals a gap, which gets one
 * NAK; the engine may keep such a request in its out-of-order queue. A peer that listens to
 * advice is told what is kept there, and gets no NAK for it, since it may be mere reordering.
 *
 * A reply is the answer to a request for which an ACK is not enough: a READ, an atomic,
 * a flush or an atomic write. Replies are kept in a ring after they are sent, because
 * the peer may repeat the request. A repeat normally rewinds its reply.
 *
 * A patch is a temporary copy of a reply. It serves a repeat that asks for a hole in a
 * reply that is still being sent, so that the reply itself does not lose its place.
 *
 * Patches leave first. All other responses leave in PSN order: the replies, which may
 * be paced, and after them at most one ACK or NAK, the newest.
 */
#ifndef WEIR_PROTO_RESPONDER_H
#define WEIR_PROTO_RESPONDER_H

#include "proto/advice.h"

/* A power of two, as the indices are u8. Further repeats are ignored until a patch is free. */
#define WEIR_MAX_PATCHES	32

enum weir_resp_verdict {
	WEIR_RESP_EXECUTE,	/* execute it, then call weir_resp_accept() or weir_resp_nak() */
	WEIR_RESP_INVALID,	/* in sequence but malformed: call weir_resp_nak() */
	WEIR_RESP_DUPLICATE,	/* already executed; any answer has been scheduled */
	WEIR_RESP_DOUBLE,	/* the same, but no retransmission: ignore it */
	WEIR_RESP_GAP,		/* out of order: it may be queued, and checked again later */
	WEIR_RESP_CLOSED,	/* an earlier request has failed */
};

struct weir_digests;

/* A reply or a patch. psn <= asked_psn <= next <= asked_end <= end. */
struct weir_reply {
	u32 psn;		/* the first PSN of the original request */
	u32 end;		/* the PSN after its last */
	u32 asked_psn;		/* the first PSN that the request or its latest repeat asks for */
	u32 asked_end;		/* the PSN after the last that it asks for */
	u32 next;		/* the next PSN to send, or @asked_end if there is none */
	u32 high;		/* the first PSN that this reply has never sent */
	u32 patch_end;		/* the end of its furthest patch, which may be beyond @high */
	u32 msn;		/* the MSN for the AETH */
	u32 rkey;		/* READ: the key */
	u32 length;		/* READ: the bytes from @asked_psn on; otherwise 0 */
	union {
		u64 addr;	/* READ: the address of the data at @asked_psn */
		u64 original;	/* atomic: the value that it found */
	};
	u8 opcode;		/* the request's opcode */
	bool overtaken;		/* later replies may leave before some of its first copies */
	struct weir_digests *digests;	/* the caller's; see weir_resp_swap_digests() */
};

struct weir_resp_state {
	u32 epsn;		/* the expected PSN */
	u32 msn;		/* the number of messages completed */
	u32 reply_psns;		/* the PSNs that replies have taken since the last SEND or WRITE */
	u8 mtu_shift;		/* log2 of the path MTU */

	/* The message in progress */
	u16 message;		/* WEIR_IS_SEND, WEIR_IS_WRITE, or 0 between messages */
	u32 offset;		/* the bytes accepted so far */
	u32 write_len;		/* these three are from the RETH of a WRITE's first packet */
	u32 write_rkey;
	u64 write_addr;

	bool nak_sent;		/* @epsn has had a NAK, so further gaps get none */
	bool rnr_sent;		/* that NAK was an RNR NAK */
	bool has_ooo;		/* the out-of-order queue has requests, from @epsn on */
	bool closed;		/* a request has failed, and no other will be executed */
	bool ack_due;		/* an ACK or a NAK is waiting to be sent */
	u8 syndrome;		/* its syndrome */
	u32 ack_psn;		/* its PSN */

	struct weir_advisor advisor;
	struct weir_sack sack;	/* for the next advice */
	u8 new_blocks;		/* of @sack, since it was last sent */
	u32 ooo_end;		/* if @has_ooo, the end of the furthest request in the queue */
	u32 peer_psn;		/* if @has_ooo, how far the peer has come since it last went back */

	/* The ring of replies. Its indices run freely. */
	u32 nr_replies;		/* the size of @replies: a power of two, or 0 */
	struct weir_reply *replies;	/* the caller's array */
	u32 head;		/* where the next reply is added */
	u32 kept;		/* how many replies before @head are remembered */
	u32 cursor;		/* no reply before this index has packets to send */

	/* The ring of patches. Its indices run freely. */
	u8 patch_head;		/* where the next patch is added */
	u8 patch_tail;		/* the oldest patch that may have packets to send */
	struct weir_reply *patches;	/* the caller's array of WEIR_MAX_PATCHES, or NULL */
};

/* @pkt has just arrived. A READ's many PSNs would make any delay look long. */
static inline void weir_resp_note_arrival(struct weir_resp_state *r, const struct weir_packet *pkt)
{
	if (r->has_ooo && pkt->opcode != WEIR_OP_READ)
		weir_advisor_note_late(&r->advisor, weir_psn_expand(pkt->psn, r->epsn), r->ooo_end);
}

/* Is a duplicate of @pkt to be expected, and ignored? See weir_req_doubles_read(). */
static inline bool weir_resp_is_doubled(const struct weir_resp_state *r,
					const struct weir_packet *pkt)
{
	return pkt->opcode == WEIR_OP_READ && !pkt->ack_req && r->advisor.peer_listens;
}

/* Supply room for WEIR_MAX_PATCHES patches. Until then, repeats that need a patch are ignored. */
static inline void weir_resp_set_patches(struct weir_resp_state *r, struct weir_reply *patches)
{
	r->patches = patches;
}

/* responder.c: sequence, validity, ACKs and NAKs */
void weir_resp_start(struct weir_resp_state *r, u32 psn, u8 mtu_shift);
enum weir_resp_verdict weir_resp_check(struct weir_resp_state *r,
				       const struct weir_packet *pkt);
bool weir_resp_check_uc(struct weir_resp_state *r,
			const struct weir_packet *pkt);
void weir_resp_accept(struct weir_resp_state *r,
		      const struct weir_packet *pkt, u64 original);
u32 weir_resp_middles(const struct weir_resp_state *r);
void weir_resp_accept_middles(struct weir_resp_state *r, u32 count, bool ack_req);
void weir_resp_nak(struct weir_resp_state *r, u8 syndrome);
void weir_resp_ooo_refused(struct weir_resp_state *r);
bool weir_resp_may_dequeue(const struct weir_resp_state *r, const struct weir_packet *pkt);
void weir_resp_ooo_drained(struct weir_resp_state *r, bool has_ooo);
bool weir_resp_owes_only_ack(struct weir_resp_state *r);
bool weir_resp_take_ack(struct weir_resp_state *r, struct weir_packet *pkt);

/* sack.c: advice */
void weir_resp_ooo_queued(struct weir_resp_state *r, const struct weir_packet *pkt, bool again);
bool weir_resp_on_advice(struct weir_resp_state *r, const struct weir_advice *advice);
void weir_resp_take_advice(struct weir_resp_state *r, struct weir_advice *advice);

/* replies.c: replies and patches */
struct weir_reply *weir_resp_grow_replies(struct weir_resp_state *r,
					  struct weir_reply *replies, u32 nr);
struct weir_digests *weir_resp_swap_digests(struct weir_resp_state *r, u32 i,
					    struct weir_digests *digests);
bool weir_reply_has_sent(const struct weir_reply *reply, u32 psn);
struct weir_reply *weir_resp_next_reply(struct weir_resp_state *r);
u64 weir_resp_fill_reply(const struct weir_resp_state *r,
			 const struct weir_reply *reply,
			 struct weir_packet *pkt);
u32 weir_reply_run_length(const struct weir_reply *reply);
void weir_reply_sent(struct weir_reply *reply, u32 count);
void weir_reply_nak(const struct weir_reply *reply, u8 syndrome, struct weir_packet *pkt);
bool weir_reply_skip_repeat(struct weir_reply *reply);
bool weir_reply_refuse_repeat(struct weir_reply *reply, u8 syndrome, struct weir_packet *pkt);
void weir_resp_reply_failed(struct weir_resp_state *r, struct weir_reply *reply, u8 syndrome);
const struct weir_reply *weir_resp_find_sent(const struct weir_resp_state *r, u32 psn);
void weir_resp_rewind_replies(struct weir_resp_state *r, u32 psn, u32 end);
void weir_resp_drop_replies(struct weir_resp_state *r);

#endif
