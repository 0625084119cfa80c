// SPDX-License-Identifier: GPL-2.0
/*
 * Compile tests, which are never linked. scripts/probe.sh defines HAVE_X in probed.h
 * for each PROBE_X block that compiles.
 */

#include <linux/ethtool.h>
#include <linux/hrtimer.h>
#include <net/rtnetlink.h>

#ifdef PROBE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#endif
#ifdef PROBE_NET_GSO_H
#include <net/gso.h>
#endif
#ifdef PROBE_NET_NETDEV_LOCK_H
#include <net/netdev_lock.h>
#endif

static void __maybe_unused probe(struct net_device *dev)
{
#ifdef PROBE_HRTIMER_SETUP
	(void)hrtimer_setup;
#endif
#ifdef PROBE_BH_WQ
	(void)system_bh_wq;
#endif
#ifdef PROBE_ETHTOOL_PUTS
	(void)ethtool_puts;
#endif
#ifdef PROBE_NETDEV_LLTX
	dev->lltx = true;
#endif
#ifdef PROBE_DCB_REWRITE
	(void)dev->dcbnl_ops->dcbnl_setrewr;
#endif
#ifdef PROBE_DCB_APPTRUST
	(void)dev->dcbnl_ops->dcbnl_setapptrust;
#endif
#ifdef PROBE_NEWLINK_PARAMS
	(void)rtnl_newlink_link_net;
#endif
}
