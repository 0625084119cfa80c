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

/* A queue or a busy CPU makes some round trips long, but only distance makes all so. */
#define RTT_SAMPLES	16

/* What the netdev's MTU could be lowered to: the least for each active MTU, and usual ones */
static const uint32_t rungs[] = { 2144, 1500, 1280, 1120, 608, 352 };

bool dscp_differs(uint8_t sent, uint8_t seen)
{
	return IPTOS_DSCP(sent) != IPTOS_DSCP(seen);
}

bool ecn_is_lost(uint8_t sent, uint8_t seen)
{
	return IPTOS_ECN(sent) && !IPTOS_ECN(seen);
}

static uint32_t patience(const struct survey *survey)
{
	return survey->ping.type == REPLY_ECHO ? 300 * MSEC + 2 * survey->ping.rtt : SECOND / 2;
}

static struct reply ping(struct pinger *pinger, uint32_t size, uint8_t tos, uint8_t ttl,
			 uint32_t time)
{
	struct reply reply = {};

	for (int i = 0; i < ATTEMPTS && reply.type == REPLY_NONE; i++)
		reply = ping_once(pinger, size, tos, ttl, time);
	return reply;
}

/* Tries to better @rtt with replies of @type, until it is too short to matter. */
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

/* PFC works on the first link only, which is no longer than the whole path. */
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

	first = ping(pinger, SMALL_PING, 0, 1, patience(survey));
	if (first.type == REPLY_EXPIRED)
		survey->link_rtt = least_rtt(pinger, 1, REPLY_EXPIRED,
					     MIN(first.rtt, path ?: UINT32_MAX));
}

static uint32_t next_size(uint32_t size, const struct reply *reply)
{
	if (reply->type == REPLY_TOO_BIG && reply->mtu < size && reply->mtu >= SMALL_PING)
		return reply->mtu;
	for (size_t i = 0; i < ARRAY_SIZE(rungs); i++)
		if (rungs[i] < size)
			return rungs[i];
	return 0;
}

/* A link may drop what is too big and say nothing, so only an echo is believed. */
static void measure_mtu(struct survey *survey, struct pinger *pinger)
{
	uint32_t size = survey->packet_size;

	for (size_t i = 0; size && i < 2 * ARRAY_SIZE(rungs); i++) {
		struct reply reply = ping(pinger, size, 0, FULL_TTL, patience(survey));

		if (reply.type == REPLY_ECHO) {
			survey->passes = size;
			return;
		}
		if (reply.type == REPLY_TOO_BIG)
			survey->too_big = reply;
		size = next_size(size, &reply);
	}
}

static void use_pings(struct survey *survey, struct pinger *pinger)
{
	survey->ping = ping(pinger, SMALL_PING, 0, FULL_TTL, SECOND);
	if (survey->ping.type == REPLY_ECHO) {
		survey->ping.rtt = least_rtt(pinger, FULL_TTL, REPLY_ECHO, survey->ping.rtt);
		survey->marked = ping(pinger, SMALL_PING, survey->tos, FULL_TTL, patience(survey));
		measure_mtu(survey, pinger);
	}
	if (survey->here.qos.pfc)
		measure_link(survey, pinger);
}

/* Sends a probe, and notes what the header quoted in an error gives away. */
static struct reply probe(struct survey *survey, struct pinger *pinger, struct prober *prober,
			  uint8_t ttl)
{
	struct reply reply;

	if (!probe_send(prober, survey->tos, ttl)) {
		survey->probe_error = errno;
		return (struct reply){};
	}

	reply = await_error(pinger, prober, patience(survey));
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

/* A peer is as silent as a router that sends no errors, so two silences end the trace. */
static void trace(struct survey *survey, struct pinger *pinger, struct prober *prober)
{
	for (int ttl = 1, silent = 0; ttl <= MAX_HOPS && silent < 2 && !survey->refusal.type; ttl++)
		silent = probe(survey, pinger, prober, ttl).type ? 0 : silent + 1;
}

static void use_probes(struct survey *survey, struct pinger *pinger)
{
	struct prober prober;

	if (prober_open(&prober, &survey->route.source, &survey->peer)) {
		if (pinger->raw && survey->route.has_gateway)
			trace(survey, pinger, &prober);
		probe(survey, pinger, &prober, FULL_TTL);
		/* For the listener, in case some are lost */
		for (int i = 1; i < ATTEMPTS; i++)
			probe_send(&prober, survey->tos, FULL_TTL);
	} else {
		survey->probe_error = errno;
	}
	prober_close(&prober);
}

void survey_take(struct survey *survey)
{
	const struct in6_addr *source = &survey->route.source;
	struct pinger pinger;

	pinger_open(&pinger, source, &survey->peer);
	survey->may_ping = pinger.fd >= 0;
	if (survey->may_ping)
		use_pings(survey, &pinger);
	use_probes(survey, &pinger);
	pinger_close(&pinger);

	survey->cm = *survey->here.dev ? cm_ask(source, &survey->peer) : -ENODEV;
	survey->no_answer = listener_ask(source, &survey->peer, &survey->answer,
					 &survey->tcp_alive);
}
