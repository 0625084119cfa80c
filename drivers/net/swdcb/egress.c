// SPDX-License-Identifier: GPL-2.0
/*
 * The transmit path. A packet goes straight to the lower device if its priority has an
 * empty queue, no pause and no rate limit, and that device has room: that is the bypass.
 * Any other packet is queued. As with a qdisc, the CPU that finds the scheduler idle runs
 * it.
 *
 * As on a real link, a frame arrives only with its last bit. So a port that has a rate
 * holds each frame for the time that the frame takes, and no pause stops it by then.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>

#include "classify.h"
#include "logic/buffer.h"
#include "netlink.h"
#include "origin.h"
#include "trace.h"

/* The most steps in one run of the scheduler, after which the work item continues it */
#define RUN_BUDGET	64

/*
 * The queue limit for lossless packets that this host originates. It is only a
 * backstop, since socket buffers normally hold their senders back.
 */
#define HOST_LIMIT	SZ_16M

static int egress_xmit(struct swdcb_port *port, struct sk_buff *skb, int prio)
{
	u32 packets = swdcb_skb_packets(skb), bytes = skb->len;
	int ret;

	skb->dev = port->lower;
	ret = dev_queue_xmit(skb);
	if (net_xmit_eval(ret)) {
		swdcb_count(port, SWDCB_TX_OTHER_DISCARD);
		return NET_XMIT_DROP;
	}

	swdcb_count_prio(port, prio, SWDCB_TX_PACKETS, packets);
	swdcb_count_prio(port, prio, SWDCB_TX_BYTES, bytes);
	return ret;
}

static bool set_ecn_ce(struct sk_buff *skb)
{
	int depth = ETH_HLEN;

	/* A bridge leaves the network header at an inner tag. */
	if (eth_type_vlan(skb->protocol) && !__vlan_get_protocol(skb, skb->protocol, &depth))
		return false;
	if (skb_ensure_writable(skb, min_t(u32, depth + sizeof(struct ipv6hdr), skb->len)))
		return false;

	skb_set_network_header(skb, depth);
	return INET_ECN_set_ce(skb);
}

static void egress_mark_and_xmit(struct swdcb_port *port, struct sk_buff *skb, u32 prob)
{
	u8 prio = swdcb_skb_cb(skb)->prio;

	swdcb_ingress_release(swdcb_skb_cb(skb));
	if (prob && reciprocal_scale(get_random_u32(), SWDCB_PROB_ONE) < prob && set_ecn_ce(skb)) {
		trace_swdcb_mark(port->dev, prio);
		swdcb_count_prio(port, prio, SWDCB_TX_MARKED, swdcb_skb_packets(skb));
	}
	egress_xmit(port, skb, prio);
}

static void egress_drop(struct swdcb_port *port, struct sk_buff *skb,
			enum swdcb_prio_counter why)
{
	swdcb_ingress_release(swdcb_skb_cb(skb));
	swdcb_drop_skb(port, skb, swdcb_skb_cb(skb)->prio, why);
}

static void egress_drop_list(struct swdcb_port *port, struct sk_buff_head *list,
			     enum swdcb_prio_counter why)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(list)))
		egress_drop(port, skb, why);
}

static u8 backlogged_prios(const struct swdcb_egress *egress)
{
	return egress->uncapped.backlog | egress->capped.backlog;
}

static u32 queued_bytes(const struct swdcb_egress *egress, int prio)
{
	return egress->uncapped.bytes[prio] + egress->capped.bytes[prio];
}

/* Charged packets count against the shared buffer in their ingress account. */
static u32 uncharged_bytes(const struct swdcb_egress *egress, int prio)
{
	return egress->uncapped.uncharged[prio] + egress->capped.uncharged[prio];
}

/* The queue of @prio has changed. */
static void egress_update_usage(struct swdcb_port *port, int prio)
{
	struct swdcb_egress *egress = &port->egress;

	lockdep_assert_held(&egress->lock);

	egress->peak[prio] = max(egress->peak[prio], queued_bytes(egress, prio));
	swdcb_pool_set_share(port->pool, &egress->pool_share[prio],
			     swdcb_shared_bytes(swdcb_config(port), uncharged_bytes(egress, prio)));
}

static void egress_splice_queues(struct swdcb_port *port, unsigned long prios,
				 struct sk_buff_head *list)
{
	struct swdcb_egress *egress = &port->egress;
	int prio;

	lockdep_assert_held(&egress->lock);

	__skb_queue_head_init(list);
	swdcb_queues_splice(&egress->uncapped, prios, list);
	swdcb_queues_splice(&egress->capped, prios, list);
	for_each_set_bit(prio, &prios, SWDCB_PRIOS)
		egress_update_usage(port, prio);
}

static void egress_report_events(struct swdcb_port *port, const u8 *events)
{
	u8 mac[ETH_ALEN];
	int prio;

	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		if (!events[prio])
			continue;
		u64_to_ether_addr(READ_ONCE(port->egress.pause_source[prio]), mac);
		swdcb_report_events(port, prio, SWDCB_DIR_RX, events[prio], mac);
	}
}

/* Update each priority's pause state, and the masks that cache it. Fill in @events. */
static void egress_update_pfc(struct swdcb_port *port, u8 *events, u64 now)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	u8 was_paused = egress->paused;
	int prio;

	lockdep_assert_held(&egress->lock);

	egress->pfc_rx_due = TIME_NEVER;
	egress->paused = 0;
	egress->stopped = 0;
	egress->dropping = 0;

	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		const struct swdcb_prio_config *settings = &config->prio[prio];
		struct swdcb_pfc_rx *pfc_rx = &egress->pfc_rx[prio];
		enum swdcb_pfc_rx_verdict verdict;

		events[prio] = swdcb_pfc_rx_update(pfc_rx, config, prio,
						   backlogged_prios(egress) & BIT(prio), now);
		egress->pfc_rx_due = min(egress->pfc_rx_due,
					 swdcb_pfc_rx_wake_time(pfc_rx, settings, now));

		if (swdcb_meter_paused(&pfc_rx->meter, now))
			egress->paused |= BIT(prio);
		else if (was_paused & BIT(prio))
			swdcb_count_prio(port, prio, SWDCB_RX_TRANSITION, 1);

		verdict = swdcb_pfc_rx_verdict(pfc_rx, settings, now);
		if (verdict != SWDCB_PFC_SEND)
			egress->stopped |= BIT(prio);
		if (verdict == SWDCB_PFC_DROP)
			egress->dropping |= BIT(prio);
	}
}

/* Update the pause state and act on it. This drops and retakes the lock. */
static void egress_run_pfc(struct swdcb_port *port, u64 now)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;
	struct sk_buff_head dropped;
	u8 events[SWDCB_PRIOS];

	egress_update_pfc(port, events, now);
	egress_splice_queues(port, egress->dropping, &dropped);

	spin_unlock(&egress->lock);
	egress_report_events(port, events);
	egress_drop_list(port, &dropped, SWDCB_TX_STORM_DISCARD);
	spin_lock(&egress->lock);
}

/*
 * Put the next frame on the wire. If none may start now, return false, and lower *@wake
 * to the time to try again.
 */
static bool egress_dequeue(struct swdcb_port *port, u64 now, u64 *wake)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	u8 capped = egress->capped.backlog & ~egress->stopped;
	u8 uncapped = egress->uncapped.backlog & ~egress->stopped;
	struct swdcb_queues *queues = &egress->uncapped;
	u32 bytes;
	int prio;

	lockdep_assert_held(&egress->lock);

	if ((capped || uncapped) &&
	    !swdcb_lower_poll(&egress->lower_poll, port->lower, now, wake)) {
		capped = 0;
		uncapped = 0;
	}
	swdcb_shaper_set_busy(&egress->cap, capped, now);
	if (capped && !swdcb_sched_is_due(&egress->sched, &egress->cap, now, wake))
		capped = 0;

	prio = swdcb_sched_pick(&egress->sched, &config->tx, uncapped | capped, now, wake);
	if (prio < 0)
		return false;

	/* If a priority has both capped and uncapped packets, they alternate. */
	if (capped & ~(uncapped & egress->capped_last) & BIT(prio))
		queues = &egress->capped;
	egress->on_wire = swdcb_queues_pop(queues, prio);
	egress->on_wire_prob = swdcb_mark_probability(config, prio, queues->bytes[prio]);
	if (queues->bytes[prio] <= config->limits[prio].host_kmin &&
	    swdcb_origin_is_local(egress->on_wire))
		egress->on_wire_prob = 0;
	egress_update_usage(port, prio);
	atomic64_set(&egress->moved_at[prio], now);

	bytes = swdcb_wire_bytes(egress->on_wire);
	swdcb_sched_charge(&egress->sched, &config->tx, prio, bytes, now);
	egress->capped_last &= ~BIT(prio);
	if (queues == &egress->capped) {
		egress->capped_last |= BIT(prio);
		swdcb_shaper_charge(&egress->cap, config->roce_rate, bytes, now);
	}
	return true;
}

/*
 * Pass one frame to the lower device, with the lock dropped meanwhile. If none is due,
 * return false, and lower *@wake to the time to try again.
 */
static bool egress_xmit_next(struct swdcb_port *port, u64 now, u64 *wake)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;
	struct sk_buff *skb;
	u32 prob;

	if (!egress->on_wire && !egress_dequeue(port, now, wake))
		return false;
	if (!swdcb_sched_is_due(&egress->sched, &egress->sched.link, now, wake))
		return false;

	skb = egress->on_wire;
	prob = egress->on_wire_prob;
	egress->on_wire = NULL;

	spin_unlock(&egress->lock);
	egress_mark_and_xmit(port, skb, prob);
	spin_lock(&egress->lock);
	return true;
}

/*
 * Let idle priorities use the bypass again. Return false if that has to wait, because
 * a packet in the bypass could still overtake those that were queued.
 */
static bool egress_restore_bypass(struct swdcb_port *port)
{
	struct swdcb_egress *egress = &port->egress;
	u8 bypass = swdcb_config(port)->unshaped & ~(backlogged_prios(egress) | egress->stopped);

	lockdep_assert_held(&egress->lock);

	if (egress->on_wire)
		bypass &= ~BIT(swdcb_skb_cb(egress->on_wire)->prio);
	if (egress->pfc_rx_due && swdcb_tx_cpu_is_idle(&egress->tx_cpu))
		WRITE_ONCE(egress->bypass, bypass);
	else
		WRITE_ONCE(egress->bypass, egress->bypass & bypass);
	return egress->bypass == bypass;
}

/* Send all that may be sent now, and arm the timer. This drops and retakes the lock. */
static void egress_run(struct swdcb_port *port)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;
	int budget = RUN_BUDGET;
	u64 now, wake;

	lockdep_assert_held(&egress->lock);

	if (egress->running || !egress->open || !swdcb_tx_cpu_claim(&egress->tx_cpu))
		return;

	egress->running = true;
	for (;;) {
		now = ktime_get_ns();
		wake = egress->pfc_rx_due;
		if (!egress->open || !budget--)
			break;
		if (now >= egress->pfc_rx_due)
			egress_run_pfc(port, now);
		else if (!egress_xmit_next(port, now, &wake))
			break;
	}
	egress->running = false;
	if (!egress->open)
		return;

	if (!egress_restore_bypass(port))
		wake = now;
	if (budget < 0)
		queue_work_on(smp_processor_id(), system_bh_wq, &egress->tx_cpu.work);
	else
		swdcb_timer_arm(&egress->timer, wake, now);
}

static void egress_work(struct work_struct *work)
{
	struct swdcb_port *port = container_of(work, struct swdcb_port, egress.tx_cpu.work);

	spin_lock_bh(&port->egress.lock);
	egress_run(port);
	spin_unlock_bh(&port->egress.lock);
}

static enum hrtimer_restart egress_timer(struct hrtimer *timer)
{
	struct swdcb_port *port = container_of(timer, struct swdcb_port,
					       egress.timer.hrtimer);

	spin_lock(&port->egress.lock);
	swdcb_timer_clear(&port->egress.timer);
	egress_run(port);
	spin_unlock(&port->egress.lock);
	return HRTIMER_NORESTART;
}

static bool egress_has_room(struct swdcb_port *port, const struct swdcb_queues *queues,
			    struct sk_buff *skb)
{
	const struct swdcb_config *config = swdcb_config(port);
	const struct swdcb_skb_cb *cb = swdcb_skb_cb(skb);
	u32 used = uncharged_bytes(&port->egress, cb->prio);

	if (cb->account)
		return true;
	if (swdcb_origin_is_local(skb) && config->lossless & BIT(cb->prio))
		return queues->uncharged[cb->prio] < HOST_LIMIT;
	if (!config->shared)
		return swdcb_queues_have_room(queues, config, cb);
	return !queues->uncharged[cb->prio] ||
	       used + cb->bytes <= swdcb_queue_limit(config, cb->prio, used,
						     swdcb_pool_free(port->pool));
}

static bool egress_enqueue(struct swdcb_port *port, struct sk_buff *skb,
			   struct swdcb_class class)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	struct swdcb_queues *queues = class.capped ? &egress->capped : &egress->uncapped;
	struct swdcb_port *from = NULL;
	u8 bit = BIT(class.prio);
	bool storm, admit, first;

	if (!swdcb_port_charge_memcg(port, skb, skb_queue_empty_lockless(&queues->fifo[class.prio]),
				     SWDCB_TX_OTHER_DISCARD))
		return false;
	swdcb_skb_cb_init(skb, skb->len, class.prio);
	swdcb_skb_cb(skb)->moved_at = &egress->moved_at[class.prio];

	/* Packets that wait at a boundary port must not pause the local data centre. */
	if (!config->boundary)
		from = swdcb_origin_of(skb, dev_net(port->dev));
	if (from && !swdcb_ingress_charge(from, skb))
		return false;

	spin_lock(&egress->lock);
	storm = egress->dropping & bit;
	admit = egress->open && !storm && egress_has_room(port, queues, skb);
	first = admit && swdcb_queues_push(queues, skb);
	if (admit)
		egress_update_usage(port, class.prio);
	if (first) {
		WRITE_ONCE(egress->bypass, egress->bypass & ~bit);
		/* A packet now waits behind a pause, so start the watchdog. */
		if (egress->paused & bit)
			egress->pfc_rx_due = 0;
		egress_run(port);
	}
	spin_unlock(&egress->lock);

	if (!admit)
		egress_drop(port, skb, storm ? SWDCB_TX_STORM_DISCARD : SWDCB_TX_DISCARD);
	return admit;
}

static bool egress_may_bypass(struct swdcb_port *port, const struct sk_buff *skb, int prio)
{
	if (!(READ_ONCE(port->egress.bypass) & BIT(prio)))
		return false;
	/* A shaping qdisc may have no room for a whole GSO skb, even when it is empty. */
	if (skb_is_gso(skb) && swdcb_config(port)->lossless &&
	    swdcb_lower_queue(port->lower) == SWDCB_LOWER_SHAPES)
		return false;
	return swdcb_lower_room(port->lower) > 0;
}

/*
 * A queued GSO skb is paced, paused and marked as a unit, so most are segmented. But if
 * only a busy NIC holds them up, single frames would make it busier still.
 */
static bool egress_keeps_gso(struct swdcb_port *port, int prio)
{
	return swdcb_config(port)->unshaped & BIT(prio) && !port->memcg &&
	       swdcb_lower_queue(port->lower) == SWDCB_LOWER_PLAIN;
}

/* Return NULL on failure. */
static struct sk_buff *segment_gso_skb(struct sk_buff *skb)
{
	struct sk_buff *frames = skb_gso_segment(skb, netif_skb_features(skb) & ~NETIF_F_GSO_MASK);

	if (!frames)
		return skb;
	consume_skb(skb);
	return IS_ERR(frames) ? NULL : frames;
}

/* Return NET_XMIT_DROP if any of @skb was dropped. */
int swdcb_egress_send(struct swdcb_port *port, struct sk_buff *skb)
{
	struct swdcb_class class = swdcb_classify(swdcb_config(port), skb,
						  skb_eth_hdr(skb)->h_proto, ETH_HLEN);
	int ret = NET_XMIT_SUCCESS;
	struct sk_buff *next;

	if (skb_vlan_tag_present(skb))
		skb->vlan_tci = (skb->vlan_tci & ~VLAN_PRIO_MASK) |
				class.prio << VLAN_PRIO_SHIFT;

	if (egress_may_bypass(port, skb, class.prio))
		return egress_xmit(port, skb, class.prio);

	if (skb_is_gso(skb) && !egress_keeps_gso(port, class.prio))
		skb = segment_gso_skb(skb);
	if (!skb) {
		swdcb_count(port, SWDCB_TX_OTHER_DISCARD);
		return NET_XMIT_DROP;
	}
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		if (!egress_enqueue(port, skb, class))
			ret = NET_XMIT_DROP;
	}
	return ret;
}

/* Take @prios out of the bypass, and have every priority's pause state recomputed. */
static void egress_recheck_prios(struct swdcb_port *port, u8 prios)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;

	WRITE_ONCE(egress->bypass, egress->bypass & ~prios);
	egress->pfc_rx_due = 0;
	egress_run(port);
}

/* The neighbour reports that its packets moved at most @ms ago, so ours will too. */
static void egress_note_progress(struct swdcb_egress *egress, int prio, u16 ms, u64 now)
{
	u64 moved_at = now - min(swdcb_ms_to_ns(ms), now);

	lockdep_assert_held(&egress->lock);

	swdcb_pfc_rx_note_progress(&egress->pfc_rx[prio], moved_at);
	if (moved_at > atomic64_read(&egress->moved_at[prio]))
		atomic64_set(&egress->moved_at[prio], moved_at);
}

void swdcb_egress_handle_pause(struct swdcb_port *port, const struct swdcb_pause *pause)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	unsigned long prios = pause->prios;
	u8 events[SWDCB_PRIOS] = {};
	int prio;
	u64 now;

	spin_lock(&egress->lock);
	now = ktime_get_ns();
	for_each_set_bit(prio, &prios, SWDCB_PRIOS) {
		trace_swdcb_pause(port->dev, prio, SWDCB_DIR_RX, pause->quanta[prio]);
		swdcb_count_prio(port, prio, SWDCB_RX_PAUSE, 1);
		if (!config->boundary && !(config->pfc & BIT(prio)))
			swdcb_count_prio(port, prio, SWDCB_RX_MISMATCH, 1);

		WRITE_ONCE(egress->pause_source[prio], ether_addr_to_u64(pause->source));
		events[prio] = swdcb_pfc_rx_handle_pause(&egress->pfc_rx[prio], config, prio,
							 pause->quanta[prio], now);
		if (pause->moved_ms[prio] && config->lossless & BIT(prio))
			egress_note_progress(egress, prio, pause->moved_ms[prio], now);
	}
	egress_recheck_prios(port, prios & config->lossless);
	spin_unlock(&egress->lock);

	egress_report_events(port, events);
}

/* Apply new settings. */
void swdcb_egress_reconfigure(struct swdcb_port *port)
{
	struct swdcb_egress *egress = &port->egress;
	int prio;

	spin_lock(&egress->lock);
	egress->sched = (struct swdcb_sched){ .slack = swdcb_timer_slack };
	egress->cap = (struct swdcb_shaper){};
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		egress_update_usage(port, prio);
	egress_recheck_prios(port, ~swdcb_config(port)->unshaped);
	spin_unlock(&egress->lock);
}

void swdcb_egress_status(struct swdcb_egress *egress, int prio,
			 struct swdcb_status *status)
{
	const struct swdcb_pfc_rx *pfc_rx = &egress->pfc_rx[prio];
	u64 now;

	spin_lock_bh(&egress->lock);
	now = ktime_get_ns();
	status->queued = queued_bytes(egress, prio);
	status->queued_peak = egress->peak[prio];
	status->paused = swdcb_meter_total_time(&pfc_rx->meter, now);
	if (swdcb_meter_paused(&pfc_rx->meter, now))
		status->state |= SWDCB_STATE_PAUSED;
	if (pfc_rx->storm)
		status->state |= SWDCB_STATE_STORM;
	spin_unlock_bh(&egress->lock);
}

void swdcb_egress_clear_peaks(struct swdcb_egress *egress)
{
	int prio;

	spin_lock_bh(&egress->lock);
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		egress->peak[prio] = queued_bytes(egress, prio);
	spin_unlock_bh(&egress->lock);
}

void swdcb_egress_init(struct swdcb_egress *egress)
{
	spin_lock_init(&egress->lock);
	swdcb_timer_init(&egress->timer, egress_timer);
	swdcb_tx_cpu_init(&egress->tx_cpu, egress_work);
	swdcb_queues_init(&egress->uncapped);
	swdcb_queues_init(&egress->capped);
}

void swdcb_egress_start(struct swdcb_port *port)
{
	spin_lock_bh(&port->egress.lock);
	port->egress.open = true;
	swdcb_timer_clear(&port->egress.timer);
	spin_unlock_bh(&port->egress.lock);
}

/* Pauses end here, but a storm stays recorded until the port is up and the watchdog ends it. */
void swdcb_egress_stop(struct swdcb_port *port)
{
	struct swdcb_egress *egress = &port->egress;
	struct sk_buff_head dropped;
	int prio;
	u64 now;

	local_bh_disable();
	spin_lock(&egress->lock);
	now = ktime_get_ns();
	egress->open = false;
	WRITE_ONCE(egress->bypass, 0);
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		swdcb_meter_set_pause(&egress->pfc_rx[prio].meter, now, now);
	egress_splice_queues(port, U8_MAX, &dropped);
	if (egress->on_wire)
		__skb_queue_head(&dropped, egress->on_wire);
	egress->on_wire = NULL;
	spin_unlock(&egress->lock);

	egress_drop_list(port, &dropped, SWDCB_TX_DISCARD);
	local_bh_enable();
	hrtimer_cancel(&egress->timer.hrtimer);
	cancel_work_sync(&egress->tx_cpu.work);
}
