/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing, reading and sending a weir device's settings, for cc, save, restore and doctor. */
#ifndef WEIRCTL_CC_H
#define WEIRCTL_CC_H

#include <uapi/weir.h>

#include "field.h"
#include "genl.h"

#define DEFAULT_CNP_DSCP	48

/* The changes that one "set" asks for, by attribute. A later word overrides an earlier one. */
struct cc_changes {
	struct change of[WEIR_A_MAX + 1];
};

extern const struct field cc_fields[];

/* The DSCP of the CNPs of the weir device on this netdev, or -1 if there is no such device. */
int cc_cnp_dscp(uint32_t ifindex);

/* Adds the rest of a "cc set" to @changes, and returns the device's name. */
const char *cc_parse(struct args *args, struct cc_changes *changes);

/*
 * Both return 0 or a negative errno. cc_read() returns the current settings as a set of
 * changes, so that passing them to cc_send() restores them.
 */
int cc_read(struct genl *genl, const char *dev, struct cc_changes *shown);
int cc_send(struct genl *genl, const char *dev, const struct cc_changes *changes,
	    char why[REASON_SIZE]);

#endif
