/* SPDX-License-Identifier: GPL-2.0 */
/* The newest kernel's interfaces, on older ones. See probes.c. */
#ifndef WEIR_COMPAT_H
#define WEIR_COMPAT_H

#include <linux/local_lock.h>
#include <linux/mm.h>
#include <net/inet_dscp.h>
#include <net/ip6_fib.h>
#include <net/udp_tunnel.h>

#include "compat/bh_wq.h"
#include "compat/hrtimer.h"
#include "compat/verbs.h"
#include "probed.h"

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef lockdep_assert_in_rcu_read_lock
#define lockdep_assert_in_rcu_read_lock()	lockdep_assert_once(rcu_read_lock_held())
#endif

/* On kernels without these, disabling bottom halves takes a per-CPU lock on PREEMPT_RT. */
#ifndef local_lock_nested_bh
#define local_lock_nested_bh(lock)	((void)(lock))
#define local_unlock_nested_bh(lock)	((void)(lock))
#endif

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU	0
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifdef HAVE_GUP_WITHOUT_VMAS
#define weir_get_user_pages	get_user_pages_remote
#else
#define weir_get_user_pages(mm, addr, count, flags, pages, locked) \
	get_user_pages_remote(mm, addr, count, flags, pages, NULL, locked)
#endif

/* GUP once had a path of its own for hugetlb, which faulted whatever the flags. */
#ifdef HAVE_FOLLOW_HUGETLB_PAGE
#define WEIR_HUGETLB_HEEDS_NOFAULT	false
#else
#define WEIR_HUGETLB_HEEDS_NOFAULT	true
#endif

#ifndef SKB_HEAD_ALIGN
#define SKB_HEAD_ALIGN(len) \
	(SKB_DATA_ALIGN(len) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info)))
#endif

static inline void weir_udp_set_gro(struct sock *sk, bool enabled)
{
#ifdef udp_assign_bit
	udp_assign_bit(GRO_ENABLED, sk, enabled);
#else
	udp_sk(sk)->gro_enabled = enabled;
#endif
}

#ifndef dst_rt6_info
#define dst_rt6_info(entry)	container_of(entry, struct rt6_info, dst)
#endif

static inline void weir_flowi4_set_dscp(struct flowi4 *fl4, u8 dsfield)
{
#ifdef HAVE_FLOWI4_DSCP
	fl4->flowi4_dscp = inet_dsfield_to_dscp(dsfield);
#else
	fl4->flowi4_tos = dsfield & INET_DSCP_MASK;
#endif
}

#ifndef HAVE_UPDATE_GRO_RCV
#define udp_tunnel_update_gro_rcv(sk, add)	((void)(sk), (void)(add))
#endif

#ifdef HAVE_ENCAP_ENABLE_SK
#define weir_udp_encap_enable(sock)	udp_tunnel_encap_enable((sock)->sk)
#else
#define weir_udp_encap_enable(sock)	udp_tunnel_encap_enable(sock)
#endif

#endif
