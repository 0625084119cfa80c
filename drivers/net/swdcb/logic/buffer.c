// SPDX-License-Identifier: GPL-2.0
/*
 * By default each buffer belongs to one port, and has fixed thresholds.
 *
 * With a shared buffer the thresholds are dynamic, as in a switch chip. Each priority of
 * each port first fills a small reserve of its own. It may then take from the shared
 * buffer up to alpha times what is still free there. So one queue alone gets much of
 * the buffer, and n busy queues get alpha / (1 + n * alpha) of it each.
 *
 * A lossy packet beyond that threshold is dropped. A lossless one goes to the priority's
 * headroom, which is no part of the shared buffer, and starts a pause. Packets that leave
 * free the headroom first, and the pause does not end until all of it is free again.
 */

#include "logic/buffer.h"

/* Return the level that a queue which now holds @bytes may reach in a shared buffer. */
u32 swdcb_queue_limit(const struct swdcb_config *config, int prio, u32 bytes, u32 free)
{
	u64 share = div_u64((u64)config->prio[prio].alpha * free, SWDCB_ALPHA_ONE);

	/* An alpha above 1 must not promise more than there is. */
	return config->reserve + min(share, (u64)swdcb_shared_bytes(config, bytes) + free);
}

/* A threshold that was set is an upper bound on the dynamic one. */
u32 swdcb_xoff(const struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
	       u32 free)
{
	u32 limit;

	if (!config->shared)
		return config->limits[prio].xoff;

	limit = swdcb_queue_limit(config, prio, usage->held[prio] - usage->excess[prio], free);
	return min(limit, config->prio[prio].xoff ?: U32_MAX);
}

u32 swdcb_xon(const struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
	      u32 free)
{
	u32 xoff;

	if (!config->shared)
		return config->limits[prio].xon;

	xoff = swdcb_xoff(usage, config, prio, free);
	xoff -= min(config->limits[prio].hysteresis, xoff / 2);
	return min(xoff, config->prio[prio].xon ?: U32_MAX);
}

struct swdcb_level swdcb_usage_level(const struct swdcb_usage *usage,
				     const struct swdcb_config *config, int prio, u32 free)
{
	const struct swdcb_limits *limits = &config->limits[prio];
	struct swdcb_level level = { .bytes = swdcb_sum_prios(usage->held, limits->sharers) };

	level.xoff = config->shared ? usage->excess[prio] > 0 : level.bytes >= limits->xoff;
	level.xon = !level.xoff && level.bytes <= swdcb_xon(usage, config, prio, free);
	return level;
}

/* Admit a lossless packet of @bytes. Return false if the headroom is used up. */
bool swdcb_usage_add(struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
		     u32 bytes, u32 free)
{
	const struct swdcb_limits *limits = &config->limits[prio];
	u64 level = (u64)swdcb_sum_prios(usage->held, limits->sharers) + bytes;

	if (!config->shared) {
		if (level > limits->overrun)
			return false;
	} else if (usage->excess[prio] || level > swdcb_xoff(usage, config, prio, free)) {
		/* The first packet always fits, or no pause would start. */
		if (usage->excess[prio] && usage->excess[prio] + bytes > config->headroom)
			return false;
		usage->excess[prio] += bytes;
	}
	usage->held[prio] += bytes;
	return true;
}

void swdcb_usage_sub(struct swdcb_usage *usage, int prio, u32 bytes)
{
	usage->held[prio] -= bytes;
	usage->excess[prio] -= min(usage->excess[prio], bytes);
}
