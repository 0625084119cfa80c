// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: settings that RDMA netlink cannot carry. */

#include <linux/module.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "cc/params.h"
#include "link.h"
#include "netlink.h"
#include "uapi/weir.h"
#include "verbs/device.h"

/* Without any policy, an attribute that looks like a filter would be ignored. */
static const struct nla_policy dump_policy[] = {
	[WEIR_A_DEVICE]		= { .type = NLA_REJECT },
};

static const struct nla_policy get_policy[] = {
	[WEIR_A_DEVICE]		= { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
};

/* By attribute. The settings are those from WEIR_A_PROFILE on. */
static const struct {
	size_t offset;
	struct netlink_range_validation range;
} settings[WEIR_A_MAX + 1] = {
#define SETTING(attr, field, least, most) \
	[WEIR_A_##attr] = { offsetof(struct weir_cc_params, field), { least, most } }
#include "cc/limits.h"
#undef SETTING
};

static_assert(WEIR_A_MAX + 1 - WEIR_A_PROFILE == sizeof(struct weir_cc_params) / sizeof(u32));

static const struct nla_policy set_policy[WEIR_A_MAX + 1] = {
	[WEIR_A_DEVICE]		= { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
#define SETTING(attr, ...) \
	[WEIR_A_##attr] = NLA_POLICY_FULL_RANGE(NLA_U32, &settings[WEIR_A_##attr].range)
#include "cc/limits.h"
#undef SETTING
};

static u32 *value_of(struct weir_cc_params *params, enum weir_attr attr)
{
	return (void *)params + settings[attr].offset;
}

static struct weir_device *next_visible(struct net *net, unsigned long *index)
{
	struct weir_device *dev;

	while ((dev = weir_link_next(index)) && !rdma_dev_access_netns(&dev->ibdev, net))
		ib_device_put(&dev->ibdev);
	return dev;
}

static int hold_device(const struct genl_split_ops *ops, struct sk_buff *skb,
		       struct genl_info *info)
{
	const struct nlattr *name = info->attrs[WEIR_A_DEVICE];
	struct weir_device *dev;
	unsigned long index = 0;

	if (GENL_REQ_ATTR_CHECK(info, WEIR_A_DEVICE))
		return -EINVAL;

	while ((dev = next_visible(genl_info_net(info), &index))) {
		if (!strncmp(nla_data(name), dev->ibdev.name, IB_DEVICE_NAME_MAX)) {
			info->user_ptr[0] = dev;
			return 0;
		}
		ib_device_put(&dev->ibdev);
	}
	NL_SET_ERR_MSG_ATTR(info->extack, name, "No weir device has this name");
	return -ENODEV;
}

static void release_device(const struct genl_split_ops *ops, struct sk_buff *skb,
			   struct genl_info *info)
{
	struct weir_device *dev = info->user_ptr[0];

	ib_device_put(&dev->ibdev);
}

static int put_ifindex(struct sk_buff *msg, struct net *net, struct weir_device *dev)
{
	struct net_device *netdev = ib_device_get_netdev(&dev->ibdev, WEIR_PORT);
	int err = 0;

	if (netdev && net_eq(dev_net(netdev), net))
		err = nla_put_u32(msg, WEIR_A_IFINDEX, READ_ONCE(netdev->ifindex));
	dev_put(netdev);
	return err;
}

static int put_settings(struct sk_buff *msg, struct weir_device *dev)
{
	struct weir_cc_params params;
	int attr;

	rcu_read_lock();
	params = *weir_port_params(&dev->adapter.port);
	rcu_read_unlock();

	for (attr = WEIR_A_PROFILE; attr <= WEIR_A_MAX; attr++)
		if (nla_put_u32(msg, attr, *value_of(&params, attr)))
			return -EMSGSIZE;
	return 0;
}

static int put_cc(struct sk_buff *msg, const struct genl_info *info,
		  struct weir_device *dev)
{
	void *header = genlmsg_iput(msg, info);
	char name[IB_DEVICE_NAME_MAX];

	if (!header)
		return -EMSGSIZE;

	/* It may be renamed meanwhile. */
	strscpy(name, dev->ibdev.name);
	if (nla_put_string(msg, WEIR_A_DEVICE, name) ||
	    put_ifindex(msg, genl_info_net(info), dev) ||
	    put_settings(msg, dev)) {
		genlmsg_cancel(msg, header);
		return -EMSGSIZE;
	}
	genlmsg_end(msg, header);
	return 0;
}

static int cc_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *msg = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	int err;

	if (!msg)
		return -ENOMEM;

	err = put_cc(msg, info, info->user_ptr[0]);
	if (!err)
		return genlmsg_reply(msg, info);
	nlmsg_free(msg);
	return err;
}

static int cc_get_dumpit(struct sk_buff *msg, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	unsigned long index = cb->args[0];
	struct weir_device *dev;
	int err = 0;

	while (!err && (dev = next_visible(genl_info_net(info), &index))) {
		err = put_cc(msg, info, dev);
		if (!err)
			cb->args[0] = index;
		ib_device_put(&dev->ibdev);
	}
	return err;
}

/* In shared mode every namespace sees every device. */
static bool may_change(const struct sk_buff *skb, struct weir_device *dev)
{
	struct net_device *netdev = ib_device_get_netdev(&dev->ibdev, WEIR_PORT);
	struct net *net = NULL;
	bool allowed;

	rcu_read_lock();
	if (netdev)
		net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	dev_put(netdev);
	if (!net)
		return false;

	allowed = netlink_ns_capable(skb, net->user_ns, CAP_NET_ADMIN);
	put_net(net);
	return allowed;
}

static void apply_settings(struct weir_cc_params *params, struct nlattr **attrs)
{
	int attr;

	if (attrs[WEIR_A_PROFILE])
		weir_cc_load_profile(params, nla_get_u32(attrs[WEIR_A_PROFILE]));

	for (attr = WEIR_A_PROFILE; attr <= WEIR_A_MAX; attr++)
		if (attrs[attr])
			*value_of(params, attr) = nla_get_u32(attrs[attr]);
}

static int cc_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct weir_device *dev = info->user_ptr[0];
	struct weir_port *port = &dev->adapter.port;
	struct weir_settings *old, *new;

	if (!may_change(skb, dev)) {
		NL_SET_ERR_MSG(info->extack, "This needs CAP_NET_ADMIN over the device's netdev");
		return -EPERM;
	}

	/* The family has no parallel_ops, so generic netlink's mutex is held. */
	old = rcu_dereference_protected(port->settings, true);
	new = kmemdup(old, sizeof(*old), GFP_KERNEL);
	if (!new)
		return -ENOMEM;

	apply_settings(&new->params, info->attrs);
	rcu_assign_pointer(port->settings, new);
	kfree_rcu(old, rcu);
	return 0;
}

static const struct genl_split_ops ops[] = {
	{
		.cmd		= WEIR_CMD_CC_GET,
		.flags		= GENL_CMD_CAP_DO,
		.pre_doit	= hold_device,
		.doit		= cc_get_doit,
		.post_doit	= release_device,
		.policy		= get_policy,
		.maxattr	= ARRAY_SIZE(get_policy) - 1,
	}, {
		.cmd		= WEIR_CMD_CC_GET,
		.flags		= GENL_CMD_CAP_DUMP,
		.dumpit		= cc_get_dumpit,
		.policy		= dump_policy,
		.maxattr	= ARRAY_SIZE(dump_policy) - 1,
	}, {
		.cmd		= WEIR_CMD_CC_SET,
		.flags		= GENL_CMD_CAP_DO,
		.pre_doit	= hold_device,
		.doit		= cc_set_doit,
		.post_doit	= release_device,
		.policy		= set_policy,
		.maxattr	= ARRAY_SIZE(set_policy) - 1,
	},
};

static struct genl_family family __ro_after_init = {
	.name		= WEIR_GENL_NAME,
	.version	= WEIR_GENL_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.split_ops	= ops,
	.n_split_ops	= ARRAY_SIZE(ops),
};

int __init weir_netlink_init(void)
{
	return genl_register_family(&family);
}

void weir_netlink_exit(void)
{
	genl_unregister_family(&family);
}
