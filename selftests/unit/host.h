/* SPDX-License-Identifier: GPL-2.0 */
/* What pure.h takes from the kernel, for user space. */
#ifndef WEIR_HOST_H
#define WEIR_HOST_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define u8	__u8
#define u16	__u16
#define u32	__u32
#define u64	__u64
#define s32	__s32
#define s64	__s64

#define U8_MAX		UINT8_MAX
#define U16_MAX		UINT16_MAX
#define S32_MAX		INT32_MAX
#define U32_MAX		UINT32_MAX
#define U64_MAX		UINT64_MAX
#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L
#define SZ_4K		0x1000
#define SZ_64K		0x10000
#define SZ_256K		0x40000
#define SZ_512K		0x80000
#define SZ_1M		0x100000
#define SZ_16M		0x1000000
#define SZ_64M		0x4000000
#define SZ_256M		0x10000000
#define SZ_1G		0x40000000

#define noinline
#define __rcu
#define rcu_dereference(p)	(p)

struct rcu_head {
};

#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); MIN(a_, b_); })
#define max(a, b)		({ __auto_type c_ = (a); __auto_type d_ = (b); MAX(c_, d_); })
#define min3(a, b, c)		min(min(a, b), c)
#define max3(a, b, c)		max(max(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp_t(type, x, lo, hi)	min_t(type, max_t(type, x, lo), hi)
#define hash_64(x, bits)	((u32)((x) * 0x9e3779b97f4a7c15ULL >> (64 - (bits))))
#define int_sqrt64(x)		((u32)__builtin_sqrt(x))

/* Functions, so that a sanitizer sees an argument that does not fit */
static inline u64 div_u64(u64 dividend, u32 divisor)
{
	return dividend / divisor;
}

static inline s64 div_s64(s64 dividend, s32 divisor)
{
	return dividend / divisor;
}

static inline u64 div_u64_rem(u64 dividend, u32 divisor, u32 *remainder)
{
	*remainder = dividend % divisor;
	return dividend / divisor;
}

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
	unsigned __int128 quotient = (unsigned __int128)a * b / divisor;

	/* x86 traps on a quotient that does not fit. */
	assert(quotient == (u64)quotient);
	return quotient;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline int fls(u32 x)
{
	return x ? 32 - __builtin_clz(x) : 0;
}

static inline u64 get_be(const void *p, int n)
{
	u64 value = 0;

	memcpy((u8 *)&value + sizeof(value) - n, p, n);
	return be64toh(value);
}

static inline u32 min_not_zero(u32 a, u32 b)
{
	return a && b ? min(a, b) : a | b;
}

static inline void put_be(u64 value, void *p, int n)
{
	value = htobe64(value);
	memcpy(p, (u8 *)&value + sizeof(value) - n, n);
}

#define get_unaligned_be16(p)		((u16)get_be(p, 2))
#define get_unaligned_be32(p)		((u32)get_be(p, 4))
#define get_unaligned_be64(p)		get_be(p, 8)
#define put_unaligned_be16(value, p)	put_be(value, p, 2)
#define put_unaligned_be32(value, p)	put_be(value, p, 4)
#define put_unaligned_be64(value, p)	put_be(value, p, 8)

#endif
