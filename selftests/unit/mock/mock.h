/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A mock runs an RC QP on the host. The requester, the responder, their out-of-order
 * and fault queues, packet input and congestion control are the unchanged files of
 * engine/. The mock stands in for rings, keys, skbs and timers, and mock/include
 * replaces the headers of the kernel and of the driver's lower layers. Each test
 * supplies the world_*() functions, which observe the QP's effects and decide what goes
 * wrong.
 */
#ifndef WEIR_MOCK_H
#define WEIR_MOCK_H

#include <assert.h>
#include <linux/slab.h>

#include "engine/qp.h"
#include "net/rx.h"

#define MOCK_SQ_SIZE	256
#define MOCK_RECV_KEY	0x7ec00000	/* the key of every receive buffer, at address 0 */
#define MOCK_WQE_SIZE	(sizeof(struct weir_send_wqe) + sizeof(struct ib_sge))
#define MOCK_MAX_BATCH	(SZ_64K - 128)

/* Mostly as in ib_qp_attr */
struct mock_attr {
	u32 qpn;
	u32 remote_qpn;
	u32 sq_psn;
	u32 rq_psn;
	u32 first_index;	/* the initial value of every free-running index */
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
	bool spray;
	bool kernel;
};

struct mock {
	struct weir_qp qp;
	struct weir_adapter adapter;
	struct weir_prio_txq txq;
	struct weir_odp_fault faults[2];	/* the requester's and the responder's */
	struct ib_sge recv_buffer;
	u32 receives;		/* posted, and not yet taken */
	u32 key_changes;	/* registrations, binds and invalidations */
	u32 middle_packets;	/* received in runs of middle packets */
};

extern u64 mock_now;
extern u32 mock_allocations;

void mock_start(struct mock *mock, const struct mock_attr *attr);
void mock_stop(struct mock *mock);
void mock_post(struct mock *mock, const struct weir_send_wqe *wqe, struct ib_sge buffer);
void mock_receive(struct mock *mock, const u8 *batch, u32 len, u32 stride, bool marked);
void mock_run(struct weir_task *task);
void mock_run_work(struct weir_task *task);
void mock_run_timer(struct weir_task *task);
void mock_end_fault(struct weir_task *task);
void mock_check(const struct mock *mock);

static inline struct mock *mock_of(const struct weir_qp *qp)
{
	return qp->mem_ctx.mock;
}

/* Call mock_run_work() soon, or mock_run_timer() at @task->wake_at. */
void world_queue_work(struct weir_task *task);
void world_start_timer(struct weir_task *task);
bool world_changes_cpu(void);
bool world_starves_worker(void);
bool world_has_memory(void);

/* Call mock_end_fault() some time after world_start_fault(). */
bool world_has_page(struct mock *mock);
void world_start_fault(struct weir_task *task);

/* Return 0, or the error with which the host refuses a packet or drops a batch. */
int world_route(struct mock *mock, u32 len);
int world_transmit(struct mock *mock, const u8 *batch, u32 len, u32 stride);

/* The other memory calls come only for what world_grants() allowed, or for zero bytes. */
bool world_grants(struct mock *mock, u32 key, u64 addr, u32 len, u32 access);
void world_load(struct mock *mock, u32 key, u64 addr, void *buf, u32 len);
void world_store(struct mock *mock, u32 key, u64 addr, const void *buf, u32 len);
u64 world_atomic(struct mock *mock, u64 addr, enum weir_atomic op, u64 operand, u64 compare);
void world_accept_read(struct mock *mock, u64 addr, u32 len);
void world_flush(struct mock *mock, u64 addr, u32 len);

void world_complete_send(struct mock *mock, u64 wr_id, enum ib_wc_status status);
void world_complete_recv(struct mock *mock, u32 len, const struct weir_packet *last);

#endif
