// SPDX-License-Identifier: GPL-2.0
/*
 * A paused priority does not refuse packets; it just keeps them. So each one's
 * packets are charged to a socket that does nothing else, and senders wait while
 * too much is charged. That bounds the memory behind a pause, however many QPs
 * there are, and tells a QP that its silent peer is not to blame. Unlike a
 * destructor of our own, a socket lets an skb outlive the module.
 *
 * Senders wait in order. Each freed skb calls one, and so does the end of each
 * turn, so the line moves even if whoever was called has nothing to send.
 */

#include <linux/sizes.h>
#include <net/sock.h>

#include "net/lane.h"
#include "net/priority.h"

/* Of memory. With one more turn, it is within a default swdcb buffer. */
#define WAIT_ABOVE	SZ_128K
#define TURN		SZ_32K

/* ACKs, CNPs and connection management do not wait. */
#define DROP_ABOVE	SZ_2M

static u32 held(const struct weir_lane *lane)
{
	return sk_wmem_alloc_get(lane->sock->sk);
}

static struct wait_queue_head *line(const struct weir_lane *lane)
{
	return &lane->sock->wq.wait;
}

/* This is the test by which the socket wakes its waiters. */
static bool has_room(const struct weir_lane *lane)
{
	return sock_writeable(lane->sock->sk);
}

static void call_next(struct weir_lane *lane)
{
	/* Its barrier orders our place in the line before our look at the room. */
	if (wq_has_sleeper(line(lane)) && has_room(lane))
		wake_up_interruptible(line(lane));
}

/* One for each priority */
int weir_lanes_create(struct weir_lane **result)
{
	struct weir_lane *lanes = kcalloc(WEIR_PRIOS, sizeof(*lanes), GFP_KERNEL);
	int prio, err;

	if (!lanes)
		return -ENOMEM;

	for (prio = 0; prio < WEIR_PRIOS; prio++) {
		/* Never bound, and in the one namespace that no skb can outlive. */
		err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP,
				       &lanes[prio].sock);
		if (err) {
			weir_lanes_destroy(lanes);
			return err;
		}
		WRITE_ONCE(lanes[prio].sock->sk->sk_sndbuf, 2 * WAIT_ABOVE);
	}
	*result = lanes;
	return 0;
}

void weir_lanes_destroy(struct weir_lane *lanes)
{
	int prio;

	for (prio = 0; lanes && prio < WEIR_PRIOS && lanes[prio].sock; prio++)
		sock_release(lanes[prio].sock);
	kfree(lanes);
}

/* Have all who wait think again, since they may be in the wrong lane. */
void weir_lanes_call_all(struct weir_lane *lanes)
{
	int prio;

	for (prio = 0; prio < WEIR_PRIOS; prio++)
		wake_up_interruptible_all(line(&lanes[prio]));
}

/* Return false if @skb must be dropped. */
bool weir_lane_charge(struct weir_lane *lane, struct sk_buff *skb)
{
	if (held(lane) > DROP_ABOVE)
		return false;

	skb_set_owner_w(skb, lane->sock->sk);
	/* Last, so that @skb never seems to have left. See weir_lane_holds(). */
	atomic64_add_return_release(skb->truesize, &lane->charged);
	return true;
}

static int wake_user(struct wait_queue_entry *entry, unsigned int mode, int flags,
		     void *key)
{
	struct weir_lane_user *user = container_of(entry, struct weir_lane_user, entry);

	list_del_init_careful(&entry->entry);
	WRITE_ONCE(user->called, true);
	user->call(user);
	return 1;
}

void weir_lane_user_init(struct weir_lane_user *user,
			 void (*call)(struct weir_lane_user *user))
{
	user->call = call;
	init_waitqueue_func_entry(&user->entry, wake_user);
	INIT_LIST_HEAD(&user->entry.entry);
}

static bool is_waiting(const struct weir_lane_user *user)
{
	return !list_empty_careful(&user->entry.entry);
}

/* May @user send a burst by @lane? If not, it is called when it may. */
bool weir_lane_enter(struct weir_lane_user *user, struct weir_lane *lane)
{
	bool first;

	if (user->waits_at != lane)
		weir_lane_leave(user);
	if (is_waiting(user))
		return false;

	/* Only fairness depends on this look at the line, so it needs no barrier. */
	first = !waitqueue_active(line(lane)) || user->has_turn || READ_ONCE(user->called);
	if (first && has_room(lane))
		return true;

	user->waits_at = lane;
	add_wait_queue_exclusive(line(lane), &user->entry);
	call_next(lane);
	return false;
}

/*
 * How long a burst may be that has @sent so much: a turn, and all the room if
 * nobody waits. Other CPUs may be taking that too, so ask again after each batch.
 */
u32 weir_lane_burst(const struct weir_lane *lane, u32 sent)
{
	u32 room = WAIT_ABOVE + sent;

	/* Only fairness depends on this look at the line, so it needs no barrier. */
	if (waitqueue_active(line(lane)))
		return TURN;
	return TURN + room - min(held(lane), room);
}

void weir_lane_sent(struct weir_lane_user *user, struct weir_lane *lane)
{
	user->sent_by = lane;
	user->sent_mark = atomic64_read(&lane->charged);
}

/* The owner brackets its answer to a call with these two. */
void weir_lane_begin_turn(struct weir_lane_user *user)
{
	user->has_turn = user->waits_at && xchg(&user->called, false);
}

void weir_lane_end_turn(struct weir_lane_user *user)
{
	if (user->has_turn)
		call_next(user->waits_at);
	user->has_turn = false;
}

/* No call starts after this, and one that was not answered is passed on. */
void weir_lane_leave(struct weir_lane_user *user)
{
	struct weir_lane *lane = user->waits_at;
	unsigned long flags;

	if (!lane)
		return;

	spin_lock_irqsave(&line(lane)->lock, flags);
	list_del_init(&user->entry.entry);
	user->called = false;
	spin_unlock_irqrestore(&line(lane)->lock, flags);

	user->waits_at = NULL;
	user->has_turn = false;
	call_next(lane);
}

/* Is @user waiting, or is the last packet that it sent still in this host? */
bool weir_lane_holds(const struct weir_lane_user *user)
{
	const struct weir_lane *lane = user->sent_by;
	s64 charged;

	if (is_waiting(user))
		return true;
	if (!lane)
		return false;

	/* A lane is a FIFO: it has left when less is held than came after it. */
	charged = atomic64_read_acquire(&lane->charged);
	return held(lane) > charged - user->sent_mark;
}
