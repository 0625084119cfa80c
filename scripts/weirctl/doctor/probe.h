/* SPDX-License-Identifier: GPL-2.0 */
/* Probes: RoCE v2 packets to UDP port 4791, with a traffic class and a hop limit of our choice. */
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

/* Both return false, with errno set, on failure. */
bool prober_open(struct prober *prober, const struct in6_addr *source, const struct in6_addr *peer);
bool probe_send(struct prober *prober, uint8_t tos, uint8_t ttl);
void prober_close(struct prober *prober);

/* Does an ICMP error quote the last probe? @udp has @len quoted bytes, at least a UDP header. */
bool probe_is_quoted(const struct prober *prober, const uint8_t *udp, size_t len);

/* Returns a packet socket that sees @peer's probes before any firewall or driver does, or -1. */
int probe_watch(const struct in6_addr *peer);

/* Returns true if a probe has arrived, and sets *@tos to the traffic class of the last one. */
bool probe_arrived(int watch, uint8_t *tos);

#endif
