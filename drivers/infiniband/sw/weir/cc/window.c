// SPDX-License-Identifier: GPL-2.0
/*
 * The window does what marks cannot: it finds the bandwidth-delay product of a
 * long path, and backs off where a bottleneck only drops.
 *
 * A window of W with a round trip of R, on a path whose shortest is Rmin, has
 * W * Rmin / R packets on the links and the rest in queues. A loss gives up the
 * queued part, so a full buffer is drained while a lossy link with no queue
 * costs little. Something is always given up, in case the queue cannot be seen.
 *
 * The window doubles in each round trip until a loss or a queue, and then grows
 * by one. The step rises for as long as neither comes back. No more than one
 * bandwidth-delay product is ever left in a queue, beyond the base window.
 */

#include "cc/window.h"

#define LEAST_CUT	16	/* one part in so many */
#define QUEUE_SEEN	(500 * NSEC_PER_USEC)
#define MIN_RTT_LIFE	NSEC_PER_SEC
#define MAX_CALM	128

void weir_window_start(struct weir_window *w, u32 size)
{
	*w = (struct weir_window){ .size = size, .threshold = WEIR_WINDOW_MAX };
}

static u32 on_links(const struct weir_window *w)
{
	return w->rtt ? div64_u64(w->size * w->min_rtt, w->rtt) : 0;
}

static bool has_queue(const struct weir_window *w)
{
	return w->rtt - w->min_rtt > max_t(u64, w->min_rtt / 64, QUEUE_SEEN);
}

static bool is_overfull(const struct weir_window *w)
{
	return w->size >= WEIR_WINDOW_BASE && w->rtt > 2 * w->min_rtt;
}

static void shrink(struct weir_window *w, u32 size)
{
	w->size = max(size, 1U);
	w->threshold = w->size;
	w->credit = 0;
	w->calm = 0;
}

/* Called about once in each round trip. */
void weir_window_sample(struct weir_window *w, u64 rtt, u64 now)
{
	w->rtt = max_t(u64, rtt, 1);

	/* If the base window sees a long queue for long, the route may have changed. */
	if (!w->min_rtt || w->rtt <= w->min_rtt ||
	    (w->size == WEIR_WINDOW_BASE && is_overfull(w) && w->threshold == w->size &&
	     now - w->min_rtt_at > MIN_RTT_LIFE)) {
		w->min_rtt = w->rtt;
		w->min_rtt_at = now;
	}

	if (w->size > WEIR_WINDOW_BASE && is_overfull(w)) {
		u32 size = 2 * on_links(w);

		size = max(size, w->size / 2);
		shrink(w, max_t(u32, size, WEIR_WINDOW_BASE));
		w->min_rtt_at = now;
	}

	if (!has_queue(w)) {
		w->calm += w->calm < MAX_CALM;
		return;
	}
	w->calm = 0;
	if (w->size > WEIR_WINDOW_BASE)
		w->threshold = min(w->threshold, w->size);
}

/* @acked packets have arrived, from a time when the window held the flow back. */
void weir_window_grow(struct weir_window *w, u32 acked)
{
	u32 limit = w->rtt > 2 * w->min_rtt ? WEIR_WINDOW_BASE : WEIR_WINDOW_MAX;
	u32 size = w->size;

	if (size >= limit)
		return;

	if (size < w->threshold) {
		size = min(size + acked, w->threshold);
	} else {
		w->credit += acked * (1 + w->calm * w->calm / 16);
		size += w->credit / w->size;
		w->credit %= w->size;
	}
	w->size = min(size, limit);
}

/* A packet was lost or marked. */
void weir_window_trim(struct weir_window *w)
{
	u32 most = w->size - (w->size + LEAST_CUT - 1) / LEAST_CUT;
	u32 size = min(on_links(w), most);

	/* Slow start has doubled it since that packet left. */
	if (w->size < w->threshold)
		size = 0;
	shrink(w, max(size, w->size / 2));
}

void weir_window_halve(struct weir_window *w)
{
	shrink(w, w->size / 2);
}

void weir_window_collapse(struct weir_window *w)
{
	if (w->size > 1)
		weir_window_halve(w);
	w->size = 1;
}

/* The time for each packet; 0 for a base window that has met no trouble. */
static u64 gap(const struct weir_window *w)
{
	if (w->size >= w->threshold)
		return div_u64(w->min_rtt * 4, w->size * 5);
	return w->size > WEIR_WINDOW_BASE ? div_u64(w->min_rtt, w->size * 2) : 0;
}

/* How many packets may come back to back */
u32 weir_window_burst(const struct weir_window *w)
{
	u64 packets = div64_u64(WEIR_WINDOW_BURST_TIME, gap(w) + 1);

	return min_t(u64, packets, (w->size - 1) / 2) + 1;
}

/* @packets have been sent or asked for. If @blind, no ACKs are setting the pace. */
void weir_window_charge(struct weir_window *w, u32 packets, bool blind, u64 now)
{
	u64 each = blind ? div_u64(w->rtt, w->size) : gap(w);

	if (w->free_at + WEIR_WINDOW_BURST_TIME < now)
		w->free_at = now - WEIR_WINDOW_BURST_TIME;
	w->free_at += packets * each;
}
