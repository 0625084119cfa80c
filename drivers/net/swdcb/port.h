/* SPDX-License-Identifier: GPL-2.0 */
/*
 * swdcb does in software what the MAC of a DCB NIC or switch does. A port is a netdev
 * stacked on an Ethernet device, its lower device. The neighbour is whatever is at the
 * other end of the link. Each frame has one of eight priorities (classify.c), and a
 * priority is lossless if it has priority flow control (PFC, 802.1Qbb): the port then
 * pauses the neighbour when a buffer fills, instead of dropping. XOFF is both that
 * pause frame and the buffer level that triggers it; XON is the frame, and the lower
 * level, that ends the pause.
 *
 * A port has three parts:
 *
 *	egress   The transmit queues, with their scheduler and ECN marking. A queue
 *	         stops while the neighbour pauses its priority (logic/pfc_rx.c).
 *	rxq      The receive queues, between the link and this host's stack.
 *	ingress  Not a queue but an account: the lossless bytes that came in by this
 *	         port and still wait, in its rxq or in the egress of any port. It
 *	         pauses the neighbour when they reach XOFF (logic/pfc_tx.c).
 *
 * A lossless packet that is forwarded from port A to port B goes this way:
 *
 *	swdcb_receive(A)       classifies it
 *	swdcb_rxq_enqueue(A)   queues it, and charges it to A's ingress
 *	rxq_poll(A)            passes it to the stack, then releases that charge
 *	swdcb_egress_send(B)   if it has to wait, queues it and charges A again
 *	egress_run(B)          passes it to B's lower device, and releases the charge
 *
 * origin.c finds A from the packet, whatever netdevs lie between the two ports, and
 * lower.c makes packets wait at B if B's lower device is the bottleneck.
 *
 * So when B is paused or slow, A's account grows, and A pauses its own neighbour.
 * Lossy packets skip the rxq unless the port has a receive rate, and are never
 * charged. A pause frame goes from swdcb_receive() straight to the egress.
 *
 * The decisions are made in logic/, which is pure code (see pure.h). The three parts
 * supply it with skbs, time and locking.
 *
 * Locking: each part has its own spinlock and its own timer. No two of these locks are
 * ever held together, and none is held while a packet or an event is sent. The
 * settings, struct swdcb_config, are read under RCU and replaced whole under RTNL: see
 * swdcb_port_copy_config(). All three parts run with bottom halves off, which is the
 * RCU read-side section that keeps the port and its settings alive. Counters are per
 * CPU.
 */
#ifndef SWDCB_PORT_H
#define SWDCB_PORT_H

#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "counters.h"
#include "egress.h"
#include "ingress.h"
#include "pool.h"
#include "rxq.h"

struct swdcb_port {
	struct net_device *dev;
	struct net_device *lower;
	struct swdcb_config __rcu *config;	/* replaced whole, under RTNL */
	struct swdcb_counters __percpu *counters;
	struct swdcb_ingress *ingress;
	struct swdcb_egress egress;
	struct swdcb_rxq rxq;
	struct mem_cgroup *memcg;		/* charged for queued skbs; may be NULL */
	struct swdcb_pool *pool;		/* its namespace's */
	u16 number;				/* while it is up; see origin.c */
	bool in_container;			/* made by the root of a user namespace */

	netdevice_tracker lower_tracker;
	struct work_struct speed_work;
	int ifindex;			/* as first assigned; see swdcb_dcb_enter_netns() */
	struct ieee_ets ets;		/* as set, for a DCBX agent to read back */
	u8 macsec_bypass;		/* has no effect; also kept for a DCBX agent */
};

extern const struct dcbnl_rtnl_ops swdcb_dcb_ops;
extern const struct ethtool_ops swdcb_ethtool_ops;
extern const struct net_device_ops swdcb_netdev_ops;

static inline struct swdcb_port *swdcb_port_of(const struct net_device *dev)
{
	return dev && dev->netdev_ops == &swdcb_netdev_ops ? netdev_priv(dev) : NULL;
}

static inline const struct swdcb_config *swdcb_config(const struct swdcb_port *port)
{
	return rcu_dereference_bh_check(port->config, lockdep_rtnl_is_held());
}

static inline void swdcb_count(struct swdcb_port *port, enum swdcb_counter counter)
{
	this_cpu_inc(port->counters->port[counter]);
}

static inline void swdcb_count_prio(struct swdcb_port *port, int prio,
				    enum swdcb_prio_counter counter, u64 n)
{
	this_cpu_add(port->counters->prio[prio][counter], n);
}

int swdcb_port_init(struct swdcb_port *port);
void swdcb_port_free(struct swdcb_port *port);
int swdcb_port_start(struct swdcb_port *port);
void swdcb_port_stop(struct swdcb_port *port);
void swdcb_port_enter_netns(struct swdcb_port *port);

struct swdcb_config *swdcb_port_copy_config(struct swdcb_port *port);
void swdcb_port_report_error(const struct swdcb_port *port, const char *reason,
			     struct netlink_ext_ack *extack);
int swdcb_port_commit_config(struct swdcb_port *port, struct swdcb_config *config,
			     struct netlink_ext_ack *extack);

u64 swdcb_port_counter(const struct swdcb_port *port, enum swdcb_counter counter);
u64 swdcb_prio_counter(const struct swdcb_port *port, int prio,
		       enum swdcb_prio_counter counter);
struct swdcb_status swdcb_prio_status(struct swdcb_port *port, int prio);
void swdcb_port_clear_peaks(struct swdcb_port *port);

bool swdcb_port_charge_memcg(struct swdcb_port *port, struct sk_buff *skb, bool first,
			     enum swdcb_counter failure);
void swdcb_drop_skb(struct swdcb_port *port, struct sk_buff *skb, int prio,
		    enum swdcb_prio_counter why);

rx_handler_result_t swdcb_receive(struct sk_buff **pskb);
void swdcb_dcb_enter_netns(struct swdcb_port *port);

#endif
