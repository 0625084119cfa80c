// SPDX-License-Identifier: GPL-2.0
/*
 * VERBS_CONNECTIONS connections through RDMA CM, one after another, from the
 * namespace VERBS_NS_A to VERBS_NS_B. The GIDs must be IPv4 addresses.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <rdma/rdma_cma.h>

#include "pair.h"

#define SERVICE		7471
#define RESOLVE_MS	10000

/* librdmacm opens the devices for itself, so it needs objects of its own. */
struct side {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	u64 word;
};

static struct side client, server;

/* An id belongs to the namespace in which it is made. */
static void enter_namespace(const char *variable)
{
	char path[128];
	int fd;

	expect(getenv(variable));
	snprintf(path, sizeof(path), "/run/netns/%s", getenv(variable));
	fd = open(path, O_RDONLY);
	expect(fd >= 0 && !setns(fd, CLONE_NEWNET));
	close(fd);
}

static struct sockaddr_in address_of(const struct end *end, u16 port)
{
	struct sockaddr_in addr = { .sin_family = AF_INET, .sin_port = htons(port) };

	memcpy(&addr.sin_addr, end->gid.raw + 12, sizeof(addr.sin_addr));
	return addr;
}

static struct rdma_cm_id *await_event(struct side *side, enum rdma_cm_event_type type)
{
	struct pollfd pollfd = { .fd = side->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event, copy;

	if (poll(&pollfd, 1, 1000 * env_long("VERBS_DEADLINE", 30)) != 1)
		fail("gave up waiting for %s", rdma_event_str(type));
	expect_eq(rdma_get_cm_event(side->channel, &event), 0);
	copy = *event;
	rdma_ack_cm_event(event);
	if (copy.event != type)
		fail("%s with status %d, expected %s", rdma_event_str(copy.event),
		     copy.status, rdma_event_str(type));
	return copy.id;
}

static void create_qp(struct side *side)
{
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1 } };

	if (!side->cq) {
		side->cq = ibv_create_cq(side->id->verbs, 4, NULL, NULL, 0);
		expect(side->cq);
	}
	init.send_cq = side->cq;
	init.recv_cq = side->cq;
	expect_eq(rdma_create_qp(side->id, NULL, &init), 0);
	if (!side->mr) {
		side->mr = ibv_reg_mr(side->id->pd, &side->word,
				      sizeof(side->word), ACCESS_ALL);
		expect(side->mr);
	}
}

static void establish_connection(void)
{
	struct sockaddr_in to = address_of(&rsp, SERVICE);
	struct rdma_conn_param param = { .retry_count = 7 };

	expect_eq(rdma_create_id(client.channel, &client.id, NULL, RDMA_PS_TCP), 0);
	expect_eq(rdma_resolve_addr(client.id, NULL, (void *)&to, RESOLVE_MS), 0);
	await_event(&client, RDMA_CM_EVENT_ADDR_RESOLVED);
	expect_eq(rdma_resolve_route(client.id, RESOLVE_MS), 0);
	await_event(&client, RDMA_CM_EVENT_ROUTE_RESOLVED);
	create_qp(&client);
	expect_eq(rdma_connect(client.id, &param), 0);

	server.id = await_event(&server, RDMA_CM_EVENT_CONNECT_REQUEST);
	create_qp(&server);
	expect_eq(rdma_accept(server.id, &param), 0);
	await_event(&client, RDMA_CM_EVENT_ESTABLISHED);
	await_event(&server, RDMA_CM_EVENT_ESTABLISHED);
}

static void write_word(u64 word)
{
	struct ibv_sge sge = { (uintptr_t)&client.word, sizeof(word), client.mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)&server.word, server.mr->rkey },
	};

	client.word = word;
	expect_eq(ibv_post_send(client.id->qp, &wr, &bad), 0);
	expect_eq(next_completion(client.cq).status, IBV_WC_SUCCESS);
	expect_eq(server.word, word);
}

static void disconnect_sides(struct side *first, struct side *second)
{
	expect_eq(rdma_disconnect(first->id), 0);
	await_event(second, RDMA_CM_EVENT_DISCONNECTED);
	expect_eq(rdma_disconnect(second->id), 0);
	await_event(first, RDMA_CM_EVENT_DISCONNECTED);
	rdma_destroy_qp(first->id);
	rdma_destroy_qp(second->id);
	expect_eq(rdma_destroy_id(first->id), 0);
	expect_eq(rdma_destroy_id(second->id), 0);
}

static void one_after_another(long unused)
{
	struct sockaddr_in from = address_of(&req, 0), to = address_of(&rsp, SERVICE);
	long count = env_long("VERBS_CONNECTIONS", 100);
	struct rdma_cm_id *listener, *anchor;

	client.channel = rdma_create_event_channel();
	server.channel = rdma_create_event_channel();
	expect(client.channel && server.channel);
	enter_namespace("VERBS_NS_B");
	expect_eq(rdma_create_id(server.channel, &listener, NULL, RDMA_PS_TCP), 0);
	expect_eq(rdma_bind_addr(listener, (void *)&to), 0);
	expect_eq(rdma_listen(listener, 1), 0);

	/* librdmacm frees a device's PD with its last id. */
	enter_namespace("VERBS_NS_A");
	expect_eq(rdma_create_id(client.channel, &anchor, NULL, RDMA_PS_TCP), 0);
	expect_eq(rdma_bind_addr(anchor, (void *)&from), 0);

	for (long i = 1; i <= count; i++) {
		step("connection %ld", i);
		establish_connection();
		write_word(i);
		disconnect_sides(i % 2 ? &client : &server, i % 2 ? &server : &client);
	}
}

const struct test_case cases[] = {
	{ "one_after_another", one_after_another },
	{}
};
