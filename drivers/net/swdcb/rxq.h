/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWDCB_RXQ_H
#define SWDCB_RXQ_H

#include <linux/netdevice.h>

#include "queues.h"
#include "timer.h"

struct swdcb_port;

struct swdcb_rxq {
	struct napi_struct napi;
	spinlock_t lock;	/* protects all below */
	bool open;
	struct swdcb_queues queues;
	struct swdcb_sched sched;
	struct swdcb_timer timer;
};

void swdcb_rxq_init(struct swdcb_rxq *rxq, struct net_device *dev);
void swdcb_rxq_start(struct swdcb_port *port);
void swdcb_rxq_stop(struct swdcb_port *port);

/* Call these with bottom halves off. */
void swdcb_rxq_enqueue(struct swdcb_port *port, struct sk_buff *skb, int prio);
void swdcb_rxq_reconfigure(struct swdcb_port *port);

#endif
