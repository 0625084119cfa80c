/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA core's part of compat.h. */
#ifndef WEIR_COMPAT_VERBS_H
#define WEIR_COMPAT_VERBS_H

#include <rdma/ib_verbs.h>

#include "probed.h"

/* These numbers are ABI, and a new provider may meet an old kernel. */
#ifndef HAVE_ATOMIC_WRITE
#define IB_WR_ATOMIC_WRITE	15
#define IB_WC_ATOMIC_WRITE	9
#define IB_DEVICE_ATOMIC_WRITE	BIT_ULL(40)
#endif

#ifndef HAVE_FLUSH
#define IB_WR_FLUSH		14
#define IB_WC_FLUSH		8
#define IB_FLUSH_GLOBAL		BIT(0)
#define IB_FLUSH_MR		1
#define IB_ACCESS_FLUSH_GLOBAL	BIT(8)
/* This core cannot register an MR for flushing, so only a peer's MRs can be flushed. */
#define IB_DEVICE_FLUSH_GLOBAL	0
#endif

/* These operations work on ODP MRs, but an older core has no capability bits for them. */
#ifndef HAVE_ODP_ATOMIC_WRITE
#define IB_ODP_SUPPORT_FLUSH		0
#define IB_ODP_SUPPORT_ATOMIC_WRITE	0
#endif

#ifndef HAVE_VIRT_DMA_TO_PTR
static inline void *ib_virt_dma_to_ptr(u64 dma_addr)
{
	return (void *)(uintptr_t)dma_addr;
}
#endif

#ifndef HAVE_DEVICE_GET_NETDEV
static inline struct net_device *ib_device_get_netdev(struct ib_device *ibdev, u32 port_num)
{
	struct ib_port_data *data = &ibdev->port_data[port_num];
	struct net_device *netdev;

	if (ibdev->ops.get_netdev)
		return ibdev->ops.get_netdev(ibdev, port_num);

	spin_lock(&data->netdev_lock);
	netdev = rcu_dereference_protected(data->netdev, lockdep_is_held(&data->netdev_lock));
	dev_hold(netdev);
	spin_unlock(&data->netdev_lock);
	return netdev;
}
#endif

#ifndef HAVE_REGISTERED_EVENT_HANDLER
#define registered_event_handler	event_handler
#endif

#ifdef HAVE_CREATE_CQ_ATTRS
#define WEIR_CREATE_CQ_TAIL	struct uverbs_attr_bundle *attrs
#define weir_create_cq_udata()	(attrs ? &attrs->driver_udata : NULL)
#else
#define WEIR_CREATE_CQ_TAIL	struct ib_udata *core_udata
#define weir_create_cq_udata()	core_udata
#endif

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va		ib_umem_get
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define weir_cqe_count_t	unsigned int
#else
#define weir_cqe_count_t	int
#define resize_user_cq		resize_cq
#endif

/* Without this a device starts in init_net, and `rdma dev set netns` moves it. */
#ifndef ib_alloc_device_with_net
#define ib_alloc_device_with_net(type, member, net) \
	((void)(net), ib_alloc_device(type, member))
#endif

#ifdef HAVE_COUNTER_PORT
#define WEIR_COUNTER_TAIL	struct ib_qp *ibqp, u32 port_num
#else
#define WEIR_COUNTER_TAIL	struct ib_qp *ibqp
#endif

/* A core that lets drivers extend its counters needs both of these. */
#ifdef HAVE_COUNTER_INIT
static inline void weir_counter_init(struct rdma_counter *counter)
{
}

#define WEIR_COUNTER_INIT_OPS	.counter_init = weir_counter_init, \
				.size_rdma_counter = sizeof(struct rdma_counter)
#else
#define WEIR_COUNTER_INIT_OPS
#endif

#ifdef HAVE_REG_MR_DMAH
#define WEIR_REG_MR_TAIL	struct ib_dmah *dmah, struct ib_udata *udata
#define weir_reg_mr_has_dmah()	(!!dmah)
#else
#define WEIR_REG_MR_TAIL	struct ib_udata *udata
#define weir_reg_mr_has_dmah()	false
#endif

#endif
