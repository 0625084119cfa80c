/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the device that a name in a settings file means. The kernel's names are
 * case-sensitive, but the file's need not be. A name means the device that has exactly
 * that name, or else the only device that has it in another case. A new device is named
 * as its "link add" spells it.
 */
#ifndef WEIRCTL_SETTINGS_SEARCH_H
#define WEIRCTL_SETTINGS_SEARCH_H

#include "host.h"

/* The search for the device that a statement means */
struct search {
	const char *wanted;
	bool exact;
	const char *found;
	const char *other_match;
};

void search_consider(struct search *search, const char *name);

/* These call search_consider() for each of the host's netdevs, or weir devices. */
void search_netdevs(struct search *search, const struct host *host);
void search_weir_devs(struct search *search, const struct host *host);

#endif
