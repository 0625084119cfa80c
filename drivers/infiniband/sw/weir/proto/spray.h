/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Spraying spreads a QP's packets over many UDP source ports, and so over a fabric's paths.
 * The PSNs take turns at a table of ports. A packet that is lost, marked or overtaken gives
 * its entry a new port at random, so the table drifts to the paths that work best.
 */
#ifndef WEIR_PROTO_SPRAY_H
#define WEIR_PROTO_SPRAY_H

#include "proto/psn.h"

/* Many more than a fabric has paths between two hosts, so that their shares can be even */
#define WEIR_SPRAY_SLOTS	64

/* If all entries left a busy path at once, another would be the busy one next. */
#define WEIR_SPRAY_PATIENCE	(4 * WEIR_SPRAY_SLOTS)

/* A port is given as a number to XOR with the QP's own, and differs from it in these bits. */
#define WEIR_SPRAY_BITS		0xff

struct weir_spray {
	u8 ports[WEIR_SPRAY_SLOTS];
	u8 shift;		/* log2 of the consecutive PSNs that share a port */
	u8 turn;		/* the entry for the next packet that has no PSN of its own */
	u32 moved_psn;		/* the last slow one whose entry was changed */
	u32 draws;		/* the state of the random numbers */
};

static inline u8 *weir_spray_slot(struct weir_spray *spray, u32 psn)
{
	return &spray->ports[(psn >> spray->shift) % WEIR_SPRAY_SLOTS];
}

/* Return how many PSNs from @psn on share its port. */
static inline u32 weir_spray_run(const struct weir_spray *spray, u32 psn)
{
	return BIT(spray->shift) - psn % BIT(spray->shift);
}

static inline u8 weir_spray_any(struct weir_spray *spray)
{
	return spray->ports[spray->turn++ % WEIR_SPRAY_SLOTS];
}

/* Leave the path that @psn took. */
static inline void weir_spray_avoid(struct weir_spray *spray, u32 psn)
{
	*weir_spray_slot(spray, psn) = hash_64((u64)spray->draws++, 8);
}

/* @psn was marked or late. Heed one such report in a few turns of the table. */
static inline void weir_spray_slow(struct weir_spray *spray, u32 psn)
{
	if (((psn - spray->moved_psn) & WEIR_PSN_MASK) >> spray->shift < WEIR_SPRAY_PATIENCE)
		return;

	spray->moved_psn = psn;
	weir_spray_avoid(spray, psn);
}

/* @seed differs among QPs. */
static inline void weir_spray_start(struct weir_spray *spray, u8 shift, u32 seed)
{
	u32 i;

	spray->shift = shift;
	spray->draws = seed;
	for (i = 0; i < WEIR_SPRAY_SLOTS; i++)
		weir_spray_avoid(spray, i << shift);
}

#endif
