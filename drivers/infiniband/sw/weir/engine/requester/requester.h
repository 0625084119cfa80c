/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The requester is the half of a QP that carries out the send queue's work requests.
 *
 *	doorbell.c	decides whether a new post is sent at once
 *	requester.c	runs the task, according to the QP's state and type
 *	send.c		RC and UC: turns work requests into packets
 *	complete.c	RC and UC: handles ACKs, responses and timeouts, and completes
 *	ud.c		UD: sends datagrams
 *
 * The QP's lock covers all of it.
 */
#ifndef WEIR_ENGINE_REQUESTER_REQUESTER_H
#define WEIR_ENGINE_REQUESTER_REQUESTER_H

#include "engine/fault_queue.h"
#include "engine/ooo_queue.h"
#include "engine/requester/doorbell.h"
#include "engine/task.h"
#include "proto/requester.h"

struct weir_rx;

struct weir_requester {
	struct weir_task task;
	struct weir_ooo_queue ooo_queue;	/* READ responses that came after a lost one */
	struct weir_fault_queue fault_queue;	/* responses that wait for a page fault */

	/* A reset clears everything from here on. */
	struct weir_req_state proto;		/* written only by proto/ */
	struct weir_doorbell doorbell;
	bool draining;				/* in SQD, with requests still in flight */
	bool report_drained;			/* raise IB_EVENT_SQ_DRAINED when they end */
};

/* requester.c */
void weir_requester_init(struct weir_qp *qp);
void weir_requester_reset(struct weir_qp *qp);
void weir_requester_stop(struct weir_qp *qp);
void weir_requester_run(struct weir_qp *qp, u64 now);

/* send.c */
void weir_requester_run_connected(struct weir_qp *qp, u64 now);

/* complete.c */
void weir_requester_input(struct weir_qp *qp, const struct weir_packet *pkt, u64 now);
void weir_requester_input_middles(struct weir_qp *qp, struct weir_rx *rx, u32 count, u64 now);
void weir_requester_input_advice(struct weir_qp *qp, const struct weir_packet *pkt, u64 now);
void weir_requester_drain_queues(struct weir_qp *qp, u64 now);
void weir_requester_check_timers(struct weir_qp *qp, u64 now);
void weir_requester_complete(struct weir_qp *qp);

/* ud.c */
void weir_requester_run_ud(struct weir_qp *qp, u64 now);

#endif
