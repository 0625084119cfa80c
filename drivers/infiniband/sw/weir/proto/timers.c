// SPDX-License-Identifier: GPL-2.0
/*
 * An RC requester's round-trip samples, probes and timeout.
 *
 * A QP's timeout is often half a second or more, which is far too long to wait for a
 * lost last packet, NAK or retransmission. When an answer is overdue, the requester
 * therefore probes by sending its oldest and its newest packet again. The peer answers
 * with an ACK or a response, or with a NAK or a SACK for what is missing. Duplicates
 * are harmless, and only the QP's timeout uses up retries.
 *
 * That leaves the timeout one job: to tell a dead peer from a slow one. Programs choose
 * the timeout with a NIC in mind, but here the peer may be a paused VM, or behind the
 * queues of a thousand other QPs. A short timeout is therefore raised to a floor, which
 * doubles with each retry.
 */

#include "proto/requester_internal.h"

/* The specification defines the timeout as 4.096 us << timeout. */
#define TIMEOUT_UNIT	4096ULL

/* The most doublings of the wait for a probe, which keeps the shift from overflowing. */
#define MAX_BACKOFF	16

/*
 * The floor, as a timeout code. It starts at 67 ms, the usual timeout, and stops at 537
 * ms, which is RDMA CM's. Seven retries then take 3.2 s, and a timeout as long as RDMA
 * CM's is never changed.
 */
#define FIRST_FLOOR	14
#define LAST_FLOOR	17

/* A timer that is this late shows that this host was stalled, not that the path is slow. */
#define HOST_STALL	(TIMEOUT_UNIT << FIRST_FLOOR)

/*
 * The limit on the round trip guessed from the first answer. A longer wait more likely
 * means a stalled peer than a distant one.
 */
#define MAX_RTT_GUESS	(250 * NSEC_PER_MSEC)

/*
 * How long a probe waits beyond the round trip. On a path with no recent loss, silence
 * more likely means a busy host, so the margin is much longer.
 */
#define LOSSY_MARGIN	(100 * NSEC_PER_USEC)
#define CLEAN_MARGIN	(10 * NSEC_PER_MSEC)

/* With a window below this, too few packets follow a lost one for a NAK to be likely. */
#define THIN_WINDOW	16

void weir_timers_stop(struct weir_req_state *s)
{
	s->deadline = TIME_NEVER;
	s->probe_at = TIME_NEVER;
	s->recheck_local = false;
}

void weir_timers_start_deadline(struct weir_req_state *s, u64 now)
{
	u8 min_timeout = min(FIRST_FLOOR + s->retries, LAST_FLOOR);

	s->deadline = s->timeout ? now + (TIMEOUT_UNIT << max(s->timeout, min_timeout)) :
				   TIME_NEVER;
}

static u64 probe_margin(const struct weir_req_state *s, u64 now)
{
	u64 margin = min_t(u64, TIMEOUT_UNIT << s->timeout, CLEAN_MARGIN);

	/* A program that set a very short timeout still gets an early retransmission. */
	margin = max_t(u64, margin, LOSSY_MARGIN);
	return s->flow->cc.rtt.smoothed && now < s->lossy_until ? LOSSY_MARGIN : margin;
}

static bool host_has_stalled(const struct weir_req_state *s, u64 now)
{
	u64 due = min(s->deadline, s->probe_at);

	return now > due && now - due > HOST_STALL;
}

/*
 * A thin window depends on probes for most of its losses. Where a full buffer drops one
 * probe in three, some flow would soon wait for seconds, so it backs off half as fast.
 */
static u8 probe_doublings(const struct weir_req_state *s, u64 now)
{
	bool is_thin = s->flow->window < THIN_WINDOW && s->flow->cc.rtt.latest;

	return is_thin && now < s->lossy_until ? s->probe_backoff / 2 : s->probe_backoff;
}

/* Until half of the retries are gone, a timeout may be taken for a long round trip. */
static bool has_retries_to_spare(const struct weir_req_state *s)
{
	return s->retries <= s->retry_cnt / 2;
}

/*
 * Return the limit on @wait and its backoff. The last retries, of one packet each, may all meet
 * a full buffer, so probe between them, however long the round trip seems. A new QP needs that
 * sooner, since it may have spent its early probes in the rush of many that start together.
 */
static u64 longest_probe_wait(const struct weir_req_state *s, u64 wait)
{
	u64 part = (TIMEOUT_UNIT << max_t(u8, s->timeout, LAST_FLOOR)) / 3;

	if (s->retries <= 1)
		return U64_MAX;
	if (!has_retries_to_spare(s))
		return part;
	return s->flow->cc.rtt.latest ? U64_MAX : max(wait, part);
}

static void start_probe_timer(struct weir_req_state *s, bool packets_leave, u64 now)
{
	u64 wait = weir_rtt_upper_bound(&s->flow->cc.rtt) + probe_margin(s, now) +
		   weir_req_reorder_window(s, &s->requests) +
		   weir_req_reorder_window(s, &s->responses);
	/* A probe that waits in this host restarts the timeout, so those must come to an end. */
	u64 longest = packets_leave ? longest_probe_wait(s, wait) : U64_MAX;

	s->waiting_since = now;
	/* A QP that forbids retries or has no timeout gets no probes. */
	if (s->timeout && s->retry_cnt && (s->probe_backoff < MAX_BACKOFF || longest != U64_MAX))
		s->probe_at = now + min(wait << probe_doublings(s, now), longest);
	else
		s->probe_at = TIME_NEVER;
}

void weir_timers_start_probe(struct weir_req_state *s, u64 now)
{
	start_probe_timer(s, true, now);
}

/*
 * Until there is a valid sample, the wait for the first answer stands in for the round
 * trip. It counts from the last copy that was sent. Counting from the first would make a
 * QP whose first packets were lost wait for many round trips after each later loss.
 * If an earlier copy was answered after all, the probes' backoff makes up for the error.
 */
static void guess_rtt(struct weir_req_state *s, u64 now)
{
	s->flow->cc.rtt.smoothed = min_t(u64, now - s->waiting_since, MAX_RTT_GUESS);
	if (s->flow->cc.rtt.smoothed == MAX_RTT_GUESS)
		s->probe_backoff = 0;
}

/* With neither a sample nor a loss, silence may only mean that the guess was too short. */
static bool path_is_unknown(const struct weir_req_state *s)
{
	return !s->flow->cc.rtt.latest && !s->lossy_until;
}

/*
 * From the second on, a retry leaves at a random time. If the answer comes one round trip
 * after that, it is for that copy, so the silence was loss and the probes are not too early.
 */
static bool retry_was_answered_in_time(const struct weir_req_state *s, u64 now)
{
	u64 rtt = s->flow->cc.rtt.smoothed, wait = now - s->waiting_since;

	return s->retries > 1 && wait > rtt / 2 && wait < rtt + rtt / 2;
}

/* Reset the retry counts and restart the timers, because @snd_una has moved. */
void weir_timers_progress(struct weir_req_state *s, u64 now)
{
	if (retry_was_answered_in_time(s, now))
		s->probe_backoff = 0;
	/* A dead path takes some sprayed probes, and only more of them can find a live one. */
	if (s->flow->cc.spraying)
		s->probe_backoff /= 2;

	/* No wait has begun unless a packet has asked for an ACK. */
	if (!s->flow->cc.rtt.smoothed && s->deadline != TIME_NEVER)
		guess_rtt(s, now);

	/* Cancel the random delay that handle_timeout() put before a retry. */
	if (s->retries > 1)
		s->defer_until = 0;
	s->retries = 0;
	s->rnr_retries = 0;
	s->probes = 0;
	s->probe_copies = 0;
	s->was_local = false;

	weir_timers_stop(s);
	if (weir_req_awaits_ack(s))
		weir_timers_start_probe(s, now);
	/* After a failed send, the next packets may fail too before one asks for an ACK. */
	if (weir_req_awaits_ack(s) || (s->snd_nxt != s->snd_una && s->snd_nxt != s->snd_max))
		weir_timers_start_deadline(s, now);
}

/* Take a round-trip sample, because @timed_psn has been answered. Return it, or 0. */
u64 weir_timers_sample(struct weir_req_state *s, u64 now)
{
	struct weir_rtt *rtt = &s->flow->cc.rtt;
	u64 sample = now - s->timed_at;

	s->timed_at = TIME_NEVER;
	if (host_has_stalled(s, now))
		return 0;

	/*
	 * The backoff lasts until a sample is taken. Otherwise early probes would spoil
	 * every sample on a long path.
	 */
	s->probe_backoff = 0;

	/* On a path that loses packets, a first copy that timed out was probably lost. */
	if (s->timed_twice && s->lossy_until)
		sample = min_t(u64, sample, rtt->smoothed ? 2 * rtt->smoothed : MAX_RTT_GUESS);

	if (s->timed_twice) {
		weir_rtt_smooth(rtt, sample);
		return 0;
	}
	weir_rtt_add_sample(rtt, sample);
	return rtt->latest;
}

/*
 * The path has lost its first packet. An estimate from a first copy that timed out is now
 * worth no more than a guess, and could keep the QP silent for seconds.
 */
void weir_timers_first_loss(struct weir_req_state *s)
{
	struct weir_rtt *rtt = &s->flow->cc.rtt;

	if (!rtt->latest) {
		rtt->smoothed = min_t(u64, rtt->smoothed, MAX_RTT_GUESS);
		rtt->deviation = 0;
	}
}

/* Return the end of the range that a probe repeats from @snd_una on. */
static u32 probe_range_end(const struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_una);
	u32 end = s->snd_una + s->flow->window;

	if (!read || weir_psn_before(s->snd_una, read->psn))
		return s->snd_una + 1;
	if (weir_scoreboard_lacks(&s->responses, s->snd_una))
		end = weir_psn_min(end, s->responses.holes[0].end);
	return weir_psn_min(end, read->end);
}

static void queue_oldest_and_newest(struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_nxt - 1);
	u32 newest = s->snd_nxt - 1, end = probe_range_end(s);

	s->probe[0] = (struct weir_psn_range){ s->snd_una, end };
	s->probe[1] = (struct weir_psn_range){};
	/* The timer starts again when the probe leaves. */
	s->probe_at = TIME_NEVER;

	if (read && !weir_psn_before(newest, read->psn))
		newest = read->psn;

	/* Leave out the newest request if it is a chunk that is larger than the window. */
	if (!weir_psn_before(newest, s->peer_epsn) && !weir_psn_before(newest, end) &&
	    s->snd_nxt - newest <= s->flow->window)
		s->probe[1] = (struct weir_psn_range){ newest, s->snd_nxt };
}

/* Until the round trip has been measured, a probe may simply have been too early. */
static void report_silence(struct weir_req_state *s, u64 now)
{
	if (!s->flow->cc.rtt.latest)
		return;

	if (s->probes)
		weir_cc_timeout(s->flow, false, now);
	else if (now < s->lossy_until || s->flow->window < THIN_WINDOW)
		weir_loss_report(s, s->snd_una, 1, 0, now);
}

/* Would another probe do no better than the last one for these packets did? */
static bool probes_are_futile(const struct weir_req_state *s)
{
	if (s->max_at_probe == s->snd_una)
		return false;

	/* Many rereads may be lost or ignored, and nothing says which. */
	if (!s->advisor.peer_listens)
		return s->peer_epsn != s->snd_una;

	/*
	 * The last probe brought progress, but no word of the next hole. The peer has dropped
	 * what it held, or its advice is not arriving.
	 */
	return !s->probes && !weir_scoreboard_lacks(&s->requests, s->snd_una) &&
	       !weir_scoreboard_lacks(&s->responses, s->snd_una);
}

static void start_probe(struct weir_req_state *s, u64 now)
{
	report_silence(s, now);

	if (s->snd_nxt == s->snd_una || probes_are_futile(s)) {
		weir_req_go_back(s);
	} else {
		queue_oldest_and_newest(s);
		/* The copies from an earlier go-back-N are no longer in flight. */
		s->max_at_go_back = s->snd_una;
	}

	s->max_at_probe = s->snd_max;
	s->probes += s->probes < MAX_BACKOFF;
	/* Probes between retries have no end, so they must not excuse RNR NAKs for ever. */
	if (s->probe_backoff < MAX_BACKOFF) {
		s->probe_backoff++;
		s->probe_copies += s->probe_copies < MAX_BACKOFF;
	}
	if (!s->timed_twice)
		s->timed_at = TIME_NEVER;
}

/* Could the answer simply be on its way? A new QP may have joined a long queue. */
static bool timeout_may_be_early(const struct weir_req_state *s, u64 now)
{
	if (!s->flow->cc.rtt.smoothed)
		return s->retries == 1 && s->probes;
	if (path_is_unknown(s) && s->retries == 1)
		return true;
	return now - s->waiting_since < 2 * weir_rtt_upper_bound(&s->flow->cc.rtt);
}

static enum weir_req_verdict handle_timeout(struct weir_req_state *s, u64 now)
{
	u64 timed_at;

	if (s->retries >= s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	/* A long path explains one silence. A second one, after answers, shows loss. */
	if (s->timed_twice && !s->retries)
		s->timed_at = TIME_NEVER;
	timed_at = s->timed_at;

	s->retries++;
	weir_timers_start_deadline(s, now);

	/*
	 * A timeout close to the round trip uses up a retry, but for the first half of
	 * the retries it leaves retransmission to the probes.
	 */
	if (has_retries_to_spare(s) && timeout_may_be_early(s, now))
		return WEIR_REQ_TIMEOUT;

	weir_cc_timeout(s->flow, true, now);
	weir_req_go_back(s);

	/*
	 * Wait for a random time of up to half the period. Otherwise QPs that time out
	 * together would retry together, and the same ones would lose each time.
	 */
	if (s->retries > 1)
		s->defer_until = now + ((s->deadline - now) >> 9) *
				       hash_64(now + s->jitter_seed, 8);

	/*
	 * If the round trip exceeds the timeout, Karn's rule would never allow a
	 * sample. Keep timing the first copy, which can only overestimate.
	 */
	s->timed_at = timed_at;
	s->timed_twice = true;
	return WEIR_REQ_TIMEOUT;
}

/*
 * The packets just sent are still queued in this host. The probe timer would notice if
 * they stay there. If no probe comes before the timeout, check again soon: every NIC
 * keeps a packet for a moment, and that must not add a whole timeout to each retry when
 * the peer is dead.
 */
void weir_req_queued_locally(struct weir_req_state *s, u64 now)
{
	s->recheck_local |= s->waiting_since == now && s->probe_at >= s->deadline;
}

/*
 * Handle the timer. @queued_locally says that our packets are still in this host, for
 * example because of a PFC pause. Silence then says nothing about the peer, until the
 * packets have been out of the host for a whole period of the timer.
 */
enum weir_req_verdict weir_req_on_timer(struct weir_req_state *s, bool queued_locally,
					u64 now)
{
	s->recheck_local = false;
	if (host_has_stalled(s, now))
		s->timed_at = TIME_NEVER;

	if (queued_locally || s->was_local) {
		s->was_local = queued_locally;
		s->timed_at = TIME_NEVER;
		weir_timers_start_deadline(s, now);
		if (s->probe_at != TIME_NEVER)
			start_probe_timer(s, false, now);
		return WEIR_REQ_OK;
	}
	if (!weir_req_is_due(s, now))
		return WEIR_REQ_OK;
	/*
	 * A remembered fatal NAK takes effect only now. It may have refused a
	 * duplicate, with the answer to the first copy close behind.
	 */
	if (weir_req_reach_fatal_nak(s, now))
		return WEIR_REQ_FATAL_NAK;
	if (now >= s->deadline)
		return handle_timeout(s, now);

	start_probe(s, now);
	return WEIR_REQ_PROBE;
}

/* Return when a timer is next due or a wait before sending ends, whichever is earlier. */
u64 weir_req_wake_time(const struct weir_req_state *s, u64 now)
{
	u64 when = weir_req_due_at(s);

	if (weir_req_has_holes(s))
		when = min(when, weir_loss_due_at(s));
	if (s->defer_until > now)
		return min(when, s->defer_until);
	if (weir_cc_window_is_paced(s->flow, now) && s->wnd_limited_psn == s->snd_max)
		return min(when, weir_cc_resume_time(s->flow));
	return when;
}
