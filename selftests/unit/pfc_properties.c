// SPDX-License-Identifier: GPL-2.0
/* swdcb's limits, gates and valves, under any settings that it accepts. */

#include <stdio.h>
#include <stdlib.h>

#include "events.h"
#include "logic/frame.h"
#include "logic/gate.h"
#include "logic/valve.h"
#include "seeded.h"

#define PRIO		3
#define STEPS		100
#define MAX_WATCH_TIME	60000	/* ms */
#define PACKETS		600

static struct swdcb_config config;
static struct swdcb_prio_config *const chosen = &config.prio[PRIO];
static const struct swdcb_limits *const limits = &config.limits[PRIO];
static u64 now;

static u32 random_threshold(u32 buffer)
{
	return one_in(2) ? 0 : random_extreme(0, one_in(8) ? U32_MAX : buffer);
}

static void choose_settings(u32 most_speed, u32 most_delay, u32 most_buffer)
{
	do {
		u32 buffer = random_extreme(0, most_buffer);

		swdcb_config_init(&config);
		config.pfc = BIT(PRIO);
		config.tx.rate = random_extreme(1, most_speed);
		config.delay = random_extreme(0, most_delay);
		config.pfc_delay = random_extreme(0, 0xffff);
		config.buffer_size[PRIO] = buffer;
		chosen->xoff = random_threshold(buffer);
		chosen->xon = random_threshold(buffer);
		chosen->kmin = random_threshold(buffer);
		chosen->kmax = random_threshold(buffer);
	} while (swdcb_config_derive(&config));

	chosen->pmax = random_extreme(0, SWDCB_CERTAIN);
	chosen->watchdog = random_between(0, SWDCB_ACTION_ALERT);
	chosen->detect = random_magnitude(1, MAX_WATCH_TIME);
	chosen->restore = random_magnitude(1, MAX_WATCH_TIME);
	chosen->alarm_rate = random_extreme(0, U32_MAX);
	chosen->alarm_time = random_extreme(0, 1000);
	now = random_magnitude(NSEC_PER_SEC, BIT(60));
}

static void limits_are_ordered_and_marks_grow_with_the_queue(void)
{
	u32 chance = 0;

	choose_settings(U32_MAX, 1000000, U32_MAX);
	assert(limits->xon < limits->xoff && limits->xoff <= limits->buffer);
	assert(limits->kmin <= limits->kmax && limits->kmax <= limits->buffer);
	assert(limits->overrun >= limits->buffer && limits->overrun > limits->xoff + SZ_64K);
	/* All priorities' bytes are summed in 32 bits. */
	assert((u64)limits->overrun * SWDCB_PRIOS <= BIT(32));

	assert(!swdcb_mark_chance(&config, PRIO, limits->kmin));
	for (u32 queued = limits->kmin; queued <= limits->kmax;
	     queued += random_between(1, limits->kmax - queued ?: 1)) {
		u32 next = swdcb_mark_chance(&config, PRIO, queued);

		assert(next >= chance && next <= chosen->pmax);
		chance = next;
	}
	assert(limits->kmin == limits->kmax ||
	       swdcb_mark_chance(&config, PRIO, limits->kmax) == chosen->pmax);
	assert(swdcb_mark_chance(&config, PRIO, limits->kmax + 1) == SWDCB_CERTAIN);
}

/* What a gate should know, kept the plain way */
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
static u8 watch(struct model *m)
{
	u64 waited = m->storm ? now - min(now, m->until) : m->blocked_for;
	u64 patience = swdcb_ms(m->storm ? chosen->restore : chosen->detect);

	if (chosen->watchdog == SWDCB_ACTION_OFF || waited < patience)
		return 0;
	assert(waited == patience);
	m->storm = !m->storm;
	return BIT(m->storm ? SWDCB_EVENT_STORM : SWDCB_EVENT_RESTORED);
}

static enum swdcb_gate_state state_due(const struct model *m)
{
	if (now >= m->until || (m->storm && chosen->watchdog == SWDCB_ACTION_FORWARD))
		return SWDCB_GATE_OPEN;
	return m->storm && chosen->watchdog == SWDCB_ACTION_DROP ? SWDCB_GATE_DROP :
								   SWDCB_GATE_SHUT;
}

static void take_frame(struct swdcb_gate *gate, struct model *m)
{
	u16 quanta = one_in(8) ? 0 : random_extreme(1, SWDCB_MAX_QUANTA);
	u64 time = quanta * 512ULL * NSEC_PER_MSEC / config.tx.rate;

	swdcb_gate_pause(gate, &config, PRIO, quanta, now);
	if (time || now < m->until)
		m->until = now + time;
}

/* It runs only for a frame, for a packet, or when it has asked to. */
static void a_gate_accounts_for_every_nanosecond(void)
{
	const u8 watchdog = BIT(SWDCB_EVENT_STORM) | BIT(SWDCB_EVENT_RESTORED);
	struct swdcb_gate gate = {};
	struct model m = {};

	choose_settings(U32_MAX, 0, SZ_256K);
	for (int i = 0; i < STEPS; i++) {
		u64 longest = swdcb_pause_time(&config, SWDCB_MAX_QUANTA);
		u64 next = now + random_magnitude(1, one_in(8) ? 100 * NSEC_PER_SEC : longest);
		u64 wake = swdcb_gate_wake_time(&gate, chosen, now);
		u8 events;

		assert(wake > now);
		pass_time(&m, min(next, wake));
		if (now < wake && one_in(4))
			m.backlog = !m.backlog;
		else if (now < wake)
			take_frame(&gate, &m);
		if (!m.backlog || now >= m.until)
			m.blocked_for = 0;

		events = swdcb_gate_update(&gate, &config, PRIO, m.backlog, now);
		assert((events & watchdog) == watch(&m));
		assert(swdcb_gate_state(&gate, chosen, now) == state_due(&m));
		assert(swdcb_meter_total(&gate.meter, now) == m.total);
	}
}

/* A sender behind a gate, and a buffer with a valve that drains as it likes */
enum { SEND, PACKET, DRAIN, VALVE, FRAME };

static struct hop {
	struct swdcb_gate gate;
	struct swdcb_valve valve;
	u64 free_at;
	u64 send_at;
	u64 valve_at;
	u64 reaction;
	u32 size;		/* of each packet */
	u32 slowness;
	u32 sent;
	u32 level;
	u32 delivered;
} hop;

static u64 pauses, deep_pauses;

static void schedule_at(u64 at, int kind, void *data)
{
	schedule((struct event){ .at = at, .kind = kind, .data = data });
}

/* A timer that is running is only ever brought forward. */
static void arm(u64 *timer, u64 at, int kind)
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
		swdcb_gate_update(&hop.gate, &config, PRIO, true, now);
		if (swdcb_gate_state(&hop.gate, chosen, now) == SWDCB_GATE_SHUT)
			return arm(&hop.send_at, hop.gate.meter.until, SEND);
		if (hop.free_at > now)
			return arm(&hop.send_at, hop.free_at, SEND);

		swdcb_shape(&hop.free_at, config.speed, hop.size, now);
		schedule_at(now + config.delay * NSEC_PER_USEC, PACKET, NULL);
	}
}

static void run_valve(void)
{
	struct swdcb_pause pause = { .prios = BIT(PRIO) };
	bool was_pausing = swdcb_valve_pausing(&hop.valve), pausing;
	u8 *frame;

	swdcb_valve_update(&hop.valve, &config, PRIO, hop.level, now);
	arm(&hop.valve_at, swdcb_valve_wake_time(&hop.valve, chosen, now), VALVE);
	pausing = swdcb_valve_pausing(&hop.valve);
	assert(pausing == (hop.level >= limits->xoff ||
			   (was_pausing && hop.level > limits->xon)));
	assert(pausing == was_pausing || hop.valve.tell);
	pauses += pausing && !was_pausing;
	if (!hop.valve.tell)
		return;

	hop.valve.tell = false;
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

static void handle(const struct event *event)
{
	struct swdcb_pause pause;

	switch (event->kind) {
	case FRAME:
		assert(!swdcb_frame_parse(&pause, event->data, ETH_ZLEN));
		swdcb_gate_pause(&hop.gate, &config, PRIO, pause.quanta[PRIO], now);
		free(event->data);
		return run_sender();
	case SEND:
		return run_sender();
	case PACKET:
		if (!hop.level)
			drain_later();
		hop.level += hop.size;
		/* Or the port would have dropped it. */
		assert(hop.level <= limits->overrun);
		deep_pauses += hop.level > limits->xoff + config.headroom / 2;
		break;
	case DRAIN:
		hop.level -= hop.size;
		hop.delivered++;
		swdcb_valve_moved(&hop.valve, now);
		if (hop.level)
			drain_later();
		break;
	}
	run_valve();
}

static void a_lossless_link_delivers_every_byte(void)
{
	choose_settings(40000000, 1000, SZ_256K);
	chosen->watchdog = one_in(2) ? SWDCB_ACTION_OFF : SWDCB_ACTION_ALERT;
	/* A slower link would take all its time in repeating pauses. */
	config.tx.rate = max(config.tx.rate, 10000U);
	assert(!swdcb_config_derive(&config));

	hop = (struct hop) {
		.reaction	= random_extreme(0, 1750 * NSEC_PER_USEC),
		.size		= random_between(min(limits->overrun / 256, SZ_64K), SZ_64K),
		.slowness	= random_magnitude(1, 32),
	};
	for (run_sender(); next_event_time() != TIME_NEVER;) {
		struct event event = next_event();

		now = event.at;
		handle(&event);
	}
	assert(hop.delivered == PACKETS && !hop.level);
	assert(!swdcb_meter_paused(&hop.gate.meter, now));
	/* The sender has waited for as long as it was asked to. */
	assert(swdcb_meter_total(&hop.gate.meter, now) ==
	       swdcb_meter_total(&hop.valve.meter, now));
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
		PROPERTY(a_gate_accounts_for_every_nanosecond, 2000),
		PROPERTY(a_lossless_link_delivers_every_byte, 200, sum_up_links),
		{}
	};

	return check_properties(properties);
}
