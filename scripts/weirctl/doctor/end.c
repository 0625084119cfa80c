// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

#include "doctor/end.h"

static uint8_t prefix_len_of(const union endpoint *netmask)
{
	struct in6_addr mask = address_of(netmask);
	uint8_t len = 0;

	if (netmask->any.sa_family == AF_INET)
		return 96 + __builtin_popcount(mask.s6_addr32[3]);
	for (size_t i = 0; i < ARRAY_SIZE(mask.s6_addr32); i++)
		len += __builtin_popcount(mask.s6_addr32[i]);
	return len;
}

static bool read_address(const struct ifaddrs *from, uint32_t path, struct address *address)
{
	int family = from->ifa_addr ? from->ifa_addr->sa_family : AF_UNSPEC;
	uint32_t ifindex;

	if ((family != AF_INET && family != AF_INET6) || !from->ifa_netmask)
		return false;

	/* The name may be a label, such as eth0:1. */
	ifindex = if_nametoindex(from->ifa_name);
	address->addr = address_of((const union endpoint *)from->ifa_addr);
	address->prefix_len = prefix_len_of((const union endpoint *)from->ifa_netmask);
	address->on_path = ifindex == path;
	return is_host_address(&address->addr) && if_indextoname(ifindex, address->netdev);
}

static void add_addresses(const struct ifaddrs *list, uint32_t path, bool on_path, struct end *end)
{
	for (; list; list = list->ifa_next) {
		struct address address = {};

		if (!read_address(list, path, &address) || address.on_path != on_path)
			continue;
		if (end->nr_addresses < MAX_ADDRESSES)
			end->address[end->nr_addresses++] = address;
		else
			end->more_addresses = true;
	}
}

static void get_addresses(uint32_t path, struct end *end)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		err(EXIT_REFUSED, "cannot list the addresses");
	/* List the path's addresses first, in case the array cannot hold them all. */
	add_addresses(list, path, true, end);
	add_addresses(list, path, false, end);
	freeifaddrs(list);
}

const struct doctor_dev *end_get(const struct rdma_host *host, const struct route *route,
				 struct end *end)
{
	const struct doctor_dev *device = host_device_with(host, &route->source, route->ifindex);
	struct link link;

	*end = (struct end){ .has_gateway = route->has_gateway };
	get_addresses(route->ifindex, end);
	link_get(route->ifindex, &link);
	qos_get(link.name, &end->qos);
	if (!device)
		return NULL;

	snprintf(end->dev, sizeof(end->dev), "%s", device->rdma->name);
	snprintf(end->netdev, sizeof(end->netdev), "%s", device->rdma->netdev);
	link_get(device->rdma->ifindex, &link);
	end->mtu = link.mtu;
	dcqcn_get(end->dev, &end->dcqcn);
	/* The route may leave by a VLAN on the port. */
	if (!end->qos.has_dcb && *end->netdev)
		qos_get(end->netdev, &end->qos);
	return device;
}
