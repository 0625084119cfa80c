/* SPDX-License-Identifier: GPL-2.0 */
/* Sends pings, and receives their echoes and the ICMP errors that pings and RoCE probes cause. */
#ifndef WEIRCTL_DOCTOR_ICMP_H
#define WEIRCTL_DOCTOR_ICMP_H

#include "doctor/probe.h"

#define FULL_TTL	64

/* The largest size of a ping, in bytes */
#define MAX_PING	4352

struct pinger {
	int fd;			/* -1 if this user may not even ping */
	bool raw;		/* only a raw socket receives ICMP errors */
	struct in6_addr peer;
	uint16_t id;
	uint16_t sequence;
};

enum reply_type {
	REPLY_NONE,
	REPLY_ECHO,
	REPLY_EXPIRED,
	REPLY_TOO_BIG,
	REPLY_NO_PORT,
	REPLY_PROHIBITED,
	REPLY_UNREACHABLE,
};

struct reply {
	enum reply_type type;
	struct in6_addr from;
	uint8_t tos;		/* of the echo; for an error, of the packet that it quotes */
	uint32_t mtu;
	uint32_t rtt;		/* of a ping, in us */
};

void pinger_open(struct pinger *pinger, const struct in6_addr *source, const struct in6_addr *peer);
void pinger_close(struct pinger *pinger);

/* @size includes the IP header. Both functions wait for at most @timeout_us. */
struct reply ping_once(struct pinger *pinger, uint32_t size, uint8_t tos, uint8_t ttl,
		       uint32_t timeout_us);
struct reply await_error(const struct pinger *pinger, const struct prober *prober,
			 uint32_t timeout_us);

#endif
