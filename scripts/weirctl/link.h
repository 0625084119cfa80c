/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one netdev of this namespace over rtnetlink. */
#ifndef WEIRCTL_LINK_H
#define WEIRCTL_LINK_H

#include <net/if.h>

#include "weirctl.h"

struct link {
	char name[IF_NAMESIZE];
	uint32_t mtu;
	uint32_t flags;		/* IFF_* */
	bool ethernet;
	uint32_t lower;		/* the netdev below it or its veth peer, if in this namespace */
};

/* Returns 0, or a negative errno and a link that is all zeros. */
int link_get(uint32_t ifindex, struct link *link);

#endif
