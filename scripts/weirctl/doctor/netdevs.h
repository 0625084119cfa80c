/* SPDX-License-Identifier: GPL-2.0 */
/* The netdevs of this namespace, and how they are stacked. */
#ifndef WEIRCTL_DOCTOR_NETDEVS_H
#define WEIRCTL_DOCTOR_NETDEVS_H

#include "doctor/settings.h"

struct netdev {
	uint32_t ifindex;
	char name[IF_NAMESIZE];
	const char *kind;	/* as in "ip link add type KIND", or "" */
	bool up;
	bool ethernet;
	bool has_address;	/* other than an IPv6 link-local one */
	bool routes;		/* it forwards a family in which it has such an address */
	uint32_t master;	/* its bridge, bond or VRF, or 0 */
	uint32_t lower;		/* what it is stacked on or tunnels through; 0 if not known */

	bool is_tunnel;
	bool sets_tos;		/* the tunnel sends @tos, whatever the inner packet has */
	uint8_t tos;

	struct qos qos;
};

struct netdevs {
	struct netdev *dev;
	size_t count;
};

void netdevs_get(struct netdevs *all);
void netdevs_free(struct netdevs *all);

/* Returns NULL if there is none. */
const struct netdev *netdevs_find(const struct netdevs *all, uint32_t ifindex);

bool is_kind(const struct netdev *dev, const char *kind);

/* Is @dev a bridge, a bond or a team? */
bool has_members(const struct netdev *dev);

/* Does @upper send and receive directly through @dev? */
bool is_directly_below(const struct netdev *dev, const struct netdev *upper);

static inline bool is_pfc_port(const struct netdev *dev)
{
	return dev->qos.is_swdcb && dev->qos.pfc;
}

#endif
