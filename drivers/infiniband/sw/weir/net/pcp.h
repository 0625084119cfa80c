/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a packet's priority in its VLAN tag. */
#ifndef WEIR_NET_PCP_H
#define WEIR_NET_PCP_H

#include <linux/netfilter.h>

struct weir_port;

#ifdef CONFIG_NETFILTER_EGRESS
int weir_pcp_follow(struct weir_port *port, struct net_device *netdev);
void weir_pcp_stop(struct weir_port *port);
#else
static inline int weir_pcp_follow(struct weir_port *port, struct net_device *netdev)
{
	return 0;
}

static inline void weir_pcp_stop(struct weir_port *port)
{
}
#endif

#endif
