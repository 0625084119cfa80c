// SPDX-License-Identifier: GPL-2.0
/* Each profile's values. */

#include "cc/params.h"

#define ALL_PRIOS	0xff

static const struct weir_cc_params profiles[] = {
	/* The times are floors, so these leave the periods to follow the round trip. */
	[WEIR_PROFILE_AUTO] = {
		.ops				= &weir_auto_ops,
		.rp_dce_tcp_g			= 960,
		.rp_dce_tcp_rtt			= 1,
		.rp_initial_alpha_value		= 1024,
		.rp_gd				= 11,
		.rp_min_dec_fac			= 50,
		.rp_clamp_tgt_rate_ati		= 1,
		.rp_time_reset			= 1,
		.rp_threshold			= 3,
		.rp_ai_rate			= 5,
		.rp_hai_rate			= 5,
		.np_min_time_between_cnps	= 50,
	},
	/* The paper names no minimum and no R_HAI: those are its first author's. */
	[WEIR_PROFILE_PAPER] = {
		.ops				= &weir_paper_ops,
		.rp_dce_tcp_g			= 1020,
		.rp_dce_tcp_rtt			= 55,
		.rp_initial_alpha_value		= 1024,
		.rp_gd				= 11,
		.rp_min_rate			= 100,
		.rp_clamp_tgt_rate		= 1,
		.rp_time_reset			= 55,
		.rp_byte_reset			= 10000000 / 64,
		.rp_threshold			= 5,
		.rp_ai_rate			= 40,
		.rp_hai_rate			= 200,
		.np_min_time_between_cnps	= 50,
	},
	[WEIR_PROFILE_CONNECTX] = {
		.ops				= &weir_connectx_ops,
		.rp_dce_tcp_g			= 1019,
		.rp_dce_tcp_rtt			= 1,
		.rp_initial_alpha_value		= 1023,
		.rp_gd				= 11,
		.rp_min_dec_fac			= 50,
		.rp_min_rate			= 1,
		.rp_rate_reduce_monitor_period	= 4,
		.rp_clamp_tgt_rate_ati		= 1,
		.rp_time_reset			= 300,
		.rp_byte_reset			= 32767,
		.rp_threshold			= 1,
		.rp_ai_rate			= 5,
		.rp_hai_rate			= 50,
		.np_min_time_between_cnps	= 4,
	},
	/* Any other algorithm has parameters of its own, but its device still sends CNPs. */
	[WEIR_PROFILE_OTHER] = {
		.np_min_time_between_cnps	= 4,
	},
};

enum weir_profile weir_cc_profile_of(const struct weir_cc_ops *ops)
{
	enum weir_profile profile = WEIR_PROFILE_AUTO;

	while (profile != WEIR_PROFILE_OTHER && profiles[profile].ops != ops)
		profile++;
	return profile;
}

/*
 * Choose @ops, with its default parameters. The switches, and the classes that data and CNPs
 * travel in, belong to no algorithm. The caller sees to @p->owner.
 */
void weir_cc_load_algorithm(struct weir_cc_params *p, const struct weir_cc_ops *ops)
{
	enum weir_profile profile = weir_cc_profile_of(ops);
	struct weir_cc_params old = *p;
	int i;

	*p = profiles[profile];
	p->profile = profile;
	p->scale = 1;
	p->ops = ops;
	p->generation = old.generation + (ops != old.ops);
	for (i = 0; ops->params && ops->params[i].name; i++)
		p->values[i] = ops->params[i].value;

	p->selective = old.selective;
	p->spray = old.spray;
	p->rp_prios = old.rp_prios;
	p->np_prios = old.np_prios;
	p->np_cnp_dscp = old.np_cnp_dscp;
	p->np_cnp_prio = old.np_cnp_prio;
	p->np_cnp_prio_mode = old.np_cnp_prio_mode;
	p->traffic_class = old.traffic_class;
}

/* @profile is one of DCQCN's. */
void weir_cc_load_profile(struct weir_cc_params *p, enum weir_profile profile)
{
	weir_cc_load_algorithm(p, profiles[profile].ops);
}

void weir_cc_set_defaults(struct weir_cc_params *p)
{
	*p = (struct weir_cc_params) {
		.selective	= true,
		.rp_prios	= ALL_PRIOS,
		.np_prios	= ALL_PRIOS,
		.np_cnp_dscp	= 48,
		.np_cnp_prio	= 6,
	};
	weir_cc_load_profile(p, WEIR_PROFILE_AUTO);
}
