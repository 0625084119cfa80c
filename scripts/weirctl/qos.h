/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIRCTL_QOS_H
#define WEIRCTL_QOS_H

#include "dcb.h"
#include "field.h"

/* What one "set" asks for. A number that was not given is -1. */
struct qos_changes {
	const char *dev;
	bool has_map;
	struct dscp_map map;
	int pfc;
	int cnp_prio;
	int cnp_dscp;
};

#define NO_QOS_CHANGES	((struct qos_changes){ .pfc = -1, .cnp_prio = -1, .cnp_dscp = -1 })

/* That of the weir device on the netdev, or else the default */
unsigned int cnp_dscp_of(uint32_t ifindex);

/* Reads the rest of a "qos set". */
struct qos_changes qos_parse(struct args *args);

/* For the DSCP map, as if the words of @later had followed those of @changes */
void qos_merge_map(struct qos_changes *changes, const struct qos_changes *later);

/* @weirs_dscp is as from cc_cnp_dscp(). Changes that cannot be made end the program. */
void qos_edit_map(const struct args *args, const struct qos_changes *changes, int weirs_dscp,
		  struct dcb_config *config);
void qos_edit_pfc(const struct args *args, const struct qos_changes *changes,
		  struct dcb_config *config);

/* Returns 0 or a negative errno, and may then have gone part of the way. */
int qos_walk_to(struct nl *nl, const char *dev, const struct dcb_config *goal,
		char why[REASON_SIZE]);

#endif
