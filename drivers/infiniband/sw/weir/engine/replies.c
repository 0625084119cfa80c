// SPDX-License-Identifier: GPL-2.0
/* The responder's sending side: CNPs, READ and atomic responses, and ACKs. */

#include "engine/congestion.h"
#include "engine/connected.h"
#include "engine/paging.h"
#include "engine/train.h"
#include "trace.h"

static void abandon(struct weir_qp *qp, struct weir_reply *reply, u8 syndrome)
{
	weir_receiver_reply_failed(&qp->receiver, reply, syndrome);
	weir_qp_raise(qp, syndrome == WEIR_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_FATAL);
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
	if (!qp->prodded)
		return qp->receiver.ack_due && qp->receiver.nak_sent;
	/* Unless that has just left, an old patch is in its way. */
	if (weir_psn_before(qp->prod_psn, reply->next))
		return !burst->tx.bytes;
	return qp->prod_psn != reply->next;
}

/* The next packet of @reply waits for a page. Return false if the burst must end. */
static bool handle_miss(struct weir_qp *qp, struct weir_burst *burst,
			struct weir_reply *reply, struct weir_packet *pkt, u64 now)
{
	u64 waited = weir_task_waited(&qp->responder, now);

	/* A fault that has only begun may be short. But a repeat must get some answer. */
	if (!waited && (!qp->prodded || burst->tx.bytes))
		return false;

	/* The peer may have this one by now. If not, it will ask again. */
	if (holds_up_others(qp, burst, reply) && weir_reply_skip_repeat(reply)) {
		weir_task_forget_faults(&qp->responder);
		return true;
	}
	if (!qp->prodded)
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
	u32 count = min(weir_reply_train(reply), burst->packets);
	struct weir_cursor cursor __uninitialized;
	struct ib_sge range;
	int sent = 0;

	range.addr = weir_receiver_fill_reply(&qp->receiver, reply, pkt);
	range.length = pkt->payload_len ? reply->length - (range.addr - reply->addr) : 0;
	range.lkey = reply->rkey;

	if (reply->next != reply->high)
		weir_gso_check_repeat(&qp->responder, &burst->tx, pkt->psn, count);

	/* A duplicate was not checked as it came, and rights may have changed. */
	if (!pkt->payload_len || (qp->access & IB_ACCESS_REMOTE_READ)) {
		weir_cursor_open(&cursor, &qp->domain, &range, 1, 0, count * pkt->payload_len,
				 IB_ACCESS_REMOTE_READ);
		sent = weir_train_send(burst, pkt, count, &cursor);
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
		weir_receiver_drop_replies(&qp->receiver);
	else
		weir_receiver_unsend(&qp->receiver, psn, end);
	qp->reply_hold = now + weir_flow_backoff(&qp->flow);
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
	weir_task_kick(&qp->responder);
}

static void send_burst(struct weir_qp *qp, struct weir_reply *reply,
		       struct weir_packet *pkt, u64 now)
{
	struct weir_burst burst __uninitialized;
	int err;

	if (!weir_burst_begin(&burst, &qp->responder, now))
		return;
	qp->receiver.in_reply = true;
	while (reply && send_next(qp, &burst, reply, pkt, now))
		reply = weir_receiver_next_reply(&qp->receiver);
	qp->receiver.in_reply = false;
	qp->prodded = false;

	err = weir_burst_end(&burst, now);
	if (err == -EMSGSIZE)
		handle_too_big(qp, reply, pkt);
	else if (err)
		handle_drop(qp, burst.tx.first_psn, pkt->psn + 1, now);
}

static void send_replies(struct weir_qp *qp, struct weir_packet *pkt, u64 now)
{
	struct weir_reply *reply = weir_receiver_next_reply(&qp->receiver);

	if (reply && now >= qp->reply_hold &&
	    weir_task_may_send_here(&qp->responder, qp->replying))
		send_burst(qp, reply, pkt, now);
	else if (!reply)
		qp->prodded = false;

	qp->replying = reply && weir_receiver_next_reply(&qp->receiver);
	if (qp->replying && now < qp->reply_hold)
		weir_task_wake_at(&qp->responder, qp->reply_hold);
}

void weir_responder_run(struct weir_qp *qp, u64 now)
{
	struct weir_receiver *r = &qp->receiver;
	struct weir_tx tx __uninitialized;
	struct weir_packet pkt;

	lockdep_assert_held(&qp->lock);

	if (weir_notifier_take(&qp->notifier, weir_qp_params(qp), weir_sender_read_rtt(&qp->sender),
			       now))
		weir_cnp_send(qp, &qp->path, qp->remote_qpn);
	weir_task_wake_at(&qp->responder, weir_notifier_wake_time(&qp->notifier));

	if (!weir_backlog_is_empty(&qp->parked_requests))
		weir_responder_resume(qp, now);
	if (!weir_qp_is_reliable(qp))
		return;

	if (r->holding)
		weir_responder_catch_up(qp, now);
	/* A completion may have overrun its CQ. */
	if (!weir_qp_can_receive(qp))
		return;

	pkt.pkey = WEIR_DEFAULT_PKEY;
	pkt.qpn = qp->remote_qpn;
	pkt.solicited = false;
	pkt.ack_req = false;
	send_replies(qp, &pkt, now);

	if (!weir_receiver_take_ack(r, &pkt))
		return;

	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	weir_tx_one(&tx, &pkt);
	if (r->closed)
		weir_qp_fail(qp);
}
