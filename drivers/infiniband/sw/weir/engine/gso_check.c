// SPDX-License-Identifier: GPL-2.0
/*
 * A NIC that numbers a batch's IPv4 IDs wrongly spoils the ICRC of every packet but the
 * first, and a path that cannot carry batches loses them whole. Either way, the second
 * packet of every batch has to be retransmitted, which random loss causes only
 * occasionally.
 *
 * Retransmissions are sent as single packets, so the connection survives meanwhile. Only
 * new packets are watched, and a QP can send more of those only as its retransmissions
 * arrive. A long series of failures therefore also shows that single packets pass.
 */

#include "engine/gso_check.h"
#include "engine/qp.h"
#include "net/offload.h"

/* Even where half of all packets are lost, chance gives this once in 65,000 tries. */
#define MAX_FAILURES	16

static bool psn_was_delivered(const struct weir_task *task, u32 psn)
{
	const struct weir_qp *qp = task->qp;

	if (task == &qp->req.task)
		return weir_psn_before(psn, qp->req.proto.snd_una);

	/* Responses are not acknowledged, but one has arrived if a later READ took its slot. */
	return !weir_resp_find_sent(&qp->resp.proto, psn);
}

/* @tx has sent a batch of new packets, and has left their IPv4 IDs for a device to fill in. */
void weir_gso_check_sent(struct weir_task *task, const struct weir_tx *tx)
{
	struct weir_gso_check *check = &task->gso_check;

	lockdep_assert_held(&task->qp->lock);

	if (check->watching && !psn_was_delivered(task, check->second_psn))
		return;

	*check = (struct weir_gso_check) {
		.first_psn	= tx->offloaded_psns[0],
		.second_psn	= tx->offloaded_psns[1],
		.watching	= true,
		.failures	= check->watching ? 0 : check->failures,
	};
}

static void gso_check_suspend(struct weir_qp *qp)
{
	if (weir_gso_suspend(&qp->adapter->port))
		ibdev_warn(qp->ibqp->device,
			   "QP %u: IPv4 batches go unanswered while single packets pass: sending single packets for %u minutes. Try turning tx-udp-segmentation off\n",
			   qp->qpn, WEIR_NO_GSO_MINUTES);
}

/* @tx is about to retransmit @count PSNs, starting at @psn. */
void weir_gso_check_repeat(struct weir_task *task, struct weir_tx *tx, u32 psn, u32 count)
{
	struct weir_gso_check *check = &task->gso_check;

	lockdep_assert_held(&task->qp->lock);

	if (weir_tx_offloads_ids(tx))
		weir_tx_stop_batching(tx);
	if (!check->watching)
		return;

	check->previous_resent |= check->first_psn - 1 - psn < count;
	check->first_resent |= check->first_psn - psn < count;
	if (check->second_psn - psn >= count)
		return;

	/* Go-back-N from an earlier loss says nothing about this batch. */
	check->watching = false;
	if (check->previous_resent && check->first_resent)
		return;

	if (++check->failures == MAX_FAILURES) {
		check->failures = 0;
		gso_check_suspend(task->qp);
	}
}
