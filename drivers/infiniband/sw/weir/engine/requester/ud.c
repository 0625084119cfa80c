// SPDX-License-Identifier: GPL-2.0
/*
 * Sending on UD QPs and QP1. A request completes as soon as its data is copied. A datagram
 * that cannot be sent is dropped and counted.
 */

#include "engine/congestion.h"
#include "engine/payload.h"
#include "engine/requester/requester.h"
#include "engine/sq.h"

/* If a request's Q_Key has this bit set, the QP's own Q_Key is sent. */
#define QKEY_USE_QP	BIT(31)

static bool ud_find_path(struct weir_qp *qp, const struct weir_send_wqe *wqe,
			 struct weir_path *path)
{
	const struct weir_path *found = wqe->ud.path;

	if (!found) {
		struct weir_ah *ah = weir_id_table_find(&qp->adapter->ahs, wqe->ud.ah);

		if (!ah || ah->pd != qp->mem_ctx.pd)
			return false;
		found = &ah->path;
	}

	memcpy(path, found, sizeof(*path));
	weir_path_set_flow(path, qp->qpn, wqe->ud.qpn);
	return true;
}

/* Return an enum ib_wc_status, or -EAGAIN if a page is missing. */
static int ud_send_packet(struct weir_qp *qp, struct weir_burst *burst,
			  const struct weir_send_wqe *wqe)
{
	bool imm = wqe->opcode == IB_WR_SEND_WITH_IMM;
	struct weir_packet pkt = {
		.opcode		= WEIR_TRANSPORT_UD |
				  (imm ? WEIR_OP_SEND_ONLY_IMM : WEIR_OP_SEND_ONLY),
		.solicited	= wqe->flags & IB_SEND_SOLICITED,
		.pkey		= WEIR_DEFAULT_PKEY,
		.qpn		= wqe->ud.qpn,
		.psn		= qp->req.proto.snd_nxt,
		.qkey		= wqe->ud.qkey & QKEY_USE_QP ? qp->qkey : wqe->ud.qkey,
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
	sent = weir_payload_send(burst, &pkt, 1, &cursor);
	if (sent < 0)
		return sent == -EAGAIN ? sent : IB_WC_LOC_PROT_ERR;

	if (!sent)
		burst->packets = 0;
	return IB_WC_SUCCESS;
}

static void ud_complete_wqe(struct weir_qp *qp, enum ib_wc_status status)
{
	qp->sq.started++;
	if (status != IB_WC_SUCCESS)
		weir_qp_fail_send(qp);
	weir_sq_complete(qp, status);
}

/* Return the next request that can be sent, and set @path to its destination. */
static struct weir_send_wqe *ud_next_wqe(struct weir_qp *qp, struct weir_path *path)
{
	struct weir_send_wqe *wqe;

	if (qp->state != IB_QPS_RTS)
		return NULL;
	wqe = weir_sq_peek(qp);
	if (!wqe || (wqe->status == IB_WC_SUCCESS && ud_find_path(qp, wqe, path)))
		return wqe;

	ud_complete_wqe(qp, wqe->status ?: IB_WC_LOC_QP_OP_ERR);
	return NULL;
}

void weir_requester_run_ud(struct weir_qp *qp, u64 now)
{
	struct weir_requester *req = &qp->req;
	struct weir_send_wqe *wqe;
	struct weir_burst burst __uninitialized;
	struct weir_path path;

	lockdep_assert_held(&qp->lock);

	if (now < req->proto.defer_until) {
		weir_task_wake_at(&req->task, req->proto.defer_until);
		return;
	}

	wqe = ud_next_wqe(qp, &qp->path);
	if (!wqe || !weir_task_may_send_here(&req->task, false) ||
	    !weir_burst_begin(&burst, &req->task, &req->proto.advisor, now))
		return;

	do {
		int status = ud_send_packet(qp, &burst, wqe);

		if (status == -EAGAIN)
			break;
		weir_req_datagram_sent(&req->proto);
		ud_complete_wqe(qp, status);
		wqe = ud_next_wqe(qp, &path);
		/* A burst has one destination. */
		if (wqe && !weir_path_equal(&path, &qp->path))
			burst.packets = 0;
	} while (wqe && !weir_burst_is_spent(&burst));

	/*
	 * Back off from a full queue, which would drop the next datagrams as fast as they
	 * are posted. Do not back off for a missing route, which affects only one
	 * destination, or on QP1, which serves all destinations.
	 */
	if (weir_burst_end(&burst, now) == -ENOBUFS && qp->qpn != WEIR_GSI_QPN)
		weir_req_defer(&req->proto, now + weir_flow_backoff(&qp->flow));
}
