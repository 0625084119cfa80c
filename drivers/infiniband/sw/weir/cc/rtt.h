/* SPDX-License-Identifier: GPL-2.0 */
/* The estimator of round trips, which the requester's timers and the algorithm share. */
#ifndef WEIR_CC_RTT_H
#define WEIR_CC_RTT_H

#include "cc/pacer.h"
#include "weir_cc.h"

/* Add @sample to the average and the deviation, with the gains of RFC 6298. */
static inline void weir_rtt_smooth(struct weir_rtt *rtt, u64 sample)
{
	u64 error = max(sample, rtt->smoothed) - min(sample, rtt->smoothed);

	if (rtt->latest) {
		rtt->deviation = (3 * rtt->deviation + error) / 4;
		rtt->smoothed = (7 * rtt->smoothed + sample) / 8;
	} else {
		rtt->deviation = sample / 2;
		rtt->smoothed = sample;
	}
}

static inline void weir_rtt_add_sample(struct weir_rtt *rtt, u64 sample)
{
	weir_rtt_smooth(rtt, sample);
	rtt->latest = max_t(u64, sample, 1);
	if (!rtt->min || rtt->latest < rtt->min)
		rtt->min = rtt->latest;
}

/* Return the longest round trip that is still normal for this path. */
static inline u64 weir_rtt_upper_bound(const struct weir_rtt *rtt)
{
	return rtt->smoothed + max(4 * rtt->deviation, rtt->smoothed / 4);
}

/*
 * Return how much delay the two hosts may add by themselves, with no queue on the path. Each
 * may be busy with a burst, and the timed packet ends a third. Sprayed packets meet
 * others by chance at every hop, which adds as much again to a fabric that is merely busy.
 */
static inline u64 weir_rtt_jitter(const struct weir_cc *cc)
{
	return (cc->spraying ? 6 : 3) * cc->burst_time;
}

/* Has the round trip grown by more than jitter, and by one part in @parts? */
static inline bool weir_rtt_shows_queue(const struct weir_cc *cc, u32 parts)
{
	return cc->rtt.latest - cc->rtt.min > max(div_u64(cc->rtt.min, parts), weir_rtt_jitter(cc));
}

/*
 * Return the shortest queue that is likely to fill a buffer: 512 KiB at the line's speed. A
 * slow line has a smaller buffer, so for those it is the jitter of a busy real host.
 */
static inline u64 weir_rtt_full_buffer(const struct weir_cc *cc)
{
	return clamp_t(u64, div_u64(SZ_512K * WEIR_CC_BYTE_TIME, cc->line_rate),
		       weir_rtt_jitter(cc), 5 * WEIR_MAX_BURST_TIME);
}

/* Is the queue long enough to explain a loss? A long path's own delay varies by a little. */
static inline bool weir_rtt_may_overflow(const struct weir_cc *cc)
{
	return cc->rtt.latest - cc->rtt.min > max(cc->rtt.min / 64, weir_rtt_full_buffer(cc));
}

/* Return a round trip that is so long that it could be mostly a full buffer. */
static inline u64 weir_rtt_long(const struct weir_cc *cc)
{
	return 4 * weir_rtt_full_buffer(cc);
}

static inline bool weir_rtt_is_long(const struct weir_cc *cc)
{
	return cc->rtt.latest > weir_rtt_long(cc);
}

/* One of many flows, each with a small window, may never have seen the queue empty. */
static inline bool weir_rtt_may_hide_queue(const struct weir_cc *cc)
{
	return cc->window < 16 * WEIR_CC_PACKET && weir_rtt_is_long(cc);
}

/* Has the round trip been measured, and shown no sign of a queue? */
static inline bool weir_rtt_is_clear(const struct weir_cc *cc)
{
	return cc->rtt.latest && !weir_rtt_may_overflow(cc) && !weir_rtt_may_hide_queue(cc);
}

#endif
