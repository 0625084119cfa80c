/* SPDX-License-Identifier: GPL-2.0 */
/* The invariant CRC, over all that a router leaves alone. */
#ifndef WEIR_PROTO_ICRC_H
#define WEIR_PROTO_ICRC_H

#include "proto/packet.h"

#define WEIR_IPV4_LEN	20
#define WEIR_IPV6_LEN	40
#define WEIR_UDP_LEN	8

/* A packet up to this long is quicker to copy than to sum in two parts. */
#define WEIR_ICRC_SHORT	128

struct weir_icrc {
	u16 first_id;
	u16 id_mask;		/* 0 for IPv6 */
	u16 ip_len;
	u16 len;		/* of the packets that @headers is for, or 0 */
	u32 headers;		/* the sum of their IP and UDP headers, with ID 0 */
	/* Those headers, and room for a short packet behind them */
	u8 masked[WEIR_IPV6_LEN + WEIR_UDP_LEN + WEIR_ICRC_SHORT];
};

void weir_icrc_setup(void);
void weir_icrc_init(struct weir_icrc *icrc, const void *ip, const void *udp);
u32 weir_icrc_sum(struct weir_icrc *icrc, unsigned int index, const u8 *buf,
		  unsigned int len);

/* Supplied by the surroundings: Ethernet's CRC-32, with no inversions. */
u32 weir_crc32(u32 crc, const void *buf, unsigned int len);

#endif
