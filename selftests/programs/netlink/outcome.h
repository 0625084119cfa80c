/* SPDX-License-Identifier: GPL-2.0 */
/* What must become of a request: a clear refusal that changes nothing, or a change. */
#ifndef NETLINK_OUTCOME_H
#define NETLINK_OUTCOME_H

#include "message.h"

/* @read must pass to record_state() everything that the coming requests could change. */
void watch_state(void (*read)(void));
void record_state(const void *data, size_t len);
void record_reply(const struct nlmsghdr *reply);

/*
 * All of these submit the request. @reason is part of the extended ACK's message, or of the
 * kernel's log if the family has no such message. It is NULL where the core refuses a
 * request with neither.
 */
void expect_refused(int error, const char *reason);
void expect_blamed(int error, u32 offset);
void expect_dump_refused(u32 offset);
void expect_missing(u16 type);
void expect_changed(void);

/* The request may succeed, or be refused without any change. Returns true if it was refused. */
bool expect_all_or_nothing(void);

#endif
