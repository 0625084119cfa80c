// SPDX-License-Identifier: GPL-2.0
/*
 * Two netdevs, uso0 and uso1, with a cable between them. They look like physical NICs with
 * UDP segmentation offload, and can imitate the bugs of such NICs. The parameters may
 * change at any time.
 */

#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/ip.h>
#include <net/udp.h>

static bool fixed_ids;
module_param(fixed_ids, bool, 0644);
MODULE_PARM_DESC(fixed_ids, "Give all packets of a batch the first one's IPv4 ID");

static bool drop_batches;
module_param(drop_batches, bool, 0644);
MODULE_PARM_DESC(drop_batches, "Lose every IPv4 batch");

static unsigned int speed = SPEED_10000;
module_param(speed, uint, 0644);
MODULE_PARM_DESC(speed, "What ethtool is told, in Mb/s");

static struct device *parent_dev;
static struct net_device *ends[2];

static netdev_tx_t uso_xmit(struct sk_buff *skb, struct net_device *dev)
{
	bool ipv4 = skb->protocol == htons(ETH_P_IP);
	struct net_device *peer = ends[dev == ends[0]];
	struct sk_buff *packets, *packet, *next;

	/* Release the skb from its socket, as a NIC's transmit completion would. */
	skb_orphan(skb);
	if (!skb_is_gso(skb)) {
		dev_forward_skb(peer, skb);
		return NETDEV_TX_OK;
	}

	packets = ipv4 && READ_ONCE(drop_batches) ? NULL :
		  skb_gso_segment(skb, NETIF_F_SG | NETIF_F_HW_CSUM);
	skb_list_walk_safe(IS_ERR(packets) ? NULL : packets, packet, next) {
		skb_mark_not_on_list(packet);
		if (ipv4 && READ_ONCE(fixed_ids)) {
			ip_hdr(packet)->id = ip_hdr(skb)->id;
			ip_send_check(ip_hdr(packet));
		}
		dev_forward_skb(peer, packet);
	}
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static int uso_get_link(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	settings->base.speed = READ_ONCE(speed);
	settings->base.duplex = DUPLEX_FULL;
	return 0;
}

static const struct net_device_ops uso_ops = {
	.ndo_start_xmit = uso_xmit,
};

static const struct ethtool_ops uso_ethtool_ops = {
	.get_link_ksettings = uso_get_link,
};

static void uso_setup(struct net_device *dev)
{
	ether_setup(dev);
	eth_hw_addr_random(dev);
	SET_NETDEV_DEV(dev, parent_dev);
	dev->netdev_ops = &uso_ops;
	dev->ethtool_ops = &uso_ethtool_ops;
	dev->features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_GSO_UDP_L4;
	dev->hw_features = dev->features;
	dev->vlan_features = dev->features;
}

static void uso_remove(void)
{
	int i;

	/* Each sends to the other, so neither is freed until both have stopped. */
	for (i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i] && ends[i]->reg_state == NETREG_REGISTERED)
			unregister_netdev(ends[i]);
	for (i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i])
			free_netdev(ends[i]);
	root_device_unregister(parent_dev);
}

static int __init uso_init(void)
{
	int i, err = 0;

	parent_dev = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(parent_dev))
		return PTR_ERR(parent_dev);

	for (i = 0; i < ARRAY_SIZE(ends); i++)
		ends[i] = alloc_netdev(0, "uso%d", NET_NAME_ENUM, uso_setup);
	if (!ends[0] || !ends[1])
		err = -ENOMEM;
	err = err ?: register_netdev(ends[0]) ?: register_netdev(ends[1]);
	if (err)
		uso_remove();
	return err;
}

module_init(uso_init);
module_exit(uso_remove);

MODULE_DESCRIPTION("A pair of NICs that segment UDP, well or badly, for weir's tests");
MODULE_LICENSE("GPL");
