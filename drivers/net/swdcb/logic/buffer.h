/* SPDX-License-Identifier: GPL-2.0 */
/* What may enter a buffer, and at which levels it pauses the neighbour. */
#ifndef SWDCB_LOGIC_BUFFER_H
#define SWDCB_LOGIC_BUFFER_H

#include "logic/config.h"

/* The lossless bytes that came in by one port and still wait, by priority */
struct swdcb_usage {
	u32 held[SWDCB_PRIOS];
	u32 excess[SWDCB_PRIOS];	/* with a shared buffer, the part that is in headroom */
};

/* How full a priority's buffer is */
struct swdcb_level {
	u32 bytes;
	bool xoff;		/* full enough to start a pause */
	bool xon;		/* empty enough to end one */
};

/* In all of these, @free is the number of bytes that the shared buffer has left. */
u32 swdcb_queue_limit(const struct swdcb_config *config, int prio, u32 bytes, u32 free);
u32 swdcb_xoff(const struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
	       u32 free);
u32 swdcb_xon(const struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
	      u32 free);
struct swdcb_level swdcb_usage_level(const struct swdcb_usage *usage,
				     const struct swdcb_config *config, int prio, u32 free);
bool swdcb_usage_add(struct swdcb_usage *usage, const struct swdcb_config *config, int prio,
		     u32 bytes, u32 free);
void swdcb_usage_sub(struct swdcb_usage *usage, int prio, u32 bytes);

/* Return how many of a queue's @bytes are in the shared buffer. */
static inline u32 swdcb_shared_bytes(const struct swdcb_config *config, u32 bytes)
{
	return config->shared && bytes > config->reserve ? bytes - config->reserve : 0;
}

static inline u32 swdcb_usage_shared(const struct swdcb_usage *usage,
				     const struct swdcb_config *config, int prio)
{
	return swdcb_shared_bytes(config, usage->held[prio] - usage->excess[prio]);
}

#endif
