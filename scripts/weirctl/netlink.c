// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <net/if.h>
#include <string.h>

#include "netlink.h"
#include "visible.h"

/* Returned, in addition to 0 and errnos, when more of the reply is still to come */
#define UNFINISHED	1

bool nl_try_open(struct nl *nl, int bus)
{
	int on = 1;

	nl->seq = 0;
	nl->extack = (struct extack){};
	nl->socket = mnl_socket_open(bus);
	if (!nl->socket && errno == EPROTONOSUPPORT)
		return false;
	if (!nl->socket || mnl_socket_bind(nl->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(nl->socket, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(nl->socket, NETLINK_EXT_ACK, &on, sizeof(on)))
		err(EXIT_REFUSED, "cannot open a netlink socket");
	return true;
}

void nl_open(struct nl *nl, int bus)
{
	if (!nl_try_open(nl, bus))
		err(EXIT_REFUSED, "cannot open a netlink socket");
}

void nl_close(struct nl *nl)
{
	mnl_socket_close(nl->socket);
}

struct nlmsghdr *nl_request(struct nl *nl, uint16_t type, uint16_t flags)
{
	struct nlmsghdr *nlh;

	/* Not every libmnl clears the padding of an attribute. */
	memset(nl->request_bytes, 0, NL_REQUEST_SIZE);
	nlh = mnl_nlmsg_put_header(nl->request_bytes);
	nlh->nlmsg_type = type;
	nlh->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	nlh->nlmsg_seq = ++nl->seq;
	return nlh;
}

static const struct nlattr *request_attr(const struct nl *nl, uint32_t offset)
{
	if (offset % MNL_ALIGNTO || offset > nl->request.nlmsg_len - MNL_ATTR_HDRLEN)
		malformed_reply();
	return (const struct nlattr *)(nl->request_bytes + offset);
}

/* An acknowledgment and the end of a dump both start with an error number. */
static int read_ack(struct nl *nl, const struct nlmsghdr *nlh)
{
	size_t size = nlh->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attrs[NLMSGERR_ATTR_MAX + 1];
	const int *error = mnl_nlmsg_get_payload(nlh);

	attrs_of_message(nlh, size, attrs, NLMSGERR_ATTR_MAX);
	if (*error > 0)
		malformed_reply();
	if (attrs[NLMSGERR_ATTR_MSG])
		nl->extack.message = attr_string(attrs[NLMSGERR_ATTR_MSG]);
	if (attrs[NLMSGERR_ATTR_OFFS])
		nl->extack.bad_attr = request_attr(nl, attr_u32(attrs[NLMSGERR_ATTR_OFFS]));
	nl->extack.policy = attrs[NLMSGERR_ATTR_POLICY];
	return *error;
}

/* Reads one datagram. Notifications have no sequence number to check. */
static int nl_receive(struct nl *nl, uint32_t seq, nl_handler *handler, void *data)
{
	const struct nlmsghdr *nlh = &nl->reply;
	int left;

	do {
		left = mnl_socket_recvfrom(nl->socket, nl->reply_bytes, NL_REPLY_SIZE);
	} while (left < 0 && errno == EINTR);
	if (left < 0)
		return -errno;

	for (; left > 0; nlh = mnl_nlmsg_next(nlh, &left)) {
		/* Some versions of libmnl take a huge length for a negative one. */
		if (!mnl_nlmsg_ok(nlh, left) || nlh->nlmsg_len > (size_t)left)
			malformed_reply();
		if (!mnl_nlmsg_seq_ok(nlh, seq))
			continue;
		if (nlh->nlmsg_flags & NLM_F_DUMP_INTR)
			warnx("the list changed while it was read, and may be incomplete");
		if (nlh->nlmsg_type == NLMSG_ERROR || nlh->nlmsg_type == NLMSG_DONE)
			return read_ack(nl, nlh);
		if (nlh->nlmsg_type >= NLMSG_MIN_TYPE && handler)
			handler(nlh, data);
	}
	return UNFINISHED;
}

int nl_talk(struct nl *nl, nl_handler *handler, void *data)
{
	int ret;

	nl->extack = (struct extack){};
	if (mnl_socket_sendto(nl->socket, nl->request_bytes, nl->request.nlmsg_len) < 0)
		return -errno;

	do {
		ret = nl_receive(nl, nl->seq, handler, data);
	} while (ret == UNFINISHED);

	if (!ret && nl->extack.message)
		visible_warn("warning: %s", nl->extack.message);
	return ret;
}

void nl_must_talk(struct nl *nl, const char *subject, nl_handler *handler, void *data)
{
	int ret = nl_talk(nl, handler, data);

	if (ret)
		errx(EXIT_REFUSED, "%s: %s", subject, nl_strerror(nl, ret));
}

const char *nl_strerror(const struct nl *nl, int error)
{
	return nl->extack.message ?: strerror(-error);
}

void nl_subscribe(struct nl *nl, uint32_t group)
{
	if (mnl_socket_setsockopt(nl->socket, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		err(EXIT_REFUSED, "cannot subscribe to events");
}

int nl_listen(struct nl *nl, nl_handler *handler, void *data)
{
	int ret = nl_receive(nl, 0, handler, data);

	return ret == UNFINISHED ? 0 : ret;
}

uint32_t ifindex_of(const char *dev)
{
	uint32_t ifindex = if_nametoindex(dev);

	if (!ifindex)
		err(EXIT_REFUSED, "%s", dev);
	return ifindex;
}
