// SPDX-License-Identifier: GPL-2.0
/*
 * Tests the path with an RDMA CM lookup of the datagram service on port 0, which cannot
 * exist. If the peer's refusal arrives, then packets have passed both drivers and every
 * firewall, as real traffic must.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <rdma/rdma_user_cm.h>
#include <string.h>
#include <unistd.h>

#include "doctor/cm.h"

/* The kernel retries only after four seconds, so doctor makes its own, shorter attempts. */
#define ATTEMPTS	3
#define ATTEMPT_TIME	SECOND

/* Values of the kernel's enum rdma_cm_event_type */
enum {
	EVENT_ADDR_RESOLVED	= 0,
	EVENT_ROUTE_RESOLVED	= 2,
	EVENT_UNREACHABLE	= 7,
};

static int ucm_command(int fd, uint32_t cmd, const void *in, uint16_t in_size, uint16_t out_size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char body[sizeof(struct rdma_ucm_connect)];
	} message = { { cmd, in_size, out_size } };

	memcpy(message.body, in, in_size);
	return write(fd, &message, sizeof(message.header) + in_size) < 0 ? -errno : 0;
}

/* A negative status in an event is the local kernel's errno; a positive status is from the peer. */
static int await_event(int fd, uint32_t wanted, uint64_t deadline)
{
	struct rdma_ucm_event_resp event = {};
	struct rdma_ucm_get_event get = { (uintptr_t)&event };
	int ret;

	if (!poll_until(fd, POLLIN, deadline))
		return -ETIMEDOUT;
	ret = ucm_command(fd, RDMA_USER_CM_CMD_GET_EVENT, &get, sizeof(get), sizeof(event));
	if (ret || (int)event.status < 0)
		return ret ?: (int)event.status;
	return event.event == wanted ? 0 : -EPROTO;
}

static int cm_ask_once(int fd, const struct in6_addr *source, const struct in6_addr *peer)
{
	struct rdma_ucm_create_id_resp made = {};
	/* Without a uid there are no events. */
	struct rdma_ucm_create_id create = {
		.uid = 1, .response = (uintptr_t)&made, .ps = RDMA_PS_UDP
	};
	int ret = ucm_command(fd, RDMA_USER_CM_CMD_CREATE_ID, &create, sizeof(create),
			      sizeof(made));
	struct rdma_ucm_resolve_ip addresses = {
		endpoint_of(source, 0).v6, endpoint_of(peer, 0).v6, made.id, ATTEMPT_TIME / MSEC
	};
	struct rdma_ucm_resolve_route route = { made.id, ATTEMPT_TIME / MSEC };
	struct rdma_ucm_connect request = { .conn_param.valid = 1, .id = made.id };
	uint64_t deadline = now_us() + ATTEMPT_TIME;

	return ret ?:
	       ucm_command(fd, RDMA_USER_CM_CMD_RESOLVE_IP, &addresses, sizeof(addresses), 0) ?:
	       await_event(fd, EVENT_ADDR_RESOLVED, deadline) ?:
	       ucm_command(fd, RDMA_USER_CM_CMD_RESOLVE_ROUTE, &route, sizeof(route), 0) ?:
	       await_event(fd, EVENT_ROUTE_RESOLVED, deadline) ?:
	       ucm_command(fd, RDMA_USER_CM_CMD_CONNECT, &request, sizeof(request), 0) ?:
	       await_event(fd, EVENT_UNREACHABLE, now_us() + ATTEMPT_TIME);
}

int cm_ask(const struct in6_addr *source, const struct in6_addr *peer)
{
	int ret = -ETIMEDOUT;

	for (int i = 0; i < ATTEMPTS && ret == -ETIMEDOUT; i++) {
		int fd = open(CM_DEVICE, O_RDWR | O_NONBLOCK);

		if (fd < 0)
			return -errno;
		ret = cm_ask_once(fd, source, peer);
		close(fd);
	}
	return ret;
}
