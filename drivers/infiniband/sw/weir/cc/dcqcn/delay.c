// SPDX-License-Identifier: GPL-2.0
/*
 * Switches that are set up for DCQCN mark only when the queue is several round trips long,
 * and every small message waits in that queue. So auto does not wait for marks. When the
 * round trip shows a long queue, it yields: it cuts the window to the part that is on the
 * links, plus a small allowance. Each flow then has the same bytes in the queue, which makes
 * their rates equal.
 *
 * TCP does not yield to delay, and would take the whole link. So a flow that is down to its
 * allowance and still sees a long queue makes a test. It drains, by keeping nothing at all
 * in the queue for up to three round trips. If the queue goes, it belonged to flows that
 * yield. If it stays, the flow competes: it ignores delay, and answers only marks and
 * losses, as TCP does. A loss from congestion makes it compete at once.
 *
 *                   queue stays long                    it stays
 *       YIELDING  ------------------>  DRAINING  ------------------>  COMPETING
 *                 <------------------            <------------------
 *                        it goes                   from time to time
 *
 * Competing flows hold the queue up for each other, so they must drain together to find
 * that TCP has left. A flow that sees the queue fall takes that for another's drain, and
 * joins in. Too many flows for that to work are simply governed by the marks.
 */

#include "cc/dcqcn/delay.h"

#define PACKET		WEIR_CC_PACKET
#define BASE		(WEIR_WINDOW_BASE * PACKET)

/*
 * A queue is long when it adds one part in so many to the round trip. A longer one would
 * delay small messages. A shorter one runs empty whenever a flow ends, which slows large ones.
 */
#define LONG_PARTS	4

/* Slow start ends at a shorter queue, since it has doubled the window by the time that shows. */
#define SLOW_START_PARTS 8

/*
 * Each flow may keep this many bytes in the queue: one packet of the largest size. A flow
 * that yields grows by half as much in each round trip.
 */
#define ALLOWANCE	SZ_4K

/*
 * A cut goes one part in so many below what is on the links. A flow that arrived behind a
 * queue has measured no empty path, and would otherwise never see one.
 */
#define UNDERSHOOT	16

/* Flows that yield clear a queue in two or three round trips. After this many, test it. */
#define PATIENCE	8

/* One round trip to empty the queue, one for others to join in, and one to see the result */
#define DRAIN_ROUNDS	3

/*
 * The round trips between the drains of a competing flow. Each drain costs it about a
 * tenth of that, so the interval doubles while drains fail, up to 512 round trips.
 */
#define DRAIN_INTERVAL	32
#define MAX_DOUBLINGS	4

/*
 * When flows drain together, some may miss the moment at which the queue is empty, and keep
 * their windows. So if the next drain fails within this many round trips, a flow that did
 * succeed takes its own window back.
 */
#define DOUBT_ROUNDS	(4 * PATIENCE)

/* A flow that has met losses doubts for longer, since TCP rebuilds its queue only slowly. */
#define LOSSY_DOUBT_ROUNDS	(32 * PATIENCE - 1)

/* A smaller window is one of too many to drain together, and joins no other flow's drain. */
#define LEAST_TO_JOIN	(16 * PACKET)

static u64 queue_delay(const struct weir_cc *cc)
{
	return cc->rtt.latest - cc->rtt.min;
}

static bool queue_is_long(const struct weir_cc *cc)
{
	return weir_rtt_shows_queue(cc, LONG_PARTS);
}

static u32 allowance(const struct weir_cc *cc)
{
	return ALLOWANCE * PACKET / cc->mtu;
}

/*
 * Delay never cuts the window below this. Where the CPU's work takes time, much of the round
 * trip is that work, and a small window would only break up the batches. With DCQCN turned
 * off, queues are meant to grow until PFC acts.
 */
static u32 floor_size(const struct weir_cc *cc)
{
	return cc->ecn && !weir_batches_pay(cc->burst_time) ? allowance(cc) : BASE;
}

static u32 size_without_queue(const struct weir_window *w, const struct weir_cc *cc)
{
	u32 size = weir_window_on_links(w, cc);

	return size - size / UNDERSHOOT;
}

/* Below a floor of BASE, the window is the same whoever holds the queue. */
static bool drain_is_useful(const struct weir_delay *d, const struct weir_window *w,
			    const struct weir_cc *cc)
{
	return floor_size(cc) < BASE || w->size > BASE ||
	       (w->size == BASE && (d->contested || d->route_in_doubt));
}

static void start_yielding(struct weir_delay *d)
{
	d->mode = WEIR_DELAY_YIELDING;
	d->rounds = 0;
	d->contested = false;
}

static void start_competing(struct weir_delay *d)
{
	d->mode = WEIR_DELAY_COMPETING;
	d->rounds = 0;
	d->longest_queue = 0;
}

static void start_draining(struct weir_delay *d, const struct weir_window *w,
			   const struct weir_cc *cc)
{
	d->mode = WEIR_DELAY_DRAINING;
	d->rounds = 0;
	d->longest_queue = queue_delay(cc);
	d->drain_size = max(size_without_queue(w, cc), PACKET);
}

/* End slow start when a queue begins, or when the window is enough to fill the line. */
static void check_slow_start(struct weir_window *w, const struct weir_cc *cc)
{
	if (!weir_window_in_slow_start(w) || w->size <= floor_size(cc))
		return;

	if (weir_rtt_shows_queue(cc, SLOW_START_PARTS))
		weir_window_cut(w, w->size > 2 * BASE ? w->size / 2 : w->size, WEIR_CUT_DELAY);
	else if (w->size >= weir_cc_window_for(cc, cc->line_rate, cc->rtt.min))
		weir_window_cut(w, w->size, WEIR_CUT_DELAY);
}

static bool has_yielded_all(const struct weir_window *w, const struct weir_cc *cc)
{
	return w->size <= floor_size(cc) ||
	       w->size - weir_window_on_links(w, cc) <= 2 * allowance(cc);
}

static void sample_yielding(struct weir_delay *d, struct weir_window *w, const struct weir_cc *cc)
{
	u32 size;

	if (!queue_is_long(cc)) {
		check_slow_start(w, cc);
		d->failed_drains -= d->failed_drains > 0;
		start_yielding(d);
		return;
	}
	if (has_yielded_all(w, cc) && drain_is_useful(d, w, cc) && ++d->rounds == PATIENCE) {
		start_draining(d, w, cc);
		return;
	}

	/* One sample may be a fluke, so it takes no more than half. */
	size = max3(size_without_queue(w, cc) + allowance(cc), w->size / 2, floor_size(cc));
	if (size < w->size || weir_window_in_slow_start(w))
		weir_window_cut(w, size, WEIR_CUT_DELAY);
}

static void sample_competing(struct weir_delay *d, const struct weir_window *w,
			     const struct weir_cc *cc)
{
	u32 interval = DRAIN_INTERVAL << d->failed_drains;
	bool others_drain;

	d->rounds += d->rounds < interval;
	d->longest_queue = max(d->longest_queue, queue_delay(cc));
	others_drain = d->rounds >= interval / 4 && w->size > LEAST_TO_JOIN &&
		       queue_delay(cc) < d->longest_queue / 4 * 3;

	/*
	 * A flow that came after TCP knows only the top of its sawtooth as a queue, and that
	 * goes too easily to prove anything.
	 */
	if (w->cause == WEIR_CUT_LOSS && !weir_rtt_shows_queue(cc, 2))
		return;
	if ((d->rounds == interval || others_drain) && queue_is_long(cc) &&
	    drain_is_useful(d, w, cc))
		start_draining(d, w, cc);
}

static void drain_succeeded(struct weir_delay *d, struct weir_window *w, const struct weir_cc *cc)
{
	bool look_again = d->drain_failed && w->cause == WEIR_CUT_LOSS;

	/* TCP may just have cut its own window, so a flow that has met losses looks twice. */
	d->drain_failed = false;
	if (look_again) {
		d->failed_drains = 0;
		start_competing(d);
		return;
	}

	d->given_up = max(w->size, d->doubt ? d->given_up : 0);
	d->doubt = w->cause == WEIR_CUT_LOSS ? LOSSY_DOUBT_ROUNDS : DOUBT_ROUNDS;
	weir_window_cut(w, max(d->drain_size, floor_size(cc)), WEIR_CUT_DELAY);
	start_yielding(d);
}

static void drain_failed(struct weir_delay *d, struct weir_window *w)
{
	if (d->doubt)
		weir_window_restore(w, d->given_up);
	d->doubt = 0;
	d->drain_failed = true;
	d->failed_drains += d->contested && d->failed_drains < MAX_DOUBLINGS;
	start_competing(d);
}

/* A delay that was steady, has brought no mark or loss, and outlasts a drain is a route's. */
static bool sample_draining(struct weir_delay *d, struct weir_window *w, const struct weir_cc *cc)
{
	if (queue_delay(cc) < d->longest_queue / 4) {
		drain_succeeded(d, w, cc);
		return false;
	}
	if (++d->rounds < DRAIN_ROUNDS)
		return false;
	if (d->route_in_doubt && !d->contested)
		return true;

	drain_failed(d, w);
	return false;
}

/* There is a new sample of the round trip. Return true if it shows a longer route. */
bool weir_delay_sample(struct weir_delay *d, struct weir_window *w, const struct weir_cc *cc)
{
	d->doubt -= d->doubt > 0;

	if (d->mode == WEIR_DELAY_YIELDING)
		sample_yielding(d, w, cc);
	else if (d->mode == WEIR_DELAY_COMPETING)
		sample_competing(d, w, cc);
	else
		return sample_draining(d, w, cc);
	return false;
}

/* A mark shows that the delay is a queue's, and that the queue has a limit. */
void weir_delay_mark(struct weir_delay *d)
{
	d->contested = true;
}

/* A buffer has overflowed. That shows the same, and that yielding has not kept it short. */
void weir_delay_loss(struct weir_delay *d)
{
	if (d->mode == WEIR_DELAY_YIELDING)
		start_competing(d);
	weir_delay_mark(d);
}

/* Return the growth in one round trip after a cut for delay. */
u32 weir_delay_step(const struct weir_delay *d, const struct weir_window *w,
		    const struct weir_cc *cc)
{
	u32 step = d->mode == WEIR_DELAY_YIELDING ? allowance(cc) / 2 : PACKET;

	/* A queue that is neither long nor gone is never calm, and must not stall a window. */
	return weir_window_calm_step(w, step) + w->size / 1024;
}

/*
 * Return the size up to which the window may grow now. A long queue that neither marks nor
 * drops would grow without end, so it is not fed beyond BASE.
 */
u32 weir_delay_growth_limit(const struct weir_delay *d, const struct weir_window *w,
			    const struct weir_cc *cc)
{
	/* After a timeout the last sample is out of date, and retransmissions give no new one. */
	if (w->cause == WEIR_CUT_LOSS && !w->rounds && w->threshold != WEIR_CC_MAX_WINDOW &&
	    weir_window_in_slow_start(w))
		return w->threshold;
	if (d->mode == WEIR_DELAY_DRAINING)
		return 0;
	if (!queue_is_long(cc))
		return WEIR_CC_MAX_WINDOW;
	if (d->mode == WEIR_DELAY_YIELDING)
		return floor_size(cc);
	return d->contested ? WEIR_CC_MAX_WINDOW : BASE;
}
