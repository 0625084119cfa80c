// SPDX-License-Identifier: GPL-2.0
/*
 * Packets leave a fault queue in the order in which they came, so to the protocol a
 * page fault is just a delay on the path, and a fault queue that is full just a loss.
 */

#include <linux/slab.h>

#include "engine/qp.h"

struct queued_packet {
	struct list_head node;
	struct weir_packet pkt;
	u32 cost;		/* bytes of memory, as charged */
	u64 meta[];
};

static struct queued_packet *make_copy(struct weir_account *account, const struct weir_packet *pkt,
				       const void *meta, u32 meta_len)
{
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(account);
	struct queued_packet *copy = kmalloc(sizeof(*copy) + meta_len, gfp);

	if (!copy)
		return NULL;

	if (meta)
		memcpy(copy->meta, meta, meta_len);
	copy->pkt = *pkt;
	/* Apart, or a full one would take twice its size. */
	copy->pkt.payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->pkt.payload)
		return copy;

	kfree(copy);
	return NULL;
}

/* Return false if there is no room for @pkt, which is then a counted loss. */
bool weir_fault_queue_add(struct weir_qp *qp, struct weir_fault_queue *queue,
			  const struct weir_packet *pkt, const void *meta, u32 meta_len)
{
	u32 cost = kmalloc_size_roundup(sizeof(struct queued_packet) + meta_len) +
		   kmalloc_size_roundup(pkt->payload_len);
	struct weir_account *account = qp->account;
	struct queued_packet *copy = NULL;
	struct mem_cgroup *old;

	lockdep_assert_held(&qp->lock);

	old = set_active_memcg(account->memcg);
	if (atomic_add_return(cost, &account->queued_bytes) <= WEIR_ACCOUNT_MAX_BYTES &&
	    queue->bytes + cost <= WEIR_QUEUE_MAX_BYTES)
		copy = make_copy(account, pkt, meta, meta_len);
	set_active_memcg(old);

	if (!copy) {
		atomic_sub(cost, &account->queued_bytes);
		weir_qp_count(qp, WEIR_FAULT_DROPPED);
		return false;
	}

	copy->cost = cost;
	queue->bytes += cost;
	list_add_tail(&copy->node, &queue->packets);
	return true;
}

static struct queued_packet *oldest_packet(struct weir_fault_queue *queue)
{
	return list_first_entry(&queue->packets, struct queued_packet, node);
}

static void drop_oldest(struct weir_qp *qp, struct weir_fault_queue *queue)
{
	struct queued_packet *copy = oldest_packet(queue);

	lockdep_assert_held(&qp->lock);

	list_del(&copy->node);
	queue->bytes -= copy->cost;
	atomic_sub(copy->cost, &qp->account->queued_bytes);
	kfree(copy->pkt.payload);
	kfree(copy);
}

/* Offer the packets to @process, which must leave @queue alone. Return false at a miss. */
bool weir_fault_queue_replay(struct weir_task *task, struct weir_fault_queue *queue,
			     weir_fault_queue_fn *process, u64 now)
{
	struct weir_qp *qp = task->qp;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (!weir_fault_queue_is_empty(queue) && weir_qp_can_receive(qp)) {
		const struct queued_packet *copy = oldest_packet(queue);

		if (!budget--) {
			weir_task_kick(task);
			break;
		}
		if (!process(qp, &copy->pkt, copy->meta, now))
			return false;
		drop_oldest(qp, queue);
	}
	return true;
}

void weir_fault_queue_clear(struct weir_qp *qp, struct weir_fault_queue *queue)
{
	while (!weir_fault_queue_is_empty(queue))
		drop_oldest(qp, queue);
}
