// SPDX-License-Identifier: GPL-2.0
/*
 * Sending. A priority that is empty, unpaused and under no rate limit goes
 * straight to the lower device. Any other queues here, as single frames, and
 * whoever finds the scheduler idle runs it.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>

#include "classify.h"
#include "netlink.h"
#include "port.h"
#include "trace.h"

#define BUDGET		64

/* This host's own senders are held back by their sockets. This is a backstop. */
#define HOST_LIMIT	SZ_16M

static int transmit(struct swdcb_port *port, struct sk_buff *skb, int prio)
{
	u32 packets = swdcb_packets(skb), bytes = skb->len;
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

static bool mark(struct sk_buff *skb)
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

static void mark_and_transmit(struct swdcb_port *port, struct sk_buff *skb, u32 chance)
{
	struct swdcb_ticket ticket = *swdcb_ticket(skb);

	if (chance && reciprocal_scale(get_random_u32(), SWDCB_CERTAIN) < chance && mark(skb)) {
		trace_swdcb_mark(port->dev, ticket.prio);
		swdcb_count_prio(port, ticket.prio, SWDCB_TX_MARKED, 1);
	}
	transmit(port, skb, ticket.prio);
	swdcb_ingress_release(&ticket);
}

static void discard(struct swdcb_port *port, struct sk_buff *skb,
		    enum swdcb_prio_counter why)
{
	swdcb_ingress_release(swdcb_ticket(skb));
	swdcb_drop(port, skb, swdcb_ticket(skb)->prio, why);
}

static void discard_all(struct swdcb_port *port, struct sk_buff_head *list,
			enum swdcb_prio_counter why)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(list)))
		discard(port, skb, why);
}

static u8 backlog(const struct swdcb_egress *egress)
{
	return egress->plain.backlog | egress->capped.backlog;
}

static void take_queued(struct swdcb_egress *egress, u8 prios,
			struct sk_buff_head *list)
{
	lockdep_assert_held(&egress->lock);

	__skb_queue_head_init(list);
	swdcb_queues_take(&egress->plain, prios, list);
	swdcb_queues_take(&egress->capped, prios, list);
}

static void report(struct swdcb_port *port, const u8 *events)
{
	u8 mac[ETH_ALEN];
	int prio;

	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		if (!events[prio])
			continue;
		u64_to_ether_addr(READ_ONCE(port->egress.pauser[prio]), mac);
		swdcb_report(port, prio, SWDCB_DIR_RX, events[prio], mac);
	}
}

static void update_gates(struct swdcb_port *port, u8 *events, u64 now)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	u8 was_paused = egress->paused;
	int prio;

	lockdep_assert_held(&egress->lock);

	egress->gates_due = TIME_NEVER;
	egress->paused = 0;
	egress->shut = 0;
	egress->dropping = 0;

	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		const struct swdcb_prio_config *chosen = &config->prio[prio];
		struct swdcb_gate *gate = &egress->gates[prio];
		enum swdcb_gate_state state;

		events[prio] = swdcb_gate_update(gate, config, prio,
						 backlog(egress) & BIT(prio), now);
		egress->gates_due = min(egress->gates_due,
					swdcb_gate_wake_time(gate, chosen, now));

		if (swdcb_meter_paused(&gate->meter, now))
			egress->paused |= BIT(prio);
		else if (was_paused & BIT(prio))
			swdcb_count_prio(port, prio, SWDCB_RX_TRANSITION, 1);

		state = swdcb_gate_state(gate, chosen, now);
		if (state != SWDCB_GATE_OPEN)
			egress->shut |= BIT(prio);
		if (state == SWDCB_GATE_DROP)
			egress->dropping |= BIT(prio);
	}
}

/* This drops the lock for a while. */
static void serve_gates(struct swdcb_port *port, u64 now)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;
	struct sk_buff_head dropped;
	u8 events[SWDCB_PRIOS];

	update_gates(port, events, now);
	take_queued(egress, egress->dropping, &dropped);

	spin_unlock(&egress->lock);
	report(port, events);
	discard_all(port, &dropped, SWDCB_TX_STORM_DISCARD);
	spin_lock(&egress->lock);
}

/* Send one frame, without the lock, or return false and lower *@wake. */
static bool serve_queues(struct swdcb_port *port, u64 now, u64 *wake)
	__must_hold(&port->egress.lock)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	u8 capped = egress->capped.backlog & ~egress->shut;
	u8 plain = egress->plain.backlog & ~egress->shut;
	struct swdcb_queues *queues = &egress->plain;
	struct sk_buff *skb;
	u32 bytes, chance;
	int prio;

	if (capped && egress->cap_free_at > now) {
		*wake = min(*wake, egress->cap_free_at);
		capped = 0;
	}
	prio = swdcb_sched_pick(&egress->sched, &config->tx, plain | capped, now, wake);
	if (prio < 0)
		return false;

	/* If both kinds wait, they take turns. */
	if (capped & ~(plain & egress->capped_last) & BIT(prio))
		queues = &egress->capped;
	skb = swdcb_queues_pop(queues, prio);
	bytes = swdcb_wire_bytes(skb);
	swdcb_sched_charge(&egress->sched, &config->tx, prio, bytes, now);

	egress->capped_last &= ~BIT(prio);
	if (queues == &egress->capped) {
		egress->capped_last |= BIT(prio);
		swdcb_shape(&egress->cap_free_at, config->roce_rate, bytes, now);
	}
	chance = swdcb_mark_chance(config, prio, queues->bytes[prio]);

	spin_unlock(&egress->lock);
	mark_and_transmit(port, skb, chance);
	spin_lock(&egress->lock);
	return true;
}

/* Return false if it is too early: what was queued could still be overtaken. */
static bool restore_direct(struct swdcb_port *port)
{
	struct swdcb_egress *egress = &port->egress;
	u8 direct = swdcb_config(port)->unshaped & ~(backlog(egress) | egress->shut);

	lockdep_assert_held(&egress->lock);

	if (egress->gates_due && swdcb_home_is_idle(&egress->home))
		WRITE_ONCE(egress->direct, direct);
	else
		WRITE_ONCE(egress->direct, egress->direct & direct);
	return egress->direct == direct;
}

/* This drops the lock for a while. */
static void run(struct swdcb_port *port)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;
	int budget = BUDGET;
	u64 now, wake;

	lockdep_assert_held(&egress->lock);

	if (egress->running || !egress->open || !swdcb_home_claim(&egress->home))
		return;

	egress->running = true;
	for (;;) {
		now = ktime_get_ns();
		wake = budget ? egress->gates_due : now;
		if (!egress->open || !budget--)
			break;
		if (now >= egress->gates_due)
			serve_gates(port, now);
		else if (!serve_queues(port, now, &wake))
			break;
	}
	egress->running = false;
	if (!egress->open)
		return;

	swdcb_timer_arm(&egress->timer, restore_direct(port) ? wake : now, now);
}

static void egress_work(struct work_struct *work)
{
	struct swdcb_port *port = container_of(work, struct swdcb_port, egress.home.work);

	spin_lock_bh(&port->egress.lock);
	run(port);
	spin_unlock_bh(&port->egress.lock);
}

static enum hrtimer_restart egress_timer(struct hrtimer *timer)
{
	struct swdcb_port *port = container_of(timer, struct swdcb_port,
					       egress.timer.hrtimer);

	spin_lock(&port->egress.lock);
	swdcb_timer_clear(&port->egress.timer);
	run(port);
	spin_unlock(&port->egress.lock);
	return HRTIMER_NORESTART;
}

static bool has_room(const struct swdcb_queues *queues,
		     const struct swdcb_config *config, struct sk_buff *skb)
{
	const struct swdcb_ticket *ticket = swdcb_ticket(skb);

	if (!skb->skb_iif && config->lossless & BIT(ticket->prio))
		return queues->unpaid[ticket->prio] < HOST_LIMIT;
	return swdcb_queues_have_room(queues, config, ticket);
}

static bool enqueue(struct swdcb_port *port, struct sk_buff *skb,
		    struct swdcb_class class)
{
	const struct swdcb_config *config = swdcb_config(port);
	struct swdcb_egress *egress = &port->egress;
	struct swdcb_queues *queues = class.capped ? &egress->capped : &egress->plain;
	struct swdcb_port *from = NULL;
	u8 bit = BIT(class.prio);
	bool storm, admit;

	if (!swdcb_port_bill(port, skb, skb_queue_empty_lockless(&queues->fifo[class.prio]),
			     SWDCB_TX_OTHER_DISCARD))
		return false;
	swdcb_ticket_issue(skb, skb->len, class.prio, true);

	/* What waits for another data centre must not pause this one. */
	if (!config->boundary)
		from = swdcb_ingress_of(skb, dev_net(port->dev));
	if (from && !swdcb_ingress_charge(from, skb))
		return false;

	spin_lock(&egress->lock);
	storm = egress->dropping & bit;
	admit = egress->open && !storm && has_room(queues, config, skb);
	if (admit && swdcb_queues_push(queues, skb)) {
		WRITE_ONCE(egress->direct, egress->direct & ~bit);
		/* The watchdog starts counting. */
		if (egress->paused & bit)
			egress->gates_due = 0;
		run(port);
	}
	spin_unlock(&egress->lock);

	if (!admit)
		discard(port, skb, storm ? SWDCB_TX_STORM_DISCARD : SWDCB_TX_DISCARD);
	return admit;
}

/* A batch would be paced, paused and marked as one. */
static struct sk_buff *split(struct sk_buff *skb)
{
	struct sk_buff *frames;

	if (!skb_is_gso(skb))
		return skb;

	frames = skb_gso_segment(skb, netif_skb_features(skb) & ~NETIF_F_GSO_MASK);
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

	if (READ_ONCE(port->egress.direct) & BIT(class.prio))
		return transmit(port, skb, class.prio);

	skb = split(skb);
	if (!skb) {
		swdcb_count(port, SWDCB_TX_OTHER_DISCARD);
		return NET_XMIT_DROP;
	}
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		if (!enqueue(port, skb, class))
			ret = NET_XMIT_DROP;
	}
	return ret;
}

static void reconsider(struct swdcb_port *port, u8 prios)
	__must_hold(&port->egress.lock)
{
	struct swdcb_egress *egress = &port->egress;

	WRITE_ONCE(egress->direct, egress->direct & ~prios);
	egress->gates_due = 0;
	run(port);
}

void swdcb_egress_pause(struct swdcb_port *port, const struct swdcb_pause *pause)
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

		WRITE_ONCE(egress->pauser[prio], ether_addr_to_u64(pause->source));
		events[prio] = swdcb_gate_pause(&egress->gates[prio], config, prio,
						pause->quanta[prio], now);
	}
	reconsider(port, prios & config->lossless);
	spin_unlock(&egress->lock);

	report(port, events);
}

/* The settings have changed. */
void swdcb_egress_refresh(struct swdcb_port *port)
{
	struct swdcb_egress *egress = &port->egress;

	spin_lock(&egress->lock);
	memset(&egress->sched, 0, sizeof(egress->sched));
	egress->cap_free_at = 0;
	reconsider(port, ~swdcb_config(port)->unshaped);
	spin_unlock(&egress->lock);
}

void swdcb_egress_status(struct swdcb_egress *egress, int prio,
			 struct swdcb_status *status)
{
	const struct swdcb_gate *gate = &egress->gates[prio];
	u64 now;

	spin_lock_bh(&egress->lock);
	now = ktime_get_ns();
	status->queued = egress->plain.bytes[prio] + egress->capped.bytes[prio];
	status->paused = swdcb_meter_total(&gate->meter, now);
	if (swdcb_meter_paused(&gate->meter, now))
		status->state |= SWDCB_STATE_PAUSED;
	if (gate->storm)
		status->state |= SWDCB_STATE_STORM;
	spin_unlock_bh(&egress->lock);
}

void swdcb_egress_init(struct swdcb_egress *egress)
{
	spin_lock_init(&egress->lock);
	swdcb_timer_init(&egress->timer, egress_timer);
	swdcb_home_init(&egress->home, egress_work);
	swdcb_queues_init(&egress->plain);
	swdcb_queues_init(&egress->capped);
}

void swdcb_egress_start(struct swdcb_port *port)
{
	spin_lock_bh(&port->egress.lock);
	port->egress.open = true;
	swdcb_timer_clear(&port->egress.timer);
	spin_unlock_bh(&port->egress.lock);
}

/* A storm outlasts this, and is restored when the port is up again. */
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
	WRITE_ONCE(egress->direct, 0);
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		swdcb_meter_set(&egress->gates[prio].meter, now, now);
	take_queued(egress, U8_MAX, &dropped);
	spin_unlock(&egress->lock);

	discard_all(port, &dropped, SWDCB_TX_DISCARD);
	local_bh_enable();
	hrtimer_cancel(&egress->timer.hrtimer);
	cancel_work_sync(&egress->home.work);
}
