/* SPDX-License-Identifier: GPL-2.0 */
/* The target's counters and congestion state, read over RDMA netlink: `rdma` starts slowly. */
#ifndef PKTGEN_COUNTERS_H
#define PKTGEN_COUNTERS_H

#include "pair.h"

enum counter {
	BAD_ICRC, MALFORMED, NO_QP, BAD_KEY, UNEXPECTED, OUT_OF_BUFFER,
	OUT_OF_SEQUENCE, NOT_HELD, DUPLICATE_REQUEST, DUPLICATE_RESPONSE,
	SEQUENCE_NAKS, IMPLIED_NAKS, RNR_NAKS,
	CNP_HANDLED, CNP_IGNORED, ICMP_TOO_BIG, ICMP_IGNORED, TX_TOO_BIG,
	NR_COUNTERS
};

struct cc_state {
	u32 rate, alpha, window;
};

/*
 * counters_watch() takes a snapshot of the counters. expect_counters() checks that each has
 * since risen by exactly the sum that was passed to expect_rise().
 */
void counters_watch(void);
void expect_rise(enum counter counter, u64 rise);
void expect_counters(void);

/* Returns the rise since counters_watch(), less what was passed to expect_rise(). */
u64 counter_rise(enum counter counter);

struct cc_state query_cc_state(struct ibv_qp *qp);

#endif
