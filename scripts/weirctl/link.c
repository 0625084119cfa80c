// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include "link.h"
#include "netlink.h"

static void read_link(const struct nlmsghdr *nlh, void *data)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(nlh);
	const struct nlattr *attrs[IFLA_MAX + 1];
	struct link *link = data;

	attrs_of_message(nlh, sizeof(*header), attrs, IFLA_MAX);
	attr_copy_string(attrs[IFLA_IFNAME], link->name, sizeof(link->name));
	link->mtu = attr_u32(attrs[IFLA_MTU]);
	link->flags = header->ifi_flags;
	link->ethernet = header->ifi_type == ARPHRD_ETHER;
	if (attrs[IFLA_LINK] && !attrs[IFLA_LINK_NETNSID])
		link->lower = attr_u32(attrs[IFLA_LINK]);
}

int link_get(uint32_t ifindex, struct link *link)
{
	struct ifinfomsg *header;
	struct nl nl;
	int ret;

	*link = (struct link){};
	nl_open(&nl, NETLINK_ROUTE);
	header = mnl_nlmsg_put_extra_header(nl_request(&nl, RTM_GETLINK, 0), sizeof(*header));
	header->ifi_index = ifindex;
	ret = nl_talk(&nl, read_link, link);
	nl_close(&nl);
	return ret;
}
