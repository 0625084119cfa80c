/* SPDX-License-Identifier: GPL-2.0 */
/* Annotations and accessors, for a single thread. */
#ifndef MOCK_LINUX_COMPILER_H
#define MOCK_LINUX_COMPILER_H

#include <limits.h>
#include <linux/stddef.h>
#include <stddef.h>
#include <stdlib.h>

#include "pure.h"

#define __acquires(...)
#define __releases(...)
#define __uninitialized
#define READ_ONCE(x)			(x)
#define data_race			READ_ONCE
#define DECLARE_FLEX_ARRAY		__DECLARE_FLEX_ARRAY
#define container_of(ptr, type, member)	((type *)((void *)(ptr) - offsetof(type, member)))
#define get_unaligned(p)		load_u64(p)
#define memset_startat(p, value, member) ({				\
	__auto_type obj = (p);						\
	size_t skip = offsetof(typeof(*obj), member);			\
	memset((u8 *)obj + skip, value, sizeof(*obj) - skip); })

static inline u64 load_u64(const void *p)
{
	u64 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

#endif
