/* SPDX-License-Identifier: GPL-2.0 */
/* A netlink socket with one request in flight at a time, which keeps the kernel's extended ACK. */
#ifndef WEIRCTL_NETLINK_H
#define WEIRCTL_NETLINK_H

#include "attr.h"

/* The longest request, every DSCP with every priority, is just over 4 KiB. */
#define NL_REQUEST_SIZE	8192
/* The most that the kernel puts in one part of a dump */
#define NL_REPLY_SIZE	32768

/* The extended ACK of the last request. Each member may be NULL. */
struct extack {
	const char *message;
	const struct nlattr *bad_attr;	/* the request's attribute that was refused */
	const struct nlattr *policy;	/* the policy that the attribute violated */
};

struct nl {
	struct mnl_socket *socket;
	uint32_t seq;
	struct extack extack;
	union {
		struct nlmsghdr request;
		char request_bytes[NL_REQUEST_SIZE];
	};
	union {
		struct nlmsghdr reply;
		char reply_bytes[NL_REPLY_SIZE];
	};
};

typedef void nl_handler(const struct nlmsghdr *nlh, void *data);

/* If the kernel lacks the protocol @bus, nl_try_open() returns false and nl_open() exits. */
bool nl_try_open(struct nl *nl, int bus);
void nl_open(struct nl *nl, int bus);
void nl_close(struct nl *nl);

/* Starts the request that nl_talk() sends. */
struct nlmsghdr *nl_request(struct nl *nl, uint16_t type, uint16_t flags);

/* Sends the request, and calls @handler, if any, for each reply. Returns 0 or a negative errno. */
int nl_talk(struct nl *nl, nl_handler *handler, void *data);

/* Like nl_talk(), but exits on an error, with a message about @subject. */
void nl_must_talk(struct nl *nl, const char *subject, nl_handler *handler, void *data);

/* Why the last request failed with @error. */
const char *nl_strerror(const struct nl *nl, int error);

void nl_subscribe(struct nl *nl, uint32_t group);

/* Waits for notifications and gives them to @handler. Returns 0 or a negative errno. */
int nl_listen(struct nl *nl, nl_handler *handler, void *data);

uint32_t ifindex_of(const char *dev);

#endif
