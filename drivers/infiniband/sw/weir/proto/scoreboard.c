// SPDX-License-Identifier: GPL-2.0
/* The list of holes, and the reordering window. scoreboard.h describes the model. */

#include "proto/scoreboard.h"

/* The reordering window is this many times the longest delay that proved harmless. */
#define REORDER_MARGIN	2

/* It shrinks by one part in so many for each round trip with a loss, in case the path is new. */
#define SHRINK_PARTS	16

static void summarize(struct weir_scoreboard *sb)
{
	const struct weir_hole *hole;

	sb->missing = 0;
	sb->lost = 0;
	sb->has_late = false;
	sb->has_resent = false;
	for (hole = sb->holes; hole != sb->holes + sb->nr; hole++) {
		sb->missing += hole->end - hole->psn;
		if (hole->state == WEIR_HOLE_LOST) {
			if (!sb->lost)
				sb->first_lost = hole - sb->holes;
			sb->lost += hole->end - hole->next;
		} else if (hole->state == WEIR_HOLE_LATE) {
			if (!sb->has_late || hole->since < sb->late_since)
				sb->late_since = hole->since;
			sb->has_late = true;
		} else {
			if (!sb->has_resent || weir_psn_before(hole->mark, sb->least_mark))
				sb->least_mark = hole->mark;
			sb->has_resent = true;
		}
	}
}

/* Move to the larger array @holes. Return the old one, for the caller to free. */
struct weir_hole *weir_scoreboard_grow(struct weir_scoreboard *sb, struct weir_hole *holes,
				       u16 size)
{
	struct weir_hole *old = sb->holes;

	if (sb->nr)
		memcpy(holes, old, sb->nr * sizeof(*holes));
	sb->holes = holes;
	sb->size = size;
	return old;
}

/* Forget the holes, but not what is known of the path. */
void weir_scoreboard_clear(struct weir_scoreboard *sb)
{
	sb->doubted.end = sb->doubted.psn;
	if (!sb->nr)
		return;

	sb->nr = 0;
	summarize(sb);
}

/* Return the index of the first hole that ends after @psn, or @sb->nr. */
static u32 index_from(const struct weir_scoreboard *sb, u32 psn)
{
	u32 low = 0, high = sb->nr;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (weir_psn_before(psn, sb->holes[middle].end))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Return the hole that contains @psn, or else the next one, or NULL. */
const struct weir_hole *weir_scoreboard_from(const struct weir_scoreboard *sb, u32 psn)
{
	u32 i = index_from(sb, psn);

	return i < sb->nr ? &sb->holes[i] : NULL;
}

bool weir_scoreboard_lacks(const struct weir_scoreboard *sb, u32 psn)
{
	const struct weir_hole *hole = weir_scoreboard_from(sb, psn);

	return hole && !weir_psn_before(psn, hole->psn);
}

/*
 * Add a hole after all the others. If it may have been @repeated already, its filling will say
 * nothing about reordering. Return false if there is no room.
 */
bool weir_scoreboard_open(struct weir_scoreboard *sb, u32 psn, u32 end, bool repeated, u64 now)
{
	struct weir_hole *last = sb->nr ? &sb->holes[sb->nr - 1] : NULL;

	if (last && last->end == psn && last->opened_at == now && last->state == WEIR_HOLE_LATE)
		last->end = end;
	else if (sb->nr < sb->size)
		sb->holes[sb->nr++] = (struct weir_hole) {
			.psn = psn, .end = end, .opened_at = now, .since = now,
			.copies = repeated ? U8_MAX : 0,
		};
	else
		return false;

	summarize(sb);
	return true;
}

/* A later packet may have been an earlier copy, so the resent one also gets its round trip. */
static void make_late(struct weir_hole *hole, u64 rtt, u64 now)
{
	hole->state = WEIR_HOLE_LATE;
	hole->since = max(now, hole->since + rtt);
}

static void learn_reordering(struct weir_scoreboard *sb, u64 delay)
{
	sb->reorder_window = max(sb->reorder_window, REORDER_MARGIN * delay);
}

/* A part of @filled has arrived after it was resent. Other holes may have been resent before. */
static void note_resent_arrival(struct weir_scoreboard *sb, const struct weir_hole *filled,
				u32 psn, u32 end, u64 rtt, u64 now)
{
	struct weir_hole *hole;

	if (filled->copies == 1 &&
	    (sb->doubted.psn == sb->doubted.end || now - sb->doubted_at > 2 * rtt)) {
		sb->doubted = (struct weir_psn_range){ psn, end };
		sb->doubted_at = now;
		sb->doubted_delay = now - filled->opened_at;
	}
	if (filled->state != WEIR_HOLE_RESENT)
		return;

	for (hole = sb->holes; hole != sb->holes + sb->nr; hole++)
		if (hole->state == WEIR_HOLE_RESENT &&
		    (hole < filled ? hole->since <= filled->since : hole->since < filled->since))
			make_late(hole, rtt, now);
}

static void trim_front(struct weir_hole *hole, u32 psn)
{
	hole->psn = psn;
	if (hole->state == WEIR_HOLE_LOST)
		hole->next = weir_psn_max(hole->next, psn);
}

/* If the part that remains was resent, that was before the part that has arrived. */
static void trim_back(struct weir_hole *hole, u32 end, u64 rtt, u64 now)
{
	hole->end = end;
	if (hole->state == WEIR_HOLE_RESENT ||
	    (hole->state == WEIR_HOLE_LOST && !weir_psn_before(hole->next, end)))
		make_late(hole, rtt, now);
}

/*
 * Remove what hole @i has from @psn up to @end, and return the index of the next hole. A hole
 * that has no room to be split stays whole, which only costs retransmissions.
 */
static u32 cut_hole(struct weir_scoreboard *sb, u32 i, u32 psn, u32 end, u64 rtt, u64 now)
{
	struct weir_hole *hole = &sb->holes[i];
	bool keeps_front = weir_psn_before(hole->psn, psn);
	bool keeps_back = weir_psn_before(end, hole->end);

	if (keeps_front && keeps_back) {
		if (sb->nr == sb->size)
			return i + 1;
		memmove(hole + 1, hole, (sb->nr++ - i) * sizeof(*hole));
		trim_front(hole + 1, end);
	}

	if (keeps_front) {
		trim_back(hole, psn, rtt, now);
	} else if (keeps_back) {
		trim_front(hole, end);
	} else {
		memmove(hole, hole + 1, (--sb->nr - i) * sizeof(*hole));
		return i;
	}
	return i + 1;
}

/* The PSNs from @psn up to @end have arrived. */
void weir_scoreboard_fill(struct weir_scoreboard *sb, u32 psn, u32 end, u64 rtt, u64 now)
{
	u32 i = index_from(sb, psn);

	if (psn == end || i == sb->nr || !weir_psn_before(sb->holes[i].psn, end))
		return;

	do {
		const struct weir_hole *hole = &sb->holes[i];

		if (hole->copies)
			note_resent_arrival(sb, hole, weir_psn_max(psn, hole->psn),
					    weir_psn_min(end, hole->end), rtt, now);
		else
			learn_reordering(sb, now - hole->opened_at);
		i = cut_hole(sb, i, psn, end, rtt, now);
	} while (i < sb->nr && weir_psn_before(sb->holes[i].psn, end));

	summarize(sb);
}

/* The PSN before @end has arrived, so what was resent before that PSN is overdue. */
void weir_scoreboard_passed(struct weir_scoreboard *sb, u32 end, u64 rtt, u64 now)
{
	struct weir_hole *hole;

	if (!sb->has_resent || !weir_psn_before(sb->least_mark, end))
		return;

	for (hole = sb->holes; hole != sb->holes + sb->nr; hole++)
		if (hole->state == WEIR_HOLE_RESENT && weir_psn_before(hole->mark, end))
			make_late(hole, rtt, now);
	summarize(sb);
}

/* If the doubted hole has some of the PSNs from @psn up to @end, forget it and return true. */
static bool settle_doubt(struct weir_scoreboard *sb, u32 psn, u32 end)
{
	psn = weir_psn_max(psn, sb->doubted.psn);
	if (!weir_psn_before(psn, weir_psn_min(end, sb->doubted.end)))
		return false;

	sb->doubted.end = sb->doubted.psn;
	return true;
}

/* The PSNs from @psn up to @end have arrived for the second time. */
void weir_scoreboard_duplicate(struct weir_scoreboard *sb, u32 psn, u32 end)
{
	if (settle_doubt(sb, psn, end))
		learn_reordering(sb, sb->doubted_delay);
}

/* Declare the hole that has been late for longest lost, and return it. @sb->has_late is set. */
const struct weir_hole *weir_scoreboard_expire(struct weir_scoreboard *sb, u64 rtt, u64 now)
{
	struct weir_hole *hole = sb->holes;

	while (hole->state != WEIR_HOLE_LATE || hole->since != sb->late_since)
		hole++;
	hole->state = WEIR_HOLE_LOST;
	hole->next = hole->psn;
	summarize(sb);

	if (now - sb->shrunk_at > rtt) {
		sb->reorder_window -= sb->reorder_window / SHRINK_PARTS;
		sb->shrunk_at = now;
	}
	return hole;
}

/* The PSNs from @psn up to @end were sent again, and the next new one will be @mark. */
void weir_scoreboard_resent(struct weir_scoreboard *sb, u32 psn, u32 end, u32 mark, u64 now)
{
	u32 i;

	settle_doubt(sb, psn, end);
	if (!sb->nr)
		return;

	for (i = index_from(sb, psn); i < sb->nr && weir_psn_before(sb->holes[i].psn, end); i++) {
		struct weir_hole *hole = &sb->holes[i];
		bool from_start = !weir_psn_before(hole->psn, psn);
		bool lost = hole->state == WEIR_HOLE_LOST;

		hole->copies += (from_start || !hole->copies) && hole->copies < U8_MAX;
		if (lost ? weir_psn_before(hole->next, psn) : !from_start)
			continue;

		if (!weir_psn_before(end, hole->end)) {
			hole->state = WEIR_HOLE_RESENT;
			hole->mark = mark;
			hole->since = now;
		} else if (lost) {
			hole->next = weir_psn_max(hole->next, end);
			hole->since = now;
		}
	}
	summarize(sb);
}
