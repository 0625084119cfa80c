/* SPDX-License-Identifier: GPL-2.0 */
/* All of a port's settings, and what follows from them. */
#ifndef SWDCB_LOGIC_CONFIG_H
#define SWDCB_LOGIC_CONFIG_H

#include "logic/apps.h"
#include "logic/sched.h"
#include "uapi/swdcb.h"

/* Units are those of enum swdcb_prio_attr. */
struct swdcb_prio_config {
	u32 xoff;		/* this and the next three: 0 to follow the buffer */
	u32 xon;
	u32 kmin;
	u32 kmax;
	u32 ecn;
	u32 pmax;		/* in millionths */
	u32 watchdog;
	u32 detect;
	u32 restore;
	u32 alarm_rate;
	u32 alarm_time;
};

/* In bytes */
struct swdcb_limits {
	u32 buffer;
	u32 xoff;
	u32 xon;
	u32 overrun;		/* the most that a lossless priority may hold */
	u32 kmin;
	u32 kmax;
	u8 sharers;		/* the priorities that use the same buffer */
};

/* Rates are in kb/s, with 0 for no limit. Sets of priorities are bit masks. */
struct swdcb_config {
	struct swdcb_schedule tx;
	struct swdcb_schedule rx;
	struct swdcb_apps apps;
	struct swdcb_prio_config prio[SWDCB_PRIOS];
	u32 buffer_size[SWDCB_PRIOS];
	u8 prio_buffer[SWDCB_PRIOS];
	u8 pfc;
	u16 pfc_delay;		/* bit times */
	u32 delay;		/* us */
	u32 boundary;
	u32 roce_rate;
	u32 link_speed;		/* the lower device's; 0 if it names none */

	/* Set by swdcb_config_derive() */
	u32 speed;
	u32 headroom;
	u8 lossless;
	u8 unshaped;		/* no rate limits these */
	struct swdcb_limits limits[SWDCB_PRIOS];
};

/* Chances are in millionths. */
#define SWDCB_CERTAIN	1000000U
#define SWDCB_PERCENT	(SWDCB_CERTAIN / 100)

void swdcb_config_init(struct swdcb_config *config);
const char *swdcb_config_derive(struct swdcb_config *config);
u32 swdcb_mark_chance(const struct swdcb_config *config, int prio, u32 queued);
u32 swdcb_sum(const u32 *bytes, u8 prios);

static inline bool swdcb_marks(const struct swdcb_config *config, int prio)
{
	return config->prio[prio].ecn || config->boundary;
}

/* A quantum is 512 bit times. */
static inline u64 swdcb_pause_time(const struct swdcb_config *config, u16 quanta)
{
	return div_u64((u64)quanta * 64 * SWDCB_BYTE_TIME, config->speed);
}

static inline u64 swdcb_ms(u32 ms)
{
	return (u64)ms * NSEC_PER_MSEC;
}

#endif
