/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each setting may be: mlx5's range, widened where a profile needs it.
 * The arithmetic in cc/ relies on these; a rate in kb/s fits 32 bits.
 *
 * Included in an initializer, with this defined:
 * SETTING(netlink attribute, field of struct weir_cc_params, least, most)
 */
SETTING(PROFILE, profile, 0, WEIR_PROFILE_CONNECTX),
SETTING(SCALE, scale, 1, 10000),
SETTING(SELECTIVE, selective, 0, 1),
SETTING(SPRAY, spray, 0, 1),
SETTING(RP_PRIOS, rp_prios, 0, 0xff),
SETTING(NP_PRIOS, np_prios, 0, 0xff),
SETTING(RP_DCE_TCP_G, rp_dce_tcp_g, 0, 1023),
SETTING(RP_DCE_TCP_RTT, rp_dce_tcp_rtt, 1, 131071),
SETTING(RP_INITIAL_ALPHA_VALUE, rp_initial_alpha_value, 1, 1024),
SETTING(RP_RATE_TO_SET_ON_FIRST_CNP, rp_rate_to_set_on_first_cnp, 0, 4000000),
SETTING(RP_GD, rp_gd, 10, 11),
SETTING(RP_MIN_DEC_FAC, rp_min_dec_fac, 0, 100),
SETTING(RP_MIN_RATE, rp_min_rate, 0, 4000000),
SETTING(RP_MAX_RATE, rp_max_rate, 0, 4000000),
SETTING(RP_RATE_REDUCE_MONITOR_PERIOD, rp_rate_reduce_monitor_period, 0, U32_MAX),
SETTING(RP_CLAMP_TGT_RATE, rp_clamp_tgt_rate, 0, 1),
SETTING(RP_CLAMP_TGT_RATE_ATI, rp_clamp_tgt_rate_ati, 0, 1),
SETTING(RP_TIME_RESET, rp_time_reset, 1, 131071),
SETTING(RP_BYTE_RESET, rp_byte_reset, 0, 1 << 20),
SETTING(RP_THRESHOLD, rp_threshold, 0, 31),
SETTING(RP_AI_RATE, rp_ai_rate, 0, 131071),
SETTING(RP_HAI_RATE, rp_hai_rate, 0, 4000000),
SETTING(NP_MIN_TIME_BETWEEN_CNPS, np_min_time_between_cnps, 0, 4095),
SETTING(NP_CNP_DSCP, np_cnp_dscp, 0, 63),
SETTING(NP_CNP_PRIO, np_cnp_prio, 0, 7),
SETTING(NP_CNP_PRIO_MODE, np_cnp_prio_mode, 0, 1),
SETTING(TRAFFIC_CLASS, traffic_class, 0, 0xff),
