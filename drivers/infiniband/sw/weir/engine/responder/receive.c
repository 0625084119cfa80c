// SPDX-License-Identifier: GPL-2.0
/*
 * The responder's receiving side. A request that is next in sequence is executed. A
 * request that arrives after a lost packet goes to the out-of-order queue. A request that
 * finds a page missing goes to the fault queue, and so do all that arrive behind it.
 */

#include <linux/slab.h>

#include "engine/advice.h"
#include "engine/odp.h"
#include "engine/responder/responder.h"

/* Queued packets expire, or a stray one would be executed when the stream reached its PSN. */
#define OOO_LIFETIME	NSEC_PER_SEC

static void responder_queue_ooo(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;
	enum weir_ooo_result result;

	/* After an RNR NAK, every peer retransmits everything from the refused PSN on. */
	if (!weir_qp_params(qp)->selective || r->rnr_sent) {
		weir_resp_ooo_refused(r);
		return;
	}

	result = weir_ooo_queue_add(&qp->resp.ooo_queue, pkt, r->epsn);
	if (result == WEIR_OOO_REFUSED) {
		weir_qp_count(qp, WEIR_NOT_HELD);
		weir_resp_ooo_refused(r);
		return;
	}

	weir_resp_ooo_queued(r, pkt, result == WEIR_OOO_DUPLICATE);
	qp->resp.ooo_expires = now + OOO_LIFETIME;
}

/* Replies are small and essential, so they are charged even to a cgroup that is at its limit. */
static struct weir_reply *alloc_replies(const struct weir_qp *qp, u32 count)
{
	struct mem_cgroup *old = set_active_memcg(qp->account->memcg);
	struct weir_reply *replies;

	replies = kcalloc(count, sizeof(*replies), GFP_ATOMIC | weir_account_gfp(qp->account));
	set_active_memcg(old);
	return replies;
}

/*
 * Most QPs never serve a READ, and fewer still see one repeated, so the arrays of replies
 * and patches are allocated on first use. Return false if a new request's reply has no
 * room.
 */
static bool responder_reserve_reply(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_resp_state *r = &qp->resp.proto;
	struct weir_reply *replies;

	if ((pkt->psn ^ r->epsn) & WEIR_PSN_MASK) {
		if (r->kept && !r->patches)
			weir_resp_set_patches(r, alloc_replies(qp, WEIR_MAX_PATCHES));
		return true;
	}
	if (r->nr_replies >= qp->resp.max_replies || r->closed)
		return true;

	replies = alloc_replies(qp, qp->resp.max_replies);
	if (!replies)
		return false;
	kfree(weir_resp_grow_replies(r, replies, qp->resp.max_replies));
	return true;
}

/* Record that the peer has retransmitted. If a reply waits for a page, the peer must be told. */
static void responder_note_repeat(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_responder_odp *odp = &qp->resp.odp;

	if (!odp->repeat_seen)
		odp->repeat_psn = weir_psn_expand(pkt->psn, qp->resp.proto.epsn);
	odp->repeat_seen = true;
}

/* Check an RC request's PSN and act on the result. Return false if it must wait for a page. */
static bool responder_process_rc(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;

	if ((weir_packet_flags(pkt) & WEIR_WANTS_REPLY) && !responder_reserve_reply(qp, pkt)) {
		weir_resp_nak(r, weir_responder_not_ready(qp));
		return true;
	}

	switch (weir_resp_check(r, pkt)) {
	case WEIR_RESP_EXECUTE:
		return weir_responder_execute(qp, pkt);
	case WEIR_RESP_INVALID:
		weir_resp_nak(r, weir_responder_reject(qp, WEIR_NAK_INVALID));
		break;
	case WEIR_RESP_DUPLICATE:
		weir_qp_count(qp, WEIR_DUPLICATE_REQUEST);
		if (pkt->opcode == WEIR_OP_READ)
			weir_digests_note_repeat(qp, pkt);
		responder_note_repeat(qp, pkt);
		break;
	case WEIR_RESP_DOUBLE:
		break;
	case WEIR_RESP_GAP:
		weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
		responder_queue_ooo(qp, pkt, now);
		break;
	case WEIR_RESP_CLOSED:
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		/* The replies before the last NAK are still owed. */
		responder_note_repeat(qp, pkt);
		break;
	}
	return true;
}

static bool responder_process_packet(struct weir_qp *qp, const struct weir_packet *pkt,
				     const void *meta, u64 now)
{
	if (weir_qp_is_reliable(qp))
		return responder_process_rc(qp, pkt, now);
	if (weir_resp_check_uc(&qp->resp.proto, pkt))
		return weir_responder_execute(qp, pkt);

	weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
	return true;
}

static void responder_nak_fault(struct weir_qp *qp, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;

	if (!r->rnr_sent || !r->ack_due)
		weir_qp_count(qp, WEIR_FAULT_RNR);
	weir_resp_nak(r, weir_fault_rnr(weir_task_fault_age(&qp->resp.task, now)));
}

/* @pkt has missed a page. Queue it silently, as most faults end before the peer would notice. */
static void responder_wait_for_page(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_responder *resp = &qp->resp;

	resp->odp.nak_next_fault = false;

	/* A peer that has already had an RNR NAK may have no retry left for a timeout. */
	if (!resp->proto.rnr_sent && weir_fault_queue_add(qp, &resp->fault_queue, pkt, NULL, 0))
		return;
	if (weir_qp_is_reliable(qp))
		responder_nak_fault(qp, now);
}

/* Once the peer retransmits, further silence would use up its retries, so send an RNR NAK. */
static void responder_nak_fault_queue(struct weir_qp *qp, u64 now)
{
	weir_fault_queue_clear(qp, &qp->resp.fault_queue);
	responder_nak_fault(qp, now);
}

/*
 * @pkt has arrived while the fault queue is not empty. Return true if @pkt is to be
 * processed at once, which only a retransmission may be. This may empty the fault queue.
 */
static bool responder_bypass_fault_queue(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	const struct weir_resp_state *r = &qp->resp.proto;
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (!weir_qp_is_reliable(qp) || r->closed || weir_psn_before(r->epsn, psn))
		return false;

	responder_note_repeat(qp, pkt);
	if (weir_task_fault_age(&qp->resp.task, now)) {
		responder_nak_fault_queue(qp, now);
		return true;
	}

	/* The fault has just ended. If there is another, the peer will be told then. */
	qp->resp.odp.nak_next_fault = true;
	return psn != r->epsn;
}

void weir_responder_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	struct weir_responder *resp = &qp->resp;

	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_RTR && !resp->established) {
		resp->established = true;
		weir_qp_raise_event(qp, IB_EVENT_COMM_EST);
	}

	weir_resp_note_arrival(&resp->proto, pkt);
	if (!weir_fault_queue_is_empty(&resp->fault_queue) &&
	    !responder_bypass_fault_queue(qp, pkt, now)) {
		weir_fault_queue_add(qp, &resp->fault_queue, pkt, NULL, 0);
		return;
	}

	if (!responder_process_packet(qp, pkt, NULL, now))
		responder_wait_for_page(qp, pkt, now);
}

void weir_responder_input_advice(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_resp_state *r = &qp->resp.proto;
	struct weir_advice advice;

	lockdep_assert_held(&qp->lock);

	if (!weir_advice_input(qp, pkt, r->epsn, &advice) || !weir_qp_gives_advice(qp))
		return;
	if (weir_resp_on_advice(r, &advice))
		weir_advice_accepted(qp, &advice);
	else
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
}

/* Execute the requests that have waited for a page. */
void weir_responder_drain_fault_queue(struct weir_qp *qp, u64 now)
{
	struct weir_responder *resp = &qp->resp;

	if (weir_fault_queue_replay(&resp->task, &resp->fault_queue, responder_process_packet, now))
		return;
	if (resp->odp.nak_next_fault)
		responder_nak_fault_queue(qp, now);
}

static bool responder_may_drain_ooo(const struct weir_qp *qp, u64 now)
{
	const struct weir_responder *resp = &qp->resp;

	return weir_qp_can_receive(qp) && !resp->proto.closed && !resp->proto.rnr_sent &&
	       now < resp->ooo_expires;
}

/* Execute the requests in the out-of-order queue that are now in sequence. */
void weir_responder_drain_ooo_queue(struct weir_qp *qp, u64 now)
{
	struct weir_responder *resp = &qp->resp;
	const struct weir_packet *pkt;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (weir_fault_queue_is_empty(&resp->fault_queue) && responder_may_drain_ooo(qp, now) &&
	       (pkt = weir_ooo_queue_find(&resp->ooo_queue, resp->proto.epsn)) &&
	       weir_resp_may_dequeue(&resp->proto, pkt)) {
		if (!budget--) {
			weir_task_kick(&resp->task);
			return;
		}
		if (!responder_process_rc(qp, pkt, now))
			responder_wait_for_page(qp, pkt, now);
	}
	if (!weir_fault_queue_is_empty(&resp->fault_queue))
		return;

	if (responder_may_drain_ooo(qp, now))
		weir_task_wake_at(&resp->task, resp->ooo_expires);
	else
		weir_ooo_queue_clear(&resp->ooo_queue);
	weir_resp_ooo_drained(&resp->proto, !weir_ooo_queue_is_empty(&resp->ooo_queue));
}
