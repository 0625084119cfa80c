// SPDX-License-Identifier: GPL-2.0
/* A link: the life of a device, tied to that of its netdev. */

#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <net/dcbevent.h>
#include <rdma/ib_addr.h>
#include <rdma/rdma_netlink.h>

#include "compat/compat.h"
#include "link.h"
#include "native_roce.h"
#include "net/socket.h"
#include "rxe_exclusion.h"
#include "uabi/provider.h"
#include "verbs/device.h"
#include "verbs/removal.h"

/* For a netdev that names no speed, as virtio usually does not */
#define DEFAULT_SPEED	SPEED_10000
#define MAX_SPEED	(U32_MAX / 1000)

/* Makes "this netdev has no link yet" stay true until it has one. */
static DEFINE_MUTEX(newlink_lock);

/* Every device that is not yet freed */
static DEFINE_XARRAY_FLAGS(links, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_BH);

/* The next registered device after *@index, which starts at 0. Put it afterwards. */
struct weir_device *weir_link_next(unsigned long *index)
{
	struct weir_device *dev;

	xa_lock_bh(&links);
	do
		dev = xa_find_after(&links, index, ULONG_MAX, XA_PRESENT);
	while (dev && !ib_device_try_get(&dev->ibdev));
	xa_unlock_bh(&links);
	return dev;
}

static u32 speed_of(struct net_device *netdev)
{
	struct ethtool_link_ksettings settings;

	if (__ethtool_get_link_ksettings(netdev, &settings) ||
	    !settings.base.speed || settings.base.speed > MAX_SPEED)
		return DEFAULT_SPEED;
	return settings.base.speed;
}

/* What a notifier cannot read: it may be atomic, or hold the netdev's lock. */
static void read_netdev(struct work_struct *work)
{
	struct weir_device *dev = container_of(work, struct weir_device, netdev_work);
	struct net_device *netdev = ib_device_get_netdev(&dev->ibdev, WEIR_PORT);
	struct weir_port *port = &dev->adapter.port;

	if (!netdev)
		return;

	rtnl_lock();
	if (netdev->reg_state == NETREG_REGISTERED) {
		WRITE_ONCE(port->speed, speed_of(netdev));
		weir_txqs_set_speed(port->txqs, port->speed);
		if (weir_priorities_read(&port->priorities, netdev))
			weir_txqs_wake_all(port->txqs);
		if (weir_pcp_follow(port, netdev))
			ibdev_warn(&dev->ibdev, "no memory to set the PCP of VLAN tags\n");
	}
	rtnl_unlock();
	dev_put(netdev);
}

static void report_port_state(struct weir_device *dev, bool active)
{
	struct ib_event event = {
		.device			= &dev->ibdev,
		.element.port_num	= WEIR_PORT,
		.event			= active ? IB_EVENT_PORT_ACTIVE :
						   IB_EVENT_PORT_ERR,
	};

	if (!__is_defined(HAVE_CORE_PORT_EVENTS) && active != dev->active)
		ib_dispatch_event(&event);
	if (dev->active && !active)
		WRITE_ONCE(dev->link_downs, dev->link_downs + 1);
	dev->active = active;
}

static void follow_mtu(struct weir_device *dev, const struct net_device *netdev)
{
	WRITE_ONCE(dev->adapter.port.mtu,
		   iboe_get_mtu(READ_ONCE(netdev->mtu)) ?: IB_MTU_256);
}

static void follow_netdev(struct weir_device *dev, const struct net_device *netdev)
{
	ASSERT_RTNL();

	follow_mtu(dev, netdev);
	report_port_state(dev, weir_netdev_is_up(netdev));
	schedule_work(&dev->netdev_work);
}

/*
 * From now on the notifier finds the device. Catch up with what it missed, be it
 * before registration or while the device moved to another namespace.
 */
static int weir_enable_driver(struct ib_device *ibdev)
{
	struct net_device *netdev = ib_device_get_netdev(ibdev, WEIR_PORT);
	struct weir_device *dev = to_weir_device(ibdev);

	/* To the core's clients, a move to another namespace was a removal. */
	WRITE_ONCE(dev->going, false);

	rtnl_lock();
	if (netdev && netdev->reg_state == NETREG_REGISTERED &&
	    rcu_access_pointer(dev->ns->net) == dev_net(netdev))
		follow_netdev(dev, netdev);
	else
		ib_unregister_device_queued(ibdev);
	rtnl_unlock();
	dev_put(netdev);
	return 0;
}

static void weir_dealloc_driver(struct ib_device *ibdev)
{
	struct weir_device *dev = to_weir_device(ibdev);

	if (dev->link_id)
		xa_erase_bh(&links, dev->link_id);
	cancel_work_sync(&dev->netdev_work);
	rtnl_lock();
	weir_pcp_stop(&dev->adapter.port);
	rtnl_unlock();
	if (dev->ns)
		weir_netns_put(dev->ns);
	weir_device_cleanup(dev);
}

static const struct ib_device_ops weir_link_device_ops = {
	.enable_driver	= weir_enable_driver,
	.dealloc_driver	= weir_dealloc_driver,
};

/* The driver ID is rxe's, but a device that has it is ours: see rxe_exclusion.c. */
static struct ib_device *device_on(struct net_device *netdev)
{
	return ib_device_get_by_netdev(netdev, WEIR_ABI_DRIVER_ID);
}

static int register_link(struct weir_device *dev, const char *name,
			 struct net_device *netdev)
{
	struct weir_netns *ns;
	int err;

	INIT_WORK(&dev->netdev_work, read_netdev);
	err = weir_device_init(dev, netdev);
	ib_set_device_ops(&dev->ibdev, &weir_link_device_ops);
	if (err)
		return err;

	/* Each GID does this too, but could not tell the user of a failure. */
	ns = weir_netns_get(netdev);
	if (IS_ERR(ns))
		return PTR_ERR(ns);
	dev->ns = ns;

	dev->active = weir_netdev_is_up(netdev);
	dev->adapter.port.speed = DEFAULT_SPEED;
	follow_mtu(dev, netdev);

	return xa_alloc_bh(&links, &dev->link_id, dev, xa_limit_31b, GFP_KERNEL) ?:
	       ib_device_set_netdev(&dev->ibdev, netdev, WEIR_PORT) ?:
	       ib_register_device(&dev->ibdev, name, NULL);
}

static int create_link(const char *name, struct net_device *netdev)
{
	struct ib_device *existing = device_on(netdev);
	struct weir_device *dev;
	int err;

	lockdep_assert_held(&newlink_lock);

	if (existing) {
		ibdev_err(existing, "already serves %s\n", netdev_name(netdev));
		ib_device_put(existing);
		return -EEXIST;
	}

	dev = ib_alloc_device_with_net(weir_device, ibdev, dev_net(netdev));
	if (!dev)
		return -ENOMEM;

	err = register_link(dev, name, netdev);
	/* The rdma tool would say only "Too many open files in system". */
	if (err == -ENFILE)
		pr_err("cannot add %s: the name is taken\n", name);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	return err;
}

static int weir_newlink(const char *name, struct net_device *netdev)
{
	int err;

	/* A tun device may claim any type, and has no Ethernet headers all the same. */
	if ((netdev->type != ARPHRD_ETHER && netdev->type != ARPHRD_LOOPBACK) ||
	    netdev->hard_header_len < ETH_HLEN) {
		pr_err("%s is not an Ethernet device: name one that is, or make a dummy or a veth\n",
		       netdev_name(netdev));
		return -EINVAL;
	}

	/* The core would give a link on the VLAN itself no GIDs. */
	if (is_vlan_dev(netdev)) {
		struct net_device *parent = vlan_dev_real_dev(netdev);

		pr_info("%s is a VLAN: binding %s to its parent %s, whose GIDs include the VLAN's\n",
			netdev_name(netdev), name, netdev_name(parent));
		netdev = parent;
	}

	/* Two modules that load at the same instant can miss each other. */
	err = weir_rxe_exclusion_check();
	if (err)
		return err;

	err = weir_native_roce_check(netdev);
	if (err)
		return err;

	mutex_lock(&newlink_lock);
	err = create_link(name, netdev);
	mutex_unlock(&newlink_lock);
	return err;
}

static struct rdma_link_ops weir_link_ops = {
	.type		= "weir",
	.newlink	= weir_newlink,
};

static int netdev_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(ptr);
	struct ib_device *ibdev = device_on(netdev);

	if (!ibdev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_UNREGISTER:
		ib_unregister_device_queued(ibdev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
	case NETDEV_CHANGEUPPER:
		follow_netdev(to_weir_device(ibdev), netdev);
		break;
	}
	ib_device_put(ibdev);
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

/* The event names an ifindex but no namespace, so all devices look again. */
static int dcb_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	struct weir_device *dev;
	unsigned long index = 0;

	while ((dev = weir_link_next(&index))) {
		schedule_work(&dev->netdev_work);
		ib_device_put(&dev->ibdev);
	}
	return NOTIFY_OK;
}

static struct notifier_block dcb_notifier = {
	.notifier_call = dcb_event,
};

int weir_link_init(void)
{
	int err = weir_removal_init();

	if (err)
		return err;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err) {
		weir_removal_exit();
		return err;
	}

	/* This fails only for a block that is registered already. */
	register_dcbevent_notifier(&dcb_notifier);
	rdma_link_register(&weir_link_ops);
	return 0;
}

void weir_link_exit(void)
{
	struct weir_device *dev;
	unsigned long index = 0;

	rdma_link_unregister(&weir_link_ops);
	/* Remove the devices in parallel, so that their waits for consumers do not add up. */
	while ((dev = weir_link_next(&index))) {
		ib_unregister_device_queued(&dev->ibdev);
		ib_device_put(&dev->ibdev);
	}
	ib_unregister_driver(WEIR_ABI_DRIVER_ID);
	weir_removal_exit();
	unregister_dcbevent_notifier(&dcb_notifier);
	unregister_netdevice_notifier(&netdev_notifier);
}
