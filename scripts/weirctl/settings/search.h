/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel tells names apart by their case, and a file need not. So a name
 * means the device that has exactly that name, or else the only one that has it
 * in another case. A new device is named as its "link add" spells it.
 */
#ifndef WEIRCTL_SETTINGS_SEARCH_H
#define WEIRCTL_SETTINGS_SEARCH_H

#include "host.h"

/* The search for the device that a statement means */
struct search {
	const char *wanted;
	bool exact;
	const char *found;
	const char *rival;
};

void search_consider(struct search *search, const char *name);

/* Each considers all such devices of the host. */
void search_netdevs(struct search *search, const struct host *host);
void search_weir_devs(struct search *search, const struct host *host);

#endif
