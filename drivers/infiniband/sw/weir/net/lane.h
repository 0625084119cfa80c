/* SPDX-License-Identifier: GPL-2.0 */
/* A lane is what one priority of a netdev still holds of our packets. */
#ifndef WEIR_NET_LANE_H
#define WEIR_NET_LANE_H

#include <linux/skbuff.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "net/priority.h"

/* After one for each priority comes a lane for packets that nobody should wait for. */
#define WEIR_UNMETERED	WEIR_PRIOS
#define WEIR_NR_LANES	(WEIR_UNMETERED + 1)

struct weir_lane {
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
struct weir_lane_user {
	void (*call)(struct weir_lane_user *user);	/* any context */
	struct weir_lane *waits_at;	/* or last waited at */
	struct wait_queue_entry entry;
	int called;
	bool has_turn;
	bool cut_short;			/* the allowance ended our last burst */
	struct weir_lane *sent_by;
	u64 sent_mark;			/* @sent_by's count after our last packet */
};

int weir_lanes_create(struct weir_lane **result, const struct net_device *netdev);
void weir_lanes_destroy(struct weir_lane *lanes);
void weir_lanes_set_speed(struct weir_lane *lanes, u32 mbps);
void weir_lanes_call_all(struct weir_lane *lanes);

bool weir_lane_charge(struct weir_lane *lane, struct sk_buff *skb);
void weir_lane_overflowed(struct weir_lane *lane);

void weir_lane_user_init(struct weir_lane_user *user,
			 void (*call)(struct weir_lane_user *user));
bool weir_lane_enter(struct weir_lane_user *user, struct weir_lane *lane);
u32 weir_lane_turn(const struct weir_lane *lane);
u32 weir_lane_burst(const struct weir_lane *lane, u32 sent);
void weir_lane_sent(struct weir_lane_user *user, struct weir_lane *lane, bool more);
void weir_lane_begin_turn(struct weir_lane_user *user);
void weir_lane_end_turn(struct weir_lane_user *user);
void weir_lane_leave(struct weir_lane_user *user);
bool weir_lane_holds(const struct weir_lane_user *user);

#endif
