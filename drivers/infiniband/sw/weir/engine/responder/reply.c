// SPDX-License-Identifier: GPL-2.0
/* The responder's sending side: READ and atomic responses, and ACKs. */

#include "engine/congestion.h"
#include "engine/odp.h"
#include "engine/payload.h"
#include "trace.h"

static void abandon(struct weir_qp *qp, struct weir_reply *reply, u8 syndrome)
{
	weir_resp_reply_failed(&qp->resp.proto, reply, syndrome);
	weir_qp_raise_event(qp, syndrome == WEIR_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_FATAL);
}

/* The memory of @reply is out of reach. Return false if the burst must end. */
static bool handle_no_access(struct weir_qp *qp, struct weir_burst *burst,
			     struct weir_reply *reply, struct weir_packet *pkt)
{
	if (!weir_reply_refuse_repeat(reply, WEIR_NAK_ACCESS, pkt)) {
		abandon(qp, reply, WEIR_NAK_ACCESS);
		return true;
	}

	if (!weir_tx_reserve(&burst->tx, pkt))
		return false;
	weir_tx_commit(&burst->tx);
	burst->packets--;
	return !weir_burst_is_spent(burst);
}

/* Is the peer waiting for something else? */
static bool holds_up_others(const struct weir_qp *qp, const struct weir_burst *burst,
			    const struct weir_reply *reply)
{
	if (!qp->resp.odp.repeat_seen)
		return qp->resp.proto.ack_due && qp->resp.proto.nak_sent;
	/* Unless that has just left, an old patch is in its way. */
	if (weir_psn_before(qp->resp.odp.repeat_psn, reply->next))
		return !burst->tx.bytes;
	return qp->resp.odp.repeat_psn != reply->next;
}

/* The next packet of @reply waits for a page. Return false if the burst must end. */
static bool handle_miss(struct weir_qp *qp, struct weir_burst *burst,
			struct weir_reply *reply, struct weir_packet *pkt, u64 now)
{
	u64 waited = weir_task_fault_age(&qp->resp.task, now);

	/* A fault that has only begun may be short. But a repeat must get some answer. */
	if (!waited && (!qp->resp.odp.repeat_seen || burst->tx.bytes))
		return false;

	/* The peer may have this one by now. If not, it will ask again. */
	if (holds_up_others(qp, burst, reply) && weir_reply_skip_repeat(reply)) {
		weir_task_forget_faults(&qp->resp.task);
		return true;
	}
	if (!qp->resp.odp.repeat_seen)
		return false;

	weir_qp_count(qp, WEIR_FAULT_RNR);
	weir_reply_nak(reply, weir_fault_rnr(waited), pkt);
	if (weir_tx_reserve(&burst->tx, pkt))
		weir_tx_commit(&burst->tx);
	return false;
}

/* Return false if the burst must end. @pkt is left with the last PSN that was tried. */
static bool send_next(struct weir_qp *qp, struct weir_burst *burst,
		      struct weir_reply *reply, struct weir_packet *pkt, u64 now)
{
	u32 count = min(weir_reply_run_length(reply), burst->packets);
	struct weir_cursor cursor __uninitialized;
	struct ib_sge range;
	int sent = 0;

	range.addr = weir_resp_fill_reply(&qp->resp.proto, reply, pkt);
	range.length = pkt->payload_len ? reply->length - (range.addr - reply->addr) : 0;
	range.lkey = reply->rkey;

	if (reply->next != reply->high)
		weir_gso_check_repeat(&qp->resp.task, &burst->tx, pkt->psn, count);

	/* A duplicate was not checked as it came, and rights may have changed. */
	if (!pkt->payload_len || (qp->resp.access & IB_ACCESS_REMOTE_READ)) {
		weir_cursor_open(&cursor, &qp->mem_ctx, &range, 1, 0, count * pkt->payload_len,
				 IB_ACCESS_REMOTE_READ);
		sent = weir_payload_send(burst, pkt, count, &cursor);
	}
	if (sent == -EAGAIN)
		return handle_miss(qp, burst, reply, pkt, now);
	if (sent <= 0)
		return !burst->tx.err && handle_no_access(qp, burst, reply, pkt);

	if (reply->next != reply->high) {
		weir_qp_count(qp, WEIR_RETRANSMITTED);
		qp->flow.totals.retransmitted++;
		trace_weir_retransmit(qp, pkt);
	}
	weir_reply_sent(reply, sent);
	pkt->psn += sent - 1;
	return !weir_burst_is_spent(burst);
}

/*
 * What our own host dropped is sent again after a pause, which is much cheaper
 * than having the peer notice. But the peer may be gone, so not for ever.
 */
static void handle_drop(struct weir_qp *qp, u32 psn, u32 end, u64 now)
{
	if (weir_flow_is_stuck(&qp->flow))
		weir_resp_drop_replies(&qp->resp.proto);
	else
		weir_resp_rewind_replies(&qp->resp.proto, psn, end);
	qp->resp.defer_until = now + weir_flow_backoff(&qp->flow);
}

static void handle_too_big(struct weir_qp *qp, struct weir_reply *reply,
			   struct weir_packet *pkt)
{
	struct weir_tx tx;

	if (weir_reply_refuse_repeat(reply, WEIR_NAK_OPERATIONAL, pkt)) {
		weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
		weir_tx_one(&tx, pkt);
	} else {
		abandon(qp, reply, WEIR_NAK_OPERATIONAL);
	}
	weir_task_kick(&qp->resp.task);
}

static void send_burst(struct weir_qp *qp, struct weir_reply *reply,
		       struct weir_packet *pkt, u64 now)
{
	struct weir_burst burst __uninitialized;
	int err;

	if (!weir_burst_begin(&burst, &qp->resp.task, now))
		return;
	qp->resp.reading_reply = true;
	while (reply && send_next(qp, &burst, reply, pkt, now))
		reply = weir_resp_next_reply(&qp->resp.proto);
	qp->resp.reading_reply = false;
	qp->resp.odp.repeat_seen = false;

	err = weir_burst_end(&burst, now);
	if (err == -EMSGSIZE)
		handle_too_big(qp, reply, pkt);
	else if (err)
		handle_drop(qp, burst.tx.first_psn, pkt->psn + 1, now);
}

static void send_replies(struct weir_qp *qp, struct weir_packet *pkt, u64 now)
{
	struct weir_reply *reply = weir_resp_next_reply(&qp->resp.proto);

	if (reply && now >= qp->resp.defer_until &&
	    weir_task_may_send_here(&qp->resp.task, qp->resp.replying))
		send_burst(qp, reply, pkt, now);
	else if (!reply)
		qp->resp.odp.repeat_seen = false;

	qp->resp.replying = reply && weir_resp_next_reply(&qp->resp.proto);
	if (qp->resp.replying && now < qp->resp.defer_until)
		weir_task_wake_at(&qp->resp.task, qp->resp.defer_until);
}

void weir_responder_send(struct weir_qp *qp, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;
	struct weir_tx tx __uninitialized;
	struct weir_packet pkt;

	lockdep_assert_held(&qp->lock);

	pkt.pkey = WEIR_DEFAULT_PKEY;
	pkt.qpn = qp->remote_qpn;
	pkt.solicited = false;
	pkt.ack_req = false;
	send_replies(qp, &pkt, now);

	if (!weir_resp_take_ack(r, &pkt))
		return;

	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	weir_tx_one(&tx, &pkt);
	if (r->closed)
		weir_qp_fail(qp);
}
