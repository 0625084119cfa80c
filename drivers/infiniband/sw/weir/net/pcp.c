// SPDX-License-Identifier: GPL-2.0
/*
 * A VLAN device takes the PCP from its egress-qos-map, which is empty by default,
 * whereas a RoCE NIC would use the priority itself. The tag is added below IP, so only
 * an egress hook below the VLAN device can fill in the PCP. The hook sees all of the
 * netdev's traffic, so it is registered only while some device is stacked on the
 * netdev.
 */

#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>

#include "net/port.h"

static bool is_ours(const struct weir_port *port, const struct sk_buff *skb)
{
	return skb->priority < WEIR_PRIOS &&
	       (skb->sk == port->txqs[skb->priority].sock->sk ||
		skb->sk == port->txqs[WEIR_UNMETERED].sock->sk);
}

static unsigned int fill_pcp(void *port, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb_vlan_tag_present(skb) && !skb_vlan_tag_get_prio(skb) && is_ours(port, skb))
		skb->vlan_tci |= skb->priority << VLAN_PRIO_SHIFT;
	return NF_ACCEPT;
}

/* The hook may still be running until an RCU grace period has passed. */
void weir_pcp_stop(struct weir_port *port)
{
	struct nf_hook_ops *hook = &port->pcp_hook;

	ASSERT_RTNL();

	if (!hook->dev)
		return;

	nf_unregister_net_hook(dev_net(hook->dev), hook);
	dev_put(hook->dev);
	hook->dev = NULL;
}

/* Add or remove the hook: @netdev may have gained its first upper device, or lost its last. */
int weir_pcp_follow(struct weir_port *port, struct net_device *netdev)
{
	struct nf_hook_ops *hook = &port->pcp_hook;
	int err;

	ASSERT_RTNL();

	if (!netdev_has_any_upper_dev(netdev)) {
		weir_pcp_stop(port);
		return 0;
	}
	if (hook->dev)
		return 0;

	*hook = (struct nf_hook_ops) {
		.hook		= fill_pcp,
		.dev		= netdev,
		.priv		= port,
		.pf		= NFPROTO_NETDEV,
		.hooknum	= NF_NETDEV_EGRESS,
	};
	err = nf_register_net_hook(dev_net(netdev), hook);
	if (err)
		hook->dev = NULL;
	else
		dev_hold(netdev);
	return err;
}
