/* SPDX-License-Identifier: GPL-2.0 */
/* A responder's sequence numbers, and the responses that it owes. */
#ifndef WEIR_PROTO_RESPONDER_H
#define WEIR_PROTO_RESPONDER_H

#include "proto/packet.h"
#include "proto/psn.h"

#define WEIR_MAX_PATCHES	8

enum weir_resp_verdict {
	WEIR_RESP_EXECUTE,	/* then call _accept() or _refuse() */
	WEIR_RESP_INVALID,	/* in sequence but senseless: _refuse() it */
	WEIR_RESP_DUPLICATE,
	WEIR_RESP_GAP,	/* it may be held, and checked again in its turn */
	WEIR_RESP_CLOSED,	/* an earlier request has failed */
};

/* The answer to a READ, atomic or flush, kept for as long as it may be repeated. */
struct weir_reply {
	u32 psn;		/* the PSNs of the original request */
	u32 end;
	u32 first;		/* those last asked for */
	u32 stop;
	u32 next;		/* next to send; @stop if none */
	u32 high;		/* first never sent */
	u32 patched;		/* behind its last patch, which may go beyond @high */
	u32 msn;
	u32 rkey;
	u32 length;		/* from @first on */
	union {
		u64 addr;	/* of @first */
		u64 original;
	};
	u8 opcode;		/* of the request */
};

struct weir_resp_state {
	u32 epsn;		/* the PSN that we expect */
	u32 msn;
	u8 mtu_shift;

	/* The message in progress */
	u16 message;		/* WEIR_IS_SEND, WEIR_IS_WRITE or 0 */
	u32 offset;		/* bytes of it accepted so far */
	u32 write_len;
	u32 write_rkey;
	u64 write_addr;

	bool nak_sent;		/* stay silent until @epsn comes */
	bool rnr_sent;		/* that NAK was an RNR */
	bool has_ooo;		/* requests from beyond @epsn are being held */
	bool closed;
	bool ack_due;
	u8 syndrome;
	u32 ack_psn;

	u32 nr_replies;		/* a power of two, or 0 */
	struct weir_reply *replies;
	u32 head;		/* replies ever queued */
	u32 kept;		/* how many before @head are remembered */
	u32 cursor;		/* none before this one has packets to send */

	/* Parts asked for again, of replies that are still being sent */
	u8 patch_head;
	u8 patch_tail;
	struct weir_reply *patches;	/* the owner's: WEIR_MAX_PATCHES of them, or NULL */
};

/* A request from beyond @epsn has been put in the out-of-order queue. */
static inline void weir_resp_ooo_queued(struct weir_resp_state *r)
{
	r->has_ooo = true;
}

/* Give it room for WEIR_MAX_PATCHES patches. Without, it ignores repeats that need one. */
static inline void weir_resp_set_patches(struct weir_resp_state *r, struct weir_reply *patches)
{
	r->patches = patches;
}

void weir_resp_start(struct weir_resp_state *r, u32 psn, u8 mtu_shift);
struct weir_reply *weir_resp_grow_replies(struct weir_resp_state *r,
					  struct weir_reply *replies, u32 nr);
enum weir_resp_verdict weir_resp_check(struct weir_resp_state *r,
				       const struct weir_packet *pkt);
bool weir_resp_check_uc(struct weir_resp_state *r,
			const struct weir_packet *pkt);
void weir_resp_accept(struct weir_resp_state *r,
		      const struct weir_packet *pkt, u64 original);
u32 weir_resp_middles(const struct weir_resp_state *r);
void weir_resp_accept_middles(struct weir_resp_state *r, u32 count, bool ack_req);
void weir_resp_nak(struct weir_resp_state *r, u8 syndrome);
void weir_resp_ooo_drained(struct weir_resp_state *r, bool holding);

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
bool weir_resp_take_ack(struct weir_resp_state *r, struct weir_packet *pkt);

#endif
