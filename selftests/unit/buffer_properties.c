// SPDX-License-Identifier: GPL-2.0
/* Properties of swdcb's shared buffer, with random ports, alphas, reserves and traffic. */

#include <math.h>
#include <stdio.h>

#include "logic/pfc_tx.h"
#include "seeded.h"

#define MAX_PORTS	4
#define MAX_ALPHA	(128 * SWDCB_ALPHA_ONE)		/* as in netlink.c */
#define STEPS		1000
#define NOW		NSEC_PER_SEC

static struct port {
	struct swdcb_config config;
	struct swdcb_usage usage;
} ports[MAX_PORTS];

/* One priority of one port */
static struct queue {
	struct swdcb_config *config;
	struct swdcb_usage *usage;
	struct swdcb_pfc_tx pfc_tx;
	int prio;
	u32 share;		/* of the pool */
	u64 bytes;		/* admitted, and not yet released */
	u64 since_xoff;		/* admitted in this pause, with the packet that started it */
} queues[MAX_PORTS * SWDCB_PRIOS];

/* The loop calls each queue q. */
#define for_each_queue() for (struct queue *q = queues; q < queues + nr_queues; q++)

static u32 nr_ports, nr_queues, longest, pool_size;
static u64 pool_used;
static u64 full_pools, full_headrooms;

static u32 pool_free(void)
{
	return pool_size - min_t(u64, pool_used, pool_size);
}

static bool pausing(const struct queue *q)
{
	return swdcb_pfc_tx_pausing(&q->pfc_tx);
}

/* As update_pfc_and_unlock() in ingress.c does */
static void update(struct queue *q)
{
	pool_used -= q->share;
	q->share = swdcb_usage_shared(q->usage, q->config, q->prio);
	pool_used += q->share;
	swdcb_pfc_tx_update(&q->pfc_tx, q->config, q->prio,
			    swdcb_usage_level(q->usage, q->config, q->prio, pool_free()), NOW);
	if (!pausing(q))
		q->since_xoff = 0;
	assert(q->usage->held[q->prio] == q->bytes && q->usage->excess[q->prio] <= q->bytes);
}

static bool admit(struct queue *q, u32 bytes)
{
	if (!swdcb_usage_add(q->usage, q->config, q->prio, bytes, pool_free()))
		return false;

	q->bytes += bytes;
	q->since_xoff += bytes;
	update(q);
	return true;
}

static void release(struct queue *q, u32 bytes)
{
	bytes = min_t(u64, bytes, q->bytes);
	swdcb_usage_sub(q->usage, q->prio, bytes);
	q->bytes -= bytes;
	update(q);
}

static void apply_settings(void)
{
	for (u32 i = 0; i < nr_ports; i++)
		assert(!swdcb_config_derive(&ports[i].config));
	for_each_queue()
		update(q);
}

static void add_port(struct port *port)
{
	*port = (struct port){};
	swdcb_config_init(&port->config);
	port->config.shared = true;
	port->config.pfc = random_between(1, 255);
	port->config.reserve = one_in(3) ? 0 : random_magnitude(1, 8 * longest);
	port->config.fixed_headroom = random_between(longest, 16 * longest);

	for (int prio = 0; prio < SWDCB_PRIOS; prio++) {
		port->config.prio[prio].alpha = one_in(4) ? random_extreme(1, MAX_ALPHA) :
			random_magnitude(SWDCB_ALPHA_ONE / 128, MAX_ALPHA);
		if (port->config.pfc & BIT(prio))
			queues[nr_queues++] = (struct queue) {
				.config = &port->config, .usage = &port->usage, .prio = prio,
			};
	}
}

static void choose_switch(void)
{
	longest = random_extreme(60, SZ_64K);
	pool_size = random_magnitude(1, 256 * longest);
	pool_used = 0;
	nr_queues = 0;
	nr_ports = random_between(1, MAX_PORTS);
	for (u32 i = 0; i < nr_ports; i++)
		add_port(&ports[i]);
	apply_settings();
}

static struct queue *random_queue(void)
{
	return &queues[random_below(nr_queues)];
}

/* Packets come faster than they leave, from senders that ignore pauses. */
static void overload(int steps)
{
	while (steps--) {
		if (one_in(3))
			release(random_queue(), random_between(1, longest));
		else
			admit(random_queue(), random_between(1, longest));
	}
}

static void drain(struct queue *q)
{
	while (q->bytes)
		release(q, random_between(1, max_t(u64, longest, q->bytes / 4)));
}

static void the_pool_is_never_overfilled(void)
{
	choose_switch();
	for (int i = 0; i < STEPS; i++) {
		overload(1);
		assert(pool_used <= pool_size);
		full_pools += pool_free() < pool_size / 100;

		/* Each byte is in the reserve, the pool or the headroom. */
		for_each_queue()
			assert(q->bytes <= q->config->reserve + q->share + q->config->headroom);
	}
}

static void sum_up_pools(void)
{
	printf("# the pool was 99 %% full after %llu steps\n", full_pools);
	assert(full_pools);
}

/* Send one packet, and take in all that fit below the threshold. */
static void stay_busy(struct queue *q)
{
	release(q, longest);
	while (!q->usage->excess[q->prio])
		assert(admit(q, longest));
	release(q, longest);
}

/* The first queue starts with all that it can get alone. */
static void busy_queues_converge_to_equal_shares(void)
{
	u32 setting = random_magnitude(SWDCB_ALPHA_ONE / 64, 8 * SWDCB_ALPHA_ONE);
	double alpha = setting / 1e6, fair;

	choose_switch();
	pool_size = STEPS * longest;
	for_each_queue()
		q->config->prio[q->prio].alpha = setting;

	stay_busy(queues);
	assert(fabs(queues->share - pool_size * alpha / (1 + alpha)) <= longest);

	for (int i = 0; i < STEPS; i++)
		for_each_queue()
			stay_busy(q);
	fair = pool_size * alpha / (1 + nr_queues * alpha);
	/* One packet more in the pool moves each threshold by alpha packets. */
	for_each_queue()
		assert(fabs(q->share - fair) <= (1 + alpha) * longest);
}

static void a_sender_that_stops_within_the_headroom_loses_nothing(void)
{
	choose_switch();
	for (int i = 0; i < STEPS; i++) {
		struct queue *q = random_queue();
		u32 room = q->config->headroom - q->since_xoff;
		u32 bytes = min_t(u32, random_between(1, longest), room);

		if (!bytes || one_in(4))
			release(q, random_between(1, 2 * longest));
		else
			assert(admit(q, bytes));
		full_headrooms += q->usage->excess[q->prio] == q->config->headroom;
	}
}

static void sum_up_headrooms(void)
{
	printf("# a headroom was full to the last byte after %llu steps\n", full_headrooms);
	assert(full_headrooms);
}

static void expect_empty_accounts(void)
{
	static const struct swdcb_usage empty;

	assert(!pool_used);
	for_each_queue() {
		update(q);
		assert(!pausing(q) && !memcmp(q->usage, &empty, sizeof(empty)));
	}
}

/* A pause must not depend on other queues, which may keep the pool full for ever. */
static void a_pause_ends_when_its_queue_drains(void)
{
	bool full = one_in(2);

	choose_switch();
	overload(STEPS);
	if (full)
		pool_size = 0;
	for_each_queue() {
		while (!pausing(q))
			assert(admit(q, longest));
		drain(q);
		assert(!pausing(q));
	}
	expect_empty_accounts();
}

static void a_threshold_that_was_set_bounds_the_dynamic_one(void)
{
	choose_switch();
	for_each_queue() {
		struct swdcb_prio_config *settings = &q->config->prio[q->prio];

		settings->xoff = random_magnitude(2, 256 * longest);
		settings->xon = random_between(1, settings->xoff - 1);
	}
	apply_settings();

	for (int i = 0; i < STEPS; i++) {
		struct queue *q = random_queue();
		const struct swdcb_prio_config *settings = &q->config->prio[q->prio];
		bool was_pausing;
		u32 dynamic, xoff;

		overload(1);
		was_pausing = pausing(q);
		release(q, one_in(8) ? 8 * longest : 0);
		assert(pausing(q) || q->bytes <= (was_pausing ? settings->xon : settings->xoff));

		dynamic = swdcb_queue_limit(q->config, q->prio,
					    q->bytes - q->usage->excess[q->prio], pool_free());
		xoff = swdcb_xoff(q->usage, q->config, q->prio, pool_free());
		assert(xoff == min(dynamic, settings->xoff));
		assert(swdcb_xon(q->usage, q->config, q->prio, pool_free()) <=
		       min(xoff, settings->xon));
	}
}

static void switching_buffers_leaves_nothing_stuck(void)
{
	choose_switch();
	for_each_queue() {
		q->config->prio_buffer[q->prio] = random_below(SWDCB_PRIOS);
		q->config->buffer_size[q->prio] = SZ_4K + random_below(16 * longest);
	}
	for (int i = 0; i < 10; i++) {
		struct swdcb_config *config = random_queue()->config;

		config->shared = !config->shared;
		apply_settings();
		for_each_queue()
			assert(q->config->shared || !q->share);
		overload(random_below(STEPS / 5));
	}
	for_each_queue()
		drain(q);
	expect_empty_accounts();
	for_each_queue() {
		assert(admit(q, longest));
		drain(q);
	}
}

/* Anything that netlink.c and dcb.c let through to swdcb_config_derive() */
static void choose_extreme_settings(struct swdcb_config *config)
{
	bool one_buffer = one_in(2);

	config->shared = one_in(2);
	config->reserve = random_extreme(0, SWDCB_MAX_BUFFER);
	config->fixed_headroom = random_extreme(0, SWDCB_MAX_HEADROOM);
	config->tx.rate = random_extreme(0, U32_MAX);
	config->delay = random_extreme(0, 1000000);
	config->pfc_delay = random_extreme(0, U16_MAX);
	config->stall_timeout = random_extreme(0, SWDCB_STALL_AUTO);
	for (int prio = 0; prio < SWDCB_PRIOS; prio++) {
		config->prio_buffer[prio] = one_buffer ? 0 : prio;
		config->buffer_size[prio] = random_extreme(SZ_4K, SWDCB_MAX_BUFFER);
		config->prio[prio].alpha = random_extreme(1, MAX_ALPHA);
		config->prio[prio].xoff = 0;
		config->prio[prio].xon = 0;
	}
	for (int prio = 0; prio < SWDCB_PRIOS; prio++) {
		struct swdcb_prio_config *settings = &config->prio[prio], before = *settings;

		settings->xoff = random_extreme(0, one_in(4) ? U32_MAX : SWDCB_MAX_BUFFER);
		settings->xon = random_extreme(0, one_in(4) ? U32_MAX : SWDCB_MAX_BUFFER);
		if (swdcb_config_derive(config))
			*settings = before;
	}
}

/* The sanitizers catch a sum that wraps. Bytes stay held while the settings change. */
static void no_setting_overflows(void)
{
	choose_switch();
	for (int i = 0; i < 8; i++) {
		choose_extreme_settings(random_queue()->config);
		pool_size = random_extreme(1, SWDCB_MAX_BUFFER);
		apply_settings();
		for_each_queue() {
			for (u32 bytes = SZ_256M; bytes; bytes /= 16)
				while (admit(q, bytes))
					assert(q->bytes <= U32_MAX - SZ_256M);
			update(q);
			assert(pausing(q));
			if (one_in(4))
				release(q, random_magnitude(1, U32_MAX));
		}
	}
	for_each_queue()
		drain(q);
	expect_empty_accounts();
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(the_pool_is_never_overfilled, 200, sum_up_pools),
		PROPERTY(busy_queues_converge_to_equal_shares, 50),
		PROPERTY(a_sender_that_stops_within_the_headroom_loses_nothing, 200,
			 sum_up_headrooms),
		PROPERTY(a_pause_ends_when_its_queue_drains, 200),
		PROPERTY(a_threshold_that_was_set_bounds_the_dynamic_one, 200),
		PROPERTY(switching_buffers_leaves_nothing_stuck, 200),
		PROPERTY(no_setting_overflows, 200),
		{}
	};

	return check_properties(properties);
}
