/* SPDX-License-Identifier: GPL-2.0 */
/* Socket helpers for IPv4 and IPv6. An IPv4 address is stored IPv4-mapped, as in a GID. */
#ifndef WEIRCTL_DOCTOR_INET_H
#define WEIRCTL_DOCTOR_INET_H

#include <netinet/in.h>

#include "clock.h"
#include "weirctl.h"

#define ROCE_PORT	4791

#define IPV4_LEN	20
#define IPV6_LEN	40
#define UDP_LEN		8

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* The 32 bits at @offset from the start of a packet's IP header must be @value. */
struct match {
	uint32_t offset;
	uint32_t value;
};

#define MAX_MATCHES	4

static inline bool is_ipv4(const struct in6_addr *addr)
{
	return IN6_IS_ADDR_V4MAPPED(addr);
}

static inline int family_of(const struct in6_addr *addr)
{
	return is_ipv4(addr) ? AF_INET : AF_INET6;
}

static inline unsigned int ip_header_len(const struct in6_addr *addr)
{
	return is_ipv4(addr) ? IPV4_LEN : IPV6_LEN;
}

/* @bytes points to 4 or 16 bytes, depending on @family. */
struct in6_addr address_from(int family, const void *bytes);
struct in6_addr address_of(const union endpoint *endpoint);
union endpoint endpoint_of(const struct in6_addr *addr, uint16_t port);

/* Is this a unicast address, and neither loopback nor link-local? */
bool is_host_address(const struct in6_addr *addr);

/* The traffic class in an IP header of either version */
uint8_t tos_of(const uint8_t *ip);

/* Returns a non-blocking socket bound to @source, or -1 with errno set. */
int socket_from(const struct in6_addr *source, int type, int protocol);

/* Sends one packet with fragmentation forbidden, and ignores the route's cached MTU. */
bool send_unfragmented(int fd, const struct in6_addr *to, uint16_t port, uint8_t tos, uint8_t ttl,
		       const void *data, size_t len);

/* Attaches a socket filter that passes only packets from @peer that satisfy all @matches. */
bool attach_peer_filter(int fd, const struct in6_addr *peer, const struct match *matches,
			size_t count);

/* Waits for @events on @fd. Returns false once @deadline has passed, even if @fd is ready. */
bool poll_until(int fd, short events, uint64_t deadline);

uint32_t random_u32(void);

#endif
