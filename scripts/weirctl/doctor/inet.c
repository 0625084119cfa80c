// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/filter.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "doctor/inet.h"

/* The offset of the source address in an IP header */
#define IPV4_SOURCE	12
#define IPV6_SOURCE	8

struct in6_addr address_from(int family, const void *bytes)
{
	struct in6_addr addr = { .s6_addr = { [10] = 0xff, 0xff } };

	if (family == AF_INET)
		memcpy(&addr.s6_addr32[3], bytes, sizeof(struct in_addr));
	else
		memcpy(&addr, bytes, sizeof(addr));
	return addr;
}

struct in6_addr address_of(const union endpoint *endpoint)
{
	if (endpoint->any.sa_family == AF_INET)
		return address_from(AF_INET, &endpoint->v4.sin_addr);
	return endpoint->v6.sin6_addr;
}

union endpoint endpoint_of(const struct in6_addr *addr, uint16_t port)
{
	union endpoint endpoint = { .v6 = { family_of(addr), htons(port) } };

	if (is_ipv4(addr))
		endpoint.v4.sin_addr.s_addr = addr->s6_addr32[3];
	else
		endpoint.v6.sin6_addr = *addr;
	return endpoint;
}

bool is_host_address(const struct in6_addr *addr)
{
	const uint8_t *v4 = &addr->s6_addr[12];

	if (is_ipv4(addr))
		return v4[0] && v4[0] != IN_LOOPBACKNET && !(v4[0] == 169 && v4[1] == 254) &&
		       !IN_MULTICAST(ntohl(addr->s6_addr32[3])) &&
		       addr->s6_addr32[3] != INADDR_BROADCAST;
	return !IN6_IS_ADDR_UNSPECIFIED(addr) && !IN6_IS_ADDR_LOOPBACK(addr) &&
	       !IN6_IS_ADDR_LINKLOCAL(addr) && !IN6_IS_ADDR_MULTICAST(addr);
}

uint8_t tos_of(const uint8_t *ip)
{
	return ip[0] >> 4 == 4 ? ip[1] : ip[0] << 4 | ip[1] >> 4;
}

int socket_from(const struct in6_addr *source, int type, int protocol)
{
	int fd = socket(family_of(source), type | SOCK_NONBLOCK, protocol), error;
	union endpoint local = endpoint_of(source, 0);

	if (fd < 0 || !bind(fd, &local.any, sizeof(local)))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

static bool set_option(int fd, const struct in6_addr *addr, int ipv4, int ipv6, int value)
{
	return !setsockopt(fd, is_ipv4(addr) ? SOL_IP : SOL_IPV6, is_ipv4(addr) ? ipv4 : ipv6,
			   &value, sizeof(value));
}

bool send_unfragmented(int fd, const struct in6_addr *to, uint16_t port, uint8_t tos, uint8_t ttl,
		       const void *data, size_t len)
{
	union endpoint remote = endpoint_of(to, port);

	return set_option(fd, to, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_PROBE) &&
	       (is_ipv4(to) || set_option(fd, to, 0, IPV6_DONTFRAG, 1)) &&
	       set_option(fd, to, IP_TOS, IPV6_TCLASS, tos) &&
	       set_option(fd, to, IP_TTL, IPV6_UNICAST_HOPS, ttl) &&
	       sendto(fd, data, len, 0, &remote.any, sizeof(remote)) >= 0;
}

static void add_match(struct sock_fprog *program, uint32_t offset, uint32_t value)
{
	const struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_NET_OFF + offset),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};

	memcpy(program->filter + program->len, code, sizeof(code));
	program->len += ARRAY_SIZE(code);
}

bool attach_peer_filter(int fd, const struct in6_addr *peer, const struct match *matches,
			size_t count)
{
	struct sock_filter code[3 * (ARRAY_SIZE(peer->s6_addr32) + MAX_MATCHES) + 1];
	struct sock_fprog program = { .filter = code };

	if (is_ipv4(peer))
		add_match(&program, IPV4_SOURCE, ntohl(peer->s6_addr32[3]));
	else
		for (size_t i = 0; i < ARRAY_SIZE(peer->s6_addr32); i++)
			add_match(&program, IPV6_SOURCE + 4 * i, ntohl(peer->s6_addr32[i]));
	for (size_t i = 0; i < count; i++)
		add_match(&program, matches[i].offset, matches[i].value);
	code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, UINT32_MAX);

	return !setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
}

bool poll_until(int fd, short events, uint64_t deadline)
{
	struct pollfd wanted = { fd, events };

	for (uint64_t time = now_us(); time < deadline; time = now_us()) {
		int ready = poll(&wanted, 1, (deadline - time + MSEC - 1) / MSEC);

		if (ready > 0)
			return true;
		if (ready < 0 && errno != EINTR)
			err(EXIT_REFUSED, "poll");
	}
	return false;
}

/* The value only tells one run's packets from another's, so do not wait for entropy. */
uint32_t random_u32(void)
{
	uint32_t value;

	if (getrandom(&value, sizeof(value), GRND_NONBLOCK) != sizeof(value))
		value = now_us() ^ getpid();
	return value;
}
