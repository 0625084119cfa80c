// SPDX-License-Identifier: GPL-2.0
/*
 * The receive queues, between the link and this host's stack. Their NAPI instance has
 * a smaller weight than the lower device's. So when the CPU falls behind, the backlog
 * forms here, where it pauses the neighbour, and not in the lower device, where it
 * would be dropped.
 */

#include <net/dst.h>

#include "port.h"

#define RXQ_WEIGHT	(NAPI_POLL_WEIGHT / 4)

static void rxq_drop(struct swdcb_port *port, struct sk_buff *skb)
{
	swdcb_ingress_release(swdcb_skb_cb(skb));
	swdcb_drop_skb(port, skb, swdcb_skb_cb(skb)->prio, SWDCB_RX_DISCARD);
}

void swdcb_rxq_enqueue(struct swdcb_port *port, struct sk_buff *skb, int prio)
{
	struct swdcb_skb_cb *cb = swdcb_skb_cb(skb);
	struct swdcb_rxq *rxq = &port->rxq;
	bool admit;

	if (!swdcb_port_charge_memcg(port, skb, skb_queue_empty_lockless(&rxq->queues.fifo[prio]),
				     SWDCB_RX_OTHER_DISCARD))
		return;
	swdcb_skb_cb_init(skb, ETH_HLEN + skb->len, prio);
	if (!swdcb_ingress_charge(port, skb))
		return;
	skb_dst_force(skb);

	spin_lock(&rxq->lock);
	admit = rxq->open && swdcb_queues_have_room(&rxq->queues, swdcb_config(port), cb);
	if (admit && swdcb_queues_push(&rxq->queues, skb))
		napi_schedule(&rxq->napi);
	spin_unlock(&rxq->lock);

	if (!admit)
		rxq_drop(port, skb);
}

static struct sk_buff *rxq_dequeue(struct swdcb_port *port)
{
	struct swdcb_rxq *rxq = &port->rxq;
	const struct swdcb_sched_config *config;
	u64 now, wake = TIME_NEVER;
	struct sk_buff *skb = NULL;
	int prio;

	spin_lock(&rxq->lock);
	config = &swdcb_config(port)->rx;
	now = ktime_get_ns();
	prio = swdcb_sched_pick(&rxq->sched, config, rxq->queues.backlog, now, &wake);
	if (prio < 0) {
		swdcb_timer_arm(&rxq->timer, wake, now);
	} else {
		skb = swdcb_queues_pop(&rxq->queues, prio);
		swdcb_sched_charge(&rxq->sched, config, prio, swdcb_wire_bytes(skb), now);
	}
	spin_unlock(&rxq->lock);
	return skb;
}

static int rxq_poll(struct napi_struct *napi, int budget)
{
	struct swdcb_port *port = container_of(napi, struct swdcb_port, rxq.napi);
	struct sk_buff *skb;
	int done;

	for (done = 0; done < budget && (skb = rxq_dequeue(port)); done++) {
		struct swdcb_skb_cb cb = *swdcb_skb_cb(skb);

		/*
		 * Release the charge only after delivery. If the packet now waits in
		 * an egress, it has been charged again, so the level does not dip.
		 */
		netif_receive_skb(skb);
		swdcb_ingress_release(&cb);
	}
	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

static enum hrtimer_restart rxq_timer(struct hrtimer *timer)
{
	struct swdcb_rxq *rxq = container_of(timer, struct swdcb_rxq, timer.hrtimer);

	spin_lock(&rxq->lock);
	swdcb_timer_clear(&rxq->timer);
	napi_schedule(&rxq->napi);
	spin_unlock(&rxq->lock);
	return HRTIMER_NORESTART;
}

/* Apply new settings. */
void swdcb_rxq_reconfigure(struct swdcb_port *port)
{
	struct swdcb_rxq *rxq = &port->rxq;

	spin_lock(&rxq->lock);
	rxq->sched = (struct swdcb_sched){ .slack = swdcb_timer_slack };
	if (rxq->queues.backlog)
		napi_schedule(&rxq->napi);
	spin_unlock(&rxq->lock);
}

void swdcb_rxq_init(struct swdcb_rxq *rxq, struct net_device *dev)
{
	spin_lock_init(&rxq->lock);
	swdcb_queues_init(&rxq->queues);
	swdcb_timer_init(&rxq->timer, rxq_timer);
	netif_napi_add_weight(dev, &rxq->napi, rxq_poll, RXQ_WEIGHT);
}

void swdcb_rxq_start(struct swdcb_port *port)
{
	struct swdcb_rxq *rxq = &port->rxq;

	napi_enable(&rxq->napi);
	spin_lock_bh(&rxq->lock);
	rxq->open = true;
	swdcb_timer_clear(&rxq->timer);
	spin_unlock_bh(&rxq->lock);
}

void swdcb_rxq_stop(struct swdcb_port *port)
{
	struct swdcb_rxq *rxq = &port->rxq;
	struct sk_buff_head dropped;
	struct sk_buff *skb;

	__skb_queue_head_init(&dropped);
	local_bh_disable();
	spin_lock(&rxq->lock);
	rxq->open = false;
	swdcb_queues_splice(&rxq->queues, U8_MAX, &dropped);
	spin_unlock(&rxq->lock);

	while ((skb = __skb_dequeue(&dropped)))
		rxq_drop(port, skb);
	local_bh_enable();

	napi_disable(&rxq->napi);
	hrtimer_cancel(&rxq->timer.hrtimer);
}
