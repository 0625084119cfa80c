/* SPDX-License-Identifier: GPL-2.0 */
/* The newest kernel's interfaces, on older ones. See probes.c. */
#ifndef WEIR_COMPAT_H
#define WEIR_COMPAT_H

#include <net/inet_dscp.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_verbs.h>

#include "compat/hrtimer.h"
#include "probed.h"

#if !IS_ENABLED(CONFIG_INFINIBAND_VIRT_DMA) || !IS_ENABLED(CONFIG_NET_UDP_TUNNEL)
#error "weir needs a kernel with CONFIG_INFINIBAND_VIRT_DMA and CONFIG_NET_UDP_TUNNEL"
#endif

static inline void weir_flowi4_set_dscp(struct flowi4 *fl4, u8 dsfield)
{
#ifdef HAVE_FLOWI4_DSCP
	fl4->flowi4_dscp = inet_dsfield_to_dscp(dsfield);
#else
	fl4->flowi4_tos = dsfield & INET_DSCP_MASK;
#endif
}

#ifdef HAVE_UDP_TUNNEL_SK
#define weir_tunnel_sock(sock)	((sock)->sk)
#else
#define weir_tunnel_sock(sock)	(sock)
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
