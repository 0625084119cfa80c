/* SPDX-License-Identifier: GPL-2.0 */
/* This host's weir devices, and the checks of them that need no peer. */
#ifndef WEIRCTL_DOCTOR_HOST_H
#define WEIRCTL_DOCTOR_HOST_H

#include "gid.h"

struct doctor_dev {
	const struct rdma_dev *rdma;
	struct gid_table gids;
	int gid_error;		/* why the table could not be read, or 0 */
};

/*
 * @all has every RDMA device. @device has the weir devices whose netdev is in this
 * namespace or, if there are none, those that have a usable GID here.
 */
struct rdma_host {
	struct rdma_devs all;
	struct doctor_dev *device;
	size_t count;
};

void host_get(struct rdma_host *host);
void host_free(struct rdma_host *host);

/* The device that has the GID @addr, or NULL. If several do, the one on @ifindex is preferred. */
const struct doctor_dev *host_device_with(const struct rdma_host *host, const struct in6_addr *addr,
					  uint32_t ifindex);

/* The command that adds a device on @netdev, which must already be quoted for a shell */
const char *link_add_command(const struct rdma_host *host, const char *netdev);

/* @ifindex is the netdev towards the peer, or 0. */
void check_host(const struct rdma_host *host, uint32_t ifindex);

#endif
