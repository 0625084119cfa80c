/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port has three parts, each with a lock and a timer of its own:
 *
 *	egress	the transmit queues, which obey the neighbour's pauses
 *	intake	the receive queues, in front of this host's stack
 *	ingress	the account of all that came in and still waits, in our intake
 *		or in any port's egress; it pauses the neighbour
 *
 * No two of the locks are ever held together, and none while a packet or an
 * event is sent. All three parts run with bottom halves off, which is also what
 * keeps the port and its settings alive.
 */
#ifndef SWDCB_PORT_H
#define SWDCB_PORT_H

#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "counters.h"
#include "egress.h"
#include "ingress.h"
#include "intake.h"

struct swdcb_port {
	struct net_device *dev;
	struct net_device *lower;
	struct swdcb_config __rcu *config;	/* replaced whole, under RTNL */
	struct swdcb_counters __percpu *counters;
	struct swdcb_ingress *ingress;
	struct swdcb_egress egress;
	struct swdcb_intake intake;
	struct mem_cgroup *tenant;		/* pays for what waits, if any does */

	netdevice_tracker lower_tracker;
	struct work_struct speed_work;
	int ifindex;			/* the one that it was given */
	struct ieee_ets ets;		/* as set, for a DCBX agent to read back */
	u8 macsec_bypass;		/* likewise */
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
void swdcb_port_start(struct swdcb_port *port);
void swdcb_port_stop(struct swdcb_port *port);

struct swdcb_config *swdcb_port_edit(struct swdcb_port *port);
void swdcb_port_explain(const struct swdcb_port *port, const char *fault,
			struct netlink_ext_ack *extack);
int swdcb_port_commit(struct swdcb_port *port, struct swdcb_config *config,
		      struct netlink_ext_ack *extack);

u64 swdcb_port_counter(const struct swdcb_port *port, enum swdcb_counter counter);
u64 swdcb_prio_counter(const struct swdcb_port *port, int prio,
		       enum swdcb_prio_counter counter);
struct swdcb_status swdcb_prio_status(struct swdcb_port *port, int prio);

bool swdcb_port_bill(struct swdcb_port *port, struct sk_buff *skb, bool first,
		     enum swdcb_counter failure);
void swdcb_drop(struct swdcb_port *port, struct sk_buff *skb, int prio,
		enum swdcb_prio_counter why);

rx_handler_result_t swdcb_receive(struct sk_buff **pskb);
void swdcb_dcb_arrive(struct swdcb_port *port);

#endif
