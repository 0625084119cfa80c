// SPDX-License-Identifier: GPL-2.0
/*
 * A slow qdisc, a busy NIC or a paused priority does not refuse packets; it keeps
 * them, until it overflows. So each priority's packets are charged to a socket that
 * does nothing else, and senders wait while more than an allowance is charged. That
 * bounds the queue, however many QPs there are, and tells a QP that its silent peer
 * is not to blame. Unlike a destructor of our own, a socket lets an skb outlive the
 * module.
 *
 * The netdev's speed says how large the allowance may be, but not how large it has
 * to be: a qdisc can be much slower. So it starts small, doubles whenever the lane
 * has run empty while a sender was held back, and shrinks while that does not happen.
 *
 * Only a DCB netdev has a reason to keep packets without end. Elsewhere they may be
 * stuck on their way to one peer, such as a paused VM or a dead tunnel endpoint. So
 * what has been held for long, while nobody got a turn, no longer counts.
 *
 * Senders wait in order. Each freed skb calls one, and so does the end of each
 * turn, so the line moves even if whoever was called has nothing to send.
 */

#include <linux/ipv6.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "net/prio_txq.h"

/* Of memory. With a turn on top, it fits a qdisc that has room for one whole batch. */
#define MIN_ALLOWANCE	SZ_32K
#define MIN_TURN	SZ_16K

/* The most is what the netdev sends in this time, or two whole batches. */
#define MAX_QUEUE_US	1000
#define TWO_BATCHES	SZ_128K

/* The allowance halves in this time. Too small a one costs one stall to notice. */
#define HALF_LIFE	(HZ / 50)

/* A netdev that moves at 1 Mb/s gives two turns in this time. */
#define STUCK_TIME	(HZ / 4)

/* ACKs, CNPs and connection management do not wait, but may add only so much. */
#define UNWAITED	SZ_2M

static u32 held(const struct weir_prio_txq *lane)
{
	int bytes = sk_wmem_alloc_get(lane->sock->sk) - READ_ONCE(lane->stuck);

	return max(bytes, 0);
}

static struct wait_queue_head *line(const struct weir_prio_txq *lane)
{
	return &lane->sock->wq.wait;
}

/* This is the test by which the socket wakes its waiters. */
static bool has_room(const struct weir_prio_txq *lane)
{
	return sock_writeable(lane->sock->sk);
}

/*
 * Those who were called count too: the ACK that a freed skb brings can arrive
 * before their work item runs, and its QP would take the room every time.
 */
static bool anyone_waits(const struct weir_prio_txq *lane)
{
	/* Only fairness depends on this, so it needs no barrier. */
	return waitqueue_active(line(lane)) || atomic_read(&lane->called);
}

static void call_next(struct weir_prio_txq *lane)
{
	/* Its barrier orders our place in the line before our look at the room. */
	if (wq_has_sleeper(line(lane)) && has_room(lane))
		wake_up_interruptible(line(lane));
}

static u32 allowance(const struct weir_prio_txq *lane)
{
	return READ_ONCE(lane->allowance);
}

/* Of two CPUs that do this at once, one may leave a stale value until the next time. */
static void update_socket(struct weir_prio_txq *lane)
{
	WRITE_ONCE(lane->sock->sk->sk_sndbuf, 2 * (allowance(lane) + READ_ONCE(lane->stuck)));
}

static void set_allowance(struct weir_prio_txq *lane, u32 bytes)
{
	bytes = clamp_t(u32, bytes, lane->min_allowance, READ_ONCE(lane->max_allowance));
	WRITE_ONCE(lane->allowance, bytes);
	WRITE_ONCE(lane->adjusted_at, jiffies);
	update_socket(lane);
}

static void adjust_allowance(struct weir_prio_txq *lane, bool held_back)
{
	unsigned long halvings = (jiffies - READ_ONCE(lane->adjusted_at)) / HALF_LIFE;

	if (held_back && !held(lane))
		set_allowance(lane, 2 * allowance(lane));
	else if (halvings)
		set_allowance(lane, allowance(lane) >> min(halvings, 31UL));
}

/*
 * Traffic that passes stuck packets drains. If it never does, it may be behind them.
 * So it is if they move while it is dropped: it seems to drain only because the
 * write-off covers the whole queue.
 */
static bool passes_stuck(const struct weir_prio_txq *lane)
{
	return READ_ONCE(lane->drained) &&
	       !(READ_ONCE(lane->moved) && READ_ONCE(lane->overflowed));
}

static void look_for_stuck(struct work_struct *work)
{
	struct weir_prio_txq *lane = container_of(work, struct weir_prio_txq, stuck_work.work);
	u32 bytes = sk_wmem_alloc_get(lane->sock->sk), stuck = bytes;

	if (READ_ONCE(lane->gave_turn))
		stuck = passes_stuck(lane) ? min(bytes, lane->stuck) : 0;
	WRITE_ONCE(lane->stuck, stuck);
	WRITE_ONCE(lane->gave_turn, false);
	WRITE_ONCE(lane->drained, false);
	WRITE_ONCE(lane->moved, false);
	WRITE_ONCE(lane->overflowed, false);
	update_socket(lane);
	call_next(lane);
	if (bytes)
		schedule_delayed_work(&lane->stuck_work, STUCK_TIME);
}

/* Never bound, and in the one namespace that no skb can outlive. */
static int create_socket(struct socket **sock)
{
	int err = sock_create_kern(&init_net, AF_INET6, SOCK_DGRAM, IPPROTO_UDP, sock);

	if (err == -EAFNOSUPPORT)
		err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, sock);
	if (err)
		return err;

	/* The stack must not hold our packets to an MTU that it has learned from ICMP. */
	inet_sk((*sock)->sk)->pmtudisc = IP_PMTUDISC_PROBE;
#if IS_ENABLED(CONFIG_IPV6)
	if ((*sock)->sk->sk_family == AF_INET6)
		inet6_sk((*sock)->sk)->pmtudisc = IPV6_PMTUDISC_PROBE;
#endif
	return 0;
}

int weir_txqs_create(struct weir_prio_txq **result, const struct net_device *netdev)
{
	bool can_pause = weir_netdev_has_dcb(netdev);
	/* A DCB port that queues for itself has the room, and marks only a queue that it sees. */
	bool own_buffer = can_pause && netdev->priv_flags & IFF_NO_QUEUE;
	struct weir_prio_txq *lanes = kcalloc(WEIR_NR_TXQS, sizeof(*lanes), GFP_KERNEL);
	int i, err;

	if (!lanes)
		return -ENOMEM;

	for (i = 0; i < WEIR_NR_TXQS; i++) {
		struct socket *sock;

		err = create_socket(&sock);
		if (err) {
			weir_txqs_destroy(lanes);
			return err;
		}
		lanes[i].sock = sock;
		lanes[i].can_pause = can_pause;
		INIT_DELAYED_WORK(&lanes[i].stuck_work, look_for_stuck);
		lanes[i].min_allowance = own_buffer ? TWO_BATCHES : MIN_ALLOWANCE;
		lanes[i].max_allowance = TWO_BATCHES;
		set_allowance(&lanes[i], lanes[i].min_allowance);
	}
	*result = lanes;
	return 0;
}

void weir_txqs_destroy(struct weir_prio_txq *lanes)
{
	int i;

	for (i = 0; lanes && i < WEIR_NR_TXQS && lanes[i].sock; i++) {
		cancel_delayed_work_sync(&lanes[i].stuck_work);
		sock_release(lanes[i].sock);
	}
	kfree(lanes);
}

void weir_txqs_set_speed(struct weir_prio_txq *lanes, u32 mbps)
{
	u32 bytes = max_t(u32, mbps * (MAX_QUEUE_US / BITS_PER_BYTE), TWO_BATCHES);
	int prio;

	for (prio = 0; prio < WEIR_PRIOS; prio++)
		WRITE_ONCE(lanes[prio].max_allowance, bytes);
}

/* Have all who wait think again, since they may be in the wrong lane. */
void weir_txqs_wake_all(struct weir_prio_txq *lanes)
{
	int prio;

	for (prio = 0; prio < WEIR_PRIOS; prio++)
		wake_up_interruptible_all(line(&lanes[prio]));
}

/* Return false if @skb must be dropped. */
bool weir_txq_charge(struct weir_prio_txq *lane, struct sk_buff *skb)
{
	if (held(lane) > 2 * READ_ONCE(lane->max_allowance) + UNWAITED)
		return false;

	skb_set_owner_w(skb, lane->sock->sk);
	/* Last, so that @skb never seems to have left. See weir_txq_blocks_sender(). */
	atomic64_add_return_release(skb->truesize, &lane->charged);
	if (!lane->can_pause && !delayed_work_pending(&lane->stuck_work))
		schedule_delayed_work(&lane->stuck_work, STUCK_TIME);
	return true;
}

/* The netdev has dropped a packet, so its queue is shorter than the allowance. */
void weir_txq_overflowed(struct weir_prio_txq *lane)
{
	WRITE_ONCE(lane->overflowed, true);
	set_allowance(lane, lane->min_allowance);
}

static int wake_user(struct wait_queue_entry *entry, unsigned int mode, int flags,
		     void *key)
{
	struct weir_txq_sender *user = container_of(entry, struct weir_txq_sender, entry);

	list_del_init_careful(&entry->entry);
	if (!xchg(&user->called, true))
		atomic_inc(&user->waits_at->called);
	user->call(user);
	return 1;
}

void weir_txq_sender_init(struct weir_txq_sender *user,
			  void (*call)(struct weir_txq_sender *user))
{
	user->call = call;
	init_waitqueue_func_entry(&user->entry, wake_user);
	INIT_LIST_HEAD(&user->entry.entry);
}

static bool is_waiting(const struct weir_txq_sender *user)
{
	return !list_empty_careful(&user->entry.entry);
}

/* May @user send a burst by @lane? If not, it is called when it may. */
bool weir_txq_may_send(struct weir_txq_sender *user, struct weir_prio_txq *lane)
{
	if (user->waits_at != lane)
		weir_txq_stop_waiting(user);
	/* One that is called waits for its work item, since those run in the line's order. */
	if (is_waiting(user) || (READ_ONCE(user->called) && !user->has_turn))
		return false;

	adjust_allowance(lane, user->has_turn || user->cut_short);
	user->cut_short = false;

	if ((user->has_turn || !anyone_waits(lane)) && has_room(lane)) {
		/* The first turn after a write-off finds the lane empty by definition. */
		if (READ_ONCE(lane->gave_turn) && !held(lane))
			WRITE_ONCE(lane->drained, true);
		if (sk_wmem_alloc_get(lane->sock->sk) < READ_ONCE(lane->stuck))
			WRITE_ONCE(lane->moved, true);
		WRITE_ONCE(lane->gave_turn, true);
		return true;
	}

	user->waits_at = lane;
	add_wait_queue_exclusive(line(lane), &user->entry);
	call_next(lane);
	return false;
}

u32 weir_txq_quantum(const struct weir_prio_txq *lane)
{
	return max_t(u32, allowance(lane) / 4, MIN_TURN);
}

/*
 * How long a burst may be that has @sent so much: a turn, and all the room if
 * nobody waits. Other CPUs may be taking that too, so ask again after each batch.
 */
u32 weir_txq_burst_limit(const struct weir_prio_txq *lane, u32 sent)
{
	u32 room = allowance(lane) + sent, turn = weir_txq_quantum(lane);

	if (anyone_waits(lane))
		return turn;
	return turn + room - min(held(lane), room);
}

/* A burst has ended, perhaps with @more to send. */
void weir_txq_burst_done(struct weir_txq_sender *user, struct weir_prio_txq *lane, bool more)
{
	user->cut_short = more && !has_room(lane);
	user->sent_by = lane;
	user->sent_mark = atomic64_read(&lane->charged);
}

/* The owner brackets its answer to a call with these two. */
void weir_txq_begin_wakeup(struct weir_txq_sender *user)
{
	user->has_turn = user->waits_at && xchg(&user->called, false);
	if (user->has_turn)
		atomic_dec(&user->waits_at->called);
}

void weir_txq_end_wakeup(struct weir_txq_sender *user)
{
	if (user->has_turn)
		call_next(user->waits_at);
	user->has_turn = false;
}

/* No call starts after this, and one that was not answered is passed on. */
void weir_txq_stop_waiting(struct weir_txq_sender *user)
{
	struct weir_prio_txq *lane = user->waits_at;
	unsigned long flags;

	if (!lane)
		return;

	spin_lock_irqsave(&line(lane)->lock, flags);
	list_del_init(&user->entry.entry);
	if (user->called)
		atomic_dec(&lane->called);
	user->called = false;
	spin_unlock_irqrestore(&line(lane)->lock, flags);

	user->waits_at = NULL;
	user->has_turn = false;
	call_next(lane);
}

/* Is @user waiting, or is the last packet that it sent still in this host? */
bool weir_txq_blocks_sender(const struct weir_txq_sender *user)
{
	const struct weir_prio_txq *lane = user->sent_by;
	s64 charged;

	if (is_waiting(user) || READ_ONCE(user->called))
		return true;
	if (!lane)
		return false;

	/* A lane is a FIFO: it has left when less is held than came after it. */
	charged = atomic64_read_acquire(&lane->charged);
	return held(lane) > charged - user->sent_mark;
}
