// SPDX-License-Identifier: GPL-2.0
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "doctor/icmp.h"

/* ICMPv6 has the same header as ICMP. */
#define ICMP_LEN	sizeof(struct icmphdr)

/* Room for an IP header with options, the ICMP header, and the quoted IP, UDP and BTH headers */
#define MAX_REPLY_LEN	160

/* The unread part of a packet */
struct cursor {
	const uint8_t *data;
	size_t len;
};

static int protocol_of(const struct in6_addr *addr)
{
	return is_ipv4(addr) ? IPPROTO_ICMP : IPPROTO_ICMPV6;
}

void pinger_open(struct pinger *pinger, const struct in6_addr *source, const struct in6_addr *peer)
{
	int on = 1;

	*pinger = (struct pinger){ .peer = *peer, .id = random_u32() };
	pinger->fd = socket_from(source, SOCK_RAW, protocol_of(peer));
	pinger->raw = pinger->fd >= 0;
	if (!pinger->raw)
		pinger->fd = socket_from(source, SOCK_DGRAM, protocol_of(peer));

	if (pinger->fd >= 0 &&
	    setsockopt(pinger->fd, is_ipv4(peer) ? SOL_IP : SOL_IPV6,
		       is_ipv4(peer) ? IP_RECVTOS : IPV6_RECVTCLASS, &on, sizeof(on)))
		err(EXIT_REFUSED, "cannot set up an ICMP socket");
}

void pinger_close(struct pinger *pinger)
{
	if (pinger->fd >= 0)
		close(pinger->fd);
}

/* Returns the next @len bytes, or NULL. */
static const uint8_t *pull_bytes(struct cursor *cursor, size_t len)
{
	if (len > cursor->len)
		return NULL;
	cursor->data += len;
	cursor->len -= len;
	return cursor->data - len;
}

static const uint8_t *pull_ip_header(struct cursor *cursor, bool ipv4)
{
	const uint8_t *ip = pull_bytes(cursor, ipv4 ? IPV4_LEN : IPV6_LEN);
	size_t len;

	if (!ip || ip[0] >> 4 != (ipv4 ? 4 : 6))
		return NULL;
	len = 4 * (ip[0] & 0xf);
	return !ipv4 || (len >= IPV4_LEN && pull_bytes(cursor, len - IPV4_LEN)) ? ip : NULL;
}

static enum reply_type type_of_ipv4(const struct icmphdr *header)
{
	if (header->type == ICMP_ECHOREPLY)
		return REPLY_ECHO;
	if (header->type == ICMP_TIME_EXCEEDED)
		return REPLY_EXPIRED;
	if (header->type != ICMP_DEST_UNREACH)
		return REPLY_NONE;

	switch (header->code) {
	case ICMP_FRAG_NEEDED:
		return REPLY_TOO_BIG;
	case ICMP_PORT_UNREACH:
		return REPLY_NO_PORT;
	case ICMP_NET_ANO:
	case ICMP_HOST_ANO:
	case ICMP_PKT_FILTERED:
		return REPLY_PROHIBITED;
	}
	return REPLY_UNREACHABLE;
}

static enum reply_type type_of_ipv6(const struct icmphdr *header)
{
	switch (header->type) {
	case ICMP6_ECHO_REPLY:
		return REPLY_ECHO;
	case ICMP6_TIME_EXCEEDED:
		return REPLY_EXPIRED;
	case ICMP6_PACKET_TOO_BIG:
		return REPLY_TOO_BIG;
	case ICMP6_DST_UNREACH:
		return header->code == ICMP6_DST_UNREACH_NOPORT ? REPLY_NO_PORT :
		       header->code == ICMP6_DST_UNREACH_ADMIN ? REPLY_PROHIBITED :
								 REPLY_UNREACHABLE;
	}
	return REPLY_NONE;
}

/* A ping socket has an ID of the kernel's choice, and gets only its own replies. */
static bool is_last_ping(const struct pinger *pinger, const uint8_t *bytes)
{
	struct icmphdr header;

	memcpy(&header, bytes, ICMP_LEN);
	return header.un.echo.sequence == htons(pinger->sequence) &&
	       (!pinger->raw || header.un.echo.id == pinger->id);
}

/* Does this ICMP error quote the last probe of @prober or, if @prober is NULL, the last ping? */
static bool read_quote(const struct pinger *pinger, const struct prober *prober,
		       struct cursor *quote, struct reply *reply)
{
	bool ipv4 = is_ipv4(&pinger->peer);
	const uint8_t *ip = pull_ip_header(quote, ipv4);
	struct in6_addr to;
	uint8_t protocol;

	if (!ip || quote->len < UDP_LEN)
		return false;
	protocol = ip[ipv4 ? 9 : 6];
	to = address_from(family_of(&pinger->peer), ip + (ipv4 ? 16 : 24));
	if (!IN6_ARE_ADDR_EQUAL(&to, &pinger->peer))
		return false;

	reply->tos = tos_of(ip);
	if (prober)
		return protocol == IPPROTO_UDP && probe_is_quoted(prober, quote->data, quote->len);
	return protocol == protocol_of(&pinger->peer) && is_last_ping(pinger, quote->data);
}

static bool read_packet(const struct pinger *pinger, const struct prober *prober,
			struct cursor *packet, struct reply *reply)
{
	bool ipv4 = is_ipv4(&pinger->peer);
	struct icmphdr header;
	const uint8_t *bytes;

	if (ipv4 && pinger->raw && !pull_ip_header(packet, true))
		return false;
	bytes = pull_bytes(packet, ICMP_LEN);
	if (!bytes)
		return false;

	memcpy(&header, bytes, ICMP_LEN);
	reply->type = ipv4 ? type_of_ipv4(&header) : type_of_ipv6(&header);
	reply->mtu = ipv4 ? ntohs(header.un.frag.mtu) : ntohl(header.un.gateway);
	if (reply->type == REPLY_ECHO)
		return !prober && IN6_ARE_ADDR_EQUAL(&reply->from, &pinger->peer) &&
		       is_last_ping(pinger, bytes);
	return reply->type != REPLY_NONE && read_quote(pinger, prober, packet, reply);
}

static uint8_t received_tos(struct msghdr *msg)
{
	for (struct cmsghdr *cmsg = CMSG_FIRSTHDR(msg); cmsg; cmsg = CMSG_NXTHDR(msg, cmsg)) {
		int class;

		if (cmsg->cmsg_level == SOL_IP && cmsg->cmsg_type == IP_TOS)
			return *CMSG_DATA(cmsg);
		if (cmsg->cmsg_level == SOL_IPV6 && cmsg->cmsg_type == IPV6_TCLASS) {
			memcpy(&class, CMSG_DATA(cmsg), sizeof(class));
			return class;
		}
	}
	return 0;
}

static bool receive_reply(const struct pinger *pinger, const struct prober *prober,
			  struct reply *reply)
{
	struct cmsghdr control[2];
	uint8_t data[MAX_REPLY_LEN];
	union endpoint from;
	struct iovec iov = { data, sizeof(data) };
	struct msghdr msg = {
		.msg_name = &from, .msg_namelen = sizeof(from), .msg_iov = &iov, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	ssize_t len = recvmsg(pinger->fd, &msg, 0);

	if (len < 0)
		return false;
	*reply = (struct reply){ .from = address_of(&from), .tos = received_tos(&msg) };
	return read_packet(pinger, prober, &(struct cursor){ data, len }, reply);
}

static struct reply await_reply(const struct pinger *pinger, const struct prober *prober,
				uint64_t deadline)
{
	struct reply reply;

	while (poll_until(pinger->fd, POLLIN, deadline))
		if (receive_reply(pinger, prober, &reply))
			return reply;
	return (struct reply){};
}

struct reply ping_once(struct pinger *pinger, uint32_t size, uint8_t tos, uint8_t ttl,
		       uint32_t timeout_us)
{
	struct {
		struct icmphdr header;
		uint8_t zeros[MAX_PING];
	} ping = {};
	struct reply reply;
	uint64_t start;
	uint32_t sum;

	ping.header.type = is_ipv4(&pinger->peer) ? ICMP_ECHO : ICMP6_ECHO_REQUEST;
	ping.header.un.echo.id = pinger->id;
	ping.header.un.echo.sequence = htons(++pinger->sequence);
	/* For IPv6, the kernel replaces this checksum with its own. */
	sum = (ping.header.type << 8) + ntohs(pinger->id) + pinger->sequence;
	sum = (sum & 0xffff) + (sum >> 16);
	ping.header.checksum = htons(~(sum + (sum >> 16)));

	start = now_us();
	if (!send_unfragmented(pinger->fd, &pinger->peer, 0, tos, ttl, &ping,
			       size - ip_header_len(&pinger->peer)))
		return (struct reply){};
	reply = await_reply(pinger, NULL, start + timeout_us);
	reply.rtt = now_us() - start;
	return reply;
}

struct reply await_error(const struct pinger *pinger, const struct prober *prober,
			 uint32_t timeout_us)
{
	return pinger->raw ? await_reply(pinger, prober, now_us() + timeout_us) : (struct reply){};
}
