// SPDX-License-Identifier: GPL-2.0
/*
 * A network namespace stands for a switch, and so has one shared buffer. That is only a
 * count of bytes, with no lock: CPUs that admit packets at the same moment can overfill
 * it by a packet each.
 *
 * A port has a share of the buffer only while it is up. It cannot change its namespace
 * then, and the namespace outlives it.
 */

#include <net/netns/generic.h>

#include "pool.h"

static unsigned int pool_id __read_mostly;

static struct pernet_operations pool_net_ops = {
	.id	= &pool_id,
	.size	= sizeof(struct swdcb_pool),
};

int __init swdcb_pool_init(void)
{
	return register_pernet_subsys(&pool_net_ops);
}

void swdcb_pool_exit(void)
{
	unregister_pernet_subsys(&pool_net_ops);
}

struct swdcb_pool *swdcb_pool_of(const struct net *net)
{
	return net_generic(net, pool_id);
}

u32 swdcb_pool_used(const struct swdcb_pool *pool)
{
	return min_t(unsigned long, atomic_long_read(&pool->used), U32_MAX);
}

u32 swdcb_pool_free(const struct swdcb_pool *pool)
{
	u32 size = READ_ONCE(pool->size), used = swdcb_pool_used(pool);

	return size - min(used, size);
}

/* A queue that had *@share bytes in the buffer now has @bytes. The queue's lock is held. */
void swdcb_pool_set_share(struct swdcb_pool *pool, u32 *share, u32 bytes)
{
	unsigned long used;

	if (bytes == *share)
		return;

	used = atomic_long_add_return((long)bytes - (long)*share, &pool->used);
	*share = bytes;
	if (used > READ_ONCE(pool->peak))
		WRITE_ONCE(pool->peak, min_t(unsigned long, used, U32_MAX));
}
