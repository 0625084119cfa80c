/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's APP table, in the syntax of dcb(8). If several entries select the same
 * traffic, the newest wins, except for DSCP entries. Their order is therefore a setting
 * too.
 */
#ifndef WEIRCTL_SETTINGS_APPS_H
#define WEIRCTL_SETTINGS_APPS_H

#include <stdio.h>

#include "state.h"

/* Adds the rest of a "dcb app add" to @state, and returns the port's name. */
const char *apps_parse(struct args *args, struct state *state);

/* Writes a line for each keyword that @apps need. */
void apps_write(FILE *file, const char *dev, const struct dcb_apps *apps);

/* Sorts the entries by the traffic that they select, and keeps the order of equal ones. */
void apps_sort(struct dcb_apps *apps);

/* Both need sorted tables. apps_compare() finds what to delete and add to turn @now into @goal. */
bool apps_equal(const struct dcb_apps *a, const struct dcb_apps *b);
void apps_compare(const struct dcb_apps *now, const struct dcb_apps *goal,
		  struct dcb_apps *surplus, struct dcb_apps *missing);

#endif
