/* SPDX-License-Identifier: GPL-2.0 */
/* One end of the path, as far as it must agree with the other. */
#ifndef WEIRCTL_DOCTOR_END_H
#define WEIRCTL_DOCTOR_END_H

#include "doctor/host.h"
#include "doctor/route.h"
#include "doctor/settings.h"

#define MAX_ADDRESSES	64

struct address {
	struct in6_addr addr;
	uint8_t prefix_len;	/* of 128 bits, for IPv4 too */
	bool on_path;		/* it is on the netdev towards the other end */
	char netdev[IF_NAMESIZE];
};

struct end {
	bool has_gateway;		/* towards the other end */
	char dev[RDMA_NAME_SIZE];	/* the weir device for that, or "" */
	char netdev[IF_NAMESIZE];	/* whose MTU it follows, or "" if that is not known */
	uint32_t mtu;
	struct dcqcn dcqcn;
	struct qos qos;
	struct address address[MAX_ADDRESSES];
	size_t nr_addresses;
	bool more_addresses;
};

/* This host's end of @route. Returns its device, or NULL. */
const struct doctor_dev *end_get(const struct rdma_host *host, const struct route *route,
				 struct end *end);

/* @mtu_is_blamed: this end's MTU has been found too large already. */
void compare_ends(const struct end *here, const struct end *peer, unsigned int dscp,
		  bool mtu_is_blamed);

#endif
