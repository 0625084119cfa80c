/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packet sequence numbers have 24 bits on the wire. Inside the driver they are extended
 * to 32 bits, so that plain subtraction gives a distance.
 */
#ifndef WEIR_PROTO_PSN_H
#define WEIR_PROTO_PSN_H

#include "pure.h"

#define WEIR_PSN_MASK	0xffffffU

/*
 * How many PSNs a QP will take out of order at any moment, apart from those that it already
 * holds. It is the number of right guesses that a forger has.
 */
#define WEIR_OOO_REACH	16384

/* The PSNs from @psn up to, but not including, @end */
struct weir_psn_range {
	u32 psn;
	u32 end;
};

static inline bool weir_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 weir_psn_min(u32 a, u32 b)
{
	return weir_psn_before(a, b) ? a : b;
}

static inline u32 weir_psn_max(u32 a, u32 b)
{
	return weir_psn_before(a, b) ? b : a;
}

/* The PSN nearest to @near whose low 24 bits are @wire. */
static inline u32 weir_psn_expand(u32 wire, u32 near)
{
	return near + ((s32)((wire - near) << 8) >> 8);
}

/* How many packets, and so PSNs, a message takes. An empty one takes one. */
static inline u32 weir_psn_count(u32 length, unsigned int mtu_shift)
{
	return length ? ((length - 1) >> mtu_shift) + 1 : 1;
}

#endif
