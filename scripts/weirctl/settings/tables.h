/* SPDX-License-Identifier: GPL-2.0 */
/* A port's PFC, ETS, maxrate and buffer settings, in the syntax of dcb(8). */
#ifndef WEIRCTL_SETTINGS_TABLES_H
#define WEIRCTL_SETTINGS_TABLES_H

#include <stdio.h>

#include "state.h"

#define MAX_BUFFER	(256 << 20)

/* A group is what dcb(8) calls an object. The kernel takes each group as one structure. */
enum group {
	GROUP_PFC,
	GROUP_ETS,
	GROUP_MAXRATE,
	GROUP_BUFFER,
	NR_GROUPS
};

/* Adds the rest of a "dcb GROUP set" to @state, and returns the port's name. */
const char *tables_parse(struct args *args, enum group group, struct state *state);

/* Writes a line for each group that is not as in @defaults. */
void tables_write(FILE *file, const char *dev, const struct state *state,
		  const struct state *defaults);

bool tables_equal(enum group group, const struct state *a, const struct state *b);

#endif
