/* SPDX-License-Identifier: GPL-2.0 */
/* What RDMA netlink tells of the target, without the cost of starting `rdma`. */
#ifndef FORGE_COUNTERS_H
#define FORGE_COUNTERS_H

#include "pair.h"

enum counter {
	BAD_ICRC, MALFORMED, NO_QP, BAD_KEY, UNEXPECTED, OUT_OF_BUFFER,
	OUT_OF_SEQUENCE, NOT_HELD, DUPLICATE_REQUEST, DUPLICATE_RESPONSE,
	SEQUENCE_NAKS, IMPLIED_NAKS, RNR_NAKS,
	CNP_HANDLED, CNP_IGNORED, ICMP_TOO_BIG, ICMP_IGNORED, TX_TOO_BIG,
	NR_COUNTERS
};

struct pace {
	u32 rate, alpha, window;
};

/* The counters must stand still from here on, but for what is counted(). */
void counters_watch(void);
void counted(enum counter counter, u64 rise);
void expect_counters(void);

/* Since counters_watch(), and beyond what was counted() */
u64 counter_rise(enum counter counter);

struct pace pace_of(struct ibv_qp *qp);

#endif
