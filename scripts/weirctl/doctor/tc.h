/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a netdev's qdiscs and filters. */
#ifndef WEIRCTL_DOCTOR_TC_H
#define WEIRCTL_DOCTOR_TC_H

#include "weirctl.h"

struct qdisc {
	const char *kind;
	uint32_t handle;
	uint32_t parent;
	uint32_t drops;

	/* Only netem has these. */
	bool loses;
	uint32_t limit;		/* packets */
	uint32_t delay;		/* us */
	uint32_t jitter;	/* us */
};

/* Release @qdisc with free(). */
struct qdiscs {
	struct qdisc *qdisc;
	size_t count;
};

struct qdiscs qdiscs_of(uint32_t ifindex);

/* Does the netdev have a filter on its egress hook, or else on its ingress hook? */
bool has_filter(uint32_t ifindex, bool egress);

#endif
