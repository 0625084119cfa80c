/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rig runs an RC QP on the host. Its requester, its responder, their holds,
 * backlogs and trains, their input and their congestion control are the files of
 * engine/, as they are. The rig stands in for rings, keys, skbs and timers, and leaves all
 * that can be observed or can go wrong there to a test's world_ functions.
 */
#ifndef WEIR_RIG_H
#define WEIR_RIG_H

#include <assert.h>

#include "rig/below.h"

#include "engine/connected.h"

#define RIG_SQ_SIZE	256
#define RIG_RECV_KEY	0x7ec00000	/* of every receive buffer, which begins at 0 */
#define RIG_WQE_SIZE	(sizeof(struct weir_send_wqe) + sizeof(struct ib_sge))
#define RIG_MAX_BATCH	(SZ_64K - 128)

/* Mostly as in ib_qp_attr */
struct rig_attr {
	u32 qpn;
	u32 remote_qpn;
	u32 sq_psn;
	u32 rq_psn;
	u32 first_index;	/* of all that count freely */
	u32 recv_len;
	u32 speed;		/* Mb/s */
	u8 mtu_shift;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	u8 profile;
	bool selective;
	bool kernel;
};

struct rig {
	struct weir_qp qp;
	struct weir_adapter adapter;
	struct weir_lane lane;
	struct weir_pager pagers[2];	/* the requester's and the responder's */
	struct ib_sge recv_buffer;
	u32 receives;		/* posted, and not yet taken */
	u32 key_changes;	/* registrations, binds and invalidations */
	u32 train_packets;	/* taken as parts of trains */
};

extern u64 rig_now;
extern u32 rig_allocations;

void rig_start(struct rig *rig, const struct rig_attr *attr);
void rig_stop(struct rig *rig);
void rig_post(struct rig *rig, const struct weir_send_wqe *wqe, struct ib_sge buffer);
void rig_receive(struct rig *rig, const u8 *batch, u32 len, u32 stride, bool marked);
void rig_run(struct weir_task *task);
void rig_run_work(struct weir_task *task);
void rig_run_timer(struct weir_task *task);
void rig_end_fault(struct weir_task *task);
void rig_check(const struct rig *rig);

static inline struct rig *rig_of(const struct weir_qp *qp)
{
	return qp->domain.rig;
}

/* Call rig_run_work() soon, or rig_run_timer() at @task->wake_at. */
void world_queue_work(struct weir_task *task);
void world_start_timer(struct weir_task *task);
bool world_changes_cpu(void);
bool world_has_memory(void);

/* Call rig_end_fault() some time after world_start_fault(). */
bool world_has_page(struct rig *rig);
void world_start_fault(struct weir_task *task);

/* Return 0, or the error with which the host refuses a packet or drops a batch. */
int world_route(struct rig *rig, u32 len);
int world_transmit(struct rig *rig, const u8 *batch, u32 len, u32 stride);

/* The other calls for memory come only for what this has granted, or for no bytes. */
bool world_grants(struct rig *rig, u32 key, u64 addr, u32 len, u32 access);
void world_load(struct rig *rig, u32 key, u64 addr, void *buf, u32 len);
void world_store(struct rig *rig, u32 key, u64 addr, const void *buf, u32 len);
u64 world_atomic(struct rig *rig, u64 addr, enum weir_atomic op, u64 operand, u64 compare);
void world_accept_read(struct rig *rig, u64 addr, u32 len);
void world_flush(struct rig *rig, u64 addr, u32 len);

void world_complete_send(struct rig *rig, u64 wr_id, enum ib_wc_status status);
void world_complete_recv(struct rig *rig, u32 len, const struct weir_packet *last);

#endif
