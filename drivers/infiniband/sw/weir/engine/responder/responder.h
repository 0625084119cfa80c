/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The responder is the half of a QP that serves the peer's requests.
 *
 *	responder.c	runs the task, according to the QP's state and type
 *	receive.c	RC and UC: puts requests in order, and queues those that must wait
 *	execute.c	RC and UC: carries out one request packet on memory
 *	reply.c		RC: sends READ and atomic responses, ACKs, NAKs and advice
 *	digest.c	RC: tells whether a repeated response has the same data
 *	ud.c		UD: delivers datagrams
 *
 * The QP's lock covers all of it.
 */
#ifndef WEIR_ENGINE_RESPONDER_RESPONDER_H
#define WEIR_ENGINE_RESPONDER_RESPONDER_H

#include "cc/notifier.h"
#include "engine/fault_queue.h"
#include "engine/ooo_queue.h"
#include "engine/task.h"
#include "proto/responder.h"

struct weir_rx;

/*
 * A short page fault is hidden from the peer. But a peer that retransmits has noticed
 * the silence and is using up its retries, so it must be sent an RNR NAK.
 */
struct weir_responder_odp {
	bool repeat_seen;	/* a request was retransmitted since we last tried to reply */
	u32 repeat_psn;		/* of the first such request */
	bool nak_next_fault;	/* one was retransmitted while the fault queue was not empty */
};

struct weir_responder {
	struct weir_task task;
	struct weir_ooo_queue ooo_queue;	/* requests that came after a lost one */
	struct weir_fault_queue fault_queue;	/* requests that wait for a page fault */

	/* A reset clears everything from here on. */
	struct weir_resp_state proto;		/* written only by proto/ */
	struct weir_notifier notifier;		/* decides when a CE mark brings a CNP */
	struct weir_responder_odp odp;
	u64 defer_until;	/* send no response before this: our own host has dropped some */
	u64 ooo_expires;	/* when the requests in @ooo_queue are discarded */
	u64 last_message_at;	/* when a batch last ended a message */
	u32 digests_wanted;	/* for so many more responses */
	u32 nr_digests;		/* that the replies have room for */
	u32 access;		/* qp_access_flags */
	u8 max_replies;		/* max_dest_rd_atomic, rounded up to a power of two */
	u8 min_rnr_timer;
	bool established;	/* IB_EVENT_COMM_EST has been raised */
	bool replying;		/* some responses are still to be sent */
	bool reading_reply;	/* memory is being read for a response, not for a request */
};

/* responder.c */
void weir_responder_init(struct weir_qp *qp);
void weir_responder_reset(struct weir_qp *qp);
void weir_responder_stop(struct weir_qp *qp);
void weir_responder_run(struct weir_qp *qp, u64 now);

/* receive.c */
void weir_responder_input(struct weir_qp *qp, const struct weir_packet *pkt, u64 now);
void weir_responder_input_advice(struct weir_qp *qp, const struct weir_packet *pkt);
void weir_responder_drain_fault_queue(struct weir_qp *qp, u64 now);
void weir_responder_drain_ooo_queue(struct weir_qp *qp, u64 now);

/* execute.c */
bool weir_responder_execute(struct weir_qp *qp, const struct weir_packet *pkt);
void weir_responder_input_middles(struct weir_qp *qp, struct weir_rx *rx, u32 count);
u8 weir_responder_not_ready(struct weir_qp *qp);
u8 weir_responder_reject(struct weir_qp *qp, u8 syndrome);

/* reply.c */
void weir_responder_send(struct weir_qp *qp, u64 now);

/* digest.c */
void weir_digests_note_repeat(struct weir_qp *qp, const struct weir_packet *pkt);
void weir_digests_new_reply(struct weir_qp *qp, const struct weir_packet *pkt);
void weir_digests_free_all(struct weir_qp *qp);
enum weir_copy weir_digests_check(const struct weir_reply *reply, const struct weir_packet *pkt,
				  const u8 *payload);

/* ud.c */
void weir_responder_input_ud(struct weir_qp *qp, const struct weir_rx *rx,
			     const struct weir_packet *pkt, u64 now);
void weir_responder_run_ud(struct weir_qp *qp, u64 now);

#endif
