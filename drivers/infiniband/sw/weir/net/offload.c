// SPDX-License-Identifier: GPL-2.0
/*
 * The ICRCs assume that IPv4 IDs count up through a batch. Linux expects the same
 * of a device that segments UDP, and virtual ones comply, since some Linux does the
 * work in the end. A physical NIC may not. RC finds that out, and has the port stop;
 * UC and UD would only lose their packets, so they give such a NIC no batches.
 */

#include "net/offload.h"

static int segments_in_hardware(struct net_device *dev, struct netdev_nested_priv *priv)
{
	const struct device *parent = dev->dev.parent;

	return dev->features & NETIF_F_GSO_UDP_L4 && parent &&
	       !(parent->bus && !strcmp(parent->bus->name, "virtio"));
}

static bool is_suspended(const struct weir_port *port)
{
	u64 until = atomic64_read(&port->no_gso_until);

	return until && time_before64(get_jiffies_64(), until);
}

/* For a sender that is @reliable, or is not. Under RCU. */
bool weir_gso_is_safe(const struct weir_port *port, struct net_device *dev, bool reliable)
{
	if (is_suspended(port))
		return false;
	return reliable || !(segments_in_hardware(dev, NULL) ||
			     netdev_walk_all_lower_dev_rcu(dev, segments_in_hardware, NULL));
}

/*
 * Not for good: the evidence is a peer's word, and the fault may be that of a
 * bond's member or of a VM's host. Return true if this is news.
 */
bool weir_gso_suspend(struct weir_port *port)
{
	if (is_suspended(port))
		return false;

	atomic64_set(&port->no_gso_until, get_jiffies_64() + WEIR_NO_GSO_MINUTES * 60 * HZ);
	return true;
}
