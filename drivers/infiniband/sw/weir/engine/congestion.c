// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on a QP's bursts: a CPU budget, the priority's transmit queue, and the pacer.
 * This file also closes the loop from a CE mark, through a CNP, to the algorithm.
 */

#include "engine/advice.h"
#include "engine/congestion.h"
#include "net/rx.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* The budget of one run, after which other QPs and softirqs get the CPU. */
#define BURST_PACKETS	128
#define BURST_BYTES	SZ_256K

static bool qp_reacts_to_cnps(const struct weir_qp *qp)
{
	const struct weir_port *port = &qp->adapter->port;

	return weir_qp_params(qp)->rp_prios & BIT(weir_path_priority(&qp->path, port));
}

/* Return the QP's flow, with what it knows of the QP and the port brought up to date. */
static __always_inline struct weir_cc_flow *qp_cc_flow(struct weir_qp *qp)
{
	const struct weir_port *port = &qp->adapter->port;
	struct weir_cc *cc = &qp->congestion.cc;

	lockdep_assert_held(&qp->lock);

	cc->line_rate = READ_ONCE(port->speed) * 1000;
	cc->mtu = qp->mtu_shift ? 1U << qp->mtu_shift : ib_mtu_enum_to_int(READ_ONCE(port->mtu));
	cc->ecn = qp_reacts_to_cnps(qp);
	return &qp->congestion;
}

/* The QP has reached RTR, so it knows its MTU, and may have to send responses. */
void weir_qp_start_cc(struct weir_qp *qp, u64 now)
{
	qp->congestion.cc.reliable = weir_qp_is_reliable(qp);
	weir_cc_start(qp_cc_flow(qp), &qp->adapter->port.settings, weir_burst_time, now);
	weir_qp_start_spray(qp, now);
}

static u32 figure_by_name(const struct weir_cc_ops *ops, const u32 *values, const char *name)
{
	int i;

	for (i = 0; ops->figures && ops->figures[i]; i++)
		if (!strcmp(ops->figures[i], name))
			return values[i];
	return 0;
}

/* Any event may have changed the rate, but it matters only once the QP sends. */
static void qp_trace_rate(struct weir_qp *qp, u64 now)
{
	u32 values[WEIR_CC_MAX_FIGURES];
	const struct weir_cc_ops *ops;

	if (qp->traced_rate == qp->congestion.cc.rate)
		return;

	qp->traced_rate = qp->congestion.cc.rate;
	ops = weir_cc_read_figures(&qp->congestion, values, now);
	trace_weir_rate(qp, figure_by_name(ops, values, "target_kbps"),
			figure_by_name(ops, values, "alpha"));
}

/* Return the QP's rate limit in kb/s, or 0 if it has none. */
u32 weir_qp_rate(struct weir_qp *qp, u64 now)
{
	/* QP1 serves all peers, so no algorithm may slow it. */
	u32 rate = qp->qpn == WEIR_GSI_QPN ? 0 : weir_cc_rate(qp_cc_flow(qp), now);

	if (trace_weir_rate_enabled())
		qp_trace_rate(qp, now);
	return min_not_zero(rate, weir_path_max_rate(&qp->path, &qp->adapter->port));
}

/* QP1 serves every priority, so it waits for no priority's transmit queue. */
static struct weir_prio_txq *burst_txq(const struct weir_burst *burst)
{
	return burst->task->qp->qpn == WEIR_GSI_QPN ? NULL : weir_tx_txq(&burst->tx);
}

/* Set the burst's limits. If it must wait, have the task run again and return false. */
static bool burst_set_limits(struct weir_burst *burst, u64 now)
{
	struct weir_prio_txq *txq = burst_txq(burst);
	struct weir_task *task = burst->task;
	struct weir_qp *qp = task->qp;

	if (txq && !weir_txq_may_send(&task->txq_sender, txq))
		return false;

	burst->packets = BURST_PACKETS;
	burst->tx.max_bytes = min_t(u32, txq ? weir_txq_burst_limit(txq, 0) : U32_MAX, BURST_BYTES);
	burst->rate = weir_qp_rate(qp, now);
	if (!burst->rate)
		return true;

	/* The requester and the responder share the rate. */
	if (!weir_pacer_take_turn(&qp->congestion.rate_pacer, &task->pacer_slot, now)) {
		weir_task_wake_at(task, task->pacer_slot);
		return false;
	}
	burst->tx.max_bytes = min(burst->tx.max_bytes,
				  weir_cc_burst_bytes(&qp->congestion, burst->rate));
	return true;
}

/* Start sending along the QP's path, or return false and run again later. */
bool weir_burst_begin(struct weir_burst *burst, struct weir_task *task,
		      struct weir_advisor *advisor, u64 now)
{
	struct weir_qp *qp = task->qp;

	lockdep_assert_held(&qp->lock);

	weir_tx_begin(&burst->tx, &qp->adapter->port, &qp->flow, &qp->path);
	burst->tx.reliable = weir_qp_is_reliable(qp);
	burst->task = task;
	burst->advisor = advisor;
	burst->sprays = weir_qp_sprays(qp, advisor);
	burst->reply = NULL;
	/* The window also covers the responses that the peer sprays. */
	if (task == &qp->req.task)
		qp->congestion.cc.spraying = burst->sprays || advisor->peer_sprays;
	if (burst_set_limits(burst, now))
		return true;

	weir_tx_end(&burst->tx);
	return false;
}

/* Return the result of weir_tx_end(). If the burst was used up, schedule the task again. */
int weir_burst_end(struct weir_burst *burst, u64 now)
{
	struct weir_task *task = burst->task;
	struct weir_qp *qp = task->qp;
	int err = weir_tx_end(&burst->tx);

	if (burst_txq(burst) && burst->tx.bytes)
		weir_txq_burst_done(&task->txq_sender, burst_txq(burst),
				    weir_burst_is_spent(burst));
	if (burst->tx.offloaded && burst->tx.reliable)
		weir_gso_check_sent(task, &burst->tx);
	if (weir_qp_wants_spray(qp))
		weir_advisor_ask_to_spray(burst->advisor, BURST_PACKETS - burst->packets);
	weir_cc_burst_sent(&qp->congestion, burst->tx.bytes, burst->rate,
			   burst->tx.reliable && task == &qp->req.task, now);

	if (!weir_burst_is_spent(burst))
		return err;

	if (burst->rate && qp->congestion.rate_pacer.free_at > now) {
		task->pacer_slot = qp->congestion.rate_pacer.free_at;
		weir_task_wake_at(task, task->pacer_slot);
	} else {
		weir_task_yield(task, now);
	}
	return err;
}

/* Does @rx carry a CE mark, on a priority for which CNPs are enabled? */
bool weir_cnp_is_wanted(const struct weir_qp *qp, const struct weir_rx *rx)
{
	const struct weir_port *port = &qp->adapter->port;

	return rx->congested && weir_qp_params(qp)->np_prios &
	       BIT(weir_priority(&port->priorities, ipv6_addr_v4mapped(&rx->saddr),
				 rx->traffic_class, qp->path.sl));
}

/* @pkt has come to a connected QP with a CE mark. Note whether it calls for a CNP. */
void weir_mark_input(struct weir_qp *qp, const struct weir_rx *rx, const struct weir_packet *pkt,
		     u64 now)
{
	bool is_data_response = weir_packet_flags(pkt) & WEIR_IS_RESPONSE &&
				pkt->opcode != WEIR_OP_ACK;

	lockdep_assert_held(&qp->lock);

	if (is_data_response)
		weir_advisor_report_slow(&qp->req.proto.advisor, pkt->psn);
	else if (pkt->opcode != WEIR_OP_ACK)
		weir_advisor_report_slow(&qp->resp.proto.advisor, pkt->psn);

	if (weir_cnp_is_wanted(qp, rx) &&
	    (!is_data_response || weir_cc_marked(qp_cc_flow(qp), now)))
		qp->resp.notifier.marked = true;
}

/* Tell QP @qpn at the end of @path to slow down. CNPs are never paced. */
void weir_cnp_send(struct weir_qp *qp, const struct weir_path *path, u32 qpn)
{
	const struct weir_cc_params *p = weir_qp_params(qp);
	struct weir_packet cnp = {
		.opcode	= WEIR_OP_CNP,
		.pkey	= WEIR_DEFAULT_PKEY,
		.qpn	= qpn,
	};
	struct weir_tx tx;

	lockdep_assert_held(&qp->lock);

	weir_tx_begin_feedback(qp, &tx, path);
	weir_tx_set_class(&tx, p->np_cnp_dscp << WEIR_DSCP_SHIFT, 0);
	if (p->np_cnp_prio_mode)
		weir_tx_set_priority(&tx, p->np_cnp_prio);
	if (weir_tx_one(&tx, &cnp))
		return;

	weir_qp_count(qp, WEIR_CNP_SENT);
	qp->flow.totals.cnp_sent++;
	trace_weir_cnp(qp, true);
}

void weir_cnp_input(struct weir_qp *qp, u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (!qp_reacts_to_cnps(qp)) {
		weir_qp_count(qp, WEIR_CNP_IGNORED);
		return;
	}
	weir_qp_count(qp, WEIR_CNP_HANDLED);
	qp->flow.totals.cnp_handled++;
	trace_weir_cnp(qp, false);

	weir_cc_cnp(qp_cc_flow(qp), now);
	if (trace_weir_rate_enabled())
		qp_trace_rate(qp, now);
}
