// SPDX-License-Identifier: GPL-2.0
/*
 * Holding is only ever an offer: a packet that finds no room counts as lost. It
 * is copied, since a reference would pin a whole batch, or a NIC's buffer.
 */

#include <linux/slab.h>

#include "cc/window.h"
#include "engine/ooo_queue.h"
#include "proto/psn.h"

/* Packets far apart have an xarray node each. */
#define OVERHEAD	(sizeof(struct weir_packet) + sizeof(struct xa_node))

/* Seconds, as TCP's. It also outlasts the retries of an old peer whose timeout is up to 20. */
#define TIME_WAIT_LEN	60

static u32 uptime(void)
{
	return div_u64(ktime_get_ns(), NSEC_PER_SEC);
}

void weir_ooo_queue_init(struct weir_ooo_queue *queue, struct weir_account *account)
{
	queue->account = account;
	xa_init_flags(&queue->packets, account->memcg ? XA_FLAGS_ACCOUNT : 0);
}

static u32 cost(const struct weir_packet *pkt)
{
	return OVERHEAD + kmalloc_size_roundup(pkt->payload_len);
}

static void free_copy(struct weir_packet *copy)
{
	kfree(copy->payload);
	kfree(copy);
}

static void drop(struct weir_ooo_queue *queue, struct weir_packet *copy)
{
	xa_erase(&queue->packets, copy->psn % WEIR_WINDOW_MAX);
	queue->bytes -= cost(copy);
	atomic_sub(cost(copy), &queue->account->queued_bytes);
	free_copy(copy);
}

static struct weir_packet *oldest(struct weir_ooo_queue *queue)
{
	unsigned long index = queue->base_psn % WEIR_WINDOW_MAX, start = 0;

	if (weir_ooo_queue_is_empty(queue))
		return NULL;
	return xa_find(&queue->packets, &index, ULONG_MAX, XA_PRESENT) ?:
	       xa_find(&queue->packets, &start, ULONG_MAX, XA_PRESENT);
}

/* The packet whose @next_psn it is, good until the next call; or NULL. Older ones go. */
const struct weir_packet *weir_ooo_queue_find(struct weir_ooo_queue *queue, u32 next_psn)
{
	struct weir_packet *copy;

	while ((copy = oldest(queue)) && weir_psn_before(copy->psn, next_psn))
		drop(queue, copy);
	if (!copy)
		return NULL;

	queue->base_psn = next_psn;
	return copy->psn == next_psn ? copy : NULL;
}

static bool store(struct weir_ooo_queue *queue, const struct weir_packet *pkt, u32 psn)
{
	/* Not GFP_ATOMIC, with which a peer could push a cgroup over its limit. */
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(queue->account);
	struct weir_packet *copy = kmemdup(pkt, sizeof(*pkt), gfp);

	if (!copy)
		return false;

	copy->psn = psn;
	copy->payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->payload && !xa_insert(&queue->packets, psn % WEIR_WINDOW_MAX, copy, gfp))
		return true;

	free_copy(copy);
	return false;
}

/* Keep @pkt, which is beyond the PSN whose @next_psn it is. Return false if it is not kept. */
bool weir_ooo_queue_add(struct weir_ooo_queue *queue, const struct weir_packet *pkt, u32 next_psn)
{
	struct weir_account *account = queue->account;
	u32 psn = weir_psn_expand(pkt->psn, next_psn);
	struct mem_cgroup *old;
	u32 bytes = cost(pkt);
	bool kept;

	weir_ooo_queue_find(queue, next_psn);
	if (psn - next_psn >= WEIR_WINDOW_MAX)
		return false;
	if (weir_ooo_queue_is_empty(queue) && uptime() < queue->closed_until)
		return false;
	if (xa_load(&queue->packets, psn % WEIR_WINDOW_MAX))
		return true;
	if (queue->bytes + bytes > WEIR_QUEUE_MAX_BYTES)
		return false;

	old = set_active_memcg(account->memcg);
	kept = atomic_add_return(bytes, &account->queued_bytes) <= WEIR_ACCOUNT_MAX_BYTES &&
	       store(queue, pkt, psn);
	set_active_memcg(old);

	if (!kept) {
		atomic_sub(bytes, &account->queued_bytes);
		return false;
	}
	queue->bytes += bytes;
	queue->base_psn = next_psn;
	return true;
}

void weir_ooo_queue_clear(struct weir_ooo_queue *queue)
{
	struct weir_packet *copy;

	while ((copy = oldest(queue)))
		drop(queue, copy);
	/* An insertion that failed may have left nodes behind. */
	xa_destroy(&queue->packets);
}

/*
 * A connection has ended, and the QP may get another with the same peer and PSNs.
 * Nothing in a packet tells the two apart. If an old one were held, it would take
 * the place of the new one with its PSN, so none is until the old ones have died out.
 * @queue must have been cleared.
 */
void weir_ooo_queue_time_wait(struct weir_ooo_queue *queue)
{
	queue->closed_until = uptime() + TIME_WAIT_LEN;
}
