/* SPDX-License-Identifier: GPL-2.0 */
/* Connections of every kind that are made of bare rings, and valid work for them. */
#ifndef VERBS_RIG_H
#define VERBS_RIG_H

#include "raw.h"

#define RIG_SGES	3
#define REGION_LEN	(20 * KIB)
#define NR_LINKS	6

/* One device's. The second region comes and goes, and windows are bound to it. */
struct memory {
	struct end *end;
	u8 *start[2];
	struct ibv_mr *regions[2];
	struct ibv_mw *windows[2];	/* types 1 and 2 */
	bool bound;			/* the first of those, as far as we know */
	u32 ah, ah_handle;
};

struct side {
	struct end end;
	struct side *peer;
	struct memory *memory;
	struct raw_queue cq, srq;
	struct raw_qp qp;
};

struct link {
	enum ibv_qp_type type;
	bool has_srq;
	struct side sides[2];
};

extern struct link links[NR_LINKS];

static inline u32 below(u32 limit)
{
	return random() % limit;
}

static inline bool one_in(u32 n)
{
	return !below(n);
}

#define pick(array)	(*({ __auto_type all = &(array); &(*all)[below(ARRAY_SIZE(*all))]; }))

void rig_create(void);

/* No byte beside a region has changed. */
void rig_check_guards(void);

void link_create(struct link *link);
void link_destroy(struct link *link);

/* From any state, through RESET. The network loses some packets if it is @lossy. */
void link_connect(struct link *link, bool lossy);

/* Replace these, in use or not. */
void renew_region(struct memory *memory);
void renew_window(struct memory *memory, int index);
void renew_ah(struct memory *memory);

struct ring *recv_ring(struct side *side);

/* A random opcode of those that the QP allows */
enum ibv_wr_opcode some_opcode(const struct side *side);

/* These fill a cleared slot with a valid request. */
void write_send(struct side *side, struct rxe_send_wqe *wqe, enum ibv_wr_opcode op);
void write_recv(struct side *side, struct rxe_recv_wqe *wqe);

#endif
