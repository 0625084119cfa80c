// SPDX-License-Identifier: GPL-2.0
/*
 * Which kernel consumers can still reach their peers? An idle QP would not find
 * out by itself. But any responder acknowledges a duplicate without executing it,
 * so an empty WRITE with an old PSN asks the question and changes nothing.
 */

#include <linux/delay.h>
#include <linux/rcupdate_wait.h>

#include "engine/qp.h"
#include "engine/roll_call.h"

/* Calls come at doubling intervals, for a second in all. */
#define FIRST_WAIT_MS	8
#define CALLS		7

static void call(struct weir_qp *qp)
{
	struct weir_packet pkt = {
		.opcode		= WEIR_OP_WRITE_ONLY,
		.ack_req	= true,
		.pkey		= WEIR_DEFAULT_PKEY,
		.qpn		= qp->remote_qpn,
		.psn		= qp->sender.una - 1,
	};
	struct weir_tx tx;

	qp->unanswered = true;
	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	weir_tx_one(&tx, &pkt);
}

static void give_up(struct weir_qp *qp)
{
	weir_qp_set_state(qp, IB_QPS_ERR);
	weir_qp_raise(qp, IB_EVENT_QP_FATAL);
}

static bool is_connected(const struct weir_qp *qp)
{
	return weir_qp_can_send(qp) && weir_qp_is_reliable(qp) && qp->domain.kernel;
}

/* Do @act to @all those QPs, or to those that have not answered. Return to how many. */
static unsigned int visit(struct weir_adapter *adapter, bool all, void (*act)(struct weir_qp *qp))
{
	unsigned int count = 0;
	unsigned long qpn;
	struct weir_qp *qp;

	rcu_read_lock();
	xa_for_each(&adapter->qps.objects, qpn, qp) {
		weir_qp_lock(qp);
		if (is_connected(qp) && (all || qp->unanswered)) {
			act(qp);
			count++;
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
		if (!visit(adapter, !n, call))
			return 0;
		msleep(FIRST_WAIT_MS << n);
	}
	return visit(adapter, false, give_up);
}

/* Likewise, but whatever their peers say. */
unsigned int weir_dismiss_all(struct weir_adapter *adapter)
{
	return visit(adapter, true, give_up);
}
