/* SPDX-License-Identifier: GPL-2.0 */
/* What a script means on this host: for each device, what it has and what it is to have. */
#ifndef WEIRCTL_SETTINGS_PLAN_H
#define WEIRCTL_SETTINGS_PLAN_H

#include "script.h"

struct plan_dev {
	struct plan_dev *next;
	enum kind kind;
	char name[RDMA_NAME_SIZE];
	char netdev[IF_NAMESIZE];	/* the one below it, if that is known */
	bool exists;
	bool touched;			/* by plan_apply() */
	bool lower_is_down;		/* and must come up with this port */
	const char *file;
	unsigned int first_line;
	unsigned int lines[NR_VERBS];	/* the last of each verb, or 0 */
	struct qos_changes qos;		/* of all its "qos" lines */
	struct state before;		/* of a port that is to be made, as it will start */
	struct state goal;
};

struct plan {
	struct plan_dev *first;
	struct plan_dev **tail;
	size_t count;
};

/* Changes nothing. What cannot be done ends the program, with its line. */
void plan_make(struct plan *plan, struct host *host, const struct script *script);
void plan_free(struct plan *plan);

/* The same, for a goal that its driver would refuse */
void device_check(const struct plan_dev *device);

/* Does all, or undoes what it did and returns false. It says why on standard error. */
bool plan_apply(const struct plan *plan, struct host *host);

#endif
