// SPDX-License-Identifier: GPL-2.0
/*
 * The wire format between doctor and its listener. A question is a bare header, and an
 * answer has a fixed size, so no length from the network is ever used. Numbers are
 * big-endian. Any change to the format needs a new version.
 */
#include <assert.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "doctor/message.h"
#include "doctor/text.h"

#define MAGIC		"weirdr"
#define VERSION		1

#define MALFORMED	"its message is malformed"

enum type {
	QUESTION = 1,
	ANSWER,
};

enum flag {
	HAS_GATEWAY	= BIT(0),
	HAS_DCB		= BIT(1),
	IS_SWDCB	= BIT(2),
	BOUNDARY	= BIT(3),
	MORE_ADDRESSES	= BIT(4),
	WATCHED		= BIT(5),
	SEEN		= BIT(6),
	ALL_FLAGS	= BIT(7) - 1,
};

struct header {
	char magic[sizeof(MAGIC) - 1];
	uint8_t version;
	uint8_t type;
};

struct wire_address {
	uint8_t addr[sizeof(struct in6_addr)];
	uint8_t prefix_len;
	uint8_t on_path;
	char netdev[IF_NAMESIZE];
};

struct wire_answer {
	uint8_t flags;
	uint8_t tos;
	uint8_t rp_prios;
	uint8_t np_prios;
	uint32_t mtu;
	uint32_t speed;
	uint8_t pfc;
	uint8_t other_prio;
	uint16_t nr_addresses;
	uint8_t dscp_prio[NR_DSCPS];
	char dev[RDMA_NAME_SIZE];
	char netdev[IF_NAMESIZE];
	char qos_netdev[IF_NAMESIZE];
	struct wire_address address[MAX_ADDRESSES];
};

static_assert(sizeof(struct wire_answer) == 2352, "the format has no padding");

static const char *transfer_all(int fd, short direction, void *data, size_t size, uint64_t deadline)
{
	for (char *next = data; size;) {
		ssize_t len;

		if (!poll_until(fd, direction, deadline))
			return "it took too long";
		len = direction == POLLIN ? recv(fd, next, size, 0) :
					    send(fd, next, size, MSG_NOSIGNAL);
		if (!len)
			return "it hung up";
		if (len < 0 && errno != EAGAIN)
			return strerror(errno);
		if (len > 0) {
			next += len;
			size -= len;
		}
	}
	return NULL;
}

static const char *header_send(int fd, enum type type, uint64_t deadline)
{
	struct header header = { .version = VERSION, .type = type };

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	return transfer_all(fd, POLLOUT, &header, sizeof(header), deadline);
}

static const char *header_receive(int fd, enum type type, uint64_t deadline)
{
	struct header header;
	const char *error = transfer_all(fd, POLLIN, &header, sizeof(header), deadline);

	if (error)
		return error;
	if (memcmp(header.magic, MAGIC, sizeof(header.magic)) || header.type != type)
		return "it is not weirctl doctor";
	if (header.version == VERSION)
		return NULL;

	/* Send our version back, so that the client can report the mismatch too. */
	if (type == QUESTION)
		header_send(fd, ANSWER, deadline);
	return "it has another version of weirctl";
}

const char *question_send(int fd, uint64_t deadline)
{
	return header_send(fd, QUESTION, deadline);
}

const char *question_receive(int fd, uint64_t deadline)
{
	return header_receive(fd, QUESTION, deadline);
}

/* A name that the other end would refuse is sent as "NAME", for the user to fill in. */
static void put_name(char *to, size_t size, const char *name)
{
	snprintf(to, size, "%s", !*name || is_plain_name(name) ? name : "NAME");
}

/* These names end up in commands that root may paste, so only plain names are accepted. */
static bool get_name(char *to, size_t size, const char *name)
{
	if (!memchr(name, '\0', size) || (*name && !is_plain_name(name)))
		return false;
	memcpy(to, name, size);
	return true;
}

static uint8_t flags_of(const struct answer *answer)
{
	const struct end *end = &answer->end;

	return end->has_gateway * HAS_GATEWAY | end->more_addresses * MORE_ADDRESSES |
	       end->qos.has_dcb * HAS_DCB | end->qos.is_swdcb * IS_SWDCB |
	       end->qos.boundary * BOUNDARY |
	       answer->arrival.watched * WATCHED | answer->arrival.seen * SEEN;
}

const char *answer_send(int fd, uint64_t deadline, const struct answer *answer)
{
	const struct end *end = &answer->end;
	struct wire_answer wire = {
		.flags		= flags_of(answer),
		.tos		= answer->arrival.tos,
		.rp_prios	= end->dcqcn.rp_prios,
		.np_prios	= end->dcqcn.np_prios,
		.mtu		= htonl(end->mtu),
		.speed		= htonl(end->qos.speed),
		.pfc		= end->qos.pfc,
		.other_prio	= end->qos.mapping.otherwise,
		.nr_addresses	= htons(end->nr_addresses),
	};

	memcpy(wire.dscp_prio, end->qos.mapping.by_dscp, NR_DSCPS);
	put_name(wire.dev, sizeof(wire.dev), end->dev);
	put_name(wire.netdev, sizeof(wire.netdev), end->netdev);
	put_name(wire.qos_netdev, sizeof(wire.qos_netdev), end->qos.netdev);
	for (size_t i = 0; i < end->nr_addresses; i++) {
		struct wire_address *to = &wire.address[i];

		memcpy(to->addr, &end->address[i].addr, sizeof(to->addr));
		to->prefix_len = end->address[i].prefix_len;
		to->on_path = end->address[i].on_path;
		put_name(to->netdev, sizeof(to->netdev), end->address[i].netdev);
	}
	return header_send(fd, ANSWER, deadline) ?:
	       transfer_all(fd, POLLOUT, &wire, sizeof(wire), deadline);
}

static bool get_qos(const struct wire_answer *wire, struct qos *qos)
{
	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (wire->dscp_prio[dscp] >= NR_PRIOS && wire->dscp_prio[dscp] != UNMAPPED)
			return false;

	memcpy(qos->mapping.by_dscp, wire->dscp_prio, NR_DSCPS);
	qos->mapping.otherwise = wire->other_prio;
	qos->has_dcb = wire->flags & HAS_DCB;
	qos->is_swdcb = wire->flags & IS_SWDCB;
	qos->boundary = wire->flags & BOUNDARY;
	qos->pfc = wire->pfc;
	qos->speed = ntohl(wire->speed);
	return wire->other_prio < NR_PRIOS &&
	       get_name(qos->netdev, sizeof(qos->netdev), wire->qos_netdev);
}

static bool get_address(const struct wire_address *wire, struct address *address)
{
	address->addr = address_from(AF_INET6, wire->addr);
	address->prefix_len = wire->prefix_len;
	address->on_path = wire->on_path;
	return is_host_address(&address->addr) && wire->on_path <= 1 && wire->prefix_len <= 128 &&
	       (!is_ipv4(&address->addr) || wire->prefix_len >= 96) &&
	       get_name(address->netdev, sizeof(address->netdev), wire->netdev);
}

static bool get_end(const struct wire_answer *wire, struct end *end)
{
	end->has_gateway = wire->flags & HAS_GATEWAY;
	end->more_addresses = wire->flags & MORE_ADDRESSES;
	end->mtu = ntohl(wire->mtu);
	end->dcqcn = (struct dcqcn){ wire->rp_prios, wire->np_prios };
	end->nr_addresses = ntohs(wire->nr_addresses);
	if (end->nr_addresses > MAX_ADDRESSES || (end->mtu && end->mtu < ETH_MIN_MTU))
		return false;

	for (size_t i = 0; i < end->nr_addresses; i++)
		if (!get_address(&wire->address[i], &end->address[i]))
			return false;
	return get_name(end->dev, sizeof(end->dev), wire->dev) &&
	       get_name(end->netdev, sizeof(end->netdev), wire->netdev) &&
	       get_qos(wire, &end->qos);
}

const char *answer_receive(int fd, uint64_t deadline, struct answer *answer)
{
	struct wire_answer wire;
	const char *error;

	error = header_receive(fd, ANSWER, deadline) ?:
		transfer_all(fd, POLLIN, &wire, sizeof(wire), deadline);
	if (error)
		return error;

	*answer = (struct answer){
		.arrival = { wire.flags & WATCHED, wire.flags & SEEN, wire.tos },
	};
	return wire.flags & ~ALL_FLAGS || !get_end(&wire, &answer->end) ? MALFORMED : NULL;
}
