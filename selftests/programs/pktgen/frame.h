/* SPDX-License-Identifier: GPL-2.0 */
/* What surrounds a packet: Ethernet, IP, UDP and the ICRC. */
#ifndef FORGE_FRAME_H
#define FORGE_FRAME_H

#include <linux/if_ether.h>

#include "packet.h"

#define UDP_LEN		8
#define ICRC_LEN	4
#define ROCE_PORT	4791
#define ECT0		2
#define CE		3

enum family {
	IPV4,
	IPV6,
	IPV4_IN_IPV6,		/* an IPv6 header with IPv4-mapped addresses */
};

/* In 192.0.2.0/24 and 2001:db8:a::/64, as bad_packets.sh has them */
enum host {
	TARGET = 1,
	PEER,
	HELPERS_PEER,
	DISTANT_PEER,		/* whose route may learn a smaller MTU */
	TARGETS_ALIAS = 7,
	STRANGER = 99,
};

struct path {
	enum family family;
	enum host from, to;
	u8 tos;
	bool options;		/* of IPv4, or an extension header */
	u16 id, sport;
	u32 flow_label;
};

struct frame {
	u32 len;
	u8 at[64 * 1024];
};

void host_address(u8 address[16], enum family family, enum host host);
u32 ip_header_len(const struct path *path);

/*
 * More than one packet make a batch, for GSO. The UDP checksum covers only the
 * pseudo-header, for a device or frame_finish() to complete.
 */
void frame_build(struct frame *frame, const struct path *path, const struct bytes *packets,
		 u32 count);
void frame_finish(struct frame *frame, const struct path *path);

/* An ICMP error of the path's family. @info is the word behind the checksum. */
void frame_build_icmp(struct frame *frame, const struct path *path, u8 type, u8 code, u32 info,
		      const u8 *quote, u32 len);

/* Return false if it is not RoCE. Only what a sender may choose is read. */
bool frame_parse(const struct frame *frame, struct path *path);

#endif
