// SPDX-License-Identifier: GPL-2.0
/*
 * The responder's receiving side. A request that is next in sequence is executed. One
 * that is ahead of a lost packet goes to the out-of-order queue, and one that finds a
 * page missing goes to the fault queue, with all that arrive behind it.
 */

#include <linux/slab.h>

#include "engine/odp.h"

/* A stray packet from the future must not wait for a stream to reach its PSN. */
#define EARLY_LIFE	NSEC_PER_SEC

static void hold(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;

	/* After an RNR NAK, every peer sends it all again. */
	if (!weir_qp_params(qp)->selective || r->rnr_sent)
		return;

	if (weir_ooo_queue_add(&qp->resp.ooo_queue, pkt, r->epsn)) {
		weir_resp_ooo_queued(r);
		qp->resp.ooo_expires = now + EARLY_LIFE;
	} else {
		weir_qp_count(qp, WEIR_NOT_HELD);
	}
}

/* They are few, and needed, so a cgroup that is full pays for them all the same. */
static struct weir_reply *alloc_replies(const struct weir_qp *qp, u32 count)
{
	struct mem_cgroup *old = set_active_memcg(qp->account->memcg);
	struct weir_reply *replies;

	replies = kcalloc(count, sizeof(*replies), GFP_ATOMIC | weir_account_gfp(qp->account));
	set_active_memcg(old);
	return replies;
}

/* Most QPs never serve a READ, and fewer still repeat one, so these come late. */
static bool provide_for_reply(struct weir_qp *qp, const struct weir_packet *pkt)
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

/* If a reply is waiting for a page, the peer must be told so. */
static void prod(struct weir_qp *qp, const struct weir_packet *pkt)
{
	if (!qp->resp.odp.repeat_seen)
		qp->resp.odp.repeat_psn = weir_psn_expand(pkt->psn, qp->resp.proto.epsn);
	qp->resp.odp.repeat_seen = true;
}

/* Return false if it must wait for a page. */
static bool take_request(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;

	if ((weir_packet_flags(pkt) & WEIR_WANTS_REPLY) && !provide_for_reply(qp, pkt)) {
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
		prod(qp, pkt);
		break;
	case WEIR_RESP_GAP:
		weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
		hold(qp, pkt, now);
		break;
	case WEIR_RESP_CLOSED:
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		/* The replies before the last NAK are still owed. */
		prod(qp, pkt);
		break;
	}
	return true;
}

static bool take(struct weir_qp *qp, const struct weir_packet *pkt, const void *note, u64 now)
{
	if (weir_qp_is_reliable(qp))
		return take_request(qp, pkt, now);
	if (weir_resp_check_uc(&qp->resp.proto, pkt))
		return weir_responder_execute(qp, pkt);

	weir_qp_count(qp, WEIR_OUT_OF_SEQUENCE);
	return true;
}

static void refuse_for_now(struct weir_qp *qp, u64 now)
{
	struct weir_resp_state *r = &qp->resp.proto;

	if (!r->rnr_sent || !r->ack_due)
		weir_qp_count(qp, WEIR_FAULT_RNR);
	weir_resp_nak(r, weir_fault_rnr(weir_task_fault_age(&qp->resp.task, now)));
}

/* @pkt has missed a page. Most faults are over before the peer would notice. */
static void park(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	qp->resp.odp.nak_next_fault = false;

	/* One that has had an RNR NAK may have no retry left for silence. */
	if (!qp->resp.proto.rnr_sent && weir_fault_queue_add(qp, &qp->resp.fault_queue, pkt, NULL, 0))
		return;
	if (weir_qp_is_reliable(qp))
		refuse_for_now(qp, now);
}

/* Once the peer repeats itself, more silence would use up its retries. */
static void refuse_parked(struct weir_qp *qp, u64 now)
{
	weir_fault_queue_clear(qp, &qp->resp.fault_queue);
	refuse_for_now(qp, now);
}

/* @pkt has come while others are parked. Only a repeat need not wait behind them. */
static bool may_overtake(struct weir_qp *qp, const struct weir_packet *pkt, u64 now)
{
	const struct weir_resp_state *r = &qp->resp.proto;
	u32 psn = weir_psn_expand(pkt->psn, r->epsn);

	if (!weir_qp_is_reliable(qp) || r->closed || weir_psn_before(r->epsn, psn))
		return false;

	prod(qp, pkt);
	if (weir_task_fault_age(&qp->resp.task, now)) {
		refuse_parked(qp, now);
		return true;
	}

	/* The fault has just ended. If there is another, the peer will be told then. */
	qp->resp.odp.nak_next_fault = true;
	return psn != r->epsn;
}

void weir_responder_input(struct weir_qp *qp, const struct weir_packet *pkt,
			  u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_RTR && !qp->resp.established) {
		qp->resp.established = true;
		weir_qp_raise_event(qp, IB_EVENT_COMM_EST);
	}

	if (!weir_fault_queue_is_empty(&qp->resp.fault_queue) && !may_overtake(qp, pkt, now)) {
		weir_fault_queue_add(qp, &qp->resp.fault_queue, pkt, NULL, 0);
		return;
	}

	if (!take(qp, pkt, NULL, now))
		park(qp, pkt, now);
}

/* Execute the requests that have waited for a page. */
void weir_responder_drain_fault_queue(struct weir_qp *qp, u64 now)
{
	if (!weir_fault_queue_replay(&qp->resp.task, &qp->resp.fault_queue, take, now) && qp->resp.odp.nak_next_fault)
		refuse_parked(qp, now);
}

static bool can_go_on(const struct weir_qp *qp, u64 now)
{
	return weir_qp_can_receive(qp) && !qp->resp.proto.closed && !qp->resp.proto.rnr_sent &&
	       now < qp->resp.ooo_expires;
}

/* Execute the held requests whose turn has come. */
void weir_responder_drain_ooo_queue(struct weir_qp *qp, u64 now)
{
	struct weir_ooo_queue *early = &qp->resp.ooo_queue;
	struct weir_resp_state *r = &qp->resp.proto;
	const struct weir_packet *pkt;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (weir_fault_queue_is_empty(&qp->resp.fault_queue) && can_go_on(qp, now) &&
	       (pkt = weir_ooo_queue_find(early, r->epsn))) {
		if (!budget--) {
			weir_task_kick(&qp->resp.task);
			return;
		}
		if (!take_request(qp, pkt, now))
			park(qp, pkt, now);
	}
	if (!weir_fault_queue_is_empty(&qp->resp.fault_queue))
		return;

	if (can_go_on(qp, now))
		weir_task_wake_at(&qp->resp.task, qp->resp.ooo_expires);
	else
		weir_ooo_queue_clear(early);
	weir_resp_ooo_drained(r, !weir_ooo_queue_is_empty(early));
}
