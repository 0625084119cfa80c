// SPDX-License-Identifier: GPL-2.0
/* A port's net_device_ops. */

#include <linux/etherdevice.h>

#include "port.h"

static int swdcb_init(struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);
	int err = swdcb_port_init(port);

	if (err)
		return err;

	/* Hold the lower device until the destructor: the port stops after it is unlinked. */
	netdev_hold(port->lower, &port->lower_tracker, GFP_KERNEL);
	netdev_lockdep_set_classes(dev);
	return 0;
}

/*
 * Make the lower device promiscuous: a switch port needs every frame, and an address
 * filter might not pass pause frames.
 */
static int swdcb_open(struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);
	int err = dev_set_promiscuity(port->lower, 1);

	if (err)
		return err;

	err = swdcb_port_start(port);
	if (err)
		dev_set_promiscuity(port->lower, -1);
	return err;
}

static int swdcb_stop(struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);

	swdcb_port_stop(port);
	dev_set_promiscuity(port->lower, -1);
	return 0;
}

static netdev_tx_t drop_xmit(struct swdcb_port *port, struct sk_buff *skb, enum skb_drop_reason why)
{
	swdcb_count(port, SWDCB_TX_OTHER_DISCARD);
	kfree_skb_reason(skb, why);
	return NETDEV_TX_OK;
}

/* The port has no qdisc, so a drop is reported to the sender through the return value. */
static netdev_tx_t swdcb_start_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);

	/* The kernel's pktgen shares its skbs even without IFF_TX_SKB_SHARING. */
	skb = skb_share_check(skb, GFP_ATOMIC);
	if (unlikely(!skb))
		return drop_xmit(port, NULL, SKB_DROP_REASON_NOMEM);
	if (unlikely(!pskb_may_pull(skb, ETH_HLEN)))
		return drop_xmit(port, skb, SKB_DROP_REASON_PKT_TOO_SMALL);
	/* Drop MAC control frames, or a container on a macvlan could pause the whole link. */
	if (unlikely(skb_eth_hdr(skb)->h_proto == htons(ETH_P_PAUSE)))
		return drop_xmit(port, skb, SKB_DROP_REASON_UNHANDLED_PROTO);

	return (__force netdev_tx_t)swdcb_egress_send(port, skb);
}

static void swdcb_set_rx_mode(struct net_device *dev)
{
	/* The lower device is promiscuous already. */
}

static int swdcb_get_iflink(const struct net_device *dev)
{
	const struct swdcb_port *port = netdev_priv(dev);

	return READ_ONCE(port->lower->ifindex);
}

static void swdcb_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	const struct swdcb_port *port = netdev_priv(dev);
	int prio;

	stats->rx_errors = swdcb_port_counter(port, SWDCB_RX_PAUSE_MALFORMED);
	stats->rx_dropped = swdcb_port_counter(port, SWDCB_RX_OTHER_DISCARD);
	stats->tx_dropped = swdcb_port_counter(port, SWDCB_TX_OTHER_DISCARD);

	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		stats->rx_packets += swdcb_prio_counter(port, prio, SWDCB_RX_PACKETS);
		stats->rx_bytes += swdcb_prio_counter(port, prio, SWDCB_RX_BYTES);
		stats->rx_dropped += swdcb_prio_counter(port, prio, SWDCB_RX_DISCARD) +
				     swdcb_prio_counter(port, prio, SWDCB_RX_OVERRUN);
		stats->tx_packets += swdcb_prio_counter(port, prio, SWDCB_TX_PACKETS);
		stats->tx_bytes += swdcb_prio_counter(port, prio, SWDCB_TX_BYTES);
		stats->tx_dropped += swdcb_prio_counter(port, prio, SWDCB_TX_DISCARD) +
				     swdcb_prio_counter(port, prio, SWDCB_TX_STORM_DISCARD);
	}
}

const struct net_device_ops swdcb_netdev_ops = {
	.ndo_init		= swdcb_init,
	.ndo_open		= swdcb_open,
	.ndo_stop		= swdcb_stop,
	.ndo_start_xmit		= swdcb_start_xmit,
	.ndo_features_check	= passthru_features_check,
	.ndo_set_rx_mode	= swdcb_set_rx_mode,
	.ndo_set_mac_address	= eth_mac_addr,
	.ndo_validate_addr	= eth_validate_addr,
	.ndo_get_iflink		= swdcb_get_iflink,
	.ndo_get_stats64	= swdcb_get_stats64,
};
