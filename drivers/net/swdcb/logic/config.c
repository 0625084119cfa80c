// SPDX-License-Identifier: GPL-2.0

#include "logic/config.h"

#define DEFAULT_BUFFER	SZ_256K
#define MIN_BUFFER	SZ_4K
#define MAX_BUFFER	SZ_256M
#define DEFAULT_SPEED	10000000

/*
 * In software a pause takes effect when the neighbour's CPU gets to it, in us,
 * and a "frame" may be a batch of 64 KiB.
 */
#define REACTION_TIME	2000
#define FRAME_ALLOWANCE	(3 * SZ_64K)
#define MAX_HEADROOM	SZ_256M

/* All priorities start in one class, so that RoCE cannot starve ARP or a login. */
void swdcb_config_init(struct swdcb_config *config)
{
	int i;

	memset(config, 0, sizeof(*config));
	for (i = 0; i < SWDCB_PRIOS; i++) {
		config->prio_buffer[i] = i;
		config->buffer_size[i] = DEFAULT_BUFFER;
		config->prio[i] = (struct swdcb_prio_config) {
			.ecn		= 1,
			.pmax		= 10 * SWDCB_PERCENT,
			.watchdog	= SWDCB_ACTION_DROP,
			.detect		= 200,
			.restore	= 200,
			.alarm_rate	= 1000,
			.alarm_time	= 500,
		};
	}
	swdcb_config_derive(config);
}

/* What can still arrive after we have decided to pause. */
static u32 headroom(const struct swdcb_config *config)
{
	u64 time = 2ULL * config->delay + REACTION_TIME;
	u64 bytes = div_u64(time * config->speed, SWDCB_BYTE_TIME / NSEC_PER_USEC);

	return min_t(u64, bytes + config->pfc_delay / 8 + FRAME_ALLOWANCE,
		     MAX_HEADROOM);
}

static u32 threshold(u32 chosen, u32 buffer, u32 percent)
{
	return chosen ?: div_u64((u64)buffer * percent, 100);
}

static const char *derive_limits(struct swdcb_config *config, int prio)
{
	const struct swdcb_prio_config *chosen = &config->prio[prio];
	struct swdcb_limits *limits = &config->limits[prio];
	u8 buffer = config->prio_buffer[prio];
	int i;

	if (buffer >= SWDCB_PRIOS)
		return "There are only buffers 0 to 7";
	limits->buffer = config->buffer_size[buffer];
	if (limits->buffer < MIN_BUFFER)
		return "A buffer that a priority uses needs at least 4 KiB";

	limits->xoff = threshold(chosen->xoff, limits->buffer, 70);
	limits->xon = threshold(chosen->xon, limits->buffer, 50);
	limits->kmin = threshold(chosen->kmin, limits->buffer, 20);
	limits->kmax = threshold(chosen->kmax, limits->buffer, 60);
	if (limits->xoff > limits->buffer || limits->kmax > limits->buffer)
		return "XOFF and Kmax must be within the buffer";
	if (limits->xon >= limits->xoff)
		return "XON must be below XOFF";
	if (limits->kmin > limits->kmax)
		return "Kmin must not be above Kmax";

	limits->overrun = max(limits->buffer, limits->xoff + config->headroom);
	limits->sharers = 0;
	for (i = 0; i < SWDCB_PRIOS; i++)
		if (config->prio_buffer[i] == buffer)
			limits->sharers |= BIT(i);
	return NULL;
}

/* Return what is wrong with the settings as a whole, or NULL. */
const char *swdcb_config_derive(struct swdcb_config *config)
{
	const char *fault = swdcb_schedule_check(&config->tx);
	int i;

	config->speed = config->tx.rate ?: config->link_speed ?: DEFAULT_SPEED;
	config->headroom = headroom(config);
	config->lossless = config->boundary ? 0 : config->pfc;
	config->unshaped = 0;

	for (i = 0; i < SWDCB_PRIOS && !fault; i++) {
		if (config->buffer_size[i] > MAX_BUFFER)
			return "A buffer holds at most 256 MiB";
		if (!config->tx.rate && !config->roce_rate &&
		    !config->tx.maxrate[config->tx.prio_tc[i]])
			config->unshaped |= BIT(i);
		fault = derive_limits(config, i);
	}
	return fault;
}

/* RED on the queue's present length, in parts of SWDCB_CERTAIN. */
u32 swdcb_mark_chance(const struct swdcb_config *config, int prio, u32 queued)
{
	const struct swdcb_limits *limits = &config->limits[prio];
	u64 peak = config->prio[prio].pmax;

	if (!swdcb_marks(config, prio) || queued <= limits->kmin)
		return 0;
	if (queued > limits->kmax)
		return SWDCB_CERTAIN;
	return div_u64(peak * (queued - limits->kmin), limits->kmax - limits->kmin);
}

/* Add up the entries of @bytes for @prios. */
u32 swdcb_sum(const u32 *bytes, u8 prios)
{
	u32 sum = 0;

	for (; prios; prios >>= 1, bytes++)
		if (prios & 1)
			sum += *bytes;
	return sum;
}
