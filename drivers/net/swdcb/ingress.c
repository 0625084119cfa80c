// SPDX-License-Identifier: GPL-2.0
/*
 * Linux forwards a packet in one go, from receive to transmit, so the only place
 * where it waits is a queue of ours. That queue charges it to the port by which
 * it came, and that port pauses its neighbour when too much is charged.
 *
 * An skb's destructor cannot do this: IP input orphans it, and clones have none.
 */

#include <linux/if_vlan.h>
#include <linux/kref.h>
#include <linux/pkt_sched.h>

#include "home.h"
#include "logic/valve.h"
#include "netlink.h"
#include "port.h"
#include "trace.h"

/*
 * A full buffer repeats its pause with no packet to pay for the work, so that must
 * be rare at any rate. At 100 Gb/s the longest pause still lasts 335 us.
 */
#define MIN_SLEEP	(250 * NSEC_PER_USEC)

/* Pause frames in a row: other CPUs could keep making more of them due. */
#define BUDGET		16

/* It outlives its port for as long as another port holds what it paid for. */
struct swdcb_ingress {
	struct kref ref;
	spinlock_t lock;		/* all below */
	struct swdcb_port *port;	/* NULL unless that is up */
	bool telling;			/* someone is sending, and will see any change */
	u32 held[SWDCB_PRIOS];
	u32 forwarded[SWDCB_PRIOS];	/* of those */
	struct swdcb_valve valves[SWDCB_PRIOS];
	struct swdcb_timer timer;
	struct swdcb_home home;
};

/*
 * Pause frames pass our queues by, and as many of the lower device's as they can.
 * Return false if there is no memory for this one.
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

static bool take_due_frame(struct swdcb_ingress *ingress, struct swdcb_pause *pause)
{
	int prio;

	lockdep_assert_held(&ingress->lock);

	memset(pause, 0, sizeof(*pause));
	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		struct swdcb_valve *valve = &ingress->valves[prio];

		if (!valve->tell)
			continue;
		valve->tell = false;
		pause->prios |= BIT(prio);
		if (swdcb_valve_pausing(valve))
			pause->quanta[prio] = SWDCB_MAX_QUANTA;
	}
	return pause->prios;
}

/* Nothing else repeats an XON, and without it the neighbour would see a storm. */
static void tell_later(struct swdcb_ingress *ingress, unsigned long prios)
{
	u64 now = ktime_get_ns();
	int prio;

	for_each_set_bit(prio, &prios, SWDCB_PRIOS)
		ingress->valves[prio].tell = true;
	if (ingress->port)
		swdcb_timer_arm(&ingress->timer, now + NSEC_PER_MSEC, now);
}

/* One sender at a time, or an XON could overtake the XOFF that it ends. */
static void tell(struct swdcb_ingress *ingress, struct swdcb_port *port)
	__must_hold(&ingress->lock)
{
	struct swdcb_pause pause;
	int budget = BUDGET;
	bool built = true;

	if (ingress->telling)
		return;

	ingress->telling = true;
	while (built && take_due_frame(ingress, &pause)) {
		spin_unlock(&ingress->lock);
		built = send_pause(port, &pause);
		spin_lock(&ingress->lock);

		/* A port that has stopped has no timer, and only its last word to say. */
		if (ingress->port && !--budget) {
			swdcb_timer_arm(&ingress->timer, 0, ktime_get_ns());
			break;
		}
	}
	if (!built)
		tell_later(ingress, pause.prios);
	ingress->telling = false;
}

/* Have the valves of @prios act on what is held now, and drop the lock. */
static void settle_and_unlock(struct swdcb_ingress *ingress, unsigned long prios,
			      bool moved)
	__releases(&ingress->lock)
{
	struct swdcb_port *port = ingress->port;
	u64 now = ktime_get_ns(), wake = TIME_NEVER;
	const struct swdcb_config *config;
	u8 events[SWDCB_PRIOS];
	bool due = false;
	int prio;

	lockdep_assert_held(&ingress->lock);

	if (!port) {
		spin_unlock(&ingress->lock);
		return;
	}

	config = swdcb_config(port);
	for_each_set_bit(prio, &prios, SWDCB_PRIOS) {
		struct swdcb_valve *valve = &ingress->valves[prio];
		u8 sharers = config->limits[prio].sharers;
		u32 level = swdcb_sum(ingress->held, sharers);

		valve->forwarding = swdcb_sum(ingress->forwarded, sharers);
		if (moved)
			swdcb_valve_moved(valve, now);
		events[prio] = swdcb_valve_update(valve, config, prio, level, now);
		wake = min(wake, swdcb_valve_wake_time(valve, &config->prio[prio], now));
		due |= valve->tell;
	}
	swdcb_timer_arm(&ingress->timer, max_t(u64, wake, now + MIN_SLEEP), now);
	if (due && !ingress->telling && swdcb_home_claim(&ingress->home))
		tell(ingress, port);
	spin_unlock(&ingress->lock);

	for_each_set_bit(prio, &prios, SWDCB_PRIOS)
		if (events[prio])
			swdcb_report(port, prio, SWDCB_DIR_TX, events[prio],
				     port->dev->dev_addr);
}

/* The port by which @skb came in, if that is one of ours. */
struct swdcb_port *swdcb_ingress_of(const struct sk_buff *skb, struct net *net)
{
	struct net_device *dev;

	if (!skb->skb_iif)
		return NULL;

	dev = dev_get_by_index_rcu(net, skb->skb_iif);
	if (dev && is_vlan_dev(dev))
		dev = vlan_dev_real_dev(dev);
	return swdcb_port_of(dev);
}

/*
 * If @skb's priority is lossless at @port, make that its ticket's payer. Return
 * false, having dropped it, if the headroom is used up.
 */
bool swdcb_ingress_charge(struct swdcb_port *port, struct sk_buff *skb)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_ticket *ticket = swdcb_ticket(skb);
	const struct swdcb_limits *limits = &config->limits[ticket->prio];
	struct swdcb_ingress *ingress = port->ingress;

	if (!(config->lossless & BIT(ticket->prio)))
		return true;

	spin_lock(&ingress->lock);
	if (swdcb_sum(ingress->held, limits->sharers) + ticket->bytes > limits->overrun) {
		spin_unlock(&ingress->lock);
		swdcb_drop(port, skb, ticket->prio, SWDCB_RX_OVERRUN);
		return false;
	}

	kref_get(&ingress->ref);
	ticket->payer = ingress;
	ingress->held[ticket->prio] += ticket->bytes;
	if (ticket->forwarded)
		ingress->forwarded[ticket->prio] += ticket->bytes;
	settle_and_unlock(ingress, limits->sharers, false);
	return true;
}

void swdcb_ingress_release(const struct swdcb_ticket *ticket)
{
	struct swdcb_ingress *ingress = ticket->payer;
	u8 prio = ticket->prio, sharers = 0;

	if (!ingress)
		return;

	spin_lock(&ingress->lock);
	ingress->held[prio] -= ticket->bytes;
	if (ticket->forwarded)
		ingress->forwarded[prio] -= ticket->bytes;
	if (ingress->port)
		sharers = swdcb_config(ingress->port)->limits[prio].sharers;

	/* Leaving the intake only to wait in an egress is no progress. */
	settle_and_unlock(ingress, sharers, ticket->forwarded || !ingress->forwarded[prio]);
	swdcb_ingress_put(ingress);
}

/* The settings have changed. */
void swdcb_ingress_refresh(struct swdcb_ingress *ingress)
{
	spin_lock(&ingress->lock);
	settle_and_unlock(ingress, U8_MAX, false);
}

static void ingress_work(struct work_struct *work)
{
	local_bh_disable();
	swdcb_ingress_refresh(container_of(work, struct swdcb_ingress, home.work));
	local_bh_enable();
}

static enum hrtimer_restart ingress_timer(struct hrtimer *timer)
{
	struct swdcb_ingress *ingress = container_of(timer, struct swdcb_ingress,
						     timer.hrtimer);

	spin_lock(&ingress->lock);
	swdcb_timer_clear(&ingress->timer);
	settle_and_unlock(ingress, U8_MAX, false);
	return HRTIMER_NORESTART;
}

void swdcb_ingress_status(struct swdcb_ingress *ingress, int prio,
			  struct swdcb_status *status)
{
	const struct swdcb_valve *valve = &ingress->valves[prio];

	spin_lock_bh(&ingress->lock);
	status->held = ingress->held[prio];
	status->pausing = swdcb_meter_total(&valve->meter, ktime_get_ns());
	if (swdcb_valve_pausing(valve))
		status->state |= SWDCB_STATE_PAUSING;
	if (valve->stuck)
		status->state |= SWDCB_STATE_STUCK;
	spin_unlock_bh(&ingress->lock);
}

struct swdcb_ingress *swdcb_ingress_create(void)
{
	struct swdcb_ingress *ingress = kzalloc(sizeof(*ingress), GFP_KERNEL_ACCOUNT);

	if (!ingress)
		return NULL;

	kref_init(&ingress->ref);
	spin_lock_init(&ingress->lock);
	swdcb_timer_init(&ingress->timer, ingress_timer);
	swdcb_home_init(&ingress->home, ingress_work);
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

/* The neighbour is let go, since nobody would do that later. */
void swdcb_ingress_stop(struct swdcb_port *port)
{
	struct swdcb_ingress *ingress = port->ingress;
	int prio;
	u64 now;

	spin_lock_bh(&ingress->lock);
	now = ktime_get_ns();
	ingress->port = NULL;
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		swdcb_valve_reset(&ingress->valves[prio], now);
	tell(ingress, port);
	spin_unlock_bh(&ingress->lock);

	hrtimer_cancel(&ingress->timer.hrtimer);
	cancel_work_sync(&ingress->home.work);
}
