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
	WEIR_A_RP_PRIOS,	/* u32, a bit for each priority that reacts to CNPs */
	WEIR_A_NP_PRIOS,	/* u32, a bit for each priority that sends them */
	WEIR_A_NP_CNP_DSCP,	/* u32, read-only */

	__WEIR_A_MAX
};

#define WEIR_A_MAX	(__WEIR_A_MAX - 1)

#endif
