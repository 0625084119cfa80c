/* SPDX-License-Identifier: GPL-2.0 */
/* RoCE v2 packets to UDP port 4791, with a traffic class and a hop limit of our choice. */
#ifndef WEIRCTL_DOCTOR_PROBE_H
#define WEIRCTL_DOCTOR_PROBE_H

#include "doctor/inet.h"

struct prober {
	int fd;
	struct in6_addr source;
	struct in6_addr peer;
	uint16_t port;		/* the source port */
	uint32_t psn;		/* of the last probe */
};

/* Both fail with errno set. */
bool prober_open(struct prober *prober, const struct in6_addr *source, const struct in6_addr *peer);
bool probe_send(struct prober *prober, uint8_t tos, uint8_t ttl);
void prober_close(struct prober *prober);

/* Is @udp, of which an ICMP error quotes @len bytes and at least its header, the last probe? */
bool probe_is_quoted(const struct prober *prober, const uint8_t *udp, size_t len);

/* A socket that sees the probes of @peer before any firewall or driver does, or -1. */
int probe_watch(const struct in6_addr *peer);

/* Has one come? Then *@tos is what the last one had. */
bool probe_arrived(int watch, uint8_t *tos);

#endif
