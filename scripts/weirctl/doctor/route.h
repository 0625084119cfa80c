/* SPDX-License-Identifier: GPL-2.0 */
/* What rtnetlink says of a netdev, and of the way that RoCE takes to an address. */
#ifndef WEIRCTL_DOCTOR_ROUTE_H
#define WEIRCTL_DOCTOR_ROUTE_H

#include <net/if.h>

#include "doctor/inet.h"

struct link {
	char name[IF_NAMESIZE];
	uint32_t flags;		/* IFF_* */
	bool ethernet;
	uint32_t lower;		/* the netdev below it or its veth peer, if in this namespace */
};

struct route {
	uint8_t type;		/* RTN_* */
	uint32_t ifindex;
	bool has_gateway;
	struct in6_addr source;	/* unspecified if the host has none for it */
	uint32_t mtu;		/* 0 if it is the netdev's */
	bool learnt;		/* from ICMP, and will be forgotten */
};

/* Both return 0 or a negative errno. */
int link_get(uint32_t ifindex, struct link *link);
int route_get(const struct in6_addr *to, struct route *route);

#endif
