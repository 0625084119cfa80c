/* SPDX-License-Identifier: GPL-2.0 */
/* What a verbs program must know of a device before it connects: GIDs and the MTU. */
#ifndef WEIRCTL_GID_H
#define WEIRCTL_GID_H

#include <netinet/in.h>

#include "rdma.h"

enum gid_state {
	GID_USABLE,	/* an address of this namespace */
	GID_NO_ADDRESS,	/* GID 0, made from the MAC, where the netdev lacks that address */
	GID_DUPLICATE,	/* an IPv6 address that another host turned out to have */
	GID_ELSEWHERE,	/* its netdev is in another namespace, so its state is unknown */
};

struct gid {
	uint32_t index;
	struct in6_addr addr;	/* an IPv4 address is mapped */
	char netdev[IF_NAMESIZE];
	uint32_t ifindex;	/* 0 if GID_ELSEWHERE */
	uint8_t prefix_len;	/* if GID_USABLE; up to 32 for IPv4 */
	enum gid_state state;
};

struct gid_table {
	struct gid *gid;	/* the entries in use, in the order of their indexes */
	size_t count;
};

/*
 * Returns 0, or a negative errno with an empty table. -ENOENT means that the device has
 * gone, or that /sys was mounted in a namespace that cannot see the device.
 */
int gid_table_get(const struct rdma_dev *dev, struct gid_table *table);
void gid_table_free(struct gid_table *table);

/* The first usable GID that is routable, else the first usable one, else NULL. */
const struct gid *gid_table_best(const struct gid_table *table);

/* Writes the address as `ip address` does, and returns @text. */
const char *gid_format(const struct in6_addr *addr, char text[INET6_ADDRSTRLEN]);

/* The longest RoCE headers, by which a netdev's MTU must exceed the active MTU */
#define ROCE_OVERHEAD	96

/* The active MTU, in bytes, of a weir device whose netdev has this MTU. */
uint32_t active_mtu(uint32_t mtu);

#endif
