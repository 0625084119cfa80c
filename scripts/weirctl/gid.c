// SPDX-License-Identifier: GPL-2.0
/*
 * Netlink has no GID tables, so they are read from sysfs. Sysfs names each GID's netdev
 * but not that netdev's namespace. A GID belongs to this namespace if its address is
 * found here, on a netdev of that name.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array.h"
#include "gid.h"

#define MIN_ACTIVE_MTU	256
#define MAX_ACTIVE_MTU	4096

/* Reads the one line of the file @list/@index. Returns 0 or a negative errno. */
static int read_line(int port, const char *list, uint32_t index, char *line, size_t size)
{
	char path[NAME_MAX];
	int fd, ret = 0;
	ssize_t len;

	snprintf(path, sizeof(path), "%s/%u", list, index);
	fd = openat(port, path, O_RDONLY);
	if (fd < 0)
		return -errno;

	len = read(fd, line, size);
	if (len > 0)
		line[len - 1] = '\0';
	else
		ret = len ? -errno : -ENODATA;
	close(fd);
	return ret;
}

/* Returns -ENOENT beyond the table's end. An entry that is not in use has no netdev. */
static int read_entry(int port, uint32_t index, struct gid_table *table)
{
	struct gid gid = { .index = index, .state = GID_ELSEWHERE };
	char text[INET6_ADDRSTRLEN];
	int ret;

	ret = read_line(port, "gid_attrs/ndevs", index, gid.netdev, sizeof(gid.netdev)) ?:
	      read_line(port, "gids", index, text, sizeof(text));
	if (ret)
		return ret == -EINVAL || ret == -ENODATA ? 0 : ret;
	if (inet_pton(AF_INET6, text, &gid.addr) != 1)
		return -EBADMSG;

	/* The GID may have been removed between the two reads. */
	if (!IN6_IS_ADDR_UNSPECIFIED(&gid.addr)) {
		table->gid = array_grow(table->gid, table->count, sizeof(gid));
		table->gid[table->count++] = gid;
	}
	return 0;
}

static int read_entries(const char *dev, struct gid_table *table)
{
	char path[PATH_MAX];
	uint32_t index = 0;
	int port, ret;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%d", dev, RDMA_PORT);
	port = open(path, O_PATH | O_DIRECTORY);
	if (port < 0)
		return -errno;

	while (!(ret = read_entry(port, index, table)))
		index++;
	close(port);
	if (ret == -ENOENT && index)
		return 0;
	return ret == -ENODEV ? -ENOENT : ret;
}

static void match_address(const struct nlmsghdr *nlh, void *data)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(nlh);
	struct in6_addr addr = { .s6_addr = { [10] = 0xff, 0xff } };
	const struct nlattr *attrs[IFA_MAX + 1];
	struct gid_table *table = data;

	attrs_of_message(nlh, sizeof(*header), attrs, IFA_MAX);
	if (header->ifa_family == AF_INET)
		attr_copy(attrs[IFA_LOCAL] ?: attrs[IFA_ADDRESS], &addr.s6_addr32[3], 4);
	else if (header->ifa_family == AF_INET6)
		attr_copy(attrs[IFA_LOCAL] ?: attrs[IFA_ADDRESS], &addr, sizeof(addr));
	else
		return;

	for (size_t i = 0; i < table->count; i++) {
		struct gid *gid = &table->gid[i];

		if (!IN6_ARE_ADDR_EQUAL(&gid->addr, &addr) ||
		    if_nametoindex(gid->netdev) != header->ifa_index)
			continue;
		gid->ifindex = header->ifa_index;
		gid->prefix_len = header->ifa_prefixlen;
		gid->state = header->ifa_flags & IFA_F_DADFAILED ? GID_DUPLICATE : GID_USABLE;
	}
}

static void find_addresses(struct gid_table *table)
{
	struct nl nl;

	nl_open(&nl, NETLINK_ROUTE);
	mnl_nlmsg_put_extra_header(nl_request(&nl, RTM_GETADDR, NLM_F_DUMP),
				   sizeof(struct ifaddrmsg));
	nl_must_talk(&nl, "addresses", match_address, table);
	nl_close(&nl);
}

int gid_table_get(const struct rdma_dev *dev, struct gid_table *table)
{
	struct gid *first;
	int ret;

	*table = (struct gid_table){};
	ret = read_entries(dev->name, table);
	if (ret) {
		gid_table_free(table);
		return ret;
	}
	find_addresses(table);

	/* GID 0 is on the device's own netdev, or on a bond of the same namespace. */
	first = table->gid;
	if (first && !first->index && first->state == GID_ELSEWHERE && dev->ifindex) {
		first->ifindex = if_nametoindex(first->netdev);
		first->state = GID_NO_ADDRESS;
	}
	return 0;
}

void gid_table_free(struct gid_table *table)
{
	free(table->gid);
	*table = (struct gid_table){};
}

const struct gid *gid_table_best(const struct gid_table *table)
{
	const struct gid *best = NULL;

	for (size_t i = 0; i < table->count; i++) {
		const struct gid *gid = &table->gid[i];

		if (gid->state != GID_USABLE)
			continue;
		if (!IN6_IS_ADDR_LINKLOCAL(&gid->addr))
			return gid;
		best = best ?: gid;
	}
	return best;
}

const char *gid_format(const struct in6_addr *addr, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(addr))
		return inet_ntop(AF_INET, &addr->s6_addr32[3], text, INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, addr, text, INET6_ADDRSTRLEN);
}

/* Only verbs can query the active MTU, so this repeats the driver's calculation. */
uint32_t active_mtu(uint32_t mtu)
{
	uint32_t active = MAX_ACTIVE_MTU;

	while (active > MIN_ACTIVE_MTU && active + ROCE_OVERHEAD > mtu)
		active /= 2;
	return active;
}
