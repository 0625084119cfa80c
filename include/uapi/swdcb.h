/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The generic netlink family of swdcb: what DCB netlink cannot carry. */
#ifndef _UAPI_SWDCB_H
#define _UAPI_SWDCB_H

#define SWDCB_GENL_NAME		"swdcb"
#define SWDCB_GENL_VERSION	1
#define SWDCB_GENL_EVENTS	"events"	/* multicast group, per namespace */

/*
 * GET takes SWDCB_A_IFINDEX, or dumps the ports of the caller's namespace.
 * SET changes all that it names, or nothing. It needs CAP_NET_ADMIN.
 */
enum swdcb_cmd {
	SWDCB_CMD_UNSPEC,
	SWDCB_CMD_GET,
	SWDCB_CMD_SET,
	SWDCB_CMD_EVENT,
};

enum swdcb_attr {
	SWDCB_A_UNSPEC,
	SWDCB_A_IFINDEX,	/* u32 */
	SWDCB_A_IFNAME,		/* string, read-only */
	SWDCB_A_RATE,		/* u32, kb/s; 0 for no limit */
	SWDCB_A_RX_RATE,	/* u32, kb/s at which the host takes packets; 0 likewise */
	SWDCB_A_DELAY,		/* u32, us that the link takes one way */
	SWDCB_A_BOUNDARY,	/* u32, 1 if no pause may cross this link */
	SWDCB_A_ROCE_RATE,	/* u32, kb/s at which RoCE may leave; 0 for no limit */
	SWDCB_A_SPEED,		/* u32, kb/s that quanta are timed by; read-only */
	SWDCB_A_HEADROOM,	/* u32, bytes; read-only */
	SWDCB_A_PRIO,		/* nest of enum swdcb_prio_attr; repeats */

	/* Only in events, which also have IFINDEX and IFNAME */
	SWDCB_A_EVENT,		/* u32, enum swdcb_event */
	SWDCB_A_EVENT_PRIO,	/* u32 */
	SWDCB_A_EVENT_DIR,	/* u32, enum swdcb_dir */
	SWDCB_A_EVENT_MAC,	/* 6 bytes: the sender of the pause frames */

	__SWDCB_A_MAX
};

#define SWDCB_A_MAX	(__SWDCB_A_MAX - 1)

/*
 * All are u32. A threshold set to 0 follows the size of the buffer again, and a
 * boundary marks even if ECN is set to 0. GET gives the values in force. DERIVED
 * has the bit (1 << attribute) for each that is set to 0 but has another value.
 */
enum swdcb_prio_attr {
	SWDCB_A_PRIO_UNSPEC,
	SWDCB_A_PRIO_INDEX,		/* 0 to 7; required */
	SWDCB_A_PRIO_XOFF,		/* threshold, bytes; 70 % by default */
	SWDCB_A_PRIO_XON,		/* threshold, bytes; 50 % */
	SWDCB_A_PRIO_ECN,		/* 0 or 1 */
	SWDCB_A_PRIO_KMIN,		/* threshold, bytes; 20 % */
	SWDCB_A_PRIO_KMAX,		/* threshold, bytes; 60 % */
	SWDCB_A_PRIO_PMAX,		/* per cent; shown rounded up. See PMAX_PPM */
	SWDCB_A_PRIO_WATCHDOG,		/* enum swdcb_action */
	SWDCB_A_PRIO_DETECT,		/* ms */
	SWDCB_A_PRIO_RESTORE,		/* ms */
	SWDCB_A_PRIO_ALARM_RATE,	/* pause frames a second; 0 for no alarm */
	SWDCB_A_PRIO_ALARM_TIME,	/* ms paused in a second; 0 likewise */

	/* Read-only */
	SWDCB_A_PRIO_PFC,		/* 0 or 1 */
	SWDCB_A_PRIO_BUFFER,		/* bytes */
	SWDCB_A_PRIO_QUEUED,		/* bytes waiting to leave by this port */
	SWDCB_A_PRIO_HELD,		/* bytes that came in by it and still wait */
	SWDCB_A_PRIO_STATE,		/* SWDCB_STATE_* */

	SWDCB_A_PRIO_PMAX_PPM,		/* PMAX in millionths; it wins if both are set */
	SWDCB_A_PRIO_DERIVED,		/* read-only */

	__SWDCB_A_PRIO_MAX
};

#define SWDCB_A_PRIO_MAX	(__SWDCB_A_PRIO_MAX - 1)

#define SWDCB_STATE_PAUSED	0x1	/* the neighbour pauses us */
#define SWDCB_STATE_PAUSING	0x2	/* we pause the neighbour */
#define SWDCB_STATE_STORM	0x4	/* the watchdog has fired on pauses received */
#define SWDCB_STATE_STUCK	0x8	/* it has fired on pauses sent */

enum swdcb_action {
	SWDCB_ACTION_OFF,
	SWDCB_ACTION_DROP,
	SWDCB_ACTION_FORWARD,
	SWDCB_ACTION_ALERT,
};

enum swdcb_event {
	SWDCB_EVENT_STORM,
	SWDCB_EVENT_RESTORED,
	SWDCB_EVENT_ALARM_RATE,
	SWDCB_EVENT_ALARM_TIME,
	SWDCB_EVENT_MISMATCH,	/* a pause for a priority without PFC */
};

/* Of the pause frames that an event is about */
enum swdcb_dir {
	SWDCB_DIR_RX,
	SWDCB_DIR_TX,
};

#endif
