// SPDX-License-Identifier: GPL-2.0
/* A datagram completes as it is copied. If it cannot leave, it is a counted loss. */

#include <rdma/ib_mad.h>

#include "engine/congestion.h"
#include "engine/datagram.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "engine/train.h"
#include "net/rx.h"

/* In a request's Q_Key: use the QP's own. */
#define QKEY_OF_QP	BIT(31)

/* What a receiver is told of the way that a datagram came */
struct envelope {
	union rdma_network_hdr grh;
	u16 vlan_id;
	u8 network_type;
};

static bool find_path(struct weir_qp *qp, const struct weir_send_wqe *wqe,
		      struct weir_path *path)
{
	const struct weir_path *found = wqe->ud.path;

	if (!found) {
		struct weir_ah *ah = weir_table_find(&qp->adapter->ahs, wqe->ud.ah);

		if (!ah || ah->pd != qp->domain.pd)
			return false;
		found = &ah->path;
	}

	memcpy(path, found, sizeof(*path));
	weir_path_set_flow(path, qp->qpn, wqe->ud.qpn);
	return true;
}

/* Return an enum ib_wc_status, or -EAGAIN if a page is missing. */
static int send_packet(struct weir_qp *qp, struct weir_burst *burst,
		       const struct weir_send_wqe *wqe)
{
	bool imm = wqe->opcode == IB_WR_SEND_WITH_IMM;
	struct weir_packet pkt = {
		.opcode		= WEIR_TRANSPORT_UD |
				  (imm ? WEIR_OP_SEND_ONLY_IMM : WEIR_OP_SEND_ONLY),
		.solicited	= wqe->flags & IB_SEND_SOLICITED,
		.pkey		= WEIR_DEFAULT_PKEY,
		.qpn		= wqe->ud.qpn,
		.psn		= qp->sender.next,
		.qkey		= wqe->ud.qkey & QKEY_OF_QP ? qp->qkey : wqe->ud.qkey,
		.src_qpn	= qp->qpn,
		.imm		= wqe->imm,
		.payload_len	= wqe->length,
	};
	struct weir_cursor cursor __uninitialized;
	int sent;

	if (wqe->length > ib_mtu_enum_to_int(READ_ONCE(qp->adapter->port.mtu))) {
		weir_qp_count(qp, WEIR_TX_TOO_BIG);
		return IB_WC_LOC_LEN_ERR;
	}

	weir_sq_open(qp, wqe, 0, wqe->length, &cursor);
	sent = weir_train_send(burst, &pkt, 1, &cursor);
	if (sent < 0)
		return sent == -EAGAIN ? sent : IB_WC_LOC_PROT_ERR;

	if (!sent)
		burst->packets = 0;
	return IB_WC_SUCCESS;
}

static void finish_request(struct weir_qp *qp, enum ib_wc_status status)
{
	qp->sq.started++;
	if (status != IB_WC_SUCCESS)
		weir_qp_fail_send(qp);
	weir_sq_complete(qp, status);
}

/* The next request that can be sent, and where to. */
static struct weir_send_wqe *next_to_send(struct weir_qp *qp,
					  struct weir_path *path)
{
	struct weir_send_wqe *wqe;

	if (qp->state != IB_QPS_RTS)
		return NULL;
	wqe = weir_sq_peek(qp);
	if (!wqe || (wqe->status == IB_WC_SUCCESS && find_path(qp, wqe, path)))
		return wqe;

	finish_request(qp, wqe->status ?: IB_WC_LOC_QP_OP_ERR);
	return NULL;
}

void weir_datagram_send(struct weir_qp *qp, u64 now)
{
	struct weir_send_wqe *wqe;
	struct weir_burst burst __uninitialized;
	struct weir_path path;

	lockdep_assert_held(&qp->lock);

	if (now < qp->sender.hold_until) {
		weir_task_wake_at(&qp->requester, qp->sender.hold_until);
		return;
	}

	wqe = next_to_send(qp, &qp->path);
	if (!wqe || !weir_task_may_send_here(&qp->requester, false) ||
	    !weir_burst_begin(&burst, &qp->requester, now))
		return;

	do {
		int status = send_packet(qp, &burst, wqe);

		if (status == -EAGAIN)
			break;
		qp->sender.next++;
		finish_request(qp, status);
		wqe = next_to_send(qp, &path);
		/* A burst has one destination. */
		if (wqe && !weir_path_equal(&path, &qp->path))
			burst.packets = 0;
	} while (wqe && !weir_burst_is_spent(&burst));

	/*
	 * A full queue would drop the next ones too, as fast as they are posted. A
	 * missing route is one destination's trouble, and QP1 serves all of them.
	 */
	if (weir_burst_end(&burst, now) == -ENOBUFS && qp->qpn != WEIR_GSI_QPN)
		qp->sender.hold_until = now + weir_flow_backoff(&qp->flow);
}

/* There is no one peer to remember a mark for, so those in the interval lapse. */
static void answer_mark(struct weir_qp *qp, const struct weir_rx *rx,
			const struct weir_packet *pkt, u64 now)
{
	struct weir_path path;

	qp->notifier.marked = true;
	if (!weir_notifier_take(&qp->notifier, weir_qp_params(qp), 0, now))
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

void weir_datagram_input(struct weir_qp *qp, const struct weir_rx *rx,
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
	if (!weir_backlog_is_empty(&qp->parked_requests) || !deliver(qp, pkt, &env, now))
		weir_backlog_add(qp, &qp->parked_requests, pkt, &env, sizeof(env));
}

/* Deliver the datagrams that have waited for a page. */
void weir_datagram_catch_up(struct weir_qp *qp, u64 now)
{
	weir_backlog_replay(&qp->responder, &qp->parked_requests, deliver, now);
}
