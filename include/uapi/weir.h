/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The generic netlink family of rdma_weir: what RDMA netlink cannot carry. */
#ifndef _UAPI_WEIR_H
#define _UAPI_WEIR_H

#define WEIR_GENL_NAME		"weir"
#define WEIR_GENL_VERSION	1

/*
 * CC_GET takes WEIR_A_DEVICE, or dumps the devices that the caller can see.
 * CC_SET changes all that it names, or nothing. It needs CAP_NET_ADMIN over the
 * namespace of the device's netdev.
 */
enum weir_cmd {
	WEIR_CMD_UNSPEC,
	WEIR_CMD_CC_GET,
	WEIR_CMD_CC_SET,
};

enum weir_profile {
	WEIR_PROFILE_AUTO,
	WEIR_PROFILE_PAPER,
	WEIR_PROFILE_CONNECTX,
};

enum weir_attr {
	WEIR_A_UNSPEC,
	WEIR_A_DEVICE,		/* string: the RDMA device's name */
	WEIR_A_IFINDEX,		/* u32, read-only; if the netdev is in the caller's namespace */

	/* The settings, all u32. CC_SET loads a profile's values before the others. */
	WEIR_A_PROFILE,		/* enum weir_profile */
	WEIR_A_SCALE,		/* divides the rates below, multiplies the times */
	WEIR_A_SELECTIVE,	/* 0 or 1: selective recovery from loss */
	WEIR_A_RP_PRIOS,	/* a bit for each priority that reacts to CNPs */
	WEIR_A_NP_PRIOS,	/* a bit for each priority that sends them */

	/* DCQCN's parameters, with mlx5's names and units */
	WEIR_A_RP_DCE_TCP_G,			/* 1 - g, in 1/1024 */
	WEIR_A_RP_DCE_TCP_RTT,			/* us */
	WEIR_A_RP_INITIAL_ALPHA_VALUE,		/* in 1/1024 */
	WEIR_A_RP_RATE_TO_SET_ON_FIRST_CNP,	/* Mb/s */
	WEIR_A_RP_GD,				/* log2 */
	WEIR_A_RP_MIN_DEC_FAC,			/* % */
	WEIR_A_RP_MIN_RATE,			/* Mb/s */
	WEIR_A_RP_MAX_RATE,			/* Mb/s */
	WEIR_A_RP_RATE_REDUCE_MONITOR_PERIOD,	/* us */
	WEIR_A_RP_CLAMP_TGT_RATE,		/* 0 or 1 */
	WEIR_A_RP_CLAMP_TGT_RATE_ATI,		/* 0 or 1 */
	WEIR_A_RP_TIME_RESET,			/* us */
	WEIR_A_RP_BYTE_RESET,			/* in 64 bytes */
	WEIR_A_RP_THRESHOLD,			/* stages */
	WEIR_A_RP_AI_RATE,			/* Mb/s */
	WEIR_A_RP_HAI_RATE,			/* Mb/s */
	WEIR_A_NP_MIN_TIME_BETWEEN_CNPS,	/* us */
	WEIR_A_NP_CNP_DSCP,
	WEIR_A_NP_CNP_PRIO,
	WEIR_A_NP_CNP_PRIO_MODE,		/* 1: NP_CNP_PRIO; 0: as the DSCP maps */

	WEIR_A_TRAFFIC_CLASS,	/* for address vectors whose own is 0; ECN bits are ignored */

	__WEIR_A_MAX
};

#define WEIR_A_MAX	(__WEIR_A_MAX - 1)

#endif
