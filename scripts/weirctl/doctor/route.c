// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>

#include "doctor/route.h"
#include "netlink.h"

static void read_route(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[RTA_MAX + 1], *metrics[RTAX_MTU + 1] = {};
	const struct rtmsg *header = mnl_nlmsg_get_payload(nlh);
	struct rta_cacheinfo cache = {};
	struct route *route = data;
	struct in6_addr bytes;

	attrs_of_message(nlh, sizeof(*header), attrs, RTA_MAX);
	route->type = header->rtm_type;
	route->ifindex = attrs[RTA_OIF] ? attr_u32(attrs[RTA_OIF]) : 0;
	route->has_gateway = attrs[RTA_GATEWAY] || attrs[RTA_VIA];
	if (attrs[RTA_PREFSRC]) {
		attr_copy(attrs[RTA_PREFSRC], &bytes,
			  header->rtm_family == AF_INET ? sizeof(struct in_addr) : sizeof(bytes));
		route->source = address_from(header->rtm_family, &bytes);
	}

	if (attrs[RTA_METRICS])
		attrs_of_nest(attrs[RTA_METRICS], metrics, RTAX_MTU);
	if (attrs[RTA_CACHEINFO])
		attr_copy(attrs[RTA_CACHEINFO], &cache, sizeof(cache));
	route->mtu = metrics[RTAX_MTU] ? attr_u32(metrics[RTAX_MTU]) : 0;
	route->learnt = cache.rta_expires;
}

int route_get(const struct in6_addr *to, struct route *route)
{
	size_t size = is_ipv4(to) ? sizeof(struct in_addr) : sizeof(*to);
	struct nlmsghdr *nlh;
	struct rtmsg *header;
	struct nl nl;
	int ret;

	*route = (struct route){};
	nl_open(&nl, NETLINK_ROUTE);
	nlh = nl_request(&nl, RTM_GETROUTE, 0);
	header = mnl_nlmsg_put_extra_header(nlh, sizeof(*header));
	header->rtm_family = family_of(to);
	header->rtm_dst_len = 8 * size;
	mnl_attr_put(nlh, RTA_DST, size, to->s6_addr + sizeof(*to) - size);
	/* A routing rule may match on RoCE's protocol and port. */
	mnl_attr_put_u8(nlh, RTA_IP_PROTO, IPPROTO_UDP);
	mnl_attr_put_u16(nlh, RTA_DPORT, htons(ROCE_PORT));
	ret = nl_talk(&nl, read_route, route);
	nl_close(&nl);
	return ret;
}
