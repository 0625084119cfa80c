/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family of rdma_weir: the device settings that RDMA
 * netlink cannot carry. Documentation/netlink/specs/weir.yaml gives the meaning
 * and the range of each attribute, and must agree with this file. The names and
 * numbers are ABI, so new ones go at the end of their enum.
 */
#ifndef _UAPI_WEIR_H
#define _UAPI_WEIR_H

#define WEIR_GENL_NAME		"weir"
#define WEIR_GENL_VERSION	1

/*
 * CC_GET returns the device that WEIR_A_DEVICE names. As a dump, it returns
 * every device that the caller can see.
 *
 * CC_SET changes all the settings in the request, or none of them. It needs
 * CAP_NET_ADMIN over the namespace of the device's netdev.
 *
 * PROFILE_GET is only a dump. It returns each profile that a device can choose.
 */
enum weir_cmd {
	WEIR_CMD_UNSPEC,
	WEIR_CMD_CC_GET,
	WEIR_CMD_CC_SET,
	WEIR_CMD_PROFILE_GET,
};

/*
 * A profile is a congestion control algorithm, together with values for its
 * parameters. Each has a name. The variants of DCQCN also have a number.
 */
enum weir_profile {
	WEIR_PROFILE_AUTO,
	WEIR_PROFILE_PAPER,
	WEIR_PROFILE_CONNECTX,
	WEIR_PROFILE_OTHER,	/* read-only: an algorithm that has no number */
};

/*
 * An attribute is a u32 unless its comment gives another type. RP is DCQCN's
 * reaction point, which slows down for a CNP. NP is its notification point,
 * which answers an ECN mark with a CNP. WEIR_PROFILE_OTHER has neither SCALE nor
 * the parameters from RP_DCE_TCP_G to RP_HAI_RATE.
 */
enum weir_attr {
	WEIR_A_UNSPEC,
	WEIR_A_DEVICE,		/* string: the RDMA device's name */
	WEIR_A_IFINDEX,		/* read-only; absent if the netdev is in another namespace */

	WEIR_A_PROFILE,		/* enum weir_profile; loaded before a request's other settings */
	WEIR_A_SCALE,		/* divides the rates below, and multiplies the times */
	WEIR_A_SELECTIVE,	/* 1 for selective recovery from loss, 0 for go-back-N */
	WEIR_A_RP_PRIOS,	/* a bit for each priority that reacts to CNPs */
	WEIR_A_NP_PRIOS,	/* a bit for each priority that sends CNPs */

	/* DCQCN's parameters, with mlx5's names and units */
	WEIR_A_RP_DCE_TCP_G,			/* 1 - g, in units of 1/1024 */
	WEIR_A_RP_DCE_TCP_RTT,			/* us */
	WEIR_A_RP_INITIAL_ALPHA_VALUE,		/* in units of 1/1024 */
	WEIR_A_RP_RATE_TO_SET_ON_FIRST_CNP,	/* Mb/s */
	WEIR_A_RP_GD,				/* log2 of alpha's divisor in a rate cut */
	WEIR_A_RP_MIN_DEC_FAC,			/* per cent */
	WEIR_A_RP_MIN_RATE,			/* Mb/s */
	WEIR_A_RP_MAX_RATE,			/* Mb/s */
	WEIR_A_RP_RATE_REDUCE_MONITOR_PERIOD,	/* us */
	WEIR_A_RP_CLAMP_TGT_RATE,		/* 0 or 1 */
	WEIR_A_RP_CLAMP_TGT_RATE_ATI,		/* 0 or 1 */
	WEIR_A_RP_TIME_RESET,			/* us */
	WEIR_A_RP_BYTE_RESET,			/* in units of 64 bytes */
	WEIR_A_RP_THRESHOLD,			/* stages of fast recovery */
	WEIR_A_RP_AI_RATE,			/* Mb/s */
	WEIR_A_RP_HAI_RATE,			/* Mb/s */
	WEIR_A_NP_MIN_TIME_BETWEEN_CNPS,	/* us */
	WEIR_A_NP_CNP_DSCP,
	WEIR_A_NP_CNP_PRIO,
	WEIR_A_NP_CNP_PRIO_MODE,		/* 1: use NP_CNP_PRIO; 0: use the DSCP's priority */

	WEIR_A_TRAFFIC_CLASS,	/* replaces an address vector's class of 0; ECN bits are ignored */

	WEIR_A_PROFILE_NAME,	/* string: a request has this or PROFILE, not both */
	WEIR_A_PARAM,		/* a nest of enum weir_param_attr, repeated for each parameter */

	WEIR_A_SPRAY,		/* 1 to spread each RC QP's packets over many UDP source ports */

	__WEIR_A_MAX
};

#define WEIR_A_MAX	(__WEIR_A_MAX - 1)

/* A parameter that an algorithm defines for itself. A request has NAME and VALUE. */
enum weir_param_attr {
	WEIR_A_PARAM_UNSPEC,
	WEIR_A_PARAM_NAME,		/* string */
	WEIR_A_PARAM_VALUE,		/* absent from PROFILE_GET */
	WEIR_A_PARAM_DEFAULT_VALUE,	/* read-only */
	WEIR_A_PARAM_MIN_VALUE,		/* read-only */
	WEIR_A_PARAM_MAX_VALUE,		/* read-only */

	__WEIR_A_PARAM_MAX
};

#define WEIR_A_PARAM_MAX	(__WEIR_A_PARAM_MAX - 1)

#endif
