// SPDX-License-Identifier: GPL-2.0
/*
 * auto, the default: DCQCN for a path of unknown speed and length. It needs nothing of the
 * peer but standard ACKs and CNPs, so a NIC can be at the other end.
 *
 * An RC requester is clocked by ACKs, and so has a window, which limits the responses to
 * its READs too. Three signals cut that window, and it then grows as suits the last of them:
 *
 *	delay.c		A growing round trip, which comes first and keeps queues short
 *	marks.c		ECN marks, when flows are too many for that, or TCP holds the queue
 *	window.c	Losses, where nothing marks
 *
 * UC, UD and the responses to the peer's READs get no ACKs. Only a rate can limit them, and
 * that is DCQCN's reaction point, in the variant of auto_rate.c.
 *
 * A CNP does not say which of a QP's packets was marked. So it goes to the window, to the
 * reaction point or to both, according to what the QP has lately sent.
 */

#include "cc/dcqcn/delay.h"
#include "cc/dcqcn/marks.h"
#include "cc/dcqcn/profile.h"

/*
 * A new QP may send at the line's speed for one round trip of a data centre, so that a small
 * message never waits for an ACK there. On a slower line it starts about as TCP does.
 */
#define FIRST_WINDOW_TIME	(9 * NSEC_PER_USEC)
#define FIRST_WINDOW_PACKETS	16

/* "Lately" is about this many bytes. A kind of traffic counts if it is an eighth of the other. */
#define TRAFFIC_SPAN		SZ_1M
#define MINOR_PARTS		8

struct auto_state {
	struct weir_profile_state profile;	/* first, for the shared operations */
	struct weir_delay delay;
	struct weir_marks marks;
	u32 windowed_bytes;	/* sent lately */
	u32 other_bytes;
	bool was_yielding;	/* before the losses that may be undone */
};

static struct auto_state *auto_state(struct weir_cc *cc)
{
	return weir_cc_state(cc, struct auto_state);
}

static bool cnp_is_for_rate(const struct auto_state *a)
{
	return a->other_bytes >= a->windowed_bytes / MINOR_PARTS;
}

static bool cnp_is_for_window(const struct auto_state *a)
{
	return a->windowed_bytes > a->other_bytes / MINOR_PARTS;
}

static void auto_set_window(struct weir_cc *cc)
{
	struct auto_state *a = auto_state(cc);

	cc->window = weir_delay_window(&a->delay, &a->profile.window);
}

static void auto_init(struct weir_cc *cc)
{
	weir_profile_init(cc, &weir_auto_variant, FIRST_WINDOW_TIME, FIRST_WINDOW_PACKETS);
}

static void auto_update(struct weir_cc *cc)
{
	struct auto_state *a = auto_state(cc);

	cc->rate = 0;
	if (a->profile.dcqcn.rate)
		weir_profile_update(cc);
	if (!a->marks.alpha)
		return;

	weir_marks_count_acked(&a->marks, cc, 0);
	/* The rate limits responses too, and the window says nothing about those. */
	if (cc->ecn && !cc->rate && !cnp_is_for_rate(a))
		cc->rate = weir_marks_rate(&a->marks, &a->profile.window, cc);
}

static void auto_sent(struct weir_cc *cc, u32 bytes, bool windowed)
{
	struct auto_state *a = auto_state(cc);

	if (windowed)
		a->windowed_bytes += bytes;
	else
		a->other_bytes += bytes;
	if (a->windowed_bytes + a->other_bytes > TRAFFIC_SPAN) {
		a->windowed_bytes /= 2;
		a->other_bytes /= 2;
	}

	/* The reaction point measures what it would have to limit. */
	if (a->profile.dcqcn.rate || cnp_is_for_rate(a))
		weir_profile_sent(cc, bytes, windowed);
}

static u32 auto_window_step(const struct auto_state *a, const struct weir_cc *cc)
{
	const struct weir_window *w = &a->profile.window;

	if (w->cause == WEIR_CUT_LOSS)
		return weir_window_loss_step(w, cc);
	/* Where there are marks, even a short queue does not mean that there is room. */
	if (a->marks.alpha)
		return weir_marks_step(&a->marks, w, cc);
	return weir_delay_step(&a->delay, w, cc);
}

/* After a mark the window also sets the rate, which may be what holds the flow back. */
static bool auto_window_is_used(const struct auto_state *a, const struct weir_cc *cc,
				const struct weir_cc_ack *ack)
{
	u64 in_flight = cc->sent - cc->delivered + ack->packets;

	return ack->window_limited ||
	       (a->marks.alpha && in_flight * WEIR_CC_PACKET >= a->profile.window.size / 2);
}

static void auto_sample(struct auto_state *a, struct weir_cc *cc)
{
	struct weir_profile_state *p = &a->profile;
	bool longer = weir_route_watch_sample(&p->route, cc);

	if (a->delay.mode != WEIR_DELAY_DRAINING)
		a->delay.route_in_doubt = weir_route_watch_is_steady(&p->route, cc);
	if (longer || weir_delay_sample(&a->delay, &p->window, cc)) {
		weir_route_accept(&p->route, &p->window, cc);
		a->delay = (struct weir_delay){};
	}
}

static void auto_acked(struct weir_cc *cc, const struct weir_cc_ack *ack)
{
	struct auto_state *a = auto_state(cc);
	struct weir_window *w = &a->profile.window;
	u32 limit;

	if (a->marks.alpha)
		weir_marks_count_acked(&a->marks, cc, ack->packets);
	weir_window_count_ack(w, cc, ack);
	if (ack->rtt)
		auto_sample(a, cc);

	limit = auto_window_is_used(a, cc, ack) ? weir_delay_growth_limit(&a->delay, w, cc) : 0;
	if (w->size < limit)
		weir_window_grow(w, ack->packets, auto_window_step(a, cc), limit);
	auto_set_window(cc);
}

static void auto_note_mark(struct auto_state *a)
{
	weir_delay_mark(&a->delay);
	weir_route_watch_mark(&a->profile.route);
}

static void auto_cnp(struct weir_cc *cc)
{
	struct auto_state *a = auto_state(cc);

	if (cnp_is_for_rate(a))
		weir_profile_cnp(cc);
	if (cnp_is_for_window(a)) {
		weir_marks_cnp(&a->marks, &a->profile.window, cc);
		auto_note_mark(a);
	}
	auto_set_window(cc);
	auto_update(cc);
}

static bool auto_marked(struct weir_cc *cc)
{
	struct auto_state *a = auto_state(cc);
	bool notify = weir_marks_response(&a->marks, &a->profile.window, cc);

	auto_note_mark(a);
	auto_set_window(cc);
	return notify;
}

static void auto_loss(struct weir_cc *cc, const struct weir_cc_loss *loss)
{
	struct auto_state *a = auto_state(cc);

	if (loss->begins)
		a->was_yielding = a->delay.mode == WEIR_DELAY_YIELDING;
	if (weir_window_loss(&a->profile.window, cc, loss))
		weir_delay_loss(&a->delay);
	auto_set_window(cc);
}

static void auto_undo(struct weir_cc *cc)
{
	struct auto_state *a = auto_state(cc);

	if (weir_window_undo(&a->profile.window) && a->was_yielding)
		a->delay = (struct weir_delay){};
	auto_set_window(cc);
}

static void auto_timeout(struct weir_cc *cc, bool expired)
{
	weir_window_timeout(weir_profile_window(cc), cc, expired);
	auto_set_window(cc);
}

static void auto_read_figures(struct weir_cc *cc, u32 *values)
{
	u32 alpha = auto_state(cc)->marks.alpha >> (WEIR_ALPHA_SHIFT - WEIR_PARAM_SHIFT);

	weir_profile_read_figures(cc, values);
	values[WEIR_FIGURE_ALPHA] = max(values[WEIR_FIGURE_ALPHA], alpha);
}

const struct weir_cc_ops weir_auto_ops = {
	.name		= "auto",
	.figures	= weir_profile_figures,
	.init		= auto_init,
	.update		= auto_update,
	.sent		= auto_sent,
	.acked		= auto_acked,
	.cnp		= auto_cnp,
	.marked		= auto_marked,
	.loss		= auto_loss,
	.undo		= auto_undo,
	.timeout	= auto_timeout,
	.read_figures	= auto_read_figures,
};
