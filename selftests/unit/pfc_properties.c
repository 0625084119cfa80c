// SPDX-License-Identifier: GPL-2.0
/* Properties of swdcb's thresholds and of both sides of PFC, under random valid settings. */

#include <stdio.h>
#include <stdlib.h>

#include "events.h"
#include "logic/frame.h"
#include "logic/pfc_rx.h"
#include "logic/pfc_tx.h"
#include "seeded.h"

#define PRIO		3
#define STEPS		100
#define MAX_WATCHDOG	60000	/* ms */
#define PACKETS		600

static struct swdcb_config config;
static struct swdcb_prio_config *const settings = &config.prio[PRIO];
static const struct swdcb_limits *const limits = &config.limits[PRIO];
static u64 now;

static u32 random_threshold(u32 buffer)
{
	return one_in(2) ? 0 : random_extreme(0, one_in(8) ? U32_MAX : buffer);
}

static void choose_settings(u32 max_speed, u32 max_delay, u32 max_buffer)
{
	do {
		u32 buffer = random_extreme(0, max_buffer);

		swdcb_config_init(&config);
		config.pfc = BIT(PRIO);
		config.tx.rate = random_extreme(1, max_speed);
		config.delay = random_extreme(0, max_delay);
		config.pfc_delay = random_extreme(0, 0xffff);
		config.buffer_size[PRIO] = buffer;
		settings->xoff = random_threshold(buffer);
		settings->xon = random_threshold(buffer);
		settings->kmin = random_threshold(buffer);
		settings->kmax = random_threshold(buffer);
	} while (swdcb_config_derive(&config));

	settings->pmax = random_extreme(0, SWDCB_PROB_ONE);
	settings->watchdog = random_between(0, SWDCB_ACTION_ALERT);
	settings->detect = random_magnitude(1, MAX_WATCHDOG);
	settings->restore = random_magnitude(1, MAX_WATCHDOG);
	settings->alarm_rate = random_extreme(0, U32_MAX);
	settings->alarm_time = random_extreme(0, 1000);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
}

static void limits_are_ordered_and_marks_grow_with_the_queue(void)
{
	u32 prob = 0;

	choose_settings(U32_MAX, 1000000, U32_MAX);
	assert(limits->xon < limits->xoff && limits->xoff <= limits->buffer);
	assert(limits->kmin <= limits->kmax && limits->kmax <= limits->buffer);
	assert(limits->overrun >= limits->buffer && limits->overrun > limits->xoff + SZ_64K);
	assert(limits->overrun >= (u64)limits->xoff + config.headroom);
	/* A buffer's level is summed in 32 bits, with the packet that asks to enter. */
	assert(limits->overrun <= S32_MAX);

	assert(!swdcb_mark_probability(&config, PRIO, limits->kmin));
	for (u32 queued = limits->kmin; queued <= limits->kmax;
	     queued += random_between(1, limits->kmax - queued ?: 1)) {
		u32 next = swdcb_mark_probability(&config, PRIO, queued);

		assert(next >= prob && next <= settings->pmax);
		prob = next;
	}
	assert(limits->kmin == limits->kmax ||
	       swdcb_mark_probability(&config, PRIO, limits->kmax) == settings->pmax);
	assert(swdcb_mark_probability(&config, PRIO, limits->kmax + 1) == SWDCB_PROB_ONE);
}

/* A simple reference model of struct swdcb_pfc_rx */
struct model {
	u64 until;
	u64 total;
	u64 blocked_for;
	bool backlog;
	bool storm;
};

static void pass_time(struct model *m, u64 to)
{
	u64 paused = m->until > now ? min(m->until, to) - now : 0;

	m->total += paused;
	m->blocked_for = m->backlog && to < m->until ? m->blocked_for + paused : 0;
	now = to;
}

/* Return the watchdog's events, which must come neither early nor late. */
static u8 expected_events(struct model *m)
{
	u64 waited = m->storm ? now - min(now, m->until) : m->blocked_for;
	u64 timeout = swdcb_ms_to_ns(m->storm ? settings->restore : settings->detect);

	if (settings->watchdog == SWDCB_ACTION_OFF || waited < timeout)
		return 0;
	assert(waited == timeout);
	m->storm = !m->storm;
	return BIT(m->storm ? SWDCB_EVENT_STORM : SWDCB_EVENT_RESTORED);
}

static enum swdcb_pfc_rx_verdict expected_verdict(const struct model *m)
{
	if (now >= m->until || (m->storm && settings->watchdog == SWDCB_ACTION_FORWARD))
		return SWDCB_PFC_SEND;
	return m->storm && settings->watchdog == SWDCB_ACTION_DROP ? SWDCB_PFC_DROP :
								     SWDCB_PFC_WAIT;
}

static void receive_pause(struct swdcb_pfc_rx *pfc_rx, struct model *m)
{
	u16 quanta = one_in(8) ? 0 : random_extreme(1, SWDCB_MAX_QUANTA);
	u64 time = quanta * 512ULL * NSEC_PER_MSEC / config.tx.rate;

	swdcb_pfc_rx_handle_pause(pfc_rx, &config, PRIO, quanta, now);
	if (time || now < m->until)
		m->until = now + time;
}

/* As in the driver, pfc_rx is updated only for a pause frame, a packet or its wake time. */
static void pfc_rx_accounts_for_every_nanosecond(void)
{
	const u8 watchdog = BIT(SWDCB_EVENT_STORM) | BIT(SWDCB_EVENT_RESTORED);
	struct swdcb_pfc_rx pfc_rx = {};
	struct model m = {};

	choose_settings(U32_MAX, 0, SZ_256K);
	for (int i = 0; i < STEPS; i++) {
		u64 longest = swdcb_pause_time(&config, SWDCB_MAX_QUANTA);
		u64 next = now + random_magnitude(1, one_in(8) ? 100 * NSEC_PER_SEC : longest);
		u64 wake = swdcb_pfc_rx_wake_time(&pfc_rx, settings, now);
		u8 events;

		assert(wake > now);
		pass_time(&m, min(next, wake));
		if (now < wake && one_in(4))
			m.backlog = !m.backlog;
		else if (now < wake)
			receive_pause(&pfc_rx, &m);
		if (!m.backlog || now >= m.until)
			m.blocked_for = 0;

		events = swdcb_pfc_rx_update(&pfc_rx, &config, PRIO, m.backlog, now);
		assert((events & watchdog) == expected_events(&m));
		assert(swdcb_pfc_rx_verdict(&pfc_rx, settings, now) == expected_verdict(&m));
		assert(swdcb_meter_total_time(&pfc_rx.meter, now) == m.total);
	}
}

/* One link: a sender that obeys pauses, and a receiver whose buffer drains at random */
enum { SEND, PACKET, DRAIN, PFC_TX_TIMER, FRAME };

static struct hop {
	struct swdcb_pfc_rx pfc_rx;
	struct swdcb_pfc_tx pfc_tx;
	struct swdcb_shaper shaper;
	struct swdcb_usage usage;
	u64 send_at;
	u64 pfc_tx_at;
	u64 reaction;
	u32 size;		/* of each packet */
	u32 slowness;
	u32 sent;
	u32 delivered;
} hop;

static u64 pauses, deep_pauses;

static void schedule_at(u64 at, int kind, void *data)
{
	schedule((struct event){ .at = at, .kind = kind, .data = data });
}

/* As in the driver, a pending timer is only ever moved earlier. */
static void arm_timer(u64 *timer, u64 at, int kind)
{
	assert(at > now);
	if (*timer <= now || at < *timer) {
		*timer = at;
		if (at != TIME_NEVER)
			schedule_at(at, kind, NULL);
	}
}

static void run_sender(void)
{
	for (; hop.sent < PACKETS; hop.sent++) {
		swdcb_pfc_rx_update(&hop.pfc_rx, &config, PRIO, true, now);
		if (swdcb_pfc_rx_verdict(&hop.pfc_rx, settings, now) == SWDCB_PFC_WAIT)
			return arm_timer(&hop.send_at, hop.pfc_rx.meter.until, SEND);
		if (hop.shaper.free_at > now)
			return arm_timer(&hop.send_at, hop.shaper.free_at, SEND);

		swdcb_shaper_charge(&hop.shaper, config.speed, hop.size, now);
		schedule_at(now + config.delay * NSEC_PER_USEC, PACKET, NULL);
	}
}

static void run_pfc_tx(void)
{
	struct swdcb_pause pause = { .prios = BIT(PRIO) };
	bool was_pausing = swdcb_pfc_tx_pausing(&hop.pfc_tx), pausing;
	u8 *frame;

	swdcb_pfc_tx_update(&hop.pfc_tx, &config, PRIO,
			    swdcb_usage_level(&hop.usage, &config, PRIO, 0), now);
	arm_timer(&hop.pfc_tx_at, swdcb_pfc_tx_wake_time(&hop.pfc_tx, &config, PRIO, now),
		  PFC_TX_TIMER);
	pausing = swdcb_pfc_tx_pausing(&hop.pfc_tx);
	assert(pausing == (hop.usage.held[PRIO] >= limits->xoff ||
			   (was_pausing && hop.usage.held[PRIO] > limits->xon)));
	assert(pausing == was_pausing || hop.pfc_tx.frame_due);
	pauses += pausing && !was_pausing;
	if (!hop.pfc_tx.frame_due)
		return;

	hop.pfc_tx.frame_due = false;
	pause.quanta[PRIO] = pausing ? SWDCB_MAX_QUANTA : 0;
	frame = malloc(ETH_ZLEN);
	swdcb_frame_build(&pause, frame);
	schedule_at(now + config.delay * NSEC_PER_USEC + hop.reaction, FRAME, frame);
}

static void drain_later(void)
{
	u64 time = hop.size * SWDCB_BYTE_TIME / config.speed;

	if (one_in(PACKETS / 4))
		time = swdcb_pause_time(&config, SWDCB_MAX_QUANTA);
	schedule_at(now + random_below(hop.slowness * time + 1), DRAIN, NULL);
}

static void handle_event(const struct event *event)
{
	struct swdcb_pause pause;

	switch (event->kind) {
	case FRAME:
		assert(!swdcb_frame_parse(&pause, event->data, ETH_ZLEN));
		swdcb_pfc_rx_handle_pause(&hop.pfc_rx, &config, PRIO, pause.quanta[PRIO], now);
		free(event->data);
		return run_sender();
	case SEND:
		return run_sender();
	case PACKET:
		if (!hop.usage.held[PRIO])
			drain_later();
		assert(swdcb_usage_add(&hop.usage, &config, PRIO, hop.size, 0));
		assert(hop.usage.held[PRIO] <= limits->overrun);
		deep_pauses += hop.usage.held[PRIO] > limits->xoff + config.headroom / 2;
		break;
	case DRAIN:
		swdcb_usage_sub(&hop.usage, PRIO, hop.size);
		hop.delivered++;
		swdcb_pfc_tx_note_progress(&hop.pfc_tx, now);
		if (hop.usage.held[PRIO])
			drain_later();
		break;
	}
	run_pfc_tx();
}

static void a_lossless_link_delivers_every_byte(void)
{
	choose_settings(40000000, 1000, SZ_256K);
	settings->watchdog = one_in(2) ? SWDCB_ACTION_OFF : SWDCB_ACTION_ALERT;
	/* On a slower link, the simulation would spend all its time repeating pauses. */
	config.tx.rate = max(config.tx.rate, 10000U);
	assert(!swdcb_config_derive(&config));
	/* Likewise if reports were due hundreds of times in the longest pause. */
	settings->detect = max_t(u64, settings->detect,
				 swdcb_pause_time(&config, SWDCB_MAX_QUANTA / 8) / NSEC_PER_MSEC);

	hop = (struct hop) {
		.reaction	= random_extreme(0, 1750 * NSEC_PER_USEC),
		.size		= random_between(min(limits->overrun / 256, SZ_64K), SZ_64K),
		.slowness	= random_magnitude(1, 32),
	};
	for (run_sender(); next_event_time() != TIME_NEVER;) {
		struct event event = next_event();

		now = event.at;
		handle_event(&event);
	}
	assert(hop.delivered == PACKETS && !hop.usage.held[PRIO]);
	assert(!swdcb_meter_paused(&hop.pfc_rx.meter, now));
	/* The sender has waited for as long as it was asked to. */
	assert(swdcb_meter_total_time(&hop.pfc_rx.meter, now) ==
	       swdcb_meter_total_time(&hop.pfc_tx.meter, now));
}

static void sum_up_links(void)
{
	printf("# %llu pauses; %llu packets came into the far half of the headroom\n",
	       pauses, deep_pauses);
	assert(pauses && deep_pauses);
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(limits_are_ordered_and_marks_grow_with_the_queue, 2000),
		PROPERTY(pfc_rx_accounts_for_every_nanosecond, 2000),
		PROPERTY(a_lossless_link_delivers_every_byte, 200, sum_up_links),
		{}
	};

	return check_properties(properties);
}
