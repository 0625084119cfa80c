// SPDX-License-Identifier: GPL-2.0
/*
 * Backpressure from the host's own transmit queues.
 *
 * A slow qdisc, a busy NIC or a paused priority does not refuse packets; it queues them
 * until it overflows. So each priority of a port has a transmit queue (txq), which
 * stores no packets but counts the bytes that are queued below us. Senders wait while
 * that count is over a limit. This bounds the backlog however many QPs there are, and
 * tells a QP when its peer is silent only because the packets have not left this host.
 *
 * Accounting is like TSQ's, but for a whole priority and not for one flow. Each skb is
 * charged, by its truesize, to a socket that does nothing else. When the skb is freed,
 * sock_wfree() uncharges it and wakes the socket's wait queue. Unlike a destructor of
 * our own, this lets an skb outlive the module.
 *
 * The limit adapts like BQL's. The netdev's speed says how large it may be, but not how
 * large it has to be, because a qdisc can be much slower. So the limit starts small,
 * doubles whenever the queue has run empty while a sender was throttled, and decays
 * while that does not happen. A drop resets it to the minimum.
 *
 * Senders are served round robin. They wait in FIFO order, and while others wait, each
 * sends one quantum. Each freed skb wakes one sender, and so does the end of each
 * wake-up, so the senders keep moving even if the one that was woken has nothing to
 * send.
 *
 * Only a DCB netdev has a reason to keep packets indefinitely. Elsewhere they may be
 * stuck on their way to one peer, such as a paused VM or a dead tunnel endpoint, and
 * must not block all other QPs. So if no sender has been admitted for STUCK_TIME, the
 * queued bytes are written off as stuck and no longer count against the limit.
 */

#include <linux/ipv6.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "cc/pacer.h"
#include "net/prio_txq.h"

/*
 * Both are in bytes of truesize. A sender may exceed the limit by a quantum, and the
 * sum of the two still fits a qdisc that has room for just one 64 KiB batch.
 */
#define MIN_LIMIT	SZ_32K
#define MIN_QUANTUM	SZ_16K

/*
 * The limit is at most what the netdev sends in MAX_QUEUE_US, which bounds the delay
 * that the queue adds. But it may always reach two whole batches, so that one can be
 * queued while the other is being sent.
 */
#define MAX_QUEUE_US	1000
#define TWO_BATCHES	SZ_128K

/*
 * Where computing takes no time, a sender is never late and batches save nothing. A queue
 * would only delay small messages and our ACKs, which the peer takes for congestion. So a
 * netdev that keeps to its speed gets just enough to cover the lateness of its timers.
 */
#define SHORT_QUEUE_US	1
#define TWO_PACKETS	SZ_8K

/*
 * The limit halves in this time, unless the queue runs empty. It can decay this quickly
 * because a limit that is too small is noticed after a single stall.
 */
#define LIMIT_HALF_LIFE	(HZ / 50)

/*
 * Even a netdev that sends only 1 Mb/s drains two quanta in this time, so it is not
 * mistaken for a stuck one.
 */
#define STUCK_TIME	(HZ / 4)

/*
 * ACKs, CNPs and connection management do not wait for room. So that they cannot queue
 * without bound, packets are dropped once the backlog is this far above twice the
 * maximum limit.
 */
#define CONTROL_HEADROOM	SZ_2M

static u32 queued_bytes(const struct weir_prio_txq *txq)
{
	int bytes = sk_wmem_alloc_get(txq->sock->sk) - READ_ONCE(txq->stuck);

	return max(bytes, 0);
}

static struct wait_queue_head *wait_queue_of(const struct weir_prio_txq *txq)
{
	return &txq->sock->wq.wait;
}

/* sock_wfree() uses the same test to decide whether to wake a waiter. */
static bool has_room(const struct weir_prio_txq *txq)
{
	return sock_writeable(txq->sock->sk);
}

/*
 * Senders that have been woken but have not run yet count too. The ACK for a freed skb
 * can arrive before their work item runs, and the QP that gets the ACK would otherwise
 * take the room every time.
 */
static bool has_waiters(const struct weir_prio_txq *txq)
{
	/* Only fairness depends on this, so it needs no barrier. */
	return waitqueue_active(wait_queue_of(txq)) || atomic_read(&txq->nr_woken);
}

static void wake_next_sender(struct weir_prio_txq *txq)
{
	/*
	 * The barrier in wq_has_sleeper() orders joining the wait queue before the test
	 * for room.
	 */
	if (wq_has_sleeper(wait_queue_of(txq)) && has_room(txq))
		wake_up_interruptible(wait_queue_of(txq));
}

static u32 current_limit(const struct weir_prio_txq *txq)
{
	return READ_ONCE(txq->limit);
}

/*
 * A socket is writeable while less than half of sk_sndbuf is charged, hence the factor
 * of 2. If two CPUs race here, a stale value may remain until the next update.
 */
static void update_sndbuf(struct weir_prio_txq *txq)
{
	WRITE_ONCE(txq->sock->sk->sk_sndbuf, 2 * (current_limit(txq) + READ_ONCE(txq->stuck)));
}

static void set_limit(struct weir_prio_txq *txq, u32 bytes)
{
	bytes = clamp_t(u32, bytes, txq->min_limit, READ_ONCE(txq->max_limit));
	WRITE_ONCE(txq->limit, bytes);
	WRITE_ONCE(txq->adjusted_at, jiffies);
	update_sndbuf(txq);
}

static void adjust_limit(struct weir_prio_txq *txq, bool throttled)
{
	unsigned long halvings = (jiffies - READ_ONCE(txq->adjusted_at)) / LIMIT_HALF_LIFE;

	if (throttled && !queued_bytes(txq))
		set_limit(txq, 2 * current_limit(txq));
	else if (halvings)
		set_limit(txq, current_limit(txq) >> min(halvings, 31UL));
}

/*
 * Is new traffic getting past the stuck packets? If so, it drains. If it never drains,
 * it may be queued behind them. It is also behind them if they move while new packets
 * are dropped: it then seems to drain only because the write-off covers the whole
 * queue.
 */
static bool traffic_bypasses_stuck(const struct weir_prio_txq *txq)
{
	return READ_ONCE(txq->drained) &&
	       !(READ_ONCE(txq->moved) && READ_ONCE(txq->overflowed));
}

/*
 * If no sender was admitted in the last period, write off all that is queued. Otherwise
 * keep an earlier write-off only while new traffic bypasses those packets.
 */
static void detect_stuck_packets(struct work_struct *work)
{
	struct weir_prio_txq *txq = container_of(work, struct weir_prio_txq, stuck_work.work);
	u32 bytes = sk_wmem_alloc_get(txq->sock->sk), stuck = bytes;

	if (READ_ONCE(txq->admitted))
		stuck = traffic_bypasses_stuck(txq) ? min(bytes, txq->stuck) : 0;
	WRITE_ONCE(txq->stuck, stuck);
	WRITE_ONCE(txq->admitted, false);
	WRITE_ONCE(txq->drained, false);
	WRITE_ONCE(txq->moved, false);
	WRITE_ONCE(txq->overflowed, false);
	update_sndbuf(txq);
	wake_next_sender(txq);
	if (bytes)
		schedule_delayed_work(&txq->stuck_work, STUCK_TIME);
}

/* The socket is never bound. It is in init_net, the only namespace that no skb can outlive. */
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
	/* A DCB port with its own buffer has room for two batches. */
	bool own_buffer = can_pause && netdev->priv_flags & IFF_NO_QUEUE;
	u32 own_limit = weir_batches_pay(weir_burst_time) ? TWO_BATCHES : TWO_PACKETS;
	struct weir_prio_txq *txqs = kcalloc(WEIR_NR_TXQS, sizeof(*txqs), GFP_KERNEL);
	int i, err;

	if (!txqs)
		return -ENOMEM;

	for (i = 0; i < WEIR_NR_TXQS; i++) {
		struct socket *sock;

		err = create_socket(&sock);
		if (err) {
			weir_txqs_destroy(txqs);
			return err;
		}
		txqs[i].sock = sock;
		txqs[i].can_pause = can_pause;
		INIT_DELAYED_WORK(&txqs[i].stuck_work, detect_stuck_packets);
		txqs[i].min_limit = own_buffer ? own_limit : MIN_LIMIT;
		txqs[i].max_limit = TWO_BATCHES;
		set_limit(&txqs[i], txqs[i].min_limit);
	}
	*result = txqs;
	return 0;
}

void weir_txqs_destroy(struct weir_prio_txq *txqs)
{
	int i;

	for (i = 0; txqs && i < WEIR_NR_TXQS && txqs[i].sock; i++) {
		cancel_delayed_work_sync(&txqs[i].stuck_work);
		sock_release(txqs[i].sock);
	}
	kfree(txqs);
}

void weir_txqs_set_speed(struct weir_prio_txq *txqs, u32 mbps)
{
	u32 bytes = txqs->min_limit == TWO_PACKETS ?
		    max_t(u32, mbps * SHORT_QUEUE_US / BITS_PER_BYTE, TWO_PACKETS) :
		    max_t(u32, mbps * (MAX_QUEUE_US / BITS_PER_BYTE), TWO_BATCHES);
	int prio;

	for (prio = 0; prio < WEIR_PRIOS; prio++)
		WRITE_ONCE(txqs[prio].max_limit, bytes);
}

/* Wake all senders, since their priority may have changed and with it their txq. */
void weir_txqs_wake_all(struct weir_prio_txq *txqs)
{
	int prio;

	for (prio = 0; prio < WEIR_PRIOS; prio++)
		wake_up_interruptible_all(wait_queue_of(&txqs[prio]));
}

/* Return false if @skb must be dropped. */
bool weir_txq_charge(struct weir_prio_txq *txq, struct sk_buff *skb)
{
	if (queued_bytes(txq) > 2 * READ_ONCE(txq->max_limit) + CONTROL_HEADROOM)
		return false;

	skb_set_owner_w(skb, txq->sock->sk);
	/* Count @skb last, or it could seem to have left. See weir_txq_blocks_sender(). */
	atomic64_add_return_release(skb->truesize, &txq->charged);
	if (!txq->can_pause && !delayed_work_pending(&txq->stuck_work))
		schedule_delayed_work(&txq->stuck_work, STUCK_TIME);
	return true;
}

/* The netdev has dropped a packet, so its queue is shorter than the limit. */
void weir_txq_overflowed(struct weir_prio_txq *txq)
{
	WRITE_ONCE(txq->overflowed, true);
	set_limit(txq, txq->min_limit);
}

static int wake_sender(struct wait_queue_entry *entry, unsigned int mode, int flags,
		       void *key)
{
	struct weir_txq_sender *sender = container_of(entry, struct weir_txq_sender, entry);

	list_del_init_careful(&entry->entry);
	if (!xchg(&sender->woken, true))
		atomic_inc(&sender->wait_txq->nr_woken);
	sender->wake(sender);
	return 1;
}

void weir_txq_sender_init(struct weir_txq_sender *sender,
			  void (*wake)(struct weir_txq_sender *sender))
{
	sender->wake = wake;
	init_waitqueue_func_entry(&sender->entry, wake_sender);
	INIT_LIST_HEAD(&sender->entry.entry);
}

static bool is_waiting(const struct weir_txq_sender *sender)
{
	return !list_empty_careful(&sender->entry.entry);
}

/* May @sender start a burst on @txq? If not, it is woken when it may. */
bool weir_txq_may_send(struct weir_txq_sender *sender, struct weir_prio_txq *txq)
{
	if (sender->wait_txq != txq)
		weir_txq_stop_waiting(sender);
	/* A woken sender must wait for its work item, since those run in FIFO order. */
	if (is_waiting(sender) || (READ_ONCE(sender->woken) && !sender->in_wakeup))
		return false;

	adjust_limit(txq, sender->in_wakeup || sender->hit_limit);
	sender->hit_limit = false;

	if ((sender->in_wakeup || !has_waiters(txq)) && has_room(txq)) {
		/* The first burst after a write-off always finds @txq empty, so ignore it. */
		if (READ_ONCE(txq->admitted) && !queued_bytes(txq))
			WRITE_ONCE(txq->drained, true);
		if (sk_wmem_alloc_get(txq->sock->sk) < READ_ONCE(txq->stuck))
			WRITE_ONCE(txq->moved, true);
		WRITE_ONCE(txq->admitted, true);
		return true;
	}

	sender->wait_txq = txq;
	add_wait_queue_exclusive(wait_queue_of(txq), &sender->entry);
	wake_next_sender(txq);
	return false;
}

u32 weir_txq_quantum(const struct weir_prio_txq *txq)
{
	return max_t(u32, current_limit(txq) / 4, min_t(u32, txq->min_limit / 2, MIN_QUANTUM));
}

/*
 * The most bytes that a burst may have in all, given that it has @sent some already:
 * one quantum, plus all the free room if no other sender waits. Other CPUs may be using
 * that room too, so ask again after each batch.
 */
u32 weir_txq_burst_limit(const struct weir_prio_txq *txq, u32 sent)
{
	u32 room = current_limit(txq) + sent, quantum = weir_txq_quantum(txq);

	if (has_waiters(txq))
		return quantum;
	return quantum + room - min(queued_bytes(txq), room);
}

/* A burst has ended, perhaps with @more to send. */
void weir_txq_burst_done(struct weir_txq_sender *sender, struct weir_prio_txq *txq, bool more)
{
	sender->hit_limit = more && !has_room(txq);
	sender->last_txq = txq;
	sender->last_charged = atomic64_read(&txq->charged);
}

/* After a wake-up, the sender's owner runs it between this and weir_txq_end_wakeup(). */
void weir_txq_begin_wakeup(struct weir_txq_sender *sender)
{
	sender->in_wakeup = sender->wait_txq && xchg(&sender->woken, false);
	if (sender->in_wakeup)
		atomic_dec(&sender->wait_txq->nr_woken);
}

void weir_txq_end_wakeup(struct weir_txq_sender *sender)
{
	if (sender->in_wakeup)
		wake_next_sender(sender->wait_txq);
	sender->in_wakeup = false;
}

/* No wake-up starts after this. One that @sender has not used passes to the next sender. */
void weir_txq_stop_waiting(struct weir_txq_sender *sender)
{
	struct weir_prio_txq *txq = sender->wait_txq;
	unsigned long flags;

	if (!txq)
		return;

	spin_lock_irqsave(&wait_queue_of(txq)->lock, flags);
	list_del_init(&sender->entry.entry);
	if (sender->woken)
		atomic_dec(&txq->nr_woken);
	sender->woken = false;
	spin_unlock_irqrestore(&wait_queue_of(txq)->lock, flags);

	sender->wait_txq = NULL;
	sender->in_wakeup = false;
	wake_next_sender(txq);
}

/* Is @sender waiting, or is the last packet that it sent still in this host? */
bool weir_txq_blocks_sender(const struct weir_txq_sender *sender)
{
	const struct weir_prio_txq *txq = sender->last_txq;
	s64 charged;

	if (is_waiting(sender) || READ_ONCE(sender->woken))
		return true;
	if (!txq)
		return false;

	/*
	 * Packets leave in order, so the last one is still here if more bytes are
	 * queued than were charged after it.
	 */
	charged = atomic64_read_acquire(&txq->charged);
	return queued_bytes(txq) > charged - sender->last_charged;
}
