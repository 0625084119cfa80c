/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests of many random cases. A case draws only on the numbers below, so its seed
 * replays it. It fails by dying, as from assert() or a sanitizer.
 *
 * WEIR_SEED chooses the cases. WEIR_LONG runs 10 times as many, and WEIR_STRESS
 * 200 times. WEIR_ONLY=property runs one property, and property:seed one case.
 */
#ifndef WEIR_SEEDED_H
#define WEIR_SEEDED_H

#include <assert.h>

#include "pure.h"

struct property {
	const char *name;
	void (*run_case)(void);
	u32 cases;
	void (*sum_up)(void);	/* optional; not after a replay */
};

#define PROPERTY(function, ...)	{ #function, function, __VA_ARGS__ }

extern bool replaying;

/* For main() to return; @properties ends with an empty one. */
int check_properties(const struct property *properties);

u64 random_u64(void);
u64 random_between(u64 least, u64 most);
u64 random_magnitude(u64 least, u64 most);
u64 random_extreme(u64 least, u64 most);

static inline u64 random_below(u64 bound)
{
	return random_between(0, bound - 1);
}

/* Never, if @n is 0 */
static inline bool one_in(u32 n)
{
	return n && !random_below(n);
}

#endif
