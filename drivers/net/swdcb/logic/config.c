// SPDX-License-Identifier: GPL-2.0
/* The default settings, their validation, and the thresholds that are derived from them. */

#include "logic/config.h"

#define DEFAULT_BUFFER	SZ_256K
#define MIN_BUFFER	SZ_4K
#define DEFAULT_RESERVE	SZ_4K
#define DEFAULT_ALPHA	(SWDCB_ALPHA_ONE / 8)
#define DEFAULT_SPEED	10000000	/* kb/s */

/*
 * In software, a pause takes effect only when the neighbour's CPU processes the frame:
 * the headroom allows REACTION_TIME microseconds for that. It also allows for frames
 * under way, each of which may be a GSO skb of 64 KiB.
 */
#define REACTION_TIME	2000
#define FRAME_ALLOWANCE	(3 * SZ_64K)

/*
 * To keep a netdev busy, a host's transports queue up to this many microseconds of packets
 * in it. On a fast port that is far above the default Kmin, but it is not congestion.
 */
#define HOST_QUEUE_TIME	1000

/* All priorities start in one class, so that RoCE cannot starve ARP or a login. */
void swdcb_config_init(struct swdcb_config *config)
{
	int i;

	memset(config, 0, sizeof(*config));
	swdcb_apps_init(&config->apps);
	config->stall_timeout = SWDCB_STALL_AUTO;
	config->reserve = DEFAULT_RESERVE;
	for (i = 0; i < SWDCB_PRIOS; i++) {
		config->prio_buffer[i] = i;
		config->buffer_size[i] = DEFAULT_BUFFER;
		config->prio[i] = (struct swdcb_prio_config) {
			.ecn		= 1,
			.pmax		= 10 * SWDCB_PROB_PERCENT,
			.watchdog	= SWDCB_ACTION_DROP,
			.detect		= 200,
			.restore	= 200,
			.alarm_rate	= 1000,
			.alarm_time	= 500,
			.alpha		= DEFAULT_ALPHA,
		};
	}
	swdcb_config_derive(config);
}

static u64 bytes_in(const struct swdcb_config *config, u64 microseconds)
{
	return div_u64(microseconds * config->speed, SWDCB_BYTE_TIME / NSEC_PER_USEC);
}

/* Return the bytes that can still arrive after the port has decided to send an XOFF. */
static u32 derive_headroom(const struct swdcb_config *config)
{
	u64 bytes = bytes_in(config, 2ULL * config->delay + REACTION_TIME);

	return min_t(u64, bytes + config->pfc_delay / 8 + FRAME_ALLOWANCE, SWDCB_MAX_HEADROOM);
}

static u32 derive_threshold(u32 setting, u32 buffer, u32 percent)
{
	return setting ?: div_u64((u64)buffer * percent, 100);
}

static const char *derive_limits(struct swdcb_config *config, int prio)
{
	const struct swdcb_prio_config *settings = &config->prio[prio];
	struct swdcb_limits *limits = &config->limits[prio];
	u8 buffer = config->prio_buffer[prio];
	int i;

	if (buffer >= SWDCB_PRIOS)
		return "There are only buffers 0 to 7";
	limits->buffer = config->buffer_size[buffer];
	if (limits->buffer < MIN_BUFFER)
		return "A buffer that a priority uses needs at least 4 KiB";

	limits->xoff = derive_threshold(settings->xoff, limits->buffer, 70);
	limits->xon = derive_threshold(settings->xon, limits->buffer, 50);
	limits->kmin = derive_threshold(settings->kmin, limits->buffer, 20);
	limits->kmax = derive_threshold(settings->kmax, limits->buffer, 60);
	limits->host_kmin = settings->kmin ?: bytes_in(config, HOST_QUEUE_TIME);
	limits->hysteresis = derive_threshold(0, limits->buffer, 20);
	if (max(limits->xoff, limits->kmax) > (config->shared ? SWDCB_MAX_BUFFER : limits->buffer))
		return "XOFF and Kmax must be within the buffer";
	/* With a shared buffer, a threshold that is not set adapts to the other. */
	if (limits->xon >= limits->xoff && (!config->shared || (settings->xon && settings->xoff)))
		return "XON must be below XOFF";
	if (limits->kmin > limits->kmax)
		return "Kmin must not be above Kmax";

	limits->overrun = max(limits->buffer, limits->xoff + config->headroom);
	limits->sharers = BIT(prio);
	for (i = 0; i < SWDCB_PRIOS && !config->shared; i++)
		if (config->prio_buffer[i] == buffer)
			limits->sharers |= BIT(i);
	return NULL;
}

/*
 * Fill in the derived members. Return why the settings are invalid, or NULL if they
 * are valid.
 */
const char *swdcb_config_derive(struct swdcb_config *config)
{
	const char *reason = swdcb_sched_check_config(&config->tx);
	int i;

	config->speed = config->tx.rate ?: config->link_speed ?: DEFAULT_SPEED;
	config->headroom = config->fixed_headroom ?: derive_headroom(config);
	config->lossless = config->boundary ? 0 : config->pfc;
	config->unshaped = 0;

	for (i = 0; i < SWDCB_PRIOS && !reason; i++) {
		if (config->buffer_size[i] > SWDCB_MAX_BUFFER)
			return "A buffer holds at most 256 MiB";
		if (!config->tx.rate && !config->roce_rate &&
		    !config->tx.maxrate[config->tx.prio_tc[i]])
			config->unshaped |= BIT(i);
		reason = derive_limits(config, i);
	}
	return reason;
}

/* Return the probability of an ECN mark, by RED on the queue's instantaneous length. */
u32 swdcb_mark_probability(const struct swdcb_config *config, int prio, u32 queued)
{
	const struct swdcb_limits *limits = &config->limits[prio];
	u64 peak = config->prio[prio].pmax;

	if (!swdcb_ecn_enabled(config, prio) || queued <= limits->kmin)
		return 0;
	if (queued > limits->kmax)
		return SWDCB_PROB_ONE;
	return div_u64(peak * (queued - limits->kmin), limits->kmax - limits->kmin);
}

/*
 * Add up the elements of the per-priority array @bytes that the mask @prios selects. The
 * sum saturates, since priorities that have each filled a headroom may be given one buffer.
 */
u32 swdcb_sum_prios(const u32 *bytes, u8 prios)
{
	u64 sum = 0;

	for (; prios; prios >>= 1, bytes++)
		if (prios & 1)
			sum += *bytes;
	return min_t(u64, sum, U32_MAX);
}
