// SPDX-License-Identifier: GPL-2.0
/*
 * The ingress account, and the transmission of pause frames.
 *
 * Linux forwards a packet from receive to transmit without queueing it, so the only
 * place where the packet waits is a queue of some port. That queue charges the packet
 * to the account of the port by which it came in, and that port pauses its neighbour
 * when the account reaches XOFF.
 *
 * An skb destructor could not do this accounting: IP input orphans the skb, and clones
 * have no destructor.
 */

#include <linux/kref.h>
#include <linux/pkt_sched.h>

#include "logic/pfc_tx.h"
#include "netlink.h"
#include "port.h"
#include "trace.h"
#include "tx_cpu.h"

/*
 * While a buffer is full, the timer repeats the pause even if no packets arrive, so its
 * rate needs a bound at any link speed. The first suffices for 800 Gb/s, where the longest
 * pause lasts 42 us. A container can make any number of ports, so its bound is longer, and
 * suffices for 100 Gb/s.
 */
#define MIN_GAP			(20 * NSEC_PER_USEC)
#define CONTAINER_GAP		(250 * NSEC_PER_USEC)

/* The most pause frames sent in a row, since other CPUs can keep making more of them due */
#define PAUSE_BUDGET		16

/* An account outlives its port while other ports still queue packets that are charged to it. */
struct swdcb_ingress {
	struct kref ref;
	spinlock_t lock;		/* protects all below */
	struct swdcb_port *port;	/* NULL while the port is down */
	bool sending;			/* a CPU is in send_due_pauses() */
	struct swdcb_usage usage;
	struct list_head forwarded[SWDCB_PRIOS];	/* the skbs that wait in an egress */
	u32 peak[SWDCB_PRIOS];
	u32 pool_share[SWDCB_PRIOS];
	struct swdcb_pfc_tx pfc_tx[SWDCB_PRIOS];
	u64 quiet_until;		/* the timer repeats no pause before this */
	struct swdcb_timer timer;
	struct swdcb_tx_cpu tx_cpu;
};

/*
 * Pause frames skip the port's queues, and have control priority in the lower
 * device's. Return false if there was no memory for the frame.
 */
static bool send_pause(struct swdcb_port *port, struct swdcb_pause *pause)
{
	unsigned int headroom = READ_ONCE(port->lower->needed_headroom);
	struct sk_buff *skb = netdev_alloc_skb(port->lower, headroom + ETH_ZLEN);
	unsigned long prios = pause->prios;
	int prio;

	if (skb) {
		memcpy(pause->source, port->dev->dev_addr, ETH_ALEN);
		skb_reserve(skb, headroom);
		swdcb_frame_build(pause, skb_put(skb, ETH_ZLEN));
		skb_set_network_header(skb, ETH_HLEN);
		skb->protocol = htons(ETH_P_PAUSE);
		skb->priority = TC_PRIO_CONTROL;
	}
	if (!skb || dev_queue_xmit(skb)) {
		swdcb_count(port, SWDCB_TX_OTHER_DISCARD);
		return !!skb;
	}

	swdcb_count(port, SWDCB_TX_PAUSE_FRAMES);
	for_each_set_bit(prio, &prios, SWDCB_PRIOS) {
		trace_swdcb_pause(port->dev, prio, SWDCB_DIR_TX, pause->quanta[prio]);
		swdcb_count_prio(port, prio, SWDCB_TX_PAUSE, 1);
	}
	return true;
}

/* Put all priorities that have an XOFF or XON due into @pause. Return false if none has. */
static bool collect_due_pauses(struct swdcb_ingress *ingress, const struct swdcb_config *config,
			       struct swdcb_pause *pause)
{
	int prio;

	lockdep_assert_held(&ingress->lock);

	memset(pause, 0, sizeof(*pause));
	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		struct swdcb_pfc_tx *pfc_tx = &ingress->pfc_tx[prio];

		if (!pfc_tx->frame_due)
			continue;
		pfc_tx->frame_due = false;
		pause->prios |= BIT(prio);
		if (!swdcb_pfc_tx_pausing(pfc_tx))
			continue;
		pause->quanta[prio] = SWDCB_MAX_QUANTA;
		pause->moved_ms[prio] = swdcb_pfc_tx_moved_ms(pfc_tx, config, prio, ktime_get_ns());
	}
	return pause->prios;
}

/*
 * Retry a frame that could not be allocated. Nothing else would repeat an XON, and
 * without it the neighbour would see a storm.
 */
static void retry_pause_later(struct swdcb_ingress *ingress, unsigned long prios)
{
	u64 now = ktime_get_ns();
	int prio;

	for_each_set_bit(prio, &prios, SWDCB_PRIOS)
		ingress->pfc_tx[prio].frame_due = true;
	if (ingress->port)
		swdcb_timer_arm(&ingress->timer, now + NSEC_PER_MSEC, now);
}

/*
 * Only one CPU sends at a time, or an XON could overtake the XOFF that it ends. That
 * CPU also sends whatever becomes due meanwhile. Drops and retakes the lock.
 */
static void send_due_pauses(struct swdcb_ingress *ingress, struct swdcb_port *port)
	__must_hold(&ingress->lock)
{
	struct swdcb_pause pause;
	int budget = PAUSE_BUDGET;
	bool built = true;

	if (ingress->sending)
		return;

	ingress->sending = true;
	while (built && collect_due_pauses(ingress, swdcb_config(port), &pause)) {
		spin_unlock(&ingress->lock);
		built = send_pause(port, &pause);
		spin_lock(&ingress->lock);

		/*
		 * A stopped port has no timer to continue from, and only its final XON
		 * to send.
		 */
		if (ingress->port && !--budget) {
			swdcb_timer_arm(&ingress->timer, 0, ktime_get_ns());
			break;
		}
	}
	if (!built)
		retry_pause_later(ingress, pause.prios);
	ingress->sending = false;
}

static u32 shared_free(const struct swdcb_ingress *ingress, const struct swdcb_config *config)
{
	return config->shared && ingress->port ? swdcb_pool_free(ingress->port->pool) : 0;
}

/*
 * Tell @pfc_tx whether packets of @sharers wait in an egress, and when their queue moved.
 * A queue outlives the skbs in it, and they leave the account under its lock.
 */
static void watch_egress_queues(struct swdcb_ingress *ingress, struct swdcb_pfc_tx *pfc_tx,
				unsigned long sharers)
{
	const struct swdcb_skb_cb *oldest;
	int prio;

	lockdep_assert_held(&ingress->lock);

	pfc_tx->forwarding = false;
	for_each_set_bit(prio, &sharers, SWDCB_PRIOS) {
		oldest = list_first_entry_or_null(&ingress->forwarded[prio], struct swdcb_skb_cb,
						  node);
		if (!oldest)
			continue;
		pfc_tx->forwarding = true;
		swdcb_pfc_tx_note_movement(pfc_tx, atomic64_read(oldest->moved_at));
	}
}

/*
 * Bring the shared buffer's count of @prios up to date. Return true if none of them has
 * reached XOFF or has anything else to do. That holds for most packets, which then need
 * not read the clock.
 */
static bool update_levels(struct swdcb_ingress *ingress, unsigned long prios,
			  struct swdcb_level *levels)
{
	const struct swdcb_config *config = swdcb_config(ingress->port);
	bool idle = true;
	int prio;

	lockdep_assert_held(&ingress->lock);

	for_each_set_bit(prio, &prios, SWDCB_PRIOS) {
		swdcb_pool_set_share(ingress->port->pool, &ingress->pool_share[prio],
				     swdcb_usage_shared(&ingress->usage, config, prio));
		levels[prio] = swdcb_usage_level(&ingress->usage, config, prio,
						 shared_free(ingress, config));
		idle &= !levels[prio].xoff && swdcb_pfc_tx_is_idle(&ingress->pfc_tx[prio]);
	}
	return idle;
}

/*
 * Compare the buffer levels of @prios with their thresholds, send the pause frames
 * that are due, and release the lock. @progress says that a packet has left the
 * buffer.
 */
static void update_pfc_and_unlock(struct swdcb_ingress *ingress, unsigned long prios,
				  bool progress)
	__releases(&ingress->lock)
{
	struct swdcb_port *port = ingress->port;
	struct swdcb_level levels[SWDCB_PRIOS];
	const struct swdcb_config *config;
	u64 now, wake = TIME_NEVER;
	u8 events[SWDCB_PRIOS];
	bool due = false;
	int prio;

	lockdep_assert_held(&ingress->lock);

	if (!port || update_levels(ingress, prios, levels)) {
		spin_unlock(&ingress->lock);
		return;
	}

	config = swdcb_config(port);
	now = ktime_get_ns();
	for_each_set_bit(prio, &prios, SWDCB_PRIOS) {
		struct swdcb_pfc_tx *pfc_tx = &ingress->pfc_tx[prio];

		watch_egress_queues(ingress, pfc_tx, config->limits[prio].sharers);
		if (progress)
			swdcb_pfc_tx_note_progress(pfc_tx, now);
		events[prio] = swdcb_pfc_tx_update(pfc_tx, config, prio, levels[prio], now);
		wake = min(wake, swdcb_pfc_tx_wake_time(pfc_tx, config, prio, now));
		due |= pfc_tx->frame_due;
	}
	if (due)
		ingress->quiet_until = now + (port->in_container ? CONTAINER_GAP : MIN_GAP);
	swdcb_timer_arm(&ingress->timer, max(wake, ingress->quiet_until), now);
	if (due && !ingress->sending && swdcb_tx_cpu_claim(&ingress->tx_cpu))
		send_due_pauses(ingress, port);
	spin_unlock(&ingress->lock);

	for_each_set_bit(prio, &prios, SWDCB_PRIOS)
		if (events[prio])
			swdcb_report_events(port, prio, SWDCB_DIR_TX, events[prio],
					    port->dev->dev_addr);
}

/*
 * Charge @skb to @port's account, if its priority is lossless there. If the headroom
 * is used up, drop @skb and return false.
 */
bool swdcb_ingress_charge(struct swdcb_port *port, struct sk_buff *skb)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_skb_cb *cb = swdcb_skb_cb(skb);
	struct swdcb_ingress *ingress = port->ingress;
	u8 prio = cb->prio;

	if (!(config->lossless & BIT(prio)))
		return true;

	spin_lock(&ingress->lock);
	if (!swdcb_usage_add(&ingress->usage, config, prio, cb->bytes,
			     shared_free(ingress, config))) {
		spin_unlock(&ingress->lock);
		swdcb_drop_skb(port, skb, prio, SWDCB_RX_OVERRUN);
		return false;
	}

	kref_get(&ingress->ref);
	cb->account = ingress;
	if (cb->moved_at)
		list_add_tail(&cb->node, &ingress->forwarded[prio]);
	ingress->peak[prio] = max(ingress->peak[prio], ingress->usage.held[prio]);
	update_pfc_and_unlock(ingress, config->limits[prio].sharers, false);
	return true;
}

/* @cb may be a copy only if the skb waited in an rxq. */
void swdcb_ingress_release(struct swdcb_skb_cb *cb)
{
	struct swdcb_ingress *ingress = cb->account;
	u8 prio = cb->prio, sharers = 0;

	if (!ingress)
		return;

	spin_lock(&ingress->lock);
	swdcb_usage_sub(&ingress->usage, prio, cb->bytes);
	if (cb->moved_at)
		list_del(&cb->node);
	if (ingress->port)
		sharers = swdcb_config(ingress->port)->limits[prio].sharers;

	/* A packet that leaves the rxq only to wait in an egress is not progress. */
	update_pfc_and_unlock(ingress, sharers,
			      cb->moved_at || list_empty(&ingress->forwarded[prio]));
	swdcb_ingress_put(ingress);
}

/* Update all priorities: the settings have changed, or another CPU has left frames to send. */
void swdcb_ingress_update(struct swdcb_ingress *ingress)
{
	spin_lock(&ingress->lock);
	update_pfc_and_unlock(ingress, U8_MAX, false);
}

static void ingress_work(struct work_struct *work)
{
	local_bh_disable();
	swdcb_ingress_update(container_of(work, struct swdcb_ingress, tx_cpu.work));
	local_bh_enable();
}

static enum hrtimer_restart ingress_timer(struct hrtimer *timer)
{
	struct swdcb_ingress *ingress = container_of(timer, struct swdcb_ingress,
						     timer.hrtimer);

	spin_lock(&ingress->lock);
	swdcb_timer_clear(&ingress->timer);
	update_pfc_and_unlock(ingress, U8_MAX, false);
	return HRTIMER_NORESTART;
}

void swdcb_ingress_status(struct swdcb_ingress *ingress, int prio,
			  const struct swdcb_config *config, struct swdcb_status *status)
{
	const struct swdcb_pfc_tx *pfc_tx = &ingress->pfc_tx[prio];

	spin_lock_bh(&ingress->lock);
	status->held = ingress->usage.held[prio];
	status->held_peak = ingress->peak[prio];
	status->xoff = swdcb_xoff(&ingress->usage, config, prio, shared_free(ingress, config));
	status->xon = swdcb_xon(&ingress->usage, config, prio, shared_free(ingress, config));
	status->pausing = swdcb_meter_total_time(&pfc_tx->meter, ktime_get_ns());
	if (swdcb_pfc_tx_pausing(pfc_tx))
		status->state |= SWDCB_STATE_PAUSING;
	if (pfc_tx->stalled)
		status->state |= SWDCB_STATE_STUCK;
	spin_unlock_bh(&ingress->lock);
}

void swdcb_ingress_clear_peaks(struct swdcb_ingress *ingress)
{
	spin_lock_bh(&ingress->lock);
	memcpy(ingress->peak, ingress->usage.held, sizeof(ingress->peak));
	spin_unlock_bh(&ingress->lock);
}

struct swdcb_ingress *swdcb_ingress_create(void)
{
	struct swdcb_ingress *ingress = kzalloc(sizeof(*ingress), GFP_KERNEL_ACCOUNT);
	int prio;

	if (!ingress)
		return NULL;

	kref_init(&ingress->ref);
	spin_lock_init(&ingress->lock);
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		INIT_LIST_HEAD(&ingress->forwarded[prio]);
	swdcb_timer_init(&ingress->timer, ingress_timer);
	swdcb_tx_cpu_init(&ingress->tx_cpu, ingress_work);
	return ingress;
}

static void ingress_free(struct kref *ref)
{
	kfree(container_of(ref, struct swdcb_ingress, ref));
}

void swdcb_ingress_put(struct swdcb_ingress *ingress)
{
	kref_put(&ingress->ref, ingress_free);
}

void swdcb_ingress_start(struct swdcb_port *port)
{
	spin_lock_bh(&port->ingress->lock);
	port->ingress->port = port;
	swdcb_timer_clear(&port->ingress->timer);
	spin_unlock_bh(&port->ingress->lock);
}

/* Send an XON for each paused priority, since a stopped port could not send one later. */
void swdcb_ingress_stop(struct swdcb_port *port)
{
	struct swdcb_ingress *ingress = port->ingress;
	int prio;
	u64 now;

	spin_lock_bh(&ingress->lock);
	now = ktime_get_ns();
	ingress->port = NULL;
	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		swdcb_pfc_tx_reset(&ingress->pfc_tx[prio], now);
		swdcb_pool_set_share(port->pool, &ingress->pool_share[prio], 0);
	}
	send_due_pauses(ingress, port);
	spin_unlock_bh(&ingress->lock);

	hrtimer_cancel(&ingress->timer.hrtimer);
	cancel_work_sync(&ingress->tx_cpu.work);
}
