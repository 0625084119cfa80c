// SPDX-License-Identifier: GPL-2.0
/*
 * Holding is only ever an offer: a packet that finds no room counts as lost. It
 * is copied, since a reference would pin a whole batch, or a NIC's buffer.
 */

#include <linux/slab.h>

#include "cc/window.h"
#include "engine/hold.h"
#include "proto/psn.h"

/* Packets far apart have an xarray node each. */
#define OVERHEAD	(sizeof(struct weir_packet) + sizeof(struct xa_node))

/* Seconds, as TCP's. It also outlasts the retries of an old peer whose timeout is up to 20. */
#define TIME_WAIT_LEN	60

static u32 uptime(void)
{
	return div_u64(ktime_get_ns(), NSEC_PER_SEC);
}

void weir_hold_init(struct weir_hold *hold, struct weir_account *account)
{
	xa_init_flags(&hold->packets, account->memcg ? XA_FLAGS_ACCOUNT : 0);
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

static void drop(struct weir_hold *hold, struct weir_account *account, struct weir_packet *copy)
{
	xa_erase(&hold->packets, copy->psn % WEIR_WINDOW_MAX);
	hold->bytes -= cost(copy);
	atomic_sub(cost(copy), &account->held_bytes);
	free_copy(copy);
	if (weir_hold_is_empty(hold))
		hold->closed_until = 0;
}

static struct weir_packet *oldest(struct weir_hold *hold)
{
	unsigned long index = hold->turn % WEIR_WINDOW_MAX, start = 0;

	if (weir_hold_is_empty(hold))
		return NULL;
	return xa_find(&hold->packets, &index, ULONG_MAX, XA_PRESENT) ?:
	       xa_find(&hold->packets, &start, ULONG_MAX, XA_PRESENT);
}

/* The packet whose @turn it is, good until the next call; or NULL. Older ones go. */
const struct weir_packet *weir_hold_find(struct weir_hold *hold, struct weir_account *account,
					 u32 turn)
{
	struct weir_packet *copy;

	while ((copy = oldest(hold)) && weir_psn_before(copy->psn, turn))
		drop(hold, account, copy);
	if (!copy)
		return NULL;

	hold->turn = turn;
	return copy->psn == turn ? copy : NULL;
}

static bool store(struct weir_hold *hold, struct weir_account *account,
		  const struct weir_packet *pkt, u32 psn)
{
	/* Not GFP_ATOMIC, with which a peer could push a cgroup over its limit. */
	gfp_t gfp = GFP_NOWAIT | weir_account_gfp(account);
	struct weir_packet *copy = kmemdup(pkt, sizeof(*pkt), gfp);

	if (!copy)
		return false;

	copy->psn = psn;
	copy->payload = kmemdup(pkt->payload, pkt->payload_len, gfp);
	if (copy->payload && !xa_insert(&hold->packets, psn % WEIR_WINDOW_MAX, copy, gfp))
		return true;

	free_copy(copy);
	return false;
}

/* Keep @pkt, which is beyond the PSN whose @turn it is. Return false if it is not kept. */
bool weir_hold_put(struct weir_hold *hold, struct weir_account *account,
		   const struct weir_packet *pkt, u32 turn)
{
	u32 psn = weir_psn_expand(pkt->psn, turn);
	struct mem_cgroup *old;
	u32 bytes = cost(pkt);
	bool kept;

	weir_hold_find(hold, account, turn);
	if (psn - turn >= WEIR_WINDOW_MAX)
		return false;
	if (weir_hold_is_empty(hold) && uptime() < hold->closed_until)
		return false;
	if (xa_load(&hold->packets, psn % WEIR_WINDOW_MAX))
		return true;
	if (hold->bytes + bytes > WEIR_HOLD_MAX_BYTES)
		return false;

	old = set_active_memcg(account->memcg);
	kept = atomic_add_return(bytes, &account->held_bytes) <= WEIR_HOLD_MAX_ACCOUNT &&
	       store(hold, account, pkt, psn);
	set_active_memcg(old);

	if (!kept) {
		atomic_sub(bytes, &account->held_bytes);
		return false;
	}
	hold->bytes += bytes;
	hold->turn = turn;
	return true;
}

void weir_hold_clear(struct weir_hold *hold, struct weir_account *account)
{
	struct weir_packet *copy;

	while ((copy = oldest(hold)))
		drop(hold, account, copy);
	/* An insertion that failed may have left nodes behind. */
	xa_destroy(&hold->packets);
}

/*
 * A connection has ended, and the QP may get another with the same peer and PSNs.
 * Nothing in a packet tells the two apart. If an old one were held, it would take
 * the place of the new one with its PSN, so none is until the old ones have died out.
 * @hold must have been cleared.
 */
void weir_hold_time_wait(struct weir_hold *hold)
{
	hold->closed_until = uptime() + TIME_WAIT_LEN;
}
