/* SPDX-License-Identifier: GPL-2.0 */
/* A device's settings for congestion and loss. */
#ifndef WEIR_CC_PARAMS_H
#define WEIR_CC_PARAMS_H

#include "pure.h"
#include "uapi/weir.h"
#include "weir_cc.h"

/*
 * Settings are never changed in place, only replaced under RCU. The rp_ and np_ names and
 * units are mlx5's.
 */
struct weir_cc_params {
	u32 profile;			/* enum weir_profile */
	u32 scale;			/* divides the rates, multiplies the times */
	u32 selective;			/* hold early packets, resend only holes */
	u32 spray;			/* an RC QP sends from many UDP ports */
	u32 rp_prios;			/* these react to CNPs */
	u32 np_prios;			/* these answer marks with CNPs */

	u32 rp_dce_tcp_g;		/* 1 - g, in 1/1024 */
	u32 rp_dce_tcp_rtt;		/* period of alpha's decay, us */
	u32 rp_initial_alpha_value;	/* in 1/1024 */
	u32 rp_rate_to_set_on_first_cnp;	/* Mb/s; 0 for the profile's rule */
	u32 rp_gd;			/* a cut is alpha / 2^gd, alpha in 1/1024 */
	u32 rp_min_dec_fac;		/* % of the rate that a cut leaves, at least */
	u32 rp_min_rate;		/* Mb/s */
	u32 rp_max_rate;		/* Mb/s; 0 for the line's */
	u32 rp_rate_reduce_monitor_period;	/* least us between cuts */
	u32 rp_clamp_tgt_rate;
	u32 rp_clamp_tgt_rate_ati;
	u32 rp_time_reset;		/* us */
	u32 rp_byte_reset;		/* in 64 bytes; 0 for never */
	u32 rp_threshold;		/* stages of fast recovery */
	u32 rp_ai_rate;			/* Mb/s */
	u32 rp_hai_rate;		/* Mb/s */

	u32 np_min_time_between_cnps;	/* us */
	u32 np_cnp_dscp;
	u32 np_cnp_prio;
	u32 np_cnp_prio_mode;		/* 1: @np_cnp_prio; 0: as the DSCP maps */

	u32 traffic_class;		/* for address vectors whose own is 0 */

	/* cc/limits.h lists the fields above. */
	u32 values[WEIR_CC_MAX_PARAMS];	/* of @ops->params */
	const struct weir_cc_ops *ops;
	struct module *owner;		/* of @ops, with a reference; NULL if it is built in */
	u64 generation;			/* grows with each change of @ops */
	struct rcu_head rcu;
};

extern const struct weir_cc_ops weir_auto_ops;
extern const struct weir_cc_ops weir_paper_ops;
extern const struct weir_cc_ops weir_connectx_ops;
extern const struct weir_cc_ops weir_timely_ops;

enum weir_profile weir_cc_profile_of(const struct weir_cc_ops *ops);
void weir_cc_set_defaults(struct weir_cc_params *p);
void weir_cc_load_profile(struct weir_cc_params *p, enum weir_profile profile);
void weir_cc_load_algorithm(struct weir_cc_params *p, const struct weir_cc_ops *ops);

/* DCQCN's parameters have netlink attributes of their own, and are not among @cc->params. */
static inline const struct weir_cc_params *weir_cc_settings(const struct weir_cc *cc)
{
	return (const void *)cc->params - offsetof(struct weir_cc_params, values);
}

/* No limit is below a packet in 100 ms, or the peer would give up. */
static inline u32 weir_cc_least_rate(u32 mtu)
{
	return mtu * (u32)(WEIR_CC_BYTE_TIME / NSEC_PER_MSEC) / 100 + 1;
}

/* A parameter's time in ns */
static inline u64 weir_cc_time(const struct weir_cc_params *p, u32 us)
{
	return (u64)us * p->scale * NSEC_PER_USEC;
}

/* A parameter's rate in kb/s. Scaling turns none into 0. */
static inline u32 weir_cc_kbps(const struct weir_cc_params *p, u32 mbps)
{
	return (mbps * 1000 + p->scale - 1) / p->scale;
}

#endif
