// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netinet/ip.h>
#include <sys/param.h>

#include "doctor/cm.h"
#include "doctor/listener.h"
#include "doctor/lossless.h"
#include "doctor/survey.h"

#define SMALL_PING	64
#define ATTEMPTS	3
#define MAX_HOPS	30

/* A queue or a busy CPU lengthens some round trips, so distance is judged by the shortest. */
#define RTT_SAMPLES	16

/* Netdev MTUs to try in turn: the smallest that allows each active MTU, and common values */
static const uint32_t candidate_mtus[] = { 2144, 1500, 1280, 1120, 608, 352 };

bool dscp_differs(uint8_t sent, uint8_t seen)
{
	return IPTOS_DSCP(sent) != IPTOS_DSCP(seen);
}

bool ecn_is_lost(uint8_t sent, uint8_t seen)
{
	return IPTOS_ECN(sent) && !IPTOS_ECN(seen);
}

static uint32_t reply_timeout(const struct survey *survey)
{
	return survey->ping.type == REPLY_ECHO ? 300 * MSEC + 2 * survey->ping.rtt : SECOND / 2;
}

static struct reply ping_retrying(struct pinger *pinger, uint32_t size, uint8_t tos, uint8_t ttl,
				  uint32_t time)
{
	struct reply reply = {};

	for (int i = 0; i < ATTEMPTS && reply.type == REPLY_NONE; i++)
		reply = ping_once(pinger, size, tos, ttl, time);
	return reply;
}

/* Pings again, counting replies of @type, for a round trip below @rtt. Stops once it is short. */
static uint32_t least_rtt(struct pinger *pinger, uint8_t ttl, enum reply_type type, uint32_t rtt)
{
	for (int i = 0, lost = 0; i < RTT_SAMPLES && lost < ATTEMPTS && rtt > SHORT_LINK_RTT; i++) {
		struct reply reply = ping_once(pinger, SMALL_PING, 0, ttl, rtt + 10 * MSEC);

		if (reply.type == type)
			rtt = MIN(rtt, reply.rtt);
		else
			lost++;
	}
	return rtt;
}

/*
 * Measures the first link, since the port's PFC acts only there. The path's round trip is
 * an upper bound, so a short path needs no further pings.
 */
static void measure_link(struct survey *survey, struct pinger *pinger)
{
	uint32_t path = survey->ping.type == REPLY_ECHO ? MAX(survey->ping.rtt, 1) : 0;
	struct reply first;

	if (!survey->route.has_gateway || (path && path <= SHORT_LINK_RTT)) {
		survey->link_rtt = path;
		return;
	}
	if (!pinger->raw)
		return;

	first = ping_retrying(pinger, SMALL_PING, 0, 1, reply_timeout(survey));
	if (first.type == REPLY_EXPIRED)
		survey->link_rtt = least_rtt(pinger, 1, REPLY_EXPIRED,
					     MIN(first.rtt, path ?: UINT32_MAX));
}

static uint32_t next_size(uint32_t size, const struct reply *reply)
{
	if (reply->type == REPLY_TOO_BIG && reply->mtu < size && reply->mtu >= SMALL_PING)
		return reply->mtu;
	for (size_t i = 0; i < ARRAY_SIZE(candidate_mtus); i++)
		if (candidate_mtus[i] < size)
			return candidate_mtus[i];
	return 0;
}

/* A link may drop oversized packets silently, so only an echo proves that a size passes. */
static void measure_mtu(struct survey *survey, struct pinger *pinger)
{
	uint32_t size = survey->packet_size;

	for (size_t i = 0; size && i < 2 * ARRAY_SIZE(candidate_mtus); i++) {
		struct reply reply = ping_retrying(pinger, size, 0, FULL_TTL,
						   reply_timeout(survey));

		if (reply.type == REPLY_ECHO) {
			survey->path_mtu = size;
			return;
		}
		if (reply.type == REPLY_TOO_BIG)
			survey->too_big = reply;
		size = next_size(size, &reply);
	}
}

static void survey_by_ping(struct survey *survey, struct pinger *pinger)
{
	survey->ping = ping_retrying(pinger, SMALL_PING, 0, FULL_TTL, SECOND);
	if (survey->ping.type == REPLY_ECHO) {
		survey->ping.rtt = least_rtt(pinger, FULL_TTL, REPLY_ECHO, survey->ping.rtt);
		survey->marked = ping_retrying(pinger, SMALL_PING, survey->tos, FULL_TTL,
					       reply_timeout(survey));
		measure_mtu(survey, pinger);
	}
	if (survey->here.qos.pfc)
		measure_link(survey, pinger);
}

/* Sends a probe. If an ICMP error quotes it, records any change to its DSCP or ECN bits. */
static struct reply probe_and_wait(struct survey *survey, struct pinger *pinger,
				   struct prober *prober, uint8_t ttl)
{
	struct reply reply;

	if (!probe_send(prober, survey->tos, ttl)) {
		survey->probe_error = errno;
		return (struct reply){};
	}

	reply = await_error(pinger, prober, reply_timeout(survey));
	if (reply.type == REPLY_NONE)
		return reply;
	if (!survey->dscp_changed.type && dscp_differs(survey->tos, reply.tos))
		survey->dscp_changed = reply;
	if (!survey->ecn_cleared.type && ecn_is_lost(survey->tos, reply.tos))
		survey->ecn_cleared = reply;
	if (reply.type != REPLY_EXPIRED)
		survey->refusal = reply;
	return reply;
}

/* Neither the peer nor some routers send an error, so two silent hops in a row end the trace. */
static void trace_route(struct survey *survey, struct pinger *pinger, struct prober *prober)
{
	for (int ttl = 1, silent = 0; ttl <= MAX_HOPS && silent < 2 && !survey->refusal.type; ttl++)
		silent = probe_and_wait(survey, pinger, prober, ttl).type ? 0 : silent + 1;
}

static void survey_by_probe(struct survey *survey, struct pinger *pinger)
{
	struct prober prober;

	if (prober_open(&prober, &survey->route.source, &survey->peer)) {
		if (pinger->raw && survey->route.has_gateway)
			trace_route(survey, pinger, &prober);
		probe_and_wait(survey, pinger, &prober, FULL_TTL);
		/* Send more probes for the listener to see, in case some are lost. */
		for (int i = 1; i < ATTEMPTS; i++)
			probe_send(&prober, survey->tos, FULL_TTL);
	} else {
		survey->probe_error = errno;
	}
	prober_close(&prober);
}

void survey_run(struct survey *survey)
{
	const struct in6_addr *source = &survey->route.source;
	struct pinger pinger;

	pinger_open(&pinger, source, &survey->peer);
	survey->may_ping = pinger.fd >= 0;
	if (survey->may_ping)
		survey_by_ping(survey, &pinger);
	survey_by_probe(survey, &pinger);
	pinger_close(&pinger);

	survey->cm = *survey->here.dev ? cm_ask(source, &survey->peer) : -ENODEV;
	survey->no_answer = listener_ask(source, &survey->peer, &survey->answer,
					 &survey->tcp_alive);
}
