/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWDCB_EGRESS_H
#define SWDCB_EGRESS_H

#include "logic/frame.h"
#include "logic/pfc_rx.h"
#include "lower.h"
#include "queues.h"
#include "timer.h"
#include "tx_cpu.h"

struct swdcb_port;
struct swdcb_status;

struct swdcb_egress {
	u8 bypass;		/* priorities that skip the queues; read locklessly */

	/* When each priority's packets last moved, here or by the neighbour's report */
	atomic64_t moved_at[SWDCB_PRIOS];

	spinlock_t lock;	/* protects all below, and writes to @bypass */
	bool open;
	bool running;		/* a CPU is in egress_run(), and will see any change */
	struct swdcb_timer timer;
	struct swdcb_tx_cpu tx_cpu;

	struct swdcb_pfc_rx pfc_rx[SWDCB_PRIOS];
	u64 pause_source[SWDCB_PRIOS];	/* source MAC of each priority's last pause */
	u64 pfc_rx_due;			/* when to recompute the masks below; 0: at once */
	u8 paused;			/* priorities that the neighbour has paused */
	u8 stopped;			/* those whose pause is being obeyed */
	u8 dropping;			/* those whose packets the watchdog drops */

	struct swdcb_sched sched;
	struct swdcb_lower_poll lower_poll;
	struct sk_buff *on_wire;	/* dequeued, and leaves when @sched.link is free */
	u32 on_wire_prob;		/* of an ECN mark */
	u32 peak[SWDCB_PRIOS];
	u32 pool_share[SWDCB_PRIOS];
	struct swdcb_queues uncapped;
	/*
	 * RoCE packets under a rate cap (roce_rate) have queues of their own, so that
	 * no other traffic waits behind them.
	 */
	struct swdcb_queues capped;
	struct swdcb_shaper cap;
	u8 capped_last;			/* priorities whose last packet was capped */
};

void swdcb_egress_init(struct swdcb_egress *egress);
void swdcb_egress_start(struct swdcb_port *port);
void swdcb_egress_stop(struct swdcb_port *port);
void swdcb_egress_status(struct swdcb_egress *egress, int prio,
			 struct swdcb_status *status);
void swdcb_egress_clear_peaks(struct swdcb_egress *egress);

/* Call these with bottom halves off. */
int swdcb_egress_send(struct swdcb_port *port, struct sk_buff *skb);
void swdcb_egress_handle_pause(struct swdcb_port *port, const struct swdcb_pause *pause);
void swdcb_egress_reconfigure(struct swdcb_port *port);

#endif
