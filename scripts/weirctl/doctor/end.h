/* SPDX-License-Identifier: GPL-2.0 */
/* One end of the path: the settings and addresses of a host that are compared with the peer's. */
#ifndef WEIRCTL_DOCTOR_END_H
#define WEIRCTL_DOCTOR_END_H

#include "doctor/host.h"
#include "doctor/route.h"
#include "doctor/settings.h"

#define MAX_ADDRESSES	64

struct address {
	struct in6_addr addr;
	uint8_t prefix_len;	/* out of 128 bits, even for IPv4 */
	bool on_path;		/* it is on the netdev towards the other end */
	char netdev[IF_NAMESIZE];
};

struct end {
	bool has_gateway;		/* on the route to the other end */
	char dev[RDMA_NAME_SIZE];	/* the weir device for the path, or "" */
	char netdev[IF_NAMESIZE];	/* the device's netdev, or "" if that is not known */
	uint32_t mtu;
	struct dcqcn dcqcn;
	struct qos qos;
	struct address address[MAX_ADDRESSES];
	size_t nr_addresses;
	bool more_addresses;
};

/* Describes this host's end of @route. Returns the weir device that serves it, or NULL. */
const struct doctor_dev *end_get(const struct rdma_host *host, const struct route *route,
				 struct end *end);

/* @mtu_reported means that a finding already says that this end's MTU is too large. */
void compare_ends(const struct end *here, const struct end *peer, unsigned int dscp,
		  bool mtu_reported);

#endif
