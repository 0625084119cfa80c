// SPDX-License-Identifier: GPL-2.0
/* Devices, their GIDs, and sleeping until one has a completion. */

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "flows.h"

#define GID_TRIES	100
#define GID_PAUSE_US	50000
#define GIDS_SEARCHED	64
#define MAX_EVENTS	1024

/* Few of a long trace's transfers complete between two polls. */
#define MAX_TRANSFER_CQES	8192

struct host *hosts;
static int epoll_fd, timer_fd;
static uint64_t timer_deadline;

/* @namespace may be NULL. Once it is open, a device can be used from any namespace. */
struct host *host_open(const char *namespace, const char *name)
{
	struct ibv_device **list;
	struct host *host;

	for (host = hosts; host; host = host->next)
		if (!strcmp(host->name, name))
			return host;

	host = or_die(calloc(1, sizeof(*host)), "calloc");
	if (namespace)
		netns_enter(namespace);
	list = or_die(ibv_get_device_list(NULL), "ibv_get_device_list");
	for (int i = 0; list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			host->ctx = or_die(ibv_open_device(list[i]), name);
	ibv_free_device_list(list);
	if (namespace)
		netns_leave();
	if (!host->ctx)
		errx(EXIT_TROUBLE, "there is no device %s", name);

	host->name = name;
	host->pd = or_die(ibv_alloc_pd(host->ctx), "ibv_alloc_pd");
	host->next = hosts;
	hosts = host;
	return host;
}

/* A GID appears a moment after its address. */
static int find_gid(struct host *host, const char *address)
{
	union ibv_gid wanted = { .raw = { [10] = 0xff, [11] = 0xff } }, gid;

	if (inet_pton(AF_INET, address, wanted.raw + 12) != 1 &&
	    inet_pton(AF_INET6, address, wanted.raw) != 1)
		errx(EXIT_TROUBLE, "\"%s\" is neither a GID index nor an IP address", address);

	for (int try = 0; try < GID_TRIES; try++) {
		for (int i = 0; i < GIDS_SEARCHED; i++)
			if (!ibv_query_gid(host->ctx, PORT, i, &gid) &&
			    !memcmp(&gid, &wanted, sizeof(gid)))
				return i;
		usleep(GID_PAUSE_US);
	}
	errx(EXIT_TROUBLE, "%s has no GID for %s", host->name, address);
}

void end_open(struct end *end, struct host *host, const char *gid)
{
	char *rest;

	end->host = host;
	end->gid_index = strtol(gid, &rest, 10);
	if (*rest || rest == gid)
		end->gid_index = find_gid(end->host, gid);
	if (ibv_query_gid(end->host->ctx, PORT, end->gid_index, &end->gid) ||
	    !(end->gid.global.subnet_prefix | end->gid.global.interface_id))
		errx(EXIT_TROUBLE, "%s has no GID %s", host->name, gid);
}

static void watch(int fd, void *tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = tag };

	if (fd < 0 || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		err(EXIT_TROUBLE, "epoll_ctl");
}

static struct ibv_mr *register_buffer(const struct host *host, void *buffer, uint32_t size)
{
	return size ? or_die(ibv_reg_mr(host->pd, buffer, size, ACCESS), "ibv_reg_mr") : NULL;
}

/* Nobody reads the data, so all hosts send from one buffer, and receive in another. */
static void register_buffers(void)
{
	size_t largest = 1;
	void *source, *sink;

	for (struct host *host = hosts; host; host = host->next) {
		if (largest < host->source_size)
			largest = host->source_size;
		if (largest < host->sink_size)
			largest = host->sink_size;
	}
	source = or_die(calloc(1, largest), "calloc");
	sink = or_die(calloc(1, largest), "calloc");
	for (struct host *host = hosts; host; host = host->next) {
		host->source = register_buffer(host, source, host->source_size);
		host->sink = register_buffer(host, sink, host->sink_size);
	}
}

static void create_cq(struct host *host)
{
	uint64_t size = 1 + host->cq_size + earlier(host->transfer_cqes, MAX_TRANSFER_CQES);
	struct ibv_comp_channel *channel;

	channel = or_die(ibv_create_comp_channel(host->ctx), "ibv_create_comp_channel");
	host->cq = or_die(ibv_create_cq(host->ctx, size, NULL, channel, 0), "ibv_create_cq");
	watch(channel->fd, host);
	host_arm(host);
}

void host_arm(struct host *host)
{
	if (ibv_req_notify_cq(host->cq, 0))
		errx(EXIT_TROUBLE, "cannot arm the CQ of %s", host->name);
	host->armed = true;
}

void hosts_prepare(bool watch_input)
{
	register_buffers();
	epoll_fd = epoll_create1(0);
	timer_fd = timerfd_create(CLOCK_MONOTONIC, 0);
	watch(timer_fd, &timer_fd);
	if (watch_input)
		watch(STDIN_FILENO, NULL);
	for (struct host *host = hosts; host; host = host->next)
		create_cq(host);
}

/* epoll's own timeout would read the clock, and each reading takes virtual time. */
static void set_timer(uint64_t deadline)
{
	struct itimerspec time = {
		.it_value = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC },
	};

	if (deadline != timer_deadline && timerfd_settime(timer_fd, TFD_TIMER_ABSTIME, &time, NULL))
		err(EXIT_TROUBLE, "timerfd_settime");
	timer_deadline = deadline;
}

static void take_event(struct host *host)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(host->cq->channel, &cq, &context))
		err(EXIT_TROUBLE, "ibv_get_cq_event");
	ibv_ack_cq_events(cq, 1);
	host->armed = false;
}

/*
 * Sleeps until a CQ fires, or until @deadline of CLOCK_MONOTONIC; with 0, not at all. A host
 * whose CQ has fired is no longer armed. Returns true when standard input ends.
 */
bool hosts_wait(uint64_t deadline)
{
	struct epoll_event events[MAX_EVENTS];
	bool ended = false;
	int n;

	if (deadline)
		set_timer(deadline);
	n = epoll_wait(epoll_fd, events, MAX_EVENTS, deadline ? -1 : 0);
	if (n < 0 && errno != EINTR)
		err(EXIT_TROUBLE, "epoll_wait");
	for (int i = 0; i < n; i++) {
		if (!events[i].data.ptr)
			ended = !epoll_ctl(epoll_fd, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
		else if (events[i].data.ptr != &timer_fd)
			take_event(events[i].data.ptr);
	}
	return ended;
}
