/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family of swdcb: the port settings that DCB netlink cannot
 * carry, and events. Documentation/netlink/specs/swdcb.yaml gives the meaning
 * and the range of each attribute, and must agree with this file. The names and
 * numbers are ABI, so new ones go at the end of their enum.
 */
#ifndef _UAPI_SWDCB_H
#define _UAPI_SWDCB_H

#define SWDCB_GENL_NAME		"swdcb"
#define SWDCB_GENL_VERSION	1
#define SWDCB_GENL_EVENTS	"events"	/* multicast group, per namespace */

/*
 * GET returns the port that SWDCB_A_IFINDEX names. As a dump, it returns every
 * port of the caller's namespace.
 *
 * SET changes all the settings in the request, or none of them. It needs
 * CAP_NET_ADMIN over the port's namespace.
 *
 * EVENT is sent by the kernel, to the multicast group.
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
	SWDCB_A_IFNAME,		/* string; read-only */
	SWDCB_A_RATE,		/* u32, kb/s at which the port sends; 0 for no limit */
	SWDCB_A_RX_RATE,	/* u32, kb/s at which the host takes packets; 0 for no limit */
	SWDCB_A_DELAY,		/* u32, the link's one-way delay in us */
	SWDCB_A_BOUNDARY,	/* u32, 1 if the port neither sends nor obeys pauses */
	SWDCB_A_ROCE_RATE,	/* u32, kb/s at which RoCE may leave; 0 for no limit */
	SWDCB_A_SPEED,		/* u32, kb/s at which pause quanta are timed; read-only */
	SWDCB_A_HEADROOM,	/* u32, bytes; 0 to follow the speed and the delay */
	SWDCB_A_PRIO,		/* nest of enum swdcb_prio_attr; one for each priority */

	/* An event has these four, and IFINDEX and IFNAME. */
	SWDCB_A_EVENT,		/* u32, enum swdcb_event */
	SWDCB_A_EVENT_PRIO,	/* u32 */
	SWDCB_A_EVENT_DIR,	/* u32, enum swdcb_dir */
	SWDCB_A_EVENT_MAC,	/* 6 bytes: the sender of the pause frames */

	SWDCB_A_DERIVED,	/* u32, a bit mask like SWDCB_A_PRIO_DERIVED; read-only */
	SWDCB_A_STALL_TIMEOUT,	/* u32, ms, or SWDCB_STALL_*; ethtool's pfc-prevention-tout */

	/*
	 * A namespace has one shared buffer. A size makes the port draw on it, and resizes
	 * it for all ports that do. 0 gives the port its own buffers again.
	 */
	SWDCB_A_SHARED_BUFFER,	/* u32, bytes */
	SWDCB_A_RESERVE,	/* u32, bytes that each queue has beside the shared buffer */
	SWDCB_A_SHARED_USED,	/* u32, bytes; read-only, and only with a shared buffer */
	SWDCB_A_SHARED_PEAK,	/* likewise */
	SWDCB_A_CLEAR_PEAKS,	/* flag, in SET: the peaks start again from the present use */

	__SWDCB_A_MAX
};

#define SWDCB_A_MAX	(__SWDCB_A_MAX - 1)

#define SWDCB_STALL_OFF		0
#define SWDCB_STALL_AUTO	0xffff	/* each priority's detection time */

/*
 * The attributes of one priority. All are u32.
 *
 * GET returns the values in force, which can differ from those that were set.
 * A threshold that is set to 0 follows the size of the buffer, or for XOFF and
 * XON what a shared buffer has free. A boundary port marks packets even if ECN
 * is set to 0. DERIVED has the bit (1 << attribute) for each attribute that is
 * set to 0 but has another value.
 */
enum swdcb_prio_attr {
	SWDCB_A_PRIO_UNSPEC,
	SWDCB_A_PRIO_INDEX,		/* the priority, 0 to 7; required */
	SWDCB_A_PRIO_XOFF,		/* threshold in bytes; 0 for 70 % of the buffer */
	SWDCB_A_PRIO_XON,		/* threshold in bytes; 0 for 50 % of the buffer */
	SWDCB_A_PRIO_ECN,		/* 0 or 1 */
	SWDCB_A_PRIO_KMIN,		/* threshold in bytes; 0 for 20 % of the buffer */
	SWDCB_A_PRIO_KMAX,		/* threshold in bytes; 0 for 60 % of the buffer */
	SWDCB_A_PRIO_PMAX,		/* PMAX_PPM in per cent; GET rounds it up */
	SWDCB_A_PRIO_WATCHDOG,		/* enum swdcb_action */
	SWDCB_A_PRIO_DETECT,		/* the watchdog's detection time in ms */
	SWDCB_A_PRIO_RESTORE,		/* the watchdog's restoration time in ms */
	SWDCB_A_PRIO_ALARM_RATE,	/* pause frames a second; 0 for no alarm */
	SWDCB_A_PRIO_ALARM_TIME,	/* ms paused in a second; 0 for no alarm */

	/* These five are read-only. */
	SWDCB_A_PRIO_PFC,		/* 0 or 1 */
	SWDCB_A_PRIO_BUFFER,		/* bytes */
	SWDCB_A_PRIO_QUEUED,		/* bytes that wait to leave by this port */
	SWDCB_A_PRIO_HELD,		/* bytes that came in by this port and still wait */
	SWDCB_A_PRIO_STATE,		/* SWDCB_STATE_* */

	SWDCB_A_PRIO_PMAX_PPM,		/* chance of a mark at KMAX in millionths; overrides PMAX */
	SWDCB_A_PRIO_DERIVED,		/* a bit mask, described above; read-only */

	SWDCB_A_PRIO_ALPHA,		/* in millionths, the multiple of free shared bytes */
	SWDCB_A_PRIO_QUEUED_PEAK,	/* the most that QUEUED has been; read-only */
	SWDCB_A_PRIO_HELD_PEAK,		/* the most that HELD has been; read-only */

	__SWDCB_A_PRIO_MAX
};

#define SWDCB_A_PRIO_MAX	(__SWDCB_A_PRIO_MAX - 1)

#define SWDCB_STATE_PAUSED	0x1	/* the neighbour pauses this port */
#define SWDCB_STATE_PAUSING	0x2	/* this port pauses the neighbour */
#define SWDCB_STATE_STORM	0x4	/* the watchdog has fired on pauses received */
#define SWDCB_STATE_STUCK	0x8	/* the watchdog has fired on pauses sent */

/* What the watchdog does about a pause storm */
enum swdcb_action {
	SWDCB_ACTION_OFF,
	SWDCB_ACTION_DROP,
	SWDCB_ACTION_FORWARD,
	SWDCB_ACTION_ALERT,
};

enum swdcb_event {
	SWDCB_EVENT_STORM,	/* the watchdog has fired */
	SWDCB_EVENT_RESTORED,	/* the storm has ended */
	SWDCB_EVENT_ALARM_RATE,
	SWDCB_EVENT_ALARM_TIME,
	SWDCB_EVENT_MISMATCH,	/* a pause came for a priority without PFC */
};

/* Whether an event is about pause frames that the port received, or sent */
enum swdcb_dir {
	SWDCB_DIR_RX,
	SWDCB_DIR_TX,
};

#endif
