/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accessors for the attributes of the kernel's netlink messages. Each accepts NULL, and
 * exits if the attribute is missing or malformed, so that callers need no checks.
 */
#ifndef WEIRCTL_ATTR_H
#define WEIRCTL_ATTR_H

#include <libmnl/libmnl.h>

#include "weirctl.h"

noreturn void malformed_reply(void);

/* These index the attributes by type in @attrs[0..@max], and skip types above @max. */
void attrs_of_message(const struct nlmsghdr *nlh, size_t header_size,
		      const struct nlattr **attrs, uint16_t max);
void attrs_of_nest(const struct nlattr *nest, const struct nlattr **attrs, uint16_t max);

uint8_t attr_u8(const struct nlattr *attr);
uint16_t attr_u16(const struct nlattr *attr);
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);
const char *attr_string(const struct nlattr *attr);

/* Copies the first @size bytes. A newer kernel's structure may be longer, and may be misaligned. */
void attr_copy(const struct nlattr *attr, void *to, size_t size);
void attr_copy_string(const struct nlattr *attr, char *to, size_t size);

#endif
