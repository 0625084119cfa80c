/* SPDX-License-Identifier: GPL-2.0 */
/* What must become of a request: a clear refusal that changes nothing, or a change. */
#ifndef NETLINK_OUTCOME_H
#define NETLINK_OUTCOME_H

#include "message.h"

/* @read must record() all that the requests to come could change. */
void watch(void (*read)(void));
void record(const void *data, size_t len);
void record_reply(const struct nlmsghdr *reply);

/*
 * All of these submit the request. @reason is part of the kernel's message, or of
 * its log where the family has none. NULL is for the core's refusals that have neither.
 */
void expect_refused(int error, const char *reason);
void expect_blamed(int error, u32 offset);
void expect_dump_refused(u32 offset);
void expect_missing(u16 type);
void expect_changed(void);

/* Either is right. Return whether it was refused. */
bool expect_all_or_nothing(void);

#endif
