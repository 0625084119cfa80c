/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splits a settings file for "restore partial". Each statement depends on one netdev that
 * the file does not create, called its base. The statements that share a base form a
 * part, which can be applied without the other parts.
 */
#ifndef WEIRCTL_SETTINGS_PARTS_H
#define WEIRCTL_SETTINGS_PARTS_H

#include "script.h"

/* Sets each statement's base. Returns the first statement whose base is missing, or NULL. */
const struct statement *parts_find(struct script *script, const struct host *host);

/* Moves the first part of @script to @part. Skips parts whose base is missing, unless @any. */
bool parts_split_off(struct script *script, struct script *part, bool any);

#endif
