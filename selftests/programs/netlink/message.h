/* SPDX-License-Identifier: GPL-2.0 */
/* Builds and sends one netlink request at a time, and parses the kernel's answer. */
#ifndef NETLINK_MESSAGE_H
#define NETLINK_MESSAGE_H

#include <string.h>

#include <libmnl/libmnl.h>

#include "harness.h"

struct verdict {
	int error;		/* positive */
	char reason[128];
	u32 blamed;		/* the offset of an attribute in the request */
	u32 missing;		/* the type of an attribute that is missing */
};

extern struct nlmsghdr *request;

/* Starts a new request, and returns the family's own header, which has @len bytes. */
void *begin_request(int bus, u16 type, u16 flags, size_t len);
void begin_generic(const char *family, u8 command, u16 flags);

/* Each returns the attribute's offset. NULL @data stands for zeros. */
u32 put_attr(u16 type, const void *data, size_t len);
u32 put_u32(u16 type, u32 value);
u32 put_string(u16 type, const char *text);
u32 nest_start(u16 type);

void nest_end(void);
void nest_end_all(void);

/* Ends any open nests and sends the request. @handler, if any, is called for each reply. */
struct verdict submit_request(void (*handler)(const struct nlmsghdr *reply));

/* Submits a request that must succeed with one reply, which is valid until the next call. */
const struct nlmsghdr *query_reply(void);

/* These fail the case if there is no such attribute. */
const struct nlattr *attr_of(const struct nlmsghdr *reply, size_t header_len, u16 type);
const struct nlattr *attr_in(const struct nlattr *outer, u16 type);

#endif
