// SPDX-License-Identifier: GPL-2.0
/* Sending and receiving advice, for both halves of an RC QP. proto/advice.h has the model. */

#include "engine/advice.h"

/* Where batches save CPU time, this many packets in a row keep to one port. */
#define BATCH_SHIFT	4

void weir_qp_start_spray(struct weir_qp *qp, u64 now)
{
	u8 shift = weir_batches_pay(qp->congestion.cc.burst_time) ? BATCH_SHIFT : 0;

	weir_spray_start(&qp->spray, shift, hash_64(now + qp->qpn, 32));
}

/* Read the advice in @pkt, whose PSNs should be @near. Return false if it is malformed. */
bool weir_advice_input(struct weir_qp *qp, const struct weir_packet *pkt, u32 near,
		       struct weir_advice *advice)
{
	if (!weir_advice_parse(advice, pkt, near))
		return true;

	weir_qp_count(qp, WEIR_RX_MALFORMED);
	return false;
}

/* The requester or the responder has found that @advice fits its connection. */
void weir_advice_accepted(struct weir_qp *qp, const struct weir_advice *advice)
{
	weir_qp_count(qp, WEIR_RX_ADVICE);
	if (advice->flags & WEIR_ADVICE_SLOW)
		weir_spray_slow(&qp->spray, advice->slow_psn);
}

void weir_advice_send(struct weir_qp *qp, u8 opcode, struct weir_advice *advice)
{
	struct weir_packet pkt = {
		.opcode	= opcode,
		.pkey	= WEIR_DEFAULT_PKEY,
		.qpn	= qp->remote_qpn,
		.psn	= advice->psn,
	};
	struct weir_tx tx __uninitialized;
	u8 *payload;

	lockdep_assert_held(&qp->lock);

	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	/* The QP's own port may be the one that leads to a dead link. */
	if (weir_qp_wants_spray(qp)) {
		advice->flags |= WEIR_ADVICE_SPRAYS;
		weir_tx_vary_port(&tx, weir_spray_any(&qp->spray));
	}

	pkt.payload_len = weir_advice_len(advice);
	payload = weir_tx_reserve(&tx, &pkt);
	if (payload) {
		weir_advice_build(advice, payload);
		weir_tx_commit(&tx);
	}
	if (!weir_tx_end(&tx))
		weir_qp_count(qp, WEIR_TX_ADVICE);
}
