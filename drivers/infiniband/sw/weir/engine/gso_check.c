// SPDX-License-Identifier: GPL-2.0
/*
 * A NIC that numbers a batch's IPv4 IDs wrongly spoils the ICRC of every packet but
 * the first, and a path that cannot carry batches loses them whole. Either way the
 * second packet of each batch has to be sent again, which chance does only now and
 * then.
 *
 * What is sent again goes in single packets, so the connection lives on meanwhile.
 * Only new packets are watched, and a QP gets to send more of those only as the
 * repeats arrive. So many failures in a row also show that single packets pass.
 */

#include "engine/qp.h"
#include "net/offload.h"

/* Even where half of all packets are lost, chance gives this once in 65,000 tries. */
#define MAX_FAILURES	16

static bool has_arrived(const struct weir_task *task, u32 psn)
{
	const struct weir_qp *qp = task->qp;

	if (task == &qp->req.task)
		return weir_psn_before(psn, qp->req.proto.snd_una);

	/* Nothing acknowledges a response, but the peer has given its place to a later READ. */
	return !weir_resp_find_sent(&qp->resp.proto, psn);
}

/* @tx has sent a batch of new packets, and left its IDs to a device. */
void weir_gso_check_sent(struct weir_task *task, const struct weir_tx *tx)
{
	struct weir_gso_check *check = &task->gso_check;

	lockdep_assert_held(&task->qp->lock);

	if (check->watching && !has_arrived(task, check->second_psn))
		return;

	*check = (struct weir_gso_check) {
		.first_psn	= tx->offloaded_psns[0],
		.second_psn	= tx->offloaded_psns[1],
		.watching	= true,
		.failures	= check->watching ? 0 : check->failures,
	};
}

static void suspend_batches(struct weir_qp *qp)
{
	if (weir_gso_suspend(&qp->adapter->port))
		ibdev_warn(qp->ibqp->device,
			   "QP %u: IPv4 batches go unanswered while single packets pass: sending single packets for %u minutes. Try turning tx-udp-segmentation off\n",
			   qp->qpn, WEIR_NO_GSO_MINUTES);
}

/* @tx is about to send @count PSNs from @psn on, and not for the first time. */
void weir_gso_check_repeat(struct weir_task *task, struct weir_tx *tx, u32 psn, u32 count)
{
	struct weir_gso_check *check = &task->gso_check;

	lockdep_assert_held(&task->qp->lock);

	if (weir_tx_offloads_ids(tx))
		weir_tx_stop_batching(tx);
	if (!check->watching)
		return;

	check->previous_repeated |= check->first_psn - 1 - psn < count;
	check->first_repeated |= check->first_psn - psn < count;
	if (check->second_psn - psn >= count)
		return;

	/* Going back to an earlier loss says nothing of this batch. */
	check->watching = false;
	if (check->previous_repeated && check->first_repeated)
		return;

	if (++check->failures == MAX_FAILURES) {
		check->failures = 0;
		suspend_batches(task->qp);
	}
}
