/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random but valid traffic on raw rings, for scribble.c to corrupt. There is one connection
 * for each of RC, UC and UD, with and without an SRQ.
 */
#ifndef VERBS_RAW_TRAFFIC_H
#define VERBS_RAW_TRAFFIC_H

#include "raw.h"

#define RAW_SGES	3
#define REGION_LEN	(20 * KIB)
#define NR_CONNS	6

/*
 * The memory objects on one device. Windows are bound to the second region, which
 * renew_region() replaces.
 */
struct memory {
	struct end *end;
	u8 *start[2];
	struct ibv_mr *regions[2];
	struct ibv_mw *windows[2];	/* types 1 and 2 */
	bool bound;			/* the type 1 window is bound, as far as we know */
	u32 ah, ah_handle;
};

struct side {
	struct end end;
	struct side *peer;
	struct memory *memory;
	struct raw_queue cq, srq;
	struct raw_qp qp;
};

struct conn {
	enum ibv_qp_type type;
	bool has_srq;
	struct side sides[2];
};

extern struct conn conns[NR_CONNS];

static inline u32 below(u32 limit)
{
	return random() % limit;
}

static inline bool one_in(u32 n)
{
	return !below(n);
}

#define pick(array)	(*({ __auto_type all = &(array); &(*all)[below(ARRAY_SIZE(*all))]; }))

void raw_traffic_init(void);

/* Checks that the guard bytes around every region are intact. */
void expect_region_guards(void);

void conn_create(struct conn *conn);
void conn_destroy(struct conn *conn);

/* Reconnects from any state, through RESET. With @lossy, the network drops some packets. */
void conn_connect(struct conn *conn, bool lossy);

/* Each of these destroys an object, even one that is in use, and creates a new one. */
void renew_region(struct memory *memory);
void renew_window(struct memory *memory, int index);
void renew_ah(struct memory *memory);

struct ring *recv_ring(struct side *side);

/* Returns a random opcode that the QP's service allows. */
enum ibv_wr_opcode random_opcode(const struct side *side);

/* These fill a cleared slot with a valid request. */
void build_send_wqe(struct side *side, struct rxe_send_wqe *wqe, enum ibv_wr_opcode op);
void build_recv_wqe(struct side *side, struct rxe_recv_wqe *wqe);

#endif
