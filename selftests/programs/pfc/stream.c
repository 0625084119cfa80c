// SPDX-License-Identifier: GPL-2.0
/*
 * Steady traffic that needs no receiver, and does not catch up after a pause:
 *
 *	stream udp ADDRESS PORT TOS MBPS	ECN-capable if TOS says so
 *	stream frames NETDEV MICROSECONDS COUNT HEX...	COUNT 0 is for ever
 *
 * A stream without end prints an empty line as it begins.
 */

#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NSEC_PER_SEC	1000000000LL
#define PAYLOAD		1400

/* With the Ethernet, IPv4 and UDP headers, the preamble, the FCS and the gap */
#define WIRE_BITS	((PAYLOAD + 66) * 8)

static void wait_for_next_slot(long long interval)
{
	static long long next;
	struct timespec time;
	long long now;

	clock_gettime(CLOCK_MONOTONIC, &time);
	now = time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
	next += interval;
	if (next + 4 * interval < now)
		next = now;
	time.tv_sec = next / NSEC_PER_SEC;
	time.tv_nsec = next % NSEC_PER_SEC;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void announce_start(void)
{
	putchar('\n');
	fflush(stdout);
}

static void send_udp(char **args)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	long long interval = WIRE_BITS * 1000LL / atoi(args[3]);
	static const char payload[PAYLOAD];
	int tos = atoi(args[2]), fd;
	struct addrinfo *to;

	if (getaddrinfo(args[0], args[1], &hints, &to))
		errx(1, "bad address");
	fd = socket(to->ai_family, SOCK_DGRAM, 0);
	if (to->ai_family == AF_INET ? setsockopt(fd, IPPROTO_IP, IP_TOS, &tos, sizeof(tos)) :
	    setsockopt(fd, IPPROTO_IPV6, IPV6_TCLASS, &tos, sizeof(tos)))
		err(1, "socket");

	announce_start();
	for (;;) {
		wait_for_next_slot(interval);
		if (sendto(fd, payload, sizeof(payload), 0, to->ai_addr, to->ai_addrlen) < 0)
			err(1, "sendto");
	}
}

static void send_frame(int fd, const struct sockaddr_ll *to, const char *hex)
{
	unsigned char frame[ETH_FRAME_LEN];
	size_t len = 0;

	while (len < sizeof(frame) && hex[2 * len] &&
	       sscanf(hex + 2 * len, "%2hhx", &frame[len]) == 1)
		len++;
	if (sendto(fd, frame, len, 0, (const struct sockaddr *)to, sizeof(*to)) < 0)
		err(1, "sendto");
}

static void send_frames(char **args)
{
	struct sockaddr_ll to = { .sll_family = AF_PACKET, .sll_ifindex = if_nametoindex(args[0]) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), count = atoi(args[2]);
	char **hex;

	if (!count)
		announce_start();
	do {
		for (hex = args + 3; *hex; hex++) {
			wait_for_next_slot(atoi(args[1]) * 1000LL);
			send_frame(fd, &to, *hex);
		}
	} while (!count || --count);
}

int main(int argc, char **argv)
{
	const struct sched_param urgent = { .sched_priority = 1 };

	/* Without real-time priority, the test's own commands would leave gaps in the stream. */
	if (sched_setscheduler(0, SCHED_FIFO, &urgent))
		warn("sched_setscheduler");

	if (argc == 6 && !strcmp(argv[1], "udp"))
		send_udp(argv + 2);
	else if (argc >= 6 && !strcmp(argv[1], "frames"))
		send_frames(argv + 2);
	else
		errx(2, "bad usage");
	return 0;
}
