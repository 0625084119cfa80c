/* SPDX-License-Identifier: GPL-2.0 */
/* The 802.1p priority of a RoCE packet, from the netdev's DCB APP table or its SL. */
#ifndef WEIR_NET_PRIORITY_H
#define WEIR_NET_PRIORITY_H

#include <linux/netdevice.h>

#define WEIR_PRIOS	8
#define WEIR_DSCPS	64
#define WEIR_DSCP_SHIFT	2

/* Set in a map entry whose priority is not just the default, and so overrides the SL. */
#define WEIR_PRIO_BY_APP	0x80

/* All zero for a netdev without DCB. Entries change one by one. */
struct weir_priorities {
	u8 ipv4[WEIR_DSCPS];
	u8 ipv6[WEIR_DSCPS];
};

static inline bool weir_netdev_has_dcb(const struct net_device *netdev)
{
#ifdef CONFIG_DCB
	return netdev->dcbnl_ops;
#else
	return false;
#endif
}

static inline u8 weir_priority_entry(const struct weir_priorities *map, bool ipv4,
				     u8 traffic_class)
{
	return READ_ONCE((ipv4 ? map->ipv4 : map->ipv6)[traffic_class >> WEIR_DSCP_SHIFT]);
}

/* SL 0 does not count, because it is what a program has if it never chose an SL. */
static inline bool weir_sl_decides(u8 entry, u8 sl)
{
	return sl && !(entry & WEIR_PRIO_BY_APP);
}

static inline u8 weir_priority_of(u8 entry, u8 sl)
{
	return weir_sl_decides(entry, sl) ? sl : entry & ~WEIR_PRIO_BY_APP;
}

static inline u8 weir_priority(const struct weir_priorities *map, bool ipv4,
			       u8 traffic_class, u8 sl)
{
	return weir_priority_of(weir_priority_entry(map, ipv4, traffic_class), sl);
}

bool weir_priorities_read(struct weir_priorities *map, struct net_device *netdev);

#endif
