/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scoreboard lists holes: runs of PSNs that are missing although later ones have arrived.
 * A requester has one for its requests and one for their responses.
 *
 * A hole may be loss or mere reordering, and only time can tell, as in RACK (RFC 8985). A
 * hole is lost once it has been open for the reordering window. That window starts at zero,
 * and grows to cover the reordering that the path has shown.
 *
 *                    the reordering window passes           all of it is sent again
 *     opens --> LATE ----------------------------> LOST ---------------------------> RESENT
 *                 ^                                                                    |
 *                 +------------------ something that was sent later arrives -----------+
 */
#ifndef WEIR_PROTO_SCOREBOARD_H
#define WEIR_PROTO_SCOREBOARD_H

#include "proto/psn.h"

/* Each event walks the list. Where it would be longer, go-back-N wastes little more. */
#define WEIR_MAX_HOLES	1024

enum weir_hole_state {
	WEIR_HOLE_LATE,
	WEIR_HOLE_LOST,
	WEIR_HOLE_RESENT,
};

struct weir_hole {
	u32 psn;
	u32 end;
	union {
		u32 next;	/* LOST: the first PSN that is still to be resent */
		u32 mark;	/* RESENT: the first PSN that was sent after it */
	};
	u8 state;		/* enum weir_hole_state */
	u8 copies;		/* how often it was resent, or U8_MAX if that is not known */
	u64 opened_at;
	u64 since;		/* LATE: when it became overdue; RESENT: when it left */
};

/* All zeros is an empty scoreboard with no room. Times are in ns. */
struct weir_scoreboard {
	struct weir_hole *holes;	/* the caller's array, in PSN order */
	u16 size;
	u16 nr;

	/* A summary of @holes */
	u16 first_lost;		/* an index, valid if @lost */
	bool has_late;
	bool has_resent;
	u32 missing;		/* PSNs */
	u32 lost;		/* those of them that wait to be resent */
	u32 least_mark;		/* valid if @has_resent */
	u64 late_since;		/* the earliest, valid if @has_late */

	u64 reorder_window;
	u64 shrunk_at;

	/* A resent hole that was filled, perhaps by its first copy. A duplicate would tell. */
	struct weir_psn_range doubted;
	u64 doubted_at;
	u64 doubted_delay;	/* how long it was open */
};

/* Return the first run that waits to be resent. @sb->lost must not be 0. */
static inline struct weir_psn_range weir_scoreboard_next_lost(const struct weir_scoreboard *sb)
{
	const struct weir_hole *hole = &sb->holes[sb->first_lost];

	return (struct weir_psn_range){ hole->next, hole->end };
}

struct weir_hole *weir_scoreboard_grow(struct weir_scoreboard *sb, struct weir_hole *holes,
				       u16 size);
void weir_scoreboard_clear(struct weir_scoreboard *sb);
const struct weir_hole *weir_scoreboard_from(const struct weir_scoreboard *sb, u32 psn);
bool weir_scoreboard_lacks(const struct weir_scoreboard *sb, u32 psn);

bool weir_scoreboard_open(struct weir_scoreboard *sb, u32 psn, u32 end, bool repeated, u64 now);
void weir_scoreboard_fill(struct weir_scoreboard *sb, u32 psn, u32 end, u64 rtt, u64 now);
void weir_scoreboard_passed(struct weir_scoreboard *sb, u32 end, u64 rtt, u64 now);
void weir_scoreboard_duplicate(struct weir_scoreboard *sb, u32 psn, u32 end);
const struct weir_hole *weir_scoreboard_expire(struct weir_scoreboard *sb, u64 rtt, u64 now);
void weir_scoreboard_resent(struct weir_scoreboard *sb, u32 psn, u32 end, u32 mark, u64 now);

#endif
