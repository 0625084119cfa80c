// SPDX-License-Identifier: GPL-2.0
/* Building and sending netlink requests with libmnl. See message.h. */

#include <linux/genetlink.h>
#include <linux/rtnetlink.h>

#include "message.h"

#define MAX_DEPTH	4
#define DCB_HEADER_LEN	4

struct nlmsghdr *request;

static u32 outgoing[1024], incoming[2048], saved[2048];
static struct nlattr *nests[MAX_DEPTH];
static struct mnl_socket *sock;
static int depth;

static struct mnl_socket *socket_for(int bus)
{
	static struct mnl_socket *sockets[MAX_LINKS];
	int on = 1;

	if (sockets[bus])
		return sockets[bus];

	sockets[bus] = mnl_socket_open(bus);
	expect(sockets[bus]);
	expect(!mnl_socket_setsockopt(sockets[bus], NETLINK_EXT_ACK, &on, sizeof(on)));
	expect(!mnl_socket_setsockopt(sockets[bus], NETLINK_CAP_ACK, &on, sizeof(on)));
	return sockets[bus];
}

void *begin_request(int bus, u16 type, u16 flags, size_t len)
{
	static u32 sequence;

	sock = socket_for(bus);
	depth = 0;
	memset(outgoing, 0, sizeof(outgoing));
	request = mnl_nlmsg_put_header(outgoing);
	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	request->nlmsg_seq = ++sequence;
	return mnl_nlmsg_put_extra_header(request, len);
}

static void begin_command(u16 id, u8 command, u16 flags)
{
	struct genlmsghdr *header = begin_request(NETLINK_GENERIC, id, flags, GENL_HDRLEN);

	header->cmd = command;
	header->version = 1;
}

void begin_generic(const char *family, u8 command, u16 flags)
{
	static const char *known = "";
	static u16 id;

	if (strcmp(family, known)) {
		begin_command(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
		put_string(CTRL_ATTR_FAMILY_NAME, family);
		id = mnl_attr_get_u16(attr_of(query_reply(), GENL_HDRLEN, CTRL_ATTR_FAMILY_ID));
		known = family;
	}
	begin_command(id, command, flags);
}

u32 put_attr(u16 type, const void *data, size_t len)
{
	static const u8 zeros[sizeof(outgoing)];
	u32 offset = request->nlmsg_len;

	expect(mnl_attr_put_check(request, sizeof(outgoing), type, len, data ?: zeros));
	return offset;
}

u32 put_u32(u16 type, u32 value)
{
	return put_attr(type, &value, sizeof(value));
}

u32 put_string(u16 type, const char *text)
{
	return put_attr(type, text, strlen(text) + 1);
}

u32 nest_start(u16 type)
{
	u32 offset = request->nlmsg_len;

	expect(depth < MAX_DEPTH);
	nests[depth++] = mnl_attr_nest_start(request, type);
	return offset;
}

void nest_end(void)
{
	mnl_attr_nest_end(request, nests[--depth]);
}

void nest_end_all(void)
{
	while (depth)
		nest_end();
}

/* An acknowledgment and the end of a dump both start with an error. */
static void read_ending(const struct nlmsghdr *end, struct verdict *verdict)
{
	size_t len = end->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	const struct nlattr *attr;

	verdict->error = -*(int *)mnl_nlmsg_get_payload(end) ?: verdict->error;
	mnl_attr_for_each(attr, end, len) {
		if (attr->nla_type == NLMSGERR_ATTR_MSG)
			snprintf(verdict->reason, sizeof(verdict->reason), "%s",
				 mnl_attr_get_str(attr));
		else if (attr->nla_type == NLMSGERR_ATTR_OFFS)
			verdict->blamed = mnl_attr_get_u32(attr);
		else if (attr->nla_type == NLMSGERR_ATTR_MISS_TYPE)
			verdict->missing = mnl_attr_get_u32(attr);
	}
}

/* DCB netlink acknowledges even a refused request, and puts the driver's error in a reply. */
static void read_dcb_status(const struct nlmsghdr *reply, struct verdict *verdict)
{
	const struct nlattr *status = mnl_nlmsg_get_payload_offset(reply, DCB_HEADER_LEN);

	if (sock == socket_for(NETLINK_ROUTE) && reply->nlmsg_type == RTM_SETDCB)
		verdict->error = abs((int8_t)mnl_attr_get_u8(status));
}

struct verdict submit_request(void (*handler)(const struct nlmsghdr *reply))
{
	struct verdict verdict = {};

	nest_end_all();
	expect(mnl_socket_sendto(sock, request, request->nlmsg_len) > 0);
	for (;;) {
		int len = mnl_socket_recvfrom(sock, incoming, sizeof(incoming));
		const struct nlmsghdr *reply = (void *)incoming;

		expect(len > 0);
		for (; mnl_nlmsg_ok(reply, len); reply = mnl_nlmsg_next(reply, &len)) {
			/* Skip replies that a failed case left behind. */
			if (reply->nlmsg_seq != request->nlmsg_seq)
				continue;
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE) {
				read_ending(reply, &verdict);
				return verdict;
			}
			read_dcb_status(reply, &verdict);
			if (handler)
				handler(reply);
		}
	}
}

static void save_reply(const struct nlmsghdr *reply)
{
	memcpy(saved, reply, reply->nlmsg_len);
}

const struct nlmsghdr *query_reply(void)
{
	saved[0] = 0;
	expect_eq(submit_request(save_reply).error, 0);
	expect(saved[0]);
	return (void *)saved;
}

const struct nlattr *attr_of(const struct nlmsghdr *reply, size_t header_len, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, header_len)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	fail("the reply lacks attribute %u", type);
}

const struct nlattr *attr_in(const struct nlattr *outer, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, outer)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	fail("the nest lacks attribute %u", type);
}
