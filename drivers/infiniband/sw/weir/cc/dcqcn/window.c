// SPDX-License-Identifier: GPL-2.0
/*
 * The window finds the bandwidth-delay product of a path, and backs off where a bottleneck
 * only drops. It doubles in each round trip until its first cut, which is slow start. After
 * that it grows by a step in each round trip, and the step rises while the path stays calm.
 *
 * A window of W with a round trip of R, on a path whose shortest is Rmin, has W * Rmin / R
 * packets on the links and the rest in queues. A loss while a queue is seen means that a
 * buffer has overflowed, and cuts the window. A loss with no queue in sight is taken for
 * noise, unless losses are frequent.
 *
 * A window may be less than a packet, for a path that holds fewer packets than it has flows.
 */

#include "cc/dcqcn/window.h"

#define PACKET		WEIR_CC_PACKET
#define BASE		(WEIR_WINDOW_BASE * PACKET)

/* A window below this size suggests that many flows share the path. */
#define SMALL		(16 * PACKET)

/* So much stays in the queue after noise, to fill the link while the hole is repaired. */
#define REPAIR_SLACK	(8 * PACKET)

/*
 * A loss leaves this many sixteenths, about as CUBIC's does. A large window gives up only
 * its queued part, but always a sixteenth, in case the queue cannot be seen.
 */
#define KEPT_SIXTEENTHS	11
#define LARGE		(64 * PACKET)

/* Losses fewer than SHORT_RUN packets apart mean congestion; more than LONG_RUN apart, noise. */
#define SHORT_RUN	8
#define LONG_RUN	50
#define RUN_SCALE	64

/* Reordering or noise may take this many packets in a row. More mean a full buffer. */
#define NOISE_BURST	2

/* A round trip that has grown by one part in so many ends a calm spell. */
#define CALM_PARTS	8

/*
 * A window grows by at least one part in so many. A longer route is never calm, and is found
 * out only when the window changes, which a packet at a time would take too long for a huge one.
 */
#define LEAST_STEP_PARTS 4096

/* No step grows any further after this many round trips, so the counts stop there. */
#define MAX_ROUNDS	128

/*
 * A small window that is cut again within OFTEN_ROUNDS round trips is one of a crowd. One that
 * has lost nothing for STARVED_ROUNDS has less than its share.
 */
#define OFTEN_ROUNDS	8
#define STARVED_ROUNDS	12

void weir_window_start(struct weir_window *w, const struct weir_cc *cc)
{
	w->size = cc->window;
	weir_window_restart(w);
}

/* Begin slow start from the current size. */
void weir_window_restart(struct weir_window *w)
{
	w->threshold = WEIR_CC_MAX_WINDOW;
	w->undo_size = 0;
}

/* Return the part of the window that is not waiting in a queue, or 0 if that is unknown. */
u32 weir_window_on_links(const struct weir_window *w, const struct weir_cc *cc)
{
	return cc->rtt.latest ? mul_u64_u64_div_u64(w->size, cc->rtt.min, cc->rtt.latest) : 0;
}

void weir_window_cut(struct weir_window *w, u32 size, enum weir_cut_cause cause)
{
	/* The size at which slow start or a passing queue ends is no limit of the path's. */
	w->peak = weir_window_in_slow_start(w) || cause == WEIR_CUT_DELAY ? 0 : w->size;
	w->size = min(w->size, max_t(u32, size, WEIR_CC_MIN_WINDOW));
	w->threshold = w->size;
	if (cause != WEIR_CUT_LOSS)
		w->undo_size = 0;
	w->cause = cause;
	w->rounds = 0;
	w->calm = 0;
}

/* Undo the cuts that have taken the window below @size. */
void weir_window_restore(struct weir_window *w, u32 size)
{
	w->size = max(w->size, size);
	w->threshold = w->size;
}

void weir_window_count_ack(struct weir_window *w, const struct weir_cc *cc,
			   const struct weir_cc_ack *ack)
{
	w->run = min_t(u32, w->run + ack->packets, 4 * LONG_RUN);
	w->silent = false;
	if (!ack->rtt)
		return;

	w->rounds += w->rounds < MAX_ROUNDS;
	if (weir_rtt_shows_queue(cc, CALM_PARTS))
		w->calm = 0;
	else
		w->calm += w->calm < MAX_ROUNDS;
}

/*
 * Return @step, raised by the square of the calm round trips, so that a path that has become
 * free is filled in a few dozen of them. No round trip adds more than a quarter that way.
 */
u32 weir_window_calm_step(const struct weir_window *w, u32 step)
{
	u64 extra = (u64)w->calm * w->calm * max(step, w->size / 256) / 8;
	u32 room = max(w->peak, w->size) - min(w->peak, w->size);

	/* Tread lightly near the size that last met trouble. */
	return step + min_t(u64, extra, min(room / 4 + w->size / 256, w->size / 4));
}

/*
 * The share of packets that a full buffer drops is about a flow's step over the square of
 * its window. So where windows are tiny, the step must be a small part of the window. From
 * a few packets on it is nearly constant, since it is equal steps that make shares equal.
 */
static u32 additive_step(const struct weir_window *w)
{
	u32 step = (w->size + PACKET * 3 / 4) / 32;

	if (w->size > 3 * PACKET)
		step += (w->size - 3 * PACKET) / 10;
	if (w->rounds > STARVED_ROUNDS)
		step += (w->rounds - STARVED_ROUNDS) * (PACKET / 32);
	return min3(step, PACKET * 2 / 5 + w->size / 128, PACKET);
}

/*
 * Where round trips are long, CUBIC regains 0.4 * t^3 packets in the t seconds after a loss,
 * which would outrun a step for each round trip. Grow at about that slope, t^2 a second.
 */
static u32 cubic_step(const struct weir_window *w, const struct weir_cc *cc)
{
	u64 ms = min_t(u64, div_u64(cc->now - w->loss_cut_at, NSEC_PER_MSEC), 100000);
	u64 rtt_ms = min_t(u64, div_u64(cc->rtt.latest, NSEC_PER_MSEC), 10000);

	return min_t(u64, div_u64(ms * ms * rtt_ms * PACKET, 1000000000), w->size / 16);
}

/* Return the growth in one round trip, where losses are the signal. */
u32 weir_window_loss_step(const struct weir_window *w, const struct weir_cc *cc)
{
	u32 step = additive_step(w);

	/* One of many flows may take a full buffer for a calm path, so it speeds up far less. */
	if (w->size < SMALL)
		return step - step / 16 + weir_window_calm_step(w, step / 16);
	return max3(weir_window_calm_step(w, step), cubic_step(w, cc), w->size / LEAST_STEP_PARTS);
}

/* @packets have arrived. Add their share of @step, or double in slow start, up to @limit. */
void weir_window_grow(struct weir_window *w, u32 packets, u32 step, u32 limit)
{
	u32 acked = min_t(u64, (u64)packets * PACKET, max(w->size, PACKET));
	u32 size = w->size;

	if (size >= limit)
		return;

	if (weir_window_in_slow_start(w))
		size = min(size + acked, w->threshold);
	else
		size += min_t(u64, div_u64((u64)acked * step + size - 1, size), acked);
	w->size = min(size, limit);
}

/*
 * A large window has many losses in each round trip, even if they are noise. Its average
 * moves slowly, or chance alone would often take it below LONG_RUN.
 */
static u32 update_mean_run(struct weir_window *w, u32 packets, bool unloaded)
{
	u32 parts = unloaded && w->size >= LARGE ? 32 : 8;
	u32 mean = w->mean_run;

	if (!mean)
		mean = RUN_SCALE * (unloaded ? 2 * LONG_RUN : min_t(u32, w->run, LONG_RUN));
	w->mean_run = ((parts - 1) * mean + RUN_SCALE * w->run / packets) / parts ?: 1;
	w->run = 0;
	return w->mean_run / RUN_SCALE;
}

/* Count @loss, and return true if it means congestion. */
static bool loss_is_congestion(struct weir_window *w, const struct weir_cc *cc,
			       const struct weir_cc_loss *loss)
{
	u32 packets = loss->packets;
	u32 least_run = min_t(u32, SHORT_RUN + w->size / PACKET / 4, LONG_RUN);
	/*
	 * On a short path, a buffer can fill and overflow between two samples. And go-back-N
	 * wastes more as the window grows, and hides how frequent losses are. But the first loss
	 * may go back only because nothing is known of the peer yet.
	 */
	bool unloaded = (!loss->goes_back || !w->mean_run) && weir_rtt_is_clear(cc) &&
			weir_rtt_is_long(cc);

	/*
	 * The first round trip is too short to show how frequent losses are, and nothing is
	 * known of a queue. So it may lose as much as noise takes at once, together or apart.
	 * If there is congestion, more will follow.
	 */
	w->lost = min_t(u64, (u64)w->lost + packets, U8_MAX);
	if (!cc->rtt.latest && w->lost <= NOISE_BURST) {
		w->mean_run = RUN_SCALE * LONG_RUN;
		return false;
	}

	/* A flow that has only ever seen the buffer full has nothing but the frequency to go by. */
	if (weir_rtt_may_hide_queue(cc))
		least_run = LONG_RUN;
	if (update_mean_run(w, packets, unloaded) < least_run || packets > NOISE_BURST)
		return true;
	if (unloaded)
		return false;

	w->calm /= 2;
	return weir_rtt_may_overflow(cc) || weir_window_in_slow_start(w);
}

/*
 * One cut serves for all the packets that were in flight together, however long their holes
 * take to fill. But if retransmissions are still being lost two round trips later, that cut
 * was too small.
 */
static bool loss_is_new(const struct weir_window *w, const struct weir_cc *cc,
			const struct weir_cc_loss *loss)
{
	u64 rtt = cc->rtt.latest ?: cc->rtt.smoothed;

	return loss->first >= w->sent_at_cut ||
	       (loss->resent && cc->now - w->loss_cut_at > 2 * rtt);
}

static bool wastes_responses(const struct weir_cc_loss *loss)
{
	return loss->responses && loss->goes_back;
}

static u32 size_after_congestion(const struct weir_window *w, const struct weir_cc *cc,
				 const struct weir_cc_loss *loss)
{
	u32 size = w->size / 16 * KEPT_SIXTEENTHS;

	/* Slow start has doubled the window since it filled the buffer. */
	if (weir_window_in_slow_start(w))
		return w->size > 2 * BASE ? w->size / 8 * 3 : w->size / 2;

	/* A lost response wastes those behind it, so READs that lose often must cut deeper. */
	if (wastes_responses(loss) && w->size < SMALL && w->rounds < OFTEN_ROUNDS)
		return w->size / 2;
	if (w->size < LARGE)
		return size;
	return max(size, min(weir_window_on_links(w, cc), w->size - w->size / 16));
}

/* Even noise makes a READ repeat all that is in flight, so give up what only waits in queues. */
static u32 size_after_noise(const struct weir_window *w, const struct weir_cc *cc)
{
	if (!cc->rtt.latest)
		return w->size;
	if (weir_rtt_may_hide_queue(cc))
		return w->size / 2;
	return weir_window_on_links(w, cc) + REPAIR_SLACK;
}

/* Return true if @loss has cut the window for congestion. */
bool weir_window_loss(struct weir_window *w, const struct weir_cc *cc,
		      const struct weir_cc_loss *loss)
{
	bool unanswered = loss->first >= w->sent_at_cut;

	if (loss->begins) {
		w->undo_size = w->size;
		w->undo_threshold = w->threshold;
		w->undo_cause = w->cause;
	}

	if (loss_is_congestion(w, cc, loss) && loss_is_new(w, cc, loss)) {
		weir_window_cut(w, size_after_congestion(w, cc, loss), WEIR_CUT_LOSS);
		w->loss_cut_at = cc->now;
		if (unanswered)
			w->sent_at_cut = cc->sent;
		return true;
	}

	if (wastes_responses(loss) && unanswered) {
		w->sent_at_cut = cc->sent;
		if (size_after_noise(w, cc) < w->size)
			weir_window_cut(w, size_after_noise(w, cc), WEIR_CUT_LOSS);
	}
	return false;
}

/* The losses were false. Return true if their cuts were the last, and so could be undone. */
bool weir_window_undo(struct weir_window *w)
{
	if (!w->undo_size)
		return false;

	w->size = max(w->size, w->undo_size);
	w->threshold = w->undo_threshold;
	w->cause = w->undo_cause;
	w->lost = 0;
	w->mean_run = 0;
	w->undo_size = 0;
	return true;
}

/*
 * Silence halves the window, but not below one packet, where the timers' backoff takes over.
 * How long it lasts says nothing of the path's capacity, so the threshold is cut only once.
 * A small window is one of a crowd, whose silence is congestion, and gets no such relief.
 */
void weir_window_timeout(struct weir_window *w, const struct weir_cc *cc, bool expired)
{
	u32 threshold = w->threshold;

	weir_window_cut(w, max(w->size / 2, PACKET), WEIR_CUT_LOSS);
	if (w->silent && threshold >= SMALL)
		w->threshold = threshold;
	w->silent = true;
	w->peak = 0;
	if (!expired)
		return;

	/* Nothing is known to be in flight any more, so slow start begins again. */
	w->size = min(w->size, PACKET);
	w->sent_at_cut = cc->sent;
	w->loss_cut_at = cc->now;
}
