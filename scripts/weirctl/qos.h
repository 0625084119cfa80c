/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing and applying "qos set", for qos and restore. */
#ifndef WEIRCTL_QOS_H
#define WEIRCTL_QOS_H

#include "dcb.h"
#include "field.h"

/* The changes that one "set" asks for. A number that was not given is -1. */
struct qos_changes {
	const char *dev;
	bool has_map;
	struct dscp_map map;
	int pfc;
	int cnp_prio;
	int cnp_dscp;
	struct dcb_trust trust;
};

#define NO_QOS_CHANGES	((struct qos_changes){ .pfc = -1, .cnp_prio = -1, .cnp_dscp = -1 })

/* The CNP DSCP of the weir device on the netdev, or the default if there is no device */
unsigned int cnp_dscp_of(uint32_t ifindex);

/* Reads the rest of a "qos set". */
struct qos_changes qos_parse(struct args *args);

/* Merges the DSCP map settings of @later into @changes, as if both were one command. */
void qos_merge_map(struct qos_changes *changes, const struct qos_changes *later);

/* These apply @changes to @config, or exit if they cannot. @weir_dscp is from cc_cnp_dscp(). */
void qos_edit_map(const struct args *args, const struct qos_changes *changes, int weir_dscp,
		  struct dcb_config *config);
void qos_edit_pfc(const struct args *args, const struct qos_changes *changes,
		  struct dcb_config *config);
void qos_edit_trust(const struct qos_changes *changes, struct dcb_config *config);

/* Brings the netdev to @goal. Returns 0, or a negative errno with some steps perhaps done. */
int qos_converge(struct nl *nl, const char *dev, const struct dcb_config *goal,
		 char why[REASON_SIZE]);

#endif
