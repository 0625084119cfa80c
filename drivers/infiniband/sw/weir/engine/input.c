// SPDX-License-Identifier: GPL-2.0
/*
 * Dispatches received packets to QPs. A QP stays locked for all of its consecutive packets
 * and sends only afterwards, so a batch costs one lookup and one ACK.
 */

#include "engine/congestion.h"
#include "engine/multicast.h"
#include "net/rx.h"

#define PKEY_BASE	0x7fff	/* all but the membership bit */

/* Which of the QP's tasks have something new to act on */
#define RUN_REQUESTER	BIT(0)
#define RUN_RESPONDER	BIT(1)

static bool rx_is_from_peer(const struct weir_qp *qp, const struct weir_rx *rx)
{
	const struct weir_source *ours = &qp->path.source;
	const struct weir_source *to = &rx->gid->source;

	return ipv6_addr_equal(&rx->saddr, &qp->path.daddr) &&
	       ipv6_addr_equal(&to->addr, &ours->addr) &&
	       to->net_cookie == ours->net_cookie &&
	       weir_same_vrf(rx->net, to->ifindex, ours->ifindex);
}

static bool packet_matches_qp(const struct weir_qp *qp, const struct weir_rx *rx,
			      const struct weir_packet *pkt)
{
	u8 transport = pkt->opcode & WEIR_TRANSPORT_MASK;

	if (weir_packet_flags(pkt) & WEIR_IS_ADVICE)
		transport = WEIR_TRANSPORT_RC;
	if (weir_qp_is_datagram(qp))
		return transport == WEIR_TRANSPORT_UD;
	return transport == (weir_qp_is_reliable(qp) ? WEIR_TRANSPORT_RC : WEIR_TRANSPORT_UC) &&
	       rx_is_from_peer(qp, rx);
}

/* A UD QP's peer is its last destination. QP1 serves all peers, so it is never slowed. */
static void qp_receive_cnp(struct weir_qp *qp, const struct weir_rx *rx, u64 now)
{
	if (qp->qpn != WEIR_GSI_QPN && weir_cc_is_started(&qp->congestion) &&
	    rx_is_from_peer(qp, rx))
		weir_cnp_input(qp, now);
	else
		weir_qp_count(qp, WEIR_CNP_IGNORED);
}

/* Return the RUN_ flags of the tasks that must run because of @pkt. */
static unsigned int qp_receive_packet(struct weir_qp *qp, const struct weir_rx *rx,
				      const struct weir_packet *pkt, u64 now)
{
	if ((pkt->pkey & PKEY_BASE) != (WEIR_DEFAULT_PKEY & PKEY_BASE)) {
		weir_qp_count(qp, WEIR_RX_BAD_KEY);
		return 0;
	}
	if (pkt->opcode == WEIR_OP_CNP) {
		qp_receive_cnp(qp, rx, now);
		return 0;
	}
	if (!weir_qp_can_receive(qp) || !packet_matches_qp(qp, rx, pkt)) {
		weir_qp_count(qp, WEIR_RX_UNEXPECTED);
		return 0;
	}

	if (pkt->opcode == WEIR_OP_RESPONDER_ADVICE) {
		weir_requester_input_advice(qp, pkt, now);
		return RUN_REQUESTER;
	}
	if (pkt->opcode == WEIR_OP_REQUESTER_ADVICE) {
		weir_responder_input_advice(qp, pkt);
		return RUN_RESPONDER;
	}

	if (rx->congested)
		weir_qp_count(qp, WEIR_ECN_MARKED);
	if (weir_qp_is_datagram(qp)) {
		weir_responder_input_ud(qp, rx, pkt, now);
		return 0;
	}

	if (rx->congested)
		weir_mark_input(qp, rx, pkt, now);
	if (!(weir_packet_flags(pkt) & WEIR_IS_RESPONSE)) {
		weir_responder_input(qp, pkt, now);
		return RUN_RESPONDER;
	}
	weir_requester_input(qp, pkt, now);
	return RUN_REQUESTER | (rx->congested ? RUN_RESPONDER : 0);
}

/* Receive the run of middle packets, if any, that follows a packet for the task in @run. */
static void qp_receive_middles(struct weir_qp *qp, struct weir_rx *rx, unsigned int run, u64 now)
{
	u32 count = weir_rx_middles(rx, 1U << qp->mtu_shift);

	if (!count || rx->congested)
		return;
	if (run == RUN_RESPONDER)
		weir_responder_input_middles(qp, rx, count);
	else if (run == RUN_REQUESTER)
		weir_requester_input_middles(qp, rx, count, now);
}

/*
 * A batch has arrived. Are more probably right behind, so that one ACK can cover them all?
 * They are in the middle of a message, and in a stream of messages. The ACK of a lone
 * message must not wait, since the program that it wakes may hold the CPU for long.
 */
static bool ack_may_wait(struct weir_responder *resp, u32 old_msn, u64 now)
{
	u64 last = resp->last_message_at;

	if (!weir_resp_owes_only_ack(&resp->proto))
		return false;
	if (resp->proto.msn == old_msn)
		return resp->proto.message;

	resp->last_message_at = now;
	return now - last < weir_burst_time / 4;
}

/* The task's worker may starve, and its timer may have fired since it yielded. */
static bool task_is_put_off(struct weir_task *task, u64 now)
{
	if (!weir_task_yields(task, now))
		return false;

	weir_task_wake_at(task, task->yields_until);
	return true;
}

/*
 * Run the tasks in @run, or defer them until this CPU has received its pending packets.
 *
 * A requester whose window is full can wait: it loses nothing if the window opens in
 * larger steps. And a task that has yielded to the scheduler runs only to send a CNP.
 */
static void qp_run_tasks(struct weir_qp *qp, const struct weir_rx *rx, unsigned int run,
			 u32 old_msn, u64 now)
{
	bool batch = weir_rx_is_batch(rx) && !rx->congested;

	if (run & RUN_RESPONDER && (rx->congested || !task_is_put_off(&qp->resp.task, now))) {
		if (batch && ack_may_wait(&qp->resp, old_msn, now))
			weir_task_defer(&qp->resp.task, qp->resp.replying);
		else
			qp->resp.task.run(qp, now);
	}
	if (run & RUN_REQUESTER && !task_is_put_off(&qp->req.task, now)) {
		if ((batch || work_pending(&qp->req.task.work)) &&
		    weir_req_window_is_full(&qp->req.proto))
			weir_task_defer(&qp->req.task, true);
		else
			qp->req.task.run(qp, now);
	}
}

/*
 * Receive @pkt and the packets for @qp that follow it. Return true if @pkt then holds a
 * packet for another QP.
 */
static bool qp_receive_packets(struct weir_qp *qp, struct weir_rx *rx, struct weir_packet *pkt)
{
	unsigned int run = 0;
	bool more;
	u64 now;
	u32 msn;

	spin_lock(&qp->lock);
	msn = qp->resp.proto.msn;
	now = ktime_get_ns();
	do {
		unsigned int task;

		weir_rx_count_for_flow(rx, 1, &qp->flow);
		task = qp_receive_packet(qp, rx, pkt, now);
		qp_receive_middles(qp, rx, task, now);
		run |= task;
		more = weir_rx_next(rx, pkt);
	} while (more && pkt->qpn == qp->qpn);

	if (run)
		rx->connected = true;
	qp_run_tasks(qp, rx, run, msn, now);
	spin_unlock(&qp->lock);
	return more;
}

/* Every QP of the group gets a copy. */
static void adapter_receive_multicast(struct weir_port *port, struct weir_rx *rx)
{
	const struct weir_group *group = rx->gid->group;
	const struct weir_member *member;
	struct weir_packet pkt;

	while (weir_rx_next(rx, &pkt)) {
		if (pkt.qpn != IB_MULTICAST_QPN) {
			weir_count(port, WEIR_RX_NO_QP);
			continue;
		}
		list_for_each_entry_rcu(member, &group->members, node) {
			spin_lock(&member->qp->lock);
			qp_receive_packet(member->qp, rx, &pkt, ktime_get_ns());
			spin_unlock(&member->qp->lock);
		}
	}
}

void weir_adapter_receive(struct weir_port *port, struct weir_rx *rx)
{
	struct weir_adapter *adapter = container_of(port, struct weir_adapter, port);
	struct weir_packet pkt;
	bool more;

	if (rx->gid->group) {
		adapter_receive_multicast(port, rx);
		return;
	}

	more = weir_rx_next(rx, &pkt);
	while (more) {
		struct weir_qp *qp = weir_qpn_find(adapter, rx, pkt.qpn);

		if (qp) {
			more = qp_receive_packets(qp, rx, &pkt);
		} else {
			weir_count(port, WEIR_RX_NO_QP);
			more = weir_rx_next(rx, &pkt);
		}
	}
}
