/* SPDX-License-Identifier: GPL-2.0 */
/* Verbs without the provider, for programs that write their rings themselves. */
#ifndef VERBS_RAW_H
#define VERBS_RAW_H

#include "pair.h"

#include <rdma/rdma_user_rxe.h>

/* A command for write(). The driver's part of the response follows the core's. */
struct command {
	int fd;
	size_t core_len, driver_len;
	struct ib_uverbs_cmd_hdr header;
	u64 body[16];
};

/* @mask and @shift are copied when the ring is mapped, so a test may corrupt its header. */
struct ring {
	struct rxe_queue_buf *buf;
	struct mminfo place;
	u32 mask, shift;
};

/* A CQ or an SRQ */
struct raw_queue {
	struct end *end;
	u32 handle;
	struct ring ring;
};

struct raw_qp {
	struct ibv_qp qp;	/* only the fields that ibv_modify_qp() needs */
	struct ring sq, rq;
};

struct command create_ah_command(struct end *end);
struct command create_cq_command(struct end *end, u32 entries);
struct command create_srq_command(struct end *end, u32 entries);
struct command create_qp_command(const struct raw_queue *cq, const struct raw_queue *srq);
struct command resize_cq_command(const struct raw_queue *cq, u32 entries);
struct command resize_srq_command(const struct raw_queue *srq, u32 entries);

/* Returns an errno. The buffer for the response has @len bytes. */
int command_issue(struct command *command, void *response, size_t len);

/* Sizes and types that are not arguments come from params. An AH addresses @end's peer. */
u32 raw_ah_create(struct end *end, u32 *handle);
void raw_cq_create(struct raw_queue *cq, struct end *end, u32 entries);
void raw_srq_create(struct raw_queue *srq, struct end *end, u32 entries);
void raw_qp_create(struct raw_qp *qp, const struct raw_queue *cq, const struct raw_queue *srq);

/* These return an errno. */
int raw_cq_resize(struct raw_queue *cq, u32 entries);
int raw_srq_resize(struct raw_queue *srq, u32 entries);
int raw_doorbell(struct raw_qp *qp);

void raw_ah_destroy(struct end *end, u32 handle);
void raw_cq_destroy(struct raw_queue *cq);
void raw_srq_destroy(struct raw_queue *srq);
void raw_qp_destroy(struct raw_qp *qp);

void *ring_slot(const struct ring *ring, u32 index);

/*
 * ring_reserve() returns the next free slot, zeroed, or NULL if the ring is full.
 * ring_produce() hands that slot to the driver.
 */
void *ring_reserve(const struct ring *ring);
void ring_produce(const struct ring *ring);

bool raw_poll(const struct raw_queue *cq, struct ib_uverbs_wc *wc);

#endif
