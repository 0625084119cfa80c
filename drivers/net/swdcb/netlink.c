// SPDX-License-Identifier: GPL-2.0
/*
 * The generic netlink family, for events and for the settings that DCB netlink cannot
 * carry.
 *
 * A new setting needs an attribute in uapi/swdcb.h and a member of struct
 * swdcb_config. Here it needs a policy entry, and a line each in put_port() and
 * set_port(), or for a priority's setting in put_prio() and parse_prio().
 */

#include <linux/module.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "compat/genl.h"
#include "netlink.h"
#include "port.h"
#include "trace.h"

#define MAX_DELAY		USEC_PER_SEC
#define MAX_WATCHDOG_TIME	(60 * MSEC_PER_SEC)
#define MAX_ALPHA		(128 * SWDCB_ALPHA_ONE)

static struct genl_family family;

static struct netlink_range_validation delay_range __ro_after_init = { .max = MAX_DELAY };

static struct netlink_range_validation prob_range __ro_after_init = { .max = SWDCB_PROB_ONE };

static struct netlink_range_validation watchdog_range __ro_after_init = {
	.min = 1,
	.max = MAX_WATCHDOG_TIME,
};

static struct netlink_range_validation alpha_range __ro_after_init = { .min = 1, .max = MAX_ALPHA };

static struct netlink_range_validation buffer_range __ro_after_init = { .max = SWDCB_MAX_BUFFER };

static struct netlink_range_validation headroom_range __ro_after_init = {
	.max = SWDCB_MAX_HEADROOM,
};

static struct netlink_range_validation stall_range __ro_after_init = { .max = SWDCB_STALL_AUTO };

static const struct nla_policy prio_policy[] = {
	[SWDCB_A_PRIO_INDEX]		= NLA_POLICY_MAX(NLA_U32, SWDCB_PRIOS - 1),
	[SWDCB_A_PRIO_XOFF]		= { .type = NLA_U32 },
	[SWDCB_A_PRIO_XON]		= { .type = NLA_U32 },
	[SWDCB_A_PRIO_ECN]		= NLA_POLICY_MAX(NLA_U32, 1),
	[SWDCB_A_PRIO_KMIN]		= { .type = NLA_U32 },
	[SWDCB_A_PRIO_KMAX]		= { .type = NLA_U32 },
	[SWDCB_A_PRIO_PMAX]		= NLA_POLICY_MAX(NLA_U32, 100),
	[SWDCB_A_PRIO_WATCHDOG]		= NLA_POLICY_MAX(NLA_U32, SWDCB_ACTION_ALERT),
	[SWDCB_A_PRIO_DETECT]		= NLA_POLICY_FULL_RANGE(NLA_U32, &watchdog_range),
	[SWDCB_A_PRIO_RESTORE]		= NLA_POLICY_FULL_RANGE(NLA_U32, &watchdog_range),
	[SWDCB_A_PRIO_ALARM_RATE]	= { .type = NLA_U32 },
	[SWDCB_A_PRIO_ALARM_TIME]	= NLA_POLICY_MAX(NLA_U32, MSEC_PER_SEC),
	[SWDCB_A_PRIO_PMAX_PPM]		= NLA_POLICY_FULL_RANGE(NLA_U32, &prob_range),
	[SWDCB_A_PRIO_ALPHA]		= NLA_POLICY_FULL_RANGE(NLA_U32, &alpha_range),
};

static const struct nla_policy get_policy[] = {
	[SWDCB_A_IFINDEX]	= { .type = NLA_U32 },
};

static const struct nla_policy set_policy[] = {
	[SWDCB_A_IFINDEX]	= { .type = NLA_U32 },
	[SWDCB_A_RATE]		= { .type = NLA_U32 },
	[SWDCB_A_RX_RATE]	= { .type = NLA_U32 },
	[SWDCB_A_DELAY]		= NLA_POLICY_FULL_RANGE(NLA_U32, &delay_range),
	[SWDCB_A_BOUNDARY]	= NLA_POLICY_MAX(NLA_U32, 1),
	[SWDCB_A_ROCE_RATE]	= { .type = NLA_U32 },
	[SWDCB_A_HEADROOM]	= NLA_POLICY_FULL_RANGE(NLA_U32, &headroom_range),
	[SWDCB_A_PRIO]		= NLA_POLICY_NESTED(prio_policy),
	[SWDCB_A_STALL_TIMEOUT]	= NLA_POLICY_FULL_RANGE(NLA_U32, &stall_range),
	[SWDCB_A_SHARED_BUFFER]	= NLA_POLICY_FULL_RANGE(NLA_U32, &buffer_range),
	[SWDCB_A_RESERVE]	= NLA_POLICY_FULL_RANGE(NLA_U32, &buffer_range),
	[SWDCB_A_CLEAR_PEAKS]	= { .type = NLA_FLAG },
};

/* Return the value of SWDCB_A_PRIO_DERIVED. */
static u32 derived_attrs(const struct swdcb_config *config, int prio)
{
	const struct swdcb_prio_config *settings = &config->prio[prio];

	return (settings->xoff ? 0 : BIT(SWDCB_A_PRIO_XOFF)) |
	       (settings->xon ? 0 : BIT(SWDCB_A_PRIO_XON)) |
	       (settings->kmin ? 0 : BIT(SWDCB_A_PRIO_KMIN)) |
	       (settings->kmax ? 0 : BIT(SWDCB_A_PRIO_KMAX)) |
	       (settings->ecn == swdcb_ecn_enabled(config, prio) ? 0 : BIT(SWDCB_A_PRIO_ECN));
}

static int put_prio(struct sk_buff *msg, struct swdcb_port *port, int prio)
{
	const struct swdcb_config *config = swdcb_config(port);
	const struct swdcb_prio_config *settings = &config->prio[prio];
	const struct swdcb_limits *limits = &config->limits[prio];
	struct swdcb_status status = swdcb_prio_status(port, prio);
	const u32 values[SWDCB_A_PRIO_MAX + 1] = {
		[SWDCB_A_PRIO_INDEX]		= prio,
		[SWDCB_A_PRIO_XOFF]		= settings->xoff ?: status.xoff,
		[SWDCB_A_PRIO_XON]		= settings->xon ?: status.xon,
		[SWDCB_A_PRIO_ECN]		= swdcb_ecn_enabled(config, prio),
		[SWDCB_A_PRIO_KMIN]		= limits->kmin,
		[SWDCB_A_PRIO_KMAX]		= limits->kmax,
		[SWDCB_A_PRIO_PMAX]		= DIV_ROUND_UP(settings->pmax, SWDCB_PROB_PERCENT),
		[SWDCB_A_PRIO_WATCHDOG]		= settings->watchdog,
		[SWDCB_A_PRIO_DETECT]		= settings->detect,
		[SWDCB_A_PRIO_RESTORE]		= settings->restore,
		[SWDCB_A_PRIO_ALARM_RATE]	= settings->alarm_rate,
		[SWDCB_A_PRIO_ALARM_TIME]	= settings->alarm_time,
		[SWDCB_A_PRIO_PFC]		= !!(config->lossless & BIT(prio)),
		[SWDCB_A_PRIO_BUFFER]		= limits->buffer,
		[SWDCB_A_PRIO_QUEUED]		= status.queued,
		[SWDCB_A_PRIO_HELD]		= status.held,
		[SWDCB_A_PRIO_STATE]		= status.state,
		[SWDCB_A_PRIO_PMAX_PPM]		= settings->pmax,
		[SWDCB_A_PRIO_DERIVED]		= derived_attrs(config, prio),
		[SWDCB_A_PRIO_ALPHA]		= settings->alpha,
		[SWDCB_A_PRIO_QUEUED_PEAK]	= status.queued_peak,
		[SWDCB_A_PRIO_HELD_PEAK]	= status.held_peak,
	};
	struct nlattr *nest = nla_nest_start(msg, SWDCB_A_PRIO);
	int type;

	if (!nest)
		return -EMSGSIZE;
	for (type = SWDCB_A_PRIO_INDEX; type <= SWDCB_A_PRIO_MAX; type++)
		if (nla_put_u32(msg, type, values[type]))
			return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

static bool put_name(struct sk_buff *msg, const struct net_device *dev)
{
	char name[IFNAMSIZ];

	/* An event may race with a rename. */
	strscpy(name, dev->name, sizeof(name));
	return nla_put_u32(msg, SWDCB_A_IFINDEX, READ_ONCE(dev->ifindex)) ||
	       nla_put_string(msg, SWDCB_A_IFNAME, name);
}

static bool put_shared_buffer(struct sk_buff *msg, const struct swdcb_port *port)
{
	const struct swdcb_pool *pool = port->pool;

	if (!swdcb_config(port)->shared)
		return nla_put_u32(msg, SWDCB_A_SHARED_BUFFER, 0);
	return nla_put_u32(msg, SWDCB_A_SHARED_BUFFER, pool->size) ||
	       nla_put_u32(msg, SWDCB_A_SHARED_USED, swdcb_pool_used(pool)) ||
	       nla_put_u32(msg, SWDCB_A_SHARED_PEAK, READ_ONCE(pool->peak));
}

static int put_port(struct sk_buff *msg, u32 portid, u32 seq, int flags,
		    struct swdcb_port *port)
{
	const struct swdcb_config *config = swdcb_config(port);
	void *header = genlmsg_put(msg, portid, seq, &family, flags, SWDCB_CMD_GET);
	int prio;

	if (!header)
		return -EMSGSIZE;

	if (put_name(msg, port->dev) ||
	    nla_put_u32(msg, SWDCB_A_RATE, config->tx.rate) ||
	    nla_put_u32(msg, SWDCB_A_RX_RATE, config->rx.rate) ||
	    nla_put_u32(msg, SWDCB_A_DELAY, config->delay) ||
	    nla_put_u32(msg, SWDCB_A_BOUNDARY, config->boundary) ||
	    nla_put_u32(msg, SWDCB_A_ROCE_RATE, config->roce_rate) ||
	    nla_put_u32(msg, SWDCB_A_SPEED, config->speed) ||
	    nla_put_u32(msg, SWDCB_A_HEADROOM, config->headroom) ||
	    nla_put_u32(msg, SWDCB_A_DERIVED, config->fixed_headroom ? 0 : BIT(SWDCB_A_HEADROOM)) ||
	    nla_put_u32(msg, SWDCB_A_STALL_TIMEOUT, config->stall_timeout) ||
	    nla_put_u32(msg, SWDCB_A_RESERVE, config->reserve) ||
	    put_shared_buffer(msg, port))
		goto cancel;
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		if (put_prio(msg, port, prio))
			goto cancel;

	genlmsg_end(msg, header);
	return 0;

cancel:
	genlmsg_cancel(msg, header);
	return -EMSGSIZE;
}

/* Call @fn, under RTNL, with the port that the request names. */
static int call_with_port(struct genl_info *info,
			  int (*fn)(struct genl_info *info, struct swdcb_port *port))
{
	const struct nlattr *ifindex = info->attrs[SWDCB_A_IFINDEX];
	struct swdcb_port *port;
	int err = -ENODEV;

	if (GENL_REQ_ATTR_CHECK(info, SWDCB_A_IFINDEX))
		return -EINVAL;

	rtnl_lock();
	port = swdcb_port_of(__dev_get_by_index(genl_info_net(info), nla_get_u32(ifindex)));
	if (port)
		err = fn(info, port);
	else
		NL_SET_ERR_MSG_ATTR(info->extack, ifindex, "Not a swdcb port");
	rtnl_unlock();
	return err;
}

static int get_port(struct genl_info *info, struct swdcb_port *port)
{
	struct sk_buff *msg = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	int err;

	if (!msg)
		return -ENOMEM;

	err = put_port(msg, info->snd_portid, info->snd_seq, 0, port);
	if (!err)
		return genlmsg_reply(msg, info);
	nlmsg_free(msg);
	return err;
}

static int get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return call_with_port(info, get_port);
}

static int get_dumpit(struct sk_buff *msg, struct netlink_callback *cb)
{
	unsigned long ifindex = cb->args[0];
	struct net_device *dev;
	int err = 0;

	rtnl_lock();
	while ((dev = swdcb_next_netdev(sock_net(msg->sk), &ifindex, &swdcb_netdev_ops))) {
		err = put_port(msg, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, NLM_F_MULTI,
			       swdcb_port_of(dev));
		if (err)
			break;
		ifindex++;
	}
	rtnl_unlock();
	cb->args[0] = ifindex;
	return genl_dump_result(msg, err);
}

static void update_u32(u32 *setting, const struct nlattr *attr)
{
	if (attr)
		*setting = nla_get_u32(attr);
}

static int parse_prio(struct swdcb_config *config, const struct nlattr *nest,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(prio_policy)];
	struct swdcb_prio_config *settings;
	int err;

	err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, nest, prio_policy, extack);
	if (err)
		return err;
	if (NL_REQ_ATTR_CHECK(extack, nest, tb, SWDCB_A_PRIO_INDEX))
		return -EINVAL;

	settings = &config->prio[nla_get_u32(tb[SWDCB_A_PRIO_INDEX])];
	update_u32(&settings->xoff, tb[SWDCB_A_PRIO_XOFF]);
	update_u32(&settings->xon, tb[SWDCB_A_PRIO_XON]);
	update_u32(&settings->ecn, tb[SWDCB_A_PRIO_ECN]);
	update_u32(&settings->kmin, tb[SWDCB_A_PRIO_KMIN]);
	update_u32(&settings->kmax, tb[SWDCB_A_PRIO_KMAX]);
	if (tb[SWDCB_A_PRIO_PMAX])
		settings->pmax = nla_get_u32(tb[SWDCB_A_PRIO_PMAX]) * SWDCB_PROB_PERCENT;
	update_u32(&settings->pmax, tb[SWDCB_A_PRIO_PMAX_PPM]);
	update_u32(&settings->watchdog, tb[SWDCB_A_PRIO_WATCHDOG]);
	update_u32(&settings->detect, tb[SWDCB_A_PRIO_DETECT]);
	update_u32(&settings->restore, tb[SWDCB_A_PRIO_RESTORE]);
	update_u32(&settings->alarm_rate, tb[SWDCB_A_PRIO_ALARM_RATE]);
	update_u32(&settings->alarm_time, tb[SWDCB_A_PRIO_ALARM_TIME]);
	update_u32(&settings->alpha, tb[SWDCB_A_PRIO_ALPHA]);
	return 0;
}

static int set_port(struct genl_info *info, struct swdcb_port *port)
{
	struct swdcb_config *config = swdcb_port_copy_config(port);
	const struct nlattr *shared = info->attrs[SWDCB_A_SHARED_BUFFER], *nest;
	int left, err;

	if (!config)
		return -ENOMEM;

	update_u32(&config->tx.rate, info->attrs[SWDCB_A_RATE]);
	update_u32(&config->rx.rate, info->attrs[SWDCB_A_RX_RATE]);
	update_u32(&config->delay, info->attrs[SWDCB_A_DELAY]);
	update_u32(&config->boundary, info->attrs[SWDCB_A_BOUNDARY]);
	update_u32(&config->roce_rate, info->attrs[SWDCB_A_ROCE_RATE]);
	update_u32(&config->fixed_headroom, info->attrs[SWDCB_A_HEADROOM]);
	update_u32(&config->stall_timeout, info->attrs[SWDCB_A_STALL_TIMEOUT]);
	update_u32(&config->reserve, info->attrs[SWDCB_A_RESERVE]);
	if (shared)
		config->shared = nla_get_u32(shared);

	nlmsg_for_each_attr(nest, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(nest) != SWDCB_A_PRIO)
			continue;
		err = parse_prio(config, nest, info->extack);
		if (err) {
			kfree(config);
			return err;
		}
	}
	err = swdcb_port_commit_config(port, config, info->extack);
	if (err)
		return err;

	if (shared && nla_get_u32(shared))
		WRITE_ONCE(port->pool->size, nla_get_u32(shared));
	if (info->attrs[SWDCB_A_CLEAR_PEAKS])
		swdcb_port_clear_peaks(port);
	return 0;
}

static int set_doit(struct sk_buff *skb, struct genl_info *info)
{
	return call_with_port(info, set_port);
}

static void send_event(const struct net_device *dev, int prio, enum swdcb_dir dir,
		       enum swdcb_event event, const u8 *mac)
{
	size_t size = 4 * nla_total_size(sizeof(u32)) + nla_total_size(IFNAMSIZ) +
		      nla_total_size(ETH_ALEN);
	struct sk_buff *msg = genlmsg_new(size, GFP_ATOMIC | __GFP_NOWARN);
	void *header = msg ? genlmsg_put(msg, 0, 0, &family, 0, SWDCB_CMD_EVENT) : NULL;

	if (!header || put_name(msg, dev) ||
	    nla_put_u32(msg, SWDCB_A_EVENT, event) ||
	    nla_put_u32(msg, SWDCB_A_EVENT_PRIO, prio) ||
	    nla_put_u32(msg, SWDCB_A_EVENT_DIR, dir) ||
	    nla_put(msg, SWDCB_A_EVENT_MAC, ETH_ALEN, mac)) {
		nlmsg_free(msg);
		genl_set_err(&family, dev_net(dev), 0, 0, -ENOBUFS);
		return;
	}
	genlmsg_end(msg, header);
	genlmsg_multicast_netns(&family, dev_net(dev), msg, 0, 0, GFP_ATOMIC);
}

static void record_event(struct swdcb_port *port, int prio, enum swdcb_dir dir,
			 enum swdcb_event event, const u8 *mac)
{
	const char *name = port->dev->name;
	bool rx = dir == SWDCB_DIR_RX;

	switch (event) {
	case SWDCB_EVENT_STORM:
		swdcb_count_prio(port, prio, rx ? SWDCB_STORMS_DETECTED :
						  SWDCB_STALLS_DETECTED, 1);
		net_notice_ratelimited("%s: priority %d is stuck in pause from %pM\n",
				       name, prio, mac);
		break;
	case SWDCB_EVENT_RESTORED:
		swdcb_count_prio(port, prio, rx ? SWDCB_STORMS_RESTORED :
						  SWDCB_STALLS_RESTORED, 1);
		break;
	case SWDCB_EVENT_ALARM_RATE:
		swdcb_count_prio(port, prio, SWDCB_RATE_ALARMS, 1);
		break;
	case SWDCB_EVENT_ALARM_TIME:
		swdcb_count_prio(port, prio, SWDCB_TIME_ALARMS, 1);
		break;
	case SWDCB_EVENT_MISMATCH:
		net_notice_ratelimited("%s: %pM pauses priority %d, which has no PFC here\n",
				       name, mac, prio);
		break;
	}
}

/*
 * Trace, count and multicast @events, a mask of enum swdcb_event. @mac is the source
 * address of the pause frames that they concern.
 */
void swdcb_report_events(struct swdcb_port *port, int prio, enum swdcb_dir dir,
			 unsigned long events, const u8 *mac)
{
	unsigned int event;

	for_each_set_bit(event, &events, BITS_PER_BYTE) {
		trace_swdcb_event(port->dev, prio, dir, event, mac);
		record_event(port, prio, dir, event, mac);
		send_event(port->dev, prio, dir, event, mac);
	}
}

static const struct genl_ops ops[] = {
	{
		.cmd		= SWDCB_CMD_GET,
		.doit		= get_doit,
		.start		= genl_refuse_attrs,
		.dumpit		= get_dumpit,
		.policy		= get_policy,
		.maxattr	= ARRAY_SIZE(get_policy) - 1,
	}, {
		.cmd		= SWDCB_CMD_SET,
		.flags		= GENL_UNS_ADMIN_PERM,
		.doit		= set_doit,
		.policy		= set_policy,
		.maxattr	= ARRAY_SIZE(set_policy) - 1,
	},
};

static const struct genl_multicast_group groups[] = {
	{ .name = SWDCB_GENL_EVENTS },
};

static struct genl_family family __ro_after_init = {
	.name		= SWDCB_GENL_NAME,
	.version	= SWDCB_GENL_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.ops		= ops,
	.n_ops		= ARRAY_SIZE(ops),
	.mcgrps		= groups,
	.n_mcgrps	= ARRAY_SIZE(groups),
};

int __init swdcb_netlink_init(void)
{
	return genl_register_family(&family);
}

void swdcb_netlink_exit(void)
{
	genl_unregister_family(&family);
}
