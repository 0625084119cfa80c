// SPDX-License-Identifier: GPL-2.0
/*
 * The engine's part in a device's removal: calling the roll, dismissing the QPs,
 * and ending the connections that are being made.
 *
 * Which kernel consumers can still reach their peers? An idle QP would not find
 * out by itself. But any responder acknowledges a duplicate without executing it,
 * so an empty WRITE with an old PSN asks the question and changes nothing.
 */

#include <linux/delay.h>
#include <linux/rcupdate_wait.h>

#include "engine/qp.h"
#include "engine/removal.h"

/* Calls come at doubling intervals, for a second in all. */
#define FIRST_WAIT_MS	8
#define CALLS		7

#define POLL_MS		20

static void call(struct weir_qp *qp)
{
	struct weir_packet pkt = {
		.opcode		= WEIR_OP_WRITE_ONLY,
		.ack_req	= true,
		.pkey		= WEIR_DEFAULT_PKEY,
		.qpn		= qp->remote_qpn,
		.psn		= qp->req.proto.snd_una - 1,
	};
	struct weir_tx tx;

	qp->unanswered = true;
	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	weir_tx_one(&tx, &pkt);
}

static void give_up(struct weir_qp *qp)
{
	weir_qp_set_state(qp, IB_QPS_ERR);
	weir_qp_raise_event(qp, IB_EVENT_QP_FATAL);
}

static bool is_connected(const struct weir_qp *qp)
{
	return weir_qp_can_send(qp) && weir_qp_is_reliable(qp) && qp->mem_ctx.kernel;
}

static bool is_silent(const struct weir_qp *qp)
{
	return is_connected(qp) && qp->unanswered;
}

static bool is_connecting(const struct weir_qp *qp)
{
	return qp->state == IB_QPS_INIT && weir_qp_is_reliable(qp) && qp->mem_ctx.kernel;
}

static bool is_gsi(const struct weir_qp *qp)
{
	return qp->qpn == WEIR_GSI_QPN;
}

static void mute(struct weir_qp *qp)
{
	WRITE_ONCE(qp->muted, true);
}

/* Count the QPs that are @chosen, and do @act to them, if there is one. */
static unsigned int visit(struct weir_adapter *adapter, bool (*chosen)(const struct weir_qp *qp),
			  void (*act)(struct weir_qp *qp))
{
	unsigned int count = 0;
	unsigned long qpn;
	struct weir_qp *qp;

	rcu_read_lock();
	xa_for_each(&adapter->qps.objects, qpn, qp) {
		weir_qp_lock(qp);
		if (chosen(qp)) {
			count++;
			if (act)
				act(qp);
		}
		weir_qp_unlock(qp);
		cond_resched_rcu();
	}
	rcu_read_unlock();
	return count;
}

/* Fail the QPs whose peers are silent, and return how many. Sleeps. */
unsigned int weir_roll_call(struct weir_adapter *adapter)
{
	int n;

	for (n = 0; n < CALLS; n++) {
		if (!visit(adapter, n ? is_silent : is_connected, call))
			return 0;
		msleep(FIRST_WAIT_MS << n);
	}
	return visit(adapter, is_silent, give_up);
}

/* Likewise, but whatever their peers say. */
unsigned int weir_dismiss_all(struct weir_adapter *adapter)
{
	return visit(adapter, is_connected, give_up);
}

/* Return false if a kernel consumer is still connecting after @timeout. Sleeps. */
bool weir_await_connections(struct weir_adapter *adapter, unsigned long timeout)
{
	unsigned long deadline = jiffies + timeout;

	while (visit(adapter, is_connecting, NULL)) {
		if (time_after(jiffies, deadline))
			return false;
		msleep(POLL_MS);
	}
	return true;
}

/* The CM reports a request that it cannot repeat. One that is flushed, it forgets. */
void weir_refuse_connections(struct weir_adapter *adapter)
{
	visit(adapter, is_gsi, mute);
}
