// SPDX-License-Identifier: GPL-2.0
/*
 * An RC requester's round trip, and what it does about silence.
 *
 * A QP's timeout is often half a second or more, far too long to wait for a
 * lost last packet, NAK or repair. So when an answer is overdue, the sender
 * probes with its oldest and its newest packet. That draws an ACK for all, or a
 * NAK for the first hole. Duplicates are harmless, and only the QP's timeout
 * uses up retries.
 *
 * So the timeout has only to tell a dead peer from one that is slow to answer.
 * Programs choose it with a NIC in mind, but here the peer may be a paused VM,
 * or behind the queues of a thousand other QPs. A short timeout therefore has a
 * floor, which doubles with each retry.
 */

#include "proto/requester_internal.h"

#define TIMEOUT_UNIT	4096ULL		/* ns */
#define MAX_BACKOFF	16

/*
 * The floor starts at 67 ms, the usual timeout, and stops at 537 ms, RDMA CM's.
 * Seven retries then take 3.2 s, and no timeout from RDMA CM's up is changed.
 */
#define FIRST_FLOOR	14
#define LAST_FLOOR	17

/* If a timer is this late, it was this host that stood still. */
#define HOST_STALL	(TIMEOUT_UNIT << FIRST_FLOOR)

/* A first answer that took longer than this was more likely stalled than far away. */
#define LONGEST_GUESS	(250 * NSEC_PER_MSEC)

/* Where nothing has been lost lately, silence more likely means a busy host. */
#define LOSSY_MARGIN	(100 * NSEC_PER_USEC)
#define CLEAN_MARGIN	(10 * NSEC_PER_MSEC)

static u64 longest_rtt(const struct weir_req_state *s)
{
	return s->srtt + max(4 * s->rtt_var, s->srtt / 4);
}

void weir_timers_stop(struct weir_req_state *s)
{
	s->deadline = TIME_NEVER;
	s->probe_at = TIME_NEVER;
	s->recheck_local = false;
}

void weir_timers_start_deadline(struct weir_req_state *s, u64 now)
{
	u8 least = min(FIRST_FLOOR + s->retries, LAST_FLOOR);

	s->deadline = s->timeout ? now + (TIMEOUT_UNIT << max(s->timeout, least)) :
				   TIME_NEVER;
}

static u64 probe_margin(const struct weir_req_state *s, u64 now)
{
	u64 margin = min_t(u64, TIMEOUT_UNIT << s->timeout, CLEAN_MARGIN);

	/* A program that set a very short timeout still gets its early repeat. */
	return s->srtt && now < s->lossy_until ? LOSSY_MARGIN : max_t(u64, margin, LOSSY_MARGIN);
}

static bool host_has_stalled(const struct weir_req_state *s, u64 now)
{
	u64 due = min(s->deadline, s->probe_at);

	return now > due && now - due > HOST_STALL;
}

void weir_timers_start_probe(struct weir_req_state *s, u64 now)
{
	u64 margin = probe_margin(s, now);

	s->waiting_since = now;
	/* A QP that forbids retries or has no timeout gets no probes. */
	if (s->timeout && s->retry_cnt && s->probe_backoff < MAX_BACKOFF)
		s->probe_at = now + ((longest_rtt(s) + margin) << s->probe_backoff);
	else
		s->probe_at = TIME_NEVER;
}

/* @snd_una has moved. */
void weir_timers_progress(struct weir_req_state *s, u64 now)
{
	/* The retry that was put off is not needed. */
	if (s->retries > 1)
		s->defer_until = 0;
	s->retries = 0;
	s->rnr_retries = 0;
	s->probes = 0;
	s->probe_copies = 0;
	s->was_local = false;

	/* Until there is a clean sample, the wait for the first answer must do. */
	if (!s->srtt) {
		s->srtt = min_t(u64, now - s->first_sent_at, LONGEST_GUESS);
		s->probe_backoff = 0;
	}

	weir_timers_stop(s);
	if (weir_req_awaits_ack(s))
		weir_timers_start_probe(s, now);
	/* After a stall, what follows may fail before it can ask for an ACK. */
	if (weir_req_awaits_ack(s) || (s->snd_nxt != s->snd_una && s->snd_nxt != s->snd_max))
		weir_timers_start_deadline(s, now);
}

/* The timed packet has been answered. */
void weir_timers_sample(struct weir_req_state *s, u64 now)
{
	u64 rtt = now - s->timed_at;

	s->timed_at = TIME_NEVER;
	if (host_has_stalled(s, now))
		return;

	/* Not before: early probes spoil every sample on a long path. */
	s->probe_backoff = 0;

	if (s->window.rtt) {
		s->rtt_var = (3 * s->rtt_var + max(rtt, s->srtt) - min(rtt, s->srtt)) / 4;
		s->srtt = (7 * s->srtt + rtt) / 8;
	} else {
		s->rtt_var = rtt / 2;
		s->srtt = rtt;
	}
	if (!s->timed_twice)
		weir_window_sample(&s->window, rtt, now);
}

/* The end of what a probe repeats from @snd_una on */
static u32 oldest_end(const struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_una);
	u32 end = s->snd_una + s->window.size;

	if (!read || weir_psn_before(s->snd_una, read->psn))
		return s->snd_una + 1;
	if (s->peer_epsn != s->snd_una)
		end = weir_psn_min(end, s->peer_epsn);
	return weir_psn_min(end, read->end);
}

static void repeat_ends(struct weir_req_state *s)
{
	const struct weir_psn_range *read = weir_req_read_from(s, s->snd_nxt - 1);
	u32 newest = s->snd_nxt - 1, end = oldest_end(s);

	s->rtx_tail = s->rtx_head;
	s->rereads_due = 0;
	weir_req_queue_rtx(s, s->snd_una, end);

	if (read && !weir_psn_before(newest, read->psn))
		newest = read->psn;

	/* A whole piece is too much to risk where the window has no room for it. */
	if (s->peer_epsn == s->snd_una && !weir_psn_before(newest, end) &&
	    s->snd_nxt - newest <= s->window.size)
		weir_req_queue_rtx(s, newest, s->snd_nxt);
}

static void probe(struct weir_req_state *s, u64 now)
{
	if (s->probes && s->srtt)
		weir_window_halve(&s->window);
	else if (now < s->lossy_until || s->window.size < WEIR_WINDOW_INITIAL)
		weir_req_on_loss(s, s->snd_una, 1, now);

	/* A second probe for one flight: many repairs may be lost, and none says which. */
	if (s->snd_nxt == s->snd_una ||
	    (s->peer_epsn != s->snd_una && (s->max_at_probe != s->snd_una || weir_req_has_rtx(s)))) {
		weir_req_go_back(s);
	} else {
		repeat_ends(s);
		/* No second copy is on the way any more. */
		s->max_at_go_back = s->snd_una;
	}

	s->max_at_probe = s->snd_max;
	s->probes += s->probes < MAX_BACKOFF;
	s->probe_backoff++;
	s->probe_copies += s->probe_copies < MAX_BACKOFF;
	s->testing_peer = false;
	if (!s->timed_twice)
		s->timed_at = TIME_NEVER;
}

/* Could the answer simply be on its way? A new QP may have joined a long queue. */
static bool may_be_early(const struct weir_req_state *s, u64 now)
{
	if (!s->srtt)
		return s->retries == 1 && s->probes;
	return now - s->waiting_since < 2 * longest_rtt(s);
}

static enum weir_req_verdict time_out(struct weir_req_state *s, u64 now)
{
	u64 timed_at = s->timed_at;

	if (s->retries >= s->retry_cnt)
		return WEIR_REQ_NO_RETRIES;

	s->retries++;
	weir_timers_start_deadline(s, now);

	/* A timeout near the round trip counts, but leaves the first tries to the probes. */
	if (s->retries <= s->retry_cnt / 2 && may_be_early(s, now))
		return WEIR_REQ_TIMEOUT;

	weir_window_collapse(&s->window);
	weir_req_go_back(s);
	s->max_at_cut = s->snd_max;
	s->trimmed_at = now;

	/* QPs that fail together would retry together, and the same ones would lose. */
	if (s->retries > 1)
		s->defer_until = now + ((s->deadline - now) >> 9) * hash_64(now, 8);

	/* On such a path Karn's rule would leave no sample. Take one that errs long. */
	s->timed_at = timed_at;
	s->timed_twice = true;
	return WEIR_REQ_TIMEOUT;
}

/*
 * What was just sent is still in this host. A probe would see if it stays there.
 * If none is to come, look again soon: every NIC keeps a packet for a moment, and
 * that must not cost a dead peer's QP a whole period at each retry.
 */
void weir_req_queued_locally(struct weir_req_state *s, u64 now)
{
	s->recheck_local |= s->waiting_since == now && s->probe_at >= s->deadline;
}

/*
 * A timer is due. If our packets are @held in this host, as by a pause, silence
 * means nothing, and nor does it until they have had a whole period outside.
 */
enum weir_req_verdict weir_req_on_timer(struct weir_req_state *s, bool held,
					u64 now)
{
	s->recheck_local = false;
	if (host_has_stalled(s, now))
		s->timed_at = TIME_NEVER;

	if (held || s->was_local) {
		s->was_local = held;
		s->timed_at = TIME_NEVER;
		weir_timers_start_deadline(s, now);
		if (s->probe_at != TIME_NEVER)
			weir_timers_start_probe(s, now);
		return WEIR_REQ_OK;
	}
	if (!weir_req_is_due(s, now))
		return WEIR_REQ_OK;
	/* Only now, as a refused repeat's first copy may have been close behind. */
	if (weir_req_reach_fatal_nak(s, now))
		return WEIR_REQ_FATAL_NAK;
	if (now >= s->deadline)
		return time_out(s, now);

	probe(s, now);
	return WEIR_REQ_PROBE;
}

/* When a timer is next due, or a wait before sending ends. */
u64 weir_req_wake_time(const struct weir_req_state *s, u64 now)
{
	u64 when = weir_req_due_at(s);

	if (s->defer_until > now)
		return min(when, s->defer_until);
	if (s->window.free_at > now && s->wnd_limited_psn == s->snd_max)
		return min(when, weir_window_resume_time(&s->window));
	return when;
}
