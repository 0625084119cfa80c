// SPDX-License-Identifier: GPL-2.0
/*
 * Properties of the progress reports in swdcb's pause frames, over links that all stay
 * paused. The packets that a link has brought in wait for the link ahead of it.
 */

#include <stdio.h>
#include <stdlib.h>

#include "events.h"
#include "logic/frame.h"
#include "logic/pfc_rx.h"
#include "logic/pfc_tx.h"
#include "seeded.h"

#define PRIO		3
#define MAX_HOPS	6
#define MAX_DETECT	60000		/* ms */
#define MAX_DELAY	1000000		/* us */
#define MS		NSEC_PER_MSEC

enum { PFC_TX_TIMER, PFC_RX_TIMER, FRAME, MOVE };

static struct link {
	struct swdcb_config config;	/* of both ends */

	/* The end that sends packets */
	struct swdcb_pfc_rx pfc_rx;
	u64 pfc_rx_at;
	u64 moved_at;

	/* The end whose buffer is full */
	struct swdcb_pfc_tx pfc_tx;
	u64 pfc_tx_at;
	const u64 *ahead_moved_at;
} links[MAX_HOPS];

static u32 hops;
static u64 now, detect, interval;

/* One queue sends packets until @moves_until, with pauses of up to @longest_gap. */
static u64 *mover, last_move, moves_until, longest_gap;

static u64 fired, reports;

static void schedule_at(u64 at, int kind, struct link *link, void *data)
{
	schedule((struct event){ .at = at, .kind = kind, .owner = link, .data = data });
}

/* As in the driver, a pending timer is only ever moved earlier. */
static void arm_timer(struct link *link, u64 *timer, u64 at, int kind)
{
	assert(at > now);
	if (*timer <= now || at < *timer) {
		*timer = at;
		if (at != TIME_NEVER)
			schedule_at(at, kind, link, NULL);
	}
}

/* As watch_egress_queues() and collect_due_pauses() in ingress.c do */
static void run_pfc_tx(struct link *link)
{
	struct swdcb_level full = { .bytes = link->config.limits[PRIO].xoff, .xoff = true };
	struct swdcb_pause pause = { .prios = BIT(PRIO), .quanta[PRIO] = SWDCB_MAX_QUANTA };
	struct swdcb_pfc_tx *pfc_tx = &link->pfc_tx;
	u8 *frame;

	pfc_tx->forwarding = true;
	swdcb_pfc_tx_note_movement(pfc_tx, *link->ahead_moved_at);
	fired |= swdcb_pfc_tx_update(pfc_tx, &link->config, PRIO, full, now);
	arm_timer(link, &link->pfc_tx_at, swdcb_pfc_tx_wake_time(pfc_tx, &link->config, PRIO, now),
		  PFC_TX_TIMER);
	if (!pfc_tx->frame_due)
		return;

	pfc_tx->frame_due = false;
	pause.moved_ms[PRIO] = swdcb_pfc_tx_moved_ms(pfc_tx, &link->config, PRIO, now);
	frame = malloc(ETH_ZLEN);
	swdcb_frame_build(&pause, frame);
	schedule_at(now + link->config.delay * NSEC_PER_USEC, FRAME, link, frame);
}

static void run_pfc_rx(struct link *link)
{
	fired |= swdcb_pfc_rx_update(&link->pfc_rx, &link->config, PRIO, true, now);
	arm_timer(link, &link->pfc_rx_at,
		  swdcb_pfc_rx_wake_time(&link->pfc_rx, &link->config.prio[PRIO], now),
		  PFC_RX_TIMER);
}

/* As swdcb_egress_handle_pause() and egress_note_progress() in egress.c do */
static void receive_frame(struct link *link, const u8 *frame)
{
	struct swdcb_pause pause;

	assert(!swdcb_frame_parse(&pause, frame, ETH_ZLEN));
	swdcb_pfc_rx_handle_pause(&link->pfc_rx, &link->config, PRIO, pause.quanta[PRIO], now);
	if (pause.moved_ms[PRIO]) {
		u64 moved_at = now - swdcb_ms_to_ns(pause.moved_ms[PRIO]);

		/* A report never gets younger on its way, unless its age no longer fits. */
		assert(moved_at <= last_move || pause.moved_ms[PRIO] == U16_MAX);
		swdcb_pfc_rx_note_progress(&link->pfc_rx, moved_at);
		link->moved_at = max(link->moved_at, moved_at);
		reports += link == &links[hops - 1];
	}
	run_pfc_rx(link);
}

static void move(void)
{
	*mover = now;
	last_move = now;
	if (now < moves_until)
		schedule_at(now + random_between(longest_gap / 2, longest_gap), MOVE, NULL, NULL);
}

static void run_until(u64 end)
{
	while (next_event_time() <= end) {
		struct event event = next_event();
		struct link *link = event.owner;

		now = event.at;
		if (event.kind == MOVE)
			move();
		else if (event.kind == FRAME)
			receive_frame(link, event.data);
		else if (event.kind == PFC_TX_TIMER && now == link->pfc_tx_at)
			run_pfc_tx(link);
		else if (event.kind == PFC_RX_TIMER && now == link->pfc_rx_at)
			run_pfc_rx(link);
		free(event.data);
	}
	now = end;
}

static void choose_detection_time(u32 least_ms)
{
	while (next_event_time() != TIME_NEVER)
		free(next_event().data);
	detect = swdcb_ms_to_ns(one_in(4) ? 200 : random_magnitude(least_ms, MAX_DETECT));
	interval = detect / 8;
	now = random_magnitude(100 * NSEC_PER_SEC, BIT(60));
	fired = 0;
}

/* Each link's pause starts with, or after, the one ahead of it. */
static void pause_links(const u64 *first_ahead, u32 max_delay, enum swdcb_action action)
{
	/* On a faster link, the simulation would spend all its time repeating pauses. */
	u32 fastest = 100ULL * SWDCB_MAX_QUANTA * 512 * MS / detect;
	u64 start = now;

	for (struct link *link = links; link < links + hops; link++) {
		*link = (struct link) {
			.ahead_moved_at = link == links ? first_ahead : &link[-1].moved_at,
			.pfc_tx_at = start,
		};
		swdcb_config_init(&link->config);
		link->config.pfc = BIT(PRIO);
		link->config.tx.rate = random_magnitude(1000, fastest);
		link->config.delay = random_extreme(0, max_delay);
		link->config.prio[PRIO].detect = detect / MS;
		link->config.prio[PRIO].watchdog = action;
		assert(!swdcb_config_derive(&link->config));
		schedule_at(start, PFC_TX_TIMER, link, NULL);
		start += random_extreme(0, interval);
	}
}

/*
 * Each hop may hold a report for one interval, and a new pause makes none in its first.
 * That leaves one interval for the queue's gaps, the links' delays, and the millisecond to
 * which each hop rounds up.
 */
static void a_chain_behind_a_moving_queue_is_no_storm(void)
{
	static u64 head_moved_at;
	u64 spare;

	choose_detection_time(100);
	hops = one_in(2) ? MAX_HOPS : random_between(1, MAX_HOPS);
	spare = interval - hops * MS;
	pause_links(&head_moved_at, min_t(u64, spare / 2 / hops / NSEC_PER_USEC, MAX_DELAY),
		    SWDCB_ACTION_DROP);
	mover = &head_moved_at;
	longest_gap = spare / 2;
	moves_until = now + random_between(4, 20) * detect;
	move();

	run_until(moves_until);
	assert(!(fired & BIT(SWDCB_EVENT_STORM)));
	for (u32 i = 0; i < hops; i++)
		assert(swdcb_meter_paused(&links[i].pfc_rx.meter, now));
}

/* The watchdogs only alert, so the cycle stays deadlocked until each of them has fired. */
static void a_deadlock_is_detected_in_time(void)
{
	u32 max_delay = random_magnitude(0, MAX_DELAY);

	choose_detection_time(10);
	hops = random_between(2, MAX_HOPS);
	pause_links(&links[hops - 1].moved_at, max_delay, SWDCB_ACTION_ALERT);
	mover = &links[random_below(hops)].moved_at;
	longest_gap = interval;
	moves_until = now + max_delay * NSEC_PER_USEC + random_between(detect, 2 * detect);
	move();

	run_until(moves_until + longest_gap);
	run_until(last_move + detect + interval);
	for (u32 i = 0; i < hops; i++)
		assert(links[i].pfc_rx.storm);
}

static void sum_up_reports(void)
{
	printf("# %llu reports crossed the last link\n", reports);
	assert(reports);
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(a_chain_behind_a_moving_queue_is_no_storm, 200, sum_up_reports),
		PROPERTY(a_deadlock_is_detected_in_time, 200, sum_up_reports),
		{}
	};

	return check_properties(properties);
}
