// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on a QP's bursts: a CPU budget, the priority's transmit queue, and the pacer.
 * This file also closes the loop from a CE mark, through a CNP, to the pacer's rate.
 */

#include "engine/congestion.h"
#include "net/rx.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* The budget of one run, after which other QPs and softirqs get the CPU. */
#define BURST_PACKETS	128
#define BURST_BYTES	SZ_256K

u32 weir_burst_time = WEIR_MAX_BURST_TIME;

static bool qp_reacts_to_cnps(const struct weir_qp *qp)
{
	const struct weir_port *port = &qp->adapter->port;

	return weir_qp_params(qp)->rp_prios & BIT(weir_path_priority(&qp->path, port));
}

/* A NIC starts at line rate, and so do the profiles that model one. UC has no window. */
u32 weir_qp_first_window(const struct weir_qp *qp)
{
	return weir_qp_is_reliable(qp) && weir_qp_params(qp)->profile == WEIR_PROFILE_AUTO ?
	       WEIR_WINDOW_INITIAL : WEIR_WINDOW_BASE;
}

static void qp_update_cc_inputs(struct weir_qp *qp)
{
	const struct weir_port *port = &qp->adapter->port;

	qp->cc.line_rate = READ_ONCE(port->speed) * 1000;
	qp->cc.mtu = qp->mtu_shift ? 1U << qp->mtu_shift : ib_mtu_enum_to_int(READ_ONCE(port->mtu));
	qp->cc.rtt = qp->req.proto.srtt;
	qp->cc.has_window = weir_qp_is_reliable(qp);
}

static void qp_trace_rate_change(const struct weir_qp *qp, u32 old_rate)
{
	if (qp->cc.rate != old_rate)
		trace_weir_rate(qp);
}

static u32 qp_cc_rate(struct weir_qp *qp, u64 now)
{
	u32 old = qp->cc.rate;

	qp_update_cc_inputs(qp);
	if (!old)
		return 0;

	weir_cc_rate(&qp->cc, weir_qp_params(qp), now);
	qp_trace_rate_change(qp, old);
	return qp_reacts_to_cnps(qp) ? qp->cc.rate : 0;
}

/* Return the QP's rate limit in kb/s, or 0 if it has none. */
u32 weir_qp_rate(struct weir_qp *qp, u64 now)
{
	u32 rate = qp_cc_rate(qp, now), cap = weir_path_max_rate(&qp->path, &qp->adapter->port);

	lockdep_assert_held(&qp->lock);

	return min_not_zero(rate, cap);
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
	if (burst->rate) {
		u32 grant = weir_pacer_grant(&qp->pacer, &task->pacer_slot, burst->rate,
					     weir_burst_time, now);

		if (!grant) {
			weir_task_wake_at(task, task->pacer_slot);
			return false;
		}
		burst->tx.max_bytes = min(burst->tx.max_bytes, grant);
	}
	return true;
}

/* Start sending along the QP's path, or return false and run again later. */
bool weir_burst_begin(struct weir_burst *burst, struct weir_task *task, u64 now)
{
	struct weir_qp *qp = task->qp;

	lockdep_assert_held(&qp->lock);

	weir_tx_begin(&burst->tx, &qp->adapter->port, &qp->flow, &qp->path);
	burst->tx.reliable = weir_qp_is_reliable(qp);
	burst->task = task;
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
	u32 old_rate = qp->cc.rate;

	if (burst_txq(burst) && burst->tx.bytes)
		weir_txq_burst_done(&task->txq_sender, burst_txq(burst),
				    weir_burst_is_spent(burst));
	if (burst->tx.offloaded && burst->tx.reliable)
		weir_gso_check_sent(task, &burst->tx);
	if (burst->rate)
		weir_pacer_charge(&qp->pacer, burst->tx.bytes, burst->rate, weir_burst_time, now);
	weir_cc_sent(&qp->cc, weir_qp_params(qp), burst->tx.bytes, now);
	qp_trace_rate_change(qp, old_rate);

	if (!weir_burst_is_spent(burst))
		return err;

	if (burst->rate && qp->pacer.free_at > now) {
		task->pacer_slot = qp->pacer.free_at;
		weir_task_wake_at(task, task->pacer_slot);
	} else {
		weir_task_kick(task);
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

/*
 * A response carried a CE mark. The peer's responder has no RTT to scale its reaction by.
 * Our requester has one, so it also reduces what it asks for.
 */
void weir_response_marked(struct weir_qp *qp, const struct weir_rx *rx,
			  const struct weir_packet *pkt)
{
	lockdep_assert_held(&qp->lock);

	if (pkt->opcode != WEIR_OP_ACK && weir_qp_params(qp)->profile == WEIR_PROFILE_AUTO &&
	    weir_cnp_is_wanted(qp, rx))
		weir_req_ce_marked(&qp->req.proto);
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

	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, path);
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
	u32 old_rate = qp->cc.rate;

	lockdep_assert_held(&qp->lock);

	if (!qp_reacts_to_cnps(qp)) {
		weir_qp_count(qp, WEIR_CNP_IGNORED);
		return;
	}
	weir_qp_count(qp, WEIR_CNP_HANDLED);
	qp->flow.totals.cnp_handled++;
	trace_weir_cnp(qp, false);

	qp_update_cc_inputs(qp);
	weir_cc_cnp(&qp->cc, weir_qp_params(qp), now);
	qp_trace_rate_change(qp, old_rate);

	/* A mark on a READ request says nothing about the path that its responses take. */
	if (weir_qp_params(qp)->profile == WEIR_PROFILE_AUTO && !weir_req_nr_reads(&qp->req.proto))
		weir_req_ce_marked(&qp->req.proto);
}
