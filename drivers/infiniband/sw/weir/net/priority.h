/* SPDX-License-Identifier: GPL-2.0 */
/* The 802.1p priority of a RoCE packet, as the netdev's DCB APP table has it. */
#ifndef WEIR_NET_PRIORITY_H
#define WEIR_NET_PRIORITY_H

#include <linux/netdevice.h>

#define WEIR_PRIOS	8
#define WEIR_DSCPS	64
#define WEIR_DSCP_SHIFT	2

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

static inline u8 weir_priority(const struct weir_priorities *map, bool ipv4,
			       u8 traffic_class)
{
	return READ_ONCE((ipv4 ? map->ipv4 : map->ipv6)[traffic_class >> WEIR_DSCP_SHIFT]);
}

bool weir_priorities_read(struct weir_priorities *map, struct net_device *netdev);

#endif
