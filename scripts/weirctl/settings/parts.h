/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each statement rests on one netdev that the file does not make: its base. The
 * statements of a base are a part, which can be applied without the others.
 */
#ifndef WEIRCTL_SETTINGS_PARTS_H
#define WEIRCTL_SETTINGS_PARTS_H

#include "script.h"

/* Gives each statement its base. Returns the first that waits for that to appear, or NULL. */
const struct statement *parts_find(struct script *script, const struct host *host);

/* Moves the first part of @script to @part. One that waits is passed over, unless @any is set. */
bool parts_take(struct script *script, struct script *part, bool any);

#endif
