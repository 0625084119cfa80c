/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing, reading and sending a swdcb port's settings, for port, save, restore and doctor. */
#ifndef WEIRCTL_PORT_H
#define WEIRCTL_PORT_H

#include <uapi/swdcb.h>

#include "field.h"
#include "genl.h"

/* The changes that one "set" asks for, by attribute. A later word overrides an earlier one. */
struct port_changes {
	struct change port[SWDCB_A_MAX + 1];
	struct change prio[NR_PRIOS][SWDCB_A_PRIO_MAX + 1];

	/* Set only by port_read(): SWDCB_A_PRIO_DERIVED, if the driver sends it */
	bool has_derived;
	uint32_t derived[NR_PRIOS];
	bool fixed_headroom;	/* likewise: the headroom was set, and is not derived */
};

extern const struct field port_fields[], port_prio_fields[];

/* Calls @handler for the swdcb port @dev, or for every port if @dev is NULL. */
void port_get(struct genl *genl, const char *dev, nl_handler *handler, void *data);

/* Adds the rest of a "port set" to @changes, and returns the port's name. */
const char *port_parse(struct args *args, struct port_changes *changes);

/* Turns each percentage into bytes of its priority's buffer. */
void port_resolve_percentages(struct port_changes *changes, const uint32_t buffers[NR_PRIOS]);

/* Both return 0 or a negative errno. port_read() returns the values that "show" prints. */
int port_read(struct genl *genl, uint32_t ifindex, struct port_changes *shown);
int port_send(struct genl *genl, uint32_t ifindex, const struct port_changes *changes,
	      char why[REASON_SIZE]);

#endif
