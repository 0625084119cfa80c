/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue pair. One lock covers the whole QP, except the producer's end of a kernel QP's
 * rings. Whoever holds that lock runs the QP's engine.
 *
 * The receive path finds a QP under RCU alone, so QPs are freed by RCU. By then the QP is
 * in RESET, where nothing but its lock and its state is accessed.
 */
#ifndef WEIR_ENGINE_QP_H
#define WEIR_ENGINE_QP_H

#include "cc/flow.h"
#include "engine/adapter.h"
#include "engine/requester/requester.h"
#include "engine/responder/responder.h"
#include "engine/too_big.h"
#include "mem/copy.h"
#include "net/tx.h"
#include "proto/spray.h"
#include "uabi/ring.h"
#include "uabi/wqe.h"

struct weir_cq;
struct weir_srq;

/* The indices are free-running: ring.tail <= cursor <= started <= fetched. */
struct weir_sq {
	struct weir_ring ring;
	spinlock_t post_lock;	/* serializes kernel posters; any context */
	bool signal_all;
	u16 wqe_size;
	struct weir_cq *cq;
	void *wqes;		/* copies of a user's WQEs, or a kernel ring's own slots */
	u32 wqe_mask;
	u32 cursor;		/* the request that has the next packet to send */
	u32 started;		/* the first request that has not been started */
	u32 fetched;		/* the first request that has not been read from the ring */
};

struct weir_rq {
	struct weir_srq *srq;	/* if set, there is no ring */
	struct weir_ring ring;
	spinlock_t post_lock;	/* serializes kernel posters; any context */
	bool busy;		/* @wqe holds the current receive buffer */
	bool reported_last;	/* IB_EVENT_QP_LAST_WQE_REACHED has been raised */
	u16 poll_ms;		/* in ERR, the interval at which a user's ring is flushed */
	struct weir_cq *cq;
	struct weir_mem_ctx mem_ctx;	/* as the QP's, but with the SRQ's PD if any */
	struct weir_recv_wqe *wqe;	/* taken from the ring, if @busy */
};

struct weir_qp {
	spinlock_t lock;	/* see above */
	enum ib_qp_state state;
	u32 qpn;
	enum ib_qp_type type;
	struct weir_adapter *adapter;
	struct weir_account *account;
	struct ib_qp *ibqp;
	struct weir_mem_ctx mem_ctx;
	struct ib_qp_cap cap;

	struct weir_sq sq;
	struct weir_rq rq;
	struct weir_requester req;
	struct weir_responder resp;
	struct weir_flow flow;
	struct weir_too_big_state too_big;

	unsigned long events;	/* a bit for each enum ib_event_type; atomic */
	struct work_struct event_work;
	struct rcu_head rcu;

	/* A reset clears everything from here on. */
	struct weir_path path;	/* on UD, the last destination */
	u32 remote_qpn;
	u32 qkey;
	u8 mtu_shift;		/* log2 of the path MTU; 0 on UD */
	struct weir_cc_flow congestion;	/* started in RTR */
	struct weir_spray spray;	/* likewise */
	u32 traced_rate;	/* in the last weir_rate event */
};

static inline void weir_qp_lock(struct weir_qp *qp)
	__acquires(RCU) __acquires(&qp->lock)
{
	rcu_read_lock();
	spin_lock_bh(&qp->lock);
}

static inline void weir_qp_unlock(struct weir_qp *qp)
	__releases(&qp->lock) __releases(RCU)
{
	spin_unlock_bh(&qp->lock);
	rcu_read_unlock();
}

static inline bool weir_qp_is_datagram(const struct weir_qp *qp)
{
	return qp->type == IB_QPT_UD || qp->type == IB_QPT_GSI;
}

static inline bool weir_qp_is_reliable(const struct weir_qp *qp)
{
	return qp->type == IB_QPT_RC;
}

/* Has the QP had a peer since its last reset? Only then does it have a path MTU. */
static inline bool weir_qp_was_connected(const struct weir_qp *qp)
{
	return qp->mtu_shift;
}

/* Requests may be posted from RTS on. In SQE and ERR they are flushed. */
static inline bool weir_qp_accepts_sends(const struct weir_qp *qp)
{
	return READ_ONCE(qp->state) >= IB_QPS_RTS;
}

static inline bool weir_qp_can_send(const struct weir_qp *qp)
{
	return qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD;
}

static inline bool weir_qp_can_receive(const struct weir_qp *qp)
{
	return qp->state >= IB_QPS_RTR && qp->state < IB_QPS_ERR;
}

static inline const struct weir_cc_params *weir_qp_params(const struct weir_qp *qp)
{
	return weir_port_params(&qp->adapter->port);
}

static inline void weir_qp_count(const struct weir_qp *qp,
				 enum weir_counter counter)
{
	/* The lock keeps a counter set that is bound to the QP from being freed. */
	lockdep_assert_held(&qp->lock);

	weir_counters_add(qp->flow.counters, counter, 1);
}

int weir_qp_cache_init(void);
void weir_qp_cache_exit(void);
struct weir_qp *weir_qp_create(struct weir_adapter *adapter, struct ib_qp *ibqp,
			       struct ib_qp_init_attr *init, struct ib_ucontext *user,
			       struct weir_account *account);
void weir_qp_destroy(struct weir_qp *qp);
void weir_qp_finish_flush(struct weir_qp *qp);

/* The callers of these hold the QP's lock. */
void weir_qp_set_state(struct weir_qp *qp, enum ib_qp_state state);
void weir_qp_fail(struct weir_qp *qp);
void weir_qp_fail_send(struct weir_qp *qp);
void weir_qp_raise_event(struct weir_qp *qp, enum ib_event_type event);
void weir_qp_complete(struct weir_qp *qp, struct weir_cq *cq, struct ib_wc *wc,
		      bool solicited);

#endif
