/* SPDX-License-Identifier: GPL-2.0 */
/* Multicast groups. The receive path walks a group's members under RCU. */
#ifndef WEIR_ENGINE_MULTICAST_H
#define WEIR_ENGINE_MULTICAST_H

#include "engine/qp.h"

#define WEIR_MAX_GROUPS		8192
#define WEIR_MAX_MEMBERS	64

struct weir_group {
	struct list_head node;
	struct list_head members;
	unsigned int nr_members;
	struct weir_gid *gid;
	struct rcu_head rcu;
};

struct weir_member {
	struct list_head node;
	struct weir_qp *qp;
	struct rcu_head rcu;
};

int weir_group_attach(struct weir_qp *qp, const struct in6_addr *addr);
int weir_group_detach(struct weir_qp *qp, const struct in6_addr *addr);

#endif
