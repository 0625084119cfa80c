// SPDX-License-Identifier: GPL-2.0
/*
 * weirctl doctor: finds what is wrong, and prints the command that fixes it.
 *
 * The checks are in doctor/. host.c and lossless.c check this host, forwarding.c the
 * paths through it, drops.c its ports' drops, and maxrate.c its dcb. Given a peer,
 * survey.c measures the path and path.c draws the conclusions. If the peer runs a
 * listener, compare.c compares the two hosts' settings. report.c prints the findings.
 */
#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

#include "doctor/drops.h"
#include "doctor/forwarding.h"
#include "doctor/listener.h"
#include "doctor/lossless.h"
#include "doctor/maxrate.h"
#include "doctor/path.h"
#include "doctor/report.h"
#include "dscp.h"

#define DEFAULT_TIMEOUT_MS	120000
#define MAX_TIMEOUT_MS		3600000

static const char usage[] =
	"Usage: weirctl doctor [ PEER ] [ dscp DSCP ]\n"
	"       weirctl doctor listen PEER [ timeout TIME ]\n"
	"\n"
	"Checks this host and, with PEER, the path to it. It changes nothing, and sends\n"
	"only to PEER, which is an IPv4 or IPv6 address. dscp is the one that your\n"
	"programs use; by default, that of the device's default traffic class, or else\n"
	"that of the lossless priority, or else 26.\n"
	"\n"
	"To compare the two ends, first start listen at the other, and name this one.\n"
	"It answers once, on TCP port 4791, and gives up after TIME: 120s by default.\n"
	"\n"
	"The exit status is 0 if nothing was found, and 3 if something was.\n";

/* Consumes the next word if it is an IP address. */
static bool match_peer(struct args *args, struct in6_addr *peer)
{
	const char *word = args_peek(args);
	struct route route;
	struct in_addr v4;

	if (inet_pton(AF_INET, word, &v4) == 1)
		*peer = address_from(AF_INET, &v4);
	else if (inet_pton(AF_INET6, word, peer) != 1)
		return false;

	/* A subnet's broadcast address can be recognised only by a route lookup. */
	if (!is_host_address(peer) ||
	    (!route_get(peer, &route) && route.type != RTN_UNICAST && route.type != RTN_LOCAL))
		errx(EXIT_USAGE, "\"%s\": the peer must be one host, by a routable address", word);
	return args_match(args, word);
}

static void doctor_listen(struct args *args)
{
	uint32_t timeout = DEFAULT_TIMEOUT_MS;
	bool has_peer = false;
	struct in6_addr peer;

	while (args_peek(args)) {
		if (args_match(args, "timeout")) {
			timeout = parse_value(&type_ms, args);
			if (!timeout || timeout > MAX_TIMEOUT_MS)
				args_invalid(args, "must be from 1ms to 3600s");
		} else if (!has_peer && match_peer(args, &peer)) {
			has_peer = true;
		} else {
			args_reject(args);
		}
	}
	if (!has_peer)
		args_missing(args, "the peer's address");

	listener_run(&peer, timeout);
}

/* @peer may be NULL. */
static int run_checks(const struct in6_addr *peer, int dscp)
{
	struct route route = {};
	const char *measured = "";
	struct netdevs netdevs;
	struct rdma_host host;

	host_get(&host);
	if (peer)
		route_get(peer, &route);
	check_host(&host, route.ifindex);

	if (peer)
		measured = check_path(&host, peer, dscp);
	else
		not_checked("path", "The path and the other end: no peer was named.");
	check_ports(&host, dscp, measured);

	netdevs_get(&netdevs);
	check_forwarding(&netdevs);
	check_drops(&netdevs, measured);
	check_maxrate_unit();

	netdevs_free(&netdevs);
	host_free(&host);
	return report_print();
}

static int doctor_examine(struct args *args)
{
	bool has_peer = false;
	struct in6_addr peer;
	int dscp = ANY_DSCP;

	while (args_peek(args)) {
		if (args_match(args, "dscp"))
			dscp = parse_dscp(args);
		else if (!has_peer && match_peer(args, &peer))
			has_peer = true;
		else
			args_reject(args);
	}
	return run_checks(has_peer ? &peer : NULL, dscp);
}

static void doctor_run(struct args *args)
{
	int status = EXIT_SUCCESS;

	if (args_match(args, "listen"))
		doctor_listen(args);
	else
		status = doctor_examine(args);
	texts_free();
	exit(status);
}

const struct object doctor_object = {
	.name		= "doctor",
	.summary	= "what is wrong here or on the way to a peer, and how to mend it",
	.usage		= usage,
	.run		= doctor_run,
};
