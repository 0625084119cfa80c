// SPDX-License-Identifier: GPL-2.0
/* Receiving on UD QPs and QP1. A datagram that finds no buffer is a counted loss. */

#include <rdma/ib_mad.h>

#include "engine/congestion.h"
#include "engine/rq.h"
#include "net/rx.h"

/* What a receiver is told of the way that a datagram came */
struct envelope {
	union rdma_network_hdr grh;
	u16 vlan_id;
	u8 network_type;
};

/* There is no one peer to remember a mark for, so those in the interval lapse. */
static void answer_mark(struct weir_qp *qp, const struct weir_rx *rx,
			const struct weir_packet *pkt, u64 now)
{
	struct weir_path path;

	qp->resp.notifier.marked = true;
	if (!weir_notifier_take(&qp->resp.notifier, weir_qp_params(qp), 0, now))
		return;

	memset(&path, 0, sizeof(path));
	memcpy(&path.source, &rx->gid->source, sizeof(path.source));
	path.daddr = rx->saddr;
	path.hop_limit = IPDEFTTL;
	weir_path_set_flow(&path, qp->qpn, pkt->src_qpn);
	weir_cnp_send(qp, &path, pkt->src_qpn);
}

/* Return false if it must wait for a page. */
static bool deliver(struct weir_qp *qp, const struct weir_packet *pkt, const void *note, u64 now)
{
	const struct envelope *env = note;
	struct ib_wc wc = {
		.byte_len	= sizeof(env->grh) + pkt->payload_len,
		.src_qp		= pkt->src_qpn,
		.wc_flags	= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE,
		.vlan_id	= env->vlan_id,
		.network_hdr_type = env->network_type,
	};
	int status;

	/* Anyone can send too much, and that must not cost a buffer. */
	if (!weir_rq_take_for(qp, wc.byte_len)) {
		weir_qp_count(qp, WEIR_OUT_OF_BUFFER);
		return true;
	}

	if (wc.vlan_id != WEIR_NO_VLAN)
		wc.wc_flags |= IB_WC_WITH_VLAN;

	status = weir_rq_scatter(qp, 0, &env->grh, sizeof(env->grh), true) ?:
		 weir_rq_scatter(qp, sizeof(env->grh), pkt->payload, pkt->payload_len, true);
	if (status == -EAGAIN)
		return false;
	if (status == IB_WC_SUCCESS) {
		weir_rq_complete(qp, &wc, pkt);
		return true;
	}

	/* A buffer too short for the GRH does the QP no harm. */
	if (status != IB_WC_LOC_LEN_ERR)
		weir_qp_fail(qp);
	weir_rq_fail(qp, status);
	return true;
}

void weir_responder_input_ud(struct weir_qp *qp, const struct weir_rx *rx,
			     const struct weir_packet *pkt, u64 now)
{
	bool gsi = qp->qpn == WEIR_GSI_QPN;
	struct envelope env;

	lockdep_assert_held(&qp->lock);

	if (pkt->qkey != qp->qkey) {
		weir_qp_count(qp, WEIR_RX_BAD_KEY);
		return;
	}
	/* A short MAD would end in what the buffer held before. */
	if (gsi && pkt->payload_len != sizeof(struct ib_mad)) {
		weir_qp_count(qp, WEIR_RX_MALFORMED);
		return;
	}

	if (weir_cnp_is_wanted(qp, rx) && !gsi && !rx->gid->group)
		answer_mark(qp, rx, pkt, now);

	env.network_type = weir_rx_grh(rx, pkt, &env.grh);
	env.vlan_id = rx->gid->vlan_id;
	if (!weir_fault_queue_is_empty(&qp->resp.fault_queue) || !deliver(qp, pkt, &env, now))
		weir_fault_queue_add(qp, &qp->resp.fault_queue, pkt, &env, sizeof(env));
}

/* Deliver the datagrams that have waited for a page. */
void weir_responder_run_ud(struct weir_qp *qp, u64 now)
{
	weir_fault_queue_replay(&qp->resp.task, &qp->resp.fault_queue, deliver, now);
}
