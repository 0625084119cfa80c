// SPDX-License-Identifier: GPL-2.0
/*
 * Packets leave a fault queue in the order in which they arrived. To the protocol, a page
 * fault is therefore just a delay on the path, and a full fault queue is just packet loss.
 */

#include <linux/slab.h>

#include "engine/fault_queue.h"
#include "engine/qp.h"

/* The limit for one queue. A fault that outlasts it is better served by an RNR NAK. */
#define MAX_BYTES	SZ_16M

struct queued_packet {
	struct list_head node;
	struct weir_packet pkt;
	u32 cost;		/* bytes of memory, as charged */
	u64 meta[];
};

static struct queued_packet *fault_queue_copy_packet(struct weir_account *account,
						     const struct weir_packet *pkt,
						     const void *meta, u32 meta_len)
{
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(account);
	struct queued_packet *copy = kmalloc(sizeof(*copy) + meta_len, gfp);

	if (!copy)
		return NULL;

	if (meta)
		memcpy(copy->meta, meta, meta_len);
	copy->pkt = *pkt;
	/* With a header in the same allocation, a full payload would round up to twice its size. */
	copy->pkt.payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->pkt.payload)
		return copy;

	kfree(copy);
	return NULL;
}

/* Queue a copy of @pkt. If there is no room, count it as dropped and return false. */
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
	if (queue->bytes + cost <= MAX_BYTES && weir_account_charge(account, cost)) {
		copy = fault_queue_copy_packet(account, pkt, meta, meta_len);
		if (!copy)
			weir_account_uncharge(account, cost);
	}
	set_active_memcg(old);

	if (!copy) {
		weir_qp_count(qp, WEIR_FAULT_DROPPED);
		return false;
	}

	copy->cost = cost;
	queue->bytes += cost;
	list_add_tail(&copy->node, &queue->packets);
	return true;
}

static struct queued_packet *fault_queue_oldest(struct weir_fault_queue *queue)
{
	return list_first_entry(&queue->packets, struct queued_packet, node);
}

static void fault_queue_drop_oldest(struct weir_qp *qp, struct weir_fault_queue *queue)
{
	struct queued_packet *copy = fault_queue_oldest(queue);

	lockdep_assert_held(&qp->lock);

	list_del(&copy->node);
	queue->bytes -= copy->cost;
	weir_account_uncharge(qp->account, copy->cost);
	kfree(copy->pkt.payload);
	kfree(copy);
}

/* Pass the packets to @process, which must not change @queue. Return false at a missing page. */
bool weir_fault_queue_replay(struct weir_task *task, struct weir_fault_queue *queue,
			     weir_fault_queue_fn *process, u64 now)
{
	struct weir_qp *qp = task->qp;
	u32 budget = WEIR_DEQUEUE_BUDGET;

	lockdep_assert_held(&qp->lock);

	while (!weir_fault_queue_is_empty(queue) && weir_qp_can_receive(qp)) {
		const struct queued_packet *copy = fault_queue_oldest(queue);

		if (!budget--) {
			weir_task_kick(task);
			break;
		}
		if (!process(qp, &copy->pkt, copy->meta, now))
			return false;
		fault_queue_drop_oldest(qp, queue);
	}
	return true;
}

void weir_fault_queue_clear(struct weir_qp *qp, struct weir_fault_queue *queue)
{
	while (!weir_fault_queue_is_empty(queue))
		fault_queue_drop_oldest(qp, queue);
}
