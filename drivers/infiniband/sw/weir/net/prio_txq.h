/* SPDX-License-Identifier: GPL-2.0 */
/* A lane is what one priority of a netdev still holds of our packets. */
#ifndef WEIR_NET_PRIO_TXQ_H
#define WEIR_NET_PRIO_TXQ_H

#include <linux/skbuff.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "net/priority.h"

/* After one for each priority comes a lane for packets that nobody should wait for. */
#define WEIR_UNMETERED	WEIR_PRIOS
#define WEIR_NR_TXQS	(WEIR_UNMETERED + 1)

struct weir_prio_txq {
	struct socket *sock;
	atomic64_t charged;	/* ever */
	atomic_t called;	/* users that have left the line, and not yet answered */
	u32 allowance;
	u32 min_allowance;
	u32 max_allowance;
	unsigned long adjusted_at;	/* jiffies */

	bool can_pause;		/* then nothing is ever stuck */
	bool gave_turn;		/* since @stuck_work last ran */
	bool drained;		/* likewise: a turn found nothing else held */
	bool moved;		/* likewise: a turn found that stuck packets had left */
	bool overflowed;	/* likewise: the netdev dropped a packet */
	u32 stuck;		/* of what the socket holds */
	struct delayed_work stuck_work;
};

/* A sender's dealings with lanes. Its owner's lock covers all but @entry and @called. */
struct weir_txq_sender {
	void (*call)(struct weir_txq_sender *user);	/* any context */
	struct weir_prio_txq *waits_at;	/* or last waited at */
	struct wait_queue_entry entry;
	int called;
	bool has_turn;
	bool cut_short;			/* the allowance ended our last burst */
	struct weir_prio_txq *sent_by;
	u64 sent_mark;			/* @sent_by's count after our last packet */
};

int weir_txqs_create(struct weir_prio_txq **result, const struct net_device *netdev);
void weir_txqs_destroy(struct weir_prio_txq *lanes);
void weir_txqs_set_speed(struct weir_prio_txq *lanes, u32 mbps);
void weir_txqs_wake_all(struct weir_prio_txq *lanes);

bool weir_txq_charge(struct weir_prio_txq *lane, struct sk_buff *skb);
void weir_txq_overflowed(struct weir_prio_txq *lane);

void weir_txq_sender_init(struct weir_txq_sender *user,
			  void (*call)(struct weir_txq_sender *user));
bool weir_txq_may_send(struct weir_txq_sender *user, struct weir_prio_txq *lane);
u32 weir_txq_quantum(const struct weir_prio_txq *lane);
u32 weir_txq_burst_limit(const struct weir_prio_txq *lane, u32 sent);
void weir_txq_burst_done(struct weir_txq_sender *user, struct weir_prio_txq *lane, bool more);
void weir_txq_begin_wakeup(struct weir_txq_sender *user);
void weir_txq_end_wakeup(struct weir_txq_sender *user);
void weir_txq_stop_waiting(struct weir_txq_sender *user);
bool weir_txq_blocks_sender(const struct weir_txq_sender *user);

#endif
