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

/* Which repeated READs a responder serves */
enum sim_repeats {
	SIM_ANY_PART,
	SIM_NO_EARLIER,		/* none that begins before the last one did, as rxe */
	SIM_TO_THE_END,		/* nor one that stops short of the first one's end, as hfi1 */
};

struct sim_setup {
	enum sim_work work;
	int flows;
	u32 mbps;
	u32 line_mbps;		/* of the hosts; 0 for 10 Gb/s, and a CPU that is slower */
	u32 rtt_us;
	u32 bond_rtt_us;	/* if set, packets alternate with a second link of this length */
	u32 buffer;		/* bytes */
	bool red;		/* marks from 1/8 to 1/2 of the buffer */
	double loss;		/* each way */
	double disorder;	/* the share of packets that are late, or come twice */
	double changing;	/* the share of packets whose memory differs at each READ */
	u32 burst_time;		/* of the hosts, in ns; 0 for a real CPU's */
	u32 mtu_shift;		/* 0 for 1024 bytes */
	u32 message;		/* packets; 0 for 64 */
	u32 messages;		/* of each flow, and all start at once; 0 for no end */
	u8 max_rd_atomic;	/* 0 for 128 */
	bool go_back_n;		/* at the requester */
	bool ordinary_peer;	/* it holds nothing, and discards advice */
	bool loses_advice;	/* the path does, from the end of @settle_ms on */
	enum sim_repeats repeats;
	u32 ooo_limit;		/* packets; 0 for a whole window */
	u32 settle_ms;
	u32 stall_ms;		/* then nothing gets through for so long */
	bool stall_keeps;	/* and what was sent meanwhile arrives at its end */
	u32 new_rtt_us;		/* if set, the route then changes */
	u32 recover_ms;		/* this passes too before the measurement */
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
	int advice;		/* packets, at any time */
	int failed;		/* QPs, at any time */
	int finished;		/* flows that have completed their messages */
};

struct sim_result simulate(const struct sim_setup *setup);

#endif
