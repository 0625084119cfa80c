// SPDX-License-Identifier: GPL-2.0
/* The responder's sending side: READ and atomic responses, advice and ACKs. */

#include "engine/advice.h"
#include "engine/congestion.h"
#include "engine/odp.h"
#include "engine/payload.h"
#include "engine/responder/responder.h"
#include "trace.h"

static void responder_fail_reply(struct weir_qp *qp, struct weir_reply *reply, u8 syndrome)
{
	weir_resp_reply_failed(&qp->resp.proto, reply, syndrome);
	weir_qp_raise_event(qp, syndrome == WEIR_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR :
							      IB_EVENT_QP_FATAL);
}

/* The memory that @reply reads is not accessible. Return false if the burst must end. */
static bool reply_handle_access_error(struct weir_qp *qp, struct weir_burst *burst,
				      struct weir_reply *reply, struct weir_packet *pkt)
{
	if (!weir_reply_refuse_repeat(reply, WEIR_NAK_ACCESS, pkt)) {
		responder_fail_reply(qp, reply, WEIR_NAK_ACCESS);
		return true;
	}

	if (!weir_tx_reserve(&burst->tx, pkt))
		return false;
	weir_tx_commit(&burst->tx);
	burst->packets--;
	return !weir_burst_is_spent(burst);
}

/* Is the peer waiting for something other than the next packet of @reply? */
static bool reply_blocks_peer(const struct weir_qp *qp, const struct weir_burst *burst,
			      const struct weir_reply *reply)
{
	const struct weir_responder *resp = &qp->resp;

	if (!resp->odp.repeat_seen)
		return resp->proto.ack_due && resp->proto.nak_sent;
	/*
	 * The peer wants an earlier PSN. Unless this burst has just sent that PSN, an old
	 * patch is blocking it.
	 */
	if (weir_psn_before(resp->odp.repeat_psn, reply->next))
		return !burst->tx.bytes;
	return resp->odp.repeat_psn != reply->next;
}

/* The next packet of @reply waits for a page. Return false if the burst must end. */
static bool reply_handle_missing_page(struct weir_qp *qp, struct weir_burst *burst,
				      struct weir_reply *reply, struct weir_packet *pkt, u64 now)
{
	struct weir_responder *resp = &qp->resp;
	u64 waited = weir_task_fault_age(&resp->task, now);

	/* A new fault may be short, so wait. But a retransmitted request needs some answer. */
	if (!waited && (!resp->odp.repeat_seen || burst->tx.bytes))
		return false;

	/* Skip packets that were sent before. If the peer lacks them, it will ask again. */
	if (reply_blocks_peer(qp, burst, reply) && weir_reply_skip_repeat(reply)) {
		weir_task_forget_faults(&resp->task);
		return true;
	}
	if (!resp->odp.repeat_seen)
		return false;

	weir_qp_count(qp, WEIR_FAULT_RNR);
	weir_reply_nak(reply, weir_fault_rnr(waited), pkt);
	if (weir_tx_reserve(&burst->tx, pkt))
		weir_tx_commit(&burst->tx);
	return false;
}

/*
 * Send the next packet of @reply, or a run of middle packets. @pkt is left with the last
 * PSN that was tried. Return false if the burst must end.
 */
static bool responder_send_next(struct weir_qp *qp, struct weir_burst *burst,
				struct weir_reply *reply, struct weir_packet *pkt, u64 now)
{
	struct weir_responder *resp = &qp->resp;
	u32 count = min(weir_reply_run_length(reply), burst->packets);
	struct weir_cursor cursor __uninitialized;
	struct ib_sge range;
	int sent = 0;

	range.addr = weir_resp_fill_reply(&resp->proto, reply, pkt);
	range.length = pkt->payload_len ? reply->length - (range.addr - reply->addr) : 0;
	range.lkey = reply->rkey;

	if (burst->sprays)
		count = weir_spray_packets(qp, &burst->tx, pkt->psn, count,
					   reply->next != reply->high);
	if (resp->proto.advisor.peer_listens)
		burst->reply = reply;
	if (reply->next != reply->high)
		weir_gso_check_repeat(&resp->task, &burst->tx, pkt->psn, count);

	/* A duplicate READ was not checked on arrival, and the QP's rights may have changed. */
	if (!pkt->payload_len || (resp->access & IB_ACCESS_REMOTE_READ)) {
		weir_cursor_open(&cursor, &qp->mem_ctx, &range, 1, 0, count * pkt->payload_len,
				 IB_ACCESS_REMOTE_READ);
		sent = weir_payload_send(burst, pkt, count, &cursor);
	}
	if (sent == -EAGAIN)
		return reply_handle_missing_page(qp, burst, reply, pkt, now);
	if (sent <= 0)
		return !burst->tx.err && reply_handle_access_error(qp, burst, reply, pkt);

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
 * Responses that our own host has dropped are retransmitted after a pause, which is much
 * cheaper than waiting for the peer to notice. The peer may be gone, though, so give up
 * once the flow is stuck.
 */
static void reply_handle_local_drop(struct weir_qp *qp, u32 psn, u32 end, u64 now)
{
	struct weir_responder *resp = &qp->resp;

	if (weir_flow_is_stuck(&qp->flow))
		weir_resp_drop_replies(&resp->proto);
	else
		weir_resp_rewind_replies(&resp->proto, psn, end);
	resp->defer_until = now + weir_flow_backoff(&qp->flow);
}

static void reply_handle_too_big(struct weir_qp *qp, struct weir_reply *reply,
				 struct weir_packet *pkt)
{
	struct weir_tx tx;

	if (weir_reply_refuse_repeat(reply, WEIR_NAK_OPERATIONAL, pkt)) {
		weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
		weir_tx_one(&tx, pkt);
	} else {
		responder_fail_reply(qp, reply, WEIR_NAK_OPERATIONAL);
	}
	weir_task_kick(&qp->resp.task);
}

static void responder_send_burst(struct weir_qp *qp, struct weir_reply *reply,
				 struct weir_packet *pkt, u64 now)
{
	struct weir_responder *resp = &qp->resp;
	struct weir_burst burst __uninitialized;
	int err;

	if (!weir_burst_begin(&burst, &resp->task, &resp->proto.advisor, now))
		return;
	resp->reading_reply = true;
	while (reply && responder_send_next(qp, &burst, reply, pkt, now))
		reply = weir_resp_next_reply(&resp->proto);
	resp->reading_reply = false;
	resp->odp.repeat_seen = false;

	err = weir_burst_end(&burst, now);
	if (err == -EMSGSIZE)
		reply_handle_too_big(qp, reply, pkt);
	else if (err)
		reply_handle_local_drop(qp, burst.tx.first_psn, pkt->psn + 1, now);
}

static void responder_send_replies(struct weir_qp *qp, struct weir_packet *pkt, u64 now)
{
	struct weir_responder *resp = &qp->resp;
	struct weir_reply *reply = weir_resp_next_reply(&resp->proto);

	if (reply && now >= resp->defer_until &&
	    weir_task_may_send_here(&resp->task, resp->replying))
		responder_send_burst(qp, reply, pkt, now);
	else if (!reply)
		resp->odp.repeat_seen = false;

	resp->replying = reply && weir_resp_next_reply(&resp->proto);
	if (resp->replying && now < resp->defer_until)
		weir_task_wake_at(&resp->task, resp->defer_until);
}

static noinline void responder_send_advice(struct weir_qp *qp)
{
	struct weir_advice advice;

	if (!weir_qp_gives_advice(qp)) {
		weir_advisor_cancel(&qp->resp.proto.advisor);
		return;
	}

	weir_resp_take_advice(&qp->resp.proto, &advice);
	weir_advice_send(qp, WEIR_OP_RESPONDER_ADVICE, &advice);
}

/* Send the responses that are owed, and then the advice and the ACK or NAK that are due. */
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
	responder_send_replies(qp, &pkt, now);

	/* A SACK goes first, or the peer would go back for the NAK. */
	if (r->advisor.due)
		responder_send_advice(qp);
	if (!weir_resp_take_ack(r, &pkt))
		return;

	weir_tx_begin_feedback(qp, &tx, &qp->path);
	weir_tx_one(&tx, &pkt);
	if (r->closed)
		weir_qp_fail(qp);
}
