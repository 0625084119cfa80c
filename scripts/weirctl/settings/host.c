// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "host.h"

static struct nlmsghdr *link_request(struct host *host, uint16_t type, uint16_t flags,
				     const char *name)
{
	struct nlmsghdr *nlh = nl_request(&host->route, type, flags);

	mnl_nlmsg_put_extra_header(nlh, sizeof(struct ifinfomsg));
	if (name)
		mnl_attr_put_strz(nlh, IFLA_IFNAME, name);
	return nlh;
}

static const char *kind_of(const struct nlattr *info)
{
	const struct nlattr *attrs[IFLA_INFO_KIND + 1];

	if (!info)
		return "";
	attrs_of_nest(info, attrs, IFLA_INFO_KIND);
	return attrs[IFLA_INFO_KIND] ? attr_string(attrs[IFLA_INFO_KIND]) : "";
}

/* An alternative name that is longer than a netdev's name cannot appear in a file; skip it. */
static void store_altnames(struct host *host, const struct nlattr *list, uint32_t ifindex)
{
	struct host_altname *altname;
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, list) {
		if (mnl_attr_get_type(attr) != IFLA_ALT_IFNAME ||
		    strlen(attr_string(attr)) >= IF_NAMESIZE)
			continue;
		host->altnames = array_grow(host->altnames, host->nr_altnames, sizeof(*altname));
		altname = &host->altnames[host->nr_altnames++];
		attr_copy_string(attr, altname->name, sizeof(altname->name));
		altname->ifindex = ifindex;
	}
}

static void store_netdev(const struct nlmsghdr *nlh, void *data)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(nlh);
	const struct nlattr *attrs[IFLA_MAX + 1];
	struct host_netdev *netdev;
	struct host *host = data;

	attrs_of_message(nlh, sizeof(*header), attrs, IFLA_MAX);
	host->netdevs = array_grow(host->netdevs, host->nr_netdevs, sizeof(*netdev));
	netdev = &host->netdevs[host->nr_netdevs++];

	attr_copy_string(attrs[IFLA_IFNAME], netdev->name, sizeof(netdev->name));
	netdev->ifindex = header->ifi_index;
	if (attrs[IFLA_PROP_LIST])
		store_altnames(host, attrs[IFLA_PROP_LIST], netdev->ifindex);
	if (attrs[IFLA_LINK] && !attrs[IFLA_LINK_NETNSID])
		netdev->lower = attr_u32(attrs[IFLA_LINK]);
	netdev->is_port = !strcmp(kind_of(attrs[IFLA_LINKINFO]), "swdcb");
	netdev->is_vlan = !strcmp(kind_of(attrs[IFLA_LINKINFO]), "vlan");

	netdev->link.up = header->ifi_flags & IFF_UP;
	netdev->link.mtu = attr_u32(attrs[IFLA_MTU]);
	if (attrs[IFLA_ADDRESS] && mnl_attr_get_payload_len(attrs[IFLA_ADDRESS]) == ETH_ALEN)
		attr_copy(attrs[IFLA_ADDRESS], netdev->link.address, ETH_ALEN);
}

static void forget_devices(struct host *host)
{
	free(host->netdevs);
	host->netdevs = NULL;
	host->nr_netdevs = 0;
	free(host->altnames);
	host->altnames = NULL;
	host->nr_altnames = 0;
	rdma_devs_free(&host->rdma);
}

void host_refresh(struct host *host)
{
	struct nlmsghdr *nlh = link_request(host, RTM_GETLINK, NLM_F_DUMP, NULL);

	forget_devices(host);
	mnl_attr_put_u32(nlh, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	nl_must_talk(&host->route, "netdevs", store_netdev, host);
	rdma_devs_get(&host->rdma);
}

void host_open(struct host *host)
{
	memset(host, 0, sizeof(*host));
	nl_open(&host->route, NETLINK_ROUTE);
	host_refresh(host);
}

void host_close(struct host *host)
{
	forget_devices(host);
	nl_close(&host->route);
	if (host->swdcb.id)
		genl_close(&host->swdcb);
	if (host->weir.id)
		genl_close(&host->weir);
}

struct genl *host_genl(struct host *host, const struct family *family)
{
	struct genl *genl = family == &swdcb_family ? &host->swdcb : &host->weir;

	return genl->id || genl_try_open(genl, family) ? genl : NULL;
}

const struct host_netdev *host_netdev_at(const struct host *host, uint32_t ifindex)
{
	for (size_t i = 0; i < host->nr_netdevs; i++)
		if (host->netdevs[i].ifindex == ifindex)
			return &host->netdevs[i];
	return NULL;
}

/* if_nametoindex() is avoided: at each miss, the kernel would try to load a module of that name. */
const struct host_netdev *host_netdev_named(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->nr_netdevs; i++)
		if (!strcmp(host->netdevs[i].name, name))
			return &host->netdevs[i];
	for (size_t i = 0; i < host->nr_altnames; i++)
		if (!strcmp(host->altnames[i].name, name))
			return host_netdev_at(host, host->altnames[i].ifindex);
	return NULL;
}

const struct host_netdev *host_below_vlans(const struct host *host,
					   const struct host_netdev *netdev)
{
	while (netdev->is_vlan && host_netdev_at(host, netdev->lower))
		netdev = host_netdev_at(host, netdev->lower);
	return netdev;
}

int host_add_port(struct host *host, const char *name, uint32_t lower)
{
	struct nlmsghdr *nlh = link_request(host, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, name);
	struct nlattr *info;

	mnl_attr_put_u32(nlh, IFLA_LINK, lower);
	info = mnl_attr_nest_start(nlh, IFLA_LINKINFO);
	mnl_attr_put_strz(nlh, IFLA_INFO_KIND, "swdcb");
	mnl_attr_nest_end(nlh, info);
	return nl_talk(&host->route, NULL, NULL);
}

int host_del_port(struct host *host, const char *name)
{
	link_request(host, RTM_DELLINK, 0, name);
	return nl_talk(&host->route, NULL, NULL);
}

/* Only differences are sent, because even setting the same MAC address flushes the neighbours. */
int host_set_link(struct host *host, const char *name, const struct link_state *from,
		  const struct link_state *to)
{
	struct nlmsghdr *nlh = link_request(host, RTM_SETLINK, 0, name);
	struct ifinfomsg *header = mnl_nlmsg_get_payload(nlh);

	if (to->up != from->up) {
		header->ifi_change = IFF_UP;
		header->ifi_flags = to->up ? IFF_UP : 0;
	}
	if (to->mtu != from->mtu)
		mnl_attr_put_u32(nlh, IFLA_MTU, to->mtu);
	if (memcmp(to->address, from->address, ETH_ALEN))
		mnl_attr_put(nlh, IFLA_ADDRESS, ETH_ALEN, to->address);
	return nl_talk(&host->route, NULL, NULL);
}
