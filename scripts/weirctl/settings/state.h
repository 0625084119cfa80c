/* SPDX-License-Identifier: GPL-2.0 */
/* All of one device's settings: as they are, as they start, or as a file wants them. */
#ifndef WEIRCTL_SETTINGS_STATE_H
#define WEIRCTL_SETTINGS_STATE_H

#include "cc.h"
#include "dcb.h"
#include "host.h"
#include "port.h"

/* In the order in which they are saved and restored */
enum kind {
	KIND_PORT,
	KIND_NIC,	/* any other netdev with DCB */
	KIND_WEIR,
	NR_KINDS
};

struct state {
	struct dcb_config qos;		/* of a port or a NIC */

	/* Of a port. Its maxrates are in kb/s, and its APP entries sorted. */
	struct link_state link;
	struct dcb_extras dcb;
	struct port_changes port;

	struct cc_changes cc;		/* of a weir device */
};

/* As in a file and in JSON */
const char *kind_name(enum kind kind);

/* Returns 0 or a negative errno. */
int state_read(struct host *host, enum kind kind, const char *name, struct state *state);

/* Would a device in state @now be as @goal asks? */
bool state_meets(enum kind kind, const struct state *now, const struct state *goal);

/* The size of the buffer that a port's priority uses */
uint32_t state_buffer(const struct state *state, unsigned int prio);

/* The bytes of a priority's threshold, even if it is auto */
uint32_t state_threshold(const struct state *state, unsigned int prio, uint16_t attr);

/* What swdcb's DCB netlink calls one kb/s */
uint32_t maxrate_unit(void);

#endif
