// SPDX-License-Identifier: GPL-2.0
/*
 * If the lower device is slower than the port, a backlog forms in its qdisc, which obeys
 * no pause, knows no priority and drops when it is full. So the port lets that qdisc
 * hold only a few packets, and keeps the rest in its own queues. A NIC stays busy
 * meanwhile from its ring, and a token bucket saves its tokens.
 *
 * Nothing tells an upper device when a qdisc has room again. Taking over each skb's
 * destructor would, but that would take the skb from its socket, and netem runs the
 * destructor on entry. So the port polls, at an interval that adapts until some of the
 * packets, but not all, leave between two polls.
 *
 * netem stands for the link itself, and its packets are on the wire. It may hold as many
 * as its limit allows. fq holds paced packets while the link is idle, so its backlog
 * counts only while the driver is busy.
 */

#include <linux/hashtable.h>
#include <net/sch_generic.h>

#include "compat/compat.h"
#include "lower.h"

/* What a qdisc may hold, and what netem keeps free for pause frames and other CPUs */
#define FEW_PACKETS	4
/* Fewer jumbo frames or GSO skbs than that would fill a small tbf, or make CoDel drop. */
#define FEW_BYTES	SZ_16K

/* The bounds of the interval. The longest is how late the port may notice that a stall is over. */
#define MIN_INTERVAL	256U
#define MAX_INTERVAL	((u32)NSEC_PER_MSEC)

/* Call @fn for @lower and for each device below it, such as a bond's members. */
static void walk_devices(struct net_device *lower,
			 int (*fn)(struct net_device *dev, struct netdev_nested_priv *priv),
			 void *data)
{
	struct netdev_nested_priv priv = { .data = data };

	rcu_read_lock();
	fn(lower, &priv);
	if (!list_empty(&lower->adj_list.lower))
		netdev_walk_all_lower_dev_rcu(lower, fn, &priv);
	rcu_read_unlock();
}

static int find_queue(struct net_device *dev, struct netdev_nested_priv *priv)
{
	const struct Qdisc *qdisc = rcu_dereference_bh(netdev_get_tx_queue(dev, 0)->qdisc);
	enum swdcb_lower_queue *queue = priv->data;

	if (qdisc->enqueue && *queue != SWDCB_LOWER_SHAPES)
		*queue = qdisc->flags & TCQ_F_CAN_BYPASS ? SWDCB_LOWER_PLAIN : SWDCB_LOWER_SHAPES;
	return 0;
}

enum swdcb_lower_queue swdcb_lower_queue(struct net_device *lower)
{
	enum swdcb_lower_queue queue = SWDCB_LOWER_NO_QUEUE;

	walk_devices(lower, find_queue, &queue);
	return queue;
}

static bool is_kind(const struct Qdisc *qdisc, const char *kind)
{
	return !strcmp(qdisc->ops->id, kind);
}

static int netem_room(const struct Qdisc *netem)
{
	return clamp_t(s64, (s64)READ_ONCE(netem->limit) - FEW_PACKETS, 1, INT_MAX) -
	       qdisc_qlen_sum(netem);
}

/* Take what netems below @root hold out of *@packets and *@bytes. Return their least room. */
static int subtract_netems(const struct Qdisc *root, u32 *packets, u32 *bytes)
{
	int room = FEW_PACKETS;
#ifdef CONFIG_NET_SCHED
	const struct Qdisc *qdisc;
	int bucket;

	hash_for_each_rcu(qdisc_dev(root)->qdisc_hash, bucket, qdisc, hash) {
		if (qdisc->dev_queue != root->dev_queue || !is_kind(qdisc, "netem"))
			continue;
		room = min(room, netem_room(qdisc));
		*packets -= min(*packets, READ_ONCE(qdisc->q.qlen));
		*bytes -= min(*bytes, READ_ONCE(qdisc->qstats.backlog));
	}
#endif
	return room;
}

static int queue_room(const struct netdev_queue *txq)
{
	struct Qdisc *root = rcu_dereference_bh(txq->qdisc);
	int room = FEW_PACKETS;
	u32 packets, bytes;

	if (!root->enqueue || qdisc_is_empty(root))
		return FEW_PACKETS;
	if (is_kind(root, "netem"))
		return netem_room(root);
	if (is_kind(root, "fq") && !netif_xmit_stopped(txq))
		return FEW_PACKETS;

	qdisc_qstats_qlen_backlog(root, &packets, &bytes);
	if (packets >= FEW_PACKETS || bytes >= FEW_BYTES)
		room = subtract_netems(root, &packets, &bytes);
	if (packets >= FEW_PACKETS || bytes >= FEW_BYTES)
		return 0;
	return min_t(int, room, FEW_PACKETS - packets);
}

/* The stack picks a packet's queue only later, so the fullest one counts. */
static int find_least_room(struct net_device *dev, struct netdev_nested_priv *priv)
{
	unsigned int i, queues = READ_ONCE(dev->real_num_tx_queues);
	int *room = priv->data;

	for (i = 0; i < queues && *room > 0; i++)
		*room = min(*room, queue_room(netdev_get_tx_queue(dev, i)));
	return 0;
}

/* Return how many more packets @lower and the devices below it should get, up to a few. */
int swdcb_lower_room(struct net_device *lower)
{
	int room = FEW_PACKETS;

	walk_devices(lower, find_least_room, &room);
	return room;
}

/* Return true if @lower has room. Otherwise lower *@wake to the time of the next poll. */
bool swdcb_lower_poll(struct swdcb_lower_poll *poll, struct net_device *lower, u64 now,
		      u64 *wake)
{
	int room = swdcb_lower_room(lower);

	if (poll->at && now >= poll->at) {
		if (room <= 0)
			poll->interval *= 2;
		else if (room == FEW_PACKETS)
			poll->interval /= 2;
		poll->at = 0;
	}
	if (room > 0)
		return true;

	if (!poll->at) {
		poll->interval = clamp(poll->interval, MIN_INTERVAL, MAX_INTERVAL);
		poll->at = now + poll->interval;
	}
	*wake = min(*wake, poll->at);
	return false;
}
