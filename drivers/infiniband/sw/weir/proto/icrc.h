/* SPDX-License-Identifier: GPL-2.0 */
/* The invariant CRC (ICRC), which covers every field of a packet that routers do not change. */
#ifndef WEIR_PROTO_ICRC_H
#define WEIR_PROTO_ICRC_H

#include "proto/packet.h"

#define WEIR_IPV4_LEN	20
#define WEIR_IPV6_LEN	40
#define WEIR_UDP_LEN	8

/* A packet up to this long is quicker to copy than to sum in two parts. */
#define WEIR_ICRC_SHORT	128

struct weir_icrc {
	u16 first_id;		/* the IPv4 ID of the batch's first packet */
	u16 id_mask;		/* 0 for IPv6 */
	u16 ip_len;
	u16 len;		/* the packet length that @headers is valid for, or 0 */
	u32 headers;		/* the CRC of the IP and UDP headers, with ID 0 */
	/* The IP and UDP headers with variant fields masked, and room for a short packet */
	u8 masked[WEIR_IPV6_LEN + WEIR_UDP_LEN + WEIR_ICRC_SHORT];
};

void weir_icrc_setup(void);
void weir_icrc_init(struct weir_icrc *icrc, const void *ip, const void *udp);
u32 weir_icrc_sum(struct weir_icrc *icrc, unsigned int index, const u8 *buf,
		  unsigned int len);

/* Ethernet's CRC-32, with no inversions. net/crc.c or the host's tests supply it. */
u32 weir_crc32(u32 crc, const void *buf, unsigned int len);

#endif
