/* SPDX-License-Identifier: GPL-2.0 */
/* The shared buffer. logic/buffer.c says how it is divided. */
#ifndef SWDCB_POOL_H
#define SWDCB_POOL_H

#include <linux/atomic.h>
#include <net/net_namespace.h>

struct swdcb_pool {
	u32 size;		/* written under RTNL */
	u32 peak;
	atomic_long_t used;
};

int swdcb_pool_init(void);
void swdcb_pool_exit(void);
struct swdcb_pool *swdcb_pool_of(const struct net *net);
u32 swdcb_pool_used(const struct swdcb_pool *pool);
u32 swdcb_pool_free(const struct swdcb_pool *pool);
void swdcb_pool_set_share(struct swdcb_pool *pool, u32 *share, u32 bytes);

#endif
