// SPDX-License-Identifier: GPL-2.0
/*
 * Queueing is best effort: a packet that finds no room is treated as lost. Packets are
 * copied, because a reference would pin a whole batch or a NIC's buffer.
 *
 * The queue must reach as far as the path is long, yet each PSN that it would take is one
 * more that a forger may guess. So it reaches WEIR_OOO_REACH further than the packets that
 * it already holds, and the number of PSNs that it would take never changes.
 */

#include <linux/slab.h>

#include "engine/ooo_queue.h"
#include "proto/requester.h"

/* At worst, when PSNs are far apart, each packet needs an xarray node of its own. */
#define PACKET_OVERHEAD	(sizeof(struct weir_packet) + sizeof(struct xa_node))

/*
 * In seconds, and as long as TCP's TIME-WAIT. It also outlasts the retries of an old peer
 * whose QP has a timeout attribute of up to 20.
 */
#define TIME_WAIT_LEN	60

static u32 uptime_seconds(void)
{
	return div_u64(ktime_get_ns(), NSEC_PER_SEC);
}

void weir_ooo_queue_init(struct weir_ooo_queue *queue, struct weir_account *account)
{
	queue->account = account;
	xa_init_flags(&queue->packets, account->memcg ? XA_FLAGS_ACCOUNT : 0);
}

static u32 ooo_packet_cost(const struct weir_packet *pkt)
{
	return PACKET_OVERHEAD + kmalloc_size_roundup(pkt->payload_len);
}

static void ooo_packet_free(struct weir_packet *copy)
{
	kfree(copy->payload);
	kfree(copy);
}

static void ooo_queue_drop(struct weir_ooo_queue *queue, struct weir_packet *copy)
{
	xa_erase(&queue->packets, copy->psn % WEIR_SPAN_MAX);
	queue->count--;
	queue->bytes -= ooo_packet_cost(copy);
	weir_account_uncharge(queue->account, ooo_packet_cost(copy));
	ooo_packet_free(copy);
}

static struct weir_packet *ooo_queue_oldest(struct weir_ooo_queue *queue)
{
	unsigned long index = queue->base_psn % WEIR_SPAN_MAX, start = 0;

	if (weir_ooo_queue_is_empty(queue))
		return NULL;
	return xa_find(&queue->packets, &index, ULONG_MAX, XA_PRESENT) ?:
	       xa_find(&queue->packets, &start, ULONG_MAX, XA_PRESENT);
}

/*
 * Drop the packets before @next_psn, and return the packet with that PSN, or NULL. The
 * packet stays valid until the next call on @queue.
 */
const struct weir_packet *weir_ooo_queue_find(struct weir_ooo_queue *queue, u32 next_psn)
{
	struct weir_packet *copy;

	while ((copy = ooo_queue_oldest(queue)) && weir_psn_before(copy->psn, next_psn))
		ooo_queue_drop(queue, copy);
	if (!copy)
		return NULL;

	queue->base_psn = next_psn;
	return copy->psn == next_psn ? copy : NULL;
}

static bool ooo_queue_insert(struct weir_ooo_queue *queue, const struct weir_packet *pkt, u32 psn)
{
	/* With GFP_ATOMIC, a peer could push a cgroup over its limit. */
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(queue->account);
	struct weir_packet *copy = kmemdup(pkt, sizeof(*pkt), gfp);

	if (!copy)
		return false;

	copy->psn = psn;
	copy->payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->payload && !xa_insert(&queue->packets, psn % WEIR_SPAN_MAX, copy, gfp))
		return true;

	ooo_packet_free(copy);
	return false;
}

/* See weir_ooo_queue_time_wait(). */
bool weir_ooo_queue_is_closed(const struct weir_ooo_queue *queue)
{
	return queue->closed_until && uptime_seconds() < queue->closed_until;
}

/* Queue a copy of @pkt, which is ahead of the expected @next_psn. */
enum weir_ooo_result weir_ooo_queue_add(struct weir_ooo_queue *queue,
					const struct weir_packet *pkt, u32 next_psn)
{
	struct weir_account *account = queue->account;
	u32 psn = weir_psn_expand(pkt->psn, next_psn);
	u32 bytes = ooo_packet_cost(pkt);
	struct mem_cgroup *old;
	bool kept;

	weir_ooo_queue_find(queue, next_psn);
	if (psn - next_psn >= min_t(u32, WEIR_OOO_REACH + queue->count, WEIR_SPAN_MAX) ||
	    weir_ooo_queue_is_closed(queue))
		return WEIR_OOO_REFUSED;
	if (xa_load(&queue->packets, psn % WEIR_SPAN_MAX))
		return WEIR_OOO_DUPLICATE;
	/* One queue leaves half of the account to the others. */
	if (queue->bytes + bytes > weir_account_limit() / 2 || !weir_account_charge(account, bytes))
		return WEIR_OOO_REFUSED;

	old = set_active_memcg(account->memcg);
	kept = ooo_queue_insert(queue, pkt, psn);
	set_active_memcg(old);

	if (!kept) {
		weir_account_uncharge(account, bytes);
		return WEIR_OOO_REFUSED;
	}
	queue->bytes += bytes;
	queue->count++;
	queue->base_psn = next_psn;
	return WEIR_OOO_QUEUED;
}

void weir_ooo_queue_clear(struct weir_ooo_queue *queue)
{
	struct weir_packet *copy;

	while ((copy = ooo_queue_oldest(queue)))
		ooo_queue_drop(queue, copy);
	/* An insertion that failed may have left nodes behind. */
	xa_destroy(&queue->packets);
}

/*
 * A connection has ended, and the QP may get another with the same peer and PSNs. Nothing
 * in a packet tells the two apart. A queued packet of the old connection would take the
 * place of the new packet with the same PSN, so nothing is queued until the old packets
 * have died out. @queue must have been cleared.
 */
void weir_ooo_queue_time_wait(struct weir_ooo_queue *queue)
{
	queue->closed_until = uptime_seconds() + TIME_WAIT_LEN;
}
