/* SPDX-License-Identifier: GPL-2.0 */
/* One request at a time, and what the kernel says to it. */
#ifndef NETLINK_MESSAGE_H
#define NETLINK_MESSAGE_H

#include <string.h>

#include <libmnl/libmnl.h>

#include "harness.h"

struct verdict {
	int error;		/* positive */
	char reason[128];
	u32 blamed;		/* the offset of an attribute in the request */
	u32 missing;		/* the type of one */
};

extern struct nlmsghdr *request;

/* Return the family's own header, of @len bytes. */
void *begin(int bus, u16 type, u16 flags, size_t len);
void begin_generic(const char *family, u8 command, u16 flags);

/* Each returns the attribute's offset. NULL @data stands for zeros. */
u32 put(u16 type, const void *data, size_t len);
u32 put_u32(u16 type, u32 value);
u32 put_string(u16 type, const char *text);
u32 nest(u16 type);

void unnest(void);
void unnest_all(void);

/* Ends any nests that are open. @take, if any, sees each reply. */
struct verdict submit(void (*take)(const struct nlmsghdr *reply));

/* For a request that must succeed, with one reply. That lasts until the next. */
const struct nlmsghdr *query(void);

/* These fail the case if there is no such attribute. */
const struct nlattr *attr_of(const struct nlmsghdr *reply, size_t header_len, u16 type);
const struct nlattr *attr_in(const struct nlattr *outer, u16 type);

#endif
