/* SPDX-License-Identifier: GPL-2.0 */
/* RDMA netlink: the RDMA devices that this namespace can see, and weir's links. */
#ifndef WEIRCTL_RDMA_H
#define WEIRCTL_RDMA_H

#include <net/if.h>
#include <rdma/rdma_netlink.h>

#include "netlink.h"

/* The kernel's IB_DEVICE_NAME_MAX */
#define RDMA_NAME_SIZE	64

/* A weir device has only this port. */
#define RDMA_PORT	1

struct rdma_dev {
	char name[RDMA_NAME_SIZE];
	uint32_t index;		/* never reused for another device */
	bool is_weir;
	bool active;		/* the state of its first port */
	/* Any namespace may see a device, but only its netdev's namespace is told these. */
	uint32_t ifindex;	/* 0 in any other namespace */
	char netdev[IF_NAMESIZE];
};

struct rdma_devs {
	struct rdma_dev *dev;	/* in the order of their indexes */
	size_t count;
};

/* Lists the devices of every driver. It does not load rdma_weir. */
void rdma_devs_get(struct rdma_devs *devs);
void rdma_devs_free(struct rdma_devs *devs);

/* Lists the weir devices, or only the one called @name if that is not NULL. */
void weir_devs_get(struct rdma_devs *devs, const char *name);

/* Exits if rdma_weir is not loaded, or if @name is not NULL and no weir device has that name. */
void weir_dev_require(const char *name);

/* NULL if no device has this name. */
const struct rdma_dev *rdma_devs_find(const struct rdma_devs *devs, const char *name);

/* Both return 0 or a negative errno: -ENFILE if the name is taken, -EEXIST if the netdev is. */
int rdma_link_add(const char *name, const char *netdev);
int rdma_link_del(uint32_t index);

/* Returns false if the kernel has no RDMA core. Close the socket with nl_close(). */
bool rdma_try_open(struct nl *nl);

/* Starts a request about the port of the device @index. */
struct nlmsghdr *rdma_port_request(struct nl *nl, uint16_t cmd, uint16_t flags, uint32_t index);

#endif
