/* SPDX-License-Identifier: GPL-2.0 */
/* A device as the RDMA core knows it, and its limits. */
#ifndef WEIR_VERBS_DEVICE_H
#define WEIR_VERBS_DEVICE_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "engine/adapter.h"

#define WEIR_MAX_GID		256	/* verbs name a GID by one byte */
#define WEIR_MAX_QP		SZ_256K
#define WEIR_MAX_QP_WR		(SZ_32K - 1)
#define WEIR_MAX_CQ		SZ_1M
#define WEIR_MAX_CQE		(SZ_4M - 1)
#define WEIR_MAX_MR		SZ_4M
#define WEIR_MAX_FAST_PAGES	SZ_64K
#define WEIR_MAX_SRQ		SZ_256K
#define WEIR_MAX_SRQ_WR		(SZ_128K - 1)
#define WEIR_MAX_PD		SZ_1M
#define WEIR_MAX_AH		SZ_1M

struct weir_device {
	struct ib_device ibdev;
	struct weir_adapter adapter;
	struct weir_netns *ns;
	bool active;			/* as last reported; under RTNL */
	bool warned_of_gid;		/* since the GIDs last changed */
	bool going;			/* a removal has begun: see removal.c */
	bool gsi_refuses_sends;		/* to end the CM's attempts to connect */
	u32 link_downs;			/* changes from active; under RTNL */
	u32 link_id;			/* 0 until it has one */
	struct work_struct netdev_work;
	atomic_t own_clients;		/* how many of removal.c's clients it has */
	struct xarray counter_sets;	/* by the ID of a struct rdma_counter */
	struct weir_counters past_sets;	/* sums of those that have gone; under its lock */
	u32 next_counter_id;
	atomic_t nr_pds;
	atomic_t nr_cqs;
	atomic_t nr_srqs;
};

struct weir_ucontext {
	struct ib_ucontext ibucontext;
	struct weir_account account;
};

struct weir_pd {
	struct ib_pd ibpd;
	bool has_fast_mrs;		/* ib_alloc_mr() has been called on it */
};

static inline struct weir_device *to_weir_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct weir_device, ibdev);
}

static inline struct weir_pd *to_weir_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct weir_pd, ibpd);
}

static inline struct weir_adapter *to_weir_adapter(struct ib_device *ibdev)
{
	return &to_weir_device(ibdev)->adapter;
}

/* The caller's context, or NULL if it is the kernel. */
static inline struct ib_ucontext *weir_user_of(struct ib_udata *udata)
{
	struct weir_ucontext *user;

	if (!udata)
		return NULL;
	user = rdma_udata_to_drv_context(udata, struct weir_ucontext, ibucontext);
	return &user->ibucontext;
}

static inline struct weir_account *weir_account_of(struct ib_ucontext *user)
{
	return &container_of(user, struct weir_ucontext, ibucontext)->account;
}

/* Count one more of the objects that no table counts. */
static inline int weir_quota_take(atomic_t *count, int limit)
{
	return atomic_add_unless(count, 1, limit) ? 0 : -ENOMEM;
}

static inline bool weir_netdev_is_up(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

int weir_device_init(struct weir_device *dev, struct net_device *netdev);
void weir_device_cleanup(struct weir_device *dev);

/* Each object's file has its own part of the ops. */
extern const struct ib_device_ops weir_ah_ops;
extern const struct ib_device_ops weir_cq_ops;
extern const struct ib_device_ops weir_gid_ops;
extern const struct ib_device_ops weir_mr_ops;
extern const struct ib_device_ops weir_qp_ops;
extern const struct ib_device_ops weir_srq_ops;
extern const struct ib_device_ops weir_stats_ops;
extern const struct ib_device_ops weir_sysfs_ops;

#endif
