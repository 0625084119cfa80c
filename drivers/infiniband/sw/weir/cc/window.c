// SPDX-License-Identifier: GPL-2.0
/*
 * The window finds the bandwidth-delay product of a long path, and backs off
 * where a bottleneck only drops. It doubles in each round trip until trouble or
 * a queue, and then grows by a step that rises while neither comes back.
 *
 * A window of W with a round trip of R, on a path whose shortest is Rmin, has
 * W * Rmin / R packets on the links and the rest in queues. A loss gives up the
 * queued part. With no queue in sight it is taken for noise, unless losses are
 * frequent. Beyond the base window, the queued part is never the larger one.
 *
 * A window may be less than a packet, for a path that holds fewer packets than
 * it has flows. One packet then leaves every few round trips.
 */

#include "cc/window.h"

#define PACKET		1024U	/* of @exact */
#define BASE		(WEIR_WINDOW_BASE * PACKET)
#define LARGEST		(WEIR_WINDOW_MAX * PACKET)
#define SMALL		(4 * PACKET)
#define SMALLEST	(PACKET / 16)
#define LONGEST_GAP	(500 * NSEC_PER_MSEC)

#define ALPHA_ONE	1024
#define ALPHA_GAIN	16	/* one part in so many */
#define LEAST_CUT	16	/* likewise */

/* A little more delay may be jitter, unless a loss comes with it. */
#define QUEUE_SEEN	(500 * NSEC_PER_USEC)
#define SURE_QUEUE	8
#define LIKELY_QUEUE	64

#define MIN_RTT_LIFE	NSEC_PER_SEC
#define MAX_CALM	128
#define SHORT_BURST	4

/* Losses this many packets apart are always too frequent, and never. */
#define SHORT_RUN	8
#define LONG_RUN	50

static u64 gap(const struct weir_window *w)
{
	if (w->exact < w->threshold)
		return div_u64(w->min_rtt * PACKET, w->exact + w->exact / 2);

	/* At a full buffer, packets that follow ACKs would lock all others out. */
	if (w->exact < SMALL || (w->exact < BASE / 2 && w->rtt > 4 * QUEUE_SEEN))
		return min_t(u64, div_u64(w->rtt * PACKET, w->exact), LONGEST_GAP);

	/* A little faster than the ACKs come, so that it smooths but does not limit. */
	return div_u64(w->min_rtt * PACKET, w->exact + w->exact / 32 + 2 * PACKET);
}

static void resize(struct weir_window *w, u32 exact)
{
	w->exact = max(exact, SMALLEST);
	w->size = (w->exact + (w->exact < SMALL ? PACKET - 1 : 0)) / PACKET;
	w->gap = gap(w);
}

static void shrink(struct weir_window *w, u32 exact)
{
	w->peak = w->exact < w->threshold ? 0 : w->exact;
	w->threshold = exact;
	w->calm = 0;
	w->marked = false;
	resize(w, exact);
}

void weir_window_start(struct weir_window *w, u32 size)
{
	*w = (struct weir_window) {
		.threshold	= LARGEST,
		.alpha		= ALPHA_ONE,
		.mean_run	= LONG_RUN,
	};
	resize(w, size * PACKET);
}

static u32 on_links(const struct weir_window *w)
{
	return w->rtt ? div64_u64(w->exact * w->min_rtt, w->rtt) : 0;
}

/* Has the round trip grown by one part in @parts? */
static bool has_queue(const struct weir_window *w, u32 parts)
{
	return w->rtt - w->min_rtt > max_t(u64, div_u64(w->min_rtt, parts), QUEUE_SEEN);
}

/* One of many flows may never have seen the queue empty. */
static bool may_be_crowded(const struct weir_window *w)
{
	return w->exact < 4 * SMALL && w->rtt > 4 * QUEUE_SEEN;
}

/* Has the round trip been measured, and shown no sign of a queue? */
bool weir_window_is_clear(const struct weir_window *w)
{
	return w->rtt && !has_queue(w, LIKELY_QUEUE) && !may_be_crowded(w);
}

static bool has_long_queue(const struct weir_window *w)
{
	return w->rtt > 2 * w->min_rtt;
}

/* Called about once in each round trip. */
void weir_window_sample(struct weir_window *w, u64 rtt, u64 now)
{
	w->rtt = max_t(u64, rtt, 1);
	w->alpha -= w->alpha / ALPHA_GAIN;

	/* If the base window sees a long queue for long, the route may have changed. */
	if (!w->min_rtt || w->rtt <= w->min_rtt ||
	    (w->exact == BASE && has_long_queue(w) && now - w->min_rtt_at > MIN_RTT_LIFE)) {
		w->min_rtt = w->rtt;
		w->min_rtt_at = now;
	}

	if (w->exact > BASE && has_long_queue(w)) {
		u32 exact = 2 * on_links(w);

		exact = max(exact, w->exact / 2);
		shrink(w, max(exact, BASE));
		w->min_rtt_at = now;
	} else if (has_queue(w, SURE_QUEUE)) {
		w->calm = 0;
		/* Slow start has doubled it since the timed packet left. */
		if (w->exact < w->threshold)
			shrink(w, w->exact > 2 * BASE ? w->exact / 2 : w->exact);
	} else if (w->calm < MAX_CALM) {
		w->calm++;
	}
	w->gap = gap(w);
}

/* The growth in one round trip. Where flows are many, their steps must add up to little. */
static u32 step(const struct weir_window *w)
{
	u32 slow = min((w->exact + PACKET / 4) / (w->marked ? 16 : 32), PACKET);
	u32 fast = w->calm * w->calm * slow / (w->exact < 4 * SMALL ? 128 : 8);
	u32 room = max(w->peak, w->exact) - min(w->peak, w->exact);

	/* Tread lightly near the size that last met trouble. */
	fast = min(fast, room / 4 + w->exact / 256);
	return slow + min(fast, w->exact / 4);
}

/* @packets have arrived. They left while the window was @busy holding the flow back. */
void weir_window_acked(struct weir_window *w, u32 packets, bool busy)
{
	u32 limit = has_long_queue(w) ? BASE : LARGEST;
	u32 exact = w->exact;

	packets = min(packets, w->size);
	w->run = min_t(u32, w->run + packets, 4 * LONG_RUN);
	if (!busy || exact >= limit)
		return;

	if (exact < w->threshold)
		exact = min(exact + packets * PACKET, w->threshold);
	else
		exact += div_u64((u64)packets * PACKET * step(w) + exact - 1, exact);
	resize(w, min(exact, limit));
}

/* Return true if the loss of so many @packets in a row means congestion. */
bool weir_window_lost(struct weir_window *w, u32 packets)
{
	u32 least = min_t(u32, SHORT_RUN + w->size / 4, LONG_RUN);

	if (w->threshold == LARGEST)
		w->mean_run = min(w->run, w->mean_run);
	w->mean_run = (7 * w->mean_run + w->run / packets + 4) / 8;
	w->run = 0;
	w->calm /= 2;
	return has_queue(w, LIKELY_QUEUE) || w->exact < w->threshold ||
	       w->mean_run < least || packets > 2;
}

/* Something is always given up, in case the queue cannot be seen. */
void weir_window_trim(struct weir_window *w)
{
	u32 exact = on_links(w);

	/* Slow start has doubled it since it filled the buffer too. */
	if (w->exact < w->threshold) {
		shrink(w, w->exact > 2 * BASE ? w->exact / 8 * 3 : w->exact / 2);
		return;
	}

	if (w->exact < 2 * SMALL)
		exact = 0;
	exact = min(exact, w->exact - w->exact / (w->exact < BASE / 2 ? 4 : LEAST_CUT));
	shrink(w, max(exact, w->exact / 2));
}

/* A loss may waste all that is in flight, so give up what only waits in queues. */
void weir_window_drain(struct weir_window *w)
{
	u32 exact = on_links(w) + 2 * SMALL;

	if (may_be_crowded(w))
		exact = w->exact / 2;
	if (w->rtt && exact < w->exact)
		shrink(w, exact);
}

/* Marks cut all flows alike, as they do DCQCN's rates, so that shares become equal. */
void weir_window_marked(struct weir_window *w)
{
	w->alpha = min(w->alpha + ALPHA_ONE / ALPHA_GAIN, ALPHA_ONE);
	if (w->exact < w->threshold)
		w->alpha = ALPHA_ONE;
	shrink(w, w->exact - div_u64((u64)w->exact * w->alpha, 2 * ALPHA_ONE));
	w->marked = true;
}

/* For silence. Below one packet, the timers' own backoff takes over. */
void weir_window_halve(struct weir_window *w)
{
	u32 least = min(w->exact, PACKET);

	shrink(w, max(w->exact / 2, least));
	w->peak = 0;
}

/* A retry has been used up, so a packet must leave at once. */
void weir_window_collapse(struct weir_window *w)
{
	w->free_at = 0;
	weir_window_halve(w);
	resize(w, min(w->exact, PACKET));
}

/* How many packets may come back to back */
u32 weir_window_burst(const struct weir_window *w)
{
	u64 packets = w->rtt ? div64_u64(WEIR_WINDOW_BURST_TIME, w->gap + 1) : 0;

	packets = max_t(u64, packets, min_t(u32, w->size / 4, SHORT_BURST));
	return min_t(u64, packets, w->size / 2) ?: 1;
}

/* If @blind, no ACKs are setting the pace. */
static u64 time_each(const struct weir_window *w, bool blind)
{
	return blind && w->size > 1 ? div_u64(w->rtt, w->size) : w->gap;
}

/* Idle time is saved only up to a burst. */
static u64 next_free(const struct weir_window *w, u64 now)
{
	return w->free_at + WEIR_WINDOW_BURST_TIME < now ? now - WEIR_WINDOW_BURST_TIME :
							   w->free_at;
}

/* One packet may leave @now. How many may, up to @most? */
u32 weir_window_allowance(const struct weir_window *w, u32 most, bool blind, u64 now)
{
	u64 saved = now - next_free(w, now), each = time_each(w, blind);

	return (most - 1) * each <= saved ? most : div64_u64(saved, each) + 1;
}

/* @packets have been sent or asked for. */
void weir_window_charge(struct weir_window *w, u32 packets, bool blind, u64 now)
{
	w->free_at = min_t(u64, next_free(w, now) + packets * time_each(w, blind),
			   now + LONGEST_GAP);
}
