/* SPDX-License-Identifier: GPL-2.0 */
/* A state is all of one device's settings: the current ones, the defaults, or a file's. */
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

	/* Only for a port. Its maxrates are in kb/s, and its APP entries are sorted. */
	struct link_state link;
	struct dcb_extras dcb;
	struct port_changes port;

	struct cc_changes cc;		/* of a weir device */
};

/* The name of @kind in a settings file and in JSON */
const char *kind_name(enum kind kind);

/* Returns 0 or a negative errno. */
int state_read(struct host *host, enum kind kind, const char *name, struct state *state);

/* Does a device in the state @now already have everything that @goal asks for? */
bool state_meets(enum kind kind, const struct state *now, const struct state *goal);

/* The size of the buffer that a port's priority uses */
uint32_t state_buffer(const struct state *state, unsigned int prio);

/* The bytes of a priority's threshold, even if it is auto */
uint32_t state_threshold(const struct state *state, unsigned int prio, uint16_t attr);

/* The value that means 1 kb/s in swdcb's DCB maxrate, which depends on a module parameter */
uint32_t maxrate_unit(void);

#endif
