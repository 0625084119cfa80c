/* SPDX-License-Identifier: GPL-2.0 */
/* What surrounds a packet: Ethernet, IP, UDP and the ICRC. */
#ifndef PKTGEN_FRAME_H
#define PKTGEN_FRAME_H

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
	DISTANT_PEER,		/* the route to this host may learn a smaller MTU */
	TARGETS_ALIAS = 7,
	STRANGER = 99,
};

struct path {
	enum family family;
	enum host from, to;
	u8 tos;
	bool options;		/* add IPv4 options, or an IPv6 extension header */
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
 * Several packets make a GSO batch. The UDP checksum covers only the pseudo-header, and is
 * left for the device or frame_finish() to complete.
 */
void frame_build(struct frame *frame, const struct path *path, const struct bytes *packets,
		 u32 count);
void frame_finish(struct frame *frame, const struct path *path);

/* Builds an ICMP error of the path's family. @info is the word after the checksum. */
void frame_build_icmp(struct frame *frame, const struct path *path, u8 type, u8 code, u32 info,
		      const u8 *quote, u32 len);

/* Returns false if the frame is not RoCE. Reads only the fields that a sender may choose. */
bool frame_parse(const struct frame *frame, struct path *path);

#endif
