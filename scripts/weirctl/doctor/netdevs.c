// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <linux/if_tunnel.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "doctor/netdevs.h"
#include "doctor/route.h"
#include "doctor/text.h"
#include "netlink.h"

/* No tunnel's attribute that is read here has a higher type. */
#define MAX_TUNNEL_ATTR	63

/* A tunnel's TOS is 1 for "inherit". */
#define TOS_INHERIT	1

/* The types of each kind's attributes, or 0 for one that it lacks */
static const struct tunnel {
	const char *kind;
	uint16_t tos, link, remote, remote6, external;
} tunnels[] = {
	{ "vxlan", IFLA_VXLAN_TOS, IFLA_VXLAN_LINK, IFLA_VXLAN_GROUP, IFLA_VXLAN_GROUP6,
	  IFLA_VXLAN_COLLECT_METADATA },
	{ "geneve", IFLA_GENEVE_TOS, 0, IFLA_GENEVE_REMOTE, IFLA_GENEVE_REMOTE6,
	  IFLA_GENEVE_COLLECT_METADATA },
	{ "gre", IFLA_GRE_TOS, IFLA_GRE_LINK, IFLA_GRE_REMOTE, 0, IFLA_GRE_COLLECT_METADATA },
	{ "gretap", IFLA_GRE_TOS, IFLA_GRE_LINK, IFLA_GRE_REMOTE, 0, IFLA_GRE_COLLECT_METADATA },
	{ "ipip", IFLA_IPTUN_TOS, IFLA_IPTUN_LINK, IFLA_IPTUN_REMOTE, 0,
	  IFLA_IPTUN_COLLECT_METADATA },
};

/* For any other kind, IFLA_LINK may be a peer, as it is for a veth. */
static const char *const stacked_kinds[] = {
	"swdcb", "vlan", "macvlan", "macvtap", "ipvlan", "ipvtap", "macsec",
};

bool is_kind(const struct netdev *dev, const char *kind)
{
	return !strcmp(dev->kind, kind);
}

bool has_members(const struct netdev *dev)
{
	return is_kind(dev, "bridge") || is_kind(dev, "bond") || is_kind(dev, "team");
}

bool is_directly_below(const struct netdev *dev, const struct netdev *upper)
{
	return has_members(upper) ? dev->master == upper->ifindex : dev->ifindex == upper->lower;
}

/* The netdev by which the address in @attr is reached, or 0 */
static uint32_t netdev_towards(const struct nlattr *attr, int family)
{
	struct in6_addr bytes, remote;
	struct route route;

	if (!attr)
		return 0;
	attr_copy(attr, &bytes, family == AF_INET ? sizeof(struct in_addr) : sizeof(bytes));
	remote = address_from(family, &bytes);
	return is_host_address(&remote) && !route_get(&remote, &route) ? route.ifindex : 0;
}

static void read_tunnel(struct netdev *dev, const struct tunnel *tunnel, const struct nlattr *data)
{
	const struct nlattr *attrs[MAX_TUNNEL_ATTR + 1], *external;

	attrs_of_nest(data, attrs, MAX_TUNNEL_ATTR);
	dev->is_tunnel = true;
	dev->lower = (attrs[tunnel->link] ? attr_u32(attrs[tunnel->link]) : 0) ?:
		     netdev_towards(attrs[tunnel->remote], AF_INET) ?:
		     netdev_towards(attrs[tunnel->remote6], AF_INET6);

	/* An external tunnel takes its TOS from each packet's metadata. Only VXLAN's is a u8. */
	external = attrs[tunnel->external];
	if (external && (!mnl_attr_get_payload_len(external) || attr_u8(external)))
		return;
	dev->tos = attr_u8(attrs[tunnel->tos]);
	dev->sets_tos = dev->tos != TOS_INHERIT;
}

static void read_netdev(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[IFLA_MAX + 1], *info[IFLA_INFO_MAX + 1] = {};
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(nlh);
	struct netdevs *all = data;
	struct netdev *dev;

	attrs_of_message(nlh, sizeof(*header), attrs, IFLA_MAX);
	if (header->ifi_flags & IFF_LOOPBACK)
		return;
	if (attrs[IFLA_LINKINFO])
		attrs_of_nest(attrs[IFLA_LINKINFO], info, IFLA_INFO_MAX);

	all->dev = array_grow(all->dev, all->count, sizeof(*dev));
	dev = &all->dev[all->count++];
	dev->ifindex = header->ifi_index;
	attr_copy_string(attrs[IFLA_IFNAME], dev->name, sizeof(dev->name));
	dev->kind = info[IFLA_INFO_KIND] ? textf("%s", attr_string(info[IFLA_INFO_KIND])) : "";
	dev->up = header->ifi_flags & IFF_UP;
	dev->ethernet = header->ifi_type == ARPHRD_ETHER;
	dev->master = attrs[IFLA_MASTER] ? attr_u32(attrs[IFLA_MASTER]) : 0;
	if (is_kind(dev, "swdcb"))
		qos_get(dev->name, &dev->qos);

	/* Whatever is below this netdev is in another namespace. */
	if (attrs[IFLA_LINK_NETNSID])
		return;
	for (size_t i = 0; i < ARRAY_SIZE(stacked_kinds); i++)
		if (is_kind(dev, stacked_kinds[i]) && attrs[IFLA_LINK])
			dev->lower = attr_u32(attrs[IFLA_LINK]);
	for (size_t i = 0; i < ARRAY_SIZE(tunnels); i++)
		if (is_kind(dev, tunnels[i].kind))
			read_tunnel(dev, &tunnels[i], info[IFLA_INFO_DATA]);
}

static bool sysctl_is_on(const char *name)
{
	FILE *file = fopen(textf("/proc/sys/net/%s", name), "re");
	bool on = file && fgetc(file) > '0';

	if (file)
		fclose(file);
	return on;
}

static void note_address(struct netdev *dev, const struct sockaddr *addr)
{
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)addr;

	if (addr->sa_family == AF_INET) {
		dev->has_address = true;
		dev->routes |= sysctl_is_on(textf("ipv4/conf/%s/forwarding", dev->name));
	} else if (addr->sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr)) {
		dev->has_address = true;
		dev->routes |= sysctl_is_on("ipv6/conf/all/forwarding");
	}
}

static void read_addresses(struct netdevs *all)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		err(EXIT_REFUSED, "cannot list the addresses");

	for (const struct ifaddrs *each = list; each; each = each->ifa_next) {
		/* An address may have a label such as eth0:1. */
		size_t len = strcspn(each->ifa_name, ":");

		for (struct netdev *dev = all->dev; dev < all->dev + all->count; dev++)
			if (each->ifa_addr && strlen(dev->name) == len &&
			    !strncmp(dev->name, each->ifa_name, len))
				note_address(dev, each->ifa_addr);
	}
	freeifaddrs(list);
}

void netdevs_get(struct netdevs *all)
{
	struct nl nl;

	*all = (struct netdevs){};
	nl_open(&nl, NETLINK_ROUTE);
	mnl_nlmsg_put_extra_header(nl_request(&nl, RTM_GETLINK, NLM_F_DUMP),
				   sizeof(struct ifinfomsg));
	nl_must_talk(&nl, "netdevs", read_netdev, all);
	nl_close(&nl);
	read_addresses(all);
}

void netdevs_free(struct netdevs *all)
{
	free(all->dev);
}

const struct netdev *netdevs_find(const struct netdevs *all, uint32_t ifindex)
{
	for (const struct netdev *dev = all->dev; dev < all->dev + all->count; dev++)
		if (dev->ifindex == ifindex)
			return dev;
	return NULL;
}
