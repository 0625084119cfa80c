/* SPDX-License-Identifier: GPL-2.0 */
/* The newest kernel's interfaces, provided on older kernels. probes.c detects them. */
#ifndef SWDCB_COMPAT_H
#define SWDCB_COMPAT_H

#include <linux/ethtool.h>
#include <net/rtnetlink.h>

#include "compat/bh_wq.h"
#include "compat/hrtimer.h"
#include "probed.h"

#ifdef HAVE_NET_GSO_H
#include <net/gso.h>
#endif
#ifdef HAVE_NET_NETDEV_LOCK_H
#include <net/netdev_lock.h>
#endif

#ifndef HAVE_ETHTOOL_PUTS
static inline void ethtool_puts(u8 **data, const char *name)
{
	strscpy_pad(*data, name, ETH_GSTRING_LEN);
	*data += ETH_GSTRING_LEN;
}
#endif

static inline void swdcb_set_lltx(struct net_device *dev)
{
#ifdef HAVE_NETDEV_LLTX
	dev->lltx = true;
#else
	dev->features |= NETIF_F_LLTX;
#endif
}

/* @message must outlive the request. */
static inline void swdcb_set_err_msg(struct netlink_ext_ack *extack, const char *message)
{
#ifdef NL_SET_ERR_MSG_FMT
	NL_SET_ERR_MSG_FMT(extack, "%s", message);
#else
	extack->_msg = message;
#endif
}

/*
 * Return the netdev with @ops that has the lowest index at or above *@ifindex, and
 * store its index there. Return NULL if there is none.
 */
static inline struct net_device *swdcb_next_netdev(struct net *net, unsigned long *ifindex,
						   const struct net_device_ops *ops)
{
	struct net_device *dev, *first = NULL;

#ifdef for_each_netdev_dump
	for_each_netdev_dump(net, dev, (*ifindex))
		if (dev->netdev_ops == ops)
			return dev;
#else
	for_each_netdev(net, dev)
		if (dev->netdev_ops == ops && dev->ifindex >= *ifindex &&
		    (!first || dev->ifindex < first->ifindex))
			first = dev;
	if (first)
		*ifindex = first->ifindex;
#endif
	return first;
}

#ifndef kfree_rcu_mightsleep
#define kfree_rcu_mightsleep	kvfree_rcu
#endif

#ifdef HAVE_NEWLINK_PARAMS
#define SWDCB_NEWLINK_ARGS	struct net_device *dev, struct rtnl_newlink_params *params
#define swdcb_newlink_net()	rtnl_newlink_link_net(params)
#define swdcb_newlink_tb()	(params->tb)
#else
#define SWDCB_NEWLINK_ARGS	struct net *net, struct net_device *dev, \
				struct nlattr *tb[], struct nlattr *data[]
#define swdcb_newlink_net()	net
#define swdcb_newlink_tb()	tb
#endif

#endif
