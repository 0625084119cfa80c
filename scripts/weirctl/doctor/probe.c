// SPDX-License-Identifier: GPL-2.0
/*
 * A probe is a UD SEND to QP 1 that holds a management response. Every RoCE device has
 * that QP, and drops an unsolicited response without answering or counting it.
 */
#include <endian.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "doctor/probe.h"

#define UD_SEND_ONLY	0x64
#define DEFAULT_PKEY	0xffff
#define GSI_QPN		1
#define GSI_QKEY	0x80010000
#define PSN_MASK	0xffffff

/* Base version 1, the CM's management class, class version 2, and the method GetResp */
#define MAD_HEADER	0x01070281
#define CLASS_PORT_INFO	1
/*
 * "weir" in ASCII. The upper half of a transaction ID identifies the MAD client. Linux's
 * client IDs have only 24 bits, so this value matches none of them.
 */
#define MAD_CLIENT	0x77656972

#define CRC32_POLY	0xedb88320
#define LRH_LEN		8

#define LATE_PROBE_TIME	(200 * MSEC)

struct probe {
	/* BTH */
	uint8_t opcode;
	uint8_t flags;
	uint16_t pkey;
	uint32_t qpn;
	uint32_t psn;
	/* DETH */
	uint32_t qkey;
	uint32_t source_qpn;
	/* MAD */
	uint32_t mad_header;
	uint32_t status;
	uint32_t client;
	uint32_t transaction;
	uint16_t attribute;
	uint8_t rest[238];

	uint32_t icrc;
};

static uint32_t crc32(uint32_t crc, const void *data, size_t len)
{
	for (const uint8_t *byte = data; len--; byte++) {
		crc ^= *byte;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLY : 0);
	}
	return crc;
}

/*
 * The ICRC counts the fields that a router may change as all ones. The IPv4 ID is 0,
 * because Linux uses that for an unconnected socket's packets with DF set.
 */
static uint32_t sum_ip_header(uint32_t crc, const struct prober *prober, uint16_t len)
{
	const struct iphdr ip = {
		.version = 4, .ihl = IPV4_LEN / 4, .tos = 0xff, .tot_len = htons(IPV4_LEN + len),
		.frag_off = htons(IP_DF), .ttl = 0xff, .protocol = IPPROTO_UDP, .check = 0xffff,
		.saddr = prober->source.s6_addr32[3], .daddr = prober->peer.s6_addr32[3],
	};
	const struct ip6_hdr ip6 = {
		.ip6_flow = htonl(0x6fffffff), .ip6_plen = htons(len), .ip6_nxt = IPPROTO_UDP,
		.ip6_hlim = 0xff, .ip6_src = prober->source, .ip6_dst = prober->peer,
	};

	return is_ipv4(&prober->peer) ? crc32(crc, &ip, sizeof(ip)) : crc32(crc, &ip6, sizeof(ip6));
}

static uint32_t icrc_of(const struct prober *prober, struct probe masked)
{
	const struct udphdr udp = {
		.source = htons(prober->port), .dest = htons(ROCE_PORT),
		.len = htons(UDP_LEN + sizeof(masked)), .check = 0xffff,
	};
	uint8_t lrh[LRH_LEN];
	uint32_t crc;

	memset(lrh, 0xff, sizeof(lrh));
	masked.qpn |= htonl(0xff000000);

	crc = sum_ip_header(crc32(~0U, lrh, sizeof(lrh)), prober, ntohs(udp.len));
	crc = crc32(crc, &udp, sizeof(udp));
	return htole32(~crc32(crc, &masked, offsetof(struct probe, icrc)));
}

bool prober_open(struct prober *prober, const struct in6_addr *source, const struct in6_addr *peer)
{
	union endpoint local;
	socklen_t len = sizeof(local);

	*prober = (struct prober){ .source = *source, .peer = *peer, .psn = random_u32() };
	prober->fd = socket_from(source, SOCK_DGRAM, 0);
	if (prober->fd < 0 || getsockname(prober->fd, &local.any, &len))
		return false;
	prober->port = ntohs(local.v6.sin6_port);
	return true;
}

void prober_close(struct prober *prober)
{
	if (prober->fd >= 0)
		close(prober->fd);
}

bool probe_send(struct prober *prober, uint8_t tos, uint8_t ttl)
{
	struct probe probe = {
		.opcode		= UD_SEND_ONLY,
		.pkey		= htons(DEFAULT_PKEY),
		.qpn		= htonl(GSI_QPN),
		.psn		= htonl(++prober->psn & PSN_MASK),
		.qkey		= htonl(GSI_QKEY),
		.source_qpn	= htonl(GSI_QPN),
		.mad_header	= htonl(MAD_HEADER),
		.client		= htonl(MAD_CLIENT),
		.attribute	= htons(CLASS_PORT_INFO),
	};

	probe.icrc = icrc_of(prober, probe);
	return send_unfragmented(prober->fd, &prober->peer, ROCE_PORT, tos, ttl, &probe,
				 sizeof(probe));
}

bool probe_is_quoted(const struct prober *prober, const uint8_t *udp, size_t len)
{
	const uint16_t ports[] = { htons(prober->port), htons(ROCE_PORT) };
	const size_t at = UDP_LEN + offsetof(struct probe, psn);
	const uint32_t psn = htonl(prober->psn & PSN_MASK);

	return !memcmp(udp, ports, sizeof(ports)) &&
	       (len < at + sizeof(psn) || !memcmp(udp + at, &psn, sizeof(psn)));
}

int probe_watch(const struct in6_addr *peer)
{
	const uint32_t udp = ip_header_len(peer), bth = udp + UDP_LEN;
	const struct match matches[] = {
		{ udp + offsetof(struct udphdr, dest),
		  ROCE_PORT << 16 | (UDP_LEN + sizeof(struct probe)) },
		{ bth + offsetof(struct probe, mad_header), MAD_HEADER },
		{ bth + offsetof(struct probe, client), MAD_CLIENT },
	};
	const struct sockaddr_ll all = { AF_PACKET, htons(is_ipv4(peer) ? ETH_P_IP : ETH_P_IPV6) };
	/*
	 * With protocol 0 the socket receives nothing until bind(), so no packet misses
	 * the filter.
	 */
	int fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK, 0);

	if (fd >= 0 && (!attach_peer_filter(fd, peer, matches, ARRAY_SIZE(matches)) ||
			bind(fd, (const struct sockaddr *)&all, sizeof(all))))
		err(EXIT_REFUSED, "cannot set up a packet socket");
	return fd;
}

bool probe_arrived(int watch, uint8_t *tos)
{
	uint64_t deadline = now_us() + LATE_PROBE_TIME;
	bool arrived = false;
	uint8_t ip[2];

	if (!poll_until(watch, POLLIN, deadline))
		return false;
	while (recv(watch, ip, sizeof(ip), 0) == sizeof(ip)) {
		*tos = tos_of(ip);
		arrived = true;
		if (now_us() > deadline)
			break;
	}
	return arrived;
}
