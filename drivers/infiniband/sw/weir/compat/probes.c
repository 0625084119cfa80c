// SPDX-License-Identifier: GPL-2.0
/*
 * Never linked. probe.sh compiles this once for each PROBE_X, and defines
 * HAVE_X if that works. Version numbers would not do: distributions backport.
 */

#include <linux/crc32.h>
#include <linux/hrtimer.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef PROBE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#endif

static void __maybe_unused probe(const struct ib_device_ops *ops, struct sock *sk)
{
#ifdef PROBE_BH_WQ
	(void)system_bh_wq;
#endif
#ifdef PROBE_WQ_PERCPU
	(void)WQ_PERCPU;
#endif
#ifdef PROBE_VM_FLAGS_SET
	(void)vm_flags_set;
#endif
#ifdef PROBE_GUP_WITHOUT_VMAS
	get_user_pages_remote(NULL, 0, 0, 0, NULL, NULL);
#endif
#ifdef PROBE_FOLLOW_HUGETLB_PAGE
	(void)follow_hugetlb_page;
#endif
#ifdef PROBE_HRTIMER_SETUP
	(void)hrtimer_setup;
#endif
#ifdef PROBE_FAST_CRC32
	(void)crc32_optimizations;
#endif
#ifdef PROBE_FLOWI4_DSCP
	(void)offsetof(struct flowi4, flowi4_dscp);
#endif
#ifdef PROBE_ENCAP_ENABLE_SK
	udp_tunnel_encap_enable(sk);
#endif
#ifdef PROBE_UPDATE_GRO_RCV
	(void)udp_tunnel_update_gro_rcv;
#endif
#ifdef PROBE_ATOMIC_WRITE
	(void)IB_WR_ATOMIC_WRITE;
#endif
#ifdef PROBE_FLUSH
	(void)IB_WR_FLUSH;
#endif
#ifdef PROBE_ODP_ATOMIC_WRITE
	(void)IB_ODP_SUPPORT_ATOMIC_WRITE;
#endif
#ifdef PROBE_VIRT_DMA_TO_PTR
	(void)ib_virt_dma_to_ptr;
#endif
#ifdef PROBE_DEVICE_GET_NETDEV
	(void)ib_device_get_netdev;
#endif
#ifdef PROBE_REGISTERED_EVENT_HANDLER
	(void)offsetof(struct ib_qp, registered_event_handler);
#endif
#ifdef PROBE_CREATE_CQ_ATTRS
	ops->create_cq(NULL, NULL, (struct uverbs_attr_bundle *)NULL);
#endif
#ifdef PROBE_IB_UMEM_GET_VA
	(void)ib_umem_get_va;
#endif
#ifdef PROBE_REG_MR_DMAH
	ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
#endif
#ifdef PROBE_RESIZE_USER_CQ
	(void)ops->resize_user_cq;
#endif
#ifdef PROBE_COUNTER_PORT
	ops->counter_unbind_qp(NULL, 0);
#endif
#ifdef PROBE_COUNTER_INIT
	(void)ops->counter_init;
#endif
#ifdef PROBE_CORE_PORT_EVENTS
	(void)ops->report_port_event;
#endif
}
