// SPDX-License-Identifier: GPL-2.0
/*
 * skb_iif names the port only if the packet is routed or bridged straight from it. A
 * VLAN, a bond, a VRF or a bridge that routes the packet puts its own index there, and
 * a tunnel clears the field.
 *
 * So a port also writes its number to tc_index. The stack copies that field to clones
 * and segments, keeps it through tunnels and queues, and has no use for it outside tc.
 * A tc filter that matches the packet does overwrite it, which is why skb_iif comes
 * first. A wrong number can only charge the packet to another port of the namespace.
 */

#include <linux/if_vlan.h>
#include <linux/xarray.h>

#include "origin.h"

/* The ports that are up. Numbers are global, since a packet keeps its own across a veth. */
static DEFINE_XARRAY_ALLOC1(ports);

/* Containers have half of the numbers, so that they cannot use up the host's. */
int swdcb_origin_add(struct swdcb_port *port)
{
	struct xa_limit limit = port->in_container ? XA_LIMIT(S16_MAX + 2, U16_MAX) :
						     XA_LIMIT(1, S16_MAX);
	static u32 next[2];
	u32 number;
	int err;

	ASSERT_RTNL();

	/* Packets of a port that has just gone may still be about, so do not reuse its number. */
	err = xa_alloc_cyclic(&ports, &number, port, limit, &next[port->in_container], GFP_KERNEL);
	if (err == -EBUSY)
		swdcb_port_report_error(port, "At most 32,767 ports can be up at once", NULL);
	if (err < 0)
		return err;

	WRITE_ONCE(port->number, number);
	return 0;
}

/* The core waits for a grace period between stopping a netdev and freeing it. */
void swdcb_origin_del(struct swdcb_port *port)
{
	ASSERT_RTNL();

	xa_erase(&ports, port->number);
	WRITE_ONCE(port->number, 0);
}

void swdcb_origin_exit(void)
{
	xa_destroy(&ports);
}

static struct swdcb_port *port_by_iif(const struct sk_buff *skb, struct net *net)
{
	struct net_device *dev = skb->skb_iif ? dev_get_by_index_rcu(net, skb->skb_iif) : NULL;

	if (dev && is_vlan_dev(dev))
		dev = vlan_dev_real_dev(dev);
	return swdcb_port_of(dev);
}

/* Return the port by which @skb came into @net, or NULL. Call this with bottom halves off. */
struct swdcb_port *swdcb_origin_of(const struct sk_buff *skb, struct net *net)
{
	struct swdcb_port *port = port_by_iif(skb, net);

	/* A packet that has a socket was sent by this host. */
	if (port || !swdcb_origin_number(skb) || skb->sk)
		return port;

	port = xa_load(&ports, swdcb_origin_number(skb));
	return port && net_eq(dev_net(port->dev), net) ? port : NULL;
}
