/* SPDX-License-Identifier: GPL-2.0 */
/* Pings, and the ICMP errors that pings and probes bring. */
#ifndef WEIRCTL_DOCTOR_ICMP_H
#define WEIRCTL_DOCTOR_ICMP_H

#include "doctor/probe.h"

#define FULL_TTL	64

/* The largest packet that a ping may be */
#define MAX_PING	4352

struct pinger {
	int fd;			/* -1 if this user may not even ping */
	bool raw;		/* else no error is seen */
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
	uint8_t tos;		/* the echo's own; for an error, what our packet had there */
	uint32_t mtu;
	uint32_t rtt;		/* of a ping, in us */
};

void pinger_open(struct pinger *pinger, const struct in6_addr *source, const struct in6_addr *peer);
void pinger_close(struct pinger *pinger);

/* @size is that of the whole IP packet. Both wait for @patience us at most. */
struct reply ping_once(struct pinger *pinger, uint32_t size, uint8_t tos, uint8_t ttl,
		       uint32_t patience);
struct reply await_error(const struct pinger *pinger, const struct prober *prober,
			 uint32_t patience);

#endif
