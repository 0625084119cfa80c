// SPDX-License-Identifier: GPL-2.0
/* Devices, their GIDs, and sleeping until one has a completion. */

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "flows.h"

#define GID_TRIES	100
#define GID_PAUSE_US	50000
#define GIDS_SEARCHED	64
#define MAX_EVENTS	64

struct host *hosts;
static int epoll_fd;

static struct host *host_open(const char *name)
{
	struct ibv_device **list;
	struct host *host;

	for (host = hosts; host; host = host->next)
		if (!strcmp(host->name, name))
			return host;

	host = or_die(calloc(1, sizeof(*host)), "calloc");
	list = or_die(ibv_get_device_list(NULL), "ibv_get_device_list");
	for (int i = 0; list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			host->ctx = or_die(ibv_open_device(list[i]), name);
	ibv_free_device_list(list);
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

void end_open(struct end *end, const char *device, const char *gid)
{
	char *rest;

	end->host = host_open(device);
	end->gid_index = strtol(gid, &rest, 10);
	if (*rest || rest == gid)
		end->gid_index = find_gid(end->host, gid);
	if (ibv_query_gid(end->host->ctx, PORT, end->gid_index, &end->gid) ||
	    !(end->gid.global.subnet_prefix | end->gid.global.interface_id))
		errx(EXIT_TROUBLE, "%s has no GID %s", device, gid);
}

void hosts_create_cqs(void)
{
	epoll_fd = epoll_create1(0);
	for (struct host *host = hosts; host; host = host->next) {
		struct epoll_event event = { .events = EPOLLIN, .data.ptr = host };
		struct ibv_comp_channel *channel;

		channel = or_die(ibv_create_comp_channel(host->ctx), "ibv_create_comp_channel");
		host->cq = or_die(ibv_create_cq(host->ctx, host->cq_size, NULL, channel, 0),
				  "ibv_create_cq");
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, channel->fd, &event))
			err(EXIT_TROUBLE, "epoll_ctl");
	}
}

/* A host whose CQ has fired is no longer armed. */
void hosts_wait(uint64_t ns)
{
	struct timespec limit = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	struct epoll_event events[MAX_EVENTS];
	int n = epoll_pwait2(epoll_fd, events, MAX_EVENTS, &limit, NULL);

	if (n < 0 && errno != EINTR)
		err(EXIT_TROUBLE, "epoll_pwait2");
	for (int i = 0; i < n; i++) {
		struct host *host = events[i].data.ptr;
		struct ibv_cq *cq;
		void *context;

		if (ibv_get_cq_event(host->cq->channel, &cq, &context))
			err(EXIT_TROUBLE, "ibv_get_cq_event");
		ibv_ack_cq_events(cq, 1);
		host->armed = false;
	}
}
