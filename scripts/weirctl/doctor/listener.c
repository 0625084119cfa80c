// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "doctor/listener.h"
#include "doctor/probe.h"
#include "doctor/text.h"
#include "output.h"

#define CONNECT_TIME	(2 * SECOND)
#define TALK_TIME	(5 * SECOND)

/* Small TCP segments let the answer through even when the path's MTU is the fault. */
#define SMALL_SEGMENT	256

static int listen_for(const struct in6_addr *peer)
{
	int fd = socket(family_of(peer), SOCK_STREAM | SOCK_NONBLOCK, 0);
	union endpoint local = { .v6 = { family_of(peer), htons(ROCE_PORT) } };
	int on = 1, segment = SMALL_SEGMENT;

	/* The filter keeps every other host from even completing a handshake. */
	if (fd < 0 || !attach_peer_filter(fd, peer, NULL, 0) ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_TCP, TCP_MAXSEG, &segment, sizeof(segment)) ||
	    (!is_ipv4(peer) && setsockopt(fd, SOL_IPV6, IPV6_V6ONLY, &on, sizeof(on))) ||
	    bind(fd, &local.any, sizeof(local)) || listen(fd, 1))
		err(EXIT_REFUSED, "cannot listen on TCP port %d", ROCE_PORT);
	return fd;
}

static const char *describe_local_end(int fd, const struct in6_addr *peer, struct end *end)
{
	union endpoint local;
	socklen_t len = sizeof(local);
	struct route route;
	struct rdma_host host;

	if (getsockname(fd, &local.any, &len))
		return strerror(errno);
	/* The lookup fails if a rule refuses only RoCE. This end then reports no netdev. */
	route_get(peer, &route);
	route.source = address_of(&local);

	host_get(&host);
	end_get(&host, &route, end);
	host_free(&host);
	return NULL;
}

static const char *answer_question(int fd, const struct in6_addr *peer, int watch,
				   uint64_t deadline)
{
	struct answer answer = { .arrival.watched = watch >= 0 };
	const char *error = question_receive(fd, deadline) ?:
			    describe_local_end(fd, peer, &answer.end);

	if (error)
		return error;
	if (watch >= 0)
		answer.arrival.seen = probe_arrived(watch, &answer.arrival.tos);
	return answer_send(fd, deadline, &answer);
}

static bool serve_next(int server, const struct in6_addr *peer, int watch, uint64_t deadline)
{
	int fd = accept4(server, NULL, NULL, SOCK_NONBLOCK);
	const char *error;

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		err(EXIT_REFUSED, "cannot accept a connection");
	if (fd < 0)
		return false;

	error = answer_question(fd, peer, watch, MIN(deadline, now_us() + TALK_TIME));
	if (error)
		warnx("%s: %s", text_address(peer), error);
	close(fd);
	return !error;
}

static void print_event(const char *event, const struct in6_addr *peer)
{
	text_printf("%s: %s\n", text_address(peer), event);
	json_open_object(NULL);
	json_string("peer", text_address(peer));
	json_string("event", event);
	json_close_object();
	output_flush();
}

void listener_run(const struct in6_addr *peer, uint32_t timeout_ms)
{
	uint64_t deadline = now_us() + (uint64_t)timeout_ms * MSEC;
	int watch = probe_watch(peer), server;

	if (watch < 0)
		warn("warning: cannot watch how RoCE packets arrive");
	server = listen_for(peer);
	output_stream();
	print_event("listening", peer);

	do {
		if (!poll_until(server, POLLIN, deadline))
			errx(EXIT_REFUSED, "%s did not ask within %s", text_address(peer),
			     text_quantity(&in_ms, timeout_ms));
	} while (!serve_next(server, peer, watch, deadline));

	print_event("answered", peer);
	close(server);
	if (watch >= 0)
		close(watch);
}

/* Returns 0 or a negative errno. */
static int connect_to(int fd, const struct in6_addr *peer)
{
	union endpoint remote = endpoint_of(peer, ROCE_PORT);
	socklen_t len = sizeof(int);
	int error;

	if (connect(fd, &remote.any, sizeof(remote)) && errno != EINPROGRESS)
		return -errno;
	if (!poll_until(fd, POLLOUT, now_us() + CONNECT_TIME))
		return -ETIMEDOUT;
	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &len) ? -errno : -error;
}

const char *listener_ask(const struct in6_addr *source, const struct in6_addr *peer,
			 struct answer *answer, bool *alive)
{
	int fd = socket_from(source, SOCK_STREAM, 0);
	int error = fd < 0 ? errno : -connect_to(fd, peer);
	uint64_t deadline = now_us() + TALK_TIME;
	const char *why;

	*alive = !error || error == ECONNREFUSED;
	if (error == ECONNREFUSED)
		why = "nothing listens";
	else if (error)
		why = strerror(error);
	else
		why = question_send(fd, deadline) ?: answer_receive(fd, deadline, answer);

	if (fd >= 0)
		close(fd);
	return why;
}
