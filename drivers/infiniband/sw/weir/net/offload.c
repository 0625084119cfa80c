// SPDX-License-Identifier: GPL-2.0
/*
 * The ICRCs assume that IPv4 IDs count up through a batch. Linux expects the same of a
 * device that segments UDP, and virtual devices comply, since a Linux kernel does the
 * work in the end. A physical NIC may not. An RC QP detects that, and suspends IPv4
 * batches on the port. UC and UD would just lose their packets, so they give such a NIC
 * no batches.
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

/* May @dev segment IPv4 batches? @reliable says if the sender retransmits. Call under RCU. */
bool weir_gso_is_safe(const struct weir_port *port, struct net_device *dev, bool reliable)
{
	if (is_suspended(port))
		return false;
	return reliable || !(segments_in_hardware(dev, NULL) ||
			     netdev_walk_all_lower_dev_rcu(dev, segments_in_hardware, NULL));
}

/*
 * Suspend IPv4 batches, but only for a while: the evidence comes from a peer, and the
 * fault may lie with one member of a bond or with a VM's host. Return false if they
 * were suspended already.
 */
bool weir_gso_suspend(struct weir_port *port)
{
	if (is_suspended(port))
		return false;

	atomic64_set(&port->no_gso_until, get_jiffies_64() + WEIR_NO_GSO_MINUTES * 60 * HZ);
	return true;
}
