// SPDX-License-Identifier: GPL-2.0
/*
 * The module and its rtnl_link type: creating and deleting a port, and following the
 * state of its lower device. port.h has an overview of the driver.
 */

#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <linux/module.h>

#include "netlink.h"
#include "origin.h"

/* If the lower device lacks one of these, the core emulates it when that device transmits. */
#define OFFLOADS	(NETIF_F_SG | NETIF_F_FRAGLIST | NETIF_F_HW_CSUM | \
			 NETIF_F_HIGHDMA | NETIF_F_GSO_SOFTWARE)

#define FIRST_IFINDEX	1000000

static void update_link_speed(struct swdcb_port *port)
{
	struct swdcb_config *config = swdcb_port_copy_config(port);
	struct ethtool_link_ksettings settings;

	/* There is no caller to fail, and a stale speed would mistime pauses: retry. */
	if (!config) {
		schedule_work(&port->speed_work);
		return;
	}

	config->link_speed = 0;
	if (!__ethtool_get_link_ksettings(port->lower, &settings) &&
	    settings.base.speed <= U32_MAX / 1000)
		config->link_speed = settings.base.speed * 1000;
	swdcb_port_commit_config(port, config, NULL);
}

/* The speed is read from a work item, since the notifier may hold the lower device's lock. */
static void speed_work(struct work_struct *work)
{
	struct swdcb_port *port = container_of(work, struct swdcb_port, speed_work);

	rtnl_lock();
	if (port->dev->reg_state == NETREG_REGISTERED)
		update_link_speed(port);
	rtnl_unlock();
}

static void swdcb_destroy(struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);

	cancel_work_sync(&port->speed_work);
	netdev_put(port->lower, &port->lower_tracker);
	swdcb_port_free(port);
}

static void swdcb_setup(struct net_device *dev)
{
	struct swdcb_port *port = netdev_priv(dev);

	port->dev = dev;
	INIT_WORK(&port->speed_work, speed_work);

	ether_setup(dev);
	dev->netdev_ops = &swdcb_netdev_ops;
	dev->ethtool_ops = &swdcb_ethtool_ops;
	dev->dcbnl_ops = &swdcb_dcb_ops;
	dev->priv_destructor = swdcb_destroy;
	dev->needs_free_netdev = true;
	dev->max_mtu = ETH_MAX_MTU;	/* until the lower device is known */
	dev->priv_flags &= ~IFF_TX_SKB_SHARING;
	dev->priv_flags |= IFF_NO_QUEUE | IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;

	dev->hw_features = OFFLOADS;
	dev->vlan_features = OFFLOADS;
	/* Keep VLAN tags in the skb's metadata, where the egress sets their PCP. */
	dev->features = OFFLOADS | NETIF_F_HW_VLAN_CTAG_TX | NETIF_F_HW_VLAN_STAG_TX;
	swdcb_set_lltx(dev);
}

/*
 * The kernel has one APP table for all namespaces, keyed by ifindex alone. So all
 * ports take their indices from one global counter, in a range that a namespace's own
 * allocator is unlikely to reach.
 */
static int new_ifindex(struct net *net)
{
	static int last;

	ASSERT_RTNL();

	do
		last = last < FIRST_IFINDEX || last == INT_MAX ? FIRST_IFINDEX : last + 1;
	while (__dev_get_by_index(net, last));
	return last;
}

static int check_lower(struct net_device *lower, struct netlink_ext_ack *extack)
{
	if (!lower) {
		NL_SET_ERR_MSG(extack, "Name the device below the port: ip link add link DEV");
		return -ENODEV;
	}
	/* A tun device can claim to be ARPHRD_ETHER, but still has no Ethernet headers. */
	if (lower->type != ARPHRD_ETHER || lower->hard_header_len < ETH_HLEN ||
	    swdcb_port_of(lower)) {
		NL_SET_ERR_MSG(extack, "A port needs an Ethernet device that is not a port");
		return -EINVAL;
	}
	if (netdev_is_rx_handler_busy(lower)) {
		NL_SET_ERR_MSG(extack, "The device already has a port, a bridge or the like");
		return -EBUSY;
	}
	return 0;
}

static unsigned int max_mtu(const struct net_device *lower)
{
	return clamp(lower->mtu, ETH_MIN_MTU, ETH_MAX_MTU);
}

static int inherit_from_lower(struct swdcb_port *port, struct nlattr **tb,
			      struct netlink_ext_ack *extack)
{
	struct net_device *dev = port->dev, *lower = port->lower;

	if (dev->ifindex) {
		NL_SET_ERR_MSG(extack, "A port chooses its own index");
		return -EINVAL;
	}
	dev->max_mtu = max_mtu(lower);
	if (!tb[IFLA_MTU]) {
		dev->mtu = dev->max_mtu;
	} else if (dev->mtu > dev->max_mtu) {
		NL_SET_ERR_MSG(extack, "The MTU exceeds that of the device below");
		return -ERANGE;
	}
	if (!tb[IFLA_ADDRESS])
		eth_hw_addr_inherit(dev, lower);

	port->ifindex = new_ifindex(dev_net(dev));
	dev->ifindex = port->ifindex;
	dev->needed_headroom = lower->needed_headroom;
	dev->needed_tailroom = lower->needed_tailroom;
	return 0;
}

static int attach_to_lower(struct swdcb_port *port, struct netlink_ext_ack *extack)
{
	int err = netdev_upper_dev_link(port->lower, port->dev, extack);

	if (err)
		return err;

	err = netdev_rx_handler_register(port->lower, swdcb_receive, port);
	if (err)
		netdev_upper_dev_unlink(port->lower, port->dev);
	return err;
}

static int swdcb_newlink(SWDCB_NEWLINK_ARGS, struct netlink_ext_ack *extack)
{
	const struct nlattr *link = swdcb_newlink_tb()[IFLA_LINK];
	struct swdcb_port *port = netdev_priv(dev);
	int err;

	if (link)
		port->lower = __dev_get_by_index(swdcb_newlink_net(), nla_get_u32(link));

	err = check_lower(port->lower, extack) ?:
	      inherit_from_lower(port, swdcb_newlink_tb(), extack) ?:
	      register_netdevice(dev);
	if (err)
		return err;

	err = attach_to_lower(port, extack);
	if (err) {
		unregister_netdevice(dev);
		return err;
	}

	update_link_speed(port);
	netif_stacked_transfer_operstate(port->lower, dev);
	return 0;
}

static struct swdcb_port *port_above(const struct net_device *lower)
{
	if (rcu_access_pointer(lower->rx_handler) != swdcb_receive)
		return NULL;
	return rtnl_dereference(lower->rx_handler_data);
}

static void swdcb_dellink(struct net_device *dev, struct list_head *head)
{
	struct swdcb_port *port = netdev_priv(dev);

	if (port_above(port->lower) == port) {
		netdev_rx_handler_unregister(port->lower);
		netdev_upper_dev_unlink(port->lower, dev);
	}
	unregister_netdevice_queue(dev, head);
}

static int swdcb_validate(struct nlattr *tb[], struct nlattr *data[],
			  struct netlink_ext_ack *extack)
{
	const struct nlattr *address = tb[IFLA_ADDRESS];

	if (address && (nla_len(address) != ETH_ALEN ||
			!is_valid_ether_addr(nla_data(address)))) {
		NL_SET_ERR_MSG_ATTR(extack, address, "Not a unicast Ethernet address");
		return -EADDRNOTAVAIL;
	}
	return 0;
}

static struct net *swdcb_get_link_net(const struct net_device *dev)
{
	const struct swdcb_port *port = netdev_priv(dev);

	return dev_net(port->lower);
}

static struct rtnl_link_ops swdcb_link_ops = {
	.kind		= "swdcb",
	.priv_size	= sizeof(struct swdcb_port),
	.setup		= swdcb_setup,
	.validate	= swdcb_validate,
	.newlink	= swdcb_newlink,
	.dellink	= swdcb_dellink,
	.get_link_net	= swdcb_get_link_net,
};

static int handle_lower_event(struct swdcb_port *port, unsigned long event)
{
	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		netif_stacked_transfer_operstate(port->lower, port->dev);
		schedule_work(&port->speed_work);
		break;
	case NETDEV_CHANGEMTU:
		WRITE_ONCE(port->dev->max_mtu, max_mtu(port->lower));
		dev_set_mtu(port->dev, port->dev->max_mtu);
		break;
	case NETDEV_PRE_TYPE_CHANGE:
		return NOTIFY_BAD;
	case NETDEV_UNREGISTER:
		/* This event also comes when the lower device only changes namespace. */
		if (port->lower->reg_state == NETREG_UNREGISTERING)
			swdcb_dellink(port->dev, NULL);
		break;
	}
	return NOTIFY_DONE;
}

static int swdcb_netdev_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	struct net_device *dev = netdev_notifier_info_to_dev(ptr);
	struct swdcb_port *port = port_above(dev);

	if (port)
		return handle_lower_event(port, event);

	port = swdcb_port_of(dev);
	if (port && event == NETDEV_REGISTER)
		swdcb_port_enter_netns(port);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = swdcb_netdev_event,
};

static int __init swdcb_module_init(void)
{
	int err;

	swdcb_timer_calibrate();
	err = bh_wq_init();
	if (err)
		return err;
	err = swdcb_pool_init();
	if (err)
		goto err_wq;
	err = swdcb_netlink_init();
	if (err)
		goto err_pool;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_netlink;
	err = rtnl_link_register(&swdcb_link_ops);
	if (err)
		goto err_notifier;
	return 0;

err_notifier:
	unregister_netdevice_notifier(&netdev_notifier);
err_netlink:
	swdcb_netlink_exit();
err_pool:
	swdcb_pool_exit();
err_wq:
	bh_wq_exit();
	return err;
}

static void __exit swdcb_module_exit(void)
{
	rtnl_link_unregister(&swdcb_link_ops);
	unregister_netdevice_notifier(&netdev_notifier);
	swdcb_netlink_exit();
	swdcb_origin_exit();
	swdcb_pool_exit();
	bh_wq_exit();
}

module_init(swdcb_module_init);
module_exit(swdcb_module_exit);

MODULE_DESCRIPTION("A DCB port with PFC, ETS and ECN on any Ethernet device");
MODULE_VERSION(WEIR_VERSION);
MODULE_LICENSE("GPL");
MODULE_ALIAS_RTNL_LINK("swdcb");
