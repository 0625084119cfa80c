/* SPDX-License-Identifier: GPL-2.0 */
/* The engine's side of advice and of spraying. Callers hold the QP's lock. */
#ifndef WEIR_ENGINE_ADVICE_H
#define WEIR_ENGINE_ADVICE_H

#include "engine/qp.h"

void weir_qp_start_spray(struct weir_qp *qp, u64 now);
bool weir_advice_input(struct weir_qp *qp, const struct weir_packet *pkt, u32 near,
		       struct weir_advice *advice);
void weir_advice_accepted(struct weir_qp *qp, const struct weir_advice *advice);
void weir_advice_send(struct weir_qp *qp, u8 opcode, struct weir_advice *advice);

/* Advice promises that out-of-order packets are kept, so a QP that keeps none takes no part. */
static inline bool weir_qp_gives_advice(const struct weir_qp *qp)
{
	return weir_qp_params(qp)->selective && !weir_ooo_queue_is_closed(&qp->resp.ooo_queue);
}

/* Nor does a requester that may not retry, since the reordering of spraying would fail it. */
static inline bool weir_requester_gives_advice(const struct weir_qp *qp)
{
	return weir_qp_gives_advice(qp) && qp->req.proto.retry_cnt;
}

static inline bool weir_qp_wants_spray(const struct weir_qp *qp)
{
	const struct weir_cc_params *p = weir_qp_params(qp);

	return p->spray && p->selective && weir_qp_is_reliable(qp);
}

/* May the half of @qp that has @advisor spray? Reordering would ruin a peer that holds nothing. */
static inline bool weir_qp_sprays(const struct weir_qp *qp, const struct weir_advisor *advisor)
{
	return weir_advisor_peer_holds(advisor) && weir_qp_wants_spray(qp);
}

/*
 * Choose the port for up to @count packets from @psn on, and return how many may take it.
 * If they were @lost, they take another than before.
 */
static inline u32 weir_spray_packets(struct weir_qp *qp, struct weir_tx *tx, u32 psn, u32 count,
				     bool lost)
{
	if (lost)
		weir_spray_avoid(&qp->spray, psn);
	weir_tx_vary_port(tx, *weir_spray_slot(&qp->spray, psn));
	return min(count, weir_spray_run(&qp->spray, psn));
}

/* Begin to send an ACK or a CNP. One dead path must not take them all. */
static inline void weir_tx_begin_feedback(struct weir_qp *qp, struct weir_tx *tx,
					  const struct weir_path *path)
{
	weir_tx_begin(tx, &qp->adapter->port, &qp->flow, path);
	if (weir_qp_sprays(qp, &qp->resp.proto.advisor))
		weir_tx_vary_port(tx, weir_spray_any(&qp->spray));
}

#endif
