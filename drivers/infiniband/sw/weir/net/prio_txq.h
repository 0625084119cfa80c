/* SPDX-License-Identifier: GPL-2.0 */
/* A priority's transmit queue: a limit on what the netdev holds. See prio_txq.c. */
#ifndef WEIR_NET_PRIO_TXQ_H
#define WEIR_NET_PRIO_TXQ_H

#include <linux/skbuff.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "net/priority.h"

/* After the priorities' txqs comes one for packets that no sender should wait for. */
#define WEIR_UNMETERED	WEIR_PRIOS
#define WEIR_NR_TXQS	(WEIR_UNMETERED + 1)

struct weir_prio_txq {
	struct socket *sock;
	atomic64_t charged;	/* total bytes ever charged to @sock */
	atomic_t nr_woken;	/* senders that have been woken and have not run yet */
	u32 limit;		/* senders wait while more bytes than this are queued */
	u32 min_limit;
	u32 max_limit;
	unsigned long adjusted_at;	/* jiffies */

	bool can_pause;		/* a DCB netdev, whose packets never count as stuck */

	/* What has happened since @stuck_work last ran */
	bool admitted;		/* a sender was allowed to start a burst */
	bool drained;		/* a burst found no other bytes queued */
	bool moved;		/* a burst found that stuck packets had left */
	bool overflowed;	/* the netdev dropped a packet */

	u32 stuck;		/* bytes of @sock's charge that are written off */
	struct delayed_work stuck_work;
};

/* The state of one sender. Its owner's lock covers all but @entry and @woken. */
struct weir_txq_sender {
	void (*wake)(struct weir_txq_sender *sender);	/* any context */
	struct weir_prio_txq *wait_txq;	/* where it waits, or last waited */
	struct wait_queue_entry entry;
	int woken;
	bool in_wakeup;			/* it is running because it was woken */
	bool hit_limit;			/* the limit ended its last burst */
	struct weir_prio_txq *last_txq;	/* of its last burst */
	u64 last_charged;		/* @last_txq->charged after that burst */
};

int weir_txqs_create(struct weir_prio_txq **result, const struct net_device *netdev);
void weir_txqs_destroy(struct weir_prio_txq *txqs);
void weir_txqs_set_speed(struct weir_prio_txq *txqs, u32 mbps);
void weir_txqs_wake_all(struct weir_prio_txq *txqs);

bool weir_txq_charge(struct weir_prio_txq *txq, struct sk_buff *skb);
void weir_txq_overflowed(struct weir_prio_txq *txq);

void weir_txq_sender_init(struct weir_txq_sender *sender,
			  void (*wake)(struct weir_txq_sender *sender));
bool weir_txq_may_send(struct weir_txq_sender *sender, struct weir_prio_txq *txq);
u32 weir_txq_quantum(const struct weir_prio_txq *txq);
u32 weir_txq_burst_limit(const struct weir_prio_txq *txq, u32 sent);
void weir_txq_burst_done(struct weir_txq_sender *sender, struct weir_prio_txq *txq, bool more);
void weir_txq_begin_wakeup(struct weir_txq_sender *sender);
void weir_txq_end_wakeup(struct weir_txq_sender *sender);
void weir_txq_stop_waiting(struct weir_txq_sender *sender);
bool weir_txq_blocks_sender(const struct weir_txq_sender *sender);

#endif
