/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The target's memory: one region between guard bytes, registered under many keys. A case
 * writes what it expects into "model", a copy that expect_memory() compares with the
 * region.
 */
#ifndef PKTGEN_MEMORY_H
#define PKTGEN_MEMORY_H

#include "flush.h"
#include "pair.h"

/* The region starts and ends in the middle of a page. */
#define REGION_SIZE	(16 * KIB - 2 * GUARD)
#define RECV_AT		(4 * KIB + 1)
#define RECV_SIZE	1500
#define LOCAL_AT	(8 * KIB + 8)	/* for the target's own requests */

enum key_kind {
	KEY_GOOD,
	KEY_TOP,		/* its addresses end just below 2^64 */
	KEY_BOTTOM,		/* its addresses start just above 0 */
	KEY_NO_WRITE, KEY_NO_READ, KEY_NO_ATOMIC, KEY_NO_FLUSH,
	KEY_OTHER_PD, KEY_OTHER_CONTEXT, KEY_DEREGISTERED,
	KEY_WRONG_TAG, KEY_WRONG_INDEX, KEY_ZERO,
	NR_KEYS
};

struct rkey {
	u64 base;
	u32 key;
};

extern struct rkey rkeys[NR_KEYS];
extern u8 *region, *model;

/* Data for payloads. Like a fresh region, it contains no guard byte. */
extern u8 sample[8 * KIB];

void memory_open(void);
void memory_reset(void);
void expect_guards(void);

/* Checks that the guards are intact, and that the region equals the model. */
void expect_memory(void);

#endif
