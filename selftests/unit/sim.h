/* SPDX-License-Identifier: GPL-2.0 */
/* RC flows through one simulated bottleneck, driven by the driver's pure code. */
#ifndef WEIR_SIM_H
#define WEIR_SIM_H

#include "cc/params.h"

enum sim_work {
	SIM_SEND,
	SIM_READ,
	SIM_MIXED,		/* both, of random lengths */
	SIM_DATAGRAMS,		/* no window and no ACK */
};

struct sim_setup {
	enum sim_work work;
	int flows;
	u32 mbps;
	u32 rtt_us;
	u32 buffer;		/* bytes */
	bool red;		/* marks from 1/8 to 1/2 of the buffer */
	double loss;		/* each way */
	double disorder;	/* the share of packets that are late, or come twice */
	u32 mtu_shift;		/* 0 for 1024 bytes */
	u32 message;		/* packets; 0 for 64 */
	u8 timeout;		/* 0 for 14 */
	u8 max_rd_atomic;	/* 0 for 128 */
	bool go_back_n;		/* at the requester */
	bool ordinary_peer;
	u32 hold_limit;		/* packets; 0 for a whole window */
	u32 settle_ms;
	u32 measure_ms;
	unsigned int seed;
};

/* Over the measured time. The simulation aborts if any packet is misplaced or stale. */
struct sim_result {
	double used;		/* goodput, of the link's rate */
	double dropped;		/* by the bottleneck's queue, of what it was offered */
	double resent;		/* of the data packets */
	double jain;
	double least;		/* the slowest flow, against the mean */
	double queue;		/* the mean, in bytes */
	int failed;		/* QPs, at any time */
};

struct sim_result simulate(const struct sim_setup *setup);

#endif
