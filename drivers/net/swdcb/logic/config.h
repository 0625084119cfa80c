/* SPDX-License-Identifier: GPL-2.0 */
/* All of a port's settings, and the values that are derived from them. */
#ifndef SWDCB_LOGIC_CONFIG_H
#define SWDCB_LOGIC_CONFIG_H

#include "logic/apps.h"
#include "logic/sched.h"
#include "uapi/swdcb.h"

/* One priority's settings. enum swdcb_prio_attr has their meanings and units. */
struct swdcb_prio_config {
	u32 xoff;		/* the four thresholds: 0 for a share of the buffer */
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
	u32 alpha;		/* in millionths */
};

/* The limits in force for one priority, in bytes */
struct swdcb_limits {
	u32 buffer;
	u32 xoff;
	u32 xon;
	u32 hysteresis;		/* how far a dynamic XON is below XOFF */
	u32 overrun;		/* the level above which lossless packets are dropped */
	u32 kmin;
	u32 kmax;
	u32 host_kmin;		/* up to this level, the host's own packets get no mark */
	u8 sharers;		/* the priorities that use the same buffer */
};

/* Rates are in kb/s, with 0 for no limit. Sets of priorities are bit masks. */
struct swdcb_config {
	struct swdcb_sched_config tx;
	struct swdcb_sched_config rx;
	struct swdcb_apps apps;
	struct swdcb_prio_config prio[SWDCB_PRIOS];
	u32 buffer_size[SWDCB_PRIOS];
	u8 prio_buffer[SWDCB_PRIOS];
	u8 pfc;			/* the priorities for which PFC is enabled */
	u16 pfc_delay;		/* bit times */
	u32 delay;		/* the link's, one way, in us */
	u32 boundary;		/* no pause is sent or obeyed, whatever @pfc says */
	u32 roce_rate;
	u32 link_speed;		/* the lower device's; 0 if unknown */
	u32 fixed_headroom;	/* 0 to derive it */
	u32 stall_timeout;	/* ms, or SWDCB_STALL_OFF or SWDCB_STALL_AUTO */
	u32 reserve;		/* each queue's own bytes, beside a shared buffer */
	bool shared;		/* the port draws on its namespace's shared buffer */

	/* Set by swdcb_config_derive() */
	u32 speed;		/* times the pauses, and sizes the headroom */
	u32 headroom;		/* bytes of room above XOFF */
	u8 lossless;		/* @pfc, or none at a boundary */
	u8 unshaped;		/* the priorities that have no rate limit */
	struct swdcb_limits limits[SWDCB_PRIOS];
};

/* Probabilities are in millionths. */
#define SWDCB_PROB_ONE	1000000U
#define SWDCB_PROB_PERCENT	(SWDCB_PROB_ONE / 100)

#define SWDCB_ALPHA_ONE		1000000U

/* These keep the sum of a buffer, a reserve and the headroom within 32 bits. */
#define SWDCB_MAX_BUFFER	SZ_256M
#define SWDCB_MAX_HEADROOM	SZ_1G

void swdcb_config_init(struct swdcb_config *config);
const char *swdcb_config_derive(struct swdcb_config *config);
u32 swdcb_mark_probability(const struct swdcb_config *config, int prio, u32 queued);
u32 swdcb_sum_prios(const u32 *bytes, u8 prios);

static inline bool swdcb_ecn_enabled(const struct swdcb_config *config, int prio)
{
	return config->prio[prio].ecn || config->boundary;
}

/* Return the length of a pause in ns. A quantum is 512 bit times. */
static inline u64 swdcb_pause_time(const struct swdcb_config *config, u16 quanta)
{
	return div_u64((u64)quanta * 64 * SWDCB_BYTE_TIME, config->speed);
}

static inline u64 swdcb_ms_to_ns(u32 ms)
{
	return (u64)ms * NSEC_PER_MSEC;
}

#endif
