/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up, over rtnetlink, the route that RoCE packets take to an address. */
#ifndef WEIRCTL_DOCTOR_ROUTE_H
#define WEIRCTL_DOCTOR_ROUTE_H

#include "doctor/inet.h"
#include "link.h"

struct route {
	uint8_t type;		/* RTN_* */
	uint32_t ifindex;
	bool has_gateway;
	struct in6_addr source;	/* unspecified if the host has no suitable address */
	uint32_t mtu;		/* 0 if the netdev's MTU applies */
	bool learnt;		/* @mtu was learnt from ICMP, and will expire */
};

/* Returns 0 or a negative errno. */
int route_get(const struct in6_addr *to, struct route *route);

#endif
