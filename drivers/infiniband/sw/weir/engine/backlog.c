// SPDX-License-Identifier: GPL-2.0
/*
 * Packets leave a backlog in the order in which they came, so to the protocol a
 * page fault is just a delay on the path, and a backlog that is full just a loss.
 */

#include <linux/slab.h>

#include "engine/qp.h"

struct weir_waiting {
	struct list_head ring;	/* has no head, for which a QP has no room */
	struct weir_packet pkt;
	u32 from, to;		/* its cost, as a stretch of a running total */
	u64 note[];
};

u32 weir_backlog_bytes(const struct weir_backlog *backlog)
{
	const struct weir_waiting *oldest = backlog->oldest;

	return oldest ? list_prev_entry(oldest, ring)->to - oldest->from : 0;
}

static void append(struct weir_backlog *backlog, struct weir_waiting *copy, u32 cost)
{
	if (backlog->oldest) {
		list_add_tail(&copy->ring, &backlog->oldest->ring);
		copy->from = list_prev_entry(copy, ring)->to;
	} else {
		INIT_LIST_HEAD(&copy->ring);
		backlog->oldest = copy;
		copy->from = 0;
	}
	copy->to = copy->from + cost;
}

static struct weir_waiting *make_copy(struct weir_account *account, const struct weir_packet *pkt,
				      const void *note, u32 note_len)
{
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(account);
	struct weir_waiting *copy = kmalloc(sizeof(*copy) + note_len, gfp);

	if (!copy)
		return NULL;

	if (note)
		memcpy(copy->note, note, note_len);
	copy->pkt = *pkt;
	/* Apart, or a full one would take twice its size. */
	copy->pkt.payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->pkt.payload)
		return copy;

	kfree(copy);
	return NULL;
}

/* Return false if there is no room for @pkt, which is then a counted loss. */
bool weir_backlog_add(struct weir_qp *qp, struct weir_backlog *backlog,
		      const struct weir_packet *pkt, const void *note, u32 note_len)
{
	u32 cost = kmalloc_size_roundup(sizeof(struct weir_waiting) + note_len) +
		   kmalloc_size_roundup(pkt->payload_len);
	struct weir_account *account = qp->account;
	struct weir_waiting *copy = NULL;
	struct mem_cgroup *old;

	lockdep_assert_held(&qp->lock);

	old = set_active_memcg(account->memcg);
	if (atomic_add_return(cost, &account->held_bytes) <= WEIR_HOLD_MAX_ACCOUNT &&
	    weir_backlog_bytes(backlog) + cost <= WEIR_HOLD_MAX_BYTES)
		copy = make_copy(account, pkt, note, note_len);
	set_active_memcg(old);

	if (!copy) {
		atomic_sub(cost, &account->held_bytes);
		weir_qp_count(qp, WEIR_FAULT_DROPPED);
		return false;
	}

	append(backlog, copy, cost);
	return true;
}

static void drop_oldest(struct weir_qp *qp, struct weir_backlog *backlog)
{
	struct weir_waiting *copy = backlog->oldest;

	lockdep_assert_held(&qp->lock);

	backlog->oldest = list_empty(&copy->ring) ? NULL : list_next_entry(copy, ring);
	list_del(&copy->ring);
	atomic_sub(copy->to - copy->from, &qp->account->held_bytes);
	kfree(copy->pkt.payload);
	kfree(copy);
}

/* Offer the packets to @take, which must leave @backlog alone. Return false at a miss. */
bool weir_backlog_replay(struct weir_task *task, struct weir_backlog *backlog,
			 weir_backlog_fn *take, u64 now)
{
	struct weir_qp *qp = task->qp;
	u32 budget = WEIR_HOLD_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (!weir_backlog_is_empty(backlog) && weir_qp_can_receive(qp)) {
		const struct weir_waiting *copy = backlog->oldest;

		if (!budget--) {
			weir_task_kick(task);
			break;
		}
		if (!take(qp, &copy->pkt, copy->note, now))
			return false;
		drop_oldest(qp, backlog);
	}
	return true;
}

void weir_backlog_clear(struct weir_qp *qp, struct weir_backlog *backlog)
{
	while (!weir_backlog_is_empty(backlog))
		drop_oldest(qp, backlog);
}
