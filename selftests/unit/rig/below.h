/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lies below and beside the engine's connected services. This comes first in
 * each of their files, and sets the guards of the headers that it stands in for.
 */
#ifndef WEIR_RIG_BELOW_H
#define WEIR_RIG_BELOW_H

#include <assert.h>

#include "cc/params.h"
#include "counters.h"
#include "proto/packet.h"
#include "rig/kernel.h"
#include "rig/verbs.h"

#define WEIR_ENGINE_ADAPTER_H
#define WEIR_ENGINE_CQ_H
#define WEIR_ENGINE_DOORBELL_H
#define WEIR_ENGINE_GSO_CHECK_H
#define WEIR_ENGINE_SRQ_H
#define WEIR_MEM_ACCOUNT_H
#define WEIR_MEM_COPY_H
#define WEIR_MEM_FASTREG_H
#define WEIR_MEM_MW_H
#define WEIR_NET_LANE_H
#define WEIR_NET_RX_H
#define WEIR_NET_TX_H
#define WEIR_TRACE_H

#define trace_weir_cnp(...)		((void)0)
#define trace_weir_loss(...)		((void)0)
#define trace_weir_rate(...)		((void)0)
#define trace_weir_retransmit(...)	((void)0)

/* mem/: one buffer in a list, whose pages are all there or all missing */

#define WEIR_LOCAL_READ	0

enum weir_atomic { WEIR_ATOMIC_COMPARE_SWAP, WEIR_ATOMIC_FETCH_ADD, WEIR_ATOMIC_WRITE };

struct weir_account {
	struct mem_cgroup *memcg;
	atomic_t held_bytes;
};

#define weir_account_gfp(...)	0

struct weir_binding {
	u32 key;
};

struct weir_pager {
	bool busy;
	u32 key;
	u64 since;
};

u64 weir_pager_waited(struct weir_pager *pager, u64 now);

/* No fault fails. */
static inline void weir_pager_forget(struct weir_pager *pager)
{
	assert(pager);
}

struct weir_domain {
	struct rig *rig;
	bool kernel;
};

struct weir_ring {
	u32 head;
	u32 tail;
};

static inline u32 weir_ring_count(const struct weir_ring *ring)
{
	return ring->head - ring->tail;
}

struct weir_cursor {
	struct rig *rig;
	const struct ib_sge *sge;
	u32 offset;
	u32 left;
	u32 access;
};

void weir_cursor_open(struct weir_cursor *cursor, const struct weir_domain *domain,
		      const struct ib_sge *sge, unsigned int n, u32 offset, u32 len, u32 access);
int weir_cursor_read(struct weir_cursor *cursor, void *buf, u32 len);
int weir_cursor_write(struct weir_cursor *cursor, const void *buf, u32 len);

#define weir_cursor_open_plain(...)	abort()
#define weir_cursor_close(cursor)	((void)(cursor))
#define weir_cursor_write_and_close	weir_cursor_write

int weir_mem_check(const struct weir_domain *domain, u32 key, u64 addr, u32 len, u32 access);
int weir_mem_reach(const struct weir_domain *domain, u32 key, u64 addr, u32 len, u32 access);
int weir_mem_atomic(const struct weir_domain *domain, u32 key, u64 addr,
		    enum weir_atomic op, u64 operand, u64 compare, u64 *original);
int weir_mem_flush(const struct weir_domain *domain, u32 key, u64 addr, u32 len);
int weir_sge_check(const struct weir_domain *domain, const struct ib_sge *sge,
		   unsigned int n, u32 access);
int weir_mr_register(const struct weir_domain *domain, u32 key, u32 access);
int weir_mr_invalidate(const struct weir_domain *domain, u32 key);
int weir_mw_bind(const struct weir_domain *domain, const struct weir_binding *bind);

/* net/: one address, one priority and one lane */

#define WEIR_DSCP_SHIFT	2
#define WEIR_GSI_QPN	1

#define weir_path_priority(path, port)	((void)(path), (port)->priorities)
#define weir_path_max_rate(...)		0U
#define weir_priority(priorities, ...)	(*(priorities))
#define weir_same_vrf(...)		true
#define weir_tx_set_class(...)		((void)0)
#define weir_tx_set_priority(...)	((void)0)
#define weir_port_params(port)		(&(port)->params)
#define weir_counters_add(set, which, n)	((set)[which] += (n))
#define weir_count(port, which)		((port)->counters[which]++)
#define weir_rx_claim(...)		((void)0)

struct weir_source {
	struct in6_addr addr;
	u64 net_cookie;
};

struct weir_gid {
	struct weir_source source;
	struct weir_group *group;
};

struct weir_path {
	struct weir_source source;
	struct in6_addr daddr;
};

struct weir_port {
	struct weir_cc_params params;
	u64 counters[WEIR_NR_COUNTERS];
	u32 speed;
	u8 mtu;
	u8 priorities;
};

struct weir_lane {
	u64 paused_until;
	bool narrow;		/* it admits nobody while it holds anything */
};

struct weir_lane_user {
	u64 held_until;
};

bool weir_lane_enter(struct weir_lane_user *user, struct weir_lane *lane);

#define weir_lane_burst(...)		SZ_64K
#define weir_lane_sent(user, lane, ...)	((user)->held_until = (lane)->paused_until)
#define weir_lane_holds(user)		(ktime_get_ns() < (user)->held_until)

struct weir_flow {
	u64 *counters;
	struct weir_totals totals;
	u8 drops;
};

struct weir_tx {
	u32 bytes;
	u32 max_bytes;
	int err;
	u32 first_psn;
	bool reliable;
	bool offloaded;

	struct rig *rig;
	u32 stride;		/* of the open batch, or 0 */
	u32 filled;
	u32 len;		/* of the packet last reserved */
};

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port, struct weir_flow *flow,
		   const struct weir_path *path);
u8 *weir_tx_reserve(struct weir_tx *tx, const struct weir_packet *pkt);
void weir_tx_commit(struct weir_tx *tx);
int weir_tx_end(struct weir_tx *tx);
int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt);
struct weir_lane *weir_tx_lane(const struct weir_tx *tx);
bool weir_flow_is_stuck(const struct weir_flow *flow);
u64 weir_flow_backoff(const struct weir_flow *flow);

struct weir_rx {
	const struct weir_gid *gid;
	struct in6_addr saddr;
	bool congested;

	struct rig *rig;
	const u8 *data;
	u32 left;
	u32 stride;
	bool batch;
};

bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt);
const u8 *weir_rx_peek_middle(struct weir_rx *rx, u8 opcode, u32 qpn, u32 psn, bool *ack_req);
void weir_rx_advance(struct weir_rx *rx, u32 len);
u32 weir_rx_middles(const struct weir_rx *rx, u32 mtu);

#define weir_rx_is_batch(rx)		((rx)->batch)

/* engine/: one QP on a device */

struct weir_gso_check {};

#define weir_gso_check_repeat(...)	((void)0)
#define weir_gso_check_reset(...)	((void)0)
#define weir_gso_check_sent(...)	((void)0)

struct weir_doorbell {};

struct weir_adapter {
	struct weir_port port;
	struct weir_qp *qps;
	struct weir_account account;
};

#define weir_qpn_find(adapter, rx, qpn)	((void)(rx), weir_table_find(&(adapter)->qps, qpn))

struct weir_qp *weir_table_find(struct weir_qp **qps, u32 qpn);
void weir_adapter_receive(struct weir_port *port, struct weir_rx *rx);

#endif
