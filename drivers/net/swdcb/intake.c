// SPDX-License-Identifier: GPL-2.0
/*
 * The queue between the link and this host's stack. It is polled with a smaller
 * weight than the lower device, so when the CPU falls behind, the backlog forms
 * here, where it pauses the neighbour, and not below, where it would be dropped.
 */

#include <net/dst.h>

#include "port.h"

#define WEIGHT	(NAPI_POLL_WEIGHT / 4)

static void discard(struct swdcb_port *port, struct sk_buff *skb)
{
	swdcb_ingress_release(swdcb_ticket(skb));
	swdcb_drop(port, skb, swdcb_ticket(skb)->prio, SWDCB_RX_DISCARD);
}

void swdcb_intake_add(struct swdcb_port *port, struct sk_buff *skb, int prio)
{
	struct swdcb_ticket *ticket = swdcb_ticket(skb);
	struct swdcb_intake *intake = &port->intake;
	bool admit;

	if (!swdcb_port_bill(port, skb, skb_queue_empty_lockless(&intake->queues.fifo[prio]),
			     SWDCB_RX_OTHER_DISCARD))
		return;
	swdcb_ticket_issue(skb, ETH_HLEN + skb->len, prio, false);
	if (!swdcb_ingress_charge(port, skb))
		return;
	skb_dst_force(skb);

	spin_lock(&intake->lock);
	admit = intake->open &&
		swdcb_queues_have_room(&intake->queues, swdcb_config(port), ticket);
	if (admit && swdcb_queues_push(&intake->queues, skb))
		napi_schedule(&intake->napi);
	spin_unlock(&intake->lock);

	if (!admit)
		discard(port, skb);
}

static struct sk_buff *dequeue(struct swdcb_port *port)
{
	struct swdcb_intake *intake = &port->intake;
	const struct swdcb_schedule *schedule;
	u64 now, wake = TIME_NEVER;
	struct sk_buff *skb = NULL;
	int prio;

	spin_lock(&intake->lock);
	schedule = &swdcb_config(port)->rx;
	now = ktime_get_ns();
	prio = swdcb_sched_pick(&intake->sched, schedule, intake->queues.backlog,
				now, &wake);
	if (prio < 0) {
		swdcb_timer_arm(&intake->timer, wake, now);
	} else {
		skb = swdcb_queues_pop(&intake->queues, prio);
		swdcb_sched_charge(&intake->sched, schedule, prio,
				   swdcb_wire_bytes(skb), now);
	}
	spin_unlock(&intake->lock);
	return skb;
}

static int intake_poll(struct napi_struct *napi, int budget)
{
	struct swdcb_port *port = container_of(napi, struct swdcb_port, intake.napi);
	struct sk_buff *skb;
	int done;

	for (done = 0; done < budget && (skb = dequeue(port)); done++) {
		struct swdcb_ticket ticket = *swdcb_ticket(skb);

		/* Released afterwards: if it is forwarded, the level must not dip. */
		netif_receive_skb(skb);
		swdcb_ingress_release(&ticket);
	}
	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

static enum hrtimer_restart intake_timer(struct hrtimer *timer)
{
	struct swdcb_intake *intake = container_of(timer, struct swdcb_intake,
						   timer.hrtimer);

	spin_lock(&intake->lock);
	swdcb_timer_clear(&intake->timer);
	napi_schedule(&intake->napi);
	spin_unlock(&intake->lock);
	return HRTIMER_NORESTART;
}

/* The settings have changed. */
void swdcb_intake_refresh(struct swdcb_port *port)
{
	struct swdcb_intake *intake = &port->intake;

	spin_lock(&intake->lock);
	memset(&intake->sched, 0, sizeof(intake->sched));
	if (intake->queues.backlog)
		napi_schedule(&intake->napi);
	spin_unlock(&intake->lock);
}

void swdcb_intake_init(struct swdcb_intake *intake, struct net_device *dev)
{
	spin_lock_init(&intake->lock);
	swdcb_queues_init(&intake->queues);
	swdcb_timer_init(&intake->timer, intake_timer);
	netif_napi_add_weight(dev, &intake->napi, intake_poll, WEIGHT);
}

void swdcb_intake_start(struct swdcb_port *port)
{
	struct swdcb_intake *intake = &port->intake;

	napi_enable(&intake->napi);
	spin_lock_bh(&intake->lock);
	intake->open = true;
	swdcb_timer_clear(&intake->timer);
	spin_unlock_bh(&intake->lock);
}

void swdcb_intake_stop(struct swdcb_port *port)
{
	struct swdcb_intake *intake = &port->intake;
	struct sk_buff_head dropped;
	struct sk_buff *skb;

	__skb_queue_head_init(&dropped);
	local_bh_disable();
	spin_lock(&intake->lock);
	intake->open = false;
	swdcb_queues_take(&intake->queues, U8_MAX, &dropped);
	spin_unlock(&intake->lock);

	while ((skb = __skb_dequeue(&dropped)))
		discard(port, skb);
	local_bh_enable();

	napi_disable(&intake->napi);
	hrtimer_cancel(&intake->timer.hrtimer);
}
