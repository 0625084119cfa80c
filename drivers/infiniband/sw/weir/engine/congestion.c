// SPDX-License-Identifier: GPL-2.0
/*
 * What holds a QP's bursts back: a full lane, and the loop from a CE mark,
 * through a CNP, to a pace.
 */

#include "engine/congestion.h"
#include "net/rx.h"

/* The budget of one run, after which other QPs and softirqs get the CPU. */
#define BURST_PACKETS	128
#define BURST_BYTES	SZ_256K

static bool reacts(const struct weir_qp *qp)
{
	const struct weir_port *port = &qp->adapter->port;

	return weir_qp_params(qp)->rp_prios & BIT(weir_path_priority(&qp->path, port));
}

/* In kb/s, or 0 if nothing limits it. */
u32 weir_qp_rate(struct weir_qp *qp, u64 now)
{
	u32 rate = weir_cc_rate(&qp->cc, weir_qp_params(qp), now);

	lockdep_assert_held(&qp->lock);

	return rate && reacts(qp) ? rate : 0;
}

/* QP1 serves every priority, so it waits for none. */
static struct weir_lane *lane_of(const struct weir_burst *burst)
{
	return burst->task->qp->qpn == WEIR_GSI_QPN ? NULL : weir_tx_lane(&burst->tx);
}

/* Start sending along the QP's path, or return false and run again later. */
bool weir_burst_begin(struct weir_burst *burst, struct weir_task *task, u64 now)
{
	struct weir_qp *qp = task->qp;
	struct weir_lane *lane;

	lockdep_assert_held(&qp->lock);

	weir_tx_begin(&burst->tx, &qp->adapter->port, &qp->flow, &qp->path);
	burst->task = task;
	lane = lane_of(burst);
	if (lane && !weir_lane_enter(&task->lane, lane))
		return false;

	burst->packets = BURST_PACKETS;
	burst->bytes = lane ? WEIR_LANE_BURST : BURST_BYTES;
	burst->rate = weir_qp_rate(qp, now);
	if (burst->rate) {
		u32 grant = weir_pacer_grant(&qp->pacer, &task->turn,
					     burst->rate, now);

		if (!grant) {
			weir_task_wake_at(task, task->turn);
			return false;
		}
		burst->bytes = min(burst->bytes, grant);
	}
	return true;
}

/* Return what weir_tx_end() does. A spent burst has the task run again. */
int weir_burst_end(struct weir_burst *burst, u64 now)
{
	struct weir_task *task = burst->task;
	struct weir_qp *qp = task->qp;
	int err = weir_tx_end(&burst->tx);

	if (lane_of(burst) && burst->tx.bytes)
		weir_lane_sent(&task->lane, lane_of(burst));
	if (burst->rate)
		weir_pacer_charge(&qp->pacer, burst->tx.bytes, burst->rate, now);
	weir_cc_sent(&qp->cc, weir_qp_params(qp), burst->tx.bytes, now);

	if (!weir_burst_is_spent(burst))
		return err;

	if (burst->rate && qp->pacer.free_at > now) {
		task->turn = qp->pacer.free_at;
		weir_task_wake_at(task, task->turn);
	} else {
		weir_task_kick(task);
	}
	return err;
}

/* Is @rx marked, on a priority that answers marks? */
bool weir_cnp_is_wanted(const struct weir_qp *qp, const struct weir_rx *rx)
{
	const struct weir_port *port = &qp->adapter->port;

	return rx->congested && weir_qp_params(qp)->np_prios &
	       BIT(weir_priority(&port->priorities, ipv6_addr_v4mapped(&rx->saddr),
				 rx->traffic_class));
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
	weir_tx_set_class(&tx, p->np_cnp_dscp << WEIR_DSCP_SHIFT);
	if (p->np_cnp_prio_mode)
		weir_tx_set_priority(&tx, p->np_cnp_prio);
	if (!weir_tx_one(&tx, &cnp))
		weir_qp_count(qp, WEIR_CNP_SENT);
}

void weir_cnp_input(struct weir_qp *qp, u64 now)
{
	u32 speed = READ_ONCE(qp->adapter->port.speed);

	lockdep_assert_held(&qp->lock);

	if (!reacts(qp)) {
		weir_qp_count(qp, WEIR_CNP_IGNORED);
		return;
	}
	qp->cc.line_rate = speed * 1000;
	qp->cc.mtu = 1024;
	weir_cc_cnp(&qp->cc, weir_qp_params(qp), now);
	weir_qp_count(qp, WEIR_CNP_HANDLED);
}
