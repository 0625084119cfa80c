/* SPDX-License-Identifier: GPL-2.0 */
/* ICMP errors about packets that we may have sent. */
#ifndef WEIR_NET_TOO_BIG_H
#define WEIR_NET_TOO_BIG_H

#include "net/gid.h"

/* "Fragmentation needed" or "packet too big", and what it quotes. Anyone can send one. */
struct weir_too_big {
	struct net *net;
	const struct weir_gid *gid;	/* the packet's source */
	struct in6_addr daddr;
	u32 mtu;
	u32 room;			/* the longest UDP payload that fits @mtu */
	u16 sport;
	u16 ip_id;			/* IPv4 only */

	bool has_bth;			/* an IPv4 router may quote too little */
	u8 opcode;
	u32 qpn;
	u32 psn;
};

int weir_icmp_input(struct sock *sk, struct sk_buff *skb);

#endif
