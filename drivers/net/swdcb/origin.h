/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the port by which a forwarded packet came in. */
#ifndef SWDCB_ORIGIN_H
#define SWDCB_ORIGIN_H

#include "port.h"

int swdcb_origin_add(struct swdcb_port *port);
void swdcb_origin_del(struct swdcb_port *port);
void swdcb_origin_exit(void);
struct swdcb_port *swdcb_origin_of(const struct sk_buff *skb, struct net *net);

static inline void swdcb_origin_set(struct sk_buff *skb, const struct swdcb_port *port)
{
#ifdef CONFIG_NET_SCHED
	skb->tc_index = READ_ONCE(port->number);
#endif
}

/* Return the number of the port that last received @skb, or 0. */
static inline u16 swdcb_origin_number(const struct sk_buff *skb)
{
#ifdef CONFIG_NET_SCHED
	return skb->tc_index;
#else
	return 0;
#endif
}

/* Did this host send @skb, rather than forward it? */
static inline bool swdcb_origin_is_local(const struct sk_buff *skb)
{
	return !skb->skb_iif && (skb->sk || !swdcb_origin_number(skb));
}

#endif
